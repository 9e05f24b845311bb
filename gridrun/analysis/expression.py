"""A data set's values, made fit for describing genes. No score depends on this."""

from importlib import import_module
from typing import Any

import numpy as np

from gridrun.analysis.results import Results
from gridrun.arrays import Indices, Matrix

_HOME = "gridrun.preprocess."
_RESCALING = f"{_HOME}scaling."  # changes nothing once genes are standardised


def standardised(results: Results, number: int) -> tuple[Matrix, Indices]:
    """Values and labels after a configuration's preprocessing, with each gene as z-scores.

    Raw counts would mostly show how deeply each sample was sequenced. An external cohort is left
    out, since it may be on another scale.
    """
    X = results.training_expression()
    if steps := _own_steps(results.spec("preprocess", results.configuration(number))):
        from gridrun.preprocess.pipeline import Pipeline

        pipeline = Pipeline(steps=steps)
        (pipeline.filling_gaps() if np.isnan(X).any() else pipeline).fit_apply(X, len(X))

    known = ~np.isnan(X)
    X -= X.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    X[~known] = 0
    varies = np.ptp(X, axis=0) > 0
    X /= np.where(varies, np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)), np.inf)
    return X, results.y[results.training_rows]


def _own_steps(specs: Any) -> tuple[Any, ...]:
    """gridrun's steps, up to the first that is not. Reading a cube must run no code it names."""
    steps = []
    for spec in specs if isinstance(specs, list) else [specs]:
        target = spec.get("_target_", "") if isinstance(spec, dict) else ""
        if not target.startswith(_HOME):
            break
        if not target.startswith(_RESCALING):
            from gridrun.preprocess.base import Step

            module, _, name = target.rpartition(".")
            kind = getattr(import_module(module), name, None)
            if not (isinstance(kind, type) and issubclass(kind, Step)):
                break
            steps.append(kind(**{key: spec[key] for key in spec if not key.startswith("_")}))
    return tuple(steps)
