"""Abduallah (2023): Table 2, whether the SVM is best, and what the `ReliefF` package would do."""

import json

import numpy as np
import pandas as pd
import xarray as xr

import gridrun
from gridrun.data.sources.catalogue import at_hand
from gridrun.report.figures import bars
from scripts.studies import page
from tests.helpers import shared_file

STAND_INS = {"breast": "breast_veer", "lung": "lung_1543"}


def relieff_package(X, y):
    from ReliefF import ReliefF

    order = ReliefF(n_neighbors=10)
    order.fit(X, y)
    return -np.argsort(order.top_features)


def selected(cube, name, selector):
    group = xr.open_zarr(f"{cube.encoding['source']}", group=f"datasets/{name}", chunks=None)
    genes = group.selected.sel(selector=selector, ratio=0.01).values
    return [set(fold[fold >= 0]) for fold in genes]


def main():
    published = pd.read_csv(shared_file("data/oracles/abduallah2023_table2.csv"), index_col=[0, 1])
    papers = list(published.index.unique("dataset"))
    same = [name for name in papers if at_hand(name)]
    stand_ins = [STAND_INS[name] for name in papers if name not in same and name in STAND_INS]
    missing = [name for name in papers if name not in same]
    cube = page.run("+experiment=abduallah2023", f"dataset={','.join(same + stand_ins)}")
    percent = 100 * cube[["accuracy", "f1"]].mean("fold", skipna=False)

    ours = (
        percent.sel(selector="none", ratio=0.01, drop=True)
        .to_dataframe(published.index.names)
        .round(2)
    )
    theirs = published.rename(index=STAND_INS if stand_ins else {}).loc[ours.index]
    equal = (ours == theirs).loc[same]
    exact = equal.accuracy.groupby("dataset").all()
    pairs = ours.accuracy.map("{:.2f}".format) + theirs.accuracy.map(" ({:.2f})".format)
    pairs = pairs.mask(ours.accuracy == theirs.accuracy, ours.accuracy.map("**{:.2f}**".format))
    gap = (ours - theirs).accuracy.loc[exact.index[~exact]].abs().mean()

    accuracy = percent.accuracy
    classifiers = accuracy.classifier.values
    with_all = accuracy.sel(selector="none").mean("ratio").to_pandas()
    with_few = accuracy.drop_sel(selector="none").mean(["selector", "ratio"]).to_pandas()

    def claim(scores):
        wins = (scores.linear_svc >= scores.max(axis=1) - 1e-9).sum()
        means = ", ".join(f"`{name}` {value:.1f}%" for name, value in scores.mean().items())
        return (
            f"{page.verdict(scores.mean().idxmax() == 'linear_svc')} It is best or tied on {wins} "
            f"of {len(scores)} sets. The means are {means}."
        )

    package = gridrun.run(
        same,
        selector=["relieff", relieff_package, "random"],
        classifier={
            name: json.loads(cube.attrs["config"])["classifier"][name] for name in classifiers
        },
        preprocess="minmax",
        cv="kfold",
        seed=42,
        report=False,
        output=page.new_output(),
        cache=page.CACHE,
    )
    effect = (100 * package.accuracy.mean(["ratio", "classifier", "fold"])).to_pandas()
    effect.loc["mean"] = effect.mean()
    overlap = np.mean(
        [
            len(a & b) / len(a)
            for name in same
            for a, b in zip(
                selected(package, name, "relieff"),
                selected(package, name, "relieff_package"),
                strict=True,
            )
        ]
    )
    by_selector = accuracy.mean(["dataset", "ratio"]).to_pandas() / 100
    chart = bars(by_selector.index, dict(by_selector.items()), title="Accuracy")

    page.write(
        "abduallah2023",
        f"""
# Abduallah (2023)

The paper compares four classifiers on all genes, and on the best 1 to 5% by ANOVA, chi-square and
Relief. It leaves its settings unstated. `+experiment=abduallah2023` uses those that reproduce its
table: five shuffled folds with seed 42, min-max scaling fitted on the training rows, `LinearSVC`,
and one neighbour. Its Relief is run as `relieff`, since five of its sets have more than two classes.

The paper's own files for {page.names(missing)} were not at hand. {page.names(stand_ins)} come from
the same studies but are other files, so they test the claims and not the table.

## Table 2: all genes

{page.verdict(exact.all()) if exact.all() or not exact.any() else "**Holds in part.**"} All four
accuracies equal the published ones on {page.names(exact.index[exact])}, as do
{equal.f1.loc[exact.index[exact]].sum()} of those sets' {4 * exact.sum()} F1 values. On
{page.names(exact.index[~exact])} they differ by {gap:.1f} points on average; another order of the
rows would do that, but this is not confirmed. Accuracy is in percent, bold where it equals the
paper's, and otherwise has the paper's in brackets (Abduallah 2023, Table 2, CC BY 4.0).

{page.table(pairs.unstack().loc[same + stand_ins, classifiers])}

## The SVM is best

Without selection: {claim(with_all)}

With selection, over the three selectors and five sizes: {claim(with_few)} The paper gives these
results only as figures, so no numbers can be compared.

{page.table(with_few, best=max)}

{page.figure("abduallah2023", "Mean accuracy by selector and classifier", chart)}

## The `ReliefF` package

The paper names a library `ReliefF`. Version 0.1.2 of the Python package of that name compares values
by exact equality, which says almost nothing about continuous data. With ten neighbours, its best 1%
of genes share {overlap:.1%} with true ReliefF's, where chance gives 1%. Had the paper used it, its
Relief results would be {effect.relieff["mean"] - effect.relieff_package["mean"]:.1f} points lower
on average than ReliefF's, and differ by {effect.relieff_package["mean"] - effect.random["mean"]:+.1f}
points from those of random genes. This is mean accuracy over the sizes and classifiers:

{page.table(effect)}
""",
    )


if __name__ == "__main__":
    main()
