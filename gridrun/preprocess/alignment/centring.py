"""Giving every cohort the same centre and spread, with or without regard to its mix of classes."""

from math import inf

import numpy as np

from gridrun.arrays import Matrix, zero_gaps
from gridrun.core.errors import InputError
from gridrun.core.outcome import Outcome
from gridrun.core.samples import FEWEST_IN_COHORT, Samples
from gridrun.preprocess.alignment.mix import estimate_mix
from gridrun.preprocess.alignment.reference import REFERENCE_LAYOUT, Reference
from gridrun.preprocess.base import CohortStep, State
from gridrun.preprocess.summary import summarise

_SURE = 0.9  # of which class a cohort holds, if it holds only one
_MOST_CHANGE = 0.25  # in a class's share, for a step that takes the mix to be the training one
_ONE_AT_A_TIME = "A model with classifier=ktsp needs no cohort."


class Alignment(CohortStep):
    """Its state begins with a `Reference`. A missing value ends up at the gene's centre."""

    cost = 30.0
    imputes = True
    layout = REFERENCE_LAYOUT

    def learn(self, X: Matrix, samples: Samples) -> State:
        return tuple(Reference.of(X, samples))

    def accepts(self, state: State, n_samples: int, n_genes: int) -> bool:
        return super().accepts(state, n_samples, n_genes) and _reference(state).is_sound()

    def lowest(self, lowest_input: float) -> float:
        return -inf


class Align(Alignment):
    """Centre each cohort between its classes, in units of the deviation within a class.

    A cohort's mean lies nearer to its larger class, so centring on it misplaces every cut-off. The
    mix of a new cohort is estimated from its values.
    """

    def adjust(self, X: Matrix, known: Outcome | None, state: State) -> str:
        reference, doubt = _reference(state), ""
        mean, deviation = reference.standardise(X, len(X if known is None else known.values))
        if known is not None:
            shares = pull = np.eye(len(reference.effects))[known.codes].mean(axis=0)
        else:
            shares, pull, alone = mix = estimate_mix(X, mean, deviation, reference)
            doubt = _too_few(X)
            if not doubt and mix.is_one_class and alone.max() < _SURE * alone.sum():
                doubt = (
                    "The samples do not divide as the training classes do. Either they are all of "
                    "one class, and nothing shows which, or the genes do not work there. Add "
                    f"samples of each class from the same laboratory. {_ONE_AT_A_TIME}"
                )
        X *= reference.widening(shares)
        X += pull @ reference.effects
        zero_gaps(X)
        return doubt


class MixBlind(Alignment):
    """Takes a new cohort to have the training cohorts' mix of classes, and doubts any other."""

    def move(self, X: Matrix, n_known: int, state: State) -> None:
        """Change a cohort's rows in place, learning from the first `n_known`."""
        raise NotImplementedError

    def adjust(self, X: Matrix, known: Outcome | None, state: State) -> str:
        self.move(X, len(X if known is None else known.values), state)
        return ""

    def apply(self, X: Matrix, state: State) -> None:
        reference, Z = _reference(state), X.copy()
        mix = estimate_mix(Z, *reference.standardise(Z, len(Z)), reference)
        if doubt := _too_few(X):
            raise InputError(doubt)
        if mix.is_one_class or abs(mix.shares - reference.mixes.mean(axis=0)).max() > _MOST_CHANGE:
            raise InputError(
                "The samples seem to have another mix of classes than the training cohorts, which "
                "this model's preprocessing would erase. One with preprocess=auto allows for that."
            )
        super().apply(X, state)


class ZScoreByCohort(MixBlind):
    """Give each gene a mean of 0 and a standard deviation of 1 in each cohort."""

    def move(self, X: Matrix, n_known: int, state: State) -> None:
        genes = summarise(X[:n_known])
        X -= genes.mean
        X /= np.where(genes.varies, np.sqrt(genes.variance), np.inf)
        zero_gaps(X)


def _reference(state: State) -> Reference:
    return Reference(*state[: len(REFERENCE_LAYOUT)])


def _too_few(X: Matrix) -> str:
    if len(X) >= FEWEST_IN_COHORT:
        return ""
    return (
        f"Aligning takes {FEWEST_IN_COHORT} samples or more from one laboratory, and there are "
        f"{len(X)}. {_ONE_AT_A_TIME}"
    )
