"""Replacing a folder by a draft, safely against kills and other writers, on any shared disk.

The two renames pass through a folder of the writer's own, its swap. Anyone may end a swap at any
moment: that puts back what it holds, and its writer must start again. A writer ends all other swaps
before it looks at the target, so the target cannot change between that look and the renames.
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

import psutil

_ATTEMPTS = 20
_ABANDONED_SECONDS = 86400  # for a draft whose writer is on another machine


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`. It is removed at the end, with those of dead writers."""
    draft = _hidden(target)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _remove_abandoned(target)  # only now, as ending a dead writer's swap sets its draft free


def _remove_abandoned(target: Path) -> None:
    own = re.compile(rf"\.{re.escape(target.name)}\.[0-9a-f]{{32}}(?:-(\d+)@(.*))?")
    for path in target.parent.glob(".*"):
        if match := own.fullmatch(path.name):
            with suppress(FileNotFoundError):
                is_dead = match[2] == socket.gethostname() and not psutil.pid_exists(int(match[1]))
                if is_dead or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    _remove(path, target)


def replace(target: Path, draft: Path, wanted: Callable[[], bool]) -> None:
    """Make `draft` the `target`, if `wanted` says so of the very target that would be replaced."""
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
    """Whether `target` is in a swap. A first writer's own swap holds none, and must go on."""
    return any(target.parent.glob(f".swap.*/{target.name}"))


def end_swaps(target: Path, but: Path | None = None) -> None:
    """Put `target` back, if a writer has stopped between its two renames."""
    for swap in target.parent.glob(".swap." + "[0-9a-f]" * 32):
        if swap != but:
            _end(swap, target)


def _end(swap: Path, target: Path) -> None:
    while True:
        try:
            for draft in swap.glob(f".{target.name}.*"):  # first, so that it cannot go in later
                draft.rename(target.with_name(draft.name))
            with suppress(FileNotFoundError):
                try:
                    (swap / target.name).rename(target)
                except OSError as error:
                    if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.EISDIR):
                        raise
                    _remove(swap / target.name, target)  # its successor is in place
            with suppress(FileNotFoundError):
                swap.rmdir()
            return
        except OSError as error:
            is_busy = error.errno in (errno.ENOENT, errno.ESTALE, errno.ENOTEMPTY)
            if not is_busy or any(target.name not in path.name for path in swap.glob("*")):
                raise


def _remove(folder: Path, target: Path) -> None:
    """Renamed first, so that half of it can never become the target."""
    shutil.rmtree(folder.rename(_hidden(target)), ignore_errors=True)


def _hidden(target: Path) -> Path:
    owner = f"{os.getpid()}@{socket.gethostname()}"
    return target.with_name(f".{target.name}.{uuid.uuid4().hex}-{owner}")
