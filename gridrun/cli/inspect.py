"""`gridrun inspect FILE`: what is understood of a table, before anything is run on it."""

import inspect
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.core.errors import InputError, some, unknown
from gridrun.data.audit import audit
from gridrun.data.confounders import find_confounders
from gridrun.data.dataset import Dataset
from gridrun.data.formats.streams import blaming, stem
from gridrun.data.groups import inseparable
from gridrun.data.sources import catalogue
from gridrun.data.sources.file import read_file, read_table
from gridrun.data.tables.classes import NoLabel
from gridrun.data.tables.labels import labelled, unlabelled
from gridrun.data.tables.roles import Roles
from gridrun.grid.auto import auto_steps
from gridrun.preprocess.auto import as_typed

_OPTIONS = list(inspect.signature(read_file).parameters)
_ITEM = re.compile(r"""\s*(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\s*(?=,|$)|[^,]+""")
_USAGE = f"""usage: gridrun inspect FILE [OPTION=VALUE ...]

Show what is understood of an expression table, or of a data set of the catalogue.
Options, as for dataset=file: {", ".join(_OPTIONS[1:])}."""


def main(argv: list[str]) -> int:
    if {"-h", "--help"} & set(argv):
        print(_USAGE)
        return 0
    options = parse_reading(argv)
    path, only_classes = options.pop("path"), set(options) <= {"classes"}
    roles = Roles.taken_from(options)
    if path in catalogue.entries() and not Path(path).is_file() and only_classes:
        _show(catalogue.load(path, roles.classes))
        return 0

    table, name = read_table(path, roles=roles, **options), stem(Path(path))
    with blaming(Path(path)):
        try:
            _show(labelled(table, name, roles), table.orientation)
        except NoLabel as question:  # the rest is still worth seeing, and helps to answer it
            _show(unlabelled(table, name), table.orientation, str(question))
    return 0


def parse_reading(argv: list[str]) -> dict[str, Any]:
    """The options of `dataset=file` among arguments like `label=x`. A bare one is the path."""
    options: dict[str, Any] = {}
    for argument in argv:
        key, equals, value = argument.partition("=")
        if not equals or Path(argument).is_file():
            key, value = "path", argument
        key = key.removeprefix("dataset.")
        if key not in _OPTIONS:
            raise unknown("option", key, _OPTIONS)
        if key in options:
            advice = " For several files, put their pattern in quotes." * (key == "path")
            raise InputError(f"Give one {key}, not both {options[key]} and {value}.{advice}")
        is_list = value.startswith("[") and value.endswith("]")
        if key in ("classes", "covariates", "ignore", "keep") or (key == "samples" and is_list):
            listed = value[1:-1] if is_list else value
            options[key] = [_unquoted(item.strip()) for item in _ITEM.findall(listed)]
        else:
            options[key] = _unquoted(value)
    if "path" not in options:
        raise InputError("Name a file: gridrun inspect FILE [label=... samples=...].")
    return options


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        # As in Hydra, backslashes escape only before a quotation mark or at the end.
        pattern = rf"(\\+)(?={text[0]}|$)"
        return re.sub(pattern, lambda match: match[1][: len(match[1]) // 2], text[1:-1])
    return text


def _show(dataset: Dataset, orientation: str = "", question: str = "") -> None:
    X = dataset.expression
    missing = np.isnan(X)
    classes = some((f"{name} {n}" for name, n in sorted(Counter(dataset.labels).items())), 30)
    repeats = len(dataset.genes) - len(set(dataset.genes))
    extremes = f"from {np.fmin.reduce(X, None):g} to {np.fmax.reduce(X, None):g}"
    cohorts = [] if dataset.cohorts is None else dataset.cohorts.tolist()
    steps, scale = auto_steps(dataset)
    facts = {
        "shape": f"{len(X)} samples × {X.shape[1]} genes",
        "orientation": orientation.replace("_", " "),
        "samples": some(dataset.samples, 4),
        "genes": some(dataset.genes, 4) + (f" ({repeats} repeat a name)" if repeats else ""),
        "symbols": "" if dataset.symbols is None else some(dataset.symbols, 4),
        "classes": question or (classes if len(dataset.classes) else ""),
        "outcome": "" if len(dataset.classes) else dataset.outcome.describe(),
        "groups": "" if dataset.groups is None else str(len(set(dataset.groups))),
        "cohorts": some(f"{name} {n}" for name, n in Counter(cohorts).items()),
        "other fields": some(dataset.sheet, 20),
        "missing": f"{missing.sum()} values ({missing.mean():.2%})" if missing.any() else "none",
        "scale": f"apparently {scale}, {extremes}",
        "auto": as_typed(steps),
    }
    print(dataset.name)
    for name, value in facts.items():
        if value:
            print(f"  {name:<14}{value}")
    for note in dataset.notes:
        print(f"Note: {note}")
    for caution in [*audit(dataset), *find_confounders(dataset, inseparable(dataset))]:
        print(f"Caution: {caution}")
