"""What the analysis and the report add to a run, whole command against whole command.

    python scripts/benchmarks/report.py

They may at most double the default command, and on a million cells must take less than the grid.
Kernels are warm, and each run starts with an empty cache. Exits with 1 if a goal is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

DEFAULT = ["selector=anova,chi2,relieff"]
MILLION = ["selector=anova,chi2,relieff,snr,ttest", "k=range(2,102,2)", "cv.repeats=200"]
COLON_SIZED = ["dataset=simulated", "dataset.n_samples=62", "dataset.n_genes=2000"]


def measure(overrides, report):
    """Wall seconds, and peak megabytes on Linux."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gridrun", *overrides, "output=out", f"report={report}"]
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status or Path(folder, "out", "report.html").exists() != report:
            sys.exit(f"This failed: {' '.join(command)}")
    return seconds, usage.ru_maxrss / 1024


def row(name, overrides, n_runs):
    runs = [[measure(overrides, report) for report in (False, True)] for _ in range(n_runs)]
    bare, full = (median(run[side][0] for run in runs) for side in (0, 1))
    memory = " → ".join(f"{max(run[side][1] for run in runs):,.0f}" for side in (0, 1))
    print(f"| {name} | {bare:.2f} | {full:.2f} | {full / bare:.2f}× | {memory} |", flush=True)
    return full <= 2 * bare


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=7, help="of the default command")
    parser.add_argument("--dataset", help="for the million cells, in place of simulated data")
    flags = parser.parse_args()
    data = [f"dataset={flags.dataset}"] if flags.dataset else COLON_SIZED
    for overrides in (DEFAULT, [*data, *MILLION[:-1]]):
        measure(overrides, True)  # compiles

    print("| Grid | Without, s | With, s | Ratio (goal 2×) | Peak MB |\n|---|---|---|---|---|")
    met = [
        row("Default, 300 cells", DEFAULT, flags.runs),
        row("A million cells", data + MILLION, 1),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
