"""One matrix written in each format that gridrun reads, with the plain way to read it.

Each plain way ends with what `gridrun.load` gives: named samples × genes, and their labels.
"""

import gzip
import shutil
from functools import partial
from itertools import takewhile

import anndata
import numpy as np
import pandas as pd
import scipy.io

_MOST_WORKBOOK_VALUES = 1_000_000  # writing a larger workbook takes minutes
_LEVELS = 10_000

_read_tabs = partial(pd.read_csv, sep="\t")


def write_all(folder, X, y):
    """Yield (format, path, options, plain reader). `X` lies between 0 and 1."""
    codes = np.minimum(X * _LEVELS, _LEVELS - 1).astype(np.int16)
    texts = np.array([f"{code / 1000:.3f}" for code in range(_LEVELS)], object)
    X = codes / 1000
    genes = [f"gene{number}" for number in range(X.shape[1])]
    samples = [f"GSM{number}" for number in range(len(X))]
    labels = np.array(["normal", "tumour"], object)[y].tolist()
    wide = [
        ",".join(texts[row].tolist()) + f",{label}"
        for row, label in zip(codes, labels, strict=True)
    ]
    tall = ["\t".join(texts[column].tolist()) for column in codes.T]

    def text(name, *parts):
        with (folder / name).open("w") as file:
            for lines in parts:
                file.writelines(f"{line}\n" for line in lines)
        return folder / name

    def tabs(*cells):
        return "\t".join(map(str, cells))

    def by_gene(*blank):
        return (tabs(gene, *blank, line) for gene, line in zip(genes, tall, strict=True))

    csv = text("wide.csv", [",".join([*genes, "class"])], wide)
    yield "CSV", csv, {}, pd.read_csv
    with csv.open("rb") as source, gzip.open(folder / "wide.csv.gz", "wb", 1) as target:
        shutil.copyfileobj(source, target)
    yield "CSV, gzipped", folder / "wide.csv.gz", {}, pd.read_csv

    attributes = [f"@attribute {gene} numeric" for gene in genes]
    head = ["@relation r", *attributes, "@attribute class {normal,tumour}", "@data"]
    yield "ARFF", text("a.arff", head, wide), {}, _read_arff
    head = [tabs(*genes, "class"), "c\t" * len(genes) + "d", "\t" * len(genes) + "class"]
    orange = text("a.tab", head, (line.replace(",", "\t") for line in wide))
    yield "Orange", orange, {}, partial(_read_tabs, skiprows=[1, 2])

    sheet = {"samples": text("sheet.tsv", ["sample\tclass"], map(tabs, samples, labels))}
    tsv = text("tall.tsv", [tabs("gene", *samples)], by_gene())
    yield "TSV, genes in rows", tsv, sheet, partial(_read_tsv, **sheet)
    head = ["#1.2", tabs(len(genes), len(samples)), tabs("Name", "Description", *samples)]
    yield "GCT", text("a.gct", head, by_gene("na")), sheet, partial(_read_gct, **sheet)
    head = [
        '!Series_title\t"made up"',
        tabs("!Sample_geo_accession", *samples),
        tabs("!Sample_characteristics_ch1", *(f'"class: {label}"' for label in labels)),
        "!series_matrix_table_begin",
        tabs("ID_REF", *samples),
    ]
    geo = text("a_series_matrix.txt", head, by_gene(), ["!series_matrix_table_end"])
    yield "GEO", geo, {}, _read_geo

    frame = pd.DataFrame(X, columns=genes).join(pd.Series(labels, name="class"))
    frame.to_parquet(folder / "a.parquet")
    yield "Parquet", folder / "a.parquet", {}, pd.read_parquet
    scipy.io.savemat(folder / "a.mat", {"X": X, "Y": y[:, None]})
    yield "MATLAB", folder / "a.mat", {}, _read_matlab
    _write_anndata(folder / "a.h5ad", X, samples, genes, labels)
    yield "AnnData", folder / "a.h5ad", {}, _read_anndata
    if X.size <= _MOST_WORKBOOK_VALUES:
        frame.to_excel(folder / "a.xlsx", index=False)
        yield "Excel", folder / "a.xlsx", {}, pd.read_excel


def _write_anndata(path, X, samples, genes, labels):
    with pd.option_context("future.infer_string", False):  # anndata writes plain strings only
        obs = pd.DataFrame({"class": labels}, samples)
        anndata.AnnData(X, obs, pd.DataFrame(index=genes)).write_h5ad(path)


def _read_arff(path):
    with path.open() as file:
        head = list(takewhile(lambda line: not line.startswith("@data"), file))
    names = [line.split()[1] for line in head if line.startswith("@attribute")]
    return pd.read_csv(path, skiprows=len(head) + 1, header=None).set_axis(names, axis=1)


def _with_sheet(by_gene, samples):
    return by_gene.T, _read_tabs(samples, index_col=0)["class"].reindex(by_gene.columns)


def _read_tsv(path, samples):
    return _with_sheet(_read_tabs(path, index_col=0), samples)


def _read_gct(path, samples):
    by_gene = _read_tabs(path, skiprows=2, index_col=0, usecols=lambda name: name != "Description")
    return _with_sheet(by_gene, samples)


def _read_geo(path):
    with path.open() as file:
        line = next(line for line in file if line.startswith("!Sample_characteristics"))
    labels = [cell.strip('"\n').partition(": ")[2] for cell in line.split("\t")[1:]]
    return _read_tabs(path, comment="!", index_col=0).T, labels


def _read_matlab(path):
    variables = scipy.io.loadmat(path)
    return pd.DataFrame(variables["X"], copy=False), variables["Y"].ravel()


def _read_anndata(path):
    data = anndata.read_h5ad(path)
    return data.to_df(), data.obs["class"]
