import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridrun.core.errors import InputError
from gridrun.data.formats import streams
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables import raw

seeded = settings(derandomize=True, deadline=None, max_examples=150)
finite = st.floats(allow_nan=False, allow_infinity=False)


def parse(text, width, **dialect):
    return read_cells(Text(io.StringIO(text)), ["x"] * width, Dialect(**dialect))


def assert_read_as_python_does(texts):
    # The outer cells of a row and the inner ones take different routes.
    numbers = parse("".join(f"{t},{'0,' * 9}{t},{t}\n" for t in texts), 12).numbers
    expected = np.array([float(text) for text in texts])
    for column in (0, 10, 11):
        assert numbers[:, column].tobytes() == expected.tobytes()


@seeded
@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{1,22}(\.[0-9]{0,26})?([eE][-+]?[0-9]{1,3})?", fullmatch=True),
        min_size=1,
    )
)
def test_any_decimal_is_rounded_as_python_rounds_it(texts):
    assert_read_as_python_does(texts)


@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:.3f}", "{:.15g}", "{:.0f}", "{:.24f}"])
def test_the_usual_spellings_are_exact(spelling):
    random = np.random.default_rng(0)
    values = random.lognormal(0, 6, 20_000) * random.choice([-1, 1], 20_000)
    assert_read_as_python_does([spelling.format(value) for value in values.tolist()])


def test_values_halfway_between_two_doubles():
    ties = [
        "9007199254740993",
        "9007199254740995",
        "4503599627370496.5",
        "1048576.000000000116415321826934814453125",
    ]
    assert_read_as_python_does(
        [*ties, "1e23", "5e-324", "1.7976931348623157e308", ".5", "5.", "-0"]
    )


@pytest.mark.parametrize(
    "word", ["1e", "1.2.3", "-", "1 2", "12a", "e5", "--1", "0x10", "1_000", "1:2"]
)
def test_what_only_begins_as_a_number_is_text(word):
    cells = parse(f"0,0,{word},{'0,' * 7}{word},7,0\n", 13)
    assert np.isnan(cells.numbers[0, [2, 10]]).all()
    assert cells.row(0)[2] == cells.row(0)[10] == word
    assert cells.numbers[0, 11] == 7


@pytest.mark.parametrize(("delimiter", "point"), [",.", ";,", ",,", " .", "\t,"])
def test_inner_cells_keep_their_spelling(delimiter, point):
    other = "," if point == "." else "."
    inner = ["007", "00", "NA", ".", "", "inf", f"1{other}5", f"-1{point}5", "a b", 'a"b', "0"]
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for text in inner:
        writer.writerow([*"123456789", text, "x"])
        cells = parse(stream.getvalue().splitlines()[-1], 11, delimiter=delimiter, point=point)
        expected = {"007": 7, "00": 0, f"-1{point}5": -1.5, "0": 0}.get(text, np.nan)
        np.testing.assert_equal(cells.numbers[0, 9], expected)
        assert cells.column(9)[0] == ("-1.5" if expected == -1.5 else text)


@seeded
@given(
    st.lists(
        st.tuples(st.text("ab0 ,;\t\"'é#\n", max_size=5), finite, st.none() | finite), min_size=1
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(rows, delimiter, quoting):
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([name, a, b, a, b, name] for name, a, b in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", 16)  # so that blocks end within quotes
        cells = parse(stream.getvalue(), 6, delimiter=delimiter)
    assert list(cells.column(0)) == list(cells.column(5)) == [row[0].strip() for row in rows]
    expected = np.array([[a, b, a, b] for _, a, b in rows], float)
    np.testing.assert_array_equal(cells.numbers[:, 1:5], expected)


@pytest.mark.parametrize("name", ["12345678901234567890123", "1E10", "007"])
def test_an_id_among_the_first_columns_stays_as_written(name):
    assert parse(f"a,b,c,{name},5\n", 5).column(3)[0] == name


def test_whole_numbers_are_not_joined_by_a_delimiter_that_is_the_decimal_mark():
    assert parse('26,58,"1,5"\n', 3, point=",").numbers.tolist() == [[26, 58, 1.5]]


def test_a_table_of_many_blocks(monkeypatch, write):
    monkeypatch.setattr(streams, "BLOCK", 512)
    monkeypatch.setattr("gridrun.data.formats.rows._AT_ONCE", 5000)
    values = np.random.default_rng(0).integers(0, 1000, (3000, 20))
    path = write("".join(",".join(map(str, row)) + "\n" for row in values))
    with streams.open_text(path) as text:
        cells = read_cells(text, ["x"] * 20, Dialect())
    np.testing.assert_array_equal(cells.numbers, values)
    np.testing.assert_array_equal(cells.lines, np.arange(1, 3001))
    assert list(cells.column(19)) == list(map(str, values[:, 19]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n\n4,5\n", "Line 3 has 2 cells where 3"),
        ("1,2,3\n4,5,6,7\n", "Line 2 has 4 cells where 3"),
        ('1,2,3\n"a,5,6\n', "line 2 is never closed"),
        ('"a,2,3\nb",5,6\n', "not closed on its line"),
    ],
)
def test_broken_rows_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, 3)


@seeded
@given(
    st.integers(1, 150),
    st.integers(1, 12),
    st.booleans(),
    st.sampled_from([0.7, 1]),
    st.integers(0, 99),
)
def test_extraction_in_place_equals_indexing(n_rows, n_columns, transpose, share, seed):
    random = np.random.default_rng(seed)
    numbers = random.random((n_rows, n_columns))
    rows, columns = (np.flatnonzero(random.random(n) < share) for n in numbers.shape)
    expected = numbers[np.ix_(rows, columns)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(raw, "_BANDS", 3)
        patch.setattr(raw, "_TILE", 30)
        result = raw.extract(numbers, rows, columns, transpose)
    np.testing.assert_array_equal(result, expected.T if transpose else expected)
    assert result.flags.c_contiguous


def test_plain_blocks_and_others_keep_their_rows_and_line_numbers(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 40)
    monkeypatch.setattr("gridrun.data.formats.rows._AT_ONCE", 6)
    lines = [f"g{row},{row}.5,NA" for row in range(60)]
    lines[20], lines[30], lines[31], lines[45] = ",,", '"g,30",30.5,NA', "", "# a remark"
    cells, kept = parse("\n".join(lines), 3), np.delete(np.arange(60), [20, 31, 45])
    np.testing.assert_array_equal(cells.lines, kept + 1)
    np.testing.assert_array_equal(cells.numbers[:, 1], kept + 0.5)
    assert cells.column(0)[29] == "g,30"
    with pytest.raises(InputError, match="Line 2 has 2 cells"):  # though the next has 4
        parse("11,22,33\n44,55\n66,77,88,99\n", 3)
