"""From a cube to an answer. Importing this gives every cube the accessor `cube.gridrun`.

Each function takes an output folder or a cube, whole or sliced, and refits nothing.
"""

from gridrun.analysis.bootstrap import Estimate
from gridrun.analysis.choice import Recommendation, best_cell, estimate, recommend
from gridrun.analysis.statistics import corrected_t_test, friedman, nogueira, win_tie_loss

__all__ = [
    "Estimate",
    "Recommendation",
    "best_cell",
    "corrected_t_test",
    "estimate",
    "friedman",
    "nogueira",
    "recommend",
    "win_tie_loss",
]
