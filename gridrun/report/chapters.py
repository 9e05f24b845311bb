"""A chapter: all that the report says of one data set. Workers can write them side by side."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from gridrun.analysis.comparisons import Axis, mean_scores
from gridrun.analysis.controls import for_metric
from gridrun.analysis.decisions import decide
from gridrun.analysis.findings import Findings, findings, shown_number
from gridrun.analysis.results import Address, Cube
from gridrun.core.aim import Aim
from gridrun.grid.chores import Crew, in_batches
from gridrun.report.exhibits import Listing, Section
from gridrun.report.sections import sections

AXES: tuple[Axis, ...] = ("selector", "classifier")
MOST_DRAWN = 20  # data sets, unless some are named
_SECONDS, _SECONDS_TO_DRAW = 0.35, 1.0


class Wanted(NamedTuple):
    formats: list[str]
    drawn: frozenset[str]  # the data sets that get figures
    aim: Aim


class Chapter(NamedTuple):
    name: str
    prefix: str  # of its files
    found: Findings
    sections: list[Section]
    files: dict[str, bytes]
    means: dict[Axis, pd.DataFrame]  # for ranking the methods across data sets


def write_chapters(
    cube: Cube, controls: Mapping[str, dict[str, Any]], wanted: Wanted, crew: Crew | None
) -> list[Chapter]:
    todo = [(number, name, controls.get(name, {})) for number, name in enumerate(cube.names, 1)]
    if crew is None or len(todo) == 1:
        return [_chapter(cube, wanted, *each) for each in todo]
    seconds = seconds_for(len(todo), len(wanted.drawn)) / len(todo)
    batches = in_batches(
        crew, todo, lambda some: partial(_chapters, cube.address, wanted, some), seconds
    )
    return [chapter for batch in batches for chapter in batch]


def seconds_for(n_chapters: int, n_drawn: int) -> float:
    return _SECONDS * n_chapters + _SECONDS_TO_DRAW * n_drawn


def _chapters(address: Address, wanted: Wanted, todo: Sequence[Any]) -> list[Chapter]:
    cube = address.open()
    return [_chapter(cube, wanted, *each) for each in todo]


def _chapter(
    cube: Cube, wanted: Wanted, number: int, name: str, controls: dict[str, Any]
) -> Chapter:
    results = cube.results(name)
    shown = shown_number(results)
    decision = "" if shown is None else decide(results, shown, wanted.aim, controls)
    found = findings(results, for_metric(controls, results), decision)
    slug = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]  # safe in a file's name
    prefix = f"{number}_{slug}_" if len(cube.names) > 1 else ""
    parts = sections(results, found, decision)
    parts = parts if name in wanted.drawn else _tables(parts)
    files = files_of(prefix, parts, wanted.formats)
    parts = [part._replace(exhibits=[e.for_page() for e in part.exhibits]) for part in parts]
    means = {axis: mean_scores([results], axis) for axis in AXES}
    return Chapter(name, prefix, found, parts, files, means)


def _tables(parts: list[Section]) -> list[Section]:
    tables = [[e for e in part.exhibits if isinstance(e, Listing)] for part in parts]
    return [
        part._replace(exhibits=exhibits)
        for part, exhibits in zip(parts, tables, strict=True)
        if exhibits or part.text
    ]


def files_of(prefix: str, parts: Iterable[Section], formats: list[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for shown in (exhibit for section in parts for exhibit in section.exhibits):
        if isinstance(shown, Listing):
            files |= {name: text.encode() for name, text in shown.files(prefix).items()}
        else:
            files |= shown.files(prefix, formats)
    return files
