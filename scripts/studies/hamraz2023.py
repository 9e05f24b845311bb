"""Hamraz et al. (2023): whether WSNR has the lowest error, on real data and in simulation."""

from gridrun.analysis import rank_scores
from gridrun.report.figures import boxes, critical_difference
from scripts.studies import page


def errors(cube, *kept):
    others = [axis for axis in cube.error.dims if axis not in (*kept, "selector")]
    return (100 * cube.error.mean(others, skipna=False)).to_series().unstack("selector", sort=False)


def lowest(by_dataset):
    wins = by_dataset.idxmin(axis=1).value_counts()
    return ", ".join(f"`{name}` on {count}" for name, count in wins.items())


def main():
    real = page.run("+experiment=hamraz2023")
    scaled = errors(
        page.run("+experiment=hamraz2023", "preprocess=minmax", "cv.repeats=50"), "dataset"
    )
    simulated = page.run("+experiment=hamraz2023_simulation")

    by_dataset, settings = errors(real, "dataset"), errors(real, "classifier", "k", "dataset")
    n_wins = (by_dataset.idxmin(axis=1) == "wsnr").sum()
    wins_by_setting = (settings.idxmin(axis=1) == "wsnr").groupby(["classifier", "k"]).sum()
    ranking = rank_scores(-by_dataset)
    diagram = critical_difference(ranking.mean_ranks.to_dict(), ranking.critical_difference)

    by_scenario = errors(simulated, "dataset")
    per_draw = 100 * simulated.error.mean(["k", "classifier"])

    def scenario(name, claimed):
        first, second = by_scenario.loc[name].nsmallest(2).index
        rival = second if first == claimed else first
        gaps = per_draw.sel(dataset=name, selector=claimed) - per_draw.sel(
            dataset=name, selector=rival
        )
        margin = 1.96 * gaps.std(ddof=1).item() / gaps.size**0.5
        return (
            f"{page.verdict(first == claimed)} `{first}` has the lowest error. That of `{claimed}` "
            f"less that of `{rival}` is {gaps.mean().item():+.2f} ± {margin:.2f} points (95% interval)."
        )

    spread = per_draw.sel(dataset="hamraz_outliers") / 100
    plot = boxes({name: spread.sel(selector=name) for name in spread.selector.values}, "Error")

    page.write(
        "hamraz2023",
        f"""
# Hamraz et al. (2023)

The paper proposes the weighted signal-to-noise ratio, WSNR, and compares it with four selectors at
5, 10 and 15 genes, under a forest and 5-NN, over 500 splits of 70/30. That is
`+experiment=hamraz2023`. Its tables and equations were not available, so only its claims are tested.
The eight sets are public versions of the same studies, and have not been compared with its files;
`srbct_binary` keeps the two largest classes. The splits are stratified, which the paper does not say.
`wsnr` and `svm_mrmre` are [interpretations](../methods.md).

## WSNR has the lowest error on six of eight sets

{page.verdict(n_wins >= 6)} Over the three sizes and both classifiers, WSNR is lowest on {n_wins}.
The lowest are {lowest(by_dataset)}. Taking each size and classifier alone, WSNR is lowest on
{wins_by_setting.min()} to {wins_by_setting.max()} sets. It is never more than
{(by_dataset.wsnr - by_dataset.min(axis=1)).max():.1f} points behind. This is the error in percent:

{page.table(by_dataset, best=min)}

{page.figure("hamraz2023_ranks", "Mean ranks over the eight sets", diagram)}

Friedman's test across the sets gives p = {ranking.p:.3f}; a bar joins selectors that it cannot tell
apart.

The values are used unscaled, as the R packages take them. That hurts `sigf`, which favours genes
with a negative mean, and kNN. With `preprocess=minmax`, on the first 50 splits, the lowest are {lowest(scaled)}:

{page.table(scaled, best=min)}

## The simulation

`+experiment=hamraz2023_simulation` draws afresh for each of 500 repeats. The scenarios are a
[reconstruction](../datasets.md#the-scenarios-of-hamraz-et-al-2023), so a claim that fails here may
hold in the authors' own.

WSNR is best with outliers: {scenario("hamraz_outliers", "wsnr")}

Wilcoxon is best without: {scenario("hamraz_clean", "wilcoxon")}

{page.table(by_scenario, best=min)}

{page.figure("hamraz2023_simulation", "Error over the draws with outliers", plot)}

## Every setting

{page.table(errors(real, "dataset", "classifier", "k").rename_axis(["dataset,", "classifier,", "k"]), best=min)}
""",
    )


if __name__ == "__main__":
    main()
