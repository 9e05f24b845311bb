"""What a task costs besides its work: in the distributed scheduler, and to save and restore.

python -m scripts.benchmarks scheduler [FOLDER]

The parts are written in FOLDER, so give one on the file system that will hold the cache.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from distributed import Client, LocalCluster

from gridrun.cli.sweeper import Sweeper
from gridrun.cluster.batching import make_pieces
from gridrun.cluster.remote import Session
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.store.cache import Cache, save_part
from scripts.benchmarks.process import describe_machine, header, row

GRID = ["selector=anova,chi2,relieff", "preprocess=minmax", "cv.repeats=200"]
N_TASKS, N_PARTS = 1000, 200


def measure(name, count, work):
    """CPU is this process's alone: the driver and the scheduler, which no worker can relieve."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    spent = time.perf_counter() - wall, time.process_time() - cpu
    row(name, f"{count:,}", *(f"{1000 * seconds / count:.2f}" for seconds in spent))


def schedule(job):
    # As real a task as can be that returns at once: with no cell to do, it only prepares its fold.
    task = replace(job.task, folds=job.task.folds[:1], todo=job.task.todo[:1] & False)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, security=True, **loopback) as cluster,
        Client(cluster) as client,
    ):
        session = Session(client, lambda *_: None, 1, task.sandbox)

        def run(count):
            session.compute([job._replace(task=task)] * count, lambda *_: None)

        run(10)  # the worker's imports
        measure("Schedule a task and fetch its receipt, with TLS", N_TASKS, lambda: run(N_TASKS))


def main():
    describe_machine()
    with tempfile.TemporaryDirectory(dir=sys.argv[1] if sys.argv[1:] else ".") as folder:
        plan = Plan(Sweeper(GRID).request().build(), Cache(Path(folder)))
        job = make_pieces(plan, 1, Sandbox.new())[0]
        cells = job.task(job.block.study.data).cells
        size = sum(array.nbytes for array in vars(cells).values())
        print(f"A part holds {cells.status.size:,} cells in {size / 1e3:,.0f} kB.\n")

        def save():
            for _ in range(N_PARTS):
                save_part(job.box.folder, cells)

        header("Step", "Times", "Wall ms each", "CPU ms each")
        schedule(job)
        measure("Save a part", N_PARTS, save)
        measure("Find a part's cells", N_PARTS, plan.restore)


if __name__ == "__main__":
    main()
