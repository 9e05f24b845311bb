"""STAR's ReadsPerGene.out.tab, which has no header: one sample, counted in three ways."""

import re

from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.table import Reading, Table

OPENING = re.compile(r"N_unmapped(\t\d+)\1\1\n")


def read(text: Text, reading: Reading) -> Table:
    header = ["gene", "unstranded", "stranded_first", "stranded_second"]
    return arrange(read_cells(text, header, Dialect("\t")), reading)
