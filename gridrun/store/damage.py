"""Noticing damage to a cube. Left alone, Zarr reads a missing chunk as a fill value."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import get_codec
from zarr.storage import LocalStore

from gridrun.core.errors import InputError
from gridrun.store import migration

METADATA = "zarr.json"


class DamagedCube(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is missing, damaged or has just been replaced. "
            "Copy the cube again, or run its grid again."
        )


class CheckedGroup(LocalStore):
    """One group of a cube. Each chunk's length is checked at once, and its content when read."""

    def __init__(self, cube: Path, group: str) -> None:
        super().__init__(cube / group, read_only=True)
        self.is_format_1 = (cube / ".zattrs").exists()
        self.endings: dict[str, bytes] = {}  # by chunk, to tell it from a later cube's
        path = cube / ".zmetadata" if self.is_format_1 else self.root / METADATA
        try:
            stored = json.loads(path.read_bytes())
            self.documents, arrays = (
                migration.group_metadata(stored, group) if self.is_format_1 else _own(stored)
            )
            prefix, separator = ([], ".") if self.is_format_1 else (["c"], "/")
            for name, (shape, chunks) in arrays.items():
                for place in np.ndindex(*-(-np.array(shape, int) // chunks)):
                    key = f"{name}/{separator.join([*prefix, *map(str, place)])}"
                    with (path := self.root / key).open("rb") as file:
                        length = int.from_bytes(file.read(16)[12:], "little")  # in Blosc's header
                        file.seek(max(length - 4, 0) if self.is_format_1 else length)
                        self.endings[key] = file.read(5)
                    if len(self.endings[key]) != 4:
                        raise EOFError
        except (FileNotFoundError, EOFError, ValueError, KeyError) as error:
            raise DamagedCube(path) from error

    async def get(self, key: str, prototype: Any = None, byte_range: Any = None) -> Any:
        if key in self.documents:
            return prototype.buffer.from_bytes(json.dumps(self.documents[key]).encode())
        found = await super().get(key, prototype, byte_range)
        if key in self.endings and (found is None or not self._is_intact(key, found.to_bytes())):
            raise DamagedCube(self.root / key)
        return found

    def _is_intact(self, key: str, chunk: bytes) -> bool:
        try:  # format 1 has no checksums
            content = get_codec({"id": "blosc" if self.is_format_1 else "crc32c"}).decode(chunk)
        except (RuntimeError, ValueError, SystemError):
            return False
        return len(content) > 0 and chunk.endswith(self.endings[key])


def _own(group: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A group's metadata without that of the groups in it, and each array's shape and chunks."""
    listing = group["consolidated_metadata"]
    listing["metadata"] = {k: v for k, v in listing["metadata"].items() if "/" not in k}
    return {METADATA: group}, {
        name: (array["shape"], array["chunk_grid"]["configuration"]["chunk_shape"])
        for name, array in listing["metadata"].items()
        if "shape" in array
    }
