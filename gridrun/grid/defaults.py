"""What runs where the user names no selector, no classifier or no sizes."""

from collections.abc import Collection

# The recommended procedure, which runs when neither a selector nor a classifier is named.
RECOMMENDED = {"selector": ["mahalanobis"], "classifier": ["averaged_lda"]}
PANEL_SIZES = (5, 10, 20, 50, 100, 200)
# Where one of the two is named, the other and the sizes are these.
CLASSIC = {"selector": ["anova"], "classifier": ["svm", "gnb", "lda", "knn"]}
RATIOS = (0.01, 0.02, 0.03, 0.04, 0.05)

_MOST_REPEATS = 5
_ENOUGH_TESTS = 1500  # over all repeats; beyond that, the split adds next to no noise


def panel_sizes(n_genes: Collection[int]) -> list[int]:
    """The recommended procedure's sizes. A small table's largest panel is all of its genes."""
    return sorted({min(size, count) for size in PANEL_SIZES for count in n_genes})


def repeats(n_samples: int) -> int:
    """How often the recommended procedure repeats its cross-validation."""
    return max(1, min(_MOST_REPEATS, _ENOUGH_TESTS // n_samples))
