"""Methods and metrics against R's survival and glmnet (see oracle.R), and Python's libraries."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import f_regression, r_regression
from sklearn.linear_model import ElasticNetCV, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored, concordance_index_ipcw

from gridrun.analysis.survival import kaplan_meier, log_rank
from gridrun.classifiers.elastic_path import SHARES, elastic_path
from gridrun.classifiers.losses import loss_of
from gridrun.classifiers.plugin import as_classifier
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.estimators import target
from gridrun.core.samples import Samples
from gridrun.covariates.joint import Baseline
from gridrun.kernels.cox_ridge import descend
from gridrun.metrics.base import Tests as Tried
from gridrun.metrics.base import as_metric
from gridrun.selectors.base import scores, select
from gridrun.selectors.plugin import as_selector
from tests.classifiers.test_forest import bootstrap_weights
from tests.helpers import planted_outcome, training

R = json.loads(Path(__file__).with_name("oracle.json").read_text())
R = {name: np.array(values, float) for name, values in R.items()}
X, COHORT = R["X"].reshape(8, -1).T, R["cohort"].astype(int)
SURVIVAL = training(X, R["time"], R["event"])
BY_COHORT = training(X, R["time"], R["event"], cohort=COHORT)
NUMBER = training(X, target=R["target"])


def measured(name, train, predictions, weights=None, fold=None):
    """Draws × rows of `predictions`."""
    metric, n = as_metric(name), len(train.y)
    tests = Tried(train.samples.outcome, np.zeros(n, int) if fold is None else fold, np.arange(n))
    summary = metric.summarise(tests, np.array(predictions)[..., None])
    return metric.score(tests, summary, np.ones((1, n)) if weights is None else weights)


@pytest.mark.parametrize(("train", "suffix"), [(SURVIVAL, ""), (BY_COHORT, "_by_cohort")])
def test_the_survival_filters_and_ridge_are_survivals(train, suffix):
    assert scores(train, as_selector("cox_score")) == pytest.approx(R[f"score{suffix}"])
    distances = abs(R[f"harrell{suffix}"] - 0.5)
    assert scores(train, as_selector("concordance")) == pytest.approx(distances)
    (weights,), *_ = as_classifier("ridge", penalty=0.1).hyperplanes(train)
    assert weights * X.std(axis=0) == pytest.approx(R[f"ridge{suffix}"], abs=1e-6)


def test_the_moderated_score_holds_back_genes_that_hardly_vary():
    spreads = X.std(axis=0) * (units := np.arange(1, 9))
    expected = np.sqrt(R["score"]) * spreads / (spreads + np.median(spreads))
    train = training(X * units, R["time"], R["event"])
    assert scores(train, as_selector("moderated_cox")) == pytest.approx(expected)


def test_the_concordances_are_survivals():
    assert measured("c_index", SURVIVAL, X.T)[0] == pytest.approx(R["harrell"])
    assert measured("uno_c_index", SURVIVAL, X.T)[0] == pytest.approx(R["uno"])
    within = measured("c_index", SURVIVAL, X.T, fold=COHORT)[0]
    assert within == pytest.approx(R["harrell_by_cohort"])


@pytest.mark.parametrize("share_of_events", [0.1, 1.0])
def test_the_concordances_are_scikit_survivals(share_of_events):
    random = np.random.default_rng(0)
    time, event = random.exponential(size=200), random.random(200) < share_of_events
    risks, train = random.normal(-time).round(1), training(np.ones((200, 1)), time, event)
    harrell = concordance_index_censored(event, time, risks)[0]
    uno = concordance_index_ipcw(target(train), target(train), risks)[0]
    assert measured("c_index", train, [risks]).item() == pytest.approx(harrell)
    assert measured("uno_c_index", train, [risks]).item() == pytest.approx(uno)


@pytest.mark.parametrize(
    ("name", "train", "oracle"),
    [
        ("c_index", SURVIVAL, lambda y, p: concordance_index_censored(y[:, 1] > 0, y[:, 0], p)[0]),
        ("r2", NUMBER, metrics.r2_score),
        ("rmse", NUMBER, metrics.root_mean_squared_error),
        ("spearman", NUMBER, lambda y, p: spearmanr(y, p).statistic),
    ],
)
def test_a_weight_counts_as_so_many_copies_of_a_sample(name, train, oracle):
    counts, predictions = np.random.default_rng(0).integers(0, 3, (3, len(X))), 20 + X.T[[0, 7]]
    expected = [[oracle(train.y.repeat(n, 0), p.repeat(n)) for p in predictions] for n in counts]
    np.testing.assert_allclose(measured(name, train, predictions, 1.0 * counts), expected)
    assert np.isnan(measured(name, train, [np.append(np.nan, X[1:, 0])])).all()


@pytest.mark.parametrize(("train", "family"), [(SURVIVAL, "cox"), (NUMBER, "gaussian")])
def test_the_elastic_net_is_glmnets(train, family):
    (weights,), *_ = as_classifier("elastic_net", penalty=SHARES[28]).hyperplanes(train)
    assert weights == pytest.approx(R[f"{family}.weights"], abs=2e-4)
    assert (
        select(as_selector("elastic_net"), train, 6).tolist() == R[f"{family}.order"][:6].tolist()
    )


@pytest.mark.parametrize("n_cohorts", [1, 3])
def test_every_step_of_a_wide_cox_path_is_optimal(n_cohorts):
    values, outcome = planted_outcome("survival", 90, 1500, 20, effect=0.3)
    Z, cohort = StandardScaler().fit_transform(values), np.arange(90) % n_cohorts
    time, event = outcome["time"].round(1), outcome["event"]
    at_risk = ((time >= time[:, None]) & (cohort == cohort[:, None]))[event]

    def gradient(weights):
        risks = at_risk * np.exp(Z @ weights)
        return (event - (risks / risks.sum(axis=1, keepdims=True)).sum(axis=0)) @ Z

    entry = abs(gradient(np.zeros(1500))).max()
    path = elastic_path(training(Z, time, event, cohort=cohort), 0.5, SHARES[:45])
    for share, step in zip(SHARES[:45], path, strict=True):
        weights = np.bincount(step.genes, step.weights[:, 0], 1500)
        pulls = gradient(weights) / (entry * share) - weights
        assert abs(pulls).max() < 1.001
        assert pulls[weights != 0] == pytest.approx(np.sign(weights[weights != 0]), abs=1e-3)


def test_the_elastic_nets_penalty_has_the_least_held_out_error():
    errors, shares = np.zeros(len(SHARES) // 4 + 1), SHARES[::4]
    best = as_classifier("elastic_net", folds=3).best_penalty(NUMBER)
    for trained, tested in inner_splits(NUMBER, 3):
        for place, share in enumerate([*shares[:-1], best]):
            net = as_classifier("elastic_net", penalty=share)
            predicted = net.classify(NUMBER.rows(trained), X[tested]).scores[:, 0]
            errors[place] += ((predicted - NUMBER.y[tested]) ** 2).sum()
    assert errors[-1] == errors.min()


@pytest.mark.parametrize("n_genes", [10, 300])
def test_ridge_is_scikit_learns_and_scikit_survivals(n_genes):
    for kind, oracle in {"number": Ridge, "survival": CoxPHSurvivalAnalysis}.items():
        values, outcome = planted_outcome(kind, 60, n_genes)
        train, new = training(values, **outcome), values[:9] + 0.3
        expected = make_pipeline(StandardScaler(), oracle(alpha=n_genes)).fit(values, target(train))
        ours = as_classifier("ridge").classify(train, new).scores[:, 0]
        assert ours == pytest.approx(expected.predict(new), abs=1e-5)


def test_the_averaged_cox_is_the_mean_of_scikit_survivals_models():
    values, outcome = planted_outcome("survival", 60, 30)
    train, Z = training(values, **outcome), StandardScaler().fit_transform(values)
    fits = {k: CoxPHSurvivalAnalysis(10 * k).fit(Z[:, :k], target(train)) for k in (5, 20, 30)}
    risks = np.array([fit.predict(Z[:, :k]) for k, fit in fits.items()])
    expected = (risks / risks.std(axis=1, keepdims=True)).mean(axis=0)
    ours = as_classifier("averaged_cox").classify(train, values).scores[:, 0]
    assert ours == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("n_informative", "effect"), [(2, 2.0), (300, 0.2)])
def test_the_blend_is_as_good_as_the_better_of_its_two_models(n_informative, effect):
    values, outcome = planted_outcome("number", 700, 300, n_informative, effect)
    y, new = outcome["target"], values[200:]
    train = training(values[:200], target=y[:200])
    peers = RidgeCV(np.geomspace(1, 1e5, 20)), ElasticNetCV(cv=3, alphas=20, eps=0.03)
    best = max(peer.fit(train.X, train.y).score(new, y[200:]) for peer in peers)
    genes = select(as_selector("blend"), train, 250)
    predicted = as_classifier("blend").classify(train.genes(genes), new[:, genes]).scores[:, 0]
    assert metrics.r2_score(y[200:], predicted) > best - 0.03


def test_the_covariates_regressions_are_coxph_and_least_squares():
    cox = Baseline(Samples(SURVIVAL.samples.outcome, covariates=X[:, :3])).alone
    assert cox.coefficients[:, 0] == pytest.approx(R["unpenalised"], abs=1e-3)
    linear = Baseline(Samples(NUMBER.samples.outcome, covariates=X)).alone
    expected = Ridge(0).fit(X, NUMBER.y).predict(X)
    assert linear.predict("number", X).scores[:, 0] == pytest.approx(expected)


def test_kaplan_meier_and_the_log_rank_statistic_are_survivals():
    curve = kaplan_meier(R["time"], R["event"] > 0)
    assert curve.survival == pytest.approx(R["kaplan_meier"])
    assert curve.at_risk_at(np.array([0, 2, 2.5, 99])).tolist() == [*R["at_risk"][:3], 0]
    assert log_rank(SURVIVAL.samples, X.T[:2]) == pytest.approx([1, -1] * np.sqrt(R["score"][:2]))


def test_correlation_is_scikit_learns():
    assert scores(NUMBER, as_selector("correlation")) == pytest.approx(
        abs(r_regression(X, NUMBER.y))
    )


@pytest.mark.parametrize("criterion", ["mid", "fcq"])
def test_mrmr_is_the_plain_greedy_search(criterion):
    values, outcome = planted_outcome("number", 50, 40)
    y, redundancy = outcome["target"], abs(np.corrcoef(values.T))
    relevance = f_regression(values, y)[0]
    if criterion == "mid":
        np.fill_diagonal(redundancy, 0)
        relevance, redundancy = (
            -np.log(1 - r**2) / 2 for r in (r_regression(values, y), redundancy)
        )
    path = [relevance.argmax()]
    for _ in range(9):
        mean = redundancy[path].mean(axis=0)
        merits = relevance - mean if criterion == "mid" else relevance / (mean + 1e-4)
        merits[path] = -np.inf
        path.append(merits.argmax())
    ours = select(as_selector("mrmr", criterion=criterion), training(values, **outcome), 10)
    assert ours.tolist() == path


def test_rrelieff_is_the_papers_formula():
    values, outcome = planted_outcome("number", 50, 40)
    unit, y = values / np.ptp(values, axis=0), outcome["target"] / np.ptp(outcome["target"])
    differences = abs(unit[:, None] - unit)
    nearest = differences.sum(axis=2).argsort()[:, 1:11]
    genes = np.take_along_axis(differences, nearest[..., None], 1) / 10
    targets = abs(y[nearest] - y[:, None])
    in_target, in_gene = targets.sum() / 10, genes.sum(axis=(0, 1))
    in_both = np.einsum("ij,ijg->g", targets, genes)
    expected = in_both / in_target - (in_gene - in_both) / (50 - in_target)
    ours = scores(training(values, **outcome), as_selector("rrelieff"))
    assert ours == pytest.approx(expected, abs=1e-6)


def test_a_regression_tree_and_forest_are_scikit_learns():
    values, outcome = planted_outcome("number", 300, 6, 2)
    values, y = values.round(1), outcome["target"]
    one_gene = training(values[:, 5:], target=y, seed=3)  # several genes could tie in small nodes
    tree = DecisionTreeRegressor().fit(one_gene.X, y, bootstrap_weights(300, 3))
    ours = as_classifier("rf", n_trees=1).classify(one_gene, one_gene.X + 0.01).scores[:, 0]
    assert ours == pytest.approx(tree.predict(one_gene.X + 0.01))

    train, new = training(values[:150], target=y[:150]), values[150:]
    forests = [RandomForestRegressor(100, max_features="sqrt", random_state=s) for s in (0, 1)]
    first, second = (forest.fit(train.X, train.y).predict(new) for forest in forests)
    ours = as_classifier("rf", n_trees=100).classify(train, new).scores[:, 0]
    assert np.linalg.norm(ours - first) < 1.3 * np.linalg.norm(second - first)


@pytest.mark.parametrize(("penalty", "by_gradients"), [(1.0, True), (1e-5, False)])
def test_ridge_cox_is_scikit_survivals_by_either_solver(penalty, by_gradients):
    values, outcome = planted_outcome("survival", 60, 30)
    values[:, :20] += 5 * values[:, :1]  # slows the gradients, where the penalty is light
    train, Z = training(values, **outcome), StandardScaler().fit_transform(values)
    assert descend(loss_of(train).sets, Z, 60 * penalty, np.zeros(30)) == by_gradients
    expected = CoxPHSurvivalAnalysis(alpha=60 * penalty, tol=1e-14).fit(Z, target(train)).coef_
    (weights,), *_ = as_classifier("ridge", penalty=penalty).hyperplanes(train)
    assert weights * values.std(axis=0) == pytest.approx(expected, rel=1e-4, abs=1e-6)
