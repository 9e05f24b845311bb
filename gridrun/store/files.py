"""Writing a file so that no reader, on any machine, sees half of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a draft, then rename it, which is atomic on NFS and Lustre too."""
    draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
