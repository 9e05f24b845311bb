"""Figures from plain labels and arrays. Each returns the text of an SVG file.

Scores are shares from 0 to 1, and NaN is left blank.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from gridrun.analysis.statistics import Roc
from gridrun.arrays import Indices, Matrix, Vector
from gridrun.report.svg import (
    BLANK,
    DIVERGING,
    INK,
    MUTED,
    SEQUENTIAL,
    Canvas,
    Scale,
    colour,
    label_width,
    shade,
    share_range,
)

SCORE = "Balanced accuracy"
_TOP, _AXIS = 8, 46  # above the first row, and below the last
_MOST_MARKERS = 15
_SHADES = 21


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


def _rows(
    labels: Sequence[object],
    step: float,
    limits: Sequence[float],
    title: str,
    form: str = ".0%",
    length: float | None = None,
) -> tuple[Canvas, Scale, Vector]:
    """A canvas with a labelled row for each item, its scale, and the middle of each row."""
    left, bottom = label_width(labels) + 16, _TOP + step * len(labels)
    length = length or float(np.clip(415 - left, 200, 300))  # so that two fit side by side
    canvas, x = (
        Canvas(left + length + 60, bottom + _AXIS),
        Scale(limits[0], limits[1], left, left + length),
    )
    canvas.x_axis(x, _TOP, bottom, title, form)
    middles = _TOP + step * (np.arange(len(labels)) + 0.5)
    for label, y in zip(labels, middles, strict=True):
        canvas.label(left - 10, y, label, "end")
    return canvas, x, middles


def intervals(marks: Sequence[Mark], title: str = SCORE, length: float = 330) -> Markup:
    """Values with an interval are solid, and those without are hollow. Chance is dashed."""
    step = 27 if len(marks) < 10 else 21
    canvas, x, middles = _rows([mark.label for mark in marks], step, (0, 1), title, length=length)
    for (_, value, low, high, chance, optimistic), y in zip(marks, middles, strict=True):
        if not np.isnan(chance):
            ends = (x(chance), y - step / 2), (x(chance), y + step / 2)
            canvas.line(*ends, stroke=MUTED, stroke_dasharray="4 3")
        if not np.isnan(low):
            canvas.line((x(low), y), (x(high), y), stroke=colour(0), stroke_width=2.5)
            canvas.add("circle", cx=x(value), cy=y, r=5, fill=colour(0), stroke="#fff")
        if not np.isnan(hollow := value if np.isnan(low) else optimistic):
            canvas.add(
                "circle", cx=x(hollow), cy=y, r=4, fill="#fff", stroke=MUTED, stroke_width=1.6
            )
        weight = "normal" if np.isnan(low) else "bold"
        canvas.text(canvas.width - 4, y, f"{value:.1%}", "end", font_weight=weight)
    return canvas.svg()


def bars(
    labels: Sequence[object],
    series: Mapping[str, ArrayLike],
    errors: Mapping[str, ArrayLike] | None = None,
    title: str = SCORE,
    form: str = ".1%",
) -> Markup:
    """A group of bars from zero for each label, with a bar for each series."""
    values = np.array(list(series.values()), float)
    spreads = np.array([errors[name] for name in series], float) if errors else 0 * values
    thickness = 13
    limits = min(0, np.nanmin(values)), 1
    ticks = ".0%" if "%" in form else ".1f"
    canvas, x, middles = _rows(labels, thickness * len(series) + 8, limits, title, ticks)
    for s, row in np.argwhere(~np.isnan(values)):
        value, spread = values[s, row], spreads[s, row]
        y = middles[row] + thickness * (s - (len(series) - 1) / 2)
        width = abs(x(value) - x(0))
        canvas.box(x(min(value, 0)), y - thickness / 2, width, thickness - 1, fill=colour(s))
        if spread > 0:
            ends = x(np.clip([value - spread, value + spread], x.low, 1))
            canvas.line((ends[0], y - 0.5), (ends[1], y - 0.5), stroke_width=1.2)
        canvas.text(canvas.width - 10, y, format(value, form), "end", font_size=11, fill=MUTED)
    if len(series) > 1:
        canvas.legend(x.start, list(series), markers=False)
    return canvas.svg()


def boxes(samples: Mapping[str, ArrayLike], title: str = SCORE) -> Markup:
    """Tukey's box plots. Few values are all drawn, and of many only those past the whiskers."""
    rows = [np.asarray(values, float) for values in samples.values()]
    step = 34 if len(rows) < 10 else 21
    canvas, x, middles = _rows(list(samples), step, share_range(np.concatenate(rows)), title)
    half = step * 0.3
    for values, y in zip(rows, middles, strict=True):
        first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
        inside = abs(values - (first + third) / 2) <= 2 * (third - first) + 1e-9
        canvas.line((x(values[inside].min()), y), (x(values[inside].max()), y))
        canvas.box(x(first), y - half, x(third) - x(first), 2 * half, fill=shade(0.25), stroke=INK)
        canvas.line((x(median), y - half), (x(median), y + half), stroke_width=2.2)
        few = len(values) <= _MOST_MARKERS
        dots = values if few else np.unique(values[~inside].round(3))
        for value, offset in zip(dots, np.linspace(-0.7, 0.7, len(dots)) * half * few, strict=True):
            canvas.add(
                "circle",
                cx=x(value),
                cy=y + offset,
                r=2.2,
                fill=colour(0),
                stroke="#fff",
                stroke_width=0.5,
            )
    return canvas.svg()


def curves(
    panels: Mapping[str, Mapping[str, Curve]], x_title: str = "Genes", title: str = SCORE
) -> Markup:
    """A panel for each name, on shared axes, with a line and an error band for each series."""
    every = [curve for panel in panels.values() for curve in panel.values()]
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    limits = share_range(np.concatenate([c.y + sign * c.error for c in every for sign in (-1, 1)]))
    least, most = min(c.x.min() for c in every), max(c.x.max() for c in every)
    log, margin = most > 12 * least, max(0.06 * (most - least), 0.5)
    span = (least / 1.25, most * 1.25) if log else (least - margin, most + margin)

    n_columns = len(panels) if len(panels) < 4 else 4 if len(panels) not in (5, 6, 9) else 3
    n_columns = min(n_columns, int(880 / (1.1 * label_width(panels) + 8)))  # headings must fit
    width, height = min(880 / n_columns, 520), 250 if len(panels) <= n_columns else 205
    canvas = Canvas(62 + width * n_columns, height * ceil(len(panels) / n_columns) + 16)
    for number, (heading, panel) in enumerate(panels.items()):
        row, column = divmod(number, n_columns)
        left, top = 62 + width * column, height * row + 28
        x, y = Scale(*span, left, left + width - 20, log), Scale(*limits, top + height - 60, top)
        canvas.label(left, top - 16, heading, font_weight="bold")
        canvas.y_axis(y, x.start, x.end, None if column else title)
        lowest = number + n_columns >= len(panels)
        canvas.x_axis(x, y.start, y.start, x_title if lowest else "", ",g")
        for name, curve in panel.items():
            # Nudged apart, so that equal scores do not hide each other.
            nudge = min(2.5, 10 / len(names)) * (names.index(name) - (len(names) - 1) / 2)
            nudged = x._replace(start=x.start + nudge, end=x.end + nudge)
            _draw_curve(canvas, nudged, y, curve, names.index(name))
    canvas.legend(62, names)
    return canvas.svg()


def _draw_curve(canvas: Canvas, x: Scale, y: Scale, curve: Curve, series: int) -> None:
    def points(values: Vector) -> list[tuple[float, float]]:
        return list(zip(x(curve.x), y(np.clip(values, y.low, y.high)), strict=True))

    band = points(curve.y + curve.error) + points(curve.y - curve.error)[::-1]
    if np.ptp(curve.x) > 0:
        canvas.area(*band, fill=colour(series), fill_opacity=0.13)
    else:
        canvas.line(*band, stroke=colour(series))
    canvas.line(*points(curve.y), stroke=colour(series), stroke_width=1.6)
    for point in points(curve.y)[:: ceil(len(curve.x) / _MOST_MARKERS)]:
        canvas.marker(*point, series)


def heat_map(
    rows: Sequence[object],
    columns: Sequence[object],
    values: ArrayLike,
    title: str = SCORE,
    limits: tuple[float, float] | None = None,
    texts: ArrayLike | None = None,
) -> Markup:
    """Each cell shows its percentage, or else its entry in `texts`, where there is room."""
    values = np.asarray(values, float)
    low, high = limits or share_range(values)
    left = label_width(rows) + 14
    width = float(np.clip((900 - left) / len(columns), 14, 72))
    height = min(width, 38 if len(rows) < 7 else 28 if len(rows) < 13 else 19)
    turned = label_width(columns) > width - 4
    top = 0.8 * label_width(columns) + 22 if turned else 24
    overhang = max(0.65 * label_width(columns) - width / 2, 0) * turned
    canvas = Canvas(left + width * len(columns) + overhang + 8, top + height * len(rows))
    for c, name in enumerate(columns):
        anchor, turn = ("start", 50) if turned else ("middle", 0)
        canvas.label(left + width * (c + 0.5), top - 10, name, anchor, turn=turn)
    for r, name in enumerate(rows):
        y = top + height * r
        canvas.label(left - 8, y + height / 2, name, "end")
        for c, value in enumerate(values[r]):
            x, share, blank = left + width * c, (value - low) / (high - low), np.isnan(value)
            canvas.box(x, y, width - 1, height - 1, fill=BLANK if blank else shade(share))
            if width >= 30:
                text = f"{100 * value:.1f}" if texts is None else str(np.asarray(texts)[r, c])
                style = {"fill": "#fff" if share > 0.62 else INK, "font_size": 11}
                canvas.text(
                    x + width / 2, y + height / 2 - 1, "–" if blank else text, "middle", **style
                )
    canvas.colour_key(min(left, 60), [f"{low:.0%}", f"{high:.0%}"], title, SEQUENTIAL)
    return canvas.svg()


def expression_map(
    genes: Sequence[object], z: Matrix, y: Indices, classes: Sequence[str]
) -> Markup:
    """`z` is samples × genes, in standard deviations. Samples are drawn class by class."""
    left, top, height, gap = label_width(genes) + 14, 32, 14, 4
    width = min((900 - left - gap * len(classes)) / len(y), 16)
    order, sizes = np.argsort(y, kind="stable"), np.bincount(y, minlength=len(classes))
    fits = [label_width([name]) <= width * n for name, n in zip(classes, sizes, strict=True)]
    starts = left + width * np.arange(len(y)) + gap * y[order]
    canvas = Canvas(starts[-1] + width + 8, top + height * len(genes) + 6)
    for label in np.unique(y):
        members = starts[y[order] == label]
        canvas.box(members[0], top - 11, width * len(members), 8, fill=colour(label))
        if fits[label]:
            canvas.label(members.mean() + width / 2, 10, classes[label], "middle")
    levels = np.rint((np.clip(z[order], -2.5, 2.5) / 5 + 0.5) * (_SHADES - 1))
    outline = f"h{width + 0.1:.1f}v{height}h-{width + 0.1:.1f}z"
    for level in np.unique(levels):  # one path for each shade keeps the file small
        cells = "".join(
            f"M{starts[sample]:.1f} {top + height * gene}{outline}"
            for sample, gene in np.argwhere(levels == level).tolist()
        )
        fill = shade(level / (_SHADES - 1), DIVERGING)
        canvas.add("path", d=cells, fill=fill, shape_rendering="crispEdges")
    for row, gene in enumerate(genes):
        canvas.label(left - 6, top + height * (row + 0.5), gene, "end", font_size=11)
    if not all(fits):
        canvas.legend(left, classes, markers=False)
    canvas.colour_key(left, ["−2.5", "+2.5"], "Standard deviations from the mean", DIVERGING)
    return canvas.svg()


def roc_curves(by_class: Mapping[str, Roc]) -> Markup:
    canvas, x, y = Canvas(400, 310), Scale(0, 1, 62, 314), Scale(0, 1, 264, 12)
    canvas.y_axis(y, x.start, x.end, "Sensitivity")
    canvas.x_axis(x, y.end, y.start, "1 − specificity")
    canvas.line((x(0), y(0)), (x(1), y(1)), stroke=MUTED, stroke_dasharray="4 3")
    for series, (false, true, _) in enumerate(by_class.values()):
        points = np.column_stack([x(false), y(true)])
        # Steps of under half a pixel do not show.
        shown = np.append(np.diff(np.rint(2 * points), axis=0).any(axis=1), True)
        canvas.line(*points[shown], stroke=colour(series), stroke_width=1.8)
    names = [f"{name} (AUC {curve.auc:.3f})" for name, curve in by_class.items()]
    canvas.legend(x.start, names, markers=False)
    return canvas.svg()


def critical_difference(mean_ranks: Mapping[str, float], difference: float) -> Markup:
    """Demšar's diagram: a thick line joins methods whose ranks do not differ significantly."""
    names = sorted(mean_ranks, key=mean_ranks.__getitem__)
    ranks, k = np.array([mean_ranks[name] for name in names]), len(names)
    reach = np.searchsorted(ranks, ranks + difference) - 1
    cliques = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    side, axis, n_left = label_width(names) + 70, 62, ceil(k / 2)
    x, first_row = Scale(1, k, side, side + 480), axis + 24 + 7 * len(cliques)
    canvas = Canvas(max(x.end + side, x(1 + difference) + 10), first_row + 18 * n_left)

    canvas.line(
        (x(1), 14),
        (x(1), 20),
        (x(1), 17),
        (x(1 + difference), 17),
        (x(1 + difference), 14),
        (x(1 + difference), 20),
    )
    canvas.text(x(1) - 8, 17, f"CD {difference:.2f}", "end")
    canvas.line((x.start, axis), (x.end, axis))
    for tick in range(1, k + 1):
        canvas.line((x(tick), axis - 4), (x(tick), axis))
        if k <= 16 or tick == 1 or tick % 5 == 0:
            canvas.text(x(tick), axis - 14, str(tick), "middle", fill=MUTED)
    for place, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        on_left = place < n_left
        y = first_row + 18 * (place if on_left else k - 1 - place)
        edge, out, anchor = (x.start - 8, -1, "end") if on_left else (x.end + 8, 1, "start")
        canvas.line((x(rank), axis), (x(rank), y), (edge, y), stroke=MUTED, stroke_width=0.8)
        canvas.text(edge + 4 * out, y, f"{rank:.2f}", anchor, fill=MUTED, font_size=11)
        canvas.label(edge + 38 * out, y, name, anchor)
    for row, (i, j) in enumerate(cliques):
        ends = [(x(ranks[i]) - 3, axis + 12 + 7 * row), (x(ranks[j]) + 3, axis + 12 + 7 * row)]
        canvas.line(*ends, stroke=colour(0), stroke_width=3.5, stroke_linecap="round")
    return canvas.svg()
