"""The entry point: picks the command, and turns the errors that a user can mend into one line."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from gridrun.errors import InputError

# Each is a module of this package with `main(argv) -> int`. With no command, a grid is run.
COMMANDS = ("list", "inspect", "status", "report", "panel", "predict", "cache")

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INTERRUPTED = 1, 2, 130


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


def main() -> NoReturn:
    guarded(lambda: _dispatch(sys.argv[1:]))


def guarded(command: Callable[[], int]) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as from scancel or a time limit
    # Imports make a great many objects that last, and collecting among them frees nothing.
    gc.set_threshold(200_000)
    log = logging.getLogger("gridrun")
    log.addHandler(_AboveProgressBar())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        status = command()
        sys.stdout.flush()
    except InputError as error:
        _stop(f"gridrun: {' '.join(str(error).splitlines())}", EXIT_BAD_INPUT)
    except BrokenPipeError:  # as after `| head`
        os._exit(EXIT_FAILED)
    except OSError as error:
        _stop(f"gridrun: {error}", EXIT_FAILED)
    except KeyboardInterrupt:
        _stop("Interrupted. Finished cells are kept: the same command resumes.", EXIT_INTERRUPTED)
    gc.freeze()  # spares the exit a last collection
    sys.exit(status)


def _dispatch(argv: list[str]) -> int:
    first = argv[0] if argv else ""
    if first in COMMANDS:
        return import_module(f"gridrun.cli.{first}").main(argv[1:])
    if first.isalpha():
        near = get_close_matches(first, COMMANDS, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else "See gridrun --help."
        raise InputError(f"{first!r} is neither a command nor a key=value override. {hint}")
    return import_module("gridrun.cli.run").main(argv)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(status)  # a normal exit would wait for threads that are deep in a kernel
