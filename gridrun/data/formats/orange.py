"""Orange's .tab: names, types and flags in three rows of header."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.table import Reading, Table

_TYPE = r"(?:c|d|s|t|continuous|discrete|string|text|time)"
_LEVELS = r"[^\t\n]+ [^\t\n]+"  # a discrete variable may list its values instead
OPENING = re.compile(
    rf".*+\n(?=(?:.*\t)?(?:c|d|continuous|discrete) *[\t\n])(?:(?:{_TYPE} *|{_LEVELS}|)\t)++.*+\n"
    rf"(?:class|meta|ignore|weight|[cmiw]\b|[^\s=]+=[^\t\n]*|[ \t])*+\n"
)


def read(text: Text, reading: Reading) -> Table:
    names, types, flags = (line.rstrip("\n").split("\t") for line in islice(text, 3))
    types, flags = ((cells + [""] * len(names))[: len(names)] for cells in (types, flags))
    roles = [{flag[0] for flag in cell.split() if "=" not in flag} for cell in flags]
    declared = np.array([kind.strip() not in ("c", "continuous", "") for kind in types])
    declared |= np.array([bool(role) for role in roles])
    cells = read_cells(text, names, Dialect("\t"))
    classes = [name for name, role in zip(cells.header, roles, strict=True) if "c" in role]
    label = reading.roles.label or next(iter(classes), None)
    table = arrange(
        cells,
        replace(reading, orientation="samples_in_rows", roles=replace(reading.roles, label=label)),
        declared,
    )
    table.label = classes[0] if len(classes) == 1 else None
    return table
