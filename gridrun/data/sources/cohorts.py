"""`dataset=cohorts`: several files, each with its own sheet, as one data set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

from gridrun.core.errors import InputError
from gridrun.data.cohorts import joined
from gridrun.data.dataset import Dataset
from gridrun.data.sources.file import read_file, read_part
from gridrun.data.tables.classes import check_spelling

# The options that may be a list, with an entry for each file.
_BY_FILE = ["path", "samples", "annotation", "collapse", "matrix", "group"]
_BY_FILE += ["label", "time", "event", "target"]


@wraps(read_file, assigned=())  # it takes the same options
def read_cohorts(**options: Any) -> Dataset:
    """Read each file of the list `path` as `read_file` would, and join them."""
    paths = options.get("path")
    if not isinstance(paths, list | tuple) or len(paths) < 2:
        raise InputError(
            "dataset=cohorts takes a list of two files or more, as in "
            "'dataset.path=[a.tsv,b.tsv,c.tsv]'"
        )
    if options.get("cohort") is not None:
        raise InputError("With dataset=cohorts each file is a cohort: leave dataset.cohort out.")
    lists = by_file(options)
    for name, values in lists.items():
        if len(values) != len(paths):
            raise InputError(
                f"dataset.{name} has {len(values)} entries for {len(paths)} files. Give one for "
                "each file, in the same order, or one for all without brackets."
            )
    parts = [
        read_part(
            options | {k: None if v == "null" else v for k, v in zip(lists, own, strict=True)}
        )
        for own in zip(*lists.values(), strict=True)
    ]
    names = _told_apart([part.name for part in parts], paths)
    whole = joined([replace(p, name=n) for p, n in zip(parts, names, strict=True)], "cohorts")
    if not options.get("classes"):
        check_spelling(whole.classes)
    return whole


def by_file(options: dict[str, Any]) -> dict[str, Any]:
    """The options that have an entry for each of several files."""
    lists = {name: v for name in _BY_FILE if isinstance(v := options.get(name), list | tuple)}
    return lists if "path" in lists else {}


def _told_apart(stems: list[str], paths: Sequence[Any]) -> list[str]:
    """The files' names without a last part that all share, or else their folders', or numbered."""
    short = [stem.rpartition(".")[0] for stem in stems]
    folders = [Path(path).absolute().parent.name for path in paths]
    one_ending = len({stem.rpartition(".")[2] for stem in stems}) == 1
    for names in (short if one_ending else stems, stems, folders):
        if all(names) and len(set(names)) == len(paths):
            return names
    return [f"{stem}_{number}" for number, stem in enumerate(stems, 1)]
