"""Is the headline honest? Small studies whose truth is known say.

    python scripts/calibrate.py [--cohorts FOLDER] [--studies 200] [--metric auc]

The truth is the score, on samples outside the study, of the chosen configuration refitted on the
whole study. The studies are simulated or, with --cohorts, drawn from large real cohorts. Exits with
1 if a simulated row or a half of the real tasks misses one of the bounds below.
"""

import argparse
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import gridrun
from gridrun.analysis import best_cell, estimate, recommend
from gridrun.analysis.results import Cube
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.folds import deal_groups
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.data.dataset import Dataset
from gridrun.data.sources.simulated import simulated
from gridrun.metrics.trials import Trials
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector

GRID = {"selector": ["anova", "chi2", "relieff"], "k": [5, 10, 20, 50, 100]}  # × 4 classifiers
N_SAMPLES, N_FRESH = 60, 2000
SMALLEST_CLASS = 5  # in a real study
BATCH = 10  # studies to a run
MOST_NOISE_BIAS, MOST_FALSE_USE = 0.02, 0.05
MOST_REAL_BIAS, MOST_REAL_WIDTH, LEAST_COVERAGE = 0.025, 0.3, 0.9


class Design(NamedTuple):
    name: str
    population: Mapping = {}
    cv: Mapping = {}
    per_patient: int = 1
    grid: Mapping = GRID


NOISE = [
    Design("5 folds"),
    Design("5 folds, 5 repeats", cv={"repeats": 5}),
    Design("30 patients × 3", {"n_samples": 30}, per_patient=3),
    Design("30 patients × 3, 5 repeats", {"n_samples": 30}, {"repeats": 5}, 3),
    Design("classes of 48 and 12", {"imbalance": 4}),
    Design("3 classes", {"n_classes": 3}),
    Design("one holdout", cv={"cv": "holdout"}),
    Design("leave one out of 30", {"n_samples": 30}, {"cv": "loo"}),
    Design("recommended", grid={}),
    Design("recommended, classes of 54 and 6", {"imbalance": 9}, grid={}),
    Design("recommended, 30 patients × 3", {"n_samples": 30}, per_patient=3, grid={}),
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
# A cohort and a column of its sheet. The halves were fixed before any result was seen, and the
# interval's rule was chosen on the first.
HALVES = {
    "design": [
        ("aml_subtype/kohlmann", "subtype"),
        ("breast_er/duke", "er"),
        ("breast_er/scanb", "chemotherapy"),
        ("breast_er/scanb", "er"),
        ("breast_er/scanb", "grade"),
        ("breast_er/scanb", "her2"),
        ("counts/hapmap_sex", "sex"),
        ("large/tb_progression", "progression"),
        ("large/tcga_lusc", "tissue"),
        ("survival/tcga_skcm", "event"),
        ("survival/tcga_skcm", "sample_type"),
    ],
    "judging": [
        ("aml_subtype/verhaak", "subtype"),
        ("breast_er/scanb", "endocrine_therapy"),
        ("breast_er/scanb", "pam50"),
        ("breast_er/scanb", "pgr"),
        ("breast_er/unc", "er"),
        ("counts/tcga_gbm", "subtype"),
        ("large/tb_progression", "country"),
        ("large/tcga_lusc", "sex"),
        ("melanoma_immunotherapy/liu", "response"),
        ("survival/nki295", "event"),
        ("survival/tcga_skcm", "stage"),
    ],
}


def draw(design, seed, **changes):
    """A patient's samples share most of their variation."""
    population = {"n_samples": N_SAMPLES, "n_genes": 2000} | design.population | changes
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


def read(folder, cohort, column):
    """A cohort's labelled samples, without any class that a study would have too few of."""
    sheet = pd.read_csv(f"{folder}/{cohort}.samples.csv", index_col=0, dtype=str)
    table = pd.read_csv(f"{folder}/{cohort}.expr.csv.xz", index_col=0)
    shares = sheet[column].map(sheet[column].value_counts(normalize=True))
    sheet = sheet[shares * N_SAMPLES >= SMALLEST_CLASS]
    return Dataset(
        name=f"{Path(cohort).name}, {column}",
        expression=np.ascontiguousarray(table[sheet.index].T, float),
        samples=sheet.index.to_numpy(object),
        genes=table.index.to_numpy(object),
        labels=sheet[column].to_numpy(object),
        groups=sheet.get("patient", sheet.index).to_numpy(object),
    )


def divide(cohort, seed):
    """A study of whole patients with the cohort's shares of the classes, and the other samples."""
    shares = np.array([N_SAMPLES, len(cohort.y) - N_SAMPLES]) / len(cohort.y)
    part = deal_groups(cohort.y, cohort.groups, shares, np.random.RandomState(seed))
    fields = ("expression", "samples", "labels", "groups")
    return [
        replace(cohort, **{field: getattr(cohort, field)[part == side] for field in fields})
        for side in (0, 1)
    ]


def shuffled(study, seed):
    """Labels move between whole patients, or between samples where a patient has several."""
    _, first, patient = np.unique(study.groups, return_index=True, return_inverse=True)
    if (study.labels != study.labels[first][patient]).any():
        first = patient = np.arange(len(patient))
    labels = np.random.default_rng(seed).permutation(study.labels[first])
    return replace(study, labels=labels[patient])


def analysed(studies, **options):
    """Each study's results."""
    while batch := {str(n): study for n, study in enumerate(islice(studies, BATCH))}:
        with tempfile.TemporaryDirectory() as folder:
            places = {"output": Path(folder, "output"), "cache": Path(folder, "cache")}
            cube = Cube(gridrun.run(batch, **options, **places, report=False))
            yield from map(cube.results, batch)


def on_fresh(configuration, study: Dataset, fresh: Dataset, metric) -> float:
    """The score of a configuration that is fitted on all of `study`."""
    n = len(study.labels)
    X = np.vstack([study.expression, fresh.expression])
    pipeline = as_pipeline(steps_for(study.expression))
    factors = pipeline.factors(pipeline.fit_apply(X, n))
    train = Training(X[:n], Samples(study.outcome), factors=factors)
    genes = select(as_selector(configuration["selector"]), train, configuration["k"])
    classifier = as_classifier(configuration["classifier"])
    labels, scores = classifier.classify(train.genes(genes), X[n:].take(genes, axis=1))
    trials = Trials(metric, Samples(fresh.outcome), np.zeros((1, len(labels)), int), False)
    predictions = scores if metric.needs == "score" else labels
    return float(trials.score(trials.summarise(predictions[None, None]))[0])


def against_truth(results, study, fresh, recommended=True):
    """The truth, the estimate, its interval's width, and whether that covers the truth."""
    choice = recommend(results) if recommended else best_cell(results)
    truth = on_fresh(choice.configuration, study, fresh, results.metric)
    _, value, low, high = estimate(results, recommended=recommended)
    return truth, value, high - low, low <= truth <= high


def noise_row(design, seeds, metric=None):
    studies = (draw(design, seed, effect=0) for seed in seeds)
    rows = [
        (results.trials.chance, best_cell(results).score, *estimate(results)[1:3])
        for results in analysed(studies, **design.grid, **design.cv, metric=metric)
    ]
    chance, best, value, low = np.transpose(rows)
    error, false_use = value.std(ddof=1) / np.sqrt(len(value)), np.mean(low > chance)
    cells = [f"{chance[0]:.3f}", f"{best.mean():.3f}", f"{value.mean():.3f} ± {error:.3f}"]
    holds = abs(value.mean() - chance[0]) <= MOST_NOISE_BIAS and false_use <= MOST_FALSE_USE
    return [*cells, f"{false_use:.1%}"], holds


def signal_row(design, seeds, metric=None):
    rows, studies = [], (draw(design, seed) for seed in seeds)
    runs = analysed(studies, **design.grid, **design.cv, metric=metric)
    for seed, results in zip(seeds, runs, strict=True):
        pair = draw(design, seed), draw(design, seed, n_samples=N_FRESH, cohort=1)
        top = against_truth(results, *pair, recommended=False)
        rows.append([*against_truth(results, *pair), top[-1]])
    *means, covered, top_covered = np.mean(rows, axis=0)
    cells = [*(f"{mean:.3f}" for mean in means), f"{covered:.1%}", f"{top_covered:.1%}"]
    return cells, min(covered, top_covered) >= LEAST_COVERAGE


def real_means(cohort, seeds, metric=None):
    """The means of `against_truth`, and the share of shuffled studies that get "Use"."""
    runs = analysed((divide(cohort, seed)[0] for seed in seeds), metric=metric)
    rows = [against_truth(r, *divide(cohort, seed)) for seed, r in zip(seeds, runs, strict=True)]
    nulls = analysed((shuffled(divide(cohort, seed)[0], seed) for seed in seeds), metric=metric)
    false_use = [estimate(null).beats(null.trials.chance, null.metric) for null in nulls]
    return [*np.mean(rows, axis=0), np.mean(false_use)]


def show(*cells, holds=True):
    print(f"| {' | '.join(cells)} |{'' if holds else ' FAILS'}", flush=True)
    return holds


def show_header(*cells):
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def simulated_table(header, designs, row, first_seed, n_studies, metric, n_genes):
    show_header(*header)
    passed = True
    for number, design in enumerate(designs):
        start = first_seed + number * 10**4
        sized = design._replace(population={"n_genes": n_genes} | design.population)
        cells, holds = row(sized, range(start, start + n_studies), metric)
        passed &= show(design.name, *cells, holds=holds)
    return passed


def real_table(half, folder, n_studies, metric):
    def cells(truth, value, width, covered, false_use):
        numbers = f"{truth:.3f}", f"{value - truth:+.3f}", f"{width:.3f}"
        return *numbers, f"{covered:.1%}", f"{false_use:.1%}"

    show_header(f"Task, {half} half", "Truth", "Bias", "Width", "Coverage", '"Use" when shuffled')
    rows = []
    for task in HALVES[half]:
        cohort = read(folder, *task)
        rows.append(real_means(cohort, range(n_studies), metric))
        show(cohort.name, *cells(*rows[-1]))
    truth, value, width, covered, false_use = means = np.mean(rows, axis=0)
    close = abs(value - truth) <= MOST_REAL_BIAS and width <= MOST_REAL_WIDTH
    honest = covered >= LEAST_COVERAGE and false_use <= MOST_FALSE_USE
    return show("All", *cells(*means), holds=close and honest)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cohorts", help="the folder of the real cohorts")
    parser.add_argument("--studies", type=int, default=200, help="for each row")
    parser.add_argument("--metric", help="by default balanced_accuracy")
    parser.add_argument("--genes", type=int, default=2000, help="in a simulated study")
    parser.add_argument("--seed", type=int, default=0, help="of the first simulated study")
    flags = parser.parse_args()
    common = flags.studies, flags.metric
    noise = ["Noise", "Chance", "Best cell", "Headline ± SE", '"Use"']
    signal = ["Signal", "Truth", "Headline", "Width", "Coverage", "Coverage of the best cell"]
    if flags.cohorts:
        verdicts = [real_table(half, flags.cohorts, *common) for half in HALVES]
    else:
        verdicts = [
            simulated_table(noise, NOISE, noise_row, flags.seed, *common, flags.genes),
            simulated_table(
                signal, SIGNAL, signal_row, 2 * 10**6 + flags.seed, *common, flags.genes
            ),
        ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
