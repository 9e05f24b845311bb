"""Reading a large table both ways round, against pandas.read_csv: time and peak memory.

python scripts/benchmarks/reading.py [--samples 1000] [--genes 60000] [--values decimals]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SPELLINGS = {"counts": "{:.0f}", "decimals": "{:.4f}", "full": "{!r}"}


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


def read_with_gridrun(path, genes_in_rows):
    from gridrun.data.file import read_file

    return read_file(path).expression


def read_with_pandas(path, genes_in_rows):
    import pandas as pd

    # pandas is spared the row of labels, which would make it read every column as text.
    return pd.read_csv(path, index_col=0, skiprows=[1] if genes_in_rows else None)


READERS = {"gridrun": read_with_gridrun, "pandas": read_with_pandas}


def measure(reader, small, large, genes_in_rows):
    """In a fresh process: imports and compilation happen on the small table, outside the clock."""
    READERS[reader](small, genes_in_rows)
    wall, cpu = time.perf_counter(), time.process_time()
    result = READERS[reader](large, genes_in_rows)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    matrix = result if reader == "gridrun" else result.select_dtypes("number").to_numpy()
    print(json.dumps([wall, cpu, peak, float(matrix.sum())]))


def compare(folder, n_samples, n_genes, genes_in_rows, values):
    small, large = folder / "small.csv", folder / "large.csv"
    write_table(small, 10, 20, genes_in_rows, values)
    total = write_table(large, n_samples, n_genes, genes_in_rows, values)
    results = {}
    for reader in READERS:
        job = json.dumps([reader, str(small), str(large), genes_in_rows])
        output = subprocess.check_output([sys.executable, __file__, "--measure", job])
        *results[reader], total_read = json.loads(output)
        if not np.isclose(total_read, total, rtol=1e-10):
            sys.exit(f"{reader} read other values than were written.")
    for reader, (wall, cpu, peak) in results.items():
        print(
            f"| {'genes' if genes_in_rows else 'samples'} | {reader} | {wall:.2f} | {cpu:.2f} "
            f"| {results['pandas'][0] / wall:.1f}× | {peak / 1e6:.0f} "
            f"| {peak / (8 * n_samples * n_genes):.2f}× |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--genes", type=int, default=60_000)
    parser.add_argument("--values", choices=SPELLINGS, default="decimals")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(*json.loads(options.measure))
        return
    print(f"{options.samples} samples × {options.genes} genes, written as {options.values}\n")
    print("| Rows | Reader | Seconds | CPU seconds | Speed-up | Process peak, MB | Peak ÷ matrix |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for genes_in_rows in (False, True):
            compare(Path(folder), options.samples, options.genes, genes_in_rows, options.values)


if __name__ == "__main__":
    main()
