"""What runs where the user names no selector, no classifier or no sizes."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.data.dataset import Dataset
from gridrun.data.tables.roles import Roles

Methods = dict[type[Outcome], dict[str, list[str]]]

# The recommended procedure, which runs when neither a selector nor a classifier is named.
RECOMMENDED: Methods = {
    Classes: {"selector": ["mahalanobis"], "classifier": ["averaged_lda"]},
    Survival: {"selector": ["moderated_cox"], "classifier": ["averaged_cox"]},
    Number: {"selector": ["blend"], "classifier": ["blend"]},
}
# What takes its place where there are cohorts. Correlations carry over less well than means.
ACROSS_COHORTS: dict[type[Outcome], dict[str, dict[str, Any]]] = {
    Classes: {
        "selector": {"option": "across_cohorts"},
        "classifier": {"option": "averaged_lda", "shrinkage": 0.8},
    }
}
PANEL_SIZES = (5, 10, 20, 50, 100, 200)
# Where one of the two is named, the other and the sizes are these.
CLASSIC: Methods = {
    Classes: {"selector": ["anova"], "classifier": ["svm", "gnb", "lda", "knn"]},
    Survival: {"selector": ["cox_score"], "classifier": ["ridge"]},
    Number: {"selector": ["correlation"], "classifier": ["ridge"]},
}
RATIOS = (0.01, 0.02, 0.03, 0.04, 0.05)

_MOST_REPEATS = 5
_ENOUGH_TESTS = 1500  # over all repeats; beyond that, the split adds next to no noise


def outcome_of(sources: Iterable[Any]) -> type[Outcome]:
    """The kind of outcome of data sets or their specs, which is known before any file is read."""
    kinds = {
        Roles.taken_from(dict(source)).kind if isinstance(source, Mapping) else source.kind
        for source in sources
        if isinstance(source, Mapping | Dataset)
    }
    if len(kinds) > 1:
        nouns = " and ".join(sorted(kind.noun for kind in kinds))
        raise InputError(f"A grid has one kind of outcome, not {nouns}. Run them one at a time.")
    return kinds.pop() if kinds else Classes


def recommended(datasets: Collection[Dataset]) -> dict[str, dict[str, Any]]:
    """The recommended selector and classifier for data sets that have been read."""
    outcome = outcome_of(datasets)
    usual = {axis: {"option": name} for axis, (name,) in RECOMMENDED[outcome].items()}
    has_cohorts = all(dataset.cohort is not None for dataset in datasets)
    return ACROSS_COHORTS.get(outcome, usual) if has_cohorts else usual


def panel_sizes(n_genes: Collection[int]) -> list[int]:
    """The recommended procedure's sizes. A small table's largest panel is all of its genes."""
    return sorted({min(size, count) for size in PANEL_SIZES for count in n_genes})


def repeats(n_samples: int) -> int:
    """How often the recommended procedure repeats its cross-validation."""
    return max(1, min(_MOST_REPEATS, _ENOUGH_TESTS // n_samples))
