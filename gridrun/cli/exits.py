"""How a command ends: its exit status, and one line for each error that a user can mend."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import NoReturn, cast

from tqdm.contrib.logging import logging_redirect_tqdm

from gridrun.core.errors import InputError

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INTERRUPTED = 1, 2, 130
GC_THRESHOLD = 200_000  # imports make many lasting objects, and collecting frees none


def guarded(command: Callable[[], int]) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as from scancel or a time limit
    gc.set_threshold(GC_THRESHOLD)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="surrogateescape")  # paths, as they are
    log = logging.getLogger("gridrun")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with logging_redirect_tqdm([log]):  # messages go above the progress bar
            status = command()
        sys.stdout.flush()
    except InputError as error:
        _stop(f"gridrun: {' '.join(str(error).splitlines())}", EXIT_BAD_INPUT)
    except MemoryError as error:
        advice = "Keep fewer samples or genes, set cluster.workers=1, or run with more memory."
        _stop(f"gridrun: Out of memory{f' ({error})' * bool(str(error))}. {advice}", EXIT_FAILED)
    except BrokenPipeError:  # as after `| head`
        os._exit(EXIT_FAILED)
    except OSError as error:
        _stop(f"gridrun: {error}", EXIT_FAILED)
    except KeyboardInterrupt:
        _stop("Interrupted. Finished cells are kept: the same command resumes.", EXIT_INTERRUPTED)
    gc.freeze()  # spares the exit a last collection
    sys.exit(status)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(status)  # a normal exit would wait for threads that are deep in a kernel
