"""One data set's part of a cube, or of a slice of one, as the analysis reads it."""

import os
from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xarray as xr

from gridrun.analysis.chunks import BATCH_BYTES, Chunked, Summaries, in_order
from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.classifiers.plugin import prefers_largest
from gridrun.core import options
from gridrun.core.errors import InputError, some, unknown
from gridrun.core.outcome import KINDS
from gridrun.core.samples import Samples
from gridrun.core.training import GeneNames
from gridrun.data.confounders import Confounder
from gridrun.data.description import NO_FIELDS
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials
from gridrun.store.cells import Status
from gridrun.store.cube import open_cube, output_of

Stored: TypeAlias = str | os.PathLike[str] | xr.Dataset
Source: TypeAlias = "Stored | Results"
Configuration = dict[str, Any]  # a label for each axis but `dataset` and `fold`

_IDENTITY = ("created", "grid_id")
_MOST_BYTES_KEPT = 2 * BATCH_BYTES  # of summaries
_MOST_FOLDS, _MOST_TESTS = 10_000, 2**18  # of `first_repeats`


class Address(NamedTuple):
    """How another process finds a whole cube, and the options that this one knows."""

    output: Path
    identity: dict[str, Any]
    metric: str
    conf: list[Path]  # the user's folders, which come before gridrun's own

    def open(self) -> "Cube":
        options.SEARCH_PATH[:-1] = self.conf
        cube = Cube(self.output, self.metric)
        _check_same(cube.whole, self.identity)
        return cube


class Cube:
    """The stored cube behind a folder or an xarray object, cut to the same slice."""

    def __init__(self, source: Stored, metric: str | None = None) -> None:
        given = source if isinstance(source, xr.Dataset) else None
        if given is not None and "source" not in given.encoding:
            raise InputError(
                "This cube no longer knows its folder, where the predictions are. "
                "Slice it with sel or isel only, or pass the output folder."
            )
        path = source.encoding["source"] if isinstance(source, xr.Dataset) else Path(source)
        self.output = output_of(path)
        self.whole = whole = open_cube(self.output)
        self.root = whole if given is None else _same_slice(whole, given)
        self.names: list[str] = self.root["dataset"].values.tolist()
        stored = whole.attrs["config"].get("metric") or "balanced_accuracy"  # format 1 has none
        self.metric = as_metric(metric or stored)

    @property
    def address(self) -> Address:
        identity = {key: self.whole.attrs.get(key) for key in _IDENTITY}
        return Address(self.output.absolute(), identity, self.metric.name, options.SEARCH_PATH[:-1])

    def results(self, dataset: str | None = None) -> "Results":
        if dataset is None and len(self.names) > 1:
            raise InputError(f"Name one of the cube's data sets: {some(self.names)}.")
        if dataset is not None and dataset not in self.names:
            raise unknown("data set", dataset, self.names)
        return Results(self, dataset or self.names[0])


def _check_same(whole: xr.Dataset, attrs: dict[Any, Any]) -> None:
    if any(key in attrs and attrs[key] != whole.attrs.get(key) for key in _IDENTITY):
        raise InputError("Another run has replaced this cube on disk: open it again.")


def _same_slice(whole: xr.Dataset, given: xr.Dataset) -> xr.Dataset:
    _check_same(whole, given.attrs)
    labels = {}
    for axis in whole["status"].dims:
        if axis not in given.coords:
            raise InputError(f"The analysis needs the cube's {axis} labels, and these are gone.")
        labels[axis] = list(dict.fromkeys(np.ravel(given[axis].values).tolist()))
        if not labels[axis] or not set(labels[axis]) <= set(whole[axis].values.tolist()):
            raise InputError(f"The {axis} labels are not those of the cube on disk.")
    if len(labels.pop("fold")) < whole.sizes["fold"]:
        raise InputError("The analysis needs every fold: slice the other axes only.")
    return whole.sel(labels)


def results_of(source: Source, dataset: str | None, metric: str | None) -> "Results":
    if not isinstance(source, Results):
        return Cube(source, metric).results(dataset)
    return source if metric is None else Cube(source.root, metric).results(source.name)


class Results:
    """Configurations are numbered in the cube's order.

    `shape` arranges them as arms × sizes × classifiers. An arm is a selector, under one
    preprocessing where that is swept.
    """

    def __init__(self, cube: Cube, name: str) -> None:
        self.name, self.metric = name, cube.metric
        self.root, self.attrs = cube.root, cube.root.attrs
        self.axes: dict[str, list[Any]] = {
            str(axis): cube.root[axis].values.tolist() for axis in cube.root["status"].dims[1:-1]
        }
        *_, self.sizes, self.classifiers = self.axes.values()
        self.arms = [
            f"{selector} after {steps}" if steps else selector
            for steps in self.axes.get("preprocess", [""])
            for selector in self.axes["selector"]
        ]
        self.shape = (len(self.arms), len(self.sizes), len(self.classifiers))
        self._lengths = [len(labels) for labels in self.axes.values()]
        self._allowed = np.ones(self.shape, bool)

        self._stored = open_cube(cube.output, name)
        self._cells = cube.whole.isel(dataset=cube.whole.get_index("dataset").get_loc(name))
        self._positions = [cube.whole.get_index(a).get_indexer(v) for a, v in self.axes.items()]
        self.data = self._stored.isel(dict(zip(self.axes, self._positions, strict=True)))
        self.outcome = KINDS[self.data.attrs["outcome"]].of(self.data["label"].values)
        self.classes: list[str] = list(getattr(self.outcome, "names", ()))
        self.y: Indices = self.outcome.coarse
        self.groups = self.data["group"].values if "group" in self.data else None
        covariates = self.data["covariates"].values if "covariates" in self.data else None
        cohort = self.data["cohort"].values if "cohort" in self.data else None
        self.samples = Samples(self.outcome, self.groups, cohort, covariates)
        self.fields: dict[str, Any] = NO_FIELDS | self.data.attrs.get("fields", {})
        self.test_fold: Indices = self.data["test_fold"].values
        self.tested: Mask = self.test_fold.max(axis=0) >= 0
        self.n_folds = int(self.test_fold.max()) + 1
        self.redrawn = bool(self.data.attrs["redrawn"])
        self.trials = Trials(self.metric, self.samples, self.test_fold, self.redrawn)
        self.trials.check(name)

    def among(self, choice: Configuration) -> "Results":
        """These results, with only the configurations that have these labels to choose from."""
        narrowed, allowed = copy(self), np.ones(self._lengths, bool)
        for axis, label in choice.items():
            if axis not in self.axes:
                raise unknown("axis", axis, self.axes)
            if label not in (labels := self.axes[axis]):
                raise InputError(f"The cube has no {axis} {label}. It has {some(labels, 20)}.")
            allowed &= np.indices(self._lengths)[list(self.axes).index(axis)] == labels.index(label)
        narrowed._allowed = allowed.reshape(self.shape)
        for name in ("distinct", "candidates", "best", "slack"):
            vars(narrowed).pop(name, None)
        return narrowed

    def chunked(self, variable: str) -> Chunked:
        """A variable of the root by fold, or `predicted` or `score` by repeat."""
        if variable in self._cells:
            return Chunked(self._cells[variable], self._positions, self.n_folds)
        return Chunked(self._stored[variable], self._positions, len(self.test_fold))

    @cached_property
    def first_repeats(self) -> Indices:
        """The rows of `test_fold` from which a spread or a curve is taken: all, or enough."""
        by_folds = _MOST_FOLDS * len(self.test_fold) // self.n_folds
        return self.test_fold[: max(1, min(by_folds, _MOST_TESTS // len(self.y)))]

    @cached_property
    def _n_folds_by_status(self) -> Indices:
        """Configurations × statuses."""

        def count(status: np.ndarray) -> Indices:
            return np.stack([(status == kind).sum(axis=1, dtype=np.int32) for kind in Status], 1)

        return self.chunked("status").total(np.arange(self._allowed.size), count)

    @property
    def cells(self) -> Counter[Status]:
        return Counter(dict(zip(Status, self._n_folds_by_status.sum(axis=0).tolist(), strict=True)))

    @cached_property
    def finished(self) -> Mask:
        """A configuration that lacks a fold may lack the hardest, so it takes no part."""
        return self._n_folds_by_status[:, Status.DONE] == self.n_folds

    @cached_property
    def complete(self) -> Mask:
        """Finished, and with the predictions that the metric needs."""
        return ~np.isnan(self.scores)

    @cached_property
    def n_genes(self) -> Vector:
        every = np.arange(self._allowed.size)
        return self.chunked("n_genes").total(every, partial(np.sum, axis=1)) / self.n_folds

    @cached_property
    def summary(self) -> Summaries:
        """The metric's summary of each configuration's predictions."""
        trials, stored = self.trials, self.chunked(self.metric.needs)

        def make(numbers: Indices) -> np.ndarray:
            groups = stored.groups(numbers)
            return in_order([(rows, trials.summarise_in_parts(spans)) for rows, spans in groups])

        each = (len(trials.tests.fold), *stored.variable.shape[len(self.axes) + 2 :])
        n_bytes = self.metric.summarise(
            trials.tests, np.zeros((1, *each), stored.variable.dtype)
        ).nbytes
        every = Summaries(make, np.arange(self._allowed.size), n_bytes)
        is_small = len(every) * n_bytes <= _MOST_BYTES_KEPT
        return Summaries.of(every.map(np.asarray)) if is_small else every

    @cached_property
    def scores(self) -> Vector:
        """Each configuration's score over its pooled predictions."""
        scores = np.where(self.finished, self.summary.map(self.trials.score), np.nan)
        if self.finished.any() and np.isnan(scores).all():
            raise InputError(
                f"metric={self.metric.name} needs scores, and no classifier gave any on "
                f"{self.name}. Choose another metric."
            )
        return scores

    @cached_property
    def merits(self) -> Vector:
        """The scores, negated where lower is better."""
        return self.metric.sign * self.scores

    def standard_errors(self, numbers: Indices | list[int]) -> Vector:
        return self.summary.take(numbers).map(self.trials.standard_error)

    @cached_property
    def is_control(self) -> Mask:
        specs = [self.attrs["config"]["selector"][label] for label in self.axes["selector"]]
        random = [spec.get("option") == "random" for spec in specs]
        return np.repeat(np.resize(random, len(self.arms)), self.shape[1] * self.shape[2])

    @cached_property
    def distinct(self) -> Mask:
        """Complete, and not a duplicate of the next smaller size, as the sizes of `none` are."""
        by_size = np.arange(self._allowed.size).reshape(self.shape)[:, np.argsort(self.sizes)]
        smaller, larger = by_size[:, :-1].ravel(), by_size[:, 1:].ravel()
        distinct = self.complete & self._allowed.ravel()
        alike = distinct[smaller] & (self.n_genes[smaller] == self.n_genes[larger])
        hashes = self.summary.take(np.append(smaller[alike], larger[alike])).map(_hashes)
        distinct[larger[alike][np.equal(*hashes.reshape(2, -1))]] = False
        return distinct

    @cached_property
    def candidates(self) -> Indices:
        """What there is to choose from, fewest genes first. Random genes only if nothing else."""
        if not self.distinct.any():
            raise InputError(f"No configuration finished every fold of {self.name}.")
        real = self.distinct & ~self.is_control & ~self._outgrown()
        found = np.flatnonzero(real if real.any() else self.distinct)
        # Ties go by label, so that the order in which options were listed decides nothing.
        at = np.unravel_index(found, [len(labels) for labels in self.axes.values()])
        ranks = (np.argsort(labels).argsort() for labels in self.axes.values())
        names = [rank[i] for rank, i in zip(ranks, at, strict=True)]
        return found[np.lexsort([*names[::-1], self.n_genes[found]])]

    def _outgrown(self) -> Mask:
        """The smaller sizes of the classifiers that `prefers_largest`."""
        specs = self.attrs["config"]["classifier"]
        averages = [prefers_largest(specs[label].get("option")) for label in self.classifiers]
        n_genes = np.where(self.distinct, self.n_genes, 0).reshape(self.shape)
        return ((n_genes < n_genes.max(axis=1, keepdims=True)) & averages).ravel()

    @cached_property
    def best(self) -> int:
        return int(self.candidates[self.merits[self.candidates].argmax()])

    @cached_property
    def slack(self) -> float:
        """How far below the best score a smaller panel may be: one standard error."""
        return float(self.standard_errors([self.best])[0])

    @cached_property
    def gene_names(self) -> np.ndarray:
        """Symbols, where the data set has them."""
        genes = self.data["gene"].values
        symbols = self.data["symbol"].values if "symbol" in self.data else genes
        return np.where(symbols == "", genes, symbols)

    @property
    def names(self) -> GeneNames:
        return GeneNames(self.data["gene"].values.astype(object), self.gene_names.astype(object))

    @cached_property
    def confounders(self) -> list[Confounder]:
        if "confounder" not in self.data:
            return []
        names = ("confounder", "level", "level_accuracy")
        fields, levels, accuracies = (self.data[name].values for name in names)
        rows = zip(fields.tolist(), levels, accuracies.tolist(), strict=True)
        return [Confounder(*row, self.outcome.coarsely) for row in rows]

    @property
    def cohort_names(self) -> list[str]:
        return self.data["cohort_name"].values.tolist() if "cohort_name" in self.data else []

    @property
    def training_rows(self) -> Mask:
        """All samples but an external cohort's."""
        return (self.test_fold[0] < 0) | (self.attrs["config"]["cv"].get("option") != "external")

    def training_expression(self) -> Matrix:
        """Read afresh, so the caller may change it."""
        values, rows = self.data["expression"].variable.compute().values, self.training_rows
        return np.require(values if rows.all() else values[rows], float, ["C", "W"])

    def spec(self, axis: str, configuration: Configuration) -> Any:
        """What a configuration's label stands for, also on an axis that is not swept."""
        specs = self.attrs["config"][axis]
        spec = specs[configuration.get(axis, next(iter(specs)))]
        first, *rest = spec if isinstance(spec, list) else [spec]
        return [*self.data.attrs["auto"], *rest] if first.get("option") == "auto" else spec

    def position(self, number: int) -> tuple[int, ...]:
        """A configuration's arm, size and classifier."""
        return tuple(map(int, np.unravel_index(number, self.shape)))

    def configuration(self, number: int) -> Configuration:
        at = np.unravel_index(number, self._lengths)
        return {axis: labels[i] for (axis, labels), i in zip(self.axes.items(), at, strict=True)}

    def number(self, configuration: Configuration) -> int:
        number = 0
        for axis, labels in self.axes.items():
            label = configuration.get(axis, labels[0] if len(labels) == 1 else None)
            if label not in labels:
                raise InputError(f"Give {axis} as one of {some(labels)}.")
            number = number * len(labels) + labels.index(label)
        if not self.complete[number]:
            raise InputError(f"{configuration} did not finish every fold of {self.name}.")
        return number

    def out_of_fold(self, variable: str, number: int, n_repeats: int | None = None) -> np.ndarray:
        """One configuration's `predicted` or `score`: (the first) repeats × samples (× classes)."""
        return self.chunked(variable).read([number], n_repeats)[0]

    def predictions(self, number: int, n_repeats: int | None = None) -> np.ndarray:
        """What the metric needs of one configuration."""
        return self.out_of_fold(self.metric.needs, number, n_repeats)

    def selected(self, arm: int, size: int) -> Iterator[Indices]:
        """Stretches of folds × rank, padded with -1. All padding where every gene is kept."""
        stored = Chunked(self._stored["selected"], self._positions[:-1], self.n_folds)
        ((_, spans),) = stored.groups(np.array([arm * len(self.sizes) + size]))
        return (genes for _, (genes,) in spans)


def _hashes(rows: np.ndarray) -> list[int]:
    return [hash(row.tobytes()) for row in rows]
