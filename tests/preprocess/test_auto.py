"""What `auto` chooses, and that depth and composition do not pass for biology."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun import InputError
from gridrun.analysis import estimate
from gridrun.data.sources.file import read_table
from gridrun.model import fit_panel, predict
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.depth import size_factors
from gridrun.preprocess.pipeline import as_pipeline
from tests.cubes import assert_same_results
from tests.helpers import shared_file


def counts(n_samples, n_genes, seed=0, level=3.0):
    random = np.random.RandomState(seed)
    means = random.lognormal(level, 2, n_genes) * random.lognormal(0, 0.3, (n_samples, 1))
    return random.poisson(means * random.gamma(8, 1 / 8, means.shape)).astype(float)


def thinned(X, y, times, seed=0):
    shares = np.where(y == 1, 1 / times, 1)[:, None]
    return np.random.default_rng(seed).binomial(X.astype(int), shares).astype(float)


def names(X):
    return "+".join(step["option"] for step in steps_for(X))


COUNTS = "thin+median_ratio+filter_expression+log2+minmax"
INTENSITIES, FLOORED = "median_ratio+log2+minmax", "log2+minmax"
PER_MILLION = "median_ratio+filter_expression+log2+minmax"


def test_size_factors_are_those_of_deseq2():
    # estimateSizeFactorsForMatrix(t(counts)) in DESeq2 1.38.3
    expected = [
        0.7607567,
        1.9408882,
        1.1771049,
        0.9358889,
        1.4090782,
        1.0378958,
        0.7841863,
        0.7664125,
    ]
    assert size_factors(counts(8, 300)) == pytest.approx(expected, rel=1e-6)


def test_thinning_gives_the_binomial_mean_and_spread():
    X = np.tile([[400.0], [1600.0]], (1, 20_000))
    as_pipeline("thin").fit_apply(X, 2)
    assert (X[0] == 400).all()
    assert (X[1].mean(), X[1].var()) == pytest.approx((400, 1600 * 0.25 * 0.75), rel=0.03)


def test_one_failed_library_does_not_thin_the_rest_to_nothing():
    X = counts(20, 500)
    X[0] //= 1000
    before = np.median(X.sum(axis=1))
    as_pipeline("thin").fit_apply(X, 20)
    assert np.median(X.sum(axis=1)) == pytest.approx(before / 8, rel=0.25)


KINDS = {
    "counts": (lambda X: X, COUNTS),
    "counts with gaps": (lambda X: np.where(X % 17 == 16, np.nan, X), COUNTS),
    "estimated counts": (lambda X: X + (X > 0) * (np.arange(X.shape[1]) % 2) * 0.37, COUNTS),
    "scaled estimated counts": (lambda X: X * 9.317, COUNTS),
    "single cells": (lambda X: thinned(X, np.ones(len(X)), 100), "thin+median_ratio+log2+minmax"),
    "counts per million": (lambda X: 1e6 * X / X.sum(axis=1, keepdims=True), PER_MILLION),
    "proportions": (lambda X: X / X.sum(axis=1, keepdims=True), PER_MILLION),
    "intensities": (lambda X: X * 1.013 + 3.7 + np.sin(np.arange(X.shape[1])), INTENSITIES),
    "less their background": (lambda X: X - 15, INTENSITIES),
    "with a floor": (lambda X: X.clip(20), FLOORED),
    "log2(count + 1)": (lambda X: np.log2(X + 1), "minmax"),
    "log2(count + 0.001)": (lambda X: np.log2(X + 0.001), "minmax"),
    "whole logarithms": (lambda X: np.log2(X + 1).round(), "minmax"),
    "z-scores of counts": (lambda X: (X - X.mean(axis=0)) / (X.std(axis=0) + 1), "minmax"),
    "genotypes": (lambda X: X % 3, "minmax"),
    "zeros": (lambda X: 0 * X, "minmax"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_steps_for_each_kind_of_values(kind):
    make, expected = KINDS[kind]
    assert names(make(counts(30, 2000))) == expected


# From each table's documentation. Every other table holds logarithms, or standardised values.
NOT_LOGARITHMS = {
    COUNTS: "cohorts/counts/ breast_er/tcga immunotherapy/riaz tcga_lusc",
    PER_MILLION: "gdsc_drugs counts.rpkm",
    FLOORED: "lung_1543",
    INTENSITIES: "all_aml benchmarks/cns benchmarks/colon dlbcl lung_gordon benchmarks/mll "
    "prostate srbct SRBCT Colon.arff GSE7621 golub 01_leukemia 9_Tumor gse2280",
}
NO_EXPRESSION = (".cls", "actual.csv", "design.csv", "GSE99709_series_matrix.txt.gz")


@pytest.mark.parametrize("pattern", ["benchmarks/*", "cohorts/*/*.xz", "formats/*/*", "*/gse*.xz"])
def test_real_tables_get_what_an_expert_would_give_them(pattern):
    root = shared_file("data")
    paths = [path for path in root.glob(pattern) if not path.name.endswith(NO_EXPRESSION)]
    assert paths
    for path in paths:
        name = path.relative_to(root).as_posix()
        turned = any(part in name for part in (".expr.", "rpkm", "golub"))
        table = read_table(path, orientation="genes_in_rows" if turned else None)
        due = [s for s, parts in NOT_LOGARITHMS.items() if any(p in name for p in parts.split())]
        assert [names(table.expression)] == (due or ["minmax"]), name


def test_abundant_genes_that_rise_do_not_lower_the_rest(run):
    X, y = counts(60, 60, level=5), np.arange(60) % 2
    abundant = X.mean(axis=0).argsort()[-3:]
    X[np.ix_(y == 1, abundant)] *= 6
    for values in (X, per_million(X)):
        prepared = values.copy()
        as_pipeline(steps_for(values)[:-1]).fit_apply(prepared, 60)
        change = prepared[y == 1].mean(axis=0) - prepared[y == 0].mean(axis=0)
        assert abs(np.delete(change, abundant).mean()) < 0.06
        assert (change[abundant] > 2).all()


def n_claims(run, X, times, convert=lambda X: X, **grid):
    """In how many of ten studies with meaningless labels the interval excludes chance."""
    studies = {}
    for seed in range(10):
        y = np.random.default_rng(seed).permutation(len(X)) % 2
        studies[str(seed)] = (convert(thinned(X, y, times, seed)), y)
    cube = run(studies, **{"classifier": None} | grid)  # with no method named
    return sum(estimate(cube, name).low > 0.5 for name in studies)


def test_depth_is_no_biomarker(run):
    X = counts(60, 3000, level=1)
    assert n_claims(run, X, 4) <= 1
    assert n_claims(run, X, 4, classifier=["svm", "gnb", "lda", "knn"]) <= 1
    assert n_claims(run, X, 4, preprocess="log_cpm+minmax", classifier="gnb") >= 8


def real(name, label):
    cohort = f"data/cohorts/{name}"
    table, sheet = shared_file(f"{cohort}.expr.csv.xz"), shared_file(f"{cohort}.samples.csv")
    return gridrun.load(table, label, sheet)


def per_million(X):
    return 1e6 * X / X.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("times", "unit"), [(1.3, np.array), (2, np.array), (4, np.array), (4, per_million)]
)
def test_depth_is_no_biomarker_in_real_counts(run, times, unit):
    X = real("counts/hapmap_sex", "sex").expression.values  # the shallowest, and so the hardest
    assert n_claims(run, X[:, X.any(axis=0)], times, unit) <= 1


@pytest.mark.parametrize(
    ("name", "label", "least"),
    [
        ("counts/tcga_gbm", "subtype", 0.45),
        ("breast_er/tcga", "er", 0.8),
        ("counts/hapmap_sex", "sex", 0.9),
    ],
)
def test_real_signals_are_still_found(run, name, label, least):
    assert estimate(run(real(name, label), classifier=None)).low > least


def test_the_steps_can_be_typed_and_reach_the_model(command, folder):
    X, y = counts(40, 200, level=4), np.arange(40) % 2
    X[y == 1, :10] *= 5
    table = pd.DataFrame(X).add_prefix("g")
    table.assign(label=y).to_csv("counts.csv", index=False)
    grid = ["dataset=file", "dataset.path=counts.csv", "k=10", "classifier=gnb"]
    shown = command(*grid, "output=auto").stderr
    typed = json.loads((folder / "auto/summary.json").read_text())["datasets"]["counts"]["auto"]
    assert typed.startswith(f"preprocess={COUNTS}")
    assert typed in shown
    command(*grid, *shlex.split(typed), "output=typed", "cache=other", "report=false")
    assert_same_results("auto", "typed")
    model = fit_panel("auto")
    for depth in (1, 7):
        assert (predict(model, depth * table).predicted == y.astype(str)).all()


def test_a_cohort_on_another_scale_is_aligned(run):
    X, y = counts(60, 200, level=4), np.arange(60) % 2
    X[y == 1, :10] *= 5
    X[20:] = np.log2(X[20:] + 1)
    table = pd.DataFrame(X).add_prefix("g").assign(label=y)
    table[:20].to_csv("train.csv", index=False)
    table[20:].to_csv("test.csv", index=False)
    cube = run("train.csv", cv={"option": "external", "path": "test.csv"}, k=10)
    assert estimate(cube).value > 0.9


def test_auto_comes_first():
    with pytest.raises(InputError, match="must come first"):
        as_pipeline("log2+auto")
