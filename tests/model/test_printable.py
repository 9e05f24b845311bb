"""The printable model, recomputed by the formula in docs/model.md."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gridrun.cli.panel import main as panel
from gridrun.model import predict


def by_hand(path, x):
    """Labels and decision values, with pandas and NumPy alone."""
    *steps, (_, last) = pd.read_csv(path, dtype={"against": object}).groupby("order")
    for _, rows in steps:
        c = {
            name: part.set_index("gene").value if part.gene.notna().all() else part.value.item()
            for name, part in rows.groupby("constant")
        }
        match rows.step.iloc[0]:
            case "median_ratio":
                ratios = x.where(x > 0)[c["reference"].index] / c["reference"]
                x = x.div(np.exp(np.log(ratios).median(axis=1)), axis=0) * c["keep"]
            case "filter_expression" | "filter_variance":
                x = x[c["keep"].index].copy()
                x.loc[:, c["keep"] == 0] = 0
            case "log2":
                x = np.log2(x.clip(lower=c["floor"]) + c["offset"])
            case "log_cpm":
                x = np.log2(1e6 * x.div(x.sum(axis=1), axis=0) * c["keep"] + c["offset"])
            case "rank":
                ranks = x[c["ranked"].index].rank(axis=1) / len(c["ranked"])
                x = ranks.reindex(columns=x.columns, fill_value=0)
            case "impute_mean":
                x = x.fillna(c["mean"])
            case "minmax" | "zscore":
                x = (x - c["origin"]) * c["factor"]
    decisions, wins = {}, pd.DataFrame(0, x.index, sorted(CLASSES))
    for (name, against), rows in last.fillna({"against": ""}).groupby(["class", "against"]):
        weights = rows[rows.constant == "weight"].set_index("gene").value
        value = rows.set_index("constant").value
        decisions[name] = d = x[weights.index] @ weights + value["intercept"]
        if against:
            wins[name] += d > value["cutoff"]
            wins[against] += d <= value["cutoff"]
    decisions = pd.DataFrame(decisions)
    return (wins if against else decisions).idxmax(axis=1), decisions


CLASSES = np.array(["a", "b", "c"])
LOG = {"option": "log2", "floor": 0, "offset": 5}
CHAINS = [  # all that `auto` can choose, and then the other steps that can be printed
    ["minmax"],
    ["rank", "minmax"],
    [LOG, "minmax"],
    ["median_ratio", LOG, "minmax"],
    ["median_ratio", "filter_expression", "log2", "minmax"],
    ["thin", "median_ratio", "log2", "minmax"],
    ["thin", "median_ratio", "filter_expression", LOG, "minmax"],
    ["log_cpm", "filter_variance", "zscore"],
]


@pytest.fixture
def printed(run):
    def printed(chain, classifier, n_classes):
        rng, y = np.random.default_rng(0), np.arange(80) % n_classes
        means = rng.lognormal(3, 1.5, 60) * rng.lognormal(0, 0.3, (n_classes, 60))[y]
        table = pd.DataFrame(rng.poisson(means * rng.lognormal(0, 0.4, (80, 60))), dtype=float)
        table = table.add_prefix("g").mask(rng.random(table.shape) < 0.01).assign(g0=7.0)
        chain = [{"option": step} if isinstance(step, str) else step for step in chain]
        grid = {"preprocess": {"chain": chain}, "classifier": classifier, "k": 8, "folds": 2}
        panel([str(run(table[:40], CLASSES[y[:40]], **grid).encoding["output"]), "--to", "."])
        return table[40:]

    return printed


def assert_recomputed(new, softmax):
    (path,) = Path().glob("*.model.csv")
    result = predict(path.with_suffix(".npz"), new)
    labels, decisions = by_hand(path, new)
    assert labels.tolist() == result.predicted.values.tolist()
    assert labels.nunique() == result.sizes["class_name"]
    if softmax:
        odds = np.exp(decisions.reindex(columns=result.class_name.values, fill_value=0))
        np.testing.assert_allclose(odds.div(odds.sum(axis=1), axis=0), result.score, atol=1e-9)


@pytest.mark.parametrize("chain", CHAINS, ids=str)
def test_plain_arithmetic_repeats_each_chain(printed, chain):
    assert_recomputed(printed(chain, "logistic", 2), softmax=True)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("classifier", ["svm", "linear_svc", "lda", "shrunken_centroids"])
def test_plain_arithmetic_repeats_each_rule(printed, classifier, n_classes):
    new = printed(["log2", "minmax"], classifier, n_classes)
    assert_recomputed(new, softmax=classifier in ("lda", "shrunken_centroids"))


@pytest.mark.parametrize(
    ("step", "classifier", "reason"),
    [("impute_knn", "svm", "the step impute_knn"), ("minmax", "gnb", "the classifier has no")],
)
def test_what_cannot_be_printed_is_said(printed, capsys, step, classifier, reason):
    printed([step], classifier, 2)
    assert f"No printable model: {reason}" in capsys.readouterr().out
    assert not list(Path().glob("*.model.csv"))
