"""Every selector on every catalogue set at hand, and a fair trial of `consensus`."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from gridrun.analysis import rank_scores, stability
from gridrun.core.options import read_option
from gridrun.data.sources import catalogue
from scripts.benchmarks.timing import time_selector
from scripts.studies import page

# Sets that share samples count once, under these names.
FAMILIES = {
    "all_aml": ["all_aml_3", "all_aml_4"],
    "breast": ["breast_michiels", "breast_veer"],
    "dlbcl": ["dlbcl_5469"],
    "lung": ["lung_1543"],
    "srbct": ["khan", "srbct_binary"],
}
FAMILY_OF = {name: family for family, members in FAMILIES.items() for name in members}


def by_family(table):
    return table.groupby(lambda name: FAMILY_OF.get(name, name)).mean()


def scores(cube, axis="selector"):
    """Families × methods: balanced accuracy, averaged over all else."""
    others = [name for name in cube.status.dims if name not in ("dataset", axis)]
    return by_family(cube.balanced_accuracy.mean(others, skipna=False).to_pandas())


def stabilities(cube):
    at = {"selector": "anova", "k": 50, "classifier": "svm"}
    return by_family(
        pd.DataFrame({name: stability(cube, name, at) for name in cube.dataset.values}).T
    ).mean()


def milliseconds(selectors):
    prostate = catalogue.load("prostate")
    X = minmax_scale(prostate.expression).clip(0)
    with threadpool_limits(1):
        return pd.Series(
            {name: 1000 * time_selector(name, X, prostate.y, 50) for name in selectors}
        )


def main():
    cube = page.run("+experiment=league", "cv.repeats=2")
    table = scores(cube)
    control = table.pop("random")  # it would make the others seem to differ
    choosing, judging = list(table.index[::2]), list(table.index[1::2])
    members = read_option("selector", "consensus")["members"]
    table.T.round(4).to_csv(page.PAGES / "league.csv", index_label="selector")

    overall = rank_scores(table)
    judged = rank_scores(table.loc[judging]).mean_ranks
    ahead = judged.index[judged <= judged["consensus"]].drop("consensus")
    ranks = overall.mean_ranks
    league = (
        pd.DataFrame(
            {
                "mean rank": ranks,
                "on the second half": judged,
                "balanced accuracy, %": 100 * table.mean(),
                "genes at k = 50": cube.n_genes.sel(k=50)
                .mean(["dataset", "classifier", "fold"])
                .to_series()
                .map("{:,.0f}".format),
                "stability": stabilities(cube).map(
                    lambda value: "" if np.isnan(value) else f"{value:.2f}"
                ),
                "cost, ms": milliseconds(ranks.index),
            }
        )
        .loc[ranks.index]
        .rename_axis("selector")
    )
    close = ranks.index[ranks <= ranks.iloc[0] + overall.critical_difference]
    fair = cube.drop_sel(selector=["none", "random", "laplacian"])
    classifiers, sizes = (100 * scores(fair, axis).mean() for axis in ("classifier", "k"))

    page.write(
        "league",
        f"""
# Which method should I use?

Name none: [the recommended procedure](contest.md) then runs. This page compares the selectors
under common classifiers, for those who need another.

Selectors are compared by `+experiment=league cv.repeats=2`: all {len(ranks)} selectors on {cube.sizes["dataset"]} data sets,
at 10 and 50 genes, under `svm`, `knn` and `rf`, with {cube.sizes["fold"] // 5} repeats of five folds.
Sets that share samples are averaged and count once, which leaves {len(table)}. All are microarrays of
at most about 200 samples, so other data may rank the methods otherwise.

No selector wins clearly. Friedman's test finds differences (p = {overall.p:.0e}), but with so many
methods and so few sets, mean ranks must differ by {overall.critical_difference:.0f} to be told apart,
and {len(close)} selectors are that close to the first. Over the supervised selectors, mean balanced
accuracy is {", ".join(f"{value:.1f}% for `{name}`" for name, value in classifiers.items())}, and
{" against ".join(f"{value:.1f}% at {k} genes" for k, value in sizes.items())}.
The `random` control, which is not ranked, has {100 * control.mean():.1f}%.

## Does `consensus` beat every single method?

The sets were dealt alternately, by name, into two halves. Its members, {page.names(members)}, were
chosen on {page.names(choosing)}. It is judged on {page.names(judging)}.

{"**It does.**" if ahead.empty else "**It does not.**"} On the second half its mean rank is
{judged["consensus"]:.1f}, and {len(ahead)} of the other {len(ranks) - 1} do as well or better:
{page.names(ahead)}. Its rank over all the sets includes the half that chose it, and flatters it.

## The table

Ranks are by balanced accuracy, averaged over sizes and classifiers. Stability is Nogueira's index at
k = 50: 1 if every fold picks the same genes, and 0 by chance. Cost is the CPU time of one selection
of 50 genes on `prostate` (102 × 12,600), on the machine of the [benchmarks](../performance.md).
`none` uses all genes. For a selector that picks its own subset, `k` is only its pool.
[league.csv](league.csv) has each selector's balanced accuracy on each data set.

{page.table(league)}
""",
    )


if __name__ == "__main__":
    main()
