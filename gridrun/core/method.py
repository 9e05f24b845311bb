"""Checked parameters, and what selectors, classifiers and preprocessing steps have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from math import inf
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Union, get_args, get_origin

from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes, Outcome


class Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Rule("a whole number from 1 up", lambda value: value >= 1)]
Whole = Annotated[int, Rule("a whole number from 0 up", lambda value: value >= 0)]
Folds = Annotated[int, Rule("a whole number from 2 up", lambda value: value >= 2)]
Positive = Annotated[float, Rule("a number above 0", lambda value: 0 < value < inf)]
NonNegative = Annotated[float, Rule("a number from 0 up", lambda value: 0 <= value < inf)]
Fraction = Annotated[float, Rule("a number from 0 to 1", lambda value: 0 <= value <= 1)]
Ratio = Annotated[float, Rule("a share in (0, 1]", lambda value: 0 < value <= 1)]
Share = Annotated[float, Rule("a number between 0 and 1", lambda value: 0 < value < 1)]


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A frozen dataclass whose fields are checked against their annotations."""

    def __post_init__(self) -> None:
        for field in fields(self):
            check(field.name, getattr(self, field.name), field.type)


@dataclass(frozen=True, kw_only=True)
class Method(Checked):
    """A selector, classifier or preprocessing step, whose fields are its parameters."""

    # Rough nanoseconds for each value of the training matrix. It only sizes the tasks.
    cost: ClassVar[float] = 1.0
    outcomes: ClassVar[tuple[type[Outcome], ...]] = (Classes,)  # any other skips the method
    needs_non_negative: ClassVar[bool] = False
    needs_names: ClassVar[bool] = False  # of the genes, which a selector then has in `train.names`
    remedy: ClassVar[str] = "preprocess=minmax leaves none"  # for negative values
    # The most training samples that the method takes. A larger data set skips it, up front.
    max_samples: ClassVar[float] = inf

    def components(self) -> Iterator["Method"]:
        """This method and those among its parameters, at any depth."""
        yield self
        for field in fields(self):
            value = getattr(self, field.name)
            for member in value if isinstance(value, tuple) else [value]:
                if isinstance(member, Method):
                    yield from member.components()

    def takes(self, outcome: type[Outcome]) -> bool:
        return all(issubclass(outcome, part.outcomes) for part in self.components())

    @property
    def foreign(self) -> bool:
        """Whether this is code from outside gridrun, which a grid runs in a process apart."""
        return not type(self).__module__.startswith("gridrun.")

    @property
    def has_plugin(self) -> bool:
        return any(part.foreign for part in self.components())


def check(name: str, value: Any, annotation: Any) -> None:
    """Refuse a parameter that does not fit its annotation."""
    rule = _rule(annotation)
    if not rule.holds(value):
        raise InputError(f"{name} must be {rule.wanted}, not {value!r}.")


def _rule(annotation: Any) -> Rule:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        kind, bound = _rule(arguments[0]), arguments[1]
        return Rule(bound.wanted, lambda value: kind.holds(value) and bound.holds(value))
    if origin is Literal:
        return Rule(" or ".join(map(str, arguments)), lambda value: value in arguments)
    if origin in (Union, UnionType):
        rules = [_rule(argument) for argument in arguments]
        return Rule(
            " or ".join(rule.wanted for rule in rules),
            lambda value: any(rule.holds(value) for rule in rules),
        )
    if annotation in (int, float):
        wanted, number = ("a whole number", Integral) if annotation is int else ("a number", Real)
        return Rule(wanted, lambda value: isinstance(value, number) and not isinstance(value, bool))
    if isinstance(annotation, type) and annotation is not Any:
        words = {bool: "true or false", str: "text", type(None): "null"}
        wanted = words.get(annotation, f"a {annotation.__name__.lower()}")
        return Rule(wanted, lambda value: isinstance(value, annotation))
    return Rule("anything", lambda value: True)
