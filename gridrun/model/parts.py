"""The named parts of a model, each a few arrays."""

from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orth

from gridrun.arrays import Indices, Layout, Matrix, Vector
from gridrun.classifiers.ktsp import Pairs
from gridrun.classifiers.linear import Hyperplanes
from gridrun.covariates.adjustment import Adjustment
from gridrun.covariates.joint import Joint
from gridrun.model.decision import Rule
from gridrun.model.hazard import Hazard
from gridrun.preprocess.alignment.reference import REFERENCE_LAYOUT, Reference
from gridrun.preprocess.summary import summarise

_FEWEST_HASHED_GENES = 3  # with fewer, samples are often equal by chance
_MOST_COMPONENTS, _MOST_ROWS = 10, 200  # principal components, and the rows that they come from


class Profile(NamedTuple):
    """What the panel was like in training, for `predict`'s checks and the list of genes."""

    n_samples: int
    class_means: Matrix  # classes × panel, as read; NaN where a class has no value
    least_size: float  # of `sizes`
    most_size: float
    most_gaps: float  # the largest share of the panel that a sample lacked
    mean: Vector  # after preprocessing
    spread: Vector  # the standard deviation after preprocessing; 0 for a constant gene
    axes: Matrix  # what `_axes` returns
    hashes: Indices  # of the samples, sorted

    @classmethod
    def of(cls, raw: Matrix, prepared: Matrix, y: Indices) -> Self:
        known, summary = sizes(raw), summarise(prepared)
        spread = np.sqrt(summary.variance * (1 - 1 / len(y))) * summary.varies
        Z = prepared - summary.mean
        Z /= np.where(spread > 0, spread, np.inf)
        return cls(
            len(y),
            np.array([summarise(raw[y == label]).mean for label in np.unique(y)]),
            np.fmin.reduce(known, initial=np.nan),
            np.fmax.reduce(known, initial=np.nan),
            np.isnan(raw).mean(axis=1).max(),
            summary.mean,
            spread,
            _axes(np.nan_to_num(Z, copy=False), y),
            np.sort(hashes(raw)),
        )


class Refit(NamedTuple):
    """The rows that a classifier with no weights is fitted to again, and what it must answer."""

    X: Matrix  # training samples × panel, after preprocessing
    y: Indices
    groups: Indices  # empty where every sample stands alone
    answers: Matrix  # the label and then the scores of each probe; no rows if from format 1
    labels: np.ndarray = np.empty(0, str)  # of survival or a number, where every `y` is 0

    def probes(self, n: int) -> Matrix:
        """Blends of two training samples, since most fits agree on the samples themselves."""
        return 0.618 * self.X[:n] + 0.382 * self.X[::-1][:n]

    def is_sound(self, n_classes: int) -> bool:
        return (
            bool(np.isfinite(self.X).all())
            and np.array_equal(np.unique(self.y), range(n_classes))
            and len(self.groups) in (0, len(self.y))
            and len(self.labels) == len(self.y) * (n_classes == 1)
            and len(self.answers) <= len(self.y)
        )


_FLOAT, _INT = np.float64, np.int64
LAYOUTS: dict[type, Layout] = {
    Profile: (
        (_INT,),
        (_FLOAT, "level", "panel"),
        *[(_FLOAT,)] * 3,
        *[(_FLOAT, "panel")] * 2,
        (_FLOAT, "axis", "panel"),
        (_INT, "hash"),
    ),
    Hyperplanes: ((_FLOAT, "plane", "panel"), (_FLOAT, "plane"), (np.str_,)),
    Refit: (
        (_FLOAT, "row", "panel"),
        (_INT, "row"),
        (_INT, "group"),
        (_FLOAT, "probe", "answer"),
        (np.str_, "label"),
    ),
    Hazard: (*[(_FLOAT,)] * 2, *[(_FLOAT, "time")] * 2),
    Pairs: ((_INT, "pair", "two"),) * 2,
    Reference: REFERENCE_LAYOUT,
    Rule: ((_INT,), *[(_FLOAT,)] * 4),
    Adjustment: ((_FLOAT, "covariate"), (_FLOAT, "covariate", "panel"), (_FLOAT, "panel")),
    Joint: (
        (_FLOAT, "covariate"),
        (_FLOAT, "covariate", "classes"),
        (_FLOAT, "classes"),
        *[(_FLOAT,)] * 2,
    ),
}


def _axes(Z: Matrix, y: Indices) -> Matrix:
    """Axes × genes: the directions of the class means and the first principal components of `Z`.

    They are at right angles, and each is as long as the furthest sample along it.
    """
    some = Z[:: -(-len(Z) // _MOST_ROWS)]
    n_components = min(_MOST_COMPONENTS, min(Z.shape) // 4)
    centres = np.array([Z[y == label].mean(axis=0) for label in np.unique(y)])
    between = orth(centres.T, 1e-6).T
    within = np.linalg.svd(some - some @ between.T @ between, full_matrices=False)[2]
    axes = np.vstack([between, within[:n_components]])
    return axes * abs(Z @ axes.T).max(axis=0)[:, None]


def sizes(raw: Matrix) -> Vector:
    """The mean magnitude of each sample that has any values."""
    means = np.abs(raw).mean(axis=1)
    partial = np.isnan(means)
    of_known = np.ma.masked_invalid(np.abs(raw[partial])).mean(axis=1)
    return np.append(means[~partial], of_known.compressed())


def hashes(raw: Matrix) -> Indices:
    """A one-way 64-bit hash of each sample, or none if the panel is too small."""
    rows = raw if raw.shape[1] >= _FEWEST_HASHED_GENES else raw[:0]
    return np.frombuffer(b"".join(blake2b(row, digest_size=8).digest() for row in rows), np.int64)
