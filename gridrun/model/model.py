"""A model, and its file: NumPy arrays and JSON in one `.npz`, with no pickle."""

import json
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Classifier
from gridrun.classifiers.registry import as_classifier
from gridrun.errors import InputError
from gridrun.model.trust import trusted
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.store.files import whole
from gridrun.training import Training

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
    states: list[State]  # of the steps of `pipeline()`
    panel: Indices  # positions in `genes`, best first
    raw: Matrix  # training samples × panel, as they were read
    prepared: Matrix  # the same after preprocessing
    y: Indices
    groups: Indices  # empty where every sample stands alone

    def pipeline(self) -> Pipeline:
        return as_pipeline(trusted("preprocess", self.preprocess)).filling_gaps()

    def method(self) -> Classifier:
        return as_classifier(trusted("classifier", self.classifier))

    def training(self) -> Training:
        groups = self.groups if len(self.groups) else None
        return Training(self.prepared, self.y, self.seed, groups, tuple(self.classes))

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
        pipeline = self.pipeline()
        sound = (
            self.raw.shape == self.prepared.shape == (len(self.y), len(self.panel))
            and np.array_equal(np.unique(self.y), range(len(self.classes)))
            and np.isin(self.panel, range(len(self.genes))).all()
            and len(self.groups) in (0, len(self.y))
            and len(self.states) == len(pipeline.steps)
        )
        if not sound:
            raise ValueError("the arrays do not fit together")


_ARRAYS = ("panel", "raw", "prepared", "y", "groups")
