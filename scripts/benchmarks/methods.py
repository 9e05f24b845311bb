"""Every method beside its installed peers, in warm CPU seconds on one thread.

python -m scripts.benchmarks methods [NAME ...]

The peers are in the `peers` extra, and in R on the PATH: praznik, randomForest, ranger, e1071, sva.
"""

import os
import sys
from importlib import import_module

for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"  # before any of them is loaded

from scripts.benchmarks.process import describe_machine, header, row  # noqa: E402
from scripts.benchmarks.timing import Absent  # noqa: E402


def main(only):
    describe_machine()
    header("Method", "Shape", "gridrun, ms", "Fastest peer", "ms", "Ratio", "Goal")
    absent = set()
    for module in (
        "classic",
        "filters",
        "models",
        "searches",
        "preprocessing",
        "cohorts",
        "outcomes",
    ):
        for race in import_module(f"scripts.benchmarks.{module}").races():
            if only and module not in only and race.method.split()[0].strip(",") not in only:
                continue
            times = {}
            for peer, timer in race.peers.items():
                try:
                    times[peer] = timer()
                except Absent:
                    absent.add(peer)
            if times:
                ours, peer = race.ours(), min(times, key=times.get)
                ratio = times[peer] / ours
                goal = f"{race.goal:g}×{'' if ratio >= race.goal else ', missed'}"
                shape = " × ".join(f"{length:,}" for length in race.shape)
                row(race.method, shape, _ms(ours), peer, _ms(times[peer]), f"{ratio:,.1f}×", goal)
    if absent:
        print(f"\nNot installed: {', '.join(sorted(absent))}")


def _ms(seconds):
    return f"{1000 * seconds:,.0f}" if seconds > 0.1 else f"{1000 * seconds:.3g}"


if __name__ == "__main__":
    main(sys.argv[1:])
