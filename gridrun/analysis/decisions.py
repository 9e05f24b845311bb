"""A decision between two classes: cut-offs, predictive values and probabilities."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from gridrun.analysis.bootstrap import jeffreys_interval, shared_luck
from gridrun.analysis.calibration import (
    Calibration,
    cut_off,
    margins,
    net_benefit,
    predictive_values,
    sensitivities,
)
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.kept import kept_controls
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.aim import Aim
from gridrun.core.errors import InputError
from gridrun.covariates.joint import floor_of
from gridrun.data.description import likely_positive
from gridrun.metrics.auc import Auc
from gridrun.metrics.trials import Trials

OWN = "own"  # the cut-off of the classifier itself, which the headline describes
_RATES = ("sensitivity", "specificity", "ppv", "npv")
_USUAL_TARGETS = {"specificity": 0.9, "sensitivity": 0.9}
_MOST_REPEATS, _MOST_PARTS = 10, 5
_BAND_DRAWS, _POSTERIOR_DRAWS, _TAILS = 400, 10_000, [0.025, 0.975]
_PER_BIN, _FEWEST_BINS, _MOST_BINS = 20, 3, 10
_NOT_RUN = (
    "Further cut-offs and probabilities are learnt by a control, for the recommendation alone: "
    "repeat the run with report=true and metric={}."
)


def decision(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
    specificity: float | None = None,
    sensitivity: float | None = None,
    prevalence: float | None = None,
) -> "Decision":
    """Return the cut-offs, the calibration and the curves of a configuration, for two classes.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    specificity, sensitivity: what a cut-off is to reach; by default the run's, or else 0.9 each.
    prevalence: for the predictive values; by default the run's, or else that of the samples.
    """
    results = results_of(source, dataset, metric)
    asked = Aim(specificity=specificity, sensitivity=sensitivity, prevalence=prevalence)
    controls = kept_controls(results.root.encoding["source"], results.attrs).get(results.name, {})
    aim = aim_of(results.attrs, asked.given)
    found = decide(results, chosen_number(results, configuration), aim, controls)
    if isinstance(found, str):
        raise InputError(found)
    return found


def decide(results: Results, number: int, aim: Aim, controls: dict[str, Any]) -> "Decision | str":
    """A configuration's decision, or why it has none."""
    if why := obstacle(results, number):
        return why
    kept = controls.get("training_scores", {})
    is_own = kept.get("against") == results.configuration(number)
    return Decision(results, number, aim, kept["parts"] if is_own else None)


def aim_of(attrs: dict[Any, Any], asked: dict[str, Any]) -> Aim:
    """What is asked now, and for the rest what the run asked. A new target displaces the old."""
    run = Aim.within(attrs["config"])
    kept = {"prevalence": run.prevalence} if Aim(**asked).targets else run.given
    return Aim(**kept | asked)


def positive_class(results: Results) -> int:
    named = results.fields["positive"]
    return likely_positive(results.classes) if named is None else results.classes.index(named)


def first_scores(results: Results, number: int) -> tuple[Indices, np.ndarray]:
    """The first repeats' `test_fold`, and a configuration's scores in them."""
    return results.test_fold[:_MOST_REPEATS], results.out_of_fold("score", number, _MOST_REPEATS)


def obstacle(results: Results, number: int) -> str:
    """Why there can be no `Decision`. Empty if there can."""
    if len(results.classes) != 2:
        return "A decision takes two classes."
    test_fold, scores = first_scores(results, number)
    if not np.isfinite(scores[test_fold >= 0]).all():
        return "Cut-offs and probabilities take a classifier with scores."
    if Auc().obstacle(Trials(Auc(), results.samples, test_fold, results.redrawn).tests):
        return "Cut-offs and probabilities take folds that test both classes, as metric=auc does."
    return ""


def tested_parts(results: Results) -> list[Mask]:
    """The first repeat's folds, merged if they are many."""
    folds = results.test_fold[0]
    numbers = np.where(folds >= 0, folds % _MOST_PARTS, -1)
    return [numbers == number for number in np.unique(numbers[folds >= 0])]


class Decision:
    """A fold's cut-offs and calibration are learnt on inner folds of its training rows.

    Those are a control, in the first repeat. Without it `unlearnt` says why, and there are only the
    classifier's own cut-off and the ROC curve. `is_positive`, `probability` and each of `calls`
    have an entry for each sample that the first repeat tests.
    """

    def __init__(
        self, results: Results, number: int, aim: Aim, inner: list[dict[str, Any]] | None
    ) -> None:
        positive, (test_fold, scores) = positive_class(results), first_scores(results, number)
        self._results, self._tested = results, (tested := test_fold >= 0)
        self._truth = truth = results.y == positive
        known = [scores[tested], *(part["scores"] for part in inner or ())]
        self._margins = margins(scores, positive, floor := floor_of(np.vstack(known)))
        self._own_calls = results.out_of_fold("predicted", number, len(tested)) == positive
        self.positive, self.aim = results.classes[positive], aim
        self.is_positive, self._units = truth[tested[0]], results.samples.units[tested[0]]
        self.prevalence = aim.prevalence or float(self.is_positive.mean())

        self.unlearnt = _NOT_RUN.format(results.metric.name) if inner is None else ""
        if inner is not None and not (inner and all(np.ptp(results.y[p["rows"]]) for p in inner)):
            self.unlearnt = "A class has too few samples for further cut-offs and probabilities."
        self.targets = {} if self.unlearnt else _USUAL_TARGETS | aim.targets
        probability = np.zeros(len(truth))
        calls = {rate: np.zeros(len(truth), bool) for rate in self.targets}
        usable = inner if inner and not self.unlearnt else []
        for part, rows in zip(tested_parts(results), usable, strict=False):
            trained = margins(np.array(rows["scores"]), positive, floor), truth[rows["rows"]]
            calibration = Calibration.of(*trained).sharpened(1 / rows["n_folds"], trained[1].mean())
            probability[part] = calibration.probability(self._margins[0, part])
            for rate, target in self.targets.items():
                calls[rate][part] = self._margins[0, part] > cut_off(*trained, rate, target)
        self.calls = {name: called[tested[0]] for name, called in calls.items()}
        self._probability = probability[tested[0]]

    @property
    def probability(self) -> Vector:
        if self.unlearnt:
            raise InputError(self.unlearnt)
        return self._probability

    def cut_offs(self) -> pd.DataFrame:
        """Return a row for each cut-off and rate, with its `value`, `low` and `high`."""
        rows, random = {}, np.random.default_rng(0)
        tests = {OWN: (self._tested.nonzero()[1], self._own_calls[self._tested])}
        tests |= {name: (self._tested[0].nonzero()[0], made) for name, made in self.calls.items()}
        for name, (samples, called) in tests.items():
            truth, values, draws = self._truth[samples], [], []
            for rate, side in zip(_RATES, (truth, ~truth), strict=False):
                values.append(share := (called == truth)[side].mean())
                n = self._n_effective(name, rate, samples[side], share)
                draws.append(random.beta(n * share + 0.5, n * (1 - share) + 0.5, _POSTERIOR_DRAWS))
            values.extend(predictive_values(values[0], values[1], self.prevalence))
            draws.extend(predictive_values(draws[0], draws[1], self.prevalence))
            for rate, value, drawn in zip(_RATES, values, draws, strict=True):
                ends = [value, *np.quantile(drawn, _TAILS)]
                # Inner models are weaker, so their cut-offs are stricter than the final model's.
                if {name, rate} == set(_USUAL_TARGETS) and self._results.training_rows.all():
                    ends.extend(np.quantile(self._other_rates[name], _TAILS))
                rows[name, rate] = value, np.min(ends), np.max(ends)
        table = pd.DataFrame(rows, ["value", "low", "high"]).T
        return table.rename_axis(["cut_off", "rate"])

    def roc(self) -> pd.DataFrame:
        """Return the sensitivity by false positive rate, with a pointwise 95% bootstrap band.

        A repeat's folds are pooled, as they are for a cut-off, and the repeats are averaged.
        """
        heights = self._heights(at := np.linspace(0, 1, 201))
        low, high = np.quantile(heights, _TAILS, axis=0)
        columns = {
            "value": heights[0],
            "low": low.clip(max=heights[0]),
            "high": high.clip(heights[0]),
        }
        return pd.DataFrame(columns, pd.Index(at, name="false_positive_rate"))

    def calibration(self) -> pd.DataFrame:
        """Return the share of positives, with its interval, in bins by mean probability."""
        n_bins = np.clip(len(np.unique(self._units)) // _PER_BIN, _FEWEST_BINS, _MOST_BINS)
        cuts = np.quantile(self.probability, np.arange(1, n_bins) / n_bins)
        bins, rows = np.searchsorted(cuts, self.probability), {}
        for own in (bins == number for number in np.unique(bins)):
            share, n = self.is_positive[own].mean(), own.mean() * len(np.unique(self._units))
            rows[self.probability[own].mean()] = share, *jeffreys_interval(share, n)
        return pd.DataFrame(rows, ["value", "low", "high"]).T.rename_axis("probability")

    def net_benefit(self) -> pd.DataFrame:
        """Return the decision curve: by threshold, of acting on the `model` and on `all`."""
        at = np.arange(1, 100) / 100
        policies = {"model": self.probability, "all": np.ones(len(self.probability))}
        columns = {name: net_benefit(p, self.is_positive, at) for name, p in policies.items()}
        return pd.DataFrame(columns, pd.Index(at, name="threshold"))

    @property
    def brier(self) -> float:
        return float(np.mean((self.probability - self.is_positive) ** 2))

    @property
    def slope(self) -> float:
        """Of the outcome's log-odds on those predicted: 1 if calibrated, and 0 if no use."""
        log_odds = logit(self.probability.clip(1e-12, 1 - 1e-12))
        return float(Calibration.of(log_odds, self.is_positive).slope)

    def summary(self) -> dict[str, Any]:
        """Return the numbers as `summary.json` holds them."""
        table = self.cut_offs().astype(object).where(pd.notna, None)
        found = {
            "positive": self.positive,
            "prevalence": self.prevalence,
            "cut_offs": {
                name: {"target": self.targets.get(name)} | table.loc[name].to_dict("index")
                for name in (OWN, *self.calls)
            },
        }
        if self.unlearnt:
            return found
        return found | {
            "brier": self.brier,
            "brier_of_guessing": float(self.is_positive.var()),
            "calibration_slope": self.slope,
        }

    def _heights(self, at: Vector, sign: int = 1) -> Matrix:
        """The ROC curve of the samples, and then of resamples. A `sign` of -1 swaps the classes."""
        results, ever = self._results, self._tested.any(axis=0)
        trials = Trials(results.metric, results.samples, np.where(ever, 0, -1)[None], False)
        weights = np.ones((1 + _BAND_DRAWS, len(results.y)))
        weights[1:, ever] = trials.weights(trials.resamples[:_BAND_DRAWS])
        by_repeat = [
            sensitivities(sign * margin[own], self._truth[own] == (sign > 0), weights[:, own], at)
            for margin, own in zip(self._margins, self._tested, strict=True)
        ]
        return np.ma.compress_rows(np.ma.masked_invalid(by_repeat).mean(axis=0))

    @cached_property
    def _other_rates(self) -> dict[str, Matrix]:
        """By rate: the ROC curve's other rate where it meets its target, and that of resamples."""
        return {
            rate: self._heights(np.array([1 - target]), 1 if rate == "specificity" else -1)
            for rate, target in self.targets.items()
        }

    def _n_effective(self, cut: str, rate: str, samples: Indices, share: float) -> float:
        """The size of a binomial sample that would tell as much of a rate at a cut-off."""
        n: float = len(np.unique(self._results.samples.units[samples]))
        if cut not in (OWN, rate):  # this rate also varies with where the cut-off falls
            variance = self._other_rates[cut].var()
            n = min(n, share * (1 - share) / variance) if variance and 0 < share < 1 else n
        return n / (1 + shared_luck(self._results.trials) / 2)
