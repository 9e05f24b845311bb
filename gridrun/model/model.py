"""A model, and its file: NumPy arrays and JSON in one `.npz`, with no pickle."""

import json
import zipfile
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector, fits
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.classifiers.ktsp import Pairs
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.errors import InputError, some
from gridrun.core.estimators import by_position
from gridrun.core.outcome import KINDS, Classes, Outcome
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.covariates.adjustment import Adjustment
from gridrun.covariates.joint import Joint
from gridrun.data.collapse import Collapse
from gridrun.data.covariates import Levels, column_names
from gridrun.grid.sandbox import call_once
from gridrun.model.decision import Rule
from gridrun.model.hazard import Hazard
from gridrun.model.parts import LAYOUTS, Profile, Refit
from gridrun.model.trust import trusted
from gridrun.preprocess.alignment.reference import Reference
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.store.migration import with_option_names
from gridrun.store.swap import whole

FORMAT_VERSION = 2
MAX_BYTES = 8e9  # unpacked; kNN imputation on 1,000 × 60,000 keeps 0.5 GB
_PARTS: dict[str, Any] = {"profile": Profile, "hyperplanes": Hyperplanes, "refit": Refit}
_PARTS |= {"adjustment": Adjustment, "joint": Joint, "hazard": Hazard, "rule": Rule}
_PARTS |= {"pairs": Pairs, "reference": Reference}
_N_PROBES = 100
_TOLERANCE = 1e-3  # on a refit's scores, which another processor may round otherwise


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """The fitted preprocessing, a panel, and `hyperplanes`, `pairs` or the rows for a `refit`."""

    about: dict[str, Any]  # the data set, the configuration, the estimate, gridrun's version
    outcome: dict[str, Any]  # its `kind`, and the `names` of its scores and of its `levels`
    genes: list[str]  # all of the training table's
    symbols: list[str]  # of the panel
    collapse: Collapse | None = None  # how the genes were made of probes
    preprocess: Any  # options, with their parameters
    classifier: Any
    seed: int
    scale_free: bool  # whether preprocessing undoes a common factor in a sample's values
    states: list[State]  # of the steps of `pipeline`
    panel: Indices  # positions in `genes`, best first
    profile: Profile
    hyperplanes: Hyperplanes | None = None
    pairs: Pairs | None = None  # which need no preprocessing
    refit: Refit | None = None
    # Of the panel before `rescaling`, for aligning a new cohort where no step does that.
    reference: Reference | None = None
    covariates: Levels = field(default_factory=dict)  # with any, the next two parts are there
    adjustment: Adjustment | None = None  # of the panel, before the classifier
    joint: Joint | None = None  # of the covariates and the classifier's scores
    rule: Rule | None = None  # of two classes, where the classifier gives scores
    hazard: Hazard | None = None  # of survival

    @property
    def kind(self) -> type[Outcome]:
        return KINDS[self.outcome["kind"]]

    @property
    def levels(self) -> list[str]:
        """The rows of the profile's `class_means`: the classes, or the outcome's halves."""
        return self.outcome.get("levels", self.classes)

    @property
    def classes(self) -> list[str]:
        """Of survival or a number, the name of the one score."""
        return self.outcome["names"]

    @cached_property
    def pipeline(self) -> Pipeline:
        steps = as_pipeline(trusted("preprocess", self.preprocess))
        return steps if self.pairs else steps.filling_gaps()

    @property
    def rescaling(self) -> tuple[Vector | float, Vector | float]:
        """The panel's origins and factors in the last step, or 0 and 1 if it does not rescale."""
        if self.pipeline.factors(self.states) is None:
            return 0.0, 1.0
        origin, factor = self.states[-1]
        return origin[self.panel], factor[self.panel]

    @cached_property
    def method(self) -> Classifier:
        return as_classifier(trusted("classifier", self.classifier))

    @cached_property
    def inputs(self) -> Indices:
        """The genes that a prediction reads: the panel, or all where preprocessing uses them."""
        return self.panel if self._panel_suffices else np.arange(len(self.genes))

    @property
    def _panel_suffices(self) -> bool:
        return all(step.goes_by_gene for step in self.pipeline.steps)

    def prepare(self, values: Matrix) -> Matrix:
        """The panel after preprocessing, from the `values` of `inputs`, which are overwritten."""
        if self._panel_suffices:
            states = [tuple(array[self.panel] for array in state) for state in self.states]
            self.pipeline.apply(values, states)
            return values
        self.pipeline.apply(values, self.states)
        return values[:, self.panel]

    def fitted(self) -> Self:
        """This model with a linear classifier's weights, or else with answers to check a refit."""
        if self.refit is None:
            return self
        if isinstance(method := self.method, Linear):
            found = call_once(self.seed, type(method).hyperplanes, method, self._training())
            return replace(self, hyperplanes=found, refit=None)
        answers = self._answers(self.refit.probes(_N_PROBES))
        return replace(self, refit=self.refit._replace(answers=answers))

    def classify(self, prepared: Matrix) -> Prediction:
        """Labels and scores for what `prepare` returns. A refit must repeat its stored answers."""
        if self.hyperplanes:
            return self.hyperplanes.predict(prepared)
        if self.pairs:
            return self.pairs.predict(prepared, len(self.classes))
        assert self.refit
        stored, n = self.refit.answers, len(self.refit.answers)
        answers = self._answers(np.vstack([self.refit.probes(n), prepared]))
        if not np.allclose(answers[:n], stored, _TOLERANCE, _TOLERANCE, equal_nan=True):
            raise InputError(
                "Refitting the classifier does not give the scores that gridrun "
                f"{self.about['gridrun']} stored: its code has changed, or ignores the seed. "
                "Install the versions that made the model, or run the grid and `gridrun panel` "
                "again."
            )
        return Prediction(answers[n:, 0].astype(np.int64), answers[n:, 1:])

    def _training(self) -> Training:
        assert self.refit
        X, y, groups, _, labels = self.refit
        outcome = self.kind.of(labels) if len(labels) else Classes(y, tuple(self.classes))
        return Training(X, Samples(outcome, groups if len(groups) else None), self.seed)

    def _answers(self, X: Matrix) -> Matrix:
        method, test = self.method, np.ascontiguousarray(X)
        prediction = call_once(self.seed, type(method).classify, method, self._training(), test)
        return np.column_stack([by_position(part) for part in prediction]).astype(float)

    def save(self, path: str | Path) -> None:
        """Write the model to `path`, replacing any file there."""
        header = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays, states = {"panel": header.pop("panel")}, header.pop("states")
        parts = {name: part for name in _PARTS if (part := header.pop(name))}
        for name, part in parts.items():
            arrays |= {f"{name}.{key}": array for key, array in part._asdict().items()}
        for step, state in enumerate(states):
            arrays |= {f"state_{step}_{i}": array for i, array in enumerate(state)}
        header |= {"parts": list(parts), "state_sizes": [len(state) for state in states]}
        text = json.dumps({"format_version": FORMAT_VERSION} | header).encode()
        with whole(Path(path)) as file:
            np.savez(file, allow_pickle=False, header=np.frombuffer(text, np.uint8), **arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The model in the file at `path`, of this format or an earlier one."""
        if not Path(path).is_file():
            raise InputError(f"There is no model file {path}. `gridrun panel` makes one.")
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                assert arrays.zip
                if sum(member.file_size for member in arrays.zip.infolist()) > MAX_BYTES:
                    raise InputError(f"{path} unpacks to more than {MAX_BYTES / 1e9:.0f} GB.")
                values = json.loads(arrays["header"].tobytes())
                if (version := values.pop("format_version")) > FORMAT_VERSION:
                    raise InputError(f"{path} has format {version}: upgrade gridrun to use it.")
                values = _from_format_1(values, arrays) if version == 1 else values
                if new := {*values["parts"], values["outcome"]["kind"]} - {*_PARTS, *KINDS}:
                    raise InputError(f"{path} has {some(sorted(new))}: upgrade gridrun to use it.")
                for name in values.pop("parts"):
                    keys = _PARTS[name]._fields
                    values[name] = _PARTS[name](*(arrays[f"{name}.{key}"][()] for key in keys))
                states = [
                    tuple(arrays[f"state_{step}_{i}"] for i in range(size))
                    for step, size in enumerate(values.pop("state_sizes"))
                ]
                if values.get("collapse"):
                    rule, pairs = values["collapse"]
                    values["collapse"] = Collapse(rule, dict(pairs))
                model = cls(states=states, panel=arrays["panel"], **values)
            if not model.is_sound():
                raise ValueError("the arrays do not fit together")
        except InputError:
            raise
        except (zipfile.BadZipFile, ValueError, LookupError, TypeError, EOFError) as error:
            raise InputError(f"{path} is not a gridrun model, or is damaged.") from error
        return model.fitted() if version == 1 and isinstance(model.method, Linear) else model

    def is_sound(self) -> bool:
        """Whether the arrays fit together, and so are safe for kernels."""
        n_classes, n_genes = len(self.classes), len(self.genes)
        lengths = {"classes": n_classes, "answer": 1 + n_classes, "panel": len(self.symbols)}
        profile, part = self.profile, self.hyperplanes or self.pairs or self.refit
        further = filter(
            None, (self.adjustment, self.joint, self.rule, self.hazard, self.reference)
        )
        lengths |= {"level": len(self.levels), "two": 2, "gene": len(self.symbols)}
        lengths["covariate"] = len(column_names(self.covariates))
        return (
            part is not None
            and bool(self.adjustment) == bool(self.joint) == bool(self.covariates)
            and fits([self.panel], ((np.int64, "panel"),), **lengths)
            and bool(np.isin(self.panel, range(n_genes)).all())
            and all(
                fits(each, LAYOUTS[type(each)], **lengths) for each in (profile, part, *further)
            )
            and part.is_sound(n_classes)
            and (n_classes == 1) == (self.kind is not Classes)
            and (not self.pairs or bool(np.isin(self.pairs.genes, range(len(self.panel))).all()))
            and (not self.reference or self.reference.is_sound())
            and (not self.rule or (n_classes == 2 and self.rule.positive in (0, 1)))
            and all(
                step.accepts(state, profile.n_samples, n_genes)
                for step, state in zip(self.pipeline.steps, self.states, strict=True)
            )
        )


def _from_format_1(header: dict[str, Any], arrays: Any) -> dict[str, Any]:
    """Format 1 named modules, and kept the training rows of every classifier, with no answers."""
    raw, X, y, groups = (arrays[name] for name in ("raw", "prepared", "y", "groups"))
    if not fits([raw, X, y], ((np.float64, "sample", "panel"),) * 2 + ((np.int64, "sample"),)):
        raise ValueError("the arrays do not fit together")
    names = header.pop("classes")
    return with_option_names(header) | {
        "outcome": {"kind": Classes.kind, "names": names},
        "parts": [],
        "profile": Profile.of(raw, X, y),
        "refit": Refit(X, y, groups, np.empty((0, 1 + len(names)))),
    }
