"""Tables that are long, or have several header rows, or several columns for each sample."""

import numpy as np
import pandas as pd
import pytest

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file, read_new_samples, read_table
from gridrun.data.sources.memory import as_dataset

SAMPLES, LABELS = [f"S{n}" for n in range(1, 9)], ["case", "control"] * 4
GENES = ["IL6", "TNF", "CD4", "NRP1", "CHL1", "DNER", "CCL2", "IL18"]
X = np.random.default_rng(0).lognormal(5, 1, (8, 8)).round(2)
WIDE = pd.DataFrame(X, SAMPLES, GENES)


@pytest.fixture
def sheet(write):
    return write(
        pd.DataFrame({"sample": SAMPLES, "arm": LABELS})[::-1].to_csv(index=False), "s.csv"
    )


def assert_is_the_table(dataset, genes=GENES):
    np.testing.assert_array_equal(dataset.expression, X)
    assert dataset.expression.flags.c_contiguous
    assert [list(dataset.samples), list(dataset.genes)] == [SAMPLES, genes]
    assert list(dataset.labels) == LABELS


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def long(sample="SampleID", gene="Assay", value="NPX"):
    pairs = {sample: np.repeat(SAMPLES, 8), gene: GENES * 8, value: X.ravel()}
    return pd.DataFrame(pairs | {"Treatment": np.repeat(LABELS, 8)})


@pytest.mark.parametrize(
    "names",
    [
        ("SampleID", "Assay", "NPX"),
        ("patient", "gene", "level"),
        ("id", "name", "value"),
        ("Kennung", "Stoff", "Wert"),
        ("sample", "variable", "log2"),
        ("Sample", "Target", "Cq"),
    ],
)
@pytest.mark.parametrize("by_gene", [False, True])
def test_a_long_table_is_pivoted(write, names, by_gene):
    frame = long(*names)
    frame = frame.iloc[np.arange(64).reshape(8, 8).T.ravel(), ::-1] if by_gene else frame
    assert_is_the_table(dataset := read_file(write(frame.to_csv()), "Treatment"))
    assert "Pivoted" in dataset.notes[0]


def test_a_long_data_frame_is_pivoted():
    assert_is_the_table(as_dataset(long().assign(LOD=X.T.ravel()), label="Treatment"))


def test_a_long_export_with_an_assay_in_two_panels_and_a_repeated_control(write, sheet):
    frame = long().assign(OlinkID=[f"OID{n}" for n in range(8)] * 8, LOD=list(X[0]) * 8)
    frame = frame.assign(Panel=list("AAAABBBB") * 8, Index=np.repeat(range(8), 8), Count=range(64))
    frame["Assay"] = frame["Assay"].replace("IL18", "IL6")
    controls = frame[:16].assign(SampleID="CONTROL", Index=np.repeat([8, 9], 8), Treatment="")
    frame = pd.concat([frame, controls]).assign(PlateID=lambda rows: "plate" + rows["Panel"])
    path = write(frame.to_csv(index=False, sep=";", decimal=","))
    assert_is_the_table(read_file(path, "Treatment"), [*GENES[:-1], "IL6"])
    assert_is_the_table(read_file(path, samples=sheet), [*GENES[:-1], "IL6"])


def test_a_long_table_of_visits_keeps_each_patient_in_one_fold(write):
    frame = long("subject").assign(subject=np.repeat([11, 12, 13, 14], 16))
    frame["visit"] = np.repeat([1, 2] * 4, 8)
    dataset = read_file(write(frame.to_csv(index=False)), "Treatment")
    np.testing.assert_array_equal(dataset.expression, X)
    assert list(dataset.groups) == ["11", "11", "12", "12", "13", "13", "14", "14"]


def test_the_total_of_a_long_table_is_left_out(write):
    assert_is_the_table(read_file(write(long().to_csv(index=False) + "Total,,9000,\n")))


def test_rows_that_a_long_table_lacks_are_missing(write):
    dataset = read_file(write(long().drop(index=[9]).to_csv(index=False)), ignore="DNER")
    assert np.argwhere(np.isnan(dataset.expression)).tolist() == [[1, 1]]
    assert "DNER" not in dataset.genes


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (long(value="raw").assign(scaled=X.T.ravel()), "one of raw, scaled.*dataset.matrix=raw"),
        (pd.concat([long(), long()[:1].assign(NPX=1)]), "Lines 2, 66 give 'IL6' different values"),
        (
            long("a", "b").assign(a=np.repeat(list("klmnopqr"), 8)).iloc[:, :3],
            "which are the samples",
        ),
        (long("Run", "Test", "Result").assign(Limit=X.T.ravel()), "one of Result, Limit"),
        (long().drop(columns="Assay"), "Each SampleID has many values of NPX"),
        (long().assign(NPX=[*X.ravel()[1:], "low"]), "'low' in row 65"),
        (long().assign(Treatment=["a", "b"] * 32), "differs between the rows of one sample"),
    ],
)
def test_a_doubtful_long_table_gets_a_question(write, frame, message):
    with pytest.raises(InputError, match=message):
        read_file(write(frame.to_csv(index=False)), "Treatment")


def test_the_measure_of_a_long_table_can_be_named(write):
    frame = long(value="raw").assign(TPM=X.T.ravel())
    assert_is_the_table(read_file(write(frame.to_csv(index=False)), matrix="raw"))


@pytest.mark.parametrize("second", ["visit", "assay", "place"])
def test_patients_at_several_visits_are_no_long_table(write, second):
    frame = WIDE.assign(patient=np.repeat(list("ABCD"), 2), label=np.repeat(["x", "y"], 4))
    frame = frame.assign(**{second: ["first", "last"] * 4})
    assert read_file(write(frame.to_csv(index=False))).expression.shape == (8, 8)


OLINK = [
    ["Study 7", "NPX Signature 1.5", *[""] * 10],
    ["Panel", *["Olink A"] * 4, *["Olink B"] * 7],
    ["Assay", *GENES, "Inc Ctrl 1", "Plate ID", "QC Deviation from median"],
    ["Uniprot ID", *(f"P0{n}" for n in range(8)), "-", "", "Det Ctrl"],
    ["Missing Data freq.", *["5%"] * 8, "", "", ""],
    ["OlinkID", *(f"OID0{n}" for n in range(8)), "", "", ""],
    [""] * 12,
    *([name, *row, row[0] / 7, "plate1", row[1] / 9] for name, row in zip(SAMPLES, X, strict=True)),
    ["LOD", *X[0] / 100, "", "", ""],
    ["Normalization", *["Intensity"] * 8, "", "", ""],
]


def test_genes_are_named_by_the_heading_row_that_names_them(write, sheet):
    assert_is_the_table(read_file(path := write(text(OLINK)), samples=sheet))
    alone = read_table(path)
    assert [list(alone.samples), list(alone.genes)] == [SAMPLES, GENES]


def collector(beside_the_heading):
    return [
        ["File Attributes", *[""] * 10],
        ["File name", "", "", *(f"run_{n}.RCC" for n in range(8))],
        ["Sample ID", "", "", *SAMPLES],
        ["Owner", *[""] * 10],
        ["FOV Counted", "", "", *[598, 600] * 4],
        ["Code Class", "Name", "Accession", *beside_the_heading],
        *(["Endogenous", gene, f"NM_{n}", *X[:, n]] for n, gene in enumerate(GENES)),
    ]


@pytest.mark.parametrize("beside_the_heading", [[""] * 8, X.sum(axis=1)])
def test_rows_above_the_genes_heading_describe_the_samples(write, sheet, beside_the_heading):
    rows = collector(beside_the_heading)
    assert_is_the_table(dataset := read_file(path := write(text(rows)), samples=sheet))
    assert dataset.sheet["FOV Counted"][0] == "598"
    with pytest.raises(InputError, match="No labels"):
        read_file(path)


def test_the_kinds_of_the_genes_are_not_their_names(write, sheet):
    frame = WIDE.T.set_axis(
        pd.MultiIndex.from_product([["Endogenous"], GENES], names=["Class", "Name"])
    )
    assert_is_the_table(read_file(write(frame.to_csv()), samples=sheet))


def with_measures(chosen, *others, interleaved=False):
    blocks = [WIDE.T.rename(columns=pattern.format) * n for n, pattern in enumerate(others, 2)]
    frame = pd.concat([*blocks, WIDE.T.rename(columns=chosen.format)], axis=1).rename_axis("ids")
    return (
        frame.iloc[:, np.arange(frame.shape[1]).reshape(-1, 8).T.ravel()] if interleaved else frame
    )


@pytest.mark.parametrize(
    "patterns",
    [
        ("LFQ intensity {}", "Peptides {}", "Intensity {}", "iBAQ {}", "MS/MS count {}"),
        ("LFQ.intensity.{}", "Razor...unique.peptides.{}"),
        ("Intensity {}", "Unique peptides {}", "Sequence coverage {} [%]"),
        ("{}.AVG_Signal", "{}.Detection Pval", "{}.BEAD_STDERR", "{}.Avg_NBEADS"),
        ("AVG_Signal-{}", "MIN_Signal-{}", "Detection-{}"),
        ("{} MaxLFQ Intensity", "{} Spectral Count", "{} Unique Intensity", "{} Intensity"),
        ("{}_count", "{}_fpkm"),
    ],
)
@pytest.mark.parametrize("interleaved", [False, True])
def test_one_of_each_samples_columns_is_read(write, sheet, patterns, interleaved):
    frame = with_measures(*patterns, interleaved=interleaved)
    path = write(frame.assign(Score=X[0], Positions=["6;2", *[4] * 7]).to_csv(sep="\t"))
    assert_is_the_table(read_file(path, samples=sheet))
    assert list(read_table(path).samples) == SAMPLES


def test_another_measure_is_named_by_the_option_or_the_sheet(write, sheet):
    path = write(with_measures("Intensity {}", "LFQ intensity {}").to_csv())
    assert "dataset.matrix=Intensity" in read_table(path).notes[0]
    assert_is_the_table(read_file(path, samples=sheet, matrix="intensity"))
    in_full = write(sheet.read_text().replace("S", "Intensity S"), "full.csv")
    np.testing.assert_array_equal(read_file(path, samples=in_full).expression, X)
    path = write(with_measures("{} odd one", "{} other").to_csv())
    assert_is_the_table(read_file(path, samples=sheet, matrix="odd one"))
    with pytest.raises(InputError, match="no columns of 'TPM'"):
        read_file(path, samples=sheet, matrix="TPM")


def test_measures_in_a_second_header_row(write, sheet):
    rows = [
        ["Hybridization REF", *np.repeat(SAMPLES, 2)],
        ["gene_id", *["raw_count", "scaled_estimate"] * 8],
        *([gene, *np.c_[X[:, n], X[n]].ravel()] for n, gene in enumerate(GENES)),
    ]
    assert_is_the_table(read_file(write(text(rows)), samples=sheet))


def test_decoys_and_contaminants_are_left_out(write, sheet):
    frame = with_measures("LFQ intensity {}", "Intensity {}")
    extra = (
        frame[:2].set_axis(["REV__P1", "CON__P2"]).assign(Reverse=["+", ""], Contaminant=["", "+"])
    )
    assert_is_the_table(read_file(write(pd.concat([frame, extra]).to_csv()), samples=sheet))


def test_samples_that_are_named_like_measures_stay_samples(write):
    names = [f"{word}_{n}" for word in ("CT", "KO") for n in range(4)]
    assert (
        list(read_table(write(WIDE.T.set_axis(names, axis=1).rename_axis("gene").to_csv())).samples)
        == names
    )


@pytest.mark.parametrize(
    ("name", "last"), [("*", False), ("All reads", True), ("", True), ("SUMME", False)]
)
@pytest.mark.parametrize("turned", [False, True])
def test_a_total_is_no_gene(write, sheet, name, last, turned):
    frame = WIDE.copy()
    frame.insert(8 * last, name, X.sum(axis=1) * (1 + (name == "*")))
    assert_is_the_table(read_file(write((frame.T if turned else frame).to_csv()), samples=sheet))


def test_a_class_called_average_is_no_summary(write):
    frame = WIDE.set_axis(pd.Index(["average", "high", "low", "low"] * 2, name="class"))
    assert len(read_file(write(frame.to_csv())).labels) == 8


def test_a_row_of_compounds_does_not_turn_the_table(write):
    frame = WIDE.assign(compound=LABELS)[["compound", *GENES]].T.rename_axis("gene")
    assert_is_the_table(read_file(write(frame.to_csv())))


def test_a_total_is_no_sample(write):
    frame = pd.concat([WIDE.assign(label=LABELS), WIDE.sum().to_frame("Total").T])
    assert list(read_new_samples(write(frame.to_csv())).samples) == SAMPLES


@pytest.mark.parametrize(
    "name", ["1-Mar", "02-Sep", "Sep-07", "2024-03-01", "3/1/2024", "45352", "X1.Dec"]
)
def test_genes_that_became_dates_get_a_note(write, name):
    frame = WIDE.assign(label=LABELS)
    assert not read_file(write(frame.rename(columns={"TNF": "SEPT7"}).to_csv())).notes
    dataset = read_file(write(frame.rename(columns={"TNF": name}).to_csv()))
    assert dataset.genes[1] == name
    assert any("Excel" in note and name in note for note in dataset.notes)


@pytest.mark.parametrize(
    "patterns",
    [
        ("{}.mean", "{}.sd"),
        ("mean_{}", "sem_{}"),
        ("{}", "{}.sd"),
        ("{} Ratio", "{} Variability"),
        ("{}_beta", "{}_conf_lo", "{}_conf_hi"),
    ],
)
@pytest.mark.parametrize("interleaved", [False, True])
def test_a_statistic_beside_each_value_is_no_sample(write, sheet, patterns, interleaved):
    path = write(with_measures(*patterns, interleaved=interleaved).rename_axis("gene").to_csv())
    assert_is_the_table(read_file(path, samples=sheet))
    assert list(read_table(path).samples) == SAMPLES


def test_unfamiliar_columns_of_unlike_sizes_get_a_question(write, sheet):
    frame = with_measures("Ratio H/L {}", "Ratio H/L tally {}").rename_axis("gene")
    frame.iloc[:, :8] /= 1000
    path = write(frame.to_csv())
    with pytest.raises(InputError, match="one of Ratio H/L, Ratio H/L tally"):
        read_file(path, samples=sheet)
    assert_is_the_table(read_file(path, samples=sheet, matrix="Ratio H/L"))
    assert len(read_table(path, orientation="genes_in_rows").samples) == 16


def test_a_count_beside_a_mean_gets_a_question(write, sheet):
    with pytest.raises(InputError, match="one of count, mean"):
        read_file(write(with_measures("{}.mean", "{}.count").to_csv()), samples=sheet)


@pytest.mark.parametrize("names", [("{}_pre", "{}_post"), ("{}_SD", "{}_PR"), ("T.{}", "N.{}")])
def test_two_samples_of_each_patient_are_no_measures(write, names):
    path = write(with_measures(*names).rename_axis("gene").to_csv())
    assert len(read_table(path).samples) == 16


@pytest.mark.parametrize("names", [np.repeat(SAMPLES, 2), np.c_[SAMPLES, [""] * 8].ravel()])
def test_a_mean_and_its_error_under_each_samples_name(write, sheet, names):
    values = ([gene, *np.c_[X[:, n], X[n]].ravel()] for n, gene in enumerate(GENES))
    rows = [["", *names], ["gene", *["Mean", "SD"] * 8], *values]
    assert_is_the_table(read_file(write(text(rows)), samples=sheet))


KINDS = ["lipid", "amine"] * 4


@pytest.mark.parametrize("kind", ["Class", "Type", "Pathway"])
@pytest.mark.parametrize(("name", "samples"), [("Name", SAMPLES), ("Metabolite", list("abcdefgh"))])
def test_a_first_column_of_the_genes_kinds_does_not_turn_the_table(write, kind, name, samples):
    index = pd.MultiIndex.from_arrays([KINDS, GENES], names=[kind, name])
    table = read_table(write(pd.DataFrame(X.T, index, samples).to_csv()))
    assert [list(table.samples), list(table.genes)] == [samples, GENES]


def test_abundances_tell_whether_a_class_beside_the_names_is_the_genes(write):
    values, samples = X * 4.0 ** np.arange(8), list("abcdefgh")
    tall = pd.DataFrame(values.T, GENES, samples).assign(Class=KINDS)
    wide = pd.DataFrame(values, samples, GENES).assign(Class=LABELS)
    for frame in (tall.rename_axis("Gene"), wide.rename_axis("Gene")):
        for saved in (frame, frame.reset_index()):
            assert list(read_table(write(saved.to_csv())).genes) == GENES


@pytest.mark.parametrize("kind", ["Pathway", "Class", ""])
@pytest.mark.parametrize("corner", ["Sample", ""])
def test_a_row_of_the_genes_kinds_does_not_turn_the_table(write, kind, corner):
    rows = [[kind, "", *KINDS], [corner, "Group", *GENES], *zip(SAMPLES, LABELS, *X.T, strict=True)]
    assert_is_the_table(read_file(write(text(rows))))


@pytest.mark.parametrize("shift", [1, 2, -1])
def test_the_names_of_the_heading_rows_may_be_in_any_column(write, sheet, shift):
    rows = np.roll(np.array(OLINK[1:], object), shift, axis=1)
    assert_is_the_table(read_file(write(text(rows)), samples=sheet))


@pytest.mark.parametrize("order", [(0, 2, 1), (1, 0, 2), (2, 1, 0)])
@pytest.mark.parametrize("last", [False, True])
def test_the_columns_about_probes_may_be_in_any_order(write, sheet, order, last):
    columns = [*range(3, 11), *order] if last else [*order, *range(3, 11)]
    rows = np.array(collector([""] * 8), object)[:, columns]
    assert_is_the_table(read_file(write(text(rows)), samples=sheet))
