"""Races for the methods and metrics of survival and of a number."""

import warnings
from functools import partial

import numpy as np
from scipy.stats import spearmanr
from sklearn import ensemble, feature_selection, linear_model, metrics
from sklearn.preprocessing import scale
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw

from gridrun.classifiers.elastic_path import SHARES, elastic_path
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.estimators import target
from gridrun.metrics.base import Tests, as_metric
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from scripts.benchmarks.classic import warm
from scripts.benchmarks.filters import installed
from scripts.benchmarks.r import r_seconds
from scripts.benchmarks.timing import Race
from tests.helpers import planted_outcome, training

WIDE, TABLE, PANEL = (500, 20_000), (200, 5000), (200, 200)
N_LOOPED, N_PENALTIES = 100, 40
_SURV = "suppressMessages(library(survival)); y <- Surv(abs(table[, 1]), table[, 1] > 0)"
_NUMBER = "y <- table[, 1]; colnames(X) <- paste0('g', seq_len(ncol(X)))"


class Problem:
    def __init__(self, kind, shape):
        X, self.outcome = planted_outcome(kind, *shape, n_informative=20, effect=0.3)
        self.X, self.shape = scale(X), shape
        self.y = target(self.fresh())

    def fresh(self):
        """With nothing shared from an earlier call."""
        return training(self.X, **self.outcome)

    def race(self, name, work, peers, goal=2):
        return Race(name, self.shape, goal, partial(warm, work), peers)

    def selector(self, name, peers, goal=2):
        method = as_selector(name)
        return self.race(name, lambda: select(method, self.fresh(), 50), peers, goal)

    def model(self, name, peers, **parameters):
        method = as_classifier(name, **parameters)
        return self.race(name, lambda: method.classify(self.fresh(), self.X[:50]), peers)

    def fitting(self, model):
        return partial(warm, lambda: model.fit(self.X, self.y).predict(self.X[:50]))

    def in_r(self, library, expression, n_genes=None):
        """A loop over the genes may be timed on the first few, and scaled up."""
        X, y, setup = self.X[:, :n_genes], self.y, _NUMBER
        if y.dtype.names:
            y, setup = np.where(y["event"], y["time"], -y["time"]), _SURV
        return lambda: r_seconds(library, expression, X, y, setup) * self.shape[1] / X.shape[1]

    def path(self, family, peers):
        """The first penalties, among which cross-validation chooses."""
        ours = partial(elastic_path, l1_ratio=0.5, shares=SHARES[: N_PENALTIES - 1])
        call = f"glmnet(X, y, '{family}', alpha = 0.5, nlambda = {N_PENALTIES}, "
        call += f"lambda.min.ratio = {SHARES[N_PENALTIES - 2]})"
        peers |= {"R glmnet": self.in_r("glmnet", call)}
        return self.race(f"elastic_net, {family}", lambda: list(ours(self.fresh())), peers)

    def metric(self, name, peers):
        """Many sets of predictions, as a grid has."""
        metric, n = as_metric(name), len(self.y)
        predictions, ones = self.X.T[:, :, None].copy(), np.ones((1, n))

        def work():
            tests = Tests(self.fresh().samples.outcome, np.zeros(n, int), np.arange(n))
            return metric.score(tests, metric.summarise(tests, predictions), ones)

        return self.race(name, work, peers)

    def looping(self, function):
        return partial(warm, lambda: [function(self.y, column) for column in self.X.T])


def survival_races():
    wide, table, panel = (Problem("survival", shape) for shape in (WIDE, TABLE, PANEL))
    loop = wide.in_r("survival", "apply(X, 2, function(x) coxph(y ~ x)$score)", N_LOOPED)
    yield wide.selector("cox_score", {"~ R coxph": loop}, goal=10)
    bare = "coxph.fit(X[, g, drop = FALSE], y, NULL, NULL, NULL, coxph.control(iter.max = 0), "
    bare = f"for (g in 1:ncol(X)) {bare}NULL, 'breslow', NULL, FALSE)"
    yield wide.selector("cox_score", {"~ R coxph.fit": wide.in_r("survival", bare, N_LOOPED)})
    pairs = "apply(X, 2, function(x) concordancefit(y, x, std.err = FALSE, timewt = '{}'))"
    harrell = table.in_r("survival", pairs.format("n"), N_LOOPED)
    yield table.selector("concordance", {"~ R concordancefit": harrell})

    least = SHARES[N_PENALTIES - 2]
    for tolerance in (1e-7, 1e-9):  # its default, and one that is still less exact than gridrun
        net = CoxnetSurvivalAnalysis(n_alphas=N_PENALTIES, alpha_min_ratio=least, tol=tolerance)
        fit = partial(warm, partial(net.fit, table.X, table.y))
        yield table.path("cox", {f"scikit-survival, tol={tolerance}": fit})
    ridge = panel.in_r("glmnet", "glmnet(X, y, 'cox', alpha = 0, lambda = 1)")
    peers = {"scikit-survival": panel.fitting(CoxPHSurvivalAnalysis(200)), "R glmnet": ridge}
    yield panel.model("ridge", peers)._replace(method="ridge, cox")

    for name, weighting, function in [
        ("c_index", "n", lambda y, x: concordance_index_censored(y["event"], y["time"], x)),
        ("uno_c_index", "n/G2", lambda y, x: concordance_index_ipcw(y, y, x)),
    ]:
        peers = {"R concordancefit": panel.in_r("survival", pairs.format(weighting))}
        yield panel.metric(name, peers | {"scikit-survival": panel.looping(function)})


def number_races():
    table, panel = Problem("number", TABLE), Problem("number", PANEL)
    X, y = table.X, table.y

    def mrmrs():
        polars, mrmr = installed("polars"), installed("mrmrs").mrmr
        frame, series = polars.DataFrame(X), polars.Series("y", y)
        return warm(lambda: mrmr(frame, series, 50, "regression"))

    def skrebate():
        relief = installed("skrebate").ReliefF(n_neighbors=10)
        return warm(lambda: relief.fit(X[:, :N_LOOPED], y)) * X.shape[1] / N_LOOPED

    peers = {"scikit-learn": partial(warm, lambda: feature_selection.r_regression(X, y))}
    yield table.selector("correlation", peers | {"R cor": table.in_r("stats", "cor(X, y)")})
    yield table.selector("mrmr", {"mrmrs": mrmrs})
    yield table.selector("rrelieff", {"~ skrebate": skrebate})

    unit = scale(y)
    alphas = abs(unit @ X).max() / len(y) * 2 * SHARES[: N_PENALTIES - 1]
    path = partial(linear_model.enet_path, np.asfortranarray(X), unit, alphas=alphas)
    yield table.path("gaussian", {"scikit-learn": partial(warm, path)})
    yield panel.model("ridge", {"scikit-learn": panel.fitting(linear_model.Ridge(200))})
    forest = ensemble.RandomForestRegressor(100, max_features="sqrt")
    ranger = panel.in_r("ranger", "ranger(x = X, y = y, num.threads = 1, num.trees = 100)")
    yield panel.model(
        "rf", {"scikit-learn": panel.fitting(forest), "R ranger": ranger}, n_trees=100
    )

    truth = np.tile(panel.y[:, None], PANEL[1])
    for name, function in {"r2": metrics.r2_score, "rmse": metrics.root_mean_squared_error}.items():
        work = partial(function, truth, panel.X, multioutput="raw_values")
        yield panel.metric(name, {"scikit-learn": partial(warm, work)})
    peers = {"R cor": panel.in_r("stats", "cor(X, y, method = 'spearman')")}
    yield panel.metric("spearman", peers | {"SciPy": panel.looping(spearmanr)})


def races():
    warnings.simplefilter("ignore")  # scikit-survival's, on coefficients that are all 0
    yield from survival_races()
    yield from number_races()
