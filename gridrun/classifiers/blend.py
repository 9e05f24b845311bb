"""A blend of ridge regression and the elastic net, cut down to a panel.

Ridge suits many small effects, and the elastic net a few large ones.
Both are tuned on all the genes, since tuning on selected ones cannot tell noise from signal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.elastic_path import elastic_path
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.losses import SquaredError, loss_of
from gridrun.classifiers.ridge import in_own_units, ridge_weights, standardised
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.outcome import Number
from gridrun.core.samples import Samples
from gridrun.core.training import Training, prominence, shared
from gridrun.kernels.gram import in_span_of_rows, weights_of_genes

_FOLDS = 5
_RIDGES = np.geomspace(0.03, 300, 13)  # times a row's mean sum of squares
_SHARES = np.geomspace(1, 0.03, 15)[1:]
_MIXES = np.linspace(0, 1, 11)
_POOL = 1000  # the most genes in the elastic net, and in ridge regression on more rows than this
_STAND_IN_RIDGE = 0.3  # for each gene of the panel

# From the rows to fit: the weights and the intercept of each penalty, with penalties last.
Path = Callable[[Indices], tuple[Matrix, Vector]]


@dataclass(frozen=True, kw_only=True)
class Blend(Linear):
    """The panel keeps its weights in the blend, and a ridge regression adds the others' part.

    Only the panel is needed to predict (Paul et al. 2008; Piironen et al. 2020).
    """

    cost = 2000.0
    outcomes = (Number,)
    prefers_largest = True

    def hyperplanes(self, train: Training) -> Hyperplanes:
        whole, columns = train.taken_from or (train, np.arange(train.n_genes))
        (weights, fitted), Z = blend(whole), standardised(train)
        rest = SquaredError(fitted - Z @ weights[columns], 0, 1)
        extra = ridge_weights(Z, rest, _STAND_IN_RIDGE * train.n_genes)
        return in_own_units(train, weights[columns] + extra)


@shared
def blend(train: Training) -> tuple[Vector, Vector]:
    """The standardised genes' weights, and their sum in each row, for the standardised target."""
    Z, y = standardised(train), loss_of(train).at(np.zeros(len(train.y)))[0]
    splits, n_units = inner_splits(train, _FOLDS), len(np.unique(train.samples.units))

    def average(predicted: Matrix) -> Vector:
        """A share for each column of held-out predictions, by its likelihood."""
        errors = ((predicted - y[:, None]) ** 2).sum(axis=0) + 1e-12
        shares = (errors.min() / errors) ** (n_units / 2)
        return shares / shares.sum()

    def tuned(features: Matrix, path: Path) -> tuple[Vector, Vector]:
        weights, _ = path(np.arange(len(y)))
        held_out = np.zeros((len(y), weights.shape[1]))
        for trained, tested in splits:
            inner, intercepts = path(trained)
            held_out[tested] = features[tested] @ inner + intercepts
        shares = average(held_out)
        return weights @ shares, held_out @ shares

    sparse, by_sparse = tuned(Z, partial(_net_path, Z, y))

    factors, dense = prominence(train), np.zeros(train.n_genes)
    pool = np.argsort(-factors, kind="stable")[:_POOL] if len(y) > _POOL else slice(None)
    W = Z[:, pool] * factors[pool]
    root = in_span_of_rows(W, W[:1])[0] if W.shape[1] > len(y) else W
    own, by_dense = tuned(root, partial(_ridge_path, root, y))
    dense[pool] = (own if root is W else weights_of_genes(W, root, own)) * factors[pool]

    mix = average(np.outer(by_sparse, _MIXES) + np.outer(by_dense, 1 - _MIXES)) @ _MIXES
    weights = mix * sparse + (1 - mix) * dense
    return weights, Z @ weights


def _ridge_path(features: Matrix, y: Vector, rows: Indices) -> tuple[Matrix, Vector]:
    centre = features[rows].mean(axis=0)
    F = features[rows] - centre
    spectrum, axes = np.linalg.eigh(F.T @ F)
    ridges = _RIDGES * (spectrum.sum() / len(rows) or 1)
    weights = axes @ ((y[rows] @ F @ axes)[:, None] / (spectrum[:, None] + ridges))
    return weights, y[rows].mean() - centre @ weights


def _net_path(Z: Matrix, y: Vector, rows: Indices) -> tuple[Matrix, Vector]:
    """On the genes that these rows alone find most correlated with the target."""
    target = np.zeros(len(y))
    target[rows] = y[rows] - y[rows].mean()
    pool = np.sort(np.argsort(-abs(target @ Z), kind="stable")[:_POOL])
    train = Training(Z.take(pool, axis=1)[rows], Samples(Number(y[rows])))
    weights, intercepts = np.zeros((Z.shape[1], len(_SHARES))), np.zeros(len(_SHARES))
    for place, step in enumerate(elastic_path(train, 0.5, _SHARES)):
        weights[pool[step.genes], place], intercepts[place] = step.weights[:, 0], step.intercepts[0]
    loss = loss_of(train)
    return weights * loss.unit, loss.origin + intercepts * loss.unit
