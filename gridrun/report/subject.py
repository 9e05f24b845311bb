"""What a data set's sections are about."""

from typing import Any

import numpy as np

from gridrun.analysis.decisions import Decision
from gridrun.analysis.findings import Findings
from gridrun.analysis.results import Results
from gridrun.arrays import Indices, Matrix


class Subject:
    """The recommended configuration, or the best where none is recommended, among the others."""

    def __init__(self, results: Results, found: Findings, decision: Decision | str) -> None:
        self.results, self.found, self.metric = results, found, results.metric
        self.decision = decision  # or why there is none
        self.number = number = results.number(found["recommendation"] or found["best_cell"])
        self.configuration = results.configuration(number)
        self.arm, self.size, self.classifier = results.position(number)
        self.numbers = np.arange(results.complete.size).reshape(results.shape)
        self.scores = results.scores.reshape(results.shape)
        self.scale: dict[str, Any] = {"title": results.metric.heading, "form": results.metric.form}
        by_arm = results.merits.reshape(results.shape)
        by_classifier = by_arm.swapaxes(0, 2)
        self.arms = _best_first(by_arm.reshape(len(by_arm), -1))
        self.classifiers = _best_first(by_classifier.reshape(len(by_classifier), -1))
        self.at_size = f"{list(results.axes)[-2]} = {results.sizes[self.size]}"


def _best_first(scores: Matrix) -> Indices:
    """The rows that have any score, by their mean."""
    ran = np.flatnonzero(~np.isnan(scores).all(axis=1))
    return ran[np.argsort(-np.nanmean(scores[ran], axis=1), kind="stable")]
