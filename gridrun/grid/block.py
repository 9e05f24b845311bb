"""A block: the cells of one data set under one preprocessing, which share a folder in the cache."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.core.errors import some
from gridrun.core.folds import Splits
from gridrun.core.method import Method
from gridrun.core.samples import Samples
from gridrun.core.training import GeneNames
from gridrun.data.audit import audit
from gridrun.data.confounders import Confounder, find_confounders
from gridrun.data.covariates import as_columns, covariate_levels
from gridrun.data.dataset import Dataset
from gridrun.data.groups import inseparable
from gridrun.grid.auto import auto_steps, why_not_aligned
from gridrun.grid.fingerprint import fingerprint
from gridrun.grid.sealed import Sealed
from gridrun.grid.spec import Grid
from gridrun.grid.splits import External, LeavePairOut, make_folds, small_class_note
from gridrun.grid.task import Data, Entry, Selection, Task, blank_cells
from gridrun.grid.tiles import out_of_fold
from gridrun.metrics.base import Metric
from gridrun.metrics.trials import Trials
from gridrun.preprocess.auto import Steps, as_typed
from gridrun.preprocess.pipeline import Pipeline
from gridrun.selectors.base import AllGenes
from gridrun.selectors.signature import Signature
from gridrun.store.box import Box
from gridrun.store.cells import Status
from gridrun.store.cube import Region
from gridrun.store.ledger import Ledger

SKIPPED = -1
_REPEATS_CHECKED = 200  # for whether the metric suits the folds


@dataclass(frozen=True, eq=False)
class Study:
    """A data set, audited and split."""

    label: str
    dataset: Dataset
    data: Data
    digest: int  # of the values, labels and groups: samples' and genes' names change nothing
    folds: Splits
    auto: Steps  # what `preprocess=auto` stands for here, if the grid has it
    notes: list[str]
    cautions: list[str]  # what casts doubt on the results
    confounders: list[Confounder]

    @classmethod
    def of(cls, label: str, grid: Grid) -> "Study":
        dataset = grid.datasets[label]
        covariates = as_columns(dataset.sheet, covariate_levels(dataset))
        samples = Samples(dataset.outcome, inseparable(dataset), dataset.cohort, covariates)
        grouped = dataset.groups is not None
        folds = make_folds(grid.cv, samples, grid.seed, dataset.name, grouped)
        symbols = dataset.genes if dataset.symbols is None else dataset.symbols
        named = any(map(_needs_names, grid.selectors.values()))
        names = GeneNames(dataset.genes, symbols) if named else None
        data = Data(dataset.expression, samples, dataset.redraw, names)
        digest = fingerprint(dataset.expression, *samples.identity(), dataset.redraw is not None)
        auto, notes = Steps(), list(dataset.notes)
        if any(pipeline.is_auto for pipeline in grid.preprocess.values()):
            auto, scale = auto_steps(dataset, isinstance(grid.cv, External))
            notes.append(f"Scale: {scale}. Steps: {as_typed(auto)}")
        if small_class := small_class_note(grid.cv, samples, grouped):
            notes.append(small_class)
        if isinstance(grid.cv, LeavePairOut):
            notes.append("Each fold tests every class (cv=lpo): one sample alone has no AUC.")
        confounders = find_confounders(dataset, samples.groups)
        study = cls(label, dataset, data, digest, folds, auto, notes, audit(dataset), confounders)
        study._note_signatures(grid)
        study.trials(grid.metric, _REPEATS_CHECKED).check(label)
        return study

    def _note_signatures(self, grid: Grid) -> None:
        for label, selector in grid.selectors.items():
            if isinstance(selector, Signature) and self.data.names:
                columns, lacking, notes = selector.find(self.data.names)
                self.notes.extend(f"{label}: {note}" for note in notes)
                if lacking and len(columns):
                    self.cautions.append(
                        f"{len(lacking):,} of the {len(selector.genes):,} genes of {label} were "
                        f"not found, and are left out: {some(lacking, 50)}."
                    )

    def trials(self, metric: Metric, n_repeats: int | None = None) -> Trials:
        redrawn = self.data.redraw is not None
        return Trials(metric, self.data.samples, self.folds.test_fold[:n_repeats], redrawn)

    @property
    def n_repeats(self) -> int:
        return len(self.folds.test_fold)

    @property
    def group(self) -> str:
        """Its place in the cube."""
        return f"datasets/{self.label}"

    @property
    def prediction_bytes(self) -> int:
        """Of one sample's predicted class and scores."""
        return 2 + 8 * self.data.samples.outcome.n_scores


def _needs_names(method: Method) -> bool:
    return any(part.needs_names for part in method.components())


class Block:
    def __init__(
        self,
        study: Study,
        preprocess: str,
        grid: Grid,
        selectors: Mapping[str, Entry],
        classifiers: Mapping[str, Entry],
        cache: Path,
    ) -> None:
        self.study, self.preprocess = study, preprocess
        self.skips: list[str] = []  # why cells do not apply
        expression = study.data.expression
        self.pipeline: Pipeline = grid.preprocess[preprocess]
        if self.pipeline.is_auto:
            self.pipeline = self.pipeline.with_auto(study.auto)
        self._lowest = float(expression.min())
        if np.isnan(self._lowest):
            self.pipeline = self.pipeline.filling_gaps()
            self._lowest = float(np.nanmin(expression))
        # `Task` is in the key so that a change to the code that computes cells renews the cache.
        self.key = f"{fingerprint(study.digest, self.pipeline, Task):016x}"
        self.folder = cache.absolute() / self.key
        self.sent_pipeline = Sealed.of(self.pipeline) if self.pipeline.has_plugin else self.pipeline

        usable = True
        for step in self.pipeline.steps:
            usable = usable and self._applies(f"preprocess {preprocess}", step)
            self._lowest = step.lowest(self._lowest)
        checkable = self.pipeline.goes_by_cohort and not self.pipeline.has_plugin
        if usable and checkable and isinstance(grid.cv, External):
            if why := why_not_aligned(self.pipeline, study.dataset, study.data.samples):
                self.skips.append(f"preprocess {preprocess} cannot take the external cohort. {why}")
            usable = not why

        self.classifiers = list(classifiers.values())
        methods = grid.classifiers.items()
        applies = [usable and self._applies(f"classifier {name}", c) for name, c in methods]
        self.usable_classifiers: Mask = np.array(applies)

        # Sizes that come to the same number of genes are one selection, computed once.
        self.selections: list[Selection] = []
        counts = grid.sizes.counts(expression.shape[1])
        self.positions: Indices = np.full((len(selectors), len(counts)), SKIPPED)  # in `selections`
        for row, (name, selector) in zip(self.positions, grid.selectors.items(), strict=True):
            if usable and self._applies(f"selector {name}", selector):
                entry = selectors[name]
                if _needs_names(selector):  # then they are part of its cells' key
                    entry = replace(entry, key=fingerprint(entry.key, study.data.names))
                self._add(entry, self._counts(name, selector, np.array(counts)), row)

    def _counts(self, label: str, selector: Method, usual: Indices) -> Indices | None:
        """How many genes to ask for at each size. None keeps them all, and 0 skips the size."""
        if not (isinstance(selector, Signature) and (names := self.study.data.names)):
            return None if isinstance(selector, AllGenes) else usual
        if not (n_found := len(selector.find(names).columns)):
            self.skips.append(
                f"selector {label} names no gene of {self.study.label} ({some(names.symbols, 3)}). "
                "Set selector.genes to their names, or to a text or GMT file."
            )
        return np.full(len(usual), n_found)

    def _applies(self, name: str, method: Method) -> bool:
        parts = list(method.components())
        limit = min(part.max_samples for part in parts)
        n_train = len(self.study.data.samples) - int(self.study.folds.n_tested.min())
        picky = [part for part in parts if part.needs_non_negative and self._lowest < 0]
        outcome, label = self.study.data.samples.outcome, self.study.label
        if not method.takes(type(outcome)):
            why = f"does not take {outcome.noun}, which {label} has"
        elif getattr(method, "unprocessed", False) and self.study.dataset.covariates:
            why = f"compares genes as they were read, so it takes no covariates, which {label} has"
        elif picky:
            where = f"{label} has negative ones with preprocess={self.preprocess}"
            why = f"needs non-negative values, and {where}: {picky[0].remedy}"
        elif n_train > limit:
            why = f"takes at most {limit:,} training samples, and {label} has {n_train:,}"
        else:
            return True
        self.skips.append(f"{name} {why}.")
        return False

    def _add(self, selector: Entry, counts: Indices | None, positions: Indices) -> None:
        if counts is None:
            positions[:] = len(self.selections)
            self.selections.append(Selection(selector, None, selector.key))
            return
        n_genes = self.study.data.expression.shape[1]
        if counts.max() > n_genes:
            k = counts[counts > n_genes].min()
            self.skips.append(f"k={k} is more than the {n_genes} genes of {self.study.label}.")
        for size in np.unique(counts[(counts > 0) & (counts <= n_genes)]).tolist():
            positions[counts == size] = len(self.selections)
            self.selections.append(Selection(selector, size, fingerprint(selector.key, size)))

    @cached_property
    def ledger(self) -> Ledger:
        keys = ([item.key for item in axis] for axis in (self.selections, self.classifiers))
        axes = [self.study.folds.keys, *(np.array(axis, np.uint64) for axis in keys)]
        # How many of the grid's (selector, size) pairs each selection stands for
        weights = np.bincount(self.positions[self.positions != SKIPPED], minlength=len(axes[1]))
        return Ledger(self.folder, axes, weights, self.usable_classifiers)

    def counts(self, status: Status) -> Indices:
        """Selectors × sizes × classifiers: how many folds have this status."""
        skipped = len(self.study.folds) * (status == Status.SKIPPED)
        counts = np.pad(self.ledger.counts(status), [(0, 1), (0, 0)], constant_values=skipped)
        return counts[self.positions]

    def box(self, folds: Indices, region: Region) -> Box:
        """The cells of a region's selectors and sizes, with a selection for each pair."""
        return self.ledger.box(folds, self.positions[region["selector"], region["size"]].ravel())

    def predictions(self, metric: Metric, selection: int) -> np.ndarray:
        """What the metric needs, as classifiers × repeats × samples (× classes), from the cache."""
        folds, outcome = self.study.folds, self.study.data.samples.outcome
        box = self.ledger.box(folds.numbers, np.array([selection]))
        return out_of_fold(box, folds, outcome, metric.needs)[metric.needs][0]

    def fold_bytes(self, selections: list[int]) -> int:
        """The size of these selections' results in one fold."""
        longest = self.study.folds[int(self.study.folds.n_tested.argmax())]
        chosen = [self.selections[selection] for selection in selections]
        cells = blank_cells([longest], chosen, self.classifiers, self.study.data)
        return sum(array.nbytes for array in vars(cells).values())
