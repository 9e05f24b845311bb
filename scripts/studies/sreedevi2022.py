"""Sree Devi et al. (2022): whether about 33 genes lift a forest on Colon from 85% to 95%."""

from functools import partial

import pandas as pd
from sklearn.preprocessing import minmax_scale

import gridrun
from gridrun.data.sources import catalogue
from gridrun.report.figures import bars
from gridrun.selectors import GwoSelector, RfGiniSelector, RfPermutationSelector
from scripts.studies import page

REPEATS = 20
PIPELINES = [("rf_gini", 33), ("rf_permutation", 33), ("gwo", 33), ("gwo", 200)]
TRANSFORMERS = {
    "gwo": partial(GwoSelector, class_weight=None),
    "rf_gini": RfGiniSelector,
    "rf_permutation": RfPermutationSelector,
}


def selecting_first(name, k):
    """Each repeat's accuracy when the genes are chosen on all samples, test rows included."""
    colon = catalogue.load("colon")
    X = minmax_scale(colon.expression)
    panels = {
        str(seed): (TRANSFORMERS[name](k=k, random_state=seed).fit_transform(X, colon.y), colon.y)
        for seed in range(REPEATS)
    }
    where = {
        "output": page.new_output(),
        "cache": page.CACHE,
        "report": False,
        "preprocess": "minmax",
    }
    cube = gridrun.run(
        panels, selector="none", k=1, classifier="rf", folds=10, repeats=REPEATS, **where
    )
    by_repeat = cube.accuracy.values.reshape(REPEATS, REPEATS, 10).mean(axis=2)
    return 100 * by_repeat.diagonal()


def main():
    cube = page.run("+experiment=sreedevi2022", f"cv.repeats={REPEATS}").squeeze()
    rows = {}
    for name, k in [("none", 33), *PIPELINES]:
        cell = cube.sel(selector=name, k=k)
        inside = 100 * cell.accuracy.values.reshape(REPEATS, 10).mean(axis=1)
        first = inside if name == "none" else selecting_first(name, k)
        label = "all genes" if name == "none" else f"{name}, k={k}"
        rows[label] = {
            "genes kept": cell.n_genes.mean().item(),
            "inside the folds": inside.mean(),
            "its best repeat": inside.max(),
            "selecting first": first.mean(),
            "and its best repeat": first.max(),
        }
    results = pd.DataFrame(rows).T
    plain, few = results.iloc[0]["inside the folds"], results.iloc[1:]
    honest, leaky = few["inside the folds"], few["selecting first"]
    series = {name: results[name] / 100 for name in ("inside the folds", "selecting first")}

    page.write(
        "sreedevi2022",
        f"""
# Sree Devi et al. (2022)

The paper reports that about 33 selected genes lift a random forest on Colon from about 85% to 95%,
under ten-fold cross-validation. It describes information gain followed by a grey wolf search, but
its experiments speak of forest importance, so `+experiment=sreedevi2022` runs both. It does not say
that selection uses the training rows alone, and its sample counts differ from Colon's 62. The
search's settings are [interpreted](../methods.md).

## Selection lifts the forest to 95%

{page.verdict(honest.max() >= 93)} All genes give {plain:.1f}%. With selection inside the folds, the
best of these pipelines gives {honest.max():.1f}%, and the worst {honest.min():.1f}%.

Selecting first, on all 62 samples, lets the test rows choose the genes. That reports
{leaky.min():.1f}% to {leaky.max():.1f}%, and up to {few["and its best repeat"].max():.1f}% on a lucky
split. It is {(leaky - honest).mean():.1f} points too high on average. Whether the paper did so cannot
be told from its text.

Accuracy is in percent, over {REPEATS} repeats of ten folds. For `gwo`, `k` is the size of the pool.

{page.table(results)}

{page.figure("sreedevi2022", "Accuracy with honest and with leaking selection", bars(results.index, series, title="Accuracy"))}
""",
    )


if __name__ == "__main__":
    main()
