"""Tiles: regions of the cube that a worker fills from the cache, each in bounded memory.

A tile is made of whole chunks, so no chunk has two writers.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Bytes, Indices, Mask
from gridrun.core.folds import Splits
from gridrun.core.outcome import Outcome
from gridrun.grid.chores import Chore
from gridrun.store.box import Box
from gridrun.store.cells import UNLISTED, Status
from gridrun.store.cube import Region, write_region

TILE_BYTES = 2**24
NONE = -1  # in an array of positions
_SECONDS_A_TILE, _SECONDS_A_BYTE = 0.01, 4e-9
_THREADS = 3  # copying and compressing free the GIL


class Tiling(NamedTuple):
    lengths: Mapping[str, int]
    steps: dict[str, int]
    n_bytes: float  # of one tile

    @classmethod
    def of(cls, lengths: Mapping[str, int], n_bytes: float, **most: int) -> "Tiling":
        """Cut the axes in their order, until a tile fits. `n_bytes` is for one place on them."""
        steps = {axis: min(length, most.get(axis, length)) for axis, length in lengths.items()}
        for axis, length in lengths.items():
            fits = TILE_BYTES * steps[axis] // (n_bytes * math.prod(steps.values()))
            n_tiles = math.ceil(length / min(max(fits, 1), steps[axis]))
            steps[axis] = math.ceil(length / n_tiles)  # even, as the last chunk is padded
        return cls(lengths, steps, n_bytes * math.prod(steps.values()))

    def chore(self, call: Callable[[], Any]) -> Chore:
        return Chore(call, _SECONDS_A_TILE + _SECONDS_A_BYTE * self.n_bytes, threads=_THREADS)

    def regions(self) -> Iterator[dict[str, slice]]:
        """The first axis changes fastest."""
        cuts = {
            axis: [slice(at, min(at + step, self.lengths[axis])) for at in starts]
            for axis, step in reversed(self.steps.items())
            for starts in [range(0, self.lengths[axis], step)]
        }
        return (dict(zip(cuts, slices, strict=True)) for slices in product(*cuts.values()))


@dataclass(frozen=True, eq=False)
class Patch:
    """One block's share of a tile of the root."""

    box: Box
    weights: Indices  # the sizes that share each selection's time; 0 where it does not apply
    usable: Mask  # by classifier
    failed: Bytes  # the packed mask, or nothing
    n_genes: int
    informative: Indices | None


def root_fills(measures: Sequence[str], simulated: bool) -> dict[str, np.generic]:
    """The root's variables, each with its value where there is no result."""
    fills: dict[str, np.generic] = dict.fromkeys(measures, np.float64(np.nan))
    fills |= {"n_genes": np.int32(0), "seconds": np.float32(np.nan)}
    fills |= {"status": np.int8(Status.SKIPPED)}
    return fills | ({"n_recovered": np.float32(np.nan)} if simulated else {})


def write_root(
    draft: Path, region: Region, patches: Sequence[Patch], measures: Sequence[str], simulated: bool
) -> None:
    shape = (len(patches), *patches[0].box.shape[:2], _length(region["fold"]))
    tile = {name: np.full(shape, fill) for name, fill in root_fills(measures, simulated).items()}
    for number, patch in enumerate(patches):
        box = patch.box  # which may have fewer folds than the cube
        own = {name: values[number, ..., : box.shape[2]] for name, values in tile.items()}
        metrics = np.full((*box.shape, len(measures)), np.nan)
        done = box.read(metrics=metrics, seconds=own["seconds"], n_selected=own["n_genes"])
        for name, values in zip(measures, np.moveaxis(metrics, -1, 0), strict=True):
            own[name][:] = values
        own["seconds"] /= np.maximum(patch.weights, 1)[:, None, None]
        own["n_genes"][own["n_genes"] == UNLISTED] = patch.n_genes
        own["status"][(patch.weights > 0)[:, None] & patch.usable] = Status.PENDING
        if len(patch.failed):
            failed = np.unpackbits(patch.failed, count=done.size).reshape(done.shape)
            own["status"][failed.view(bool)] = Status.FAILED
        own["status"][done] = Status.DONE
        if patch.informative is not None:
            np.copyto(own["n_recovered"], _n_recovered(patch)[:, None], where=done)
    write_region(draft, "", region, tile)


def _n_recovered(patch: Patch) -> np.ndarray:
    """Selections × folds. One that lists no genes keeps them all."""
    is_informative = np.isin(np.arange(patch.n_genes + 1), patch.informative)  # type: ignore[arg-type]
    counts = np.full(patch.box.shape[::2], is_informative.sum(), np.float32)
    for selection, folds, genes in patch.box.genes():
        counts[selection, folds] = np.count_nonzero(is_informative[genes], axis=1)
    return counts


def write_selected(draft: Path, group: str, region: Region, box: Box, depth: int) -> None:
    selected = np.full((box.shape[0], _length(region["fold"]), depth), NONE, np.int32)
    for selection, folds, genes in box.genes():
        selected[selection, folds, : genes.shape[1]] = genes
    write_region(draft, group, region, {"selected": selected})


def out_of_fold(box: Box, splits: Splits, outcome: Outcome, *names: str) -> dict[str, np.ndarray]:
    """Selections × classifiers × repeats × samples (× scores), of `predicted` or `score`.

    `splits` are the box's folds, and make whole repeats. `n_selected` comes by fold.
    """
    n_test = int(splits.n_tested.max())
    # A last row, which no fold has, stands for the samples that a repeat does not test.
    shape, read = (*box.shape, n_test + 1), {"n_selected": np.full(box.shape, NONE, np.int32)}
    if "predicted" in names:
        read["predicted"] = np.full(shape, NONE, np.int16)
    if "score" in names:
        read["scores"] = np.full((*shape, outcome.n_scores), np.nan)
    box.read(**{name: v[:, :, :, :n_test] if v.ndim > 3 else v for name, v in read.items()})

    places = np.full(splits.test_fold.shape, n_test)
    for number, fold in enumerate(splits):
        start = number * (n_test + 1)
        places[fold.repeat - splits.repeats[0], fold.test] = range(start, start + len(fold.test))
    for name in names:
        values = read.pop("scores" if name == "score" else name)
        read[name] = values.reshape(*shape[:2], -1, *values.shape[4:]).take(places, axis=2)
    return read


def _length(span: slice) -> int:
    return span.stop - span.start
