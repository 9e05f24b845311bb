"""What is to be predicted, with a module for each kind."""

from gridrun.core.outcome.base import Outcome
from gridrun.core.outcome.classes import Classes
from gridrun.core.outcome.number import Number, centred
from gridrun.core.outcome.survival import Survival, risk_sets

__all__ = ["KINDS", "Classes", "Number", "Outcome", "Survival", "centred", "risk_sets"]

KINDS: dict[str, type[Outcome]] = {kind.kind: kind for kind in (Classes, Survival, Number)}
