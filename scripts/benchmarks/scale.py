"""How the command scales: with workers, with cells, and when there is nothing left to do.

python -m scripts.benchmarks scale [quick] [forests]
"""

import sys
import tempfile
from pathlib import Path

from scripts.benchmarks.process import describe_machine, gridrun, header, row

COMMON = ["dataset=mll", "preprocess=minmax", "report=false"]
QUICK = [*COMMON, "selector=anova,chi2,relieff"]  # 300 cells a repeat
FORESTS = [*COMMON, "selector=anova,mrmr,relieff", "classifier=svm,rf"]


def run(name, grid, repeats, workers, folder=None):
    with tempfile.TemporaryDirectory() as scratch:
        where = Path(folder or scratch)
        cost = gridrun(*grid, f"cv.repeats={repeats}", f"cluster.workers={workers}", folder=where)
        n_files = sum(path.is_file() for path in where.rglob("*"))
    row(name, workers, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f} MB", f"{n_files:,}")
    return cost.seconds


def quick():
    gridrun(*QUICK)  # puts the kernels on disk
    tenth = run("100,200 quick cells", QUICK, 334, 2)
    alone = run("1,002,000 quick cells", QUICK, 3340, 1)
    with tempfile.TemporaryDirectory() as folder:
        first = run("1,002,000 quick cells", QUICK, 3340, 2, folder)
        again = run("The same again, into a second cube", QUICK, 3340, 2, folder)
    return (
        f"Two workers are {alone / first:.2f}× one. Ten times the cells take {first / tenth:.1f} "
        f"times as long. Resuming takes {again / first:.0%} of the first run's time."
    )


def forests():
    gridrun(*FORESTS)
    alone, both = (run("60,000 cells, half of them forests", FORESTS, 400, n) for n in (1, 2))
    return f"With forests, two workers are {alone / both:.2f}× one."


if __name__ == "__main__":
    describe_machine()
    header("Run", "Workers", "Seconds", "Peak memory", "Files")
    parts = [
        part for part in (quick, forests) if part.__name__ in (sys.argv[1:] or [part.__name__])
    ]
    print("", *[part() for part in parts], sep="\n")
