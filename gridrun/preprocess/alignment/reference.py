"""What the training cohorts say of each gene: its level, its spread and its classes' means."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import fdtrc

from gridrun.arrays import Indices, Layout, Mask, Matrix, Vector, row_spans, zero_gaps
from gridrun.core.samples import Samples
from gridrun.preprocess.base import MASK, VALUES
from gridrun.preprocess.summary import summarise

_FALSE_DISCOVERIES = 0.05
_MOST_MARKERS = 200
_PRIOR_SAMPLES = 4  # that have the reference's spread, so that a small cohort's is never near 0

REFERENCE_LAYOUT: Layout = (
    (np.float64, "cohort", "gene"),
    (np.float64, "cohort", "class"),
    VALUES,
    (np.float64, "class", "gene"),
    MASK,
    (np.float64, "marker", "marker"),
)


class Reference(NamedTuple):
    """An outcome that has no classes counts as one class."""

    levels: Matrix  # cohorts × genes: the mean that each would have with its classes in equal parts
    mixes: Matrix  # cohorts × classes: each class's share
    spread: Vector  # the standard deviation within a cohort and a class; 0 for a constant gene
    # Classes × genes, in that unit and around their own mean. 0 where chance could explain them.
    effects: Matrix
    markers: Mask  # the genes that tell a new cohort's mix
    correlations: Matrix  # among the markers, within a cohort and a class

    @classmethod
    def of(cls, X: Matrix, samples: Samples, n_tested: int | None = None) -> Self:
        """From training rows. `n_tested` is the number of genes that `X`'s were chosen among."""
        members = np.eye(samples.outcome.codes.max() + 1)[samples.outcome.codes]
        cohorts = rows_by_cohort(samples)
        mixes = np.array([members[rows].mean(axis=0) for rows in cohorts])
        degrees = np.array(list(map(len, cohorts))) - np.count_nonzero(mixes, axis=1)
        # With the rows sorted by cohort, each cohort is a view that can be changed in place.
        order, ends = np.concatenate(cohorts), np.cumsum(list(map(len, cohorts)))[:-1]
        Z, design = X[order], members[order]
        parts = np.split(Z, ends)
        levels = np.array([summarise(part).mean for part in parts])
        squares = np.zeros(levels.shape)
        for number, (part, own) in enumerate(zip(parts, np.split(design, ends), strict=True)):
            part -= levels[number]
            own -= mixes[number]
            zero_gaps(part)
            fit = _inverse(own.T @ own) @ (own.T @ part)
            for within in (part[span] - own[span] @ fit for span in row_spans(part)):
                squares[number] += np.einsum("ij,ij->j", within, within)
        spread = np.sqrt(squares.sum(axis=0) / max(degrees.sum(), 1))
        units = np.array(
            [moderated(own, n, spread) for own, n in zip(squares, degrees, strict=True)]
        )
        for part, unit in zip(parts, units, strict=True):
            part /= np.where(unit > 0, unit, np.inf)

        # Classes are compared within cohorts only, so a cohort's mix is never taken for an effect.
        gram = design.T @ design
        effects = _inverse(gram) @ (design.T @ Z)
        for span in row_spans(Z):
            Z[span] -= design[span] @ effects
        explained = np.einsum("kg,kg->g", gram @ effects, effects)
        n_contrasts = int(np.linalg.matrix_rank(gram, 1e-6))
        left = len(X) - len(cohorts) - n_contrasts
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = explained * left / np.einsum("ij,ij->j", Z, Z) / n_contrasts
        effects *= _discoveries(fdtrc(n_contrasts, left, ratio), n_tested or X.shape[1])

        best = np.argsort(-abs(effects), kind="stable")[:, :_MOST_MARKERS]
        turns = np.array(list(dict.fromkeys(best.T.ravel().tolist()))[:_MOST_MARKERS])
        markers = np.isin(np.arange(X.shape[1]), turns) & effects.any(axis=0)
        residuals = Z[:, markers] / np.maximum(np.linalg.norm(Z[:, markers], axis=0), 1e-9)
        levels -= mixes @ effects * units
        return cls(levels, mixes, spread, effects, markers, residuals.T @ residuals)

    def genes(self, kept: Mask) -> Self:
        levels, mixes, spread, effects, markers, correlations = self
        among = np.ix_(kept[markers], kept[markers])
        return type(self)(
            levels[:, kept],
            mixes,
            spread[kept],
            effects[:, kept],
            markers[kept],
            correlations[among],
        )

    def is_sound(self) -> bool:
        finite = all(np.isfinite(part).all() for part in self[1:])
        return finite and self.mixes.size > 0 and self.markers.sum() == len(self.correlations)

    def standardise(self, X: Matrix, n_known: int) -> tuple[Vector, Vector]:
        """Turn a cohort into z-scores by its first rows, and return their mean and deviation.

        A gene that is constant there becomes missing, unless one row is all that there is.
        """
        genes = summarise(X[:n_known])
        deviation = moderated(genes.variance * (n_known - 1), n_known - 1, self.spread)
        X -= genes.mean
        X /= np.where((genes.varies | (n_known == 1)) & (deviation > 0), deviation, np.nan)
        return genes.mean, deviation

    def widening(self, mixes: np.ndarray, genes: Mask | slice = slice(None)) -> np.ndarray:
        """Each gene's deviation in a cohort of each mix, over its deviation within a class."""
        effects = self.effects[:, genes]
        return np.sqrt(1 + np.maximum(mixes @ effects**2 - (mixes @ effects) ** 2, 0))


def rows_by_cohort(samples: Samples) -> list[Indices]:
    cohort = np.zeros(len(samples)) if samples.cohort is None else samples.cohort
    return [np.flatnonzero(cohort == number) for number in np.unique(cohort)]


def moderated(squares: Vector, degrees: float, spread: Vector) -> Vector:
    """A cohort's deviations, drawn towards `spread` after that is scaled to the cohort's unit."""
    both = (squares > 0) & (spread > 0)
    unit = (
        squares[both].sum() / degrees / (spread[both] ** 2).sum() if degrees and both.any() else 1
    )
    return np.sqrt((squares + _PRIOR_SAMPLES * unit * spread**2) / (degrees + _PRIOR_SAMPLES))


def _inverse(gram: Matrix) -> Matrix:
    """The pseudo-inverse. The tolerance is absolute, as a cohort of one class has a gram of 0."""
    values, vectors = np.linalg.eigh(gram)
    return vectors / np.where(values > 1e-6, values, np.inf) @ vectors.T


def _discoveries(p: Vector, n_tested: int) -> Mask:
    """By Benjamini and Hochberg's method. scipy.stats has it, but is slow to import."""
    ascending = np.sort(p)
    passing = ascending[ascending <= _FALSE_DISCOVERIES * np.arange(1, len(p) + 1) / n_tested]
    return p <= passing.max(initial=-1)
