"""Shrinkage LDA averaged over the sizes of a ranked panel, which is again one linear model."""

from dataclasses import dataclass

import numpy as np

from gridrun.classifiers.linear import Hyperplanes
from gridrun.classifiers.shrinkage_lda import ShrinkageLda, evidence
from gridrun.core.training import Training, moments

_SIZES = (20, 50, 100)
_CLEAR = 4.0  # standard errors, which chance gives to about one gene in 16,000


@dataclass(frozen=True, kw_only=True)
class AveragedLda(ShrinkageLda):
    """The mean of the models on the first 20, 50 and 100 genes, and on all of them.

    Late genes then weigh less, so a panel that is too long does little harm. A size takes part
    only if it holds every gene that clearly differs between the classes.

    Each model is divided by the distance that it puts between the classes. That gives each an
    equal say, and tempers the probabilities, which on selected genes are far too sure.
    """

    cost = 30.0
    prefers_largest = True

    def hyperplanes(self, train: Training) -> Hyperplanes:
        n_classes = len(train.counts)
        last_clear = np.flatnonzero(evidence(train).max(axis=0) > _CLEAR).max(initial=0)
        sizes = [size for size in _SIZES if last_clear < size < train.n_genes] + [train.n_genes]
        weights, intercepts = np.zeros((n_classes, train.n_genes)), np.zeros(n_classes)
        for size in sizes:
            panel = train.genes(np.arange(size))
            model, means = super().hyperplanes(panel), moments(panel).means
            squared_radius = np.vdot(means - means.mean(axis=0), model.weights) / n_classes
            if squared_radius > 0:
                share = 1 / (2 * np.sqrt(squared_radius) * len(sizes))
                weights[:, :size] += share * model.weights
                intercepts += share * model.intercepts
        return Hyperplanes(weights, intercepts, "softmax")
