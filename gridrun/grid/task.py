"""A task: some folds of one data set, run through some selectors and the classifiers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.classifiers.base import Classifier, Prediction, PrefixClassifier
from gridrun.core.errors import InputError
from gridrun.core.estimators import by_position
from gridrun.core.folds import Fold
from gridrun.core.outcome import Outcome
from gridrun.core.samples import Samples
from gridrun.core.training import GeneNames, Training
from gridrun.covariates.adjustment import adjusted, inner_folds, split
from gridrun.covariates.joint import Baseline, scores_of
from gridrun.grid.metrics import measure
from gridrun.grid.sandbox import Sandbox, Sealed, reason
from gridrun.preprocess.pipeline import Pipeline
from gridrun.selectors.base import select
from gridrun.store.cells import Cells, Status


class Data(NamedTuple):
    """What a worker needs of a data set. It is sent once, however many tasks use it."""

    expression: Matrix
    samples: Samples
    redraw: Callable[[int], Matrix] | None
    names: GeneNames | None = None  # if a selector needs them


@dataclass(frozen=True, eq=False)
class Entry:
    """A selector or a classifier on its axis."""

    label: str
    key: int
    method: Any  # `Sealed` if it is foreign
    serves_all_sizes: bool


class Selection(NamedTuple):
    selector: Entry
    size: int | None  # None keeps all genes
    key: int


class Failure(NamedTuple):
    culprit: str  # such as "selector anova"
    reason: str
    fold: int  # this and the next two are positions within the task
    selections: list[int]
    classifiers: list[int]


class TaskResult(NamedTuple):
    cells: Cells
    failures: list[Failure]


def blank_cells(
    folds: Sequence[Fold], selections: Sequence[Selection], classifiers: Sequence[Entry], data: Data
) -> Cells:
    starts, n_columns = [], 0
    for ranking in rankings(selections):
        starts += [n_columns] * len(ranking)
        n_columns += selections[ranking[-1]].size or 0
    keys = [[item.key for item in axis] for axis in (folds, selections, classifiers)]
    n_test = max(len(fold.test) for fold in folds)
    return Cells.blank(keys, starts, n_columns, n_test, data.samples.outcome)


def rankings(selections: Sequence[Selection]) -> list[list[int]]:
    """The selections' positions, grouped where one ranking serves them. Sizes must ascend."""

    def source(position: int) -> Any:
        selector = selections[position].selector
        return selector if selector.serves_all_sizes else position

    return [list(members) for _, members in groupby(range(len(selections)), source)]


@dataclass(frozen=True, eq=False)
class Task:
    pipeline: Pipeline | Sealed
    folds: Sequence[Fold]
    selections: Sequence[Selection]
    classifiers: Sequence[Entry]
    todo: Mask  # folds × selections × classifiers, or 1 along an axis where it does not vary
    known: Mapping[tuple[int, int], np.ndarray]  # cached genes, by fold and selection
    sandbox: Sandbox

    def __call__(self, data: Data) -> TaskResult:
        shape = len(self.folds), len(self.selections), len(self.classifiers)
        task = replace(self, folds=list(self.folds), todo=np.broadcast_to(self.todo, shape).copy())
        result = TaskResult(blank_cells(task.folds, task.selections, task.classifiers, data), [])
        rows = np.empty(data.expression.shape)  # reused, as allocating is slower than copying
        for number in range(len(task.folds)):
            _FoldRun(task, number, result).run(data, rows)
        task._measure(result.cells, data.samples.outcome)
        return result

    def scores_with(self, data: Data, variants: Sequence[Samples]) -> np.ndarray:
        """Variants × cells to do × samples × scores, from one preparation of each fold.

        Each variant has other outcomes for the samples. Every fold must have the same cells to do.
        """
        result = TaskResult(blank_cells(self.folds, self.selections, self.classifiers, data), [])
        rows, n = np.empty(data.expression.shape), len(data.samples)
        scores = np.zeros((len(variants), self.todo[0].sum(), n, data.samples.outcome.n_scores))
        for number, fold in enumerate(self.folds):
            run, trained = _FoldRun(self, number, result), np.delete(np.arange(n), fold.test)
            train, test = run.prepare(data, rows)
            for own, samples in zip(scores, variants, strict=True):
                run.fill(replace(train, samples=samples.take(trained)), test, data)
                own[:, fold.test] = run.scores[run.todo]
        if result.failures:
            raise InputError(f"{result.failures[0].culprit} failed: {result.failures[0].reason}")
        return scores

    def _measure(self, cells: Cells, outcome: Outcome) -> None:
        """Fill in the metrics, with one call for all the folds of one length, which is faster."""
        lengths = np.array([len(fold.test) for fold in self.folds])
        for n in np.unique(lengths):
            at = np.nonzero((cells.status == Status.DONE) & (lengths == n)[:, None, None])
            if len(at[0]):
                rows = np.array([np.resize(fold.test, n) for fold in self.folds])[at[0]]
                predicted, scores = cells.predicted[at][:, :n], cells.scores[at][:, :n]
                cells.metrics[at] = measure(outcome, rows, predicted, scores)


class _FoldRun:
    """One fold of a task. Work that cells share is done once, and its time is split among them."""

    def __init__(self, task: Task, number: int, result: TaskResult) -> None:
        self.task, self.number, self.result = task, number, result
        self.fold, self.todo = task.folds[number], task.todo[number]
        self.cells = cells = result.cells
        # This fold's results, as selections × classifiers
        self.status, self.seconds = cells.status[number], cells.seconds[number]
        self.predicted = cells.predicted[number, :, :, : len(self.fold.test)]
        self.scores = cells.scores[number, :, :, : len(self.fold.test)]
        self.clock = perf_counter()

    def run(self, data: Data, rows: Matrix) -> None:
        selections = self.task.selections
        try:
            train, test = self.prepare(data, rows)
        except Exception as error:
            self.fail("preprocess", error, list(range(len(selections))))
            return
        preparing = self.lap()

        self.fill(train, test, data)
        preparing += self.lap()

        done = np.nonzero(self.todo & (self.status != Status.FAILED))
        self.seconds[done] += preparing / max(len(done[0]), 1)
        self.status[done] = Status.DONE

    def fill(self, train: Training, test: Matrix, data: Data) -> None:
        if data.samples.covariates is None:
            self.predict(train, test)
        else:
            self.predict_jointly(train, test, data)

    def predict(self, train: Training, test: Matrix) -> None:
        wanted = self.todo.any(axis=1).tolist()
        for ranking in rankings(self.task.selections):
            if positions := [position for position in ranking if wanted[position]]:
                self.run_ranking(train, test, positions)

    def predict_jointly(self, train: Training, test: Matrix, data: Data) -> None:
        """With covariates, by the three steps that `gridrun.covariates` describes."""
        assert data.samples.covariates is not None
        covariates, kind = data.samples.covariates[self.fold.test], data.samples.outcome.kind
        rest, adjustment = adjusted(train)
        self.predict(rest, adjustment.apply(test, covariates))
        inner_scores, baseline = self.prevalidate(train, data), Baseline(train.samples)
        for at in zip(*np.nonzero(self.todo & (self.status != Status.FAILED)), strict=True):
            genes = Prediction(self.predicted[at], self.scores[at])
            both = baseline.joined(inner_scores[at]).predict(kind, covariates, genes)
            self.predicted[at], self.scores[at] = both

    def prevalidate(self, train: Training, data: Data) -> np.ndarray:
        """Selections × classifiers × training rows × scores, from inner folds."""
        scores = np.full((*self.todo.shape, len(train.y), self.scores.shape[-1]), np.nan)
        for fold in inner_folds(train):
            todo = (self.todo & (self.status != Status.FAILED))[None]
            task = replace(self.task, folds=[fold], todo=todo, known={})
            result = TaskResult(blank_cells([fold], task.selections, task.classifiers, data), [])
            (inner := _FoldRun(task, 0, result)).predict(*split(train, fold))
            scores[:, :, fold.test] = scores_of(inner.predicted, inner.scores)
            self.status[inner.status == Status.FAILED] = Status.FAILED
            self.result.failures.extend(f._replace(fold=self.number) for f in result.failures)
        return scores

    def prepare(self, data: Data, rows: Matrix) -> tuple[Training, Matrix]:
        """The preprocessed training and test rows, laid out in the scratch matrix `rows`."""
        fold = self.fold
        tested = np.zeros(len(data.samples), bool)
        tested[fold.test] = True
        order = np.argsort(tested, kind="stable")
        n_train = len(order) - len(fold.test)
        expression = data.expression if data.redraw is None else data.redraw(fold.repeat)
        self.as_read = expression, order
        train, cohort = data.samples.take(order[:n_train]), data.samples.cohort
        origins = train, None if cohort is None else cohort[fold.test]
        source, test, factors = self.call(
            Pipeline.split, self.task.pipeline, expression, order, n_train, rows, *origins
        )
        return Training(source, train, fold.seed, factors, data.names), test

    def run_ranking(self, train: Training, test: Matrix, positions: list[int]) -> None:
        """Select once, at the largest size, and classify at each size that is wanted."""
        selector, largest, _ = self.task.selections[positions[-1]]
        genes = None
        if largest is not None:
            try:
                genes = self.task.known.get((self.number, positions[-1]))
                if genes is None:
                    genes = self.call(select, selector.method, train, largest)
            except Exception as error:
                self.fail(f"selector {selector.label}", error, positions)
                return
            train, test = train.genes(genes), test.take(genes, axis=1)
            start = self.cells.starts[positions[0]]
            self.cells.genes[self.number, start : start + len(genes)] = genes

        at = np.array(positions)
        sizes = np.array([self.task.selections[p].size for p in positions[:-1]] + [test.shape[1]])
        if largest is not None:
            self.cells.n_selected[self.number, at] = sizes
        todo = self.todo[at]
        self.seconds[at] = self.lap() / np.count_nonzero(todo)
        if test.shape[1] == 0:
            self.predicted[at], self.scores[at] = train.samples.outcome.guess()
            return
        for c, classifier in enumerate(self.task.classifiers):
            places, widths = at[todo[:, c]], sizes[todo[:, c]]
            rows = train, test
            if getattr(classifier.method, "unprocessed", False):
                rows = self.unprocessed(train, genes)
            if not (classifier.serves_all_sizes and self.classify(c, *rows, places, widths)):
                # One size at a time, so that a failure at one size does not fail the others.
                for place, width in zip(places[:, None], widths[:, None], strict=True):
                    self.classify(c, *rows, place, width)

    def unprocessed(self, train: Training, genes: Indices | None) -> tuple[Training, Matrix]:
        """The training and test rows of these genes, or of all, as they were read."""
        expression, order = self.as_read
        X = expression[order] if genes is None else expression[np.ix_(order, genes)]
        n = len(train.y)
        return Training(X[:n], train.samples, train.seed), X[n:]

    def classify(self, c: int, train: Training, test: Matrix, at: Indices, sizes: Indices) -> bool:
        """Fill in one classifier's cells. False means: it failed, so try each size by itself."""
        if len(at) == 0:
            return True
        classifier = self.task.classifiers[c]
        if not classifier.serves_all_sizes and sizes[0] < test.shape[1]:
            train, test = train.genes(np.arange(sizes[0])), test[:, : sizes[0]].copy()
        try:
            labels, scores = self.call(_classify, classifier.method, train, test, sizes)
        except Exception as error:
            if len(at) > 1:
                return False
            self.fail(f"classifier {classifier.label}", error, at.tolist(), c)
            return True
        # A slice is several times quicker, and the sizes are apart only in a widened grid.
        cells = slice(at[0], at[-1] + 1) if at[-1] - at[0] < len(at) else at
        self.predicted[cells, c], self.scores[cells, c] = labels, scores
        self.seconds[cells, c] += self.lap() / len(at)
        return True

    def call(self, function: Callable[..., Any], method: Any, *args: Any) -> Any:
        if isinstance(method, Sealed):
            return self.task.sandbox.call(self.fold.seed, function, method, *args)
        return function(method, *args)

    def fail(self, culprit: str, error: Exception, at: list[int], c: int | None = None) -> None:
        classifiers = list(range(len(self.task.classifiers))) if c is None else [c]
        self.status[np.ix_(at, classifiers)] = Status.FAILED
        self.result.failures.append(Failure(culprit, reason(error), self.number, at, classifiers))
        self.lap()

    def lap(self) -> float:
        before, self.clock = self.clock, perf_counter()
        return self.clock - before


def _classify(classifier: Classifier, train: Training, test: Matrix, sizes: Indices) -> Prediction:
    """Run a classifier, and refuse an answer that breaks the contract."""
    if isinstance(classifier, PrefixClassifier):
        labels, scores = map(by_position, classifier.classify_prefixes(train, test, sizes))
    else:
        labels, scores = map(by_position, classifier.classify(train, test))
        labels, scores = np.array([labels]), np.array([scores])
    if classifier.foreign:
        n_classes = len(train.counts)
        if labels.size != len(sizes) * len(test) or not np.isin(labels, range(n_classes)).all():
            raise ValueError("did not predict one of the training classes for each test row")
        shape = (len(sizes), len(test))
        return Prediction(labels.reshape(shape), scores.reshape(*shape, n_classes))
    return Prediction(labels, scores)


_kept: dict[int, Data] = {}


def run_with_kept_data(task: Callable[[Data], Any], name: int, data: Data | None) -> Any:
    """Run in a child, which keeps the last data set that it was sent. None asks for another."""
    if data is not None:
        _kept.clear()
        _kept[name] = data
    return task(_kept[name]) if name in _kept else None
