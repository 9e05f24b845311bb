"""Sheets as portals write them: comments, barcodes, patients, repeated rows, several at once."""

from collections import Counter

import numpy as np
import pytest

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file
from tests.helpers import shared_file

PATIENTS = [f"TCGA-ZZ-{1000 + number}" for number in range(6)]
ALIQUOTS = [f"{patient}-01A-11R-A000-07" for patient in PATIENTS]
PAIRS = [f"{patient}-{kind}A-11R-A000-07" for patient in PATIENTS for kind in ("01", "11")]
NAMES = [f"S{number}" for number in range(1, 7)]
LABELS = ["yes", "no", "no", "yes", "yes", "no"]
TWICE = list(np.repeat(LABELS, 2))


def text(header, *columns, above=""):
    """A sheet, with its rows in reverse so that joining by position would show."""
    rows = list(zip(*columns, strict=True))[::-1]
    return above + "".join("\t".join(map(str, row)) + "\n" for row in [header.split(","), *rows])


@pytest.fixture
def read(write):
    def read(samples, *sheets, genes=("TP53", "EGFR", "MYC"), corner="gene", **options):
        values = np.random.default_rng(0).normal(8, 1, (len(samples), len(genes))).round(2)
        table = write(text(",".join([corner, *samples]), genes, *values), "x.tsv")
        paths = [write(sheet, f"sheet{number}.txt") for number, sheet in enumerate(sheets)]
        return read_file(table, samples=paths, **options)

    return read


def noted(dataset, words):
    return any(words in note for note in dataset.notes)


@pytest.mark.parametrize(
    "sheet",
    [
        text("ID,arm", NAMES, LABELS, above="#Sample\tArm\n#Id\tThe arm\n#STRING\tSTRING\n#1\t1\n"),
        text("ID,arm", [*NAMES, "S9"], [*LABELS, "no"], above="A title\n#Sample\tArm\n"),
        text("ID,arm", NAMES, LABELS, above="Trial 7\texported in May\n"),
        text("code,arm", [*NAMES, "S9"], [*LABELS, "no"]),
        text("#SampleID,arm", NAMES, LABELS),
        text("#SampleID,arm", [*NAMES, "S9", "#q2:types"], [*LABELS, "no", "categorical"]),
        text("ID,arm", [*NAMES, "CDE_ID:1", "identifier"], [*LABELS, "CDE_ID:2", "study_arm"]),
    ],
)
def test_the_header_is_found_among_comments(read, sheet):
    assert list(read(NAMES, sheet, label="arm").labels) == LABELS


def test_a_number_in_a_comment_is_no_sample(read):
    sheet = text("ID,arm", "123456", LABELS, above="#Sample\tArm\n#1\t1\n")
    assert list(read("123456", sheet, label="arm").labels) == LABELS


@pytest.mark.parametrize("in_table", [12, 15, 16, 28])
@pytest.mark.parametrize("in_sheet", [12, 15, 16, 28])
def test_barcodes_of_any_length_are_joined(read, in_table, in_sheet):
    ids = [name[:in_sheet] for name in ALIQUOTS]
    dataset = read([name[:in_table] for name in ALIQUOTS], text("id,arm", ids, LABELS))
    assert list(dataset.labels) == LABELS
    assert noted(dataset, "TCGA barcodes") == (in_table != in_sheet)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_sheet_that_is_saved_again_reads_the_same(read, separator, line_end):
    above = "Clinical data\n\n#Patient\tArm\n#STRING\tSTRING\n"
    sheet = text("PATIENT_ID,ARM", PATIENTS, LABELS, above=above).lower()
    dataset = read(ALIQUOTS, sheet.replace("\t", separator).replace("\n", line_end), label="ARM")
    assert (list(dataset.samples), list(dataset.labels)) == (ALIQUOTS, LABELS)


def test_barcodes_from_r_join_a_transposed_sheet_in_lower_case(read):
    sheet = f"Hybridization REF,{','.join(PATIENTS).lower()}\narm,{','.join(LABELS)}\n"
    assert list(read([name.replace("-", ".") for name in ALIQUOTS], sheet).labels) == LABELS


def test_a_sheets_numbers_do_not_turn_a_table_of_entrez_ids(read):
    sheet = text("patient,age,arm", PATIENTS, range(60, 66), LABELS)
    dataset = read(ALIQUOTS, sheet, genes=range(58, 90), corner="")
    assert (list(dataset.samples), list(dataset.labels)) == (ALIQUOTS, LABELS)


@pytest.mark.parametrize("length", [15, 28])
def test_a_normal_sample_does_not_get_the_row_of_its_patients_tumour(read, length):
    tumours = [name[:length].replace("11R", "11D") for name in ALIQUOTS]
    dataset = read(PAIRS, text("PATIENT_ID,SAMPLE_ID,arm", PATIENTS, tumours, LABELS))
    assert list(dataset.samples) == ALIQUOTS


def test_a_sheet_of_patients_groups_their_samples_and_points_out_the_normals(read):
    sheet = text("submitter_id,arm", PATIENTS, LABELS)
    dataset = read(PAIRS, sheet)
    assert (list(dataset.labels), list(dataset.groups)) == (TWICE, list(np.repeat(PATIENTS, 2)))
    assert noted(dataset, "6 sample(s) of normal tissue")
    assert noted(dataset, "dataset.ignore=normal_tissue")
    tumours = read(PAIRS, sheet, ignore="normal_tissue")
    assert (list(tumours.samples), list(tumours.labels)) == (ALIQUOTS, LABELS)
    assert np.array_equal(tumours.expression, dataset.expression[::2])


@pytest.mark.parametrize(
    ("heading", "patients", "endings"),
    [
        ("patient", ["P1", "P2", "P10", "P11", "P12", "P100"], ["_tumour", "_normal"]),
        ("id", ["K1", "K2", "K10", "K11", "K12", "K100"], ["T", "N"]),
        ("subject", ["1", "2", "10", "11", "12", "100"], ["-pre", "-post"]),
        ("USI", [f"TARGET-20-PA{letter}KD" for letter in "ABCDEF"], ["-09A-01R", "-04A-01R"]),
    ],
)
def test_patients_are_found_at_the_start_of_the_names(read, heading, patients, endings):
    samples = [patient + ending for patient in patients for ending in endings]
    dataset = read(samples, text(f"{heading},arm", patients, LABELS))
    assert (list(dataset.labels), list(dataset.groups)) == (TWICE, list(np.repeat(patients, 2)))
    assert noted(dataset, "6 id(s) in the sheet match several samples")


def test_a_sample_that_the_sheet_leaves_out_is_not_taken_for_another(read):
    assert list(read([*NAMES, "S1_failed"], text("id,arm", NAMES, LABELS)).samples) == NAMES


@pytest.mark.parametrize(
    ("samples", "sheet"),
    [
        ([f"{label}_{n}" for n, label in enumerate(LABELS)], text("id,arm", NAMES, LABELS)),
        ([f"{n}_a" for n in range(1, 7)], text("id,arm", range(1, 7), LABELS)),
    ],
)
def test_a_class_or_a_row_number_in_a_name_is_no_id(read, samples, sheet):
    with pytest.raises(InputError, match="None of the sheet's ids"):
        read(samples, sheet, orientation="genes_in_rows")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("patients", [list("ABCDEF"), list("654321")])
def test_sheets_of_samples_and_of_patients_join_in_either_order(read, step, patients):
    samples = [str(number) for number in range(1, 13)]
    sheets = [
        text("PATIENT_ID,SAMPLE_ID", np.repeat(patients, 2), samples),
        text("PATIENT_ID,months,arm", patients, range(3, 9), LABELS),
    ]
    dataset = read(samples, *sheets[::step], label="arm")
    assert (list(dataset.labels), list(dataset.groups)) == (TWICE, list(np.repeat(patients, 2)))


def test_a_sheet_of_patients_joins_the_tables_own_field(write):
    table = "patient,TP53,MYC\n" + "".join(
        f"{name},{n}.5,1.5\n" * 2 for n, name in enumerate(NAMES)
    )
    dataset = read_file(write(table), "arm", write(text("id,arm", NAMES, LABELS), "sheet.txt"))
    assert (list(dataset.labels), list(dataset.groups)) == (TWICE, list(np.repeat(NAMES, 2)))


def test_sheets_of_different_samples_add_up_and_must_not_disagree(read):
    first, second = text("id,arm", NAMES[:4], LABELS[:4]), text("id,arm", NAMES[3:], LABELS[3:])
    assert list(read(NAMES, first, second).labels) == LABELS
    with pytest.raises(InputError, match="S4 has two rows that differ in 'arm'"):
        read(NAMES, first, second.replace("S4\tyes", "S4\tno"))


RUNS = [f"ERR{number}" for number in range(100, 106)]
SDRF = text(
    "Source Name,Characteristics[individual],Characteristics[disease],Label,Comment[ENA_RUN],"
    "Comment[FASTQ_URI],Factor Value[disease]",
    np.repeat(NAMES, 2),
    np.repeat(list("ABCDEA"), 2),
    TWICE,
    ["biotin"] * 12,
    np.repeat(RUNS, 2),
    [f"ftp://host/{run}_{end}.fastq.gz" for run in RUNS for end in "12"],
    TWICE,
)


@pytest.mark.parametrize("samples", [NAMES, RUNS])
@pytest.mark.parametrize("label", [None, "disease", "Factor Value[disease]"])
def test_sdrf_has_a_row_for_each_file(read, samples, label):
    dataset = read(samples, SDRF, label=label)
    assert (list(dataset.labels), list(dataset.groups)) == (LABELS, list("ABCDEA"))


def test_the_runs_of_one_source_stay_in_one_fold(read):
    sources = ["liver a", "liver a", "liver b", "liver c", "liver c", "liver d"]
    sheet = text("Source Name,Comment[ENA_RUN],Factor Value[diet]", sources, RUNS, "xxxyyy")
    assert list(read(RUNS, sheet).groups) == sources


@pytest.mark.parametrize("role", ["label", "group", "covariates"])
def test_a_field_in_use_must_agree(read, role):
    with pytest.raises(InputError, match=r"S1 has two rows that differ in 'Comment\[FASTQ_URI\]'"):
        read(NAMES, SDRF, **{role: "FASTQ_URI"})


def test_the_patient_must_agree_though_it_is_not_named(read):
    sheet = text("id,patient,arm", [*NAMES, "S1"], list("ABCDEFB"), [*LABELS, "yes"])
    with pytest.raises(InputError, match="differ in 'patient'"):
        read(NAMES, sheet)
    assert list(read(NAMES, sheet, group="none").labels) == LABELS


FOLDERS = [f"c568fdc8-6942-44ff-a9d9-3f7a03fdc6{number:02}" for number in range(12)]
FILES = [f"367864dd-ccd2-473e-9661-6ff4342a4e{number:02}" for number in range(12)]
ENDING = ".rna_seq.augmented_star_gene_counts"
GDC_SAMPLES = text(
    "File ID,File Name,Project ID,Case ID,Sample ID,Sample Type",
    FOLDERS,
    [f"{name}{ENDING}.tsv" for name in FILES],
    ["TCGA-LUAD"] * 12,
    np.repeat(PATIENTS, 2),
    [name[:16] for name in PAIRS],
    ["Primary Tumor", "Normal"] * 5 + ["Primary Tumor, Primary Tumor", "Normal"],
)
GDC_CLINICAL = text(
    "cases.submitter_id,demographic.vital_status,diagnoses.stage,treatments.treatment_type",
    np.repeat(PATIENTS, 2),
    TWICE,
    [value for label in LABELS for value in (label, "'--")],
    ["Radiation Therapy, NOS", "Pharmaceutical Therapy, NOS"] * 6,
)


@pytest.mark.parametrize("samples", [FOLDERS, FILES, [name + ENDING for name in FILES], PAIRS])
def test_gdcs_sample_sheet_and_clinical_table(read, samples):
    dataset = read(samples, GDC_SAMPLES, label="sample_type")
    assert list(dataset.labels) == ["Primary Tumor", "Normal"] * 6
    assert list(dataset.groups) == list(np.repeat(PATIENTS, 2))
    for label in ("vital_status", "stage"):
        dataset = read(samples, GDC_CLINICAL, GDC_SAMPLES, label=label)
        assert list(dataset.labels) == TWICE
        assert noted(dataset, "6 sample(s) of normal tissue")


def test_a_short_name_that_fits_two_fields_is_refused(read):
    sheet = text("id,diagnoses.margin,treatments.margin", NAMES, LABELS, LABELS[::-1])
    with pytest.raises(InputError, match=r"one of diagnoses\.margin, treatments\.margin"):
        read(NAMES, sheet, label="margin")


def test_cbioportals_own_files():
    folder = shared_file("data/portals/cbioportal")
    table = folder / "data_expression_median.txt"
    samples, patients = (folder / f"data_clinical_{kind}.txt" for kind in ("samples", "patients"))
    for sheets in ([samples], [patients, samples]):
        dataset = read_file(table, "SUBTYPE", sheets)
        assert dataset.expression.shape == (526 - 25, 6)
        assert sorted(Counter(dataset.labels).values()) == [2, 58, 80, 129, 232]
    for sheets in ([patients], [samples, patients]):
        labels = read_file(table, "OS_STATUS", sheets).labels
        assert Counter(labels) == {"0:LIVING": 461, "1:DECEASED": 63}


def test_a_folder_of_gdcs_files_with_its_two_sheets(tmp_path, write):
    for number, (folder, name) in enumerate(zip(FOLDERS, FILES, strict=True)):
        (tmp_path / "gdc" / folder).mkdir(parents=True)
        ids, counts = [f"ENSG0000000000{n}.5" for n in (1, 2)], [number, 7 * number % 5]
        values = text("gene_id,gene_name,unstranded,tpm_unstranded", ids, "AB", counts, [0.5, 1.5])
        write(f"# gene-model: GENCODE v36\n{values}", f"gdc/{folder}/{name}{ENDING}.tsv")
    sheets = [write(GDC_CLINICAL, "clinical.tsv"), write(GDC_SAMPLES, "gdc/sheet_2024.tsv")]
    dataset = read_file(tmp_path / "gdc", "vital_status", sheets, ignore="normal_tissue")
    assert list(dataset.labels) == LABELS
    assert dataset.expression[:, 1].tolist() == [0, 2, 4, 6, 8, 10]
