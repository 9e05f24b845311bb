"""One matrix written in each format that gridrun reads, with the plain way to read it."""

import gzip
import shutil
from functools import partial

import h5py
import numpy as np
import pandas as pd
import scipy.io

_MOST_WORKBOOK_VALUES = 1_000_000  # writing a larger workbook takes minutes
_LEVELS = 10_000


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

    read_tabs = partial(pd.read_csv, sep="\t")
    csv = text("wide.csv", [",".join([*genes, "class"])], wide)
    yield "CSV", csv, {}, pd.read_csv
    with csv.open("rb") as source, gzip.open(folder / "wide.csv.gz", "wb", 1) as target:
        shutil.copyfileobj(source, target)
    yield "CSV, gzipped", folder / "wide.csv.gz", {}, pd.read_csv

    attributes = [f"@attribute {gene} numeric" for gene in genes]
    head = ["@relation r", *attributes, "@attribute class {normal,tumour}", "@data"]
    yield (
        "ARFF",
        text("a.arff", head, wide),
        {},
        partial(pd.read_csv, skiprows=len(head), header=None),
    )
    head = [tabs(*genes, "class"), "c\t" * len(genes) + "d", "\t" * len(genes) + "class"]
    orange = text("a.tab", head, (line.replace(",", "\t") for line in wide))
    yield "Orange", orange, {}, partial(read_tabs, skiprows=[1, 2])

    sheet = {"samples": text("sheet.tsv", ["sample\tclass"], map(tabs, samples, labels))}
    yield (
        "TSV, genes in rows",
        text("tall.tsv", [tabs("gene", *samples)], by_gene()),
        sheet,
        read_tabs,
    )
    head = ["#1.2", tabs(len(genes), len(samples)), tabs("Name", "Description", *samples)]
    yield "GCT", text("a.gct", head, by_gene("na")), sheet, partial(read_tabs, skiprows=2)
    head = [
        '!Series_title\t"made up"',
        tabs("!Sample_geo_accession", *samples),
        tabs("!Sample_characteristics_ch1", *(f'"class: {label}"' for label in labels)),
        "!series_matrix_table_begin",
        tabs("ID_REF", *samples),
    ]
    geo = text("a_series_matrix.txt", head, by_gene(), ["!series_matrix_table_end"])
    yield "GEO", geo, {}, partial(read_tabs, comment="!")

    frame = pd.DataFrame(X, columns=genes).join(pd.Series(labels, name="class"))
    frame.to_parquet(folder / "a.parquet")
    yield "Parquet", folder / "a.parquet", {}, pd.read_parquet
    scipy.io.savemat(folder / "a.mat", {"X": X, "Y": y[:, None]})
    yield "MATLAB", folder / "a.mat", {}, scipy.io.loadmat
    _write_anndata(folder / "a.h5ad", X, samples, genes, labels)
    yield "AnnData", folder / "a.h5ad", {}, lambda path: h5py.File(path)["X"][...]
    if X.size <= _MOST_WORKBOOK_VALUES:
        frame.to_excel(folder / "a.xlsx", index=False)
        yield "Excel", folder / "a.xlsx", {}, pd.read_excel


def _write_anndata(path, X, samples, genes, labels):
    with h5py.File(path, "w") as file:
        file["X"] = X
        for name, columns in {
            "obs": {"_index": samples, "class": labels},
            "var": {"_index": genes},
        }.items():
            group = file.create_group(name)
            group.attrs.update({"_index": "_index", "column-order": list(columns)[1:]})
            for column, values in columns.items():
                group.create_dataset(column, data=values, dtype=h5py.string_dtype())
