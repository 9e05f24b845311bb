"""The frozen description of a grid, built from names, specs or objects."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from gridrun.classifiers.base import Classifier
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.aim import Aim
from gridrun.core.errors import InputError, readable
from gridrun.core.method import Count, Ratio, Rule, check
from gridrun.core.options import Spec, as_spec, instantiate, target_of
from gridrun.core.outcome import Classes, Outcome
from gridrun.data.dataset import Dataset
from gridrun.data.description import checked_positive
from gridrun.grid import defaults
from gridrun.grid.record import plain
from gridrun.grid.splits import LeaveCohortOut, LeaveOneOut, Scheme
from gridrun.metrics.auc import Auc
from gridrun.metrics.base import Metric, as_metric
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.selectors.base import Selector
from gridrun.selectors.plugin import as_selector
from gridrun.selectors.signature import Signature

Seed = Annotated[int, Rule("a whole number from 0 to 4294967295", lambda value: 0 <= value < 2**32)]
Built = TypeVar("Built")


class Option(NamedTuple):
    """One place on an axis."""

    name: str | None  # a data set with no name takes its file's
    value: Any  # a spec, an object, or for `preprocess` a list of them
    variant: str = ""  # the swept parameters, as in "[n_neighbors=3]"


class Sizes(NamedTuple):
    axis: Literal["ratio", "k"]
    values: tuple[float, ...]

    def counts(self, n_genes: int) -> list[int]:
        if self.axis == "k":
            return [int(value) for value in self.values]
        return [max(1, round(value * n_genes)) for value in self.values]


@dataclass(frozen=True)
class Grid:
    """Each axis maps its labels to what they stand for."""

    datasets: Mapping[str, Dataset]
    preprocess: Mapping[str, Pipeline]
    selectors: Mapping[str, Selector]
    sizes: Sizes
    classifiers: Mapping[str, Classifier]
    cv: Scheme
    seed: int
    metric: Metric
    config: Mapping[str, Any]  # all of the above as plain values, for the cube to keep

    @property
    def outcome(self) -> type[Outcome]:
        return defaults.outcome_of(self.datasets.values())


@dataclass(frozen=True, kw_only=True)
class Request:
    """A grid as it was asked for, before anything is built or read."""

    dataset: Sequence[Option]
    preprocess: Sequence[Option]
    selector: Sequence[Option]
    classifier: Sequence[Option]
    ratio: Sequence[Any] | None
    k: Sequence[Any] | None
    cv: Spec
    seed: int
    metric: str | None = None
    aim: Aim = field(default_factory=Aim)
    recommended: bool = False  # then sizes and repeats that are not given follow from the data
    usual_cv: bool = False  # no cv was named, so cohorts may take the place of `cv`'s folds

    def build(self) -> Grid:
        """Check all that is quick to check, and only then read the data."""
        check("seed", self.seed, Seed)
        self._sizes()
        cv = _built("cv", None, instantiate, self.cv)
        preprocess = _axis("preprocess", self.preprocess, as_pipeline)
        selectors = _axis("selector", self.selector, as_selector)
        classifiers = _axis("classifier", self.classifier, as_classifier)
        metric = self._metric()
        for label, classifier in classifiers.items():
            _check_scores(metric, label, classifier)
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # decompressing and parsing free the GIL
            loaded = list(pool.map(lambda option: self._load(option.value, cv), self.dataset))
        named = [
            option._replace(name=option.name or self._file_label(option, dataset))
            for option, dataset in zip(self.dataset, loaded, strict=True)
        ]
        if self.aim.given and not any(len(getattr(d.outcome, "names", ())) == 2 for d in loaded):
            raise InputError(f"{next(iter(self.aim.given))} takes two classes.")
        request = self
        if self.usual_cv and all(map(LeaveCohortOut.is_usual, loaded)):
            request, cv = replace(self, cv=as_spec("cv", "cohort")), LeaveCohortOut()
            loaded = [cv.extend(dataset, {}) for dataset in loaded]
        datasets = dict(zip(_labels("dataset", named), loaded, strict=True))
        if self.recommended:
            request = request._fitted_to(loaded, cv)
            selectors = _axis("selector", request.selector, as_selector)
            classifiers = _axis("classifier", request.classifier, as_classifier)
        request = request._resolved(loaded, cv, metric, selectors)
        sizes, cv, config = request._sizes(), instantiate(request.cv), request.config(named)
        return Grid(
            datasets, preprocess, selectors, sizes, classifiers, cv, self.seed, metric, config
        )

    def config(self, datasets: Sequence[Option] | None = None) -> dict[str, Any]:
        """The request as plain values, with every parameter spelled out."""
        sizes = self._sizes()
        unread = [
            option._replace(name=option.name or str(option.value["path"]))
            for option in (() if datasets else self.dataset)
        ]
        axes = {
            "dataset": datasets or unread,
            "preprocess": self.preprocess,
            "selector": self.selector,
            "classifier": self.classifier,
        }
        return {
            axis: {
                label: plain(axis, option.value)
                for label, option in zip(_labels(axis, options), options, strict=True)
            }
            for axis, options in axes.items()
        } | {
            sizes.axis: list(sizes.values),
            "cv": plain("cv", self.cv),
            "seed": int(self.seed),
            "metric": self._metric().name,
            **self.aim.given,
        }

    def _metric(self) -> Metric:
        usual = defaults.outcome_of(option.value for option in self.dataset).metric
        return as_metric(usual if self.metric is None else self.metric)

    def _fitted_to(self, datasets: Sequence[Dataset], cv: Scheme) -> "Request":
        n_samples, n_genes = zip(*(dataset.expression.shape for dataset in datasets), strict=True)
        repeats = {"repeats": defaults.repeats(max(n_samples))} if hasattr(cv, "repeats") else {}
        k = defaults.panel_sizes(n_genes) if self.k is None and self.ratio is None else self.k
        selector, classifier = (
            [Option(option["option"], as_spec(axis, option))]
            for axis, option in defaults.recommended(datasets).items()
        )
        fitted = replace(self, selector=selector, classifier=classifier)
        return replace(fitted, k=k, cv=repeats | dict(self.cv))

    def _resolved(
        self,
        datasets: Sequence[Dataset],
        cv: Scheme,
        metric: Metric,
        selectors: dict[str, Selector],
    ) -> "Request":
        """With a signature's names in place of its file, and folds in which an AUC has pairs."""
        selector = [
            option._replace(value=built) if isinstance(built, Signature) else option
            for option, built in zip(self.selector, selectors.values(), strict=True)
        ]
        repeats = defaults.repeats(max(len(dataset.samples) for dataset in datasets))
        paired = isinstance(cv, LeaveOneOut) and isinstance(metric, Auc)
        spec = as_spec("cv", {"option": "lpo", "repeats": repeats}) if paired else self.cv
        return replace(self, selector=selector, cv=spec)

    def _file_label(self, option: Option, dataset: Dataset) -> str:
        """The file's name, after its folder's where another folder has a file of that name."""
        paths = {Path(str(other.value["path"])) for other in self.dataset if not other.name}
        path = Path(str(option.value["path"]))
        clash = any(other.name == path.name and other != path for other in paths)
        return f"{path.absolute().parent.name}_{dataset.name}" if clash else dataset.name

    def _sizes(self) -> Sizes:
        if self.ratio is not None and self.k is not None:
            raise InputError("Give ratio or k, not both.")
        by_count = self.k is not None or (self.recommended and self.ratio is None)
        values = self.k if by_count else self.ratio
        if values is None:
            values = defaults.PANEL_SIZES if by_count else defaults.RATIOS
        axis: Literal["ratio", "k"] = "k" if by_count else "ratio"
        if not values:
            raise InputError(f"{axis} has no values.")
        for value in values:
            check(axis, value, Count if by_count else Ratio)
        return Sizes(axis, tuple(dict.fromkeys(map(int if by_count else tidy, values))))

    def _load(self, source: Any, cv: Scheme) -> Dataset:
        if isinstance(source, Dataset):
            return cv.extend(checked_positive(source), {})
        spec = as_spec("dataset", source)
        if "seed" in inspect.signature(target_of(spec)).parameters and spec.get("seed") is None:
            spec["seed"] = self.seed
        dataset = instantiate(spec)
        if not isinstance(dataset, Dataset):
            raise InputError(f"{spec['_target_']} did not return a gridrun Dataset.")
        is_file = "path" in spec
        reading = {k: v for k, v in spec.items() if k != "_target_" and (is_file or k == "classes")}
        return cv.extend(checked_positive(dataset), reading)


def tidy(value: float) -> float:
    """Mend the 0.30000000000000004 of a range."""
    return float(f"{value:.12g}")


def _check_scores(metric: Metric, label: str, classifier: Classifier) -> None:
    plugin = getattr(classifier, "plugin", None)
    scored = any(hasattr(plugin, method) for method in ("predict_proba", "decision_function"))
    if metric.needs == "score" and metric.takes(Classes) and plugin is not None and not scored:
        raise InputError(
            f"metric={metric.name} needs scores, and classifier {label} has no predict_proba or "
            "decision_function. Leave it out, or choose another metric."
        )


def _axis(axis: str, options: Sequence[Option], build: Callable[[Any], Built]) -> dict[str, Built]:
    pairs = zip(_labels(axis, options), options, strict=True)
    return {label: _built(axis, label, build, option.value) for label, option in pairs}


def _built(axis: str, label: str | None, build: Callable[[Any], Built], value: Any) -> Built:
    try:
        return build(value)
    except InputError as error:
        raise InputError(f"{axis}{f' {label}' if label else ''}: {error}") from error


def _labels(axis: str, options: Iterable[Option]) -> list[str]:
    labels = [f"{option.name}{option.variant}" for option in options]
    if axis == "dataset":  # its labels name folders in the cube
        labels = [re.sub(r"[/\\]", "_", readable(text)).lstrip(".") or "data" for text in labels]
    if not labels:
        raise InputError(f"{axis} has no options.")
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"Two options of {axis} would both be labelled {label!r}: rename one.")
    return labels
