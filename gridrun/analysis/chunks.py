"""Reading configurations from a cube chunk by chunk, so that its size does not matter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import xarray as xr

from gridrun.arrays import Indices

BATCH_BYTES = 2**24

Spans = Iterator[tuple[int, np.ndarray]]  # where each begins, and configurations × its stretch


class Chunked:
    """A stored variable as configurations × folds or repeats (× the rest)."""

    def __init__(self, stored: xr.DataArray, positions: Sequence[Indices], length: int) -> None:
        """`positions` are the places of our labels on its first axes. The next has `length`."""
        self.variable, self.positions, self.length = stored.variable, positions, length
        chunks = stored.encoding["preferred_chunks"]
        *self.chunks, self.step = (chunks[dim] for dim in stored.dims[: len(positions) + 1])

    def groups(self, numbers: Indices, most: int | None = None) -> Iterator[tuple[Indices, Spans]]:
        """Those of `numbers` that share chunks, by position, with their first `most` values."""
        at = np.unravel_index(numbers, [len(axis) for axis in self.positions])
        stored = np.array([axis[i] for axis, i in zip(self.positions, at, strict=True)])
        chunk = np.ravel_multi_index(
            tuple(stored // np.c_[self.chunks]), self.variable.shape[: len(at)]
        )
        order = chunk.argsort(kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(chunk[order])) + 1):
            if len(rows):
                yield rows, self._spans(stored[:, rows], min(self.length, most or self.length))

    def read(self, numbers: Indices | list[int], most: int | None = None) -> np.ndarray:
        rest = self.variable.shape[len(self.positions) + 1 :]
        shape = len(numbers), min(self.length, most or self.length), *rest
        out = np.empty(shape, self.variable.dtype)
        for rows, spans in self.groups(np.asarray(numbers), most):
            for first, values in spans:
                out[rows, first : first + values.shape[1]] = values
        return out

    def total(self, numbers: Indices, of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """For each configuration, the sum of what `of` makes of each stretch."""
        parts = [(rows, sum(of(v) for _, v in spans)) for rows, spans in self.groups(numbers)]
        return in_order(parts)

    def _spans(self, stored: Indices, length: int) -> Spans:
        low, high = stored.min(axis=1), stored.max(axis=1) + 1
        for first in range(0, length, self.step):
            box = *map(slice, low, high), slice(first, min(first + self.step, length))
            yield first, self.variable[box].values[tuple(stored - low[:, None])]


@dataclass(frozen=True, eq=False)
class Summaries:
    """A metric's summary of some configurations. Where all would be large, rows are made anew."""

    make: Callable[[Indices], np.ndarray]
    numbers: Indices
    row_bytes: int

    @classmethod
    def of(cls, rows: "np.ndarray | Summaries") -> "Summaries":
        if isinstance(rows, Summaries):
            return rows
        return cls(rows.__getitem__, np.arange(len(rows)), rows[:1].nbytes)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Indices | list[int]) -> np.ndarray:
        return self.make(self.numbers[at])

    def take(self, at: Indices | list[int]) -> Self:
        return replace(self, numbers=self.numbers[at])

    def batches(self) -> Iterator[tuple[Indices, np.ndarray]]:
        """Positions with their rows, in the cube's order."""
        order, step = self.numbers.argsort(kind="stable"), max(1, BATCH_BYTES // self.row_bytes)
        for start in range(0, len(order), step):
            yield (at := order[start : start + step]), self[at]

    def map(self, function: Callable[[np.ndarray], Any]) -> np.ndarray:
        """What `function` gives for each row, though it gets many at once."""
        return in_order([(at, function(rows)) for at, rows in self.batches()])


def in_order(parts: Sequence[tuple[Indices, Any]]) -> np.ndarray:
    """Rows that came in parts, each with their positions."""
    if not parts:
        return np.empty(0)
    positions, rows = map(np.concatenate, zip(*parts, strict=True))
    return rows[positions.argsort()]
