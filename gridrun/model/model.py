"""A model, and its file: NumPy arrays and JSON in one `.npz`, with no pickle."""

import json
import zipfile
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Classifier
from gridrun.classifiers.registry import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.model.states import are_genes, goes_by_gene, is_sound
from gridrun.model.trust import trusted
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.store.files import whole

FORMAT_VERSION = 1
MAX_BYTES = 8e9  # unpacked; kNN imputation on 1,000 × 60,000 keeps 0.5 GB


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """The fitted preprocessing, and the training samples' values of the panel's genes.

    The classifier is fitted to those, with the same seed, each time that it predicts. So one
    format serves every classifier, and none of them needs to be pickled.
    """

    about: dict[str, Any]  # the data set, the configuration, the estimate, gridrun's version
    genes: list[str]  # all of the training table's
    symbols: list[str]  # of the panel
    classes: list[str]
    preprocess: Any  # specs
    classifier: Any
    seed: int
    scale_free: bool  # whether preprocessing undoes a common factor in a sample's values
    states: list[State]  # of the steps of `pipeline`
    panel: Indices  # positions in `genes`, best first
    raw: Matrix  # training samples × panel, as they were read
    prepared: Matrix  # the same after preprocessing
    y: Indices
    groups: Indices  # empty where every sample stands alone

    @cached_property
    def pipeline(self) -> Pipeline:
        return as_pipeline(trusted("preprocess", self.preprocess)).filling_gaps()

    @cached_property
    def method(self) -> Classifier:
        return as_classifier(trusted("classifier", self.classifier))

    @cached_property
    def inputs(self) -> Indices:
        """The genes that a prediction reads: the panel, or all where preprocessing uses them."""
        return self.panel if self._panel_suffices else np.arange(len(self.genes))

    @property
    def _panel_suffices(self) -> bool:
        return all(map(goes_by_gene, self.pipeline.steps))

    def prepare(self, values: Matrix) -> Matrix:
        """The panel after preprocessing, from the `values` of `inputs`, which are overwritten."""
        if self._panel_suffices:
            states = [tuple(array[self.panel] for array in state) for state in self.states]
            self.pipeline.apply(values, states)
            return values
        self.pipeline.apply(values, self.states)
        return values[:, self.panel]

    def training(self) -> Training:
        groups = self.groups if len(self.groups) else None
        return Training(
            self.prepared, Samples(Classes(self.y, tuple(self.classes)), groups), self.seed
        )

    def save(self, path: str | Path) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        states = values.pop("states")
        arrays: dict[str, Any] = {name: values.pop(name) for name in _ARRAYS}
        for step, state in enumerate(states):
            arrays |= {f"state_{step}_{part}": array for part, array in enumerate(state)}
        values |= {"format_version": FORMAT_VERSION, "state_sizes": [len(s) for s in states]}
        arrays["header"] = np.frombuffer(json.dumps(values).encode(), np.uint8)
        with whole(Path(path)) as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Model":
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
                states = [
                    tuple(arrays[f"state_{step}_{part}"] for part in range(size))
                    for step, size in enumerate(values.pop("state_sizes"))
                ]
                model = cls(states=states, **values | {name: arrays[name] for name in _ARRAYS})
            model._check()
        except InputError:
            raise
        except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(f"{path} is not a gridrun model, or is damaged.") from error
        return model

    def _check(self) -> None:
        """Refuse a panel, labels and steps that do not belong together."""
        n_samples, n_genes = len(self.y), len(self.genes)
        sound = (
            all(getattr(self, name).dtype == dtype for name, dtype in _ARRAYS.items())
            and self.raw.shape == self.prepared.shape == self.y.shape + self.panel.shape
            and self.y.ndim == self.panel.ndim == 1
            and np.isfinite(self.prepared).all()
            and np.array_equal(np.unique(self.y), range(len(self.classes)))
            and are_genes(self.panel, n_genes)
            and self.groups.shape in ((0,), self.y.shape)
            and all(
                is_sound(step, state, n_samples, n_genes)
                for step, state in zip(self.pipeline.steps, self.states, strict=True)
            )
        )
        if not sound:
            raise ValueError("the arrays do not fit together")


_ARRAYS = {"panel": np.int64, "raw": float, "prepared": float, "y": np.int64, "groups": np.int64}
