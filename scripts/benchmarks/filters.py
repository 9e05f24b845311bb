"""The filters beside their peers. Where a peer needs discrete genes, both sides are given them."""

from functools import cache, partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

import numpy as np
from scipy import stats
from sklearn.feature_selection import f_classif

from scripts.benchmarks.r import r_seconds, r_version
from scripts.benchmarks.timing import SHAPES, Absent, Race, cpu_seconds, synthetic, time_selector

PICKS = 150
THREE_STATE = {"bins": "three_state"}
WHOLE_POOL = THREE_STATE | {"pool": {"option": "symmetric_uncertainty"} | THREE_STATE}


@cache
def continuous(shape):
    return synthetic(*shape)


@cache
def binned(shape):
    X, y = continuous(shape)
    return np.digitize(stats.zscore(X), [-0.5, 0.5]).astype(float), y


def installed(module):
    try:
        return import_module(module)
    except ImportError as error:
        raise Absent(f"{module} is not installed") from error


def named(distribution):
    try:
        return f"{distribution} {version(distribution)}"
    except PackageNotFoundError:
        return distribution


def timed(function):
    """A timer of `function(X, y)`, compiled or imported on a few genes first."""

    def seconds(X, y):
        function(np.ascontiguousarray(X[:, :20]), y)
        return cpu_seconds(lambda: function(X, y), budget=0.2)

    return seconds


def ranked(score):
    """A timer of scoring the genes and picking the best, as gridrun's side does."""
    return timed(lambda X, y: np.argsort(-score(X, y))[:PICKS])


def extrapolated(timer, n_genes, power=1):
    """A timer that runs on the first genes only, for a time that grows as this power of them."""

    def seconds(X, y):
        return timer(np.ascontiguousarray(X[:, :n_genes]), y) * (X.shape[1] / n_genes) ** power

    return seconds


def praznik(call):
    factors = "X <- list2DF(lapply(seq_len(ncol(X)), function(j) factor(X[, j])))"
    return partial(r_seconds, "praznik", call, setup=f"{factors}; names(X) <- seq_along(X)")


def mrmrs(X, y):
    polars, mrmr = installed("polars"), installed("mrmrs").mrmr
    frame, labels = polars.DataFrame(X), polars.Series("class", y)
    return cpu_seconds(lambda: mrmr(frame, labels, PICKS, "classification"), budget=0.2)


def scikit_feature_fcbf(X, y):
    installed("skfeature.function.information_theoretical_based.FCBF").fcbf(X, y, mode="index")


def fast_select_cfs(X, y):
    installed("fast_select").CFS(backend="cpu", n_jobs=1).fit(X.astype(np.int32), y)


def mann_whitney(X, y):
    return -stats.mannwhitneyu(X[y == 0], X[y == 1], method="asymptotic").pvalue


def welch(X, y):
    return abs(stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False).statistic)


def anova(X, y):
    return f_classif(X, y)[0]


def numpy_snr(X, y):
    one, other = X[y == 0], X[y == 1]
    return abs(one.mean(0) - other.mean(0)) / (one.std(0, ddof=1) + other.std(0, ddof=1))


def numpy_robust_snr(X, y):
    sides = X[y == 0], X[y == 1]
    medians = [np.median(side, 0) for side in sides]
    mads = [np.median(abs(side - median), 0) for side, median in zip(sides, medians, strict=True)]
    return abs(medians[0] - medians[1]) / sum(mads)


def numpy_student(X, y):
    """Only the ordinary t, which is less work than the moderated one."""
    one, other = X[y == 0], X[y == 1]
    squares = one.var(0) * len(one) + other.var(0) * len(other)
    return abs(one.mean(0) - other.mean(0)) / np.sqrt(squares)


def numpy_first_cut(X, y):
    """Only each gene's best single cut, which is less work than binning and scoring it."""
    n = len(y)
    terms = np.arange(n + 1) * np.log2(np.arange(n + 1).clip(1))
    ones, size = y[np.argsort(X.T)].cumsum(axis=1), np.arange(1, n + 1)
    rest = y.sum() - ones
    cells = terms[ones] + terms[size - ones] + terms[rest] + terms[n - size - rest]
    return (cells - terms[size] - terms[n - size]).max(axis=1)


def races():
    scipy, numpy, r_praznik = named("scipy"), named("numpy"), f"R praznik {r_version('praznik')}"
    first_cut = {f"{numpy}, first cut only": ranked(numpy_first_cut)}
    mrmrs_peer = {named("mrmrs"): mrmrs}
    # The row's name, the goal, the data, the option with its parameters, and the peers.
    table = [
        ("snr", 2, continuous, "snr", {}, {numpy: ranked(numpy_snr)}),
        ("robust_snr", 2, continuous, "robust_snr", {}, {numpy: ranked(numpy_robust_snr)}),
        ("ttest", 2, continuous, "ttest", {}, {scipy: ranked(welch)}),
        ("fisher", 2, continuous, "fisher", {}, {named("scikit-learn"): ranked(anova)}),
        ("moderated_t", 2, continuous, "moderated_t", {},
         {f"{numpy}, plain t": ranked(numpy_student)}),
        ("wilcoxon", 10, continuous, "wilcoxon", {}, {scipy: ranked(mann_whitney)}),
        *[
            (name, 2, continuous, name, {}, first_cut)
            for name in ("info_gain", "gain_ratio", "symmetric_uncertainty", "chi2_binned")
        ],
        ("mutual_info, already binned", 2, binned, "mutual_info", {},
         {r_praznik: praznik("miScores(X, y, threads = 1)")}),
        (f"mrmr, discrete, {PICKS} genes", 5, binned, "mrmr", {},
         {r_praznik: praznik(f"MRMR(X, y, k = {PICKS}, threads = 1)")}),
        (f"mrmr, correlation, {PICKS} genes", 10, continuous, "mrmr", {"criterion": "fcq"},
         mrmrs_peer),
        (f"mrmre, one path, {PICKS} genes", 10, continuous, "mrmre", {"n_paths": 1}, mrmrs_peer),
        ("fcbf", 50, binned, "fcbf", WHOLE_POOL,
         {f"~{named('skfeature-chappers')}": extrapolated(timed(scikit_feature_fcbf), 1000)}),
        ("cfs", 50, binned, "cfs", WHOLE_POOL | {"locally_predictive": False},
         {f"~{named('fast-select')}": extrapolated(timed(fast_select_cfs), 1500, power=2)}),
    ]  # fmt: skip
    for method, goal, data, option, parameters, peers in table:
        for shape in SHAPES:
            size = shape[1] if "pool" in parameters else PICKS
            ours = partial(time_selector, option, size=size, **parameters)
            timers = {name: partial(_on, data, shape, timer) for name, timer in peers.items()}
            yield Race(method, shape, goal, partial(_on, data, shape, ours), timers)


def _on(data, shape, timer):
    return timer(*data(shape))
