import bz2
import gzip
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file, read_new_samples
from gridrun.data.tables import limits

GENES = ["HLA-A", "1007_s_at", "007"]
SAMPLES = ["s1", "s2", "s3", "s4"]
LABELS = ["Mock", "None", "Mock", "None"]
X = [[1.5, 2, -3], [4.25, np.nan, 6], [7, 8.5, 9], [10, 11, 12.75]]
WIDE = """id,HLA-A,1007_s_at,007,class
s1,1.5,2,-3,Mock
s2,4.25,,6,None
s3,7,8.5,9,Mock
s4,10,11,12.75,None
"""
TALL = "".join(
    ",".join(row) + "\n" for row in zip(*(x.split(",") for x in WIDE.split()), strict=True)
)
COUNTS = "gene,s1,s2,s3,s4\nA,1,2,3,4\nB,50,60,70,80\nC,0,0,9,0\n"
SHEET = "sample,response\ns3,yes\ns1,yes\ns4,no\ns2,no\n"


def assert_is_the_table(dataset):
    np.testing.assert_array_equal(dataset.expression, X)
    assert dataset.expression.flags.c_contiguous
    assert [list(dataset.samples), list(dataset.genes), list(dataset.labels)] == [
        SAMPLES,
        GENES,
        LABELS,
    ]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


RESAVED = {
    "as it is": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "Ctrl-Z": lambda text: text + "\x1a",
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "no last line end": str.rstrip,
    "titles": lambda text: "Study 7\nExported on 3 May, by the core\n\n" + text,
    "padded title": lambda text: "Study 7,,,,\n,,,,\n" + text,
    "comments": lambda text: "# made by a script, v2\n" + text + "# done\n",
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,\n"),
    "stray spaces": lambda text: text.replace(",", " , "),
    "minus sign": lambda text: text.replace("-3", "\N{MINUS SIGN}3"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "trailing delimiter": each_line(lambda line: line + ","),
    "empty first column": each_line(lambda line: "," + line),
    "write.csv": lambda text: text.replace("id,", '"",'),
    "write.table": lambda text: text.replace("id,", ""),
}


@pytest.mark.parametrize("text", [WIDE, TALL], ids=["wide", "tall"])
@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_table_reads_the_same(write, text, form):
    assert_is_the_table(read_file(write(RESAVED[form](text))))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed(tmp_path, suffix):
    path = tmp_path / f"my.v2.csv.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("inner.csv", WIDE)
    else:
        path.write_bytes({"gz": gzip, "bz2": bz2, "xz": lzma}[suffix].compress(WIDE.encode()))
    assert_is_the_table(dataset := read_file(path))
    assert dataset.name == "my.v2"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_file(path)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    genes=st.lists(
        st.from_regex(r"[A-Z0-9][-_A-Za-z.,; ]{0,4}[0-9]", fullmatch=True), min_size=2, max_size=6
    ),
    delimiter=st.sampled_from(",;\t"),
    turned=st.booleans(),
    seed=st.integers(0, 999),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, genes, delimiter, turned, seed):
    values = np.random.default_rng(seed).lognormal(0, 5, (6, len(genes)))
    frame = pd.DataFrame(values, [f"00{i}" for i in range(6)], genes).assign(label=["a", "b"] * 3)
    path = tmp_path_factory.getbasetemp() / "round.txt"
    (frame.T if turned else frame).to_csv(path, sep=delimiter)
    dataset = read_file(path)
    np.testing.assert_array_equal(dataset.expression, values)
    assert [list(dataset.genes), list(dataset.samples)] == [genes, list(frame.index)]


@pytest.mark.parametrize("first", ["", "Unnamed: 0", "patient_id", "sample", "lab_id", "code"])
def test_numeric_ids_are_not_a_gene(write, first):
    rows = [f"{101 + 7 * i},{i}.25,{i}.5,{i % 2}" for i in range(6)]
    dataset = read_file(write("\n".join([f"{first},A,B,label", *rows])))
    assert list(dataset.genes) == ["A", "B"]
    assert list(dataset.samples[:2]) == ["101", "108"]
    assert list(dataset.labels[:2]) == ["0", "1"]


def test_a_pandas_index_does_not_hide_the_ids(write):
    def numbered(text):
        lines = text.splitlines()
        return "\n".join(f"{i - 1 if i else ''},{line}" for i, line in enumerate(lines))

    assert_is_the_table(read_file(write(numbered(WIDE))))
    counts = read_file(write(numbered(COUNTS)), samples=write(SHEET, "sheet.csv"))
    assert list(counts.genes) == ["A", "B", "C"]
    assert counts.expression.shape == (4, 3)


def test_covariates_are_not_genes_and_the_user_is_told(write):
    path = write("age,AGER,qc,class\n50,1,7,a\n61,2,8,b\n47,3,7,a\n")
    dataset = read_file(path, ignore="qc")
    assert list(dataset.genes) == ["AGER"]
    assert "age, qc" in dataset.notes[0]


COVARIATES = [
    *("RIN", "rin", "pH", "brain.pH", "PMI", "PMI (hours)", "BMI (kg/m2)", "Age at diagnosis"),
    *("tumour_purity", "Overall Survival", "OS", "OS.time", "lib.size", "percent.mt", "grade"),
]


@pytest.mark.parametrize("names", [[*COVARIATES, "A", "B"], ["A", "B", *COVARIATES]])
def test_every_familiar_covariate_is_set_aside_and_named(write, names):
    rows = [[*names, "class"], *([f"{i}.5"] * len(names) + ["ab"[i % 2]] for i in range(4))]
    dataset = read_file(write("".join(",".join(row) + "\n" for row in rows)))
    assert list(dataset.genes) == ["A", "B"]
    assert dataset.notes == (f"These columns are not read as expression: {', '.join(COVARIATES)}.",)


def test_genes_that_resemble_covariates_stay_genes(write):
    genes = ["RIN1", "BMI1", "PHB", "rin", "Pmi", "Os", "TIMELESS", "OSM", "PMIS2", "Rinl"]
    rows = [[*genes, "class"], *([f"{i}.5"] * len(genes) + ["ab"[i % 2]] for i in range(4))]
    assert list(read_file(write("".join(",".join(row) + "\n" for row in rows))).genes) == genes


def test_a_column_of_text_among_the_genes_is_not_dropped_silently(write):
    dataset = read_file(write("A,B,C,class\n1,low,2,a\n3,low,4,b\n"))
    assert dataset.notes == ("These columns are not read as expression: B.",)


def test_a_numeric_label_of_any_name_is_offered_and_then_taken(write):
    path = write("A,B,3\n1.5,2.5,1\n2.5,1.5,4\n3.5,0.5,1\n0.5,7.5,4\n9.5,1.5,2\n")
    with pytest.raises(InputError, match="could be 3"):
        read_file(path)
    dataset = read_file(path, label=3, classes=[1, 4])
    assert list(dataset.labels) == ["1", "4", "1", "4"]
    assert {type(label) for label in dataset.labels} == {str}


def test_a_table_with_no_header_keeps_its_first_row(write):
    dataset = read_file(write("1.5,0.5,a\n2.5,3,b\n4,5,a\n6,7,b\n"))
    assert dataset.expression[0].tolist() == [1.5, 0.5]
    assert "first row holds values" in dataset.notes[0]


def test_classes_in_the_header(write):
    dataset = read_file(write("GENES\tAD\tAD\tNL\tNL\nA\t1\t2\t3\t4\nB\t5\t6\t7\t8\n"))
    assert list(dataset.labels) == ["AD", "AD", "NL", "NL"]
    assert len(set(dataset.samples)) == 4


def test_feature_counts(write):
    path = write(
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tout/s1.bam\tout/s2.bam\tout/s3.bam\tout/s4.bam\n"
        "653635\t1;1\t11869;12613\t12227;12721\t+;+\t1735\t1\t2\t3\t4\n"
        "79501\t2\t500\t900\t-\t401\t5\t6\t7\t8\n"
        "729737\tX\t100\t200\t-\t101\t0\t0\t0\t1\n",
        "counts.txt",
    )
    dataset = read_file(path, samples=write(SHEET, "sheet.csv"))
    assert dataset.expression[:, 0].tolist() == [1, 2, 3, 4]
    assert list(dataset.genes) == ["653635", "79501", "729737"]
    assert list(dataset.labels) == ["yes", "no", "yes", "no"]


def test_summary_rows_and_gene_annotations_are_left_out(write):
    path = write(
        "gene_id,gene_name,type,s1,s2,s3,s4\n"
        "N_unmapped,,,9,9,9,9\nE1,TP53,coding,1,2,3,4\nE2,,coding,5,6,7,8\nE3,XIST,lnc,1,1,1,2\n"
        "__no_feature,,,9,9,9,9\n"
    )
    dataset = read_file(path, samples=write(SHEET, "sheet.csv"))
    assert list(dataset.genes) == ["E1", "E2", "E3"]
    assert list(dataset.symbols) == ["TP53", "E2", "XIST"]
    assert any("N_unmapped, __no_feature" in note for note in dataset.notes)


def test_unlabelled_samples_are_left_out_and_counted(write):
    dataset = read_file(write(WIDE + "s5,1,2,3,\ns6,1,2,4,?\n"))
    assert_is_the_table(dataset)
    assert "Left out 2 unlabelled sample(s): s5, s6." in dataset.notes


def test_na_among_codes_is_no_class(write):
    dataset = read_file(write("A,class\n1,0\n2,1.0\n3,NA\n4,1\n"))
    assert list(dataset.labels) == ["0", "1", "1"]


def test_another_encoding_needs_its_option(tmp_path):
    path = tmp_path / "table.csv"
    for encoding in ("cp1252", "utf-16"):
        path.write_text(WIDE.replace("None", "sévère"), encoding)
        with pytest.raises(InputError, match=r"dataset\.encoding"):
            read_file(path)
        assert read_file(path, encoding=encoding).labels[1] == "sévère"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("8.5", "low"), {}, r"'low' in row 4 \(s3\), column '1007_s_at'"),
        (TALL.replace("8.5", "-Inf"), {}, r"'-Inf' in row 3 \(1007_s_at\), column 's3'"),
        (WIDE.replace("8.5", "1e999"), {}, "gene '1007_s_at' in sample 's3' is infinite"),
        ("A,B,class\n1,n.d.,a\n2,n.d.,b\n3,0.5,a\n", {}, "'n.d.' in row 2, column 'B'"),
        (
            "A,tissue,sex\n1,a,f\n2,b,f\n3,a,m\n4,b,m\n",
            {},
            "dataset.label to one of 'tissue'.*'sex'",
        ),
        ("A,batch\n1,a\n2,b\n3,a\n4,b\n", {}, "Which is the label"),
        ("x,a,b\nc,1.5,2\nd,3,4.5\n", {}, "dataset.orientation"),
        (COUNTS, {}, "dataset.samples"),
        ("gene\ta\tb\nA\t1,234\t56\nB\t7\t12,000\n", {}, "decimals or thousands"),
        ("gene;a;b\n" + "A;1.234;560\nB;700;12.000\n" * 5, {}, "decimals or thousands"),
        (WIDE, {"label": "clas"}, "Did you mean 'class'"),
        (WIDE, {"group": "class"}, "No labels|both"),
        (WIDE, {"label": "id"}, "an id or a measurement"),
        (WIDE, {"classes": ["Mock", "Nome"]}, "Did you mean 'None'"),
        (WIDE, {"ignore": "HLA-B"}, "Did you mean 'HLA-A'"),
        (WIDE, {"orientation": "rows"}, "samples_in_rows or genes_in_rows"),
        (WIDE.replace("6,None", "6,none"), {}, "'none' and 'None' one class"),
        (WIDE.split()[0], {}, "no rows"),
        ("", {}, "no table"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(write, text, options, message):
    with pytest.raises(InputError, match=message) as caught:
        read_file(write(text), **options)
    assert "\n" not in str(caught.value)


def test_a_missing_file(write):
    with pytest.raises(InputError, match=r"Did you mean .*table\.csv"):
        read_file(write(WIDE).with_name("tabel.csv"))
    with pytest.raises(InputError, match=r"set dataset\.path"):
        read_file()


def test_a_huge_compressed_table_is_refused_from_its_beginning(tmp_path):
    width, rows_in_a_part = 1000, 1000
    part = gzip.compress(("0," * width + "a\n").encode() * rows_in_a_part)
    header = gzip.compress(("g," * width + "class\n").encode())
    n_parts = 2 * limits.MAX_VALUES // (width * rows_in_a_part)
    path = tmp_path / "huge.csv.gz"
    path.write_bytes(header + part * 200 + bytes(len(part) * n_parts))  # the rest is never read
    with pytest.raises(InputError, match="too large"):
        read_file(path)


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        "Samples of May\n\n" + SHEET.replace(",", ";"),
        "response,rin,name\nno,7,s4\nyes,8,s3\nno,9,s2\nyes,6,s1\n",
        '"response"\n"s3" "yes"\n"s1" "yes"\n"s4" "no"\n"s2" "no"\n',
        "sample,s4,s3,s2,s1\nresponse,no,yes,no,yes\n",
        SHEET.upper().replace("YES", "yes").replace("NO\n", "no\n"),
        SHEET + "s1,yes\n",
    ],
)
def test_a_sheet_is_joined_by_id(write, sheet):
    dataset = read_file(write(COUNTS), "response", write(sheet, "sheet.txt"))
    assert list(dataset.samples) == SAMPLES
    assert list(dataset.labels) == ["yes", "no", "yes", "no"]
    assert dataset.expression[:, 0].tolist() == [1, 2, 3, 4]


def test_a_sheet_tells_the_orientation_and_gives_groups(write):
    table = write("x,A,B\n11,1,2\n12,3,4\n13,5,6\n14,7,9\n15,0,1\n")
    sheet = write("no,arm,patient\n14,b,p2\n13,a,p2\n12,b,p1\n11,a,p1\n15,a,\n", "sheet.csv")
    dataset = read_file(table, samples=sheet, group="patient")
    assert list(dataset.genes) == ["A", "B"]
    assert list(dataset.labels) == list("ababa")
    assert list(dataset.groups[:4]) == ["p1", "p1", "p2", "p2"]


def test_ids_that_do_not_match_are_named(write):
    dataset = read_file(write(COUNTS), samples=write(SHEET.replace("s3", "s33"), "sheet.csv"))
    assert list(dataset.samples) == ["s1", "s2", "s4"]
    assert "1 sample(s) are not in the sheet: s3." in dataset.notes
    assert "1 id(s) in the sheet match no sample: s33." in dataset.notes


@pytest.mark.parametrize(
    ("table", "sheet", "message"),
    [
        (COUNTS, SHEET.replace("\ns", "\nt"), r"None of the sheet's ids \(t3"),
        (COUNTS, SHEET + "s1,no\n", "s1 has two rows that differ"),
        (COUNTS.replace("s2", "s1"), SHEET, "repeats s1"),
        ("gene1,gene2\n1.5,2\n3,4\n5,6\n7,8\n", SHEET, "no ids"),
    ],
)
def test_a_sheet_is_never_joined_by_position(write, table, sheet, message):
    with pytest.raises(InputError, match=message):
        read_file(write(table), samples=write(sheet, "sheet.csv"))


def test_an_annotation_table_gives_symbols(write):
    platform = (
        "^PLATFORM = GPL1\n#ID = probe\n#Gene Symbol = symbol\n!platform_table_begin\n"
        "ID\tGB_ACC\tGene Symbol\n007\tU1\tDDR1\n1007_s_at\tU2\t---\n9\tU3\tRFC2\n"
    )
    dataset = read_file(write(WIDE), annotation=write(platform, "GPL1.txt"))
    assert list(dataset.genes) == GENES
    assert list(dataset.symbols) == ["HLA-A", "1007_s_at", "DDR1"]


@pytest.mark.parametrize("text", ["x,A,B\nnew,1,2\n", "x,new\nA,1\nB,2\n"])
def test_new_samples_need_no_labels(write, text):
    dataset = read_new_samples(write(text), genes=["B", "A"])
    assert dataset.expression.tolist() == [[1, 2]]
    assert [list(dataset.samples), list(dataset.labels)] == [["new"], [""]]


def test_new_samples_keep_the_labels_that_they_have(write):
    assert list(read_new_samples(write(WIDE + "s5,1,2,3,\n")).labels) == [*LABELS, ""]


def test_a_shuffled_sheet_gives_the_same_cube(run, folder):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (30, 20))).add_prefix("s")
    counts.rename_axis("gene").to_csv(folder / "counts.tsv", sep="\t")
    sheet = pd.DataFrame({"sample": counts.columns, "response": ["yes", "no"] * 10})
    cubes = []
    for name, rows in {"sorted": sheet, "shuffled": sheet.sample(frac=1, random_state=0)}.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
        options = {"samples": f"{name}.csv", "cache": name, "k": 3, "classifier": "gnb"}
        cubes.append(run("counts.tsv", **options)["auc"].values)
    assert np.ptp(cubes[0]) > 0
    np.testing.assert_array_equal(*cubes)


def table_of(n_genes, whole=False):
    values = np.random.default_rng(0).lognormal(5, 1, (12, n_genes)).round(0 if whole else 3)
    return pd.DataFrame(values, [f"s{i}" for i in range(12)]).add_prefix("g")


CLASSES = ["a", "b", "b"] * 4


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("name", "place", "whole", "is_gene"),
    [
        ("CHIP", 5, False, True),
        ("run", 150, True, True),
        ("run", 5, True, False),
        ("OS_months", 5, False, False),
        ("vital_status", 300, True, False),
        ("Total", 300, True, False),
        ("N_unmapped", 150, True, False),
    ],
)
def test_a_familiar_name_is_judged_by_its_place_and_values(
    write, name, place, whole, is_gene, turned
):
    frame = table_of(300, whole)
    frame = frame.rename(columns={f"g{i}": f"eve-{i}" for i in range(1, 300, 2)})  # as in the fly
    frame.insert(place, name, frame["g0"] * 2)
    frame["class"] = CLASSES
    dataset = read_file(write((frame.T if turned else frame).to_csv()))
    assert (name in dataset.genes) == is_gene
    assert len(dataset.genes) == 300 + is_gene


def test_row_numbers_of_an_earlier_saving_are_not_a_gene(write):
    frame = table_of(3, whole=True).assign(label=CLASSES)
    frame.insert(0, "X", range(1, 13))
    assert list(read_file(write(frame.to_csv())).genes) == ["g0", "g1", "g2"]


@pytest.mark.parametrize("names", [["sample", "group"], ["group", "sample"], ["class", "sample"]])
def test_a_header_of_two_rows(write, names):
    frame = table_of(4)
    levels = [frame.index if name == "sample" else CLASSES for name in names]
    turned = frame.set_axis(pd.MultiIndex.from_arrays(levels, names=names)).T.rename_axis("gene")
    dataset = read_file(write(turned.to_csv()))
    np.testing.assert_array_equal(dataset.expression, frame)
    assert [list(dataset.samples), list(dataset.labels)] == [list(frame.index), CLASSES]


def test_counts_with_no_header_and_the_label_first(write):
    frame = table_of(4, whole=True).astype(int).set_axis(CLASSES)
    np.testing.assert_array_equal(read_file(write(frame.to_csv(header=False))).expression, frame)


@pytest.mark.parametrize(
    ("gene", "options"),
    [("g0", {"na_rep": "NA", "index_label": False}), ("g19", {"sep": ";", "decimal": ","})],
)
def test_a_first_or_last_gene_with_no_values(write, gene, options):
    frame = table_of(20)[:5].assign(**{gene: np.nan})
    dataset = read_file(write(frame.T.to_csv(**options)), samples=write(SHEET + "s0,no", "s.csv"))
    np.testing.assert_array_equal(dataset.expression, frame)


@pytest.mark.parametrize(
    ("in_table", "in_sheet"),
    [
        ("bam/s{}.markdup.sorted.bam", "s{}"),
        ("C:\\bam\\s{}.bam", "s{}"),
        ("s{}.htseq.counts", "s{}"),
        ("GSM{}_liver.CEL.gz", "GSM{}"),
        ("00{}", "{}.0"),
    ],
)
def test_ids_as_tools_leave_them(write, in_table, in_sheet):
    counts = COUNTS.replace("s1,s2,s3,s4", ",".join(map(in_table.format, "1234")))
    rows = [f"{in_sheet.format(number)},{label}\n" for number, label in ("3a", "1a", "4b", "2b")]
    dataset = read_file(write(counts), samples=write("sample,arm\n" + "".join(rows), "s.csv"))
    assert list(dataset.labels) == list("abab")


@pytest.mark.parametrize("last", ["4,2,b", "4,9,b"])
def test_the_row_numbers_of_a_sheet_are_not_its_ids(write, last):
    sheet = write(",animal,arm\n1,4,b\n2,3,a\n3,1,a\n" + last, "s.csv")
    dataset = read_file(write(COUNTS.replace("s", "")), samples=sheet)
    assert dict(zip(dataset.samples, dataset.labels, strict=True)).items() >= {
        ("1", "a"),
        ("3", "a"),
        ("4", "b"),
    }


def test_two_columns_that_could_be_the_ids(write):
    sheet = write("partner,library,arm\ns2,s1,a\ns1,s2,b\ns4,s3,a\ns3,s4,b\n", "s.csv")
    with pytest.raises(InputError, match="Both 'partner' and 'library'"):
        read_file(write(COUNTS), samples=sheet)


def test_orange_may_leave_the_types_of_genes_blank(write):
    dataset = read_file(write("A\tB\tkind\n\t\td\n\t\tclass\n1\t2\ta\n3\t4\tb\n", "a.tab"))
    assert list(dataset.labels) == ["a", "b"]


def test_a_one_column_sheet_from_r_whose_ids_r_has_changed(write):
    sheet = write("arm\n1-a\tx\n2-a\ty\n3-a\tx\n4-a\ty\n", "s.txt")
    counts = write(COUNTS.replace("s1,s2,s3,s4", "X1.a,X2.a,X3.a,X4.a"))
    assert list(read_file(counts, "arm", sheet).labels) == list("xyxy")


def test_thousands_of_samples_with_no_ids(write):
    dataset = read_file(write("A,B,kind\n" + "0.5,1.5,a\n2.5,3.5,b\n" * 600))
    assert dataset.expression.shape == (1200, 2)


@pytest.mark.parametrize(
    ("cell", "key"), [("arm (0: no, 1: yes): {}", "arm (0: no, 1: yes)"), ("age:7;arm:{}", "arm")]
)
def test_geo_keys_with_brackets_or_packed_tightly(write, cell, key):
    path = write(
        f"!Sample_characteristics_ch1\t{cell.format(0)}\t{cell.format(1)}\n"
        "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\nA\t1\t2\n!series_matrix_table_end\n"
    )
    assert list(read_file(path, key).labels) == ["0", "1"]
