import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file

GCT = "#1.2\n2\t4\nName\tDescription\ta\tb\tc\tmean\n1\tna\t1\t2\t3\t4\n2\t7\t5\t\t7\t8\n"
SERIES = """!Series_title\t"A study"

!Sample_title\t"tumour, rep 1"\t"tumour, rep 2"\t"normal, rep 1"\t"normal, rep 2"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
{}
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
"1007_s_at"\t1\t2\tnull\t4
"117_at"\t5\t6\t7\t
!series_matrix_table_end
"""


def series(*rows):
    lines = ["\t".join(["!Sample_characteristics_ch1", *(f'"{v}"' for v in row)]) for row in rows]
    return SERIES.format("\n".join(lines))


def test_geo_characteristics_are_found_by_key_in_any_row(write):
    path = write(
        series(
            ["sex: f", "disease state: late", "sex: m", "sex: m; disease state: late"],
            ["disease state: early", "", "disease state: early", ""],
        )
    )
    dataset = read_file(path, label="disease_state")
    assert list(dataset.labels) == ["early", "late", "early", "late"]
    assert list(dataset.sheet["sex"]) == ["f", "", "m", "m"]
    np.testing.assert_array_equal(dataset.expression.T, [[1, 2, np.nan, 4], [5, 6, 7, np.nan]])


def test_geo_titles_give_the_label_where_characteristics_do_not(write):
    dataset = read_file(write(series(["tissue: lung"] * 4)))
    assert list(dataset.labels) == ["tumour", "tumour", "normal", "normal"]
    with pytest.raises(InputError, match=r"'sex'.*'title_group'"):
        read_file(write(series(["sex: f", "sex: m"] * 2)))


def test_a_series_that_is_cut_short_is_refused(write):
    with pytest.raises(InputError, match="cut short"):
        read_file(write(series(["tissue: lung"] * 4).replace("!series_matrix_table_end\n", "")))


@pytest.mark.parametrize("codes", ["0 1 1 0", "ALL AML AML ALL", "x y y x", "0\t1\n1 0"])
def test_gct_with_cls(write, codes):
    dataset = read_file(write(GCT, "a.gct"), samples=write(f"4 2 1\n# ALL AML\n{codes}\n", "a.cls"))
    assert list(dataset.labels) == ["ALL", "AML", "AML", "ALL"]
    assert list(dataset.genes) == ["1", "2"]
    assert dataset.expression[:, 0].tolist() == [1, 2, 3, 4]


def test_cls_codes_that_tools_read_differently_get_a_note(write):
    dataset = read_file(write(GCT, "a.gct"), samples=write("4 2 1\n# A B\n1 1 0 0\n", "a.cls"))
    assert list(dataset.labels) == list("BBAA")
    assert "GSEA" in dataset.notes[0]


def test_gct_and_cls_must_have_their_stated_sizes(write):
    with pytest.raises(InputError, match="3 labels for 4 samples"):
        read_file(write(GCT, "a.gct"), samples=write("3 2 1\n# A B\n0 1 0\n", "a.cls"))
    with pytest.raises(InputError, match="declares 3 genes"):
        read_file(write(GCT.replace("2\t4\n", "3\t4\n"), "a.gct"))


def test_gct_1_3_carries_its_own_labels(write):
    text = (
        "#1.3\n1\t4\t2\t2\nid\tsymbol\tentrez\ta\tb\tc\td\n"
        "dose\tna\tna\t1\t2\t3\t4\ndrug\tna\tna\tx\ty\tna\tx\np1\tTP53\t7157\t1\t2\t3\t4\n"
    )
    dataset = read_file(write(text, "a.gct"), label="drug")
    assert dataset.expression.tolist() == [[1], [2], [4]]
    assert [list(dataset.genes), list(dataset.symbols)] == [["p1"], ["TP53"]]


names = st.text("ab ,'%{}", min_size=1, max_size=5).map(lambda text: f"x{text}1")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(names, min_size=1, max_size=4),
    st.lists(names, min_size=2, max_size=2, unique_by=lambda name: name.replace(" ", "")),
    st.booleans(),
    st.integers(0, 99),
)
def test_arff_round_trip(tmp_path_factory, genes, classes, sparse, seed):
    def quoted(name):
        return "'" + name.replace("'", "\\'") + "'"

    values = np.random.default_rng(seed).choice([0, 0, 1.5, -2e-9, np.nan], (4, len(genes)))
    lines = ["% it's made up", "@relation r", *(f"@attribute {quoted(g)} real" for g in genes)]
    lines += [f"@attribute kind {{{', '.join(map(quoted, classes))}}}", "@data", "% so, 'tis"]
    for row, label in zip(values.tolist(), classes * 2, strict=True):
        cells = [*(str(value).replace("nan", "?") for value in row), quoted(label)]
        entries = [f"{i} {c}" for i, c in enumerate(cells) if c not in ("0.0", quoted(classes[0]))]
        lines.append("{" + ", ".join(entries) + "}" if sparse else ",".join(cells))
    path = tmp_path_factory.getbasetemp() / "round.arff"
    path.write_text("\n".join(lines))
    dataset = read_file(path)
    np.testing.assert_array_equal(dataset.expression, values)
    assert [list(dataset.genes), list(dataset.labels)] == [genes, classes * 2]


def test_arff_refuses_a_class_that_is_not_declared(write):
    text = "@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1,x\n2,z\n"
    with pytest.raises(InputError, match="'z' is not among"):
        read_file(write(text, "a.arff"))


def test_orange_flags_decide(write):
    text = "A\tw\tk\tB\tnote\nc\tc\t0 1\tcontinuous\td\n\tignore\tclass\t\tmeta\n"
    dataset = read_file(write(text + "1\t9\t0\t2\tu\n3\t9\t1\t?\tv\n5\t9\t1\t6\tu\n", "a.tab"))
    assert [list(dataset.genes), list(dataset.labels)] == [["A", "B"], ["0", "1", "1"]]


@pytest.mark.parametrize(
    "rows",
    [
        ["1.5,2,x,{0.5}", "0,4,'y z', {2}"],
        ["1.5 2 x {0.5}", "0   4\t'y z'"],
        ["1.5, 2 x % it's the first, {1}", "0,4,'y z'%second"],
        ["{0 1.5, 1 2}, {3} % weighted", "{1 4 2 'y z'}"],
        ["1.5\t2\tx", "  % a comment", "0\t4\ty z"],
    ],
)
@pytest.mark.parametrize("levels", ["x, 'y z'", "x 'y z'"])
def test_arff_with_weights_comments_or_spaces(write, rows, levels):
    head = "@relation r % mine\n@attribute a real % first\n@attribute b numeric%second\n"
    head += f"@attribute class {{{levels}}} % the {{label}}\n@data % now\n"
    dataset = read_file(write(head + "\n".join(rows), "a.arff"))
    assert dataset.expression.tolist() == [[1.5, 2], [0, 4]]
    assert list(dataset.labels) == ["x", "y z"]


def test_a_geo_data_set_in_soft(write):
    subsets = [("tumour", "GSM3,GSM1", "disease state"), ("normal", "GSM11,GSM4", "disease state")]
    text = "^DATABASE = Geo\n^DATASET = GDS1\n" + "".join(
        "^SUBSET = s\n!subset_description = {}\n!subset_sample_id = {}\n!subset_type = {}\n".format(
            *s
        )
        for s in [*subsets, ("7", "GSM1,GSM11", "individual")]
    )
    text += (
        "#GSM1 = Value for GSM1: first; src: kidney\n!dataset_table_begin\n"
        "ID_REF\tIDENTIFIER\tGSM1\tGSM11\tGSM3\tGSM4\tGene title\tGene ID\n"
        '1_at\tTP53\t1\t2\tnull\t4\t"2 open\t7157\n2_at\tMYC\t5\t6\t7\t9\t\t4609\n'
    )
    dataset = read_file(write(text + "!dataset_table_end\n", "GDS1.soft"))
    np.testing.assert_array_equal(dataset.expression.T, [[1, 2, np.nan, 4], [5, 6, 7, 9]])
    assert list(dataset.labels) == ["tumour", "normal"] * 2
    assert [list(dataset.symbols), dataset.sheet["title"][0]] == [["TP53", "MYC"], "first"]
    assert list(dataset.groups[:2]) == ["7", "7"]
    with pytest.raises(InputError, match="cut short"):
        read_file(write(text, "GDS1.soft"))
    with pytest.raises(InputError, match="series matrix instead"):
        read_file(write("^DATABASE = Geo\n^SERIES = GSE1\n", "family.soft"))
