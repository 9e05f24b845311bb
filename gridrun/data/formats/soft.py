"""GEO's curated data sets (GDS) in SOFT, whose subsets sort the samples by each variable."""

import re
from dataclasses import replace

import numpy as np

from gridrun.core.errors import InputError
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Reading, Table

OPENING = re.compile(r"\s*\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) *=")

_TITLE = re.compile(r"Value for \w+: (.*?)(; src:.*)?")


def read(text: Text, reading: Reading) -> Table:
    subsets, titles = _preamble(text)
    header = next(iter(text), "").rstrip().split("\t")
    cells = read_cells(text, header, Dialect("\t", quote="\1", comment="!"))  # nothing is quoted
    if "!dataset_table_end" not in text.ending:
        raise InputError("The data set is cut short. Download it again.")
    declared = np.array([not name.startswith("GSM") for name in header])
    table = arrange(cells, replace(reading, orientation="genes_in_rows"), declared)
    samples = [name for name in cells.header[~declared] if name not in reading.ignore]
    if table.symbols is None and header[1] == "IDENTIFIER":
        symbol_of = dict(zip(cells.column(0), cells.column(1), strict=True))
        table.symbols = strings(map(symbol_of.get, [] if table.genes is None else table.genes))
    table.candidates = list(dict.fromkeys(subset["type"] for subset in subsets))
    for kind in table.candidates:
        own = [subset for subset in subsets if subset["type"] == kind]
        table.sheet[kind] = strings(
            "; ".join(s["description"] for s in own if name in re.findall(r"\w+", s["sample_id"]))
            for name in samples
        )
    table.sheet["title"] = strings(map(titles.get, samples))
    return table


def _preamble(text: Text) -> tuple[list[dict[str, str]], dict[str, str]]:
    """Each subset's type, description and samples, and each sample's title."""
    subsets: list[dict[str, str]] = []
    titles: dict[str, str] = {}
    for line in text:
        key, _, value = map(str.strip, line.partition("="))
        if key == "!dataset_table_begin":
            return subsets, titles
        if key in ("^SERIES", "^PLATFORM", "^SAMPLE"):
            break
        if key == "^SUBSET":
            subsets.append({"type": "subset", "description": "", "sample_id": ""})
        elif key.startswith("!subset_") and subsets:
            subsets[-1][key.removeprefix("!subset_")] = value
        elif title := _TITLE.fullmatch(value):
            titles[key.removeprefix("#")] = title[1]
    raise InputError("This SOFT file holds no GDS table. Download the series matrix instead.")
