"""Each configuration's pooled score, from tiles of predictions that stay on the workers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Matrix
from gridrun.core.folds import Splits
from gridrun.core.samples import Samples
from gridrun.grid.block import Block
from gridrun.grid.chores import Chore
from gridrun.grid.tiles import Tiling, out_of_fold
from gridrun.metrics.base import Metric
from gridrun.metrics.trials import Trials
from gridrun.store.box import Box
from gridrun.store.cells import Status
from gridrun.store.cube import Region, write_region

MOST_SELECTORS = 16  # in a tile, since each has a chunk of its own


class _Judge(NamedTuple):
    metric: Metric
    samples: Samples
    redrawn: bool
    by_sample: bool  # sums for each sample are wanted, and not scores


class Tally:
    """One block's selectors × sizes (× classifiers), once its `chores` are done.

    Where the repeats take several tiles, a metric that `averages` is pooled by sample. Any other
    gets the mean of the tiles' scores, which for a metric within folds is all but the same.
    """

    def __init__(self, block: Block, metric: Metric) -> None:
        self.block, study = block, block.study
        self.tiling = prediction_tiling(block)
        redrawn, cut = study.data.redraw is not None, self.tiling.steps["repeat"] < study.n_repeats
        by_sample = cut and metric.averages and not redrawn
        self._judge = _Judge(metric, study.data.samples, redrawn, by_sample)
        self._scores = np.zeros((*block.positions.shape, len(block.classifiers)))
        self._genes = np.zeros((2, *block.positions.shape))  # their sum, and the folds summed
        self._open: dict[tuple[int, int], tuple[int, np.ndarray]] = {}  # repeats so far, and sums

    @property
    def scores(self) -> np.ndarray:
        """NaN where a fold is not done."""
        done = self.block.counts(Status.DONE) == len(self.block.study.folds)
        return np.where(done, self._scores.round(12), np.nan)

    @property
    def n_genes(self) -> Matrix:
        """The mean over the folds that have a result. NaN where none has, or all genes are kept."""
        return self._genes[0] / np.where(self._genes[1], self._genes[1], np.nan)

    def chores(self, draft: Path | None = None, place: Region | None = None) -> Iterator[Chore]:
        """With a `draft`, they also write the predictions, at this `place` in the group."""
        study = self.block.study
        for region in self.tiling.regions():
            splits = study.folds.of_repeats(region["repeat"])
            box = self.block.box(splits.numbers, region)
            at = {**region, **(place or {})}
            write = partial(write_region, draft, study.group, at) if draft else None
            call = partial(_score, box, splits, self._judge, write)
            yield self.tiling.chore(call)._replace(then=partial(self._add, region))

    def _add(self, region: Region, found: tuple[np.ndarray, np.ndarray]) -> None:
        study, at, (values, genes) = self.block.study, (region["selector"], region["size"]), found
        n_repeats = region["repeat"].stop - region["repeat"].start
        self._genes[:, *at] += genes.reshape(self._genes[:, *at].shape)
        scores = self._scores[at]
        if not self._judge.by_sample:
            scores += values.reshape(scores.shape) * (n_repeats / study.n_repeats)
            return
        n_before, before = self._open.pop(corner := (at[0].start, at[1].start), (0, 0))
        if n_before + n_repeats < study.n_repeats:
            self._open[corner] = n_before + n_repeats, before + values
        else:
            trials = study.trials(self._judge.metric)
            scores[:] = trials.score(trials.mean(before + values)).reshape(scores.shape)


def prediction_tiling(block: Block) -> Tiling:
    study, (n_selectors, n_sizes) = block.study, block.positions.shape
    lengths = {"repeat": study.n_repeats, "selector": n_selectors, "size": n_sizes}
    each = len(block.classifiers) * len(study.data.samples) * study.prediction_bytes
    return Tiling.of(lengths, each, selector=MOST_SELECTORS)


def _score(
    box: Box, splits: Splits, judge: _Judge, write: "partial[None] | None"
) -> tuple[np.ndarray, np.ndarray]:
    names = judge.samples.outcome.outputs if write else (judge.metric.needs,)
    tile = out_of_fold(box, splits, judge.samples.outcome, *names)
    counts = tile.pop("n_selected").max(axis=1)
    if write:
        write(tile)
    needed = tile[judge.metric.needs]
    trials = Trials(judge.metric, judge.samples, splits.test_fold, judge.redrawn)
    rows = needed.reshape(-1, *needed.shape[2:])
    values = trials.sums(rows) if judge.by_sample else trials.score(trials.summarise(rows))
    return values, np.array([counts.clip(0).sum(axis=1), (counts >= 0).sum(axis=1)])
