"""Timing a method beside its peers: warm CPU seconds on one thread."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridrun.core.training import Training
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector

SHAPES = [(49, 2000), (57, 7129), (202, 15154)]


class Race(NamedTuple):
    """One row of the table. Each timer returns seconds, and raises `Absent` if it cannot run."""

    method: str
    shape: tuple[int, int]
    goal: float  # how many times faster than the fastest peer
    ours: Callable[[], float]
    peers: dict[str, Callable[[], float]]  # by name and version; `~` marks an extrapolation


class Absent(Exception):
    """A peer is not installed."""


def cpu_seconds(work, budget=0.5):
    """The fastest of as many calls as fit the budget. A slow first call is taken as it is."""
    times = []
    while sum(times[1:]) < budget and sum(times) < 10 * budget:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def synthetic(n_samples, n_genes, seed=0):
    """Two classes on a 0 to 1 scale, with a shift in one gene of fifty."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_samples) % 5 < 2).astype(np.int64)
    X = random.normal(size=(n_samples, n_genes))
    X[:, ::50] += y[:, None] * random.uniform(0.5, 2, X[:, ::50].shape[1])
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), y


def time_selector(name, X, y, size, **parameters):
    """A selector's time from the bare matrix, with nothing shared from an earlier call."""
    selector = as_selector(name, **parameters)
    select(selector, Training.of(X, y), size)  # compiles
    return cpu_seconds(lambda: select(selector, Training.of(X, y), size))
