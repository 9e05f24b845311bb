"""The report's files in the output folder, and a record of them so that no others are removed."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gridrun.core.errors import readable

_RECORD = ".report-files.json"
_FOLDERS = ("figures", "tables")
_OWN_NAME = re.compile(rf"(({'|'.join(_FOLDERS)})/)?[\w-]+\.\w+", re.ASCII)


def replace_files(output: Path, files: Mapping[str, str | bytes]) -> None:
    """Write these files, by path within `output`, in place of the previous report's."""
    contents = {
        name: readable(c).encode() if isinstance(c, str) else c for name, c in files.items()
    }
    remove_files(output)
    digests = {name: _digest(content) for name, content in contents.items()}
    for name, content in ({_RECORD: json.dumps(digests).encode()} | contents).items():
        path = output / name
        path.parent.mkdir(exist_ok=True)
        if path.exists():  # the user's own, or edited: set it aside
            path.rename(path.with_stem(f"{path.stem}.kept-{_digest(path.read_bytes())[:8]}"))
        path.unlink(missing_ok=True)  # so as not to write through a link
        path.write_bytes(content)


def remove_files(output: Path) -> None:
    """Remove what a report wrote, unless it has been changed since."""
    try:
        digests = json.loads((output / _RECORD).read_bytes())
    except (OSError, ValueError):
        return
    for name, digest in digests.items():
        with suppress(OSError):
            if _OWN_NAME.fullmatch(name) and _digest((output / name).read_bytes()) == digest:
                (output / name).unlink()
    for folder in _FOLDERS:
        with suppress(OSError):
            (output / folder).rmdir()  # only if empty
    (output / _RECORD).unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
