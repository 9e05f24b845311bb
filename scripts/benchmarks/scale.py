"""How the command scales: with workers, with cells, and when there is nothing left to do.

python -m scripts.benchmarks.scale
"""

import tempfile
from pathlib import Path

from scripts.benchmarks.process import describe_machine, gridrun, header, row

GRID = ["dataset=mll", "selector=anova,chi2,relieff", "report=false"]
CELLS_PER_REPEAT = 300


def main():
    describe_machine()
    gridrun(*GRID)  # puts the kernels on disk
    header("Run", "Cells", "Workers", "Seconds", "Peak memory", "Files")

    def run(name, repeats, workers, folder):
        cost = gridrun(*GRID, f"cv.repeats={repeats}", f"cluster.workers={workers}", folder=folder)
        n_files = sum(path.is_file() for path in Path(folder).rglob("*"))
        cells, memory = f"{CELLS_PER_REPEAT * repeats:,}", f"{cost.megabytes:,.0f} MB"
        row(name, cells, workers, f"{cost.seconds:.1f}", memory, f"{n_files:,}")
        return cost.seconds

    with tempfile.TemporaryDirectory() as folder:
        tenth = run("first", 334, 2, folder)
    with tempfile.TemporaryDirectory() as folder:
        alone = run("first", 3340, 1, folder)
    with tempfile.TemporaryDirectory() as folder:
        first = run("first", 3340, 2, folder)
        again = run("resumed, with a second cube", 3340, 2, folder)
    print(f"\nTwo workers are {alone / first:.2f}× one.")
    print(f"Ten times the cells take {first / tenth:.1f} times as long.")
    print(f"Resuming takes {again / first:.0%} of the first run's time.")


if __name__ == "__main__":
    main()
