"""Replacing a file or a folder in one step, despite kills and other writers, on any shared disk.

A folder takes two renames: the old one out, and the draft in. Both go through a temporary folder
of the writer's, its swap. Any process may end a swap, which moves its contents back and makes the
writer try again. A writer ends all other swaps first, so nobody else can change the target.
"""

import errno
import os
import random
import re
import shutil
import socket
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

_ATTEMPTS = 20
_ABANDONED_SECONDS = 86400  # for a draft whose writer is on another machine


@contextmanager
def whole(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file as a draft, then rename it, which is atomic on NFS and Lustre too."""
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


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`. It is removed at the end, with those of dead writers."""
    draft = _hidden(target)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _remove_abandoned(target)  # last, as ending a dead writer's swap moves its draft here


def _remove_abandoned(target: Path) -> None:
    own = re.compile(rf"\.{re.escape(target.name)}\.[0-9a-f]{{32}}(?:-(\d+)@(.*))?")
    for path in target.parent.glob(".*"):
        if match := own.fullmatch(path.name):
            with suppress(FileNotFoundError):
                is_dead = match[2] == socket.gethostname() and not psutil.pid_exists(int(match[1]))
                if is_dead or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    _remove(path, target)


def replace(target: Path, draft: Path, wanted: Callable[[], bool]) -> None:
    """Make `draft` the `target`, if `wanted()`. The target cannot change after that call."""
    for attempt in range(_ATTEMPTS):
        swap = target.with_name(f".swap.{uuid.uuid4().hex}")
        new = swap / draft.name
        try:
            swap.mkdir()
            draft.rename(new)
            end_swaps(target, but=swap)
            if wanted():
                with suppress(FileNotFoundError):
                    target.rename(swap / target.name)
                new.rename(target)
            return
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ESTALE):  # as when the swap has been ended
                raise
        finally:
            _end(swap, target)
        time.sleep(random.uniform(0, attempt))
    raise OSError(f"Cannot replace {target}, as other commands keep doing so. Try again.")


def is_held(target: Path) -> bool:
    """Whether `target` is in a swap. A swap that holds only a first draft does not count."""
    return any(target.parent.glob(f".swap.*/{target.name}"))


def end_swaps(target: Path, but: Path | None = None) -> None:
    """Put `target` back, if a writer has stopped between its two renames."""
    for swap in target.parent.glob(".swap." + "[0-9a-f]" * 32):
        if swap != but:
            _end(swap, target)


def _end(swap: Path, target: Path) -> None:
    """Move the contents of a swap back, and remove it."""
    while True:
        try:
            for draft in swap.glob(f".{target.name}.*"):  # first, so it cannot become the target
                draft.rename(target.with_name(draft.name))
            with suppress(FileNotFoundError):
                try:
                    (swap / target.name).rename(target)
                except OSError as error:
                    if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.EISDIR):
                        raise
                    _remove(swap / target.name, target)  # a newer target is in place
            with suppress(FileNotFoundError):
                swap.rmdir()
            return
        except OSError as error:
            is_busy = error.errno in (errno.ENOENT, errno.ESTALE, errno.ENOTEMPTY)
            if not is_busy or any(target.name not in path.name for path in swap.glob("*")):
                raise


def _remove(folder: Path, target: Path) -> None:
    """Rename it first, so that a half-deleted folder can never be put back as the target."""
    shutil.rmtree(folder.rename(_hidden(target)), ignore_errors=True)


def _hidden(target: Path) -> Path:
    owner = f"{os.getpid()}@{socket.gethostname()}"
    return target.with_name(f".{target.name}.{uuid.uuid4().hex}-{owner}")
