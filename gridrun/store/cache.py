"""The cache: finished work as immutable parts, in a folder for each preprocessed data set.

A part is written whole, then renamed, and never changed. So any number of runs can share a cache
without locks, and a run that is killed leaves nothing half done.
"""

import logging
import os
import uuid
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from gridrun.store.cells import Cells

log = logging.getLogger(__name__)

_ARRAYS = [field.name for field in fields(Cells)]


@dataclass(frozen=True)
class Cache:
    folder: Path

    def save(self, key: str, cells: Cells) -> None:
        part = self.folder / key / f"{uuid.uuid4().hex}.npz"
        draft = part.with_suffix(".tmp")
        part.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                np.savez(file, **{name: getattr(cells, name) for name in _ARRAYS})
                file.flush()
                os.fsync(file.fileno())
            draft.rename(part)
        finally:
            draft.unlink(missing_ok=True)

    def restore(self, key: str, cells: Cells) -> None:
        """Fill `cells` with all that the cache has of them."""
        for path in sorted((self.folder / key).glob("*.npz")):
            try:
                with path.open("rb") as file, np.lib.npyio.NpzFile(file) as part:
                    if cells.overlaps(part["folds"], part["selections"]):
                        cells.absorb(Cells(*(part[name] for name in _ARRAYS)))
            except FileNotFoundError:  # pruned since the listing
                continue
            except (zipfile.BadZipFile, ValueError, KeyError, EOFError):
                log.warning("The cache part %s is damaged, so its cells are computed again.", path)
                path.unlink(missing_ok=True)
