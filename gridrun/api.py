"""`gridrun.run`: a grid from Python."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

import gridrun.analysis  # noqa: F401  # gives the cube its accessor
from gridrun.core.aim import Aim
from gridrun.core.errors import InputError
from gridrun.core.options import as_spec, instantiate, option_names, parameters_of
from gridrun.data.sources.memory import as_dataset
from gridrun.grid.defaults import CLASSIC, RECOMMENDED, outcome_of
from gridrun.grid.output import check_own, grid_id
from gridrun.grid.spec import Option, Request
from gridrun.store.cube import encoded, open_cube
from gridrun.workflow import runner
from gridrun.workflow.submission import submit, waiting

FilePath = str | os.PathLike[str]
Named = str | Mapping[str, Any]  # "knn", or {"option": "knn", "n_neighbors": 3}
Data: TypeAlias = Named | FilePath | ArrayLike | pd.DataFrame | xr.Dataset
MethodLike: TypeAlias = Named | BaseEstimator | Callable[..., ArrayLike] | None

_MOST_BYTES_LOADED = 100e6


def run(
    dataset: Data | Iterable[Data] = "khan",
    y: ArrayLike | None = None,
    *,
    label: str | None = None,
    time: ArrayLike | None = None,
    event: ArrayLike | None = None,
    target: ArrayLike | None = None,
    samples: FilePath | Sequence[FilePath] | None = None,
    group: ArrayLike | None = None,
    cohort: ArrayLike | None = None,
    keep: str | Sequence[str] | None = None,
    positive: str | int | None = None,
    covariates: str | Sequence[str] | pd.DataFrame | None = None,
    preprocess: MethodLike | Sequence[MethodLike] = "auto",
    selector: MethodLike | Sequence[MethodLike] = None,
    ratio: float | Sequence[float] | None = None,
    k: int | Sequence[int] | None = None,
    classifier: MethodLike | Sequence[MethodLike] = None,
    cv: Named | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    metric: str | None = None,
    specificity: float | None = None,
    sensitivity: float | None = None,
    prevalence: float | None = None,
    cluster: Named = "local",
    workers: int | None = None,
    output: FilePath | None = None,
    cache: FilePath = "results/.cache",
    report: bool = True,
    permutations: int = 0,
    nested: bool = False,
    learning_curve: bool = False,
    timeout: float | None = None,
) -> xr.Dataset:
    """Run a grid. `dataset` and the three methods each take one option, a list or a dict by label.

    Args:
        dataset: A name, a path, an array, a DataFrame, an `(X, y)` pair, or what `load` returns.
        y, label: Each sample's class, or the column that holds it.
        time, event: For survival: how long each sample was followed, and whether the event then
            happened. Each is a column's name or a value for every sample.
        target: Likewise, a number to predict.
        samples: A file's sample sheet, or several.
        group: Each sample's patient, or the column that holds it.
        cohort: Likewise, each sample's study, platform or batch.
        keep: Columns that are genes, though they look like something else.
        positive: Of two classes, the one that sensitivity refers to.
        covariates: Clinical variables that every model gets: columns' names, or a DataFrame.
        preprocess, selector, classifier: A name, a name with parameters, or a scikit-learn
            estimator. A selector may also be a function of `(X, y)` that scores the genes.
            With no selector and no classifier, the recommended procedure runs.
        ratio, k: The shares or the numbers of genes to keep.
        cv, cluster: How to split and where to compute: a name, or a name with parameters.
            `cv` is "cohort" with three cohorts or more, and otherwise "stratified".
        folds, repeats, workers: Short for those parameters of `cv` and `cluster`.
        seed: Decides the splits and every other random choice.
        metric: The headline, which also decides the recommendation, such as "auc".
        specificity, sensitivity: With two classes, what the model's cut-off is to reach.
        prevalence: The share of the positive class at which to give predictive values.
        output, cache: The folders for this run's results, and for cells that later runs reuse.
        report, permutations, nested, learning_curve: The report, and the controls that go into it.
        timeout: Seconds that one call of a plug-in may take.

    Returns:
        The cube, with its folder in `encoding["output"]`. A failed cell only shows in `status`.
        It is in memory, unless it is over 100 MB: then each variable is read as it is used.
    """
    reading = _given(label=label, samples=samples, group=group, cohort=cohort, keep=keep)
    reading |= _given(positive=positive, covariates=covariates)
    reading |= _given(time=time, event=event, target=target)
    if isinstance(dataset, Iterator):  # as from Path.glob
        dataset = sorted(dataset)  # type: ignore[type-var]
    if isinstance(dataset, list) and dataset and isinstance(dataset[0], list):
        dataset = np.array(dataset)
    sources = {"data": dataset} if _is_pair(dataset) else dataset
    recommended = selector is None and classifier is None
    datasets = _told_apart([_dataset(name, item, y, reading) for name, item in _items(sources)])
    usual = (RECOMMENDED if recommended else CLASSIC)[outcome_of(each.value for each in datasets)]
    request = Request(
        dataset=datasets,
        preprocess=_methods("preprocess", preprocess),
        selector=_methods("selector", usual["selector"] if selector is None else selector),
        classifier=_methods(
            "classifier", usual["classifier"] if classifier is None else classifier
        ),
        ratio=None if ratio is None else np.ravel(ratio).tolist(),
        k=None if k is None else np.ravel(k).tolist(),
        cv=_spec("cv", cv or "stratified", "stratified") | _given(folds=folds, repeats=repeats),
        seed=seed,
        metric=metric,
        aim=Aim(specificity=specificity, sensitivity=sensitivity, prevalence=prevalence),
        recommended=recommended,
        usual_cv=cv is None and folds is None and repeats is None,
    )
    settings = runner.Settings(
        cluster=instantiate(_spec("cluster", cluster, "local") | _given(workers=workers)),
        output=None if output is None else Path(output).expanduser(),
        cache=Path(cache).expanduser(),
        report=report,
        permutations=permutations,
        nested=nested,
        learning_curve=learning_curve,
        timeout=timeout,
    )
    with runner.announcing_compilation():
        plan = runner.make_plan(request, settings)
        if runner.needs_submitting(plan, settings):
            with waiting(submit(plan, settings)) as journal:
                folder = journal.output
            cube = _opened(folder)
        else:
            progress = sys.stderr.isatty()
            with runner.execute(plan, settings, progress) as (folder, crew):
                cube = _opened(folder)
                check_own(folder, cube.attrs, grid_id(plan))
                runner.conclude(plan, settings, folder, crew, progress)
    cube.attrs = encoded(cube.attrs)
    cube.encoding["output"] = folder.absolute()
    return cube


def _opened(folder: Path) -> xr.Dataset:
    cube = open_cube(folder)
    return cube.load() if cube.nbytes <= _MOST_BYTES_LOADED else cube


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _is_spec(value: Any) -> bool:
    return isinstance(value, dict) and ("option" in value or "_target_" in value)


def _is_pair(value: Any) -> bool:
    has_two = isinstance(value, tuple) and len(value) == 2
    return has_two and len(getattr(value[0], "shape", ())) == 2 and np.ndim(value[1]) == 1


def _spec(group: str, value: Any, default: str) -> dict[str, Any]:
    if not isinstance(value, str | dict):
        raise InputError(f"{group} takes a name, such as {default!r}, or a dict of parameters.")
    named = isinstance(value, str) or _is_spec(value)
    return as_spec(group, value if named else {"option": default, **value})  # type: ignore[dict-item]


def _items(options: Any) -> list[tuple[str | None, Any]]:
    """The options of an axis, each with its label if it was given one."""
    if isinstance(options, dict) and not _is_spec(options):
        return [(str(label), option) for label, option in options.items()]
    return [(None, item) for item in (options if isinstance(options, list | tuple) else [options])]


def _methods(axis: str, options: Any) -> list[Option]:
    return _told_apart([_method(axis, label, option) for label, option in _items(options)])


def _method(axis: str, label: str | None, option: Any) -> Option:
    if option is None:
        option = "none"
    if label and isinstance(option, dict) and not _is_spec(option):  # {"knn": {"n_neighbors": 3}}
        option = {"option": label, **option}
    if axis == "preprocess" and isinstance(option, str) and "+" in option:
        return Option(label or option, [as_spec(axis, step) for step in option.split("+")])
    if axis == "preprocess" and label and isinstance(option, list):
        return Option(label, [_method(axis, None, step).value for step in option])
    if isinstance(option, str) or _is_spec(option):
        return Option(label or _name(option), as_spec(axis, option))
    named = option.func if isinstance(option, partial) else option
    return Option(label or getattr(named, "__name__", type(named).__name__), option)


def _name(option: str | dict[str, Any]) -> str:
    if isinstance(option, str):
        return option
    return option.get("option") or option["_target_"].rpartition(".")[2]


def _dataset(label: str | None, source: Any, y: Any, reading: dict[str, Any]) -> Option:
    is_name = isinstance(source, str) and (
        source in option_names("dataset")
        or not (Path(source).suffix or "*" in source or Path(source).exists())
    )
    if isinstance(source, str | os.PathLike) and not is_name:
        source = {"option": "file", "path": os.fspath(source)}
    if isinstance(source, str) or _is_spec(source):
        if y is not None:
            raise InputError("y goes with an array or DataFrame. For a file, use label or samples.")
        for role in ("time", "event", "target"):
            if np.ndim(given := reading.get(role, "")) and np.asarray(given).dtype.kind != "U":
                raise InputError(f"For a file, {role} names a column. Values go with an array.")
        spec = as_spec("dataset", source) | reading
        return Option(label or (None if "path" in spec else _name(source)), spec)
    if "samples" in reading:
        raise InputError("samples goes with a file. For an array or DataFrame, use y and group.")
    data = as_dataset(*(source if _is_pair(source) else (source, y)), **reading)
    return Option(label or data.name, data)


def _told_apart(options: list[Option]) -> list[Option]:
    """Label options of one name by the parameters in which they differ, or else by number."""
    labelled = []
    for option in options:
        namesakes = [other for other in options if option.name and other.name == option.name]
        if len(namesakes) > 1:
            own, *all_of = (_parameters(other.value) for other in (option, *namesakes))
            differ = [key for key in own if any(other.get(key) != own[key] for other in all_of)]
            number = [other is option for other in namesakes].index(True) + 1
            shown = ",".join(f"{key}={own[key]}" for key in differ) or number
            option = option._replace(variant=f"[{shown}]")
        labelled.append(option)
    return labelled


def _parameters(option: Any) -> dict[str, str]:
    if _is_spec(option):
        parameters = parameters_of(option)
    else:
        parameters = option.get_params(deep=False) if hasattr(option, "get_params") else {}
    return {key: str(getattr(value, "__name__", value)) for key, value in parameters.items()}
