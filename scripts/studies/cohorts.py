"""gridrun against `cv.glmnet`, each predicting a cohort from the others of its collection.

    python -m scripts.studies.cohorts [--cache FOLDER] [--rscript PATH]

The halves and the peer were fixed before any result was seen. The measure is the balanced error,
averaged over a collection's cohorts and then over the collections.
"""

import argparse
import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import gridrun
from gridrun.analysis import by_cohort, estimate
from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.data.sources.cohorts import read_cohorts
from gridrun.model import fit_panel, predict
from scripts.studies import page
from scripts.studies.contest import DATA, balanced_error, r_peer, save
from tests.laboratories import laboratory, stacked

HALVES = {
    "design": {"breast_er": "er", "bladder_stage": "invasion"},
    "judging": {"aml_subtype": "subtype", "melanoma_immunotherapy": "response"},
}
COUNTS = {"tcga", "riaz"}
N_SHUFFLES, N_STUDIES = 10, 60
VARIANTS = {
    "z-scores": {"preprocess": "log_by_cohort+zscore_by_cohort+minmax"},
    "ComBat": {"preprocess": "log_by_cohort+combat+minmax"},
    "ranks": {"preprocess": "rank+minmax"},
    "gene pairs": {"selector": "across_cohorts", "classifier": "ktsp"},
}


def files(collection):
    sheets = sorted((DATA / "cohorts" / collection).glob("*.samples.csv"))
    return [str(sheet).replace(".samples.csv", ".expr.csv.xz") for sheet in sheets], sheets


def by_hand(collection):
    """The peer's input: the shared genes, as logarithms and z-scores within each cohort."""
    paths, _ = files(collection)
    tables = [pd.read_csv(path, index_col=0).T for path in paths]
    shared, parts = sorted(set.intersection(*(set(table.columns) for table in tables))), []
    for path, table in zip(paths, tables, strict=True):
        if Path(path).name.partition(".")[0] in COUNTS:
            millions = table.sum(axis=1) / 1e6
            table = np.log2(table.div(millions, axis=0) + 2 / millions.mean())
        table = table[shared]
        parts.append(((table - table.mean()) / table.std().where(table.std() > 1e-9)).fillna(0))
    return np.vstack(parts)


def glmnet(collection, data, cache, rscript):
    """Each cohort's balanced error."""
    file, tests = (
        cache / "glmnet" / f"{collection}.npz",
        data.cohort == np.c_[: data.cohort.max() + 1],
    )
    if not file.exists():
        Z = by_hand(collection)
        fits = r_peer("glmnet", ((Z, test) for test in tests), data.y, np.arange(len(Z)), rscript)
        seconds, n_genes, scores = zip(*fits, strict=True)
        save(file, scores=np.vstack(scores), n_genes=n_genes, seconds=seconds)
    scores = np.load(file)["scores"]
    return [balanced_error(data.y[test], scores[test]) for test in tests]


def run(dataset, cache, **options):
    grid = {"k": 200, "workers": 1, "report": False, "cache": cache / "cells"} | options
    return gridrun.run(dataset, output=page.new_output(), **grid)


def left_out(data, cache):
    """By a model of the others, for each cohort: its errors whole, as one class, and as 9:1."""
    for number in range(len(data.cohort_names)):
        own = data.cohort == number
        model = fit_panel(run(data.take(~own), cache).encoding["output"])
        table, y = pd.DataFrame(data.expression[own], columns=data.genes), data.y[own]
        members = [np.flatnonzero(y == label) for label in range(len(data.classes))]
        parts = [("whole", np.arange(len(y)))]
        parts += [("one class", rows) for rows in members if len(rows) >= 8]
        parts += [
            ("9:1", np.append(many[:45], few[: round(len(many[:45]) / 9)]))
            for many, few in zip(members, members[1:] + members[:1], strict=True)
            if len(many) >= 14
        ]
        for kind, rows in parts:
            try:
                called = predict(model, table.iloc[rows])["predicted"].values
            except InputError:
                yield kind, np.nan
            else:
                yield (
                    kind,
                    pd.Series(called != data.classes[y[rows]]).groupby(y[rows]).mean().mean(),
                )


def claims(data, cache):
    """How many shuffles of the labels within the cohorts get an interval above chance."""
    samples, random = Samples(data.outcome, None, data.cohort), np.random.default_rng(0)
    shuffles = (samples.shuffled(random).outcome.labels for _ in range(N_SHUFFLES))
    found = [estimate(run(replace(data, labels=labels, sheet={}), cache)) for labels in shuffles]
    return [
        sum(each.low > 1 / len(data.classes) for each in found),
        np.mean([e.value for e in found]),
    ]


def measure(collection, label, cache, rscript):
    file = cache / f"{collection}.json"
    if not file.exists():
        paths, sheets = files(collection)
        data = read_cohorts(path=paths, samples=sheets, label=label)
        cube = run(data, cache)
        errors = {"gridrun": (1 - by_cohort(cube)["value"]).tolist()}
        errors["glmnet"] = glmnet(collection, data, cache, rscript)
        for name, options in VARIANTS.items():
            errors[name] = (1 - by_cohort(run(data, cache, **options))["value"]).tolist()
        found = {"cohorts": data.cohort_names, "errors": errors, "estimate": estimate(cube)[1:]}
        found |= {"chance": 1 / len(data.classes), "left_out": list(left_out(data, cache))}
        file.write_text(json.dumps(found | {"shuffled": claims(data, cache)}))
    return json.loads(file.read_text())


def coverage(cache):
    """Of simulated studies: -1, 0 or 1 as a new cohort scores below, in or above the interval."""
    file, random, covered = cache / "coverage.json", np.random.default_rng(2), []
    if not file.exists():
        for study in range(N_STUDIES):
            effects = random.uniform(0.15, 0.6, 4 + study % 3)
            sizes = [*random.integers(15, 45, (len(effects) - 1, 2)), (500, 500)]
            *tables, new = map(
                laboratory, 2000 + 10 * study + np.arange(len(effects)), sizes, effects
            )
            cube = run(cache=cache, **stacked(tables), k=50)
            called = predict(fit_panel(cube.encoding["output"]), new)["predicted"].values
            _, _, low, high = estimate(cube)
            score = np.mean(called == new["class"].to_numpy())
            covered.append(int(score > high) - int(score < low))
        file.write_text(json.dumps(covered))
    return json.loads(file.read_text())


def errors_of(found):
    return 100 * pd.DataFrame(found["errors"], pd.Index(found["cohorts"], name="cohort"))


def other_mixes(found):
    rows = {}
    for kind in ("whole", "9:1", "one class"):
        errors = pd.Series([error for own, error in found["left_out"] if own == kind], dtype=float)
        mean = "" if errors.isna().all() else f"{100 * errors.mean():.1f} in {errors.count()}"
        refused = f"{errors.isna().sum()} refused" if errors.isna().any() else ""
        rows[kind] = ", ".join(filter(None, [mean, refused]))
    return rows


def claim(found):
    value, low, high = found["estimate"]
    n_claims, shuffled = found["shuffled"]
    return {
        "headline": f"{value:.1%} ({low:.1%} to {high:.1%})",
        "says “Use”": "yes" if low > found["chance"] else "no",
        "shuffled: mean headline": f"{shuffled:.1%}",
        "shuffled: says “Use”": f"{n_claims} of {N_SHUFFLES}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, default=page.CACHE.with_name("cohorts"))
    parser.add_argument("--rscript", default="Rscript", help="with glmnet")
    options = vars(parser.parse_args())
    logging.getLogger("gridrun").setLevel(logging.ERROR)
    found = {
        (half, collection): measure(collection, label, **options)
        for half, collections in HALVES.items()
        for collection, label in collections.items()
    }

    def table(row):
        rows = {key: row(each) for key, each in found.items()}
        return pd.DataFrame(rows).T.rename_axis(["half", "collection"])

    means = table(lambda each: errors_of(each).mean())
    ratios = means["gridrun"] / means["glmnet"]
    means.insert(2, "gridrun ÷ glmnet", ratios.map("{:.2f}".format))
    halves = means[["gridrun", "glmnet"]].groupby("half").mean()
    design, judging = halves["gridrun"] / halves["glmnet"]
    every = pd.concat(
        {key[1]: errors_of(each) for key, each in found.items()}, names=["collection"]
    )
    covered = coverage(options["cache"])
    page.write(
        "cohorts",
        f"""
# A panel in another laboratory

Each cohort of four public collections is predicted by a model of the others, on the genes that all
of them have. gridrun gets the files and the label, and no option. `cv.glmnet` 5.0 is run as
in the [contest](contest.md), on cohorts that were logged and standardised by hand. The
[procedure](../cohorts.md) was designed on two collections, and run once on the other two.

## Balanced error, in percent

{page.table(means)}

gridrun's mean error is {design:.2f} times glmnet's on the design half, {judging:.2f} times on the judging
half, and {halves["gridrun"].sum() / halves["glmnet"].sum():.2f} times over all four. The mean of the four ratios is {ratios.mean():.2f}. About 100 variants were tried on the
design half, which therefore flatters gridrun. Nothing transfers in melanoma, whose errors are near 50% for every
method and dominate those means. Standardising does as well as `align` on these whole cohorts, whose
mixes are alike within a collection. The last four columns change one thing each: the
alignment to `zscore_by_cohort`, to `combat` or to none but `rank`, or the classifier to `ktsp`.

## What is claimed

Labels were shuffled {N_SHUFFLES} times within the cohorts, which keeps their different mixes of classes.

{page.table(table(claim))}

In {N_STUDIES} simulated studies of three to five cohorts, whose class differences vary fourfold, the 95%
interval held the model's score in one more cohort {covered.count(0)} times. The score was lower in {covered.count(-1)} studies, and
higher in {covered.count(1)}.

## Other mixes of classes

`predict` was given the left-out cohort whole, as two of its classes at 9:1, and as each of its
classes alone. A cell has the mean balanced error, in percent, and the number of such sets.

{page.table(table(other_mixes))}

## Every cohort

{page.table(every, best=min)}
""",
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
