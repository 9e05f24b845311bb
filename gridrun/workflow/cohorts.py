"""The controls for several cohorts: each by itself, each against each, and gene pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.analysis.choice import recommend
from gridrun.analysis.cohorts import trials_in
from gridrun.analysis.controls import every_metric
from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes
from gridrun.core.samples import FEWEST_IN_COHORT, Samples
from gridrun.data.cohorts import apart
from gridrun.data.dataset import Dataset
from gridrun.grid.block import Block
from gridrun.grid.defaults import panel_sizes, recommended
from gridrun.grid.splits import NEVER_TESTED, Scheme, Stratified
from gridrun.metrics.base import Metric
from gridrun.metrics.trials import Trials
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.plugin import as_selector
from gridrun.workflow.controls import Controls

_MOST_COHORTS = 12  # the largest; a matrix of more could not be read


@dataclass(frozen=True, kw_only=True)
class TrainOnOne(Scheme):
    """A repeat for each of `cohorts`, which trains on it alone and tests all the others."""

    cohorts: tuple[int, ...]

    def assign(self, samples: Samples, seed: int) -> Indices:
        return np.where(samples.cohort == np.array(self.cohorts)[:, None], NEVER_TESTED, 0)


class CohortControls(Controls):
    def transfer(self) -> dict[str, Any]:
        """The recommendation, trained on one cohort and tested on another or cross-validated."""
        try:
            dataset = apart(self.study.dataset)
        except InputError:  # the cohorts are batches of the same patients
            return {}
        cohort, outcome = dataset.cohort, dataset.outcome
        assert cohort is not None
        sizes = np.bincount(cohort)
        largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_COHORTS])
        shown = largest[sizes[largest] >= FEWEST_IN_COHORT].tolist()
        parts = {number: outcome.take(cohort == number) for number in shown}
        trainable = [
            number
            for number, part in parts.items()
            if part.varies and not part.lacking(np.arange(sizes[number]), 2)
        ]
        if not trainable or len(shown) < 2:
            return {}

        across = self.recommendation_on(dataset, TrainOnOne(cohorts=tuple(trainable)))
        within = [self._within(dataset.take(cohort == number)) for number in trainable]
        by_metric = {
            metric.name: {"scores": _matrix(metric, across, within, trainable, shown).tolist()}
            for metric in every_metric(self.results)
        }
        trained, tested = ([dataset.cohort_names[n] for n in side] for side in (trainable, shown))
        found = {"trained": trained, "tested": tested, "by_metric": by_metric}
        return {"transfer": found | {"against": recommend(self.results).configuration}}

    def gene_pairs(self) -> dict[str, Any]:
        """What a model scores that needs no cohort, unless that is the recommendation already."""
        dataset, is_pairs = self.study.dataset, self._recommendation()[-1].unprocessed
        if is_pairs or dataset.kind is not Classes or dataset.covariates:
            return {}
        selectors = {"gene_pairs": as_selector(recommended([dataset])["selector"])}
        n_genes = panel_sizes([len(dataset.genes)])[-1]
        return self._rivals(as_pipeline("auto"), selectors, n_genes, as_classifier("ktsp"))

    def _within(self, dataset: Dataset) -> Block | None:
        try:
            return self.recommendation_on(dataset, Stratified())
        except InputError:  # too small to split
            return None


def _matrix(
    metric: Metric, across: Block, within: list[Block | None], trained: list[int], tested: list[int]
) -> Matrix:
    """Scores by the cohort trained on and the cohort tested."""
    predictions, study = across.predictions(metric, 0), across.study
    scores = np.full((len(trained), len(tested)), np.nan)
    for row, column in np.ndindex(scores.shape):
        if trained[row] != tested[column]:
            test_fold = study.folds.test_fold[[row]]
            trials = trials_in(tested[column], metric, study.data.samples, test_fold)
            scores[row, column] = _score(trials, predictions[:, [row]])
        elif (own := within[row]) and not metric.obstacle(own.study.trials(metric).tests):
            scores[row, column] = _score(own.study.trials(metric), own.predictions(metric, 0))
    return scores


def _score(trials: Trials | None, predictions: np.ndarray) -> float:
    """NaN where there are no `trials`, or where a fold failed and so predicted no class."""
    if trials is None:
        return np.nan
    if trials.metric.needs == "predicted" and (predictions[0][trials.test_fold >= 0] < 0).any():
        return np.nan
    return float(trials.score(trials.summarise(predictions))[0])
