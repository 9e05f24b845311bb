"""What the analysis and the report add to a run, whole command against whole command.

python -m scripts.benchmarks report
"""

import tempfile
from pathlib import Path

from scripts.benchmarks.process import describe_machine, gridrun, header, median, row

DEFAULT = ["selector=anova,chi2,relieff"]
MILLION = ["dataset=colon", "selector=anova,chi2,relieff,snr,ttest", "k=range(2,102,2)"]
MANY = ["dataset=simulated", "dataset.seed=range(200)", "selector=anova,chi2,snr"]


def cost(overrides, report):
    with tempfile.TemporaryDirectory() as folder:
        spent = gridrun(*overrides, "output=out", f"report={report}", folder=folder)
        assert Path(folder, "out", "report.html").exists() == report
    return spent


def compare(name, overrides, times):
    bare = median(lambda: cost(overrides, False), times)
    full = median(lambda: cost(overrides, True), times)
    seconds = f"{bare.seconds:.2f} s", f"{full.seconds:.2f} s"
    row(name, *seconds, f"{full.seconds / bare.seconds:.2f}×", f"{full.megabytes:,.0f} MB")


if __name__ == "__main__":
    describe_machine()
    for overrides in (DEFAULT, MILLION):
        cost(overrides, True)  # puts the kernels on disk
    header("Grid", "Without", "With", "Ratio", "Peak memory")
    compare("The quickstart, 300 cells", DEFAULT, 5)
    compare("A million cells on colon", [*MILLION, "cv.repeats=200"], 1)
    compare("200 simulated data sets", MANY, 1)
