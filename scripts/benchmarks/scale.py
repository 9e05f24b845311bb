"""How the command scales: with workers, with cells, and in what no worker can take over.

python -m scripts.benchmarks scale [quick] [forests] [memory] [cohort] [serial]
python -m scripts.benchmarks scale SHAPE=MILLIONS ...

The second form runs one grid with its report, such as `repeats=6`: see `SHAPES`. Everything is
written under TMPDIR. Memory is the highest sum of the resident sizes of all the command's
processes, so the libraries that they share count once for each.
"""

import gc
import io
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from subprocess import DEVNULL, check_output

import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster

from gridrun.cli import run as command
from gridrun.cli.exits import GC_THRESHOLD
from gridrun.grid.spec import Request
from scripts.benchmarks.process import DATA, describe_machine, gridrun, header, row
from tests.helpers import planted

COMMON = ["dataset=mll", "preprocess=minmax", "report=false"]
QUICK = [*COMMON, "selector=anova,chi2,relieff"]  # 300 cells a repeat
FORESTS = [*COMMON, "selector=anova,mrmr,relieff", "classifier=svm,rf"]
FILTERS = "selector=anova,fisher,snr,ttest,chi2"


def tables(folder, count, n_genes):
    """The overrides for so many small tables of two classes."""
    for seed in range(count):
        data = planted(20, n_genes, shift=1.0, seed=seed)
        table = pd.DataFrame(data.X).add_prefix("g").assign(**{"class": data.y})
        table.to_csv(folder / f"{seed}.csv", index=False)
    paths = ",".join(f"{seed}.csv" for seed in range(count))
    return ["dataset=file", f"dataset.path={paths}", "preprocess=minmax"]


def by_repeats(folder, n_cells):
    grid = [FILTERS, "k=range(1,51)", "classifier=gnb,knn"]  # 2,500 cells a repeat
    return [*tables(folder, 1, 50), *grid, f"cv.repeats={round(n_cells / 2500)}"]


def by_configurations(folder, n_cells):
    neighbours = f"classifier.n_neighbors=range(1,{1 + round(n_cells / 400_000)})"
    grid = [FILTERS, "k=range(1,801)", "classifier=knn", neighbours, "cv.repeats=20"]
    return [*tables(folder, 1, 800), *grid]


def by_datasets(folder, n_cells):
    grid = [FILTERS, "k=range(1,51)", "classifier=gnb,knn", "cv.repeats=10"]
    return [*tables(folder, round(n_cells / 25_000), 50), *grid]


def on_mll(folder, n_cells):
    return [*QUICK, "report=true", f"cv.repeats={round(n_cells / 300)}"]


SHAPES = {
    "repeats": by_repeats,
    "configurations": by_configurations,
    "datasets": by_datasets,
    "mll": on_mll,
}


def run(name, grid, workers, folder=None):
    with tempfile.TemporaryDirectory() as scratch:
        where = Path(folder or scratch)
        cost = gridrun(*grid, f"cluster.workers={workers}", folder=where)
        sizes = [path.stat().st_size for path in where.rglob("*") if path.is_file()]
    disk = f"{sum(sizes) / 1e9:.2f} GB", f"{len(sizes):,}"
    row(name, workers, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f} MB", *disk)
    return cost


def shaped(shape, millions):
    with tempfile.TemporaryDirectory() as folder:
        grid = SHAPES[shape](Path(folder), 1e6 * millions)
        return run(f"{1e6 * millions:,.0f} cells, by {shape}, with the report", grid, 2, folder)


def quick():
    gridrun(*QUICK)  # puts the kernels on disk
    million = [*QUICK, "cv.repeats=3340"]
    tenth = run("100,200 quick cells", [*QUICK, "cv.repeats=334"], 2).seconds
    alone = run("1,002,000 quick cells", million, 1).seconds
    with tempfile.TemporaryDirectory() as folder:
        first = run("1,002,000 quick cells", million, 2, folder).seconds
        again = run("The same again, into a second cube", million, 2, folder).seconds
    return (
        f"Two workers are {alone / first:.2f}× one. Ten times the cells take {first / tenth:.1f} "
        f"times as long. Resuming takes {again / first:.0%} of the first run's time."
    )


def forests():
    gridrun(*FORESTS)
    grid = [*FORESTS, "cv.repeats=400"]
    alone, both = (run("60,000 cells, half of them forests", grid, n).seconds for n in (1, 2))
    return f"With forests, two workers are {alone / both:.2f}× one."


def memory():
    ratios = []
    for shape in ("repeats", "configurations", "datasets"):
        small, large = (shaped(shape, millions).megabytes for millions in (0.6, 6))
        ratios.append(f"{large / small:.2f} by {shape}")
    return f"Ten times the cells take so many times the memory: {', '.join(ratios)}."


def cohort():
    shape = ["dataset.n_genes=20000", "dataset.n_classes=33", "dataset.n_informative=330"]
    foreseen = []
    for name, method in {"no method named": [], "selector=anova": ["selector=anova"]}.items():
        grid = ["dataset=simulated", *shape, *method]
        gridrun(*grid, "dataset.n_samples=200")  # puts the kernels on disk
        grid.append("dataset.n_samples=10000")
        run(f"10,000 × 20,000 with 33 classes, {name}, with the report", grid, 2)
        line = [sys.executable, "-m", "gridrun", *grid, "cluster.workers=2", "dry_run=true"]
        foreseen += re.findall(r"about (\S+ MB)", check_output(line, text=True, stderr=DEVNULL))
    return f"For the large cohort, dry_run says {' and '.join(foreseen)}."


def serial(repeats=3340):
    """The CPU time of a driver that is also the scheduler, as under `cluster=slurm`."""
    os.environ.setdefault("GRIDRUN_DATA", str(DATA))
    gc.set_threshold(GC_THRESHOLD)  # as the command does
    with two_workers() as (address, workers):
        there = ["cluster=remote", f"cluster.address={address}", "cluster.workers=2"]

        def clocks():
            family = [member for one in workers for member in (one, *one.children(recursive=True))]
            others = sum(sum(member.cpu_times()[:2]) for member in family)
            return np.array([time.perf_counter(), time.process_time(), others])

        for count in (20, repeats):  # the first is start-up: imports, and loading the kernels
            with tempfile.TemporaryDirectory() as folder, once_read(clocks) as start:
                places = [f"output={folder}/out", f"cache={folder}/cache"]
                with redirect_stdout(io.StringIO()):
                    command.main([*QUICK, f"cv.repeats={count}", *there, *places])
                wall, driver, others = clocks() - start
        start = clocks()
        time.sleep(wall)
        rest, idle, _ = clocks() - start
    # Dask's timers tick whether or not there is work, so more workers shorten that too.
    ticking = wall * idle / rest
    return (
        f"{300 * repeats:,} cells take {others:.1f} CPU seconds of the workers and {driver:.2f} of "
        f"the driver, which would spend {ticking:.2f} idle in those {wall:.0f} seconds. So "
        f"{(driver - ticking) / (driver + others):.2%} is serial."
    )


@contextmanager
def two_workers():
    """A scheduler in this process, and the workers that SLURM's jobs would run."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **loopback) as cluster, ExitStack() as stack:
        line = [sys.executable, "-m", "gridrun.cluster.slurm.worker", "", cluster.scheduler_address]
        line += ["--nthreads=1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        workers = [stack.enter_context(psutil.Popen(line, stderr=DEVNULL)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.terminate)
        cluster.wait_for_workers(2)
        yield cluster.scheduler_address, workers


@contextmanager
def once_read(clocks):
    """A list that gets the clocks' times once the data is read, which is the end of start-up."""
    build, times = Request.build, []

    def timed(request):
        grid = build(request)
        times[:] = clocks()
        return grid

    Request.build = timed
    try:
        yield times
    finally:
        Request.build = build


if __name__ == "__main__":
    describe_machine()
    header("Run", "Workers", "Seconds", "Peak memory", "Disk", "Files")
    parts = {part.__name__: part for part in (quick, forests, memory, cohort, serial)}
    conclusions = []
    for word in sys.argv[1:] or parts:
        shape, _, millions = word.partition("=")
        if millions:
            shaped(shape, float(millions))
        else:
            conclusions.append(parts[word]())
    print("", *conclusions, sep="\n")
