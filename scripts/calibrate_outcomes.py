"""How often the headline's interval holds the truth, for survival and for a number.

    python -m scripts.calibrate_outcomes [--studies N] [--kinds survival number]

Each study draws samples whose genes move in modules, cross-validates, and corrects for the choice
as a run does. The truth is the score of the refitted choice on 2,000 fresh samples. With an effect
of 0 the outcome is unrelated to the genes, as a shuffled one is.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridrun.analysis.bootstrap import bias_corrected, choose
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import KINDS
from gridrun.grid.defaults import CLASSIC, PANEL_SIZES, RECOMMENDED, repeats
from gridrun.grid.splits import Stratified
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from tests.helpers import training

N_GENES, N_FRESH = 300, 2000
DESIGNS = [(60, 0.0), (60, 1.5), (150, 0.8)]  # samples, and the signal's standard deviation


def population(kind, n_samples, effect, random):
    """Two modules of ten genes carry the signal. About 60% of times are censored."""
    modules = random.normal(size=(n_samples, N_GENES // 10))
    X = 0.8 * random.normal(size=(n_samples, N_GENES)) + 0.6 * modules.repeat(10, axis=1)
    signal = X[:, :20].sum(axis=1)
    signal *= effect / signal.std()
    if kind == "number":
        return training(X, target=signal + random.normal(size=n_samples))
    death, censoring = random.exponential(np.exp(-signal)), random.exponential(0.6, n_samples)
    return training(X, np.minimum(death, censoring), death < censoring)


def predictions(methods, sizes, train, test):
    """Sizes × test rows × 1."""
    selector, classifier = methods
    genes = select(selector, train, sizes[-1])
    return [classifier.classify(train.genes(genes[:k]), test[:, genes[:k]]).scores for k in sizes]


def study(kind, procedure, n_samples, effect, seed):
    """The headline, its interval and the truth."""
    everyone = population(kind, n_samples + N_FRESH, effect, np.random.default_rng(seed))
    data, fresh = map(everyone.rows, np.split(np.arange(len(everyone.y)), [n_samples]))
    is_usual = procedure == "recommended"
    (selector,), (classifier,) = (RECOMMENDED if is_usual else CLASSIC)[KINDS[kind]].values()
    methods = as_selector(selector), as_classifier(classifier)
    sizes = np.array(PANEL_SIZES[-1:] if is_usual else PANEL_SIZES)
    folds = Stratified(repeats=repeats(n_samples) if is_usual else 1).assign(data.samples, seed)
    folds += 5 * np.arange(len(folds))[:, None]
    predicted = np.empty((len(sizes), *folds.shape, 1))
    for fold in np.unique(folds):
        test = folds[fold // 5] == fold
        predicted[:, fold // 5, test] = predictions(methods, sizes, data.rows(~test), data.X[test])

    metric = as_metric(KINDS[kind].metric)
    trials = Trials(metric, data.samples, folds, False)
    scores = trials.score(summary := trials.summarise(predicted))
    slack = trials.standard_error(summary)[scores.argmax()]
    estimate = bias_corrected(trials, summary, sizes, slack)
    final = predictions(methods, sizes[choose(scores[None], sizes, slack)], data, fresh.X)
    new = Trials(metric, fresh.samples, np.zeros((1, N_FRESH), int), False)
    return *estimate[1:], new.score(new.summarise(np.array([final])))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--kinds", nargs="+", default=["survival", "number"])
    flags, rows = parser.parse_args(), {}
    for kind, procedure, design in product(flags.kinds, ["recommended", "six sizes"], DESIGNS):
        studies = [study(kind, procedure, *design, seed) for seed in range(flags.studies)]
        value, low, high, truth = np.transpose(studies)
        rows[kind, procedure, *design] = {
            "headline": value.mean(),
            "truth": truth.mean(),
            "covered": np.mean((low <= truth) & (truth <= high)),
            "width": np.mean(high - low),
            "beats chance": np.mean(low > (0.5 if kind == "survival" else 0)),
        }
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
