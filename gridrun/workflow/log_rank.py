"""The log-rank statistic of cross-validated risk groups, with the survival times shuffled.

Times are shuffled within the folds of the first repeat. So the folds stay as they were dealt, and
each is preprocessed only once, which costs far less than a grid for each shuffle.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gridrun.analysis.results import Results
from gridrun.analysis.survival import are_high, fold_blocks, log_rank
from gridrun.cluster.base import Workers, one_blas_thread
from gridrun.cluster.batching import fold_seconds
from gridrun.core.samples import Samples
from gridrun.grid.block import Block
from gridrun.grid.chores import MOST_BYTES_SENT, in_batches
from gridrun.grid.plan import Plan
from gridrun.grid.task import Data, Task

_FEWEST, _MOST = 19, 99  # shuffles, unless a number is asked for
_SECONDS, _MOST_SECONDS = 10, 60  # estimated from the methods' `cost`, so the same on any machine
_WORTH_SHARING = 2  # seconds


def shuffled_log_ranks(
    plan: Plan, results: Results, workers: Workers, asked: int
) -> dict[str, Any]:
    """The highest statistic among the candidates in each shuffle, which allows for the choice."""
    blocks = [block for block in plan.blocks if block.study.label == results.name]
    study, is_candidate = blocks[0].study, np.isin(range(results.scores.size), results.candidates)
    folds = list(study.folds.of_repeats(slice(1)))
    tasks, seconds = [], 0.0
    for block, wanted in zip(blocks, np.split(is_candidate, len(blocks)), strict=True):
        if (todo := _cells(block, wanted)).any():
            shape = (len(folds), *todo.shape)
            methods = block.sent_pipeline, folds, block.selections, block.classifiers
            tasks.append(Task(*methods, np.broadcast_to(todo, shape), {}, workers.sandbox))
            seconds += len(folds) * fold_seconds(block, plan.grid) @ todo.mean(axis=1)
    if not asked and _FEWEST * seconds > _MOST_SECONDS:
        return {}

    samples, numbers = study.data.samples, study.folds.test_fold[0]
    places, tested = fold_blocks(samples, numbers), numbers >= 0
    random = np.random.default_rng([plan.grid.seed, study.digest])
    shuffles = [
        replace(samples, outcome=replace(samples, cohort=places).shuffled(random).outcome)
        for _ in range(asked or int(np.clip(_SECONDS / seconds, _FEWEST, _MOST)))
    ]
    risks_of = partial(_risks, tasks, study.data)
    if len(shuffles) * seconds > _WORTH_SHARING and study.data.expression.nbytes < MOST_BYTES_SENT:
        risks = np.vstack(
            in_batches(workers, shuffles, lambda some: partial(risks_of, some), seconds)
        )
    else:
        with one_blas_thread:  # on such small fits, more threads only wait for each other
            risks = risks_of(shuffles)
    highest = [
        log_rank(shuffle.take(tested), are_high(own, places)[:, tested]).max()
        for shuffle, own in zip(shuffles, risks, strict=True)
    ]
    return {"log_ranks": np.round(highest, 9).tolist()}


def _risks(tasks: list[Task], data: Data, shuffles: Sequence[Samples]) -> np.ndarray:
    return np.hstack([task.scores_with(data, shuffles)[..., 0] for task in tasks])


def _cells(block: Block, wanted: np.ndarray) -> np.ndarray:
    """Selections × classifiers, from a mask of the block's configurations."""
    todo = np.zeros((len(block.selections), len(block.classifiers)), bool)
    pairs, classifiers = np.nonzero(wanted.reshape(block.positions.size, -1))
    todo[block.positions.ravel()[pairs], classifiers] = True
    return todo
