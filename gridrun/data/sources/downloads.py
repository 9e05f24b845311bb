"""Fetching a pinned file from a public repository, once."""

import hashlib
import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

import pooch

from gridrun.core.errors import InputError

_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUTS = (5, 20)  # seconds to connect, and to wait for more bytes


class Download(NamedTuple):
    repository: str
    commit: str
    path: str
    sha256: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        base = os.environ.get("GRIDRUN_MIRROR") or _GITHUB
        return f"{base.rstrip('/')}/{self.repository}/{self.commit}/{quote(self.path)}"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "gridrun" / "data"


def fetch(source: Download, dataset: str) -> Path:
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUTS)
    try:
        # An absent hash makes pooch log advice that is meant for developers.
        pooch.get_logger().setLevel("WARNING")
        return Path(
            pooch.retrieve(source.url, source.sha256, source.name, cache_folder(), None, downloader)
        )
    except (OSError, ValueError) as error:
        wrong = "hash of downloaded file" in str(error)
        reason = "the file that came has the wrong hash" if wrong else type(error).__name__
        folder = os.environ.get("GRIDRUN_DATA") or "a folder that GRIDRUN_DATA names"
        raise InputError(
            f"Cannot download the data set {dataset} ({reason}). Fetch {source.url} and put it, "
            f"or {dataset}.csv.xz, in {folder}."
        ) from error


def verify(source: Download, path: Path) -> None:
    if source.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != source.sha256:
        raise InputError(f"{path} has the wrong hash. Delete it, or replace it with {source.url}.")
