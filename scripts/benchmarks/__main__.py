"""Run one part of the benchmarks. docs/performance.md says what each measures."""

import argparse
import runpy
import sys

PARTS = (
    "grid baseline hamraz methods routes elastic_net study board features reading report scale "
    "scheduler"
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m scripts.benchmarks", description=__doc__)
    parser.add_argument("part", choices=PARTS.split())
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the part's own")
    given = parser.parse_args()
    sys.argv[1:] = given.arguments
    runpy.run_module(f"scripts.benchmarks.{given.part}", run_name="__main__", alter_sys=True)
