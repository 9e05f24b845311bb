"""The cache: finished work as immutable parts, in a folder for each preprocessed data set.

A part is written whole, then renamed, and never changed. So any number of runs can share a cache
without locks, and a run that is killed leaves nothing half done.
"""

import errno
import logging
import os
import re
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Mask
from gridrun.store.cells import AXES, Cells, Status
from gridrun.store.swap import whole

log = logging.getLogger(__name__)

_ARRAYS = [field.name for field in fields(Cells)]
_OWN_FOLDER, _OWN_FILE = re.compile(r"[0-9a-f]{16}"), re.compile(r"[0-9a-f]{32}\.(npz|tmp)")
_WRITING_SECONDS = 3600  # a draft or an empty folder younger than this may be a live run's


class Part(NamedTuple):
    path: Path
    size: int
    idle: float  # seconds since a run last read or wrote its folder


@dataclass(frozen=True)
class Cache:
    folder: Path

    def save(self, key: str, cells: Cells) -> None:
        try:
            (self.folder / key).mkdir(parents=True, exist_ok=True)
            with whole(self.folder / key / f"{uuid.uuid4().hex}.npz") as file:
                np.savez(file, **{name: getattr(cells, name) for name in _ARRAYS})
        except OSError as error:
            raise OSError(
                f"Cannot save to cache={self.folder}: {error.strerror or error}. "
                "Finished cells are kept: once there is room, the same command resumes."
            ) from error

    def restore(self, key: str, cells: Cells) -> None:
        """Fill `cells` with all that the cache has of them."""

        def absorb(part: Mapping[str, np.ndarray]) -> None:
            if cells.overlaps(part["folds"], part["selections"]):
                cells.absorb(Cells(*(part[name] for name in _ARRAYS)))

        self._read(key, absorb)
        with suppress(OSError):
            os.utime(self.folder / key)  # in use, so not to be pruned

    def finished(self, key: str, axes: Sequence[Sequence[int]]) -> Mask:
        """Which cells the cache has, given the keys of the folds, selections and classifiers."""
        places = [{item: place for place, item in enumerate(axis)} for axis in axes]
        # A last place on each axis takes the cells of other grids.
        done = np.zeros([len(axis) + 1 for axis in axes], bool)

        def mark(part: Mapping[str, np.ndarray]) -> None:
            box = [
                [place.get(item, -1) for item in part[name].tolist()]
                for place, name in zip(places, AXES, strict=True)
            ]
            done[np.ix_(*box)] |= part["status"] == Status.DONE

        self._read(key, mark)
        # Two labels for one method have the same key.
        box = [[place[item] for item in axis] for place, axis in zip(places, axes, strict=True)]
        return done[np.ix_(*box)]

    def _read(self, key: str, use: Callable[[Mapping[str, np.ndarray]], None]) -> None:
        for path in sorted((self.folder / key).glob("*.npz")):
            try:
                with path.open("rb") as file, np.lib.npyio.NpzFile(file) as part:
                    use(part)
            except Exception as error:
                if _is_damaged(path):
                    log.warning("The cache part %s is damaged: its cells are computed again.", path)
                    with suppress(OSError):
                        path.unlink()
                elif not isinstance(error, OSError):
                    raise
                elif error.errno not in (errno.ENOENT, errno.ESTALE):  # pruned since the listing
                    log.warning("Passing over the cache part %s: %s.", path, error.strerror)

    def parts(self) -> Iterator[Part]:
        """The files that gridrun wrote here, and nothing else. Links are not followed."""
        for folder, idle in self._folders():
            for path in folder.glob("*"):
                if _OWN_FILE.fullmatch(path.name) and path.is_file() and not path.is_symlink():
                    with suppress(FileNotFoundError):
                        yield Part(path, path.stat().st_size, idle)

    def prune(self, idle: float) -> list[Part]:
        """Remove the parts that no run has used for so many seconds, and abandoned drafts."""
        folders, removed = list(self._folders()), []
        for part in list(self.parts()):
            with suppress(FileNotFoundError):
                is_draft = part.path.suffix == ".tmp"
                if _age(part.path) > _WRITING_SECONDS if is_draft else part.idle >= idle:
                    part.path.unlink()
                    removed.append(part)
        for folder, age in folders:
            if age > _WRITING_SECONDS:
                with suppress(OSError):
                    folder.rmdir()  # only if it is empty
        return removed

    def _folders(self) -> Iterator[tuple[Path, float]]:
        for folder in sorted(self.folder.glob("*")):
            if _OWN_FOLDER.fullmatch(folder.name) and folder.is_dir() and not folder.is_symlink():
                yield folder, _age(folder)


def _is_damaged(part: Path) -> bool:
    """By the archive's own checksums, whatever went wrong in reading it."""
    try:
        with zipfile.ZipFile(part) as archive:
            return len(archive.namelist()) < len(_ARRAYS) or archive.testzip() is not None
    except OSError as error:
        return error.errno == errno.EINVAL  # an offset points outside the file
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return True


def _age(path: Path) -> float:
    return max(time.time() - path.stat().st_mtime, 0)  # a file server's clock may be ahead
