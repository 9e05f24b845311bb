"""Reading a large table both ways round, against pandas.read_csv: time and peak memory.

python -m scripts.benchmarks reading [--samples 1000] [--genes 60000] [--values decimals]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from scripts.benchmarks import process

SPELLINGS = {"counts": "{:.0f}", "decimals": "{:.4f}", "full": "{!r}"}
READERS = {
    "gridrun": ("from gridrun.data.sources.file import read_file", "read_file(path).expression"),
    # pandas is spared the row of labels, which would make it read every column as text.
    "pandas": (
        "import pandas as pd",
        "pd.read_csv(path, index_col=0, skiprows=[1] if genes_in_rows else None)",
    ),
}
# For a fresh process: imports and compilation happen on the small table, outside the clock.
PROGRAM = """
import json, pathlib, time
{0}
genes_in_rows = {genes_in_rows}
for path in ("small.csv", "large.csv"):
    wall, cpu = time.perf_counter(), time.process_time()
    table = {1}
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
total = table.sum(numeric_only=True).sum() if hasattr(table, "columns") else table.sum()
pathlib.Path("result.json").write_text(json.dumps([wall, cpu, float(total)]))
"""


def write_table(path, n_samples, n_genes, genes_in_rows, values):
    """Write a labelled table, drawn from a pool of values, and return the sum of them all."""
    random = np.random.default_rng(0)
    pool = random.lognormal(3, 2, 100_000).tolist()
    texts = np.array([SPELLINGS[values].format(value) for value in pool], dtype=object)
    numbers = texts.astype(float)
    samples = [f"s{index}" for index in range(n_samples)]
    genes = [f"g{index}" for index in range(n_genes)]
    labels = ["tumour" if index % 2 else "normal" for index in range(n_samples)]
    rows, columns = (genes, samples) if genes_in_rows else (samples, genes)
    total = 0.0
    with path.open("w") as file:
        print(",".join(["id", *([] if genes_in_rows else ["class"]), *columns]), file=file)
        if genes_in_rows:
            print(",".join(["class", *labels]), file=file)
        for index, name in enumerate(rows):
            picks = random.integers(len(pool), size=len(columns))
            total += numbers[picks].sum()
            label = [] if genes_in_rows else [labels[index]]
            print(",".join([name, *label, *texts[picks].tolist()]), file=file)
    return total


def compare(folder, n_samples, n_genes, genes_in_rows, values):
    write_table(folder / "small.csv", 10, 20, genes_in_rows, values)
    total = write_table(folder / "large.csv", n_samples, n_genes, genes_in_rows, values)
    results = {}
    for reader, code in READERS.items():
        program = PROGRAM.format(*code, genes_in_rows=genes_in_rows)
        peak = process.measure("-c", program, folder=folder).megabytes
        wall, cpu, total_read = json.loads((folder / "result.json").read_text())
        if not np.isclose(total_read, total, rtol=1e-10):
            sys.exit(f"{reader} read other values than were written.")
        results[reader] = wall, cpu, peak
    for reader, (wall, cpu, peak) in results.items():
        process.row(
            "genes" if genes_in_rows else "samples",
            reader,
            f"{wall:.2f}",
            f"{cpu:.2f}",
            f"{results['pandas'][0] / wall:.1f}×",
            f"{peak:.0f}",
            f"{peak * 1e6 / (8 * n_samples * n_genes):.2f}×",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--values", choices=SPELLINGS, default="decimals")
    options = parser.parse_args()
    process.describe_machine("pandas")
    print(f"{options.samples} samples × {options.genes} genes, written as {options.values}")
    process.header(
        "Rows", "Reader", "Seconds", "CPU seconds", "Speed-up", "Process peak, MB", "Peak ÷ matrix"
    )
    with tempfile.TemporaryDirectory() as folder:
        for genes_in_rows in (False, True):
            compare(Path(folder), options.samples, options.genes, genes_in_rows, options.values)


if __name__ == "__main__":
    main()
