"""Are the added value, the probabilities and the cut-offs honest? Simulated studies say.

    python -m scripts.calibrate_clinical [--studies 100] [--only added_value|decision]

The truth is what the model of `gridrun panel` does on fresh samples.
"""

import argparse
import logging
import tempfile
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import gridrun
from gridrun.analysis import added_value
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.decisions import decide
from gridrun.analysis.results import Cube, results_of
from gridrun.core.aim import Aim
from gridrun.covariates.joint import Baseline
from gridrun.data.covariates import as_columns
from gridrun.data.sources.memory import as_dataset
from gridrun.data.sources.simulated import simulated
from gridrun.data.tables.frames import texts_of
from gridrun.grid.plan import Plan
from gridrun.model import fit_panel, predict
from gridrun.workflow import answer
from gridrun.workflow.computing import scored
from gridrun.workflow.controls import Controls
from gridrun.workflow.cut_offs import training_scores
from scripts.calibrate import analysed, show, show_header

N_GENES, N_FRESH = 200, 2000
CLINICAL = ["age", "stage"]
GRID = {"selector": ["anova", "relieff"], "k": [5, 20], "classifier": ["svm", "gnb", "knn"]}
# The name, the study's size, the genes' own effect, and the grid
ADDED_VALUE = [
    ("mirror, recommended", 100, 0, {"repeats": 2}),
    ("mirror, 12 configurations", 60, 0, GRID),
    ("own effect, recommended", 100, 1, {"repeats": 2}),
    ("own effect, 12 configurations", 100, 1, GRID),
]
DECISION = [
    ("noise", {"effect": 0}, {}),
    ("weak", {"effect": 0.45}, {}),
    ("moderate", {}, {}),
    ("moderate, 60 samples", {"n_samples": 60, "effect": 0.7}, {}),
    ("moderate, 3 to 1", {"imbalance": 3}, {}),
    ("moderate, anova and svm", {}, {"selector": "anova", "classifier": "svm", "k": 20}),
]


def patients(n, effect, seed):
    """Age and stage drive the class. 40 genes mirror them, and 10 have `effect` of their own."""
    random = np.random.default_rng(seed)
    age, stage = random.normal(size=n), random.integers(3, size=n)
    y = random.random(n) < expit(1.1 * age + 0.7 * (stage - 1))
    X = random.normal(8, 1, (n, N_GENES))
    X[:, :30] += 1.5 * age[:, None]
    X[:, 30:40] += stage[:, None]
    X[:, 40:50] += effect * y[:, None]
    columns = {"age": 60 + 10 * age, "stage": np.array(["I", "II", "III"])[stage], "y": 1 * y}
    return pd.DataFrame(X).add_prefix("g").assign(**columns)


def added_value_row(n, effect, grid, seeds):
    """For each metric: the true gain, its estimate, the coverage, and how often genes "add"."""
    tables = (patients(n, effect, seed) for seed in seeds)
    studies = (as_dataset(table, "y", group="none", covariates=CLINICAL) for table in tables)
    fresh, rows = patients(N_FRESH, effect, 10**9), []
    sheet = {name: texts_of(fresh[name]) for name in CLINICAL}
    for results in analysed(studies, **grid, workers=1):
        covariates = as_columns(sheet, results.fields["covariates"])
        labels, scores = Baseline(results.samples).alone.predict("classes", covariates)
        both = predict(fit_panel(results.root.encoding["source"], results.name), fresh)
        gains = {
            "balanced_accuracy": balanced_accuracy_score(fresh.y, both.predicted.astype(int))
            - balanced_accuracy_score(fresh.y, labels),
            "auc": roc_auc_score(fresh.y, both.score[:, 1]) - roc_auc_score(fresh.y, scores[:, 1]),
        }
        for metric, truth in gains.items():
            _, value, low, high, _ = added_value(results_of(results, None, metric))
            rows.append([truth, value, low <= truth <= high, low > 0])
    return dict(zip(gains, np.reshape(rows, (-1, 2, 4)).mean(axis=0), strict=True))


def decided(study, grid):
    """A study's model and decision. Of the report, only the control for the cut-offs is run."""

    def only_the_control(plan, output, workers, *_):
        def run_grid(further, _):
            return scored(Plan(further, plan.cache), workers, False)

        results = Cube(output).results()
        control = training_scores(Controls(plan.grid, plan.studies[0], results, run_grid))
        found.append(decide(results, chosen_number(results, None), Aim(specificity=0.9), control))

    found = []
    with tempfile.TemporaryDirectory() as folder, patch.object(answer, "write", only_the_control):
        places = {"output": f"{folder}/output", "cache": f"{folder}/cache"}
        gridrun.run(study, **grid, **places, specificity=0.9, workers=1)
        return fit_panel(places["output"]), found[0]


def decision_row(population, grid, seeds):
    """The quartiles of the slope on fresh samples, and the means of the other columns."""
    population = {"n_samples": 100, "n_genes": N_GENES, "effect": 0.6} | population
    studies, slopes, rows = (simulated(**population, seed=seed) for seed in seeds), [], []
    for seed, study in zip(seeds, studies, strict=True):
        model, found = decided(study, grid)
        fresh = simulated(**population | {"n_samples": N_FRESH}, cohort=1, seed=seed)
        table = pd.DataFrame(fresh.expression, columns=fresh.genes)
        result = predict(model, table)
        p, called = result.probability.values, result.predicted.values == fresh.classes[1]
        log_odds = logit(p.clip(1e-12, 1 - 1e-12))[:, None]
        slopes.append(LogisticRegression(C=np.inf).fit(log_odds, fresh.y).coef_.item())
        value, low, high = found.cut_offs().loc["specificity", "sensitivity"]
        sensitivity, specificity = called[fresh.y == 1].mean(), 1 - called[fresh.y == 0].mean()
        brier = np.mean((p - fresh.y) ** 2)
        covered = low <= sensitivity <= high
        auc = roc_auc_score(fresh.y, p)
        rows.append([auc, brier, found.brier, specificity, sensitivity, value, covered])
    return np.quantile(slopes, [0.25, 0.5, 0.75]), np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=100, help="for each row")
    parser.add_argument("--only", choices=["added_value", "decision"])
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(1000, 1000 + flags.studies)  # the methods were designed on others
    if flags.only != "decision":
        show_header(
            "Genes", "Samples", "Metric", "True gain", "Estimate", "Coverage", '"Add value"'
        )
        for name, n, *design in ADDED_VALUE:
            for metric, (truth, value, *shares) in added_value_row(n, *design, seeds).items():
                numbers = f"{truth:+.3f}", f"{value:+.3f}", *(f"{share:.0%}" for share in shares)
                show(name, str(n), metric, *numbers)
    if flags.only != "added_value":
        rates = "Specificity", "Sensitivity", "Reported", "Coverage"
        show_header("Signal", "Slope (quartiles)", "AUC", "Brier", "Reported", *rates)
        for name, *design in DECISION:
            (low, slope, high), (*means, covered) = decision_row(*design, seeds)
            numbers = *(f"{mean:.3f}" for mean in means), f"{covered:.0%}"
            show(name, f"{slope:.2f} ({low:.2f} to {high:.2f})", *numbers)


if __name__ == "__main__":
    main()
