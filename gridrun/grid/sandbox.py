"""Child processes for code from outside gridrun.

A plug-in that crashes, hangs, holds the GIL or uses global random state affects only its cell.
"""

import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import uuid
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import psutil

from gridrun.core.errors import InputError
from gridrun.core.method import Method
from gridrun.grid.sealed import Sealed

_START = "import sys; sys.path[:] = sys.argv[2:]; from gridrun.grid.sandbox import serve; serve()"
_KILLS_FORGIVEN = 2  # retries of a call whose child was killed from outside
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)


class SandboxError(Exception):
    """A call raised, crashed or ran out of time. The message says which."""


class Closed(BaseException):
    """The run is over. This is not a cell's failure, so it passes `except Exception`."""


class _Killed(SandboxError):
    """The child was ended from outside, which may be no fault of the plug-in."""


class Sandbox(NamedTuple):
    """One run's children in this process: as many as there are threads that call at once."""

    run: str
    path: tuple[str, ...]  # where the driver finds its modules
    timeout: float | None

    @classmethod
    def new(cls, timeout: float | None = None) -> "Sandbox":
        return cls(uuid.uuid4().hex, tuple(map(os.path.abspath, sys.path)), timeout)

    def call(self, seed: int, function: Callable[..., Any], *args: Any) -> Any:
        """Only the child opens `Sealed` arguments, so a worker need not import their modules."""
        for _ in range(_KILLS_FORGIVEN):
            with suppress(_Killed):
                return self._call(seed, function, args)
        return self._call(seed, function, args)

    def _call(self, seed: int, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        with _lock:
            if self.run in _closed:
                raise Closed
            children = _children.setdefault(self.run, [])
            for dead in [c for c in children if not c.busy and c.process.poll() is not None]:
                children.remove(dead)
                dead.end()
            child = next((child for child in children if not child.busy), None)
            if child is None:
                children.append(child := _Child(self.path))
            child.busy = True
        try:
            return child.call((seed, function, args), self.timeout)
        except SandboxError:
            if children is not _children.get(self.run):  # it was ended on purpose
                raise Closed from None
            raise
        finally:
            child.busy = False

    def close(self) -> None:
        with _lock:
            _closed.add(self.run)
        self.empty()

    def empty(self) -> None:
        """End the children, which frees their memory. A later call starts another."""
        with _lock:
            for child in _children.pop(self.run, []):
                child.end()


def call_once(seed: int, function: Callable[..., Any], method: Method, *args: Any) -> Any:
    """`function(method, *args)` outside a grid: seeded, and in a child if it has a plug-in."""
    if not method.has_plugin:
        return function(method, *args)
    with closing(Sandbox.new()) as sandbox:
        try:
            return sandbox.call(seed, function, Sealed.of(method), *args)
        except SandboxError as error:
            raise InputError(f"A plug-in failed: {error}") from error


class _Child:
    def __init__(self, path: tuple[str, ...]) -> None:
        self.busy = False
        watched, held = os.pipe()
        self.lifeline = os.fdopen(held, "wb")  # closed by the system, however this process ends
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, str(watched), *dict.fromkeys([*sys.path, *path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[watched],
            env=os.environ | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the driver, which then ends its children
        )
        os.close(watched)

    def call(self, request: Any, timeout: float | None) -> Any:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests and replies
        message = cloudpickle.dumps(request)
        timer = threading.Timer(timeout, _kill_family, [self.process.pid]) if timeout else None
        try:
            pickle.dump(message, requests)
            requests.flush()
            pickle.load(replies)  # the child has done its imports, which are not timed
            if timer:
                timer.start()
            problem, result = pickle.load(replies)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            code = self.end()
            if timer and timer.ident and code == -signal.SIGKILL and timer.finished.wait(0.1):
                raise SandboxError(f"gave no answer within timeout={timeout:g} seconds") from None
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            kind = _Killed if -code in (signal.SIGKILL, signal.SIGTERM) else SandboxError
            raise kind(f"crashed its process ({cause})") from None
        finally:
            if timer:
                timer.cancel()
        if problem:
            raise SandboxError(problem)
        return result

    def end(self) -> int:
        if not self.lifeline.closed:  # once only, as the id may be used again
            _kill_family(self.process.pid)
        with suppress(OSError), closing(self.lifeline), self.process:  # closes the pipes
            pass
        return self.process.wait()


def _kill_family(leader: int) -> None:
    """Kill a process group and all its leader's descendants, which would keep pipes open."""
    with suppress(psutil.Error):
        for process in psutil.Process(leader).children(recursive=True):
            with suppress(psutil.Error):
                if process.pid != os.getpid():
                    process.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


_lock = threading.Lock()
_children: dict[str, list[_Child]] = {}
_closed: set[str] = set()


def reason(error: BaseException) -> str:
    """An error on one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, SandboxError) else f"{type(error).__name__}: {message}"


def serve() -> None:
    """The child: answer each request on standard input, and end when the parent does."""
    if not os.fork():  # a watchdog: a thread could do nothing while a plug-in holds the GIL
        os.closerange(0, 3)
        os.read(int(sys.argv[1]), 1)
        _kill_family(os.getpgrp())
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a plug-in prints must stay out of the replies

    def send(reply: bytes) -> None:
        sys.stdout.flush()
        replies.write(reply)
        replies.flush()

    warnings.showwarning = _show_once
    while requests.peek(1):
        started = False
        try:
            seed, function, args = pickle.loads(pickle.load(requests))
            args = [arg.open() if isinstance(arg, Sealed) else arg for arg in args]
            random.seed(seed)
            np.random.seed(seed)
            send(pickle.dumps(None))
            started = True
            send(cloudpickle.dumps((None, function(*args))))
        except BaseException as error:  # a plug-in may even call sys.exit
            send(b"" if started else pickle.dumps(None))
            send(pickle.dumps((reason(error), None)))
    _kill_family(os.getpid())


_shown: set[tuple[str, int]] = set()


def _show_once(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    if (filename, lineno) not in _shown:
        _shown.add((filename, lineno))
        print(f"{category.__name__}: {' '.join(str(message).split())[:300]}", file=sys.stderr)
