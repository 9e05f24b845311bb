import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from gridrun.analysis.statistics import Roc
from gridrun.report import figures
from gridrun.report.exhibits import Figure
from gridrun.report.figures import Curve, Mark

pytestmark = pytest.mark.filterwarnings("error")

AS_GIVEN = ["_first", r"$\frac{a}$", "<b>&x</b>", "肝细胞癌", 'a id="b" url(#c)']
NAMES = [*AS_GIVEN, "a\x00b\nc", "start" + "W" * 200 + "end"]
N = len(NAMES)
SHARES = np.linspace(0.2, 1, N)
CURVE = Curve(np.geomspace(1, 500, N), SHARES, SHARES / 10)


def each(value):
    return dict.fromkeys(NAMES, value)


DRAW = {
    "intervals": lambda: figures.intervals([Mark(name, 0.9, 0.7, 1, 0.5, 1) for name in NAMES]),
    "bars": lambda: figures.bars("abcdefg", each(SHARES), each(SHARES / 10)),
    "boxes": lambda: figures.boxes(each([*SHARES, np.nan])),
    "panels": lambda: figures.curves(each({"a": CURVE})),
    "series": lambda: figures.curves({"a": each(CURVE)}),
    "heat_map": lambda: figures.heat_map(NAMES, NAMES, np.where(np.eye(N), np.nan, SHARES)),
    "expression": lambda: figures.expression_map(["g"], SHARES[:, None], np.arange(N), NAMES),
    "roc": lambda: figures.roc_curves(each(Roc(SHARES, SHARES, 0.5))),
    "ranks": lambda: figures.critical_difference(dict(zip(NAMES, range(1, 8), strict=True)), 2),
}


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize("kind", DRAW)
def test_names_stay_text_and_nothing_is_cut_off(kind, caplog):
    svg = DRAW[kind]()
    for drawing in (svg, Figure("name", "", "", lambda: svg).inline("1_")):
        shown = [text.removesuffix(" (AUC 0.500)") for text in texts(drawing)]
        assert {*AS_GIVEN, "a b c"} <= set(shown)
        assert any(re.fullmatch("startW+…W+end", text) for text in shown)
        assert max(map(len, shown)) <= 40
        assert not re.search(r"<style|\bnan\b", drawing)
    ink = imread(BytesIO(svg.content("png"))).min(axis=2) < 1
    assert 0 < ink.sum() == ink[4:-4, 4:-4].sum()
    assert not caplog.text


def test_a_bar_is_as_long_as_its_value():
    root = ElementTree.fromstring(figures.bars("abc", {"": [0.25, np.nan, 0.8]}))
    ticks = {text.text: float(text.get("x")) for text in root.findall(".//{*}text")}
    bars = [p.get("d") for p in root.findall(".//{*}path") if "#0072b2" in p.get("style")]
    ends = [max(map(float, re.findall(r"[ML] (\S+)", bar))) for bar in bars]
    assert np.interp(ends, [ticks["0%"], ticks["100%"]], [0, 1]) == pytest.approx([0.25, 0.8])


def test_a_cell_has_the_shade_of_its_value():
    svg = figures.heat_map("ab", "xy", [[0, 1], [np.nan, 0]], limits=(0, 1))
    root, pixels = ElementTree.fromstring(svg), imread(BytesIO(svg.content("png")))
    at = {text.text: text for text in root.findall(".//{*}text")}

    def colour(row, column):
        y, x = float(at[row].get("y")), float(at[column].get("x")) + 25  # beside the number
        return matplotlib.colors.to_hex(pixels[int(y * 300 / 72), int(x * 300 / 72)])

    shades = [colour(row, column) for row in "ab" for column in "xy"]
    assert shades == ["#f6fafe", "#0a376e", "#f2f3f5", "#f6fafe"]


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("pdf", b"%PDF"), ("PNG", b"\x89PNG")]
)
def test_a_figure_is_saved_the_same_every_time(suffix, start, tmp_path, caplog):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        DRAW["ranks"]().save(path)
    first, second = (path.read_bytes() for path in paths)
    assert first == second and first.startswith(start)
    assert b"Date" not in first and not caplog.text


def test_threads_and_a_users_settings_change_nothing():
    expected = DRAW["roc"]()
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "k"}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(lambda _: DRAW["roc"](), range(4))) == {expected}
        assert all(matplotlib.rcParams[key] == before[key] for key in before if key != "backend")


def test_matplotlib_is_loaded_only_to_draw_and_pyplot_never():
    script = (
        "import sys, gridrun.api, gridrun.analysis, gridrun.cli.run, gridrun.cli.panel\n"
        "assert 'matplotlib' not in sys.modules\n"
        "from gridrun.report.figures import bars\n"
        "bars('a', {'': [1]}).content('pdf')\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
