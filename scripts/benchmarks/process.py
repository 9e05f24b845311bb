"""Timing whole commands, with the peak memory of all their processes."""

import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.helpers import SHARED

DATA = SHARED / "data" / "benchmarks"
SHAPES = [(60, 2000), (250, 25_000), (1000, 60_000), (20_000, 500)]  # samples and genes


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command, folder=None):
    """Run `python *command` in `folder`, or else in an empty one."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *map(str, command)],
            cwd=folder or scratch,
            env={"GRIDRUN_DATA": str(DATA)} | dict(os.environ),
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
        peaks, finished = [0], threading.Event()

        def watch():
            while not finished.wait(0.2):
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peaks.append(sum(member.memory_info().rss for member in family))

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        finished.set()
        if status:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read().decode()}")
    return Cost(seconds, max(*peaks, usage.ru_maxrss * 1024) / 1e6)


def gridrun(*overrides, folder=None):
    return measure("-m", "gridrun", *overrides, folder=folder)


def median(run, times=3):
    return sorted(run() for _ in range(times))[times // 2]


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def describe_machine(*packages):
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    cpu = next((line.split(": ")[1] for line in lines if "model name" in line), platform.machine())
    versions = (f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", *packages))
    print(
        f"{cpu}, {os.cpu_count()} cores; Python {platform.python_version()}, {', '.join(versions)}"
    )
