"""Waiting for other processes, and plug-ins that let a test decide when work goes on."""

import time
from pathlib import Path

# Calls after the first `free` wait for a file named "go".
GATED_SELECTOR = """
import os, time

def score(X, y, free=0, pause=0.0):
    with open("calls.txt", "a") as calls:
        calls.write("x")
    while os.path.getsize("calls.txt") > free and not os.path.exists("go"):
        time.sleep(0.02)
    time.sleep(pause)
    if os.path.exists("break"):
        raise RuntimeError("asked to")
    return abs(X[y == 0].mean(axis=0) - X[y != 0].mean(axis=0))
"""


def until(condition, process=None, seconds=180):
    """Wait for a condition to hold, and return its value. `process` must live that long."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.05)
    return value


def n_parts(cache="results/.cache"):
    return len(list(Path(cache).glob("*/*.npz")))


def finish(process, status=0):
    out, err = process.communicate(timeout=300)
    assert process.returncode == status, err
    assert "Traceback" not in err, err
    return out + err
