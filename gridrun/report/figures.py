"""Figures from plain labels and arrays. Each returns the text of an SVG file, as an `Svg`.

Scores are shown in the format `form`, and NaN is left blank. Lengths are in points, and y runs up.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
from matplotlib import cbook, colors, font_manager, patches, path, textpath, ticker, transforms
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from gridrun.analysis.statistics import Roc
from gridrun.analysis.survival import SurvivalCurve
from gridrun.arrays import Indices, Matrix, Vector
from gridrun.metrics.labels import DEFAULT
from gridrun.report.drawing import Svg, styled

SCORE = DEFAULT.heading
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222", "#999999")
_BLUE, _INK, _MUTED = COLOURS[0], "#1c2530", "#5b6673"
_DASHED, _MOST_MARKERS = (0, (4, 3)), 15
_Ramp = colors.LinearSegmentedColormap
_SEQUENTIAL = _Ramp.from_list("", ["#f6fafe", "#9ec8e4", "#3485be", "#0a376e"], 64)
_DIVERGING = _Ramp.from_list("", ["#195aa5", "#92c0de", "#f9f9f9", "#f4ac78", "#b43c0a"], 21)


class Mark(NamedTuple):
    label: str
    value: float
    low: float = np.nan
    high: float = np.nan
    chance: float = np.nan
    optimistic: float = np.nan


class Curve(NamedTuple):
    x: Vector
    y: Vector
    error: Vector


@styled()
def intervals(
    marks: Sequence[Mark], title: str = SCORE, length: float = 330, form: str = ".1%"
) -> Svg:
    """Values with an interval are solid, and those without are hollow. Chance is dashed."""
    step = 27 if len(marks) < 10 else 21
    value, low, high, chance, optimistic = np.array([mark[1:] for mark in marks], float).T
    limits = _whole_range([value, low, high, chance, optimistic])
    figure, axes = _rows([mark.label for mark in marks], step, length, limits, title, _ticks(form))
    y, solid = np.arange(len(marks)), ~np.isnan(low)
    axes.vlines(chance, y - 0.5, y + 0.5, colors=_MUTED, linestyles=_DASHED, lw=1)
    axes.hlines(y, low, high, colors=_BLUE, lw=2.5)
    axes.plot(value[solid], y[solid], "o", color=_BLUE, ms=10, mec="white")
    axes.plot(np.where(solid, optimistic, value), y, "o", color="white", ms=8, mec=_MUTED, mew=1.6)
    for row in y[~np.isnan(value)]:
        _beside(axes, row, format(value[row], form), weight="bold" if solid[row] else "normal")
    return Svg.of(figure)


@styled()
def bars(
    labels: Sequence[object],
    series: Mapping[str, ArrayLike],
    errors: Mapping[str, ArrayLike] | None = None,
    title: str = SCORE,
    form: str = ".1%",
) -> Svg:
    """A group of bars from zero for each label, with a bar for each series."""
    values = np.array(list(series.values()), float)
    step, limits = 13 * len(series) + 8, _whole_range(values)
    figure, axes = _rows(labels, step, None, limits, title, _ticks(form))
    for number, (name, lengths) in enumerate(zip(series, values, strict=True)):
        rows = np.flatnonzero(~np.isnan(lengths))
        x, y = lengths[rows], rows + (number - (len(series) - 1) / 2) * 13 / step
        axes.barh(y, x, 12 / step, color=_colour(number))
        if errors:
            error = np.asarray(errors[name], float)[rows]
            axes.hlines(y, (x - error).clip(*limits), (x + error).clip(*limits), _INK, lw=1.2)
        for value, middle in zip(x, y, strict=True):
            _beside(axes, middle, format(value, form), size=11, color=_MUTED)
    if len(series) > 1:
        _legend(figure, series, -step * len(labels) - 46, axes.bbox.width + 60)
    return Svg.of(figure)


@styled()
def boxes(samples: Mapping[str, ArrayLike], title: str = SCORE, form: str = ".1%") -> Svg:
    """Tukey's box plots. Few values are all drawn, and of many only those past the whiskers."""
    rows = [np.ma.masked_invalid(np.asarray(row, float)).compressed() for row in samples.values()]
    step = 34 if len(rows) < 10 else 21
    limits = _range(np.concatenate(rows), form)
    figure, axes = _rows(list(samples), step, None, limits, title, _ticks(form))
    for y, (values, box) in enumerate(zip(rows, cbook.boxplot_stats(rows), strict=True)):
        axes.plot([box["whislo"], box["whishi"]], [y, y], color=_INK, lw=1, zorder=0.9)
        axes.barh(y, box["iqr"], 0.6, box["q1"], color=_SEQUENTIAL(0.25), edgecolor=_INK)
        axes.plot([box["med"]] * 2, [y - 0.3, y + 0.3], color=_INK, lw=2.2, solid_capstyle="butt")
        few = len(values) <= _MOST_MARKERS
        dots = values if few else np.unique(box["fliers"].round(3))
        spread = np.linspace(-0.2, 0.2, len(dots)) * few
        axes.plot(dots, y + spread, "o", color=_BLUE, ms=4.4, mec="white", mew=0.5)
    return Svg.of(figure)


@styled()
def curves(
    panels: Mapping[str, Mapping[str, Curve]],
    x_title: str = "Genes",
    title: str = SCORE,
    form: str = ".1%",
) -> Svg:
    """A panel for each name, on shared axes, with a line and an error band for each series."""
    every = [curve for panel in panels.values() for curve in panel.values()]
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    limits = _range(np.concatenate([c.y + s * c.error for c in every for s in (-1, 0, 1)]), form)
    least, most = min(c.x.min() for c in every), max(c.x.max() for c in every)
    log, margin = 0 < 12 * least < most, max(0.06 * (most - least), 0.5)
    span = (least / 1.25, most * 1.25) if log else (least - margin, most + margin)
    n_columns = len(panels) if len(panels) < 4 else 4 if len(panels) not in (5, 6, 9) else 3
    n_columns = max(1, min(n_columns, int(880 / (1.15 * _width(panels) + 8))))  # headings must fit
    width, height = min(880 / n_columns, 520), 250 if len(panels) <= n_columns else 205
    figure, lines = Figure(), {}
    for number, (heading, panel) in enumerate(panels.items()):
        row, column = divmod(number, n_columns)
        axes = figure.add_axes((width * column, 60 - height * (row + 1), width - 20, height - 60))
        axes.set_xscale("log" if log else "linear")
        _scale(axes, "x", span, x_title if number + n_columns >= len(panels) else "", ",g")
        _scale(axes, "y", limits, "" if column else title, _ticks(form))
        axes.tick_params(labelleft=not column)
        axes.xaxis.grid(False)
        _text(figure, width * column, 16 - height * row, heading, weight="bold")
        for name, (x, y, error) in panel.items():
            series, band = names.index(name), np.clip([y - error, y + error], *limits)
            # Nudged apart, so that equal scores do not hide each other.
            nudge = min(2.5, 10 / len(names)) * (series - (len(names) - 1) / 2)
            place = transforms.offset_copy(axes.transData, figure, nudge, units="points")
            look: dict[str, Any] = {"color": _colour(series), "transform": place}
            alone = np.ptp(x) == 0  # its band is a line
            axes.fill_between(x, *band, alpha=1 if alone else 0.13, lw=float(alone), **look)
            look |= {"marker": "os^Dv"[series % 5], "markevery": ceil(len(x) / _MOST_MARKERS)}
            (lines[name],) = axes.plot(x, y, lw=1.6, ms=6, mew=0, **look)
    _legend(figure, names, 14 - height * (row + 1), width * n_columns, [lines[n] for n in names])
    return Svg.of(figure)


@styled()
def heat_map(
    rows: Sequence[object],
    columns: Sequence[object],
    values: ArrayLike,
    title: str = SCORE,
    limits: tuple[float, float] | None = None,
    texts: ArrayLike | None = None,
    form: str = ".1%",
) -> Svg:
    """Each cell shows its value, or else its entry in `texts`, where there is room.

    Limits that are opposites, such as -1 and 1, give each sign a colour of its own.
    """
    figure, values, left = Figure(), np.asarray(values, float), _width(rows) + 14
    low, high = limits or _range(values, form)
    width = float(np.clip((900 - left) / len(columns), 16, 72))
    height = min(width, 38 if len(rows) < 7 else 28 if len(rows) < 13 else 19)
    x, y = width * (np.arange(len(columns)) + 0.5), -height * (np.arange(len(rows)) + 0.5)
    shares = (values - low) / (high - low)
    ramp, depths = (_DIVERGING, abs(2 * shares - 1)) if low == -high else (_SEQUENTIAL, shares)
    _cells(figure, x, y, (width - 1, height - 1), shares, ramp)
    turned = _width(columns) > width - 4
    for middle, name in zip(x, columns, strict=True):
        _text(figure, middle, 10, name, "left" if turned else "center", rotation=50 * turned)
    for middle, name in zip(y, rows, strict=True):
        _text(figure, -8, middle, name, "right")
    numbers = [[format(value, form).rstrip("%") for value in row] for row in values]
    shown = np.asarray(numbers if texts is None else texts)
    for (r, c), value in np.ndenumerate(values) if width >= 30 else ():
        text = "–" if np.isnan(value) else shown[r, c]
        colour = "white" if depths[r, c] > 0.62 else _INK
        _text(figure, x.item(c), y.item(r), text, "center", size=11, color=colour, in_layout=False)
    ends = format(low, _ticks(form)), format(high, _ticks(form))
    _colour_key(figure, min(0, 60 - left), -height * len(rows) - 18, ends, title, ramp)
    return Svg.of(figure)


@styled()
def expression_map(genes: Sequence[object], z: Matrix, y: Indices, classes: Sequence[str]) -> Svg:
    """`z` is samples × genes, in standard deviations. Samples are drawn class by class."""
    figure, order, sizes = Figure(), np.argsort(y, kind="stable"), np.bincount(y)
    width = min(max(886 - _width(genes) - 4 * len(classes), 300) / len(y), 16.0)
    x, rows = width * (np.arange(len(y)) + 0.5) + 4 * y[order], -14 * (np.arange(len(genes)) + 0.5)
    _cells(figure, x, rows, (width, 14), z[order].T / 5 + 0.5, _DIVERGING)
    for middle, gene in zip(rows, genes, strict=True):
        _text(figure, -6, middle, gene, "right", size=11)
    fits = {label: _width([classes[label]]) <= width * sizes[label] for label in np.unique(y)}
    for label in fits:
        middle, length = x[y[order] == label].mean(), width * sizes[label]
        figure.add_artist(patches.Rectangle((middle - length / 2, 3), length, 8, fc=_colour(label)))
        _text(figure, middle, 22, classes[label] if fits[label] else "", "center")
    bottom = -14.0 * len(genes)
    if not all(fits.values()):
        bottom = _legend(figure, classes, bottom - 8, x[-1])
    title = "Standard deviations from the mean"
    _colour_key(figure, 0, bottom - 20, ("−2.5", "+2.5"), title, _DIVERGING)
    return Svg.of(figure)


@styled()
def sample_maps(
    views: Mapping[str, Matrix],
    cohorts: tuple[Sequence[str], Indices],
    classes: tuple[Sequence[str], Indices],
) -> Svg:
    """Two panels for each view, which is samples × 2: coloured by cohort, and by class.

    `cohorts` and `classes` are each the names, and every sample's position among them.
    """
    figure, size, step = Figure(), 200, 220
    for half, (names, numbers) in enumerate([cohorts, classes]):
        left = half * (len(views) * step + 20)
        for place, (title, points) in enumerate(views.items()):
            axes = figure.add_axes((left + place * step, -size, size, size), xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="#dde2e8")
            _text(figure, left + place * step, 12, title, weight="bold")
            for number in np.argsort(-np.bincount(numbers), kind="stable"):  # the few on top
                look: dict[str, Any] = {"color": _colour(number), "ms": 4, "mew": 0, "alpha": 0.7}
                axes.plot(*points[numbers == number].T, "o", **look)
        _legend(figure, names[: len(COLOURS)], -size - 6, len(views) * step, left=left)
    return Svg.of(figure)


@styled()
def roc_curves(by_class: Mapping[str, Roc]) -> Svg:
    """A curve for each class, with its AUC in the legend."""
    axes = (figure := Figure()).add_axes((0, 0, 252, 252))
    _scale(axes, "x", (0, 1), "1 − specificity")
    _scale(axes, "y", (0, 1), "Sensitivity")
    axes.plot([0, 1], [0, 1], color=_MUTED, ls=_DASHED, lw=1)
    for series, (false, true, _) in enumerate(by_class.values()):
        axes.plot(false, true, color=_colour(series), lw=1.8)
    _legend(figure, [f"{name} (AUC {roc.auc:.3f})" for name, roc in by_class.items()], -46, 340)
    return Svg.of(figure)


@styled()
def against_diagonal(
    x: ArrayLike, band: ArrayLike, titles: tuple[str, str], points: bool = False
) -> Svg:
    """Shares against shares, as a line in a band or as points with bars.

    `band` is points × (value, low, high), and `titles` are those of the two axes.
    """
    axes = (figure := Figure()).add_axes((0, 0, 210, 210))
    _scale(axes, "x", (0, 1), titles[0])
    _scale(axes, "y", (0, 1), titles[1])
    axes.plot([0, 1], [0, 1], color=_MUTED, ls=_DASHED, lw=1)
    value, low, high = np.asarray(band).T
    if points:
        axes.vlines(x, low, high, colors=_BLUE, lw=1.4)
        axes.plot(x, value, "o", color=_BLUE, ms=7, mec="white")
    else:
        axes.fill_between(x, low, high, color=_BLUE, alpha=0.16, lw=0)
        axes.plot(np.append(0, x), np.append(0, value), color=_BLUE, lw=1.8)
    return Svg.of(figure)


@styled()
def decision_curves(thresholds: Vector, benefits: Mapping[str, Vector]) -> Svg:
    """A line of net benefit for each policy. One that does harm is cut off just below zero."""
    axes = (figure := Figure()).add_axes((0, 0, 210, 210))
    top = _range(np.concatenate(list(benefits.values())), ".0%")[1]
    _scale(axes, "x", (0, 1), "Probability at which one would act")
    _scale(axes, "y", (-top / 10, top), "Net benefit", "g")
    for series, values in enumerate(benefits.values()):
        shown = np.where(values < -top / 10, np.nan, values)
        axes.plot(thresholds, shown, color=_colour(series), lw=1.8, zorder=9 - series)
    _legend(figure, benefits, -42, 240)
    return Svg.of(figure)


@styled()
def survival_curves(groups: Mapping[str, SurvivalCurve]) -> Svg:
    """A Kaplan-Meier curve for each group, above its numbers at risk."""
    axes = (figure := Figure()).add_axes((0, 0, 380, 230))
    last = max(curve.times[-1] for curve in groups.values()) or 1
    _scale(axes, "x", (0, last), "Time", ",g")
    _scale(axes, "y", (0, 1), "Without the event")
    ticks = axes.get_xticks()[axes.get_xticks() <= last]
    _text(figure, -24, -58, "Number at risk", "right", weight="bold")
    for series, (name, curve) in enumerate(groups.items()):
        colour, row = _colour(series), -76 - 18 * series
        steps = np.append(0, curve.times), np.append(1, curve.survival)
        axes.step(*steps, where="post", color=colour, lw=1.8, label=name)
        marks = np.flatnonzero(curve.censored)[:: len(curve.times) // 500 + 1]
        axes.plot(curve.times[marks], curve.survival[marks], "|", color=colour, ms=7, mew=1)
        _text(figure, -24, row, name, "right", color=colour, weight="bold")
        for tick, n in zip(ticks, curve.at_risk_at(ticks), strict=True):
            _text(figure, 380 * tick / last, row, f"{n:,}", "center")
    axes.legend(loc="best")
    return Svg.of(figure)


@styled()
def predicted_against_observed(observed: Vector, predicted: Vector) -> Svg:
    """A point for each sample, on equal axes."""
    axes = (figure := Figure()).add_axes((0, 0, 280, 280))
    both = np.append(observed, predicted)
    limits = [both.min() - np.ptp(both) / 25, both.max() + np.ptp(both) / 25]
    _scale(axes, "x", limits, "Observed", ",g")
    _scale(axes, "y", limits, "Predicted", ",g")
    axes.plot(limits, limits, color=_MUTED, ls=_DASHED, lw=1)
    axes.plot(observed, predicted, "o", color=_BLUE, ms=5, mew=0, alpha=0.65)
    return Svg.of(figure)


@styled()
def critical_difference(mean_ranks: Mapping[str, float], difference: float) -> Svg:
    """Demšar's diagram: a thick line joins methods whose ranks do not differ significantly."""
    figure, names = Figure(), sorted(mean_ranks, key=mean_ranks.__getitem__)
    ranks, k = np.array([mean_ranks[name] for name in names]), len(names)
    reach = np.searchsorted(ranks, ranks + difference) - 1
    cliques = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    unit = 480 / (k - 1)
    x = unit * (ranks - 1)

    def line(x: ArrayLike, y: ArrayLike, colour: str = _INK, lw: float = 1, **look: Any) -> None:
        figure.add_artist(Line2D(x, y, color=colour, lw=lw, **look))

    line([0, unit * difference], [45, 45], marker="|")
    _text(figure, -8, 45, f"CD {difference:.2f}", "right")
    line(unit * np.arange(k), np.zeros(k), marker=2, ms=4)  # the marker is an upward tick
    for tick in range(1, k + 1) if k <= 16 else [1, *range(5, k + 1, 5)]:
        _text(figure, unit * (tick - 1), 14, tick, "center", color=_MUTED)
    for place, name in enumerate(names):
        y = -24 - 7 * len(cliques) - 18 * min(place, k - 1 - place)
        edge, out, align = (-8, -1, "right") if place < k / 2 else (488, 1, "left")
        line([x[place], x[place], edge], [0, y, y], _MUTED, 0.8)
        _text(figure, edge + 4 * out, y, f"{ranks[place]:.2f}", align, color=_MUTED, size=11)
        _text(figure, edge + 40 * out, y, name, align)
    for row, (i, j) in enumerate(cliques):
        line([x[i] - 3, x[j] + 3], [-12 - 7 * row] * 2, _BLUE, 3.5, solid_capstyle="round")
    return Svg.of(figure)


def _colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def _label(name: object, longest: int = 40) -> str:
    """One printable line. Both ends are kept, since variants of a method differ at the end."""
    text = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", str(name))
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def _width(names: Iterable[object]) -> float:
    measure = textpath.text_to_path.get_text_width_height_descent
    font = font_manager.FontProperties()
    return max((measure(_label(name), font, False)[0] for name in names), default=0)


def _text(figure: Figure, x: float, y: float, name: object, ha: str = "left", **look: Any) -> None:
    figure.text(x, y, _label(name), ha=ha, va="center_baseline", rotation_mode="anchor", **look)


def _beside(axes: Axes, y: float, text: str, **look: Any) -> None:
    place = transforms.offset_copy(axes.transData, axes.get_figure(root=True), 56, units="points")
    axes.text(1, y, text, transform=place, ha="right", va="center_baseline", **look)


def _ticks(form: str) -> str:
    return ".0%" if "%" in form else "g"


def _whole_range(values: ArrayLike) -> tuple[float, float]:
    """From 0 to 1, and further where the values go."""
    return min(0, np.nanmin(values)), max(1, np.nanmax(values))


def _range(values: ArrayLike, form: str) -> tuple[float, float]:
    """Round limits that hold these values. Percentages stay within 0 to 1."""
    values = np.clip(values, 0, 1) if "%" in form else values
    high = max(ceil(np.nanmax(values) * 20 - 1e-6), 2)
    return min(floor(np.nanmin(values) * 20 + 1e-6), high - 2) / 20, high / 20


def _scale(axes: Axes, xy: str, limits: Sequence[float], title: str, form: str = ".0%") -> None:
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


def _rows(
    labels: Sequence[object], step: float, length: float | None, *scale: Any
) -> tuple[Figure, Axes]:
    """A labelled row for each item, at y = 0, 1, 2 from the top. `scale` is for `_scale`."""
    length = length or float(np.clip(395 - _width(labels), 200, 300))  # two fit side by side
    axes = (figure := Figure()).add_axes((0, -step * len(labels), length, step * len(labels)))
    _scale(axes, "x", *scale)
    axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.5))
    for row, label in enumerate(labels):
        _text(figure, -10, -step * (row + 0.5), label, "right")
    return figure, axes


def _cells(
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


def _colour_key(
    figure: Figure, x: float, y: float, ends: tuple[str, str], title: str, ramp: _Ramp
) -> None:
    start, shares = x + _width(ends[:1]) + 8, np.linspace(0, 1, 24)
    _text(figure, x, y, ends[0], color=_MUTED)
    _cells(figure, start + 92 * shares, [y], (4, 10), [shares], ramp)
    _text(figure, start + 101, y, ends[1], color=_MUTED)
    _text(figure, start + 113 + _width(ends[1:]), y, title)


def _legend(
    figure: Figure,
    names: Iterable[object],
    top: float,
    width: float,
    lines: Sequence[Any] = (),
    left: float = 0,
) -> float:
    """Of `lines`, or else of squares, in as many columns as fit. Returns the y of its bottom."""
    labels = [_label(name) for name in names]
    keys = lines or [patches.Patch(color=_colour(series)) for series in range(len(labels))]
    n_columns = max(1, int(width / (_width(labels) + 38)))
    look = {
        "ncols": n_columns,
        "handlelength": 1.4 if lines else 0.8,
        "bbox_to_anchor": (left, top),
    }
    return figure.legend(keys, labels, loc="upper left", **look).get_window_extent().y0
