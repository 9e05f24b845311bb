"""Running a study, and writing its page under docs/studies."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import xarray as xr

from tests.helpers import ROOT, SHARED

os.environ.setdefault("GRIDRUN_DATA", str(SHARED / "data" / "benchmarks"))
PAGES = ROOT / "docs" / "studies"
CACHE = ROOT / "results" / ".cache"
_scratch = tempfile.TemporaryDirectory()


def new_output():
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def run(*overrides):
    """The cube of a command. Its cells are cached, so that a page is quick to write again."""
    output = new_output()
    command = [sys.executable, "-m", "gridrun", *overrides, "report=false"]
    subprocess.run(
        [*command, f"output={output}", f"cache={CACHE}"], check=True, stdout=subprocess.DEVNULL
    )
    return xr.open_zarr(output / "cube.zarr", chunks=None)


def table(frame, form="{:.1f}", best=None):
    """Markdown. With `best`, `min` or `max`, each row's best number is bold."""
    lines = [[" ".join(filter(None, frame.index.names)), *frame.columns]]
    lines.append(["---", *["--:"] * frame.shape[1]])
    for name, row in zip(frame.index, frame.itertuples(index=False), strict=True):
        cells = [
            value if isinstance(value, str) else "" if value != value else form.format(value)
            for value in row
        ]
        if best:
            cells = [
                f"**{cell}**" if value == best(row) else cell
                for cell, value in zip(cells, row, strict=True)
            ]
        lines.append([", ".join(map(str, name)) if isinstance(name, tuple) else name, *cells])
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(name, description, svg):
    (PAGES / f"{name}.svg").write_text(svg, encoding="utf-8")
    return f"![{description}]({name}.svg)"


def verdict(holds):
    return "**Holds.**" if holds else "**Does not hold.**"


def names(items):
    return ", ".join(f"`{item}`" for item in items) or "none"


def write(name, text):
    footer = f"`python -m scripts.studies.{name}` runs this study and writes this page."
    blocks = [
        block
        if block[0] in "|#!" or block.startswith("```")
        else textwrap.fill(
            " ".join(block.split()), 100, break_on_hyphens=False, break_long_words=False
        )
        for block in re.split(r"\n\n+", f"{text.strip()}\n\n{footer}")
    ]
    (PAGES / f"{name}.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
