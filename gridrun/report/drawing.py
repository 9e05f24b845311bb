"""Matplotlib, set up for the report: its style, and a figure as SVG, PDF or PNG."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Self

from matplotlib import style
from matplotlib.figure import Figure

_STYLE, _LOCK = Path(__file__).with_name("figures.mplstyle"), threading.RLock()
# Without dates, the same figure is the same file.
_METADATA = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"])}
_METADATA |= {"pdf": {"CreationDate": None}}
# The style's last font has no bold, which is no news to a user.
logging.getLogger("matplotlib.font_manager").addFilter(lambda r: "Last Resort" not in str(r.args))


@contextmanager
def styled() -> Iterator[None]:
    """Matplotlib's settings are global, so one thread at a time sets them and puts them back."""
    with _LOCK, style.context(["default", _STYLE]):
        yield


class Svg(str):
    """The text of an SVG file, from a figure that can also be saved in other formats."""

    figure: Figure

    @classmethod
    def of(cls, figure: Figure) -> Self:
        for axes in figure.axes:
            for artist in [*axes.lines, *axes.collections, *axes.patches]:
                artist.set(clip_on=False, in_layout=False)  # a marker at 100% stays whole
        text = _rendered(figure, "svg").decode()
        # A point becomes a pixel. The style sheet and the groups' ids would reach a whole page.
        text = text[text.index("<svg") :].replace('pt"', '"', 2)
        svg = cls(re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", text))
        svg.figure = figure
        return svg

    def content(self, suffix: str) -> bytes:
        """The bytes of a file in the format `suffix`, such as "pdf"."""
        with styled():
            return self.encode() if suffix == "svg" else _rendered(self.figure, suffix)

    def save(self, path: str | Path) -> None:
        """Write the figure to `path`, in the format of its suffix: .svg, .pdf or .png."""
        Path(path).write_bytes(self.content(Path(path).suffix[1:].lower()))


def _rendered(figure: Figure, suffix: str) -> bytes:
    file, box = BytesIO(), figure.get_tightbbox().padded(7 / 72)  # faster than "tight"
    figure.savefig(file, format=suffix, dpi=300, bbox_inches=box, metadata=_METADATA.get(suffix))
    return file.getvalue()
