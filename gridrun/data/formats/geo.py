"""GEO series matrices, as expression tables or as sample sheets."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

import numpy as np

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, some
from gridrun.data.formats.delimited import Row, rows_of, split_rows
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, Reading, Table, add_field, is_categorical
from gridrun.data.tables.vocabulary import is_incidental

OPENING = re.compile(r'\s*"?!(Series|Sample)_')

_KEPT = re.compile(r"title|geo_accession|source_name_ch\d|description|platform_id")
_UNBRACKETED = r"(?![^()]*\))"
_COLON = re.compile(rf":{_UNBRACKETED}")
# Older series pack several characteristics into one cell.
_NEXT_KEY = re.compile(rf"(?:[;,](?=[^:;,]+:\s)|;(?=\s*[A-Za-z][\w ]*:(?!//))){_UNBRACKETED}")
_REPLICATE = re.compile(
    r"[\s,_(-]*((biol(ogical)?|tech(nical)?)[\s._]*)?(rep(licate)?)?[\s._#-]*\d+\)?$", re.IGNORECASE
)


def read(text: Text, reading: Reading) -> Table:
    sheet, characteristics, downloads = _preamble(text)
    header = next(split_rows(text, "\t"), Row([""], 0)).cells
    cells = read_cells(text, header, Dialect("\t", comment="!"))
    if not len(cells.numbers):
        files = some(downloads, 4) or "its supplementary count matrix"
        raise InputError(
            "This series matrix has no expression rows, as is usual for RNA-seq. Download the "
            f"counts ({files}) as dataset.path, and give this file as dataset.samples."
        )
    if "!series_matrix_table_end" not in text.ending:
        raise InputError("The series matrix is cut short. Download it again.")
    if list(sheet.get("geo_accession", header[1:])) != header[1:]:
        raise InputError("The table's columns are not the samples that are described above it.")
    declared = np.arange(len(header)) == 0
    table = arrange(cells, replace(reading, orientation="genes_in_rows"), declared)
    kept = ~np.isin(cells.header[1:], reading.ignore)
    if any(len(values) != len(kept) for values in sheet.values()):
        raise InputError("The !Sample lines do not have one value for each sample.")
    table.sheet = {name: values[kept] for name, values in sheet.items()}
    table.candidates = []
    for names in (characteristics, ["title_group"], ["source_name_ch1"]):
        table.candidates += [name for name in names if is_categorical(table.sheet.get(name, ()))]
        if not all(map(is_incidental, table.candidates)):
            break
    return table


def read_rows(text: Text) -> list[Row]:
    """The samples' descriptions, as the rows of a sample sheet."""
    return rows_of(_preamble(text)[0].items())


def _preamble(text: Text) -> tuple[Fields, list[str], list[str]]:
    """The samples' fields, which of those are characteristics, and the supplementary files."""
    sheet: Fields = {}
    characteristics: Fields = {}
    downloads = []
    for line in text:
        if "!series_matrix_table_begin" in line[:30]:
            break
        if not line.lstrip('"').startswith(("!Sample_", "!Series_supplementary_file")):
            continue
        tag, *values = next(split_rows([line], "\t")).cells
        name = tag.removeprefix("!Sample_")
        if tag == "!Series_supplementary_file":
            downloads += values[:1]
        elif name.startswith("characteristics"):
            add_field(characteristics, name, strings(values))
        elif _KEPT.fullmatch(name):
            add_field(sheet, name, strings(values))
    if is_categorical(groups := _title_groups(sheet.get("title", strings([])))):
        sheet["title_group"] = groups
    names = [add_field(sheet, *item) for item in _by_key(characteristics).items()]
    return sheet, names, downloads


def _by_key(rows: Fields) -> Fields:
    """Characteristics by their `key:`, which may sit in another row for each sample."""
    n_samples = max(map(len, rows.values()), default=0)
    fields: Fields = defaultdict(lambda: np.full(n_samples, "", object))
    for name, values in rows.items():
        tag = ":ch2" if "_ch2" in name else ""
        for sample, value in enumerate(values):
            for part in filter(None, _NEXT_KEY.split(value)):
                key, *rest = map(str.strip, _COLON.split(part, 1))
                field, fact = (fields[key + tag], rest[0]) if rest and key else (fields[name], part)
                field[sample] = f"{field[sample]}; {fact}" if field[sample] else fact
    return dict(fields)


def _title_groups(titles: Strings) -> Strings:
    """Titles without their replicate numbers and the words that they all begin with."""
    stems = [_REPLICATE.sub("", title) for title in titles]
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*stems, strict=False))
    shared = re.sub(r"[^\s_,]*$", "", "".join(letters[0] for letters in alike))
    return strings(stem.removeprefix(shared) for stem in stems)
