"""Information gain: mutual information with the class."""

from dataclasses import dataclass

from gridrun.arrays import Vector
from gridrun.core.training import Training
from gridrun.selectors.base import Filter
from gridrun.selectors.statistics.bins import Binning
from gridrun.selectors.statistics.information import class_information, prefer_noiseless


@dataclass(frozen=True, kw_only=True)
class InfoGain(Binning, Filter):
    """The bits that a gene's bin tells about the class.

    Interpreted: `mdl` bins are those of Weka's evaluators, by minimum description length.
    `three_state` bins are mRMR's low, middling and high, except that a gene with at most three
    values, or as many as there are classes, keeps them. Among equal scores, a gene with no spread
    in any class comes first.
    """

    cost = 10.0

    def score(self, train: Training) -> Vector:
        gain = class_information(self.discretise(train))
        return prefer_noiseless(train, gain, gain)
