"""Runs that overlap in one process."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from gridrun.cluster.local import Threads
from gridrun.grid.sandbox import Sandbox


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_last_run_to_end_restores_the_threads(monkeypatch):
    if (before := blas_threads()) == {1}:
        pytest.skip("the BLAS has one thread anyway")
    inside, may_end = threading.Semaphore(0), [threading.Event(), threading.Event()]
    turns = iter(may_end)

    def wait(*_, **__):
        event = next(turns)
        inside.release()
        assert event.wait(60)

    monkeypatch.setattr("dask.threaded.get", wait)
    with ThreadPoolExecutor(2) as pool:
        runs, seen = [], []
        for _ in may_end:
            runs.append(pool.submit(Threads(1, Sandbox.new()).compute, [], print))
            assert inside.acquire(timeout=60)
        for event, run in zip(may_end, runs, strict=True):
            event.set()
            run.result()
            seen.append(blas_threads())
    assert seen == [{1}, before]
