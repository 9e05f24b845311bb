"""Refitting one of a cube's configurations on all its samples."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import gridrun
from gridrun.analysis import estimate, recommend
from gridrun.arrays import Matrix
from gridrun.errors import InputError, some, unknown
from gridrun.grid.spec import Sizes
from gridrun.model.model import Model
from gridrun.model.trust import trusted
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.registry import as_selector
from gridrun.store.cells import Status
from gridrun.store.cube import open_cube
from gridrun.training import Training


def fit_panel(output: str | Path, dataset: str | None = None, **choice: Any) -> Model:
    """Refit the configuration recommended for a data set of the cube in `output`.

    `choice` fixes axes, as in `selector="anova", k=10`. The others take what is recommended
    among the configurations that are left.
    """
    cube = open_cube(Path(output))
    name = _dataset_name(cube, dataset)
    configuration = _configuration(cube, name, choice)
    group = open_cube(Path(output), name)
    config = cube.attrs["config"]
    specs = {
        axis: config[axis][configuration.get(axis, next(iter(config[axis])))]
        for axis in ("preprocess", "selector", "classifier")
    }
    selector = as_selector(trusted("selector", specs["selector"]))
    pipeline = as_pipeline(trusted("preprocess", specs["preprocess"])).filling_gaps()

    # An external cohort stays a test set: pooling it in would make a model that was never tested.
    external = config["cv"]["_target_"].endswith("External")
    rows = group.test_fold.values[0] < 0 if external else np.ones(group.sizes["sample"], bool)
    raw = group.expression.values[rows]
    classes, y = np.unique(group.label.values[rows].astype(object), return_inverse=True)
    groups = group["group"].values[rows] if "group" in group else None
    X = raw.copy()
    states = pipeline.fit_apply(X, len(X))
    axis: Any = "k" if "k" in configuration else "ratio"
    (size,) = Sizes(axis, (configuration[axis],)).counts(X.shape[1])
    panel = select(selector, Training(X, y, config["seed"], groups), size)

    headline = estimate(cube, name, recommended=not choice)
    model = Model(
        about={
            "dataset": name,
            "configuration": configuration,
            "estimate": {key: getattr(headline, key) for key in ("metric", "value", "low", "high")},
            "gridrun": gridrun.__version__,
        },
        genes=group.gene.values.tolist(),
        symbols=group["symbol" if "symbol" in group else "gene"].values[panel].tolist(),
        classes=classes.tolist(),
        preprocess=specs["preprocess"],
        classifier=specs["classifier"],
        seed=config["seed"],
        scale_free=_is_scale_free(pipeline, states, raw[:5], X[:5]),
        states=states,
        panel=panel,
        raw=raw.take(panel, axis=1),
        prepared=X.take(panel, axis=1),
        y=y,
        groups=np.empty(0, np.int64) if groups is None else groups,
    )
    model.method()  # refuses now what could not be rebuilt later
    return model


def _dataset_name(cube: xr.Dataset, dataset: str | None) -> str:
    names = cube.dataset.values.tolist()
    if dataset is None and len(names) > 1:
        raise InputError(f"The cube has several data sets. Name one of {some(names, 20)}.")
    if dataset is not None and dataset not in names:
        raise unknown("dataset", dataset, names)
    return dataset or names[0]


def _configuration(cube: xr.Dataset, name: str, choice: dict[str, Any]) -> dict[str, Any]:
    axes = [str(axis) for axis in cube.status.dims[1:-1]]
    for axis, label in choice.items():
        if axis not in axes:
            raise unknown("axis", axis, axes)
        labels = cube[axis].values.tolist()
        if label not in labels:
            raise InputError(f"The cube has no {axis} {label}. It has {some(labels, 20)}.")
    left = cube.sel({axis: [label] for axis, label in choice.items()})
    if not (left.status.sel(dataset=name) == Status.DONE).any():
        raise InputError(f"No cell of that configuration was computed for {name}.")
    found = choice if len(choice) == len(axes) else recommend(left, name).configuration
    return {axis: np.asarray(found[axis]).item() for axis in axes}


def _is_scale_free(pipeline: Pipeline, states: list[State], raw: Matrix, prepared: Matrix) -> bool:
    scaled = 4 * raw
    pipeline.apply(scaled, states)
    varies = np.ptp(prepared, axis=0) > 0
    return bool(varies.any() and np.isclose(scaled, prepared)[:, varies].mean() > 0.9)
