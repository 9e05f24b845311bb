"""The chart layer: a canvas of SVG shapes, with scales, axes and colours."""

import re
from collections.abc import Iterable, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

INK, MUTED, RULE, BLANK = "#1c2530", "#5b6673", "#e3e7ec", "#f2f3f5"
# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222", "#999999")
SEQUENTIAL = ((246, 250, 254), (158, 200, 228), (52, 133, 190), (10, 55, 110))
DIVERGING = ((25, 90, 165), (146, 192, 222), (249, 249, 249), (244, 172, 120), (180, 60, 10))
FONT = 12
_MARKERS = (
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m-2.9-2.9h5.8v5.8h-5.8z",
    "m0-3.9l3.7 6.6h-7.4z",
    "m0-4l4 4l-4 4l-4-4z",
    "m0 3.9l3.7-6.6h-7.4z",
)
_LONGEST_LABEL = 40
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")

Point = tuple[float, float]


class Scale(NamedTuple):
    """From values between `low` and `high` to positions between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, value: Any) -> Any:
        warp = np.log if self.log else np.asarray
        share = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        room = max(2, abs(self.end - self.start) / (42 if self.end > self.start else 30))  # x, or y
        if self.log:
            for steps in ((1, 2, 5), (1, 3), (1,)):
                values = [step * 10.0**power for power in range(8) for step in steps]
                if len(values := [v for v in values if self.low <= v <= self.high]) <= room + 1:
                    break
            return values
        rough = (self.high - self.low) / min(room, 6)
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough * 0.999)
        first, last = ceil(self.low / step - 1e-6), floor(self.high / step + 1e-6)
        return [round(step * n, 10) for n in range(first, last + 1)]


def share_range(values: ArrayLike) -> tuple[float, float]:
    """Round limits, within 0 to 1, that hold these shares."""
    values = np.clip(values, 0, 1)
    high = max(ceil(np.nanmax(values) * 20 - 1e-6), 2)
    return min(floor(np.nanmin(values) * 20 + 1e-6), high - 2) / 20, high / 20


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def shade(share: float, ramp: Sequence[tuple[int, int, int]] = SEQUENTIAL) -> str:
    at = min(max(share, 0), 1) * (len(ramp) - 1)
    stop = min(int(at), len(ramp) - 2)
    pairs = zip(ramp[stop], ramp[stop + 1], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * (at - stop)):02x}" for a, b in pairs)


def shortened(label: object) -> str:
    """Both ends are kept, since variants of a method differ at the end."""
    text, half = str(label), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"


def label_width(labels: Iterable[object]) -> float:
    """Roughly, of the widest."""

    def ems(letter: str) -> float:
        if letter in "mwMW%@" or not letter.isascii():
            return 0.95
        return 0.3 if letter in "iljtf.,:;[]() " else 0.72 if letter.isupper() else 0.58

    return FONT * max((sum(map(ems, shortened(label))) for label in labels), default=0)


class Canvas:
    """Keyword arguments are SVG attributes, with `_` for `-`."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._parts: list[str] = []

    def add(self, tag: str, content: str = "", **attributes: Any) -> None:
        pairs = "".join(
            f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else _n(value)}"'
            for name, value in attributes.items()
        )
        self._parts.append(f"<{tag}{pairs}>{escape(_NOT_XML.sub(' ', content))}</{tag}>")

    def text(self, x: float, y: float, text: str, anchor: str = "start", **style: Any) -> None:
        """Centred on `y`. `turn` is in degrees anticlockwise."""
        if turn := style.pop("turn", 0):
            style["transform"] = f"rotate({-turn} {_n(x)} {_n(y)})"
        self.add("text", text, x=x, y=y + 0.35 * FONT, text_anchor=anchor, **style)

    def label(self, x: float, y: float, name: object, anchor: str = "start", **style: Any) -> None:
        self.text(x, y, shortened(name), anchor, **style)

    def line(self, *points: Point, stroke: str = INK, **style: Any) -> None:
        self.add("polyline", points=_points(points), fill="none", stroke=stroke, **style)

    def area(self, *points: Point, **style: Any) -> None:
        self.add("polygon", points=_points(points), **style)

    def box(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        self.add("rect", x=x, y=y, width=width, height=height, **style)

    def marker(self, x: float, y: float, series: int = 0, **style: Any) -> None:
        shape = _MARKERS[series % len(_MARKERS)]
        self.add("path", d=f"M{_n(x)} {_n(y)}{shape}", **{"fill": colour(series)} | style)

    def x_axis(self, x: Scale, top: float, bottom: float, title: str, form: str = ".0%") -> None:
        for tick in x.ticks():
            self.line((x(tick), top), (x(tick), bottom), stroke=RULE)
            self.line((x(tick), bottom), (x(tick), bottom + 4), stroke=MUTED)
            self.text(x(tick), bottom + 14, format(tick, form), "middle", fill=MUTED)
        self.line((x.start, bottom), (x.end, bottom), stroke=MUTED)
        if title:
            self.text((x.start + x.end) / 2, bottom + 34, title, "middle")

    def y_axis(self, y: Scale, left: float, right: float, title: str | None) -> None:
        """With no title it has no numbers either, as in a panel beside another."""
        for tick in y.ticks():
            self.line((left, y(tick)), (right, y(tick)), stroke=RULE)
            if title is not None:
                self.text(left - 7, y(tick), f"{tick:.0%}", "end", fill=MUTED)
        if title:
            self.text(left - 50, (y.start + y.end) / 2, title, "middle", turn=90)

    def legend(self, left: float, names: Sequence[object], markers: bool = True) -> None:
        """Below all else, in as many rows as it takes. The canvas grows to hold it."""
        x, self.height = left, self.height + 20
        for series, name in enumerate(names):
            width = label_width([name]) + 32
            if x > left and x + width > self.width:
                x, self.height = left, self.height + 18
            y = self.height - 11
            if markers:
                self.line((x, y), (x + 16, y), stroke=colour(series), stroke_width=1.6)
                self.marker(x + 8, y, series)
            else:
                self.box(x + 5, y - 5, 11, 11, fill=colour(series))
            self.label(x + 21, y, name)
            x += width
            self.width = max(self.width, x)

    def colour_key(self, left: float, ends: Sequence[str], title: str, ramp: Any) -> None:
        """Below all else, like a legend."""
        self.height += 30
        x, y = left + label_width(ends[:1]) + 6, self.height - 12
        self.text(left, y, ends[0], fill=MUTED)
        for step in range(24):
            self.box(x + 4 * step, y - 5, 4.5, 10, fill=shade(step / 23, ramp))
        self.text(x + 103, y, ends[1], fill=MUTED)
        self.text(x := x + 115 + label_width(ends[1:]), y, title)
        self.width = max(self.width, x + label_width([title]) + 8)

    def svg(self) -> Markup:
        width, height = ceil(self.width), ceil(self.height)
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
            f'font-size="{FONT}" fill="{INK}"><rect width="100%" height="100%" fill="#fff"/>'
            f"{''.join(self._parts)}</svg>"
        )


def _n(number: float) -> str:
    return f"{float(number):.2f}".rstrip("0").rstrip(".")


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{_n(x)},{_n(y)}" for x, y in points)
