"""Noticing damage to a cube. Left alone, Zarr reads a missing chunk as a fill value."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import get_codec
from zarr.storage import LocalStore

from gridrun.core.errors import InputError

_CHECKSUMS, _METADATA = ".checksums", ".zmetadata"


class DamagedCube(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is missing, damaged or has just been replaced. "
            "Copy the cube again, or run its grid again."
        )


def write_checksums(folder: Path) -> None:
    """Record the checksum of each chunk in one group."""
    chunks = folder.glob("*/[0-9]*")
    sums = {f"{c.parent.name}/{c.name}": zlib.crc32(c.read_bytes()) for c in chunks if c.is_file()}
    (folder / _CHECKSUMS).write_text(json.dumps(sums))


class CheckedGroup(LocalStore):
    """One group of a cube. Each chunk's length is checked at once, and its content when read."""

    def __init__(self, cube: Path, group: str) -> None:
        super().__init__(cube / group, read_only=True)
        self.layouts: dict[str, Any] = {}  # by chunk
        path, prefix = cube / _METADATA, f"{group}/" if group else ""
        try:
            self.metadata = {
                key.removeprefix(prefix): document
                for key, document in json.loads(path.read_bytes())["metadata"].items()
                if key.startswith(prefix) and key.count("/") <= prefix.count("/") + 1
            }
            for key, document in self.metadata.items():
                if key.endswith("/.zarray"):
                    counts = -(-np.array(document["shape"], int) // document["chunks"])
                    names = (".".join(map(str, place)) for place in np.ndindex(*counts))
                    self.layouts |= {f"{Path(key).parent}/{name}": document for name in names}
            for key in self.layouts:
                with (path := self.root / key).open("rb") as file:
                    # Blosc's header ends with the chunk's length.
                    if file.read(16)[12:] != path.stat().st_size.to_bytes(4, "little"):
                        raise EOFError
            path = self.root / _CHECKSUMS
            self.checksums = json.loads(path.read_bytes()) if path.exists() else {}
        except (FileNotFoundError, EOFError, ValueError, KeyError) as error:
            raise DamagedCube(path) from error

    async def get(self, key: str, prototype: Any = None, byte_range: Any = None) -> Any:
        # Only this group's metadata, as Zarr would parse that of every data set.
        documents = self.metadata | {_METADATA: {"metadata": self.metadata}}
        if key in documents:
            return prototype.buffer.from_bytes(json.dumps(documents[key]).encode())
        found = await super().get(key, prototype, byte_range)
        if key in self.layouts and (found is None or not self._is_intact(key, found.to_bytes())):
            raise DamagedCube(self.root / key)
        return found

    def _is_intact(self, key: str, chunk: bytes) -> bool:
        if key in self.checksums:
            return zlib.crc32(chunk) == self.checksums[key]
        layout = self.layouts[key]  # the first cubes have no checksums
        try:
            for config in [layout["compressor"], *(layout["filters"] or [])]:
                chunk = get_codec(config).decode(chunk)
        except (RuntimeError, ValueError, SystemError):
            return False
        return bool(layout["filters"]) or len(chunk) == (
            np.prod(layout["chunks"]) * np.dtype(layout["dtype"]).itemsize
        )
