"""A first run's compilation. Numba compiles one kernel at a time in each process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numba.core import event

from gridrun.grid.sandbox import Closed, SandboxError
from gridrun.grid.task import Data, Task


@contextmanager
def when_compiling(act: Callable[[], None]) -> Iterator[None]:
    """Call `act` as the first kernel begins to compile, if any does."""
    pending = [act]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def compile_ahead(task: Task, data: Data) -> None:
    """Have a child leave on disk the kernels that this process will want last.

    It runs one fold's classifiers in reverse, on the first genes, and its results are dropped.
    """
    size = task.selections[-1].size or 1
    backwards = replace(
        task,
        folds=task.folds[:1],
        selections=[task.selections[-1]._replace(size=size)],
        classifiers=task.classifiers[::-1],
        todo=np.ones((1, 1, len(task.classifiers)), bool),
        known={(0, 0): np.arange(size)},
    )

    def rehearse() -> None:
        with suppress(SandboxError, Closed):
            task.sandbox.call(0, backwards, data)

    threading.Thread(target=rehearse, daemon=True).start()
