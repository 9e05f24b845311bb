"""What the figures are built from: colours, labels, axes and legends.

Lengths are in points, and y runs up.
"""

import re
from collections.abc import Iterable, Sequence
from math import ceil, floor
from typing import Any

import numpy as np
from matplotlib import colors, font_manager, patches, path, textpath, ticker, transforms
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222", "#999999")
BLUE, INK, MUTED = COLOURS[0], "#1c2530", "#5b6673"
DASHED = (0, (4, 3))
_Ramp = colors.LinearSegmentedColormap
SEQUENTIAL = _Ramp.from_list("", ["#f6fafe", "#9ec8e4", "#3485be", "#0a376e"], 64)
DIVERGING = _Ramp.from_list("", ["#195aa5", "#92c0de", "#f9f9f9", "#f4ac78", "#b43c0a"], 21)


def colour_of(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def _label(name: object, longest: int = 40) -> str:
    """One printable line. Both ends are kept, since variants of a method differ at the end."""
    text = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", str(name))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def width_of(names: Iterable[object]) -> float:
    measure = textpath.text_to_path.get_text_width_height_descent
    font = font_manager.FontProperties()
    return max((measure(_label(name), font, False)[0] for name in names), default=0)


def add_text(
    figure: Figure, x: float, y: float, name: object, ha: str = "left", **look: Any
) -> None:
    figure.text(x, y, _label(name), ha=ha, va="center_baseline", rotation_mode="anchor", **look)


def add_beside(axes: Axes, y: float, text: str, **look: Any) -> None:
    place = transforms.offset_copy(axes.transData, axes.get_figure(root=True), 56, units="points")
    axes.text(1, y, text, transform=place, ha="right", va="center_baseline", **look)


def tick_form(form: str) -> str:
    return ".0%" if "%" in form else "g"


def whole_range(values: ArrayLike) -> tuple[float, float]:
    """From 0 to 1, and further where the values go."""
    return min(0, np.nanmin(values)), max(1, np.nanmax(values))


def round_range(values: ArrayLike, form: str) -> tuple[float, float]:
    """Round limits that hold these values. Percentages stay within 0 to 1."""
    values = np.clip(values, 0, 1) if "%" in form else values
    high = max(ceil(np.nanmax(values) * 20 - 1e-6), 2)
    return min(floor(np.nanmin(values) * 20 + 1e-6), high - 2) / 20, high / 20


def set_axis(axes: Axes, xy: str, limits: Sequence[float], title: str, form: str = ".0%") -> None:
    """Set up the axis "x" or "y", with as many round ticks as fit."""
    axes.set(**{f"{xy}lim": limits, f"{xy}label": _label(title, 80)})
    axis = axes.xaxis if xy == "x" else axes.yaxis
    room = axes.bbox.width / 42 if xy == "x" else axes.bbox.height / 28
    axis.set_major_formatter(f"{{x:{form}}}")
    if axis.get_scale() == "log":
        each = room / np.log10(limits[1] / limits[0])  # in a decade
        steps = [1, 2, 5] if each >= 2.5 else [1, 3] if each >= 1.7 else [1]
        axis.set(major_locator=ticker.LogLocator(10, steps, numticks=9))
        axes.minorticks_off()
    else:
        axis.set(major_locator=ticker.MaxNLocator(int(np.clip(room, 2, 6)), steps=[1, 2, 5, 10]))


def labelled_rows(
    labels: Sequence[object], step: float, length: float | None, *scale: Any
) -> tuple[Figure, Axes]:
    """A labelled row for each item, at y = 0, 1, 2 from the top. `scale` is for `set_axis`."""
    length = length or float(np.clip(395 - width_of(labels), 200, 300))  # two fit side by side
    axes = (figure := Figure()).add_axes((0, -step * len(labels), length, step * len(labels)))
    set_axis(axes, "x", *scale)
    axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.5))
    for row, label in enumerate(labels):
        add_text(figure, -10, -step * (row + 0.5), label, "right")
    return figure, axes


def add_cells(
    figure: Figure, x: ArrayLike, y: ArrayLike, size: Sequence[float], shares: Any, ramp: _Ramp
) -> None:
    """A cell around each x and y. One path for each shade is far faster than one for each cell."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2
    cells = np.stack(np.meshgrid(x, y), axis=-1)[:, :, None] + corners
    shades = np.nan_to_num(np.rint(np.clip(shares, 0, 1) * (ramp.N - 1)), nan=-1).astype(int)
    for shade in np.unique(shades):
        outline = path.Path.make_compound_path_from_polys(cells[shades == shade])
        patch = patches.PathPatch(outline, color="#f2f3f5" if shade < 0 else ramp(shade), lw=0.3)
        figure.add_artist(patch).set_in_layout(False)
    figure.add_artist(Line2D(*cells[[0, -1], [0, -1], [3, 1]].T, ls=""))  # stands for their extent


def add_colour_key(
    figure: Figure, x: float, y: float, ends: tuple[str, str], title: str, ramp: _Ramp
) -> None:
    start, shares = x + width_of(ends[:1]) + 8, np.linspace(0, 1, 24)
    add_text(figure, x, y, ends[0], color=MUTED)
    add_cells(figure, start + 92 * shares, [y], (4, 10), [shares], ramp)
    add_text(figure, start + 101, y, ends[1], color=MUTED)
    add_text(figure, start + 113 + width_of(ends[1:]), y, title)


def add_legend(
    figure: Figure,
    names: Iterable[object],
    top: float,
    width: float,
    lines: Sequence[Any] = (),
    left: float = 0,
) -> float:
    """Of `lines`, or else of squares, in as many columns as fit. Returns the y of its bottom."""
    labels = [_label(name) for name in names]
    keys = lines or [patches.Patch(color=colour_of(series)) for series in range(len(labels))]
    n_columns = max(1, int(width / (width_of(labels) + 38)))
    look = {
        "ncols": n_columns,
        "handlelength": 1.4 if lines else 0.8,
        "bbox_to_anchor": (left, top),
    }
    return figure.legend(keys, labels, loc="upper left", **look).get_window_extent().y0
