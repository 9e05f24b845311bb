"""Reading some cells back from the parts that hold them, wherever the cache can be seen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.store.cache import load_part
from gridrun.store.cells import AXES, UNLISTED, Keys, Status

Positions = tuple[Indices, ...]  # along each of `AXES`


class LostPart(OSError):
    """A part has been deleted or damaged since the run found or wrote it."""


class Genes(NamedTuple):
    """What one selection kept in some folds."""

    selection: int
    folds: Indices
    genes: np.ndarray  # folds × rank, padded with -1


class Lookup:
    """Finds a part's cells along our axes. Two labels for one method have the same key."""

    def __init__(self, axes: Sequence[Keys]) -> None:
        self.orders = [keys.argsort() for keys in axes]
        self.sorted = [keys[order] for keys, order in zip(axes, self.orders, strict=True)]

    def match(self, part: Mapping[str, np.ndarray]) -> tuple[Positions, Positions]:
        """The keys that we share: their positions here, and in the part."""
        ours, theirs = [], []
        for axis, order, keys in zip(AXES, self.orders, self.sorted, strict=True):
            first, end = (keys.searchsorted(part[axis], side) for side in ("left", "right"))
            theirs.append(np.repeat(np.arange(len(first)), end - first))
            shift = (end - (end - first).cumsum())[theirs[-1]]
            ours.append(order[np.arange(len(shift)) + shift])
        return tuple(ours), tuple(theirs)


@dataclass(frozen=True, eq=False)
class Box:
    """Folds × selections × classifiers by their keys, and the parts that may have some of them."""

    folder: Path
    axes: tuple[Keys, ...]
    parts: Sequence[str]

    @property
    def shape(self) -> tuple[int, int, int]:
        """As the cube orders them: selections × classifiers × folds."""
        folds, selections, classifiers = map(len, self.axes)
        return selections, classifiers, folds

    def read(self, **arrays: np.ndarray) -> Mask:
        """Copy the finished cells' fields into arrays that begin with `shape`, and say which."""
        done = np.zeros(self.shape, bool)
        for part, ours, theirs in self._overlaps("status", *arrays):
            found = np.nonzero(part["status"][np.ix_(*theirs)] == Status.DONE)
            f, s, c = (positions[at] for positions, at in zip(ours, found, strict=True))
            there = tuple(positions[at] for positions, at in zip(theirs, found, strict=True))
            done[s, c, f] = True
            for name, out in arrays.items():
                values = part[name]
                # Each side pads the test rows to its own longest fold.
                rows = (slice(min(out.shape[3], values.shape[3])),) if out.ndim > 3 else ()
                out[s, c, f, *rows] = values[*there[: values.ndim], *rows]
        return done

    def genes(self) -> Iterator[Genes]:
        """The selections that have been made, even where their classifiers failed."""
        for part, ours, theirs in self._overlaps("n_selected", "starts", "genes"):
            for selection, their in zip(ours[1].tolist(), theirs[1].tolist(), strict=True):
                counts, start = part["n_selected"][theirs[0], their], part["starts"][their]
                if (listed := counts != UNLISTED).any():
                    genes = part["genes"][theirs[0][listed], start : start + counts.max()]
                    genes[np.arange(genes.shape[1]) >= counts[listed, None]] = -1
                    yield Genes(selection, ours[0][listed], genes)

    def _overlaps(
        self, *names: str
    ) -> Iterator[tuple[dict[str, np.ndarray], Positions, Positions]]:
        lookup = Lookup(self.axes)
        for path in (self.folder / name for name in self.parts):
            try:
                part = load_part(path, *AXES, *names)
            except MemoryError:
                raise
            except Exception as error:  # NumPy and zipfile have many words for damage
                raise LostPart(f"The cache part {path} is gone or damaged. Run again.") from error
            yield part, *lookup.match(part)
