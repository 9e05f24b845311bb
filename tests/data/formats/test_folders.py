"""A file for each sample."""

import gzip

import numpy as np
import pytest

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file, read_new_samples, read_table
from gridrun.model import fit_panel, predict

GENES, SAMPLES, LABELS = ["A1BG", "TP53", "MYC", "XIST", "CD4"], ["S1", "S2", "S3", "S4"], "abab"
X = np.random.default_rng(0).integers(1, 900, (4, 5))
GDC = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"
# The lines above the genes, each gene's line, and the lines below.
TOOLS = {
    "salmon": ("Name Length EffectiveLength TPM NumReads\n", "{0} 763 509.1 {1}.5 {1}.000", ""),
    "kallisto": ("target_id length eff_length est_counts tpm\n", "{0} 763 509.1 {1} {1}.5", ""),
    "rsem": (
        "gene_id transcript_id(s) length effective_length expected_count TPM FPKM\n",
        "{0} T1,T2 763.00 509.10 {1}.00 {1}.5 0.25",
        "",
    ),
    "htseq": ("", "{0} {1}", "__no_feature 9\n__ambiguous 0\n"),
    "htseq with names": ("", "{0} name {1}", "__no_feature  9\n"),
    "htseq, saved again": ("", "{0} {1} ", ""),
    "star": ("N_unmapped 9 9 9\nN_noFeature 1 2 3\n", "{0} {1} 1 2", ""),
    "gdc": (f"# gene-model:v36\n{GDC}\nN_unmapped   9 9 9 \n", "{0} x{0} lncRNA {1} 1 2 {1}.5", ""),
    "featurecounts": ("Geneid Chr Start End Strand Length a.bam\n", "{0} 1 5 90 + 86 {1}", ""),
}


def save(path, tool, values=X[0], genes=GENES):
    above, line, below = TOOLS[tool]
    lines = "".join(line.format(*pair) + "\n" for pair in zip(genes, values, strict=True))
    data = (above + lines + below).replace(" ", "\t").encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


@pytest.fixture
def study(tmp_path):
    def study(tool, pattern, *others, key="{}"):
        for sample, values in zip(SAMPLES, X, strict=True):
            save(tmp_path / "study" / pattern.format(sample), tool, values)
            for other in others:
                save(tmp_path / "study" / other.format(sample), "htseq", [1, 2], ["a", "b"])
        rows = [f"{key.format(s)},{label}\n" for s, label in zip(SAMPLES, LABELS, strict=True)]
        (sheet := tmp_path / "study/design.csv").write_text("".join(["id,arm\n", *rows[::-1]]))
        return tmp_path / "study", sheet

    return study


@pytest.mark.parametrize(
    ("tool", "pattern", "others"),
    [
        ("salmon", "{}.sf", []),
        ("salmon", "{}_quant/quant.sf", ["{}_quant/aux_info/ambig_info.tsv", "{}_quant/cmd.json"]),
        ("salmon", "{}/salmon/quant.genes.sf.gz", ["{}/salmon/quant.sf", "._{}.sf"]),
        ("kallisto", "{}/abundance.tsv", ["{}/abundance.h5"]),
        ("rsem", "{}.genes.results", ["{}.isoforms.results", "README.txt"]),
        ("htseq", "{}.htseq.counts.gz", []),
        ("htseq with names", "{}.txt", []),
        ("star", "{}ReadsPerGene.out.tab", ["{}SJ.out.tab", "{}Log.final.out"]),
        (
            "gdc",
            "{0}/f{0}.rna_seq.augmented_star_gene_counts.tsv",
            ["MANIFEST.txt", "{}/annotations.txt"],
        ),
        ("featurecounts", "{}_counts.txt", ["{}_counts.txt.summary"]),
    ],
)
def test_a_folder_of_samples(study, tool, pattern, others):
    folder, sheet = study(tool, pattern, *others)
    for path in (folder, folder / pattern.format("*")):
        dataset = read_file(path, samples=sheet)
        np.testing.assert_array_equal(dataset.expression, X)
        assert [list(dataset.samples), list(dataset.genes)] == [SAMPLES, GENES]
        assert [dataset.name, "".join(dataset.labels)] == ["study", LABELS]


@pytest.mark.parametrize("key", ["{}_quant", "{}"])
def test_samples_are_named_as_the_sheet_names_them(study, key):
    folder, sheet = study("salmon", "{}_quant/quant.sf", key=key)
    dataset = read_file(folder, samples=sheet, matrix="TPM", ignore=["MYC", key.format("S4")])
    np.testing.assert_array_equal(dataset.expression, X[:3, [0, 1, 3, 4]] + 0.5)
    assert dataset.samples[0] == key.format("S1")


def test_genes_are_joined_by_name(study):
    folder, sheet = study("salmon", "{}.sf")
    save(folder / "S3.sf", "salmon", X[2, ::-1], GENES[::-1])
    np.testing.assert_array_equal(read_file(folder, samples=sheet).expression, X)
    save(folder / "S3.sf", "salmon", X[2, :4], GENES[:4])
    with pytest.raises(
        InputError, match=r"S3\.sf, as the one sample S3: Its 4 genes are not the 5 of S1: see CD4"
    ):
        read_file(folder, samples=sheet)


def test_a_folder_or_pattern_without_samples(tmp_path, write):
    with pytest.raises(InputError, match="no tables"):
        read_file(tmp_path / "*.sf")
    for name in ("a.csv", "b.csv"):
        write("gene,s1,s2\nA,1,2\nB,3,4\n", name)
    with pytest.raises(InputError, match=r"a\.csv, as the one sample a: It holds several"):
        read_file(tmp_path)


@pytest.mark.parametrize("tool", list(TOOLS)[:-1])
def test_one_samples_file_is_one_sample(tmp_path, tool):
    path = save(tmp_path / "S1/quant.txt", tool)
    for table in (read_table(path), read_new_samples(path, GENES)):
        assert [list(table.samples), list(table.genes)] == [["S1"], GENES]
        np.testing.assert_array_equal(table.expression, X[:1])
    with pytest.raises(InputError, match=r"holds one sample.*folder"):
        read_file(path)


def test_a_model_reads_the_measure_that_it_was_trained_on(study, run):
    folder, sheet = study("salmon", "{}.sf")
    source = {"option": "file", "path": str(folder), "samples": str(sheet), "matrix": "tpm"}
    cube = run(source, k=2, classifier="gnb", folds=2, preprocess="minmax")
    model = fit_panel(cube.encoding["output"])
    usual, tpm, counts = (
        predict(model, folder / "S1.sf", matrix=name).attrs["notes"][0]
        for name in (None, "TPM", "NumReads")
    )
    assert usual == tpm != counts
