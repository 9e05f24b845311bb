"""What has become of a block's cells, and which parts hold them. It keeps no results."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from gridrun.arrays import Bytes, Indices, Mask
from gridrun.store.box import Box, Lookup, Positions
from gridrun.store.cache import read_parts
from gridrun.store.cells import AXES, Keys, Status


class Ledger:
    """A cell takes one bit for done and one for failed, packed along the folds.

    Positions are along folds, selections and classifiers, as in `Cells`.
    """

    def __init__(self, folder: Path, axes: Sequence[Keys], weights: Indices, usable: Mask) -> None:
        """`weights` is the cells that a selection stands for, and `usable` is by classifier."""
        self.folder, self.axes, self.weights, self.usable = folder, tuple(axes), weights, usable
        self._every_fold = np.packbits(np.ones(len(axes[0]), bool), bitorder="little")
        shape = (len(weights), len(usable), len(self._every_fold))
        self._done, self._failed = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        self._parts: dict[str, tuple[int, ...]] = {}  # each one's range of folds and selections
        self.depth = 0  # the most genes that a selection kept
        self.has_failures = False

    def layout(self) -> dict[str, Any]:
        """Which cells these are, as plain values."""
        axes = [keys.astype("<u8").tobytes().hex() for keys in self.axes]
        return {"axes": axes, "weights": self.weights.tolist(), "usable": self.usable.tolist()}

    @classmethod
    def of(cls, folder: Path, layout: Mapping[str, Any]) -> Self:
        axes = [np.frombuffer(bytes.fromhex(keys), "<u8") for keys in layout["axes"]]
        return cls(folder, axes, np.array(layout["weights"], np.int64), np.array(layout["usable"]))

    def restore(self, thoroughly: bool = False) -> None:
        """Find what the cache has now. `thoroughly` reads whole parts, to find any damage."""
        lookup = Lookup(self.axes)

        def enter(name: str, part: Mapping[str, np.ndarray]) -> None:
            ours, theirs = lookup.match(part)
            if len(ours[0]) and len(ours[1]):
                depth = part["n_selected"][np.ix_(*theirs[:2])].max()
                self.add(name, ours, part["status"][np.ix_(*theirs)] == Status.DONE, int(depth))

        self._done[:], self._parts = 0, {}
        vars(self).pop("_index", None)
        read_parts(self.folder, () if thoroughly else (*AXES, "status", "n_selected"), enter)

    def add(self, part: str, at: Positions, done: Mask, depth: int) -> None:
        folds, selections, classifiers = at
        columns, column = np.unique(folds // 8, return_inverse=True)
        window = np.zeros((len(selections), len(classifiers), 8 * len(columns)), bool)
        window[..., 8 * column + folds % 8] = done.transpose(1, 2, 0)
        packed = np.packbits(window, axis=2, bitorder="little")
        self._done[np.ix_(selections, classifiers, columns)] |= packed
        self._parts[part] = (folds.min(), folds.max(), selections.min(), selections.max())
        self.depth = max(self.depth, depth)
        vars(self).pop("_index", None)

    def fail(self, fold: int, selections: Sequence[int], classifiers: Sequence[int]) -> int:
        """Mark the pending ones as failed, and return how many cells of the grid that is."""
        at, bit = np.ix_(selections, classifiers), np.uint8(1 << fold % 8)
        done, failed = self._done[..., fold // 8], self._failed[..., fold // 8]
        newly = ~(done[at] | failed[at]) & (bit * self.usable[at[1]])
        failed[at] |= newly
        self.has_failures = True
        return int(np.count_nonzero(newly, axis=1) @ self.weights[at[0][:, 0]])

    def counts(self, status: Status) -> Indices:
        """Selections × classifiers: how many folds have this status."""
        return np.bitwise_count(self._bits(status)).sum(axis=2, dtype=np.int64)

    def count(self, status: Status) -> int:
        return int(self.counts(status).sum(axis=1) @ self.weights)

    def mask(self, status: Status, folds: Indices, selections: Indices) -> Mask:
        """Selections × classifiers × folds."""
        columns, column = np.unique(folds // 8, return_inverse=True)
        bits = np.unpackbits(self._bits(status, selections, columns), axis=2, bitorder="little")
        return bits.take(8 * column + folds % 8, axis=2).view(bool)

    def n_folds_left(self) -> Indices:
        """For each selection, the folds in which any classifier is pending."""
        left = np.bitwise_or.reduce(self._bits(Status.PENDING), axis=1)
        return np.bitwise_count(left).sum(axis=1, dtype=np.int64)

    def folds_left(self, selections: Indices) -> Indices:
        left = np.bitwise_or.reduce(self._bits(Status.PENDING, selections), axis=(0, 1))
        return np.flatnonzero(np.unpackbits(left, bitorder="little"))

    def box(self, folds: Indices, selections: Indices) -> Box:
        """These cells, for any process to read. A selection of -1 is one that no part has."""
        keys, real, parts = np.zeros(len(selections), np.uint64), selections[selections >= 0], []
        keys[selections >= 0] = self.axes[1][real]
        if len(folds) and len(real) and self._parts:
            names, (first, last, lowest, highest) = self._index
            near = (first <= folds.max()) & (last >= folds.min())
            parts = names[near & (lowest <= real.max()) & (highest >= real.min())].tolist()
        return Box(self.folder, (self.axes[0][folds], keys, self.axes[2]), parts)

    @cached_property
    def _index(self) -> tuple[np.ndarray, Indices]:
        return np.array(list(self._parts), object), np.array(list(self._parts.values())).T

    def _bits(
        self, status: Status, selections: Indices | None = None, columns: Indices | None = None
    ) -> Bytes:
        done, failed, every = self._done, self._failed, self._every_fold
        if selections is not None:
            columns = np.arange(len(every)) if columns is None else columns
            at = np.ix_(selections, np.arange(len(self.usable)), columns)
            done, failed, every = done[at], failed[at], every[columns]
        usable = self.usable[:, None] * every
        if status == Status.SKIPPED:
            return np.broadcast_to(every & ~usable, done.shape)
        if status == Status.DONE:
            return done & usable
        return ~done & usable & (failed if status == Status.FAILED else ~failed)
