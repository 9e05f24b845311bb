"""Public data sets by name: shipped, in the folder GRIDRUN_DATA, or downloaded once."""

import os
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from gridrun.core.errors import InputError, unknown
from gridrun.data.dataset import Dataset
from gridrun.data.formats.rdata import read_study
from gridrun.data.formats.streams import blaming
from gridrun.data.sources.downloads import Download, cache_folder, fetch, verify
from gridrun.data.sources.file import read_table
from gridrun.data.tables.classes import choose_label
from gridrun.data.tables.labels import labelled
from gridrun.data.tables.roles import Roles, optional_text, text_list
from gridrun.data.tables.table import Table

_SHIPPED = Path(__file__).with_name("shipped")


class Catalogued(NamedTuple):
    shape: list[int]  # samples and genes
    counts: list[int]  # of the classes, largest first
    sources: list[Download]
    keep: tuple[str, ...]  # the classes of the source that make up the set, if not all


@cache
def entries() -> dict[str, Catalogued]:
    listed = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {
        name: Catalogued(
            entry["shape"],
            entry["counts"],
            [Download(**source) for source in entry.get("sources", [])],
            text_list(entry.get("keep")),
        )
        for name, entry in listed.items()
    }


def load(name: str, classes: Any = None, positive: Any = None) -> Dataset:
    """A data set of the catalogue, or those of its classes that are named."""
    return replace(_load(name, classes), positive=optional_text(positive))


def _load(name: str, classes: Any) -> Dataset:
    if name not in entries():
        raise unknown("data set", name, entries())
    entry, classes = entries()[name], text_list(classes)
    if path := _ready_made(name):
        table = read_table(path, orientation="samples_in_rows")
        with blaming(path):
            return _as_published(table, name, classes)

    paths = [_local(source) or fetch(source, name) for source in entry.sources]
    for source, path in zip(entry.sources, paths, strict=True):
        verify(source, path)
    table = read_study(paths) if paths[0].suffix == ".RData" else read_table(paths[0])
    with blaming(paths[0]):
        table.label = choose_label(table, None)
    table.notes.clear()
    _check_contents(table, name, entry, paths[0])
    return _as_published(table, name, classes or entry.keep)


def _as_published(table: Table, name: str, classes: tuple[str, ...]) -> Dataset:
    """With every gene, and the samples taken to be independent as the papers take them."""
    return labelled(replace(table, keep=None), name, Roles(group="none", classes=classes))


def at_hand(name: str) -> bool:
    """Whether a data set can be loaded with no download."""
    if name not in entries():
        return False
    sources = entries()[name].sources
    return bool(_ready_made(name) or (sources and all(map(_local, sources))))


def _find(name: str, usual_folder: Path) -> Path | None:
    """The file of this name in the folder GRIDRUN_DATA, or else in the usual one."""
    folders = filter(None, [os.environ.get("GRIDRUN_DATA"), usual_folder])
    return next(filter(Path.is_file, (Path(folder, name).expanduser() for folder in folders)), None)


def _ready_made(name: str) -> Path | None:
    return _find(f"{name}.csv.xz", _SHIPPED)


def _local(source: Download) -> Path | None:
    return _find(source.name, cache_folder())


def _check_contents(table: Table, name: str, entry: Catalogued, path: Path) -> None:
    with blaming(path):
        dataset = _as_published(table, name, entry.keep)
    shape = list(dataset.expression.shape)
    counts = sorted(Counter(dataset.labels).values(), reverse=True)
    if (shape, counts) != (entry.shape, entry.counts):
        raise InputError(
            f"{path} is not the data set {name}: its shape is {shape} and its classes number "
            f"{counts}, not {entry.shape} and {entry.counts}. Delete or replace it."
        )
