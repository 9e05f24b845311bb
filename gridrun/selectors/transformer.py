"""Selectors as scikit-learn transformers."""

import inspect
from dataclasses import field, fields, make_dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from gridrun.arrays import Mask
from gridrun.core.errors import InputError
from gridrun.core.method import Count, check
from gridrun.core.options import Spec, parameters_of, read_option, target_of
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.core.samples import Samples
from gridrun.core.training import GeneNames, Training
from gridrun.selectors.base import Filter, Selector, scores, select
from gridrun.selectors.plugin import as_selector

_AS_FLOATS = {"dtype": float, "order": "C", "force_writeable": True}


class SelectorTransformer(SelectorMixin, BaseEstimator):
    """Keeps the best `k` genes, or all of them where there are fewer.

    For a selector that picks its own subset, `k` is the size of its pool. After `fit`,
    `selected_` holds the column numbers, best first, and a filter has `scores_`.
    """

    option: ClassVar[str]
    spec: ClassVar[Spec]
    k: int
    random_state: Any

    def as_selector(self) -> Selector:
        """The selector that a grid runs for these parameters."""
        parameters = {field.name: getattr(self, field.name) for field in fields(self)}
        del parameters["k"], parameters["random_state"]
        return as_selector(self.spec, **parameters)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with the same value in `groups` stay together in any inner split."""
        check("k", self.k, Count)
        selector = self.as_selector()
        if y is not None and getattr(np.asarray(y).dtype, "names", None):
            values = validate_data(self, X, **_AS_FLOATS)
            check_consistent_length(values, y)
        else:
            values, y = validate_data(self, X, y, **_AS_FLOATS)
        outcome = _as_outcome(np.asarray(y), selector)
        if not selector.takes(type(outcome)):
            raise InputError(f"{self.option} does not take {outcome.noun}.")
        if any(part.needs_non_negative for part in selector.components()):
            check_non_negative(values, type(self).__name__)
        limit = min(part.max_samples for part in selector.components())
        if len(values) > limit:
            raise InputError(f"{self.option} takes at most {limit:,} samples.")

        group_codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        train = Training(values, Samples(outcome, group_codes), self._seed())
        if (names := getattr(self, "feature_names_in_", None)) is not None:
            train = replace(train, names=GeneNames(names, names))
        self.selected_ = select(selector, train, min(self.k, values.shape[1]))
        if isinstance(selector, Filter):
            self.scores_ = scores(train, selector)
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, int):
            return self.random_state
        return int(check_random_state(self.random_state).randint(2**31))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.bincount(self.selected_, minlength=self.n_features_in_) > 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.positive_only = getattr(target_of(self.spec), "needs_non_negative", False)
        return tags


def _as_outcome(y: np.ndarray, selector: Selector) -> Outcome:
    """Records are scikit-survival's. Whole numbers are classes, if the selector takes those."""
    if y.dtype.names:
        event, time = y.dtype.names
        return Survival(check_array(np.column_stack([y[time], y[event]]), dtype=float))
    if selector.takes(Number) and (
        type_of_target(y) == "continuous" or not selector.takes(Classes)
    ):
        return Number(y.astype(float))
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("Selecting genes takes two classes or more, and y has one class.")
    return Classes(codes)


def transformer_class(class_name: str, option: str) -> type:
    """The transformer whose parameters are `k`, the option's own, and `random_state`."""
    spec = read_option("selector", option)
    defaults = {"k": 10} | parameters_of(spec) | {"random_state": 0}
    # scikit-learn wants defaults that cannot be changed in place.
    frozen = {name: tuple(v) if isinstance(v, list) else v for name, v in defaults.items()}
    kind = make_dataclass(
        class_name,
        [(name, Any, field(default=value, kw_only=name != "k")) for name, value in frozen.items()],
        bases=(SelectorTransformer,),
        namespace={"option": option, "spec": spec},
        repr=False,
        eq=False,
    )
    kind.__module__ = "gridrun.selectors"
    kind.__doc__ = f"{inspect.getdoc(target_of(spec))}\n\n{inspect.getdoc(SelectorTransformer)}"
    return kind
