"""Roughly how many bytes the parts of a run take. None of them holds all results."""

from gridrun.classifiers.svm import LinearSvm
from gridrun.classifiers.svm_rbf import RbfSvm
from gridrun.grid.block import Block, Study
from gridrun.grid.spec import Grid
from gridrun.grid.tiles import TILE_BYTES
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.kernels.smo import most_rows
from gridrun.preprocess.scaling import MinMax

_QUICK = 5  # the `cost` up to which most selectors read the rows without copying them
_COPIES_OF_PANEL = 4
_COPIES_OF_TILE = 3.5
_FOLD_BYTES, _SELECTION_BYTES, _CONFIGURATION_BYTES = 100, 200, 200
_DRAWING_BYTES = 100e6
_SHUFFLING_BYTES = 800  # for each class and gene, in the q-values


def study_bytes(study: Study) -> float:
    folds = study.folds
    return study.data.expression.nbytes + folds.test_fold.nbytes + _FOLD_BYTES * len(folds)


def block_bytes(block: Block) -> float:
    """Its selections, and a few bits for each cell."""
    per_selection = _SELECTION_BYTES + len(block.classifiers) * len(block.study.folds) / 2
    return len(block.selections) * per_selection


def tile_bytes(blocks: list[Block], workers: int) -> float:
    """What the workers hold as they write the cube. The process keeps most of it afterwards."""
    sizes = [
        _n_configurations(b) * b.study.folds.test_fold.size * b.study.prediction_bytes
        for b in blocks
    ]
    return _COPIES_OF_TILE * min(workers * min(TILE_BYTES, 2 * max(sizes)), 2 * sum(sizes))


def fold_bytes(block: Block, grid: Grid) -> float:
    """One worker's: the fold's rows, the panel, and what the methods make of them."""
    table = block.study.data.expression
    n_test = int(block.study.folds.n_tested.min())
    selectors = (part for one in grid.selectors.values() for part in one.components())
    if block.pipeline.goes_by_cohort or any(part.cost > _QUICK for part in selectors):
        rows = 2.5 * len(table)
    else:  # under `minmax` alone, only the test rows are written out
        rows = n_test if list(map(type, block.pipeline.steps)) == [MinMax] else len(table)
    widest = max((selection.size or table.shape[1] for selection in block.selections), default=0)
    values = rows * table.shape[1] + _COPIES_OF_PANEL * len(table) * widest

    parts = (part for one in grid.classifiers.values() for part in one.components())
    if any(isinstance(part, LinearSvm | RbfSvm) for part in parts):
        n_train, n_classes = len(table) - n_test, block.study.data.samples.outcome.n_scores
        most = max(MAX_SAMPLES, most_rows(widest))
        at_once = n_train if n_train <= MAX_SAMPLES else min(2 * n_train / n_classes, most)
        values += 3 * at_once**2
    return table.itemsize * values


def report_bytes(block: Block) -> float:
    """A standardised copy of the table, and room to work on it."""
    study = block.study
    table, n_classes = study.data.expression, study.data.samples.outcome.n_scores
    genes = 1.2 * table.nbytes + _SHUFFLING_BYTES * n_classes * table.shape[1]
    return _DRAWING_BYTES + genes + _CONFIGURATION_BYTES * _n_configurations(block)


def _n_configurations(block: Block) -> int:
    return block.positions.size * len(block.classifiers)
