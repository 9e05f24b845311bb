"""Is the headline honest? Simulated studies, in which the truth is known, say.

    python scripts/calibrate.py [--datasets 200] [--metric auc]

On noise the mean headline must be within 0.02 of chance. With a planted signal its interval must
cover, at least 90% of the time, the score on a large fresh sample of the chosen
configuration refitted on the whole study. Exits with 1 if either fails.
"""

import argparse
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gridrun
from gridrun.analysis import best_cell, estimate, recommend
from gridrun.analysis.results import Cube
from gridrun.classifiers.registry import as_classifier
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.data.dataset import Dataset
from gridrun.data.sources.simulated import simulated
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.registry import as_selector

GRID = {"selector": ["anova", "chi2", "relieff"], "k": [5, 10, 20, 50, 100]}  # × 4 classifiers
GRID["preprocess"] = "minmax"  # as `on_fresh` fits it
N_FRESH = 2000
BATCH = 25  # data sets to a grid
MOST_BIAS, LEAST_COVERAGE = 0.02, 0.9


class Design(NamedTuple):
    name: str
    population: Mapping = {}
    cv: Mapping = {}
    per_patient: int = 1


NOISE = [
    Design("5 folds"),
    Design("5 folds, 5 repeats", cv={"repeats": 5}),
    Design("30 patients × 3", {"n_samples": 30}, per_patient=3),
    Design("30 patients × 3, 5 repeats", {"n_samples": 30}, {"repeats": 5}, 3),
    Design("classes of 48 and 12", {"imbalance": 4}),
    Design("3 classes", {"n_classes": 3}),
    Design("one holdout", cv={"cv": "holdout"}),
    Design("leave one out of 30", {"n_samples": 30}, {"cv": "loo"}),
]
SIGNAL = [
    Design("weak", {"effect": 0.7}),
    Design("moderate"),
    Design("strong", {"effect": 2}),
    Design("moderate, 5 repeats", cv={"repeats": 5}),
    Design("30 patients × 3", {"n_samples": 30}, per_patient=3),
    Design("classes of 48 and 12", {"imbalance": 4}),
    Design("one holdout", cv={"cv": "holdout"}),
    Design("leave one out of 30", {"n_samples": 30}, {"cv": "loo"}),
]


def draw(design, seed, **changes):
    """A patient's samples share most of their variation."""
    population = {"n_samples": 60, "n_genes": 2000} | design.population | changes
    data = simulated(**population, seed=seed)
    if design.per_patient == 1:
        return data
    copies = 1 if "cohort" in changes else design.per_patient
    patients = np.arange(len(data.labels)).repeat(copies)
    noise = np.random.default_rng([seed, copies]).normal(0, 0.15, (len(patients), len(data.genes)))
    return replace(
        data,
        expression=np.maximum(data.expression[patients] + noise, 0),
        samples=np.array([f"sample {n}" for n in range(len(patients))], object),
        labels=data.labels[patients],
        groups=data.samples[patients],
    )


def studies(design, seeds, **changes):
    """Each seed with its data set and results."""
    for start in range(0, len(seeds), BATCH):
        batch = {str(seed): draw(design, seed, **changes) for seed in seeds[start : start + BATCH]}
        with tempfile.TemporaryDirectory() as folder:
            places = {"output": Path(folder, "output"), "cache": Path(folder, "cache")}
            cube = Cube(gridrun.run(batch, **GRID, **design.cv, **places, report=False))
            for name, data in batch.items():
                yield int(name), data, cube.results(name)


def on_fresh(configuration, data: Dataset, fresh: Dataset, metric) -> float:
    """The score of a configuration that is fitted on all of `data`."""
    n = len(data.labels)
    X = np.vstack([data.expression, fresh.expression])
    as_pipeline("minmax").fit_apply(X, n)
    train = Training.of(X[:n], data.y)
    genes = select(as_selector(configuration["selector"]), train, configuration["k"])
    classifier = as_classifier(configuration["classifier"])
    labels, scores = classifier.classify(train.genes(genes), X[n:].take(genes, axis=1))
    trials = Trials(metric, Samples(fresh.outcome), np.zeros((1, len(labels)), int), False)
    predictions = scores if metric.needs == "score" else labels
    return float(trials.score(trials.summarise(predictions[None, None]))[0])


def noise_row(design, seeds):
    rows = [
        (results.trials.chance, best_cell(results).score, *estimate(results)[1:3])
        for _, _, results in studies(design, seeds, effect=0)
    ]
    chance, best, value, low = np.transpose(rows)
    error = value.std(ddof=1) / np.sqrt(len(value))
    cells = [f"{chance[0]:.3f}", f"{best.mean():.3f}", f"{value.mean():.3f} ± {error:.3f}"]
    return [*cells, f"{np.mean(low > chance):.1%}"], abs(value.mean() - chance[0]) <= MOST_BIAS


def signal_row(design, seeds):
    rows = []
    for seed, data, results in studies(design, seeds):
        fresh = draw(design, seed, n_samples=N_FRESH, cohort=1)
        best, advised = best_cell(results), recommend(results)
        truths = [
            on_fresh(choice.configuration, data, fresh, results.metric)
            for choice in (best, advised)
        ]
        claims = [estimate(results), estimate(results, recommended=True)]
        covered = [c.low <= truth <= c.high for c, truth in zip(claims, truths, strict=True)]
        rows.append(
            [truths[0], best.score, claims[0].value, claims[0].high - claims[0].low, *covered]
        )
    *means, covered, advice_covered = np.mean(rows, axis=0)
    cells = [*(f"{mean:.3f}" for mean in means), f"{covered:.1%}", f"{advice_covered:.1%}"]
    return cells, min(covered, advice_covered) >= LEAST_COVERAGE


def table(header, designs, row, n_datasets, first_seed):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    passed = True
    for number, design in enumerate(designs):
        if design.cv.get("cv") == "loo" and as_metric(GRID["metric"]).needs == "score":
            continue
        start = first_seed + number * n_datasets
        cells, holds = row(design, range(start, start + n_datasets))
        print(f"| {' | '.join([design.name, *cells])} |{'' if holds else ' FAILS'}", flush=True)
        passed &= holds
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=200, help="for each design")
    parser.add_argument("--metric", help="with auc, the designs that leave one out are skipped")
    flags = parser.parse_args()
    n, GRID["metric"] = flags.datasets, flags.metric
    noise = ["Noise", "Chance", "Best cell", "Headline ± SE", "Interval above chance"]
    signal = ["Signal", "Fresh sample", "Best cell", "Headline", "Width", "Coverage", "Recommended"]
    verdicts = [
        table(noise, NOISE, noise_row, n, 0),
        table(signal, SIGNAL, signal_row, n, 2 * 10**6),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
