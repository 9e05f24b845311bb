"""Figures from plain labels and arrays. Each returns the text of an SVG file, as an `Svg`.

Scores are shown in the format `form`, and NaN is left blank.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from matplotlib import cbook, patches, transforms
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from gridrun.analysis.statistics import Roc
from gridrun.analysis.survival import SurvivalCurve
from gridrun.arrays import Indices, Matrix, Vector
from gridrun.metrics.labels import DEFAULT
from gridrun.report.drawing import Svg, styled
from gridrun.report.layout import (
    BLUE,
    COLOURS,
    DASHED,
    DIVERGING,
    INK,
    MUTED,
    SEQUENTIAL,
    add_beside,
    add_cells,
    add_colour_key,
    add_legend,
    add_text,
    colour_of,
    labelled_rows,
    round_range,
    set_axis,
    tick_form,
    whole_range,
    width_of,
)

SCORE = DEFAULT.heading
_MOST_MARKERS = 15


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
    limits = whole_range([value, low, high, chance, optimistic])
    figure, axes = labelled_rows(
        [mark.label for mark in marks], step, length, limits, title, tick_form(form)
    )
    y, solid = np.arange(len(marks)), ~np.isnan(low)
    axes.vlines(chance, y - 0.5, y + 0.5, colors=MUTED, linestyles=DASHED, lw=1)
    axes.hlines(y, low, high, colors=BLUE, lw=2.5)
    axes.plot(value[solid], y[solid], "o", color=BLUE, ms=10, mec="white")
    axes.plot(np.where(solid, optimistic, value), y, "o", color="white", ms=8, mec=MUTED, mew=1.6)
    for row in y[~np.isnan(value)]:
        add_beside(axes, row, format(value[row], form), weight="bold" if solid[row] else "normal")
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
    step, limits = 13 * len(series) + 8, whole_range(values)
    figure, axes = labelled_rows(labels, step, None, limits, title, tick_form(form))
    for number, (name, lengths) in enumerate(zip(series, values, strict=True)):
        rows = np.flatnonzero(~np.isnan(lengths))
        x, y = lengths[rows], rows + (number - (len(series) - 1) / 2) * 13 / step
        axes.barh(y, x, 12 / step, color=colour_of(number))
        if errors:
            error = np.asarray(errors[name], float)[rows]
            axes.hlines(y, (x - error).clip(*limits), (x + error).clip(*limits), INK, lw=1.2)
        for value, middle in zip(x, y, strict=True):
            add_beside(axes, middle, format(value, form), size=11, color=MUTED)
    if len(series) > 1:
        add_legend(figure, series, -step * len(labels) - 46, axes.bbox.width + 60)
    return Svg.of(figure)


@styled()
def boxes(samples: Mapping[str, ArrayLike], title: str = SCORE, form: str = ".1%") -> Svg:
    """Tukey's box plots. Few values are all drawn, and of many only those past the whiskers."""
    rows = [np.ma.masked_invalid(np.asarray(row, float)).compressed() for row in samples.values()]
    step = 34 if len(rows) < 10 else 21
    limits = round_range(np.concatenate(rows), form)
    figure, axes = labelled_rows(list(samples), step, None, limits, title, tick_form(form))
    for y, (values, box) in enumerate(zip(rows, cbook.boxplot_stats(rows), strict=True)):
        axes.plot([box["whislo"], box["whishi"]], [y, y], color=INK, lw=1, zorder=0.9)
        axes.barh(y, box["iqr"], 0.6, box["q1"], color=SEQUENTIAL(0.25), edgecolor=INK)
        axes.plot([box["med"]] * 2, [y - 0.3, y + 0.3], color=INK, lw=2.2, solid_capstyle="butt")
        few = len(values) <= _MOST_MARKERS
        dots = values if few else np.unique(box["fliers"].round(3))
        spread = np.linspace(-0.2, 0.2, len(dots)) * few
        axes.plot(dots, y + spread, "o", color=BLUE, ms=4.4, mec="white", mew=0.5)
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
    limits = round_range(
        np.concatenate([c.y + s * c.error for c in every for s in (-1, 0, 1)]), form
    )
    least, most = min(c.x.min() for c in every), max(c.x.max() for c in every)
    log, margin = 0 < 12 * least < most, max(0.06 * (most - least), 0.5)
    span = (least / 1.25, most * 1.25) if log else (least - margin, most + margin)
    n_columns = len(panels) if len(panels) < 4 else 4 if len(panels) not in (5, 6, 9) else 3
    n_headings = int(880 / (1.15 * width_of(panels) + 8))  # that fit side by side
    n_columns = max(1, min(n_columns, n_headings))
    width, height = min(880 / n_columns, 520), 250 if len(panels) <= n_columns else 205
    figure, lines = Figure(), {}
    for number, (heading, panel) in enumerate(panels.items()):
        row, column = divmod(number, n_columns)
        axes = figure.add_axes((width * column, 60 - height * (row + 1), width - 20, height - 60))
        axes.set_xscale("log" if log else "linear")
        set_axis(axes, "x", span, x_title if number + n_columns >= len(panels) else "", ",g")
        set_axis(axes, "y", limits, "" if column else title, tick_form(form))
        axes.tick_params(labelleft=not column)
        axes.xaxis.grid(False)
        add_text(figure, width * column, 16 - height * row, heading, weight="bold")
        for name, (x, y, error) in panel.items():
            series, band = names.index(name), np.clip([y - error, y + error], *limits)
            # Nudged apart, so that equal scores do not hide each other.
            nudge = min(2.5, 10 / len(names)) * (series - (len(names) - 1) / 2)
            place = transforms.offset_copy(axes.transData, figure, nudge, units="points")
            look: dict[str, Any] = {"color": colour_of(series), "transform": place}
            alone = np.ptp(x) == 0  # its band is a line
            axes.fill_between(x, *band, alpha=1 if alone else 0.13, lw=float(alone), **look)
            look |= {"marker": "os^Dv"[series % 5], "markevery": ceil(len(x) / _MOST_MARKERS)}
            (lines[name],) = axes.plot(x, y, lw=1.6, ms=6, mew=0, **look)
    add_legend(figure, names, 14 - height * (row + 1), width * n_columns, [lines[n] for n in names])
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
    figure, values, left = Figure(), np.asarray(values, float), width_of(rows) + 14
    low, high = limits or round_range(values, form)
    width = float(np.clip((900 - left) / len(columns), 16, 72))
    height = min(width, 38 if len(rows) < 7 else 28 if len(rows) < 13 else 19)
    x, y = width * (np.arange(len(columns)) + 0.5), -height * (np.arange(len(rows)) + 0.5)
    shares = (values - low) / (high - low)
    ramp, depths = (DIVERGING, abs(2 * shares - 1)) if low == -high else (SEQUENTIAL, shares)
    add_cells(figure, x, y, (width - 1, height - 1), shares, ramp)
    turned = width_of(columns) > width - 4
    for middle, name in zip(x, columns, strict=True):
        add_text(figure, middle, 10, name, "left" if turned else "center", rotation=50 * turned)
    for middle, name in zip(y, rows, strict=True):
        add_text(figure, -8, middle, name, "right")
    numbers = [[format(value, form).rstrip("%") for value in row] for row in values]
    shown = np.asarray(numbers if texts is None else texts)
    for (r, c), value in np.ndenumerate(values) if width >= 30 else ():
        text = "–" if np.isnan(value) else shown[r, c]
        colour = "white" if depths[r, c] > 0.62 else INK
        add_text(
            figure, x.item(c), y.item(r), text, "center", size=11, color=colour, in_layout=False
        )
    ends = format(low, tick_form(form)), format(high, tick_form(form))
    add_colour_key(figure, min(0, 60 - left), -height * len(rows) - 18, ends, title, ramp)
    return Svg.of(figure)


@styled()
def expression_map(genes: Sequence[object], z: Matrix, y: Indices, classes: Sequence[str]) -> Svg:
    """`z` is samples × genes, in standard deviations. Samples are drawn class by class."""
    figure, order, sizes = Figure(), np.argsort(y, kind="stable"), np.bincount(y)
    width = min(max(886 - width_of(genes) - 4 * len(classes), 300) / len(y), 16.0)
    x, rows = width * (np.arange(len(y)) + 0.5) + 4 * y[order], -14 * (np.arange(len(genes)) + 0.5)
    add_cells(figure, x, rows, (width, 14), z[order].T / 5 + 0.5, DIVERGING)
    for middle, gene in zip(rows, genes, strict=True):
        add_text(figure, -6, middle, gene, "right", size=11)
    fits = {label: width_of([classes[label]]) <= width * sizes[label] for label in np.unique(y)}
    for label in fits:
        middle, length = x[y[order] == label].mean(), width * sizes[label]
        figure.add_artist(
            patches.Rectangle((middle - length / 2, 3), length, 8, fc=colour_of(label))
        )
        add_text(figure, middle, 22, classes[label] if fits[label] else "", "center")
    bottom = -14.0 * len(genes)
    if not all(fits.values()):
        bottom = add_legend(figure, classes, bottom - 8, x[-1])
    title = "Standard deviations from the mean"
    add_colour_key(figure, 0, bottom - 20, ("−2.5", "+2.5"), title, DIVERGING)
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
            add_text(figure, left + place * step, 12, title, weight="bold")
            for number in np.argsort(-np.bincount(numbers), kind="stable"):  # the few on top
                look: dict[str, Any] = {"color": colour_of(number), "ms": 4, "mew": 0, "alpha": 0.7}
                axes.plot(*points[numbers == number].T, "o", **look)
        add_legend(figure, names[: len(COLOURS)], -size - 6, len(views) * step, left=left)
    return Svg.of(figure)


@styled()
def roc_curves(by_class: Mapping[str, Roc]) -> Svg:
    """A curve for each class, with its AUC in the legend."""
    axes = (figure := Figure()).add_axes((0, 0, 252, 252))
    set_axis(axes, "x", (0, 1), "1 − specificity")
    set_axis(axes, "y", (0, 1), "Sensitivity")
    axes.plot([0, 1], [0, 1], color=MUTED, ls=DASHED, lw=1)
    for series, (false, true, _) in enumerate(by_class.values()):
        axes.plot(false, true, color=colour_of(series), lw=1.8)
    add_legend(figure, [f"{name} (AUC {roc.auc:.3f})" for name, roc in by_class.items()], -46, 340)
    return Svg.of(figure)


@styled()
def against_diagonal(
    x: ArrayLike, band: ArrayLike, titles: tuple[str, str], points: bool = False
) -> Svg:
    """Shares against shares, as a line in a band or as points with bars.

    `band` is points × (value, low, high), and `titles` are those of the two axes.
    """
    axes = (figure := Figure()).add_axes((0, 0, 210, 210))
    set_axis(axes, "x", (0, 1), titles[0])
    set_axis(axes, "y", (0, 1), titles[1])
    axes.plot([0, 1], [0, 1], color=MUTED, ls=DASHED, lw=1)
    value, low, high = np.asarray(band).T
    if points:
        axes.vlines(x, low, high, colors=BLUE, lw=1.4)
        axes.plot(x, value, "o", color=BLUE, ms=7, mec="white")
    else:
        axes.fill_between(x, low, high, color=BLUE, alpha=0.16, lw=0)
        axes.plot(np.append(0, x), np.append(0, value), color=BLUE, lw=1.8)
    return Svg.of(figure)


@styled()
def decision_curves(thresholds: Vector, benefits: Mapping[str, Vector]) -> Svg:
    """A line of net benefit for each policy. One that does harm is cut off just below zero."""
    axes = (figure := Figure()).add_axes((0, 0, 210, 210))
    top = round_range(np.concatenate(list(benefits.values())), ".0%")[1]
    set_axis(axes, "x", (0, 1), "Probability at which one would act")
    set_axis(axes, "y", (-top / 10, top), "Net benefit", "g")
    for series, values in enumerate(benefits.values()):
        shown = np.where(values < -top / 10, np.nan, values)
        axes.plot(thresholds, shown, color=colour_of(series), lw=1.8, zorder=9 - series)
    add_legend(figure, benefits, -42, 240)
    return Svg.of(figure)


@styled()
def survival_curves(groups: Mapping[str, SurvivalCurve]) -> Svg:
    """A Kaplan-Meier curve for each group, above its numbers at risk."""
    axes = (figure := Figure()).add_axes((0, 0, 380, 230))
    last = max(curve.times[-1] for curve in groups.values()) or 1
    set_axis(axes, "x", (0, last), "Time", ",g")
    set_axis(axes, "y", (0, 1), "Without the event")
    ticks = axes.get_xticks()[axes.get_xticks() <= last]
    add_text(figure, -24, -58, "Number at risk", "right", weight="bold")
    for series, (name, curve) in enumerate(groups.items()):
        colour, row = colour_of(series), -76 - 18 * series
        steps = np.append(0, curve.times), np.append(1, curve.survival)
        axes.step(*steps, where="post", color=colour, lw=1.8, label=name)
        marks = np.flatnonzero(curve.censored)[:: len(curve.times) // 500 + 1]
        axes.plot(curve.times[marks], curve.survival[marks], "|", color=colour, ms=7, mew=1)
        add_text(figure, -24, row, name, "right", color=colour, weight="bold")
        for tick, n in zip(ticks, curve.at_risk_at(ticks), strict=True):
            add_text(figure, 380 * tick / last, row, f"{n:,}", "center")
    axes.legend(loc="best")
    return Svg.of(figure)


@styled()
def predicted_against_observed(observed: Vector, predicted: Vector) -> Svg:
    """A point for each sample, on equal axes."""
    axes = (figure := Figure()).add_axes((0, 0, 280, 280))
    both = np.append(observed, predicted)
    limits = [both.min() - np.ptp(both) / 25, both.max() + np.ptp(both) / 25]
    set_axis(axes, "x", limits, "Observed", ",g")
    set_axis(axes, "y", limits, "Predicted", ",g")
    axes.plot(limits, limits, color=MUTED, ls=DASHED, lw=1)
    axes.plot(observed, predicted, "o", color=BLUE, ms=5, mew=0, alpha=0.65)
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

    def line(x: ArrayLike, y: ArrayLike, colour: str = INK, lw: float = 1, **look: Any) -> None:
        figure.add_artist(Line2D(x, y, color=colour, lw=lw, **look))

    line([0, unit * difference], [45, 45], marker="|")
    add_text(figure, -8, 45, f"CD {difference:.2f}", "right")
    line(unit * np.arange(k), np.zeros(k), marker=2, ms=4)  # the marker is an upward tick
    for tick in range(1, k + 1) if k <= 16 else [1, *range(5, k + 1, 5)]:
        add_text(figure, unit * (tick - 1), 14, tick, "center", color=MUTED)
    for place, name in enumerate(names):
        y = -24 - 7 * len(cliques) - 18 * min(place, k - 1 - place)
        edge, out, align = (-8, -1, "right") if place < k / 2 else (488, 1, "left")
        line([x[place], x[place], edge], [0, y, y], MUTED, 0.8)
        add_text(figure, edge + 4 * out, y, f"{ranks[place]:.2f}", align, color=MUTED, size=11)
        add_text(figure, edge + 40 * out, y, name, align)
    for row, (i, j) in enumerate(cliques):
        line([x[i] - 3, x[j] + 3], [-12 - 7 * row] * 2, BLUE, 3.5, solid_capstyle="round")
    return Svg.of(figure)
