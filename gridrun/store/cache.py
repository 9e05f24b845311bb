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
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridrun.store.cells import Cells
from gridrun.store.swap import whole

log = logging.getLogger(__name__)

_ARRAYS = [field.name for field in fields(Cells)]
_OWN_FOLDER, _OWN_FILE = re.compile(r"[0-9a-f]{16}"), re.compile(r"[0-9a-f]{32}\.(npz|tmp)")
_WRITING_SECONDS = 3600  # a draft or an empty folder younger than this may be a live run's


class Part(NamedTuple):
    path: Path
    size: int
    idle: float  # seconds since a run last read or wrote its folder


def save_part(folder: Path, cells: Cells) -> str:
    """Write a part in a block's folder, and return its name."""
    name = f"{uuid.uuid4().hex}.npz"
    with _writing_in(folder), whole(folder / name) as file:
        np.savez(file, **{field: getattr(cells, field) for field in _ARRAYS})
    return name


@contextmanager
def token_in(folder: Path) -> Iterator[Path]:
    """A file by which a worker can tell that it sees the same folder as this process."""
    token = folder / f"{uuid.uuid4().hex}.tmp"
    with _writing_in(folder):
        token.touch()
    try:
        yield token
    finally:
        token.unlink(missing_ok=True)


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cache = folder.parent
        shown = cache.relative_to(Path.cwd()) if cache.is_relative_to(Path.cwd()) else cache
        raise OSError(
            f"Cannot save to cache={shown}: {error.strerror or error}. "
            "Finished cells are kept: once there is room, the same command resumes."
        ) from error


def load_part(path: Path, *names: str) -> dict[str, np.ndarray]:
    """These fields of `Cells`, or all. Each is checked against its checksum."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as part:
        return {name: part[name] for name in names or _ARRAYS}


def read_parts(
    folder: Path, names: Sequence[str], use: Callable[[str, Mapping[str, np.ndarray]], None]
) -> None:
    """Call `use` with the name and these fields of each part. Damaged parts are deleted."""
    for path in sorted(folder.glob("*.npz")):
        try:
            part = load_part(path, *names)
        except Exception as error:
            if _is_damaged(path):
                log.warning("The cache part %s is damaged: its cells are computed again.", path)
                with suppress(OSError):
                    path.unlink()
            elif not isinstance(error, OSError):
                raise
            elif error.errno not in (errno.ENOENT, errno.ESTALE):  # pruned since the listing
                log.warning("Passing over the cache part %s: %s.", path, error.strerror)
        else:
            use(path.name, part)
    with suppress(OSError):
        os.utime(folder)  # in use, so not to be pruned


@dataclass(frozen=True)
class Cache:
    folder: Path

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
