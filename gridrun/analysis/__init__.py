"""From a cube to an answer. Importing this gives every cube the accessor `cube.gridrun`.

The functions on a cube take it whole or sliced, or its output folder, and refit nothing.
"""

from gridrun.analysis.accessor import Accessor
from gridrun.analysis.bootstrap import Estimate
from gridrun.analysis.choice import Recommendation, best_cell, estimate, recommend
from gridrun.analysis.cohorts import by_cohort
from gridrun.analysis.comparisons import Ranking, compare, rank, rank_scores, rivals
from gridrun.analysis.covariates import AddedValue, added_value
from gridrun.analysis.decisions import Decision, decision
from gridrun.analysis.predictions import class_rates, confusion, misclassified, roc
from gridrun.analysis.selections import genes, overlap, stability
from gridrun.analysis.statistics import corrected_t_test, friedman, nogueira, win_tie_loss
from gridrun.analysis.survival import risk_groups

__all__ = [
    "Accessor",
    "AddedValue",
    "Decision",
    "Estimate",
    "Ranking",
    "Recommendation",
    "added_value",
    "best_cell",
    "by_cohort",
    "class_rates",
    "compare",
    "confusion",
    "corrected_t_test",
    "decision",
    "estimate",
    "friedman",
    "genes",
    "misclassified",
    "nogueira",
    "overlap",
    "rank",
    "rank_scores",
    "recommend",
    "risk_groups",
    "rivals",
    "roc",
    "stability",
    "win_tie_loss",
]
