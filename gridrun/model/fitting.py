"""Refitting one of a cube's configurations on all its samples."""

from pathlib import Path
from typing import Any

import numpy as np

import gridrun
from gridrun.analysis import estimate, recommend
from gridrun.analysis.cautions import cautions
from gridrun.analysis.findings import reported_metric, shown_number
from gridrun.analysis.results import Cube
from gridrun.arrays import Matrix
from gridrun.classifiers.registry import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.training import Training
from gridrun.grid.sandbox import call_once
from gridrun.grid.sealed import plugin_sources
from gridrun.grid.spec import Sizes
from gridrun.model.model import Model
from gridrun.model.trust import trusted
from gridrun.preprocess.base import State
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.registry import as_selector


def fit_panel(
    output: str | Path, dataset: str | None = None, *, metric: str | None = None, **choice: Any
) -> Model:
    """Refit the configuration recommended for a data set of the cube in `output`.

    `choice` fixes axes, as in `selector="anova", k=10`. The others take what is recommended
    among the configurations that are left. `metric` defaults to that of the last report.
    """
    results = Cube(output, metric or reported_metric(output)).results(dataset)
    headline = estimate(results)
    chosen = results.among(choice)  # after the estimate, so as to reuse what that has read
    fixed = len(choice) == len(results.axes)  # then even the random control may be refitted
    configuration = chosen.configuration(chosen.best) if fixed else recommend(chosen).configuration
    specs = {
        axis: results.spec(axis, configuration) for axis in ("preprocess", "selector", "classifier")
    }
    selector = as_selector(trusted("selector", specs["selector"]))
    pipeline = as_pipeline(trusted("preprocess", specs["preprocess"])).filling_gaps()
    classifier = as_classifier(trusted("classifier", specs["classifier"]))
    for module, digest in plugin_sources(pipeline, selector, classifier).items():
        if results.attrs["plugin_sources"].get(module, digest) != digest:
            raise InputError(f"The plug-in {module} has changed since this grid ran: run it again.")

    # An external cohort stays a test set: pooling it in would make a model that was never tested.
    rows, seed = results.training_rows, results.attrs["config"]["seed"]
    raw, y = results.training_expression(), results.y[rows]
    groups = None if results.groups is None else results.groups[rows]
    X, states = call_once(seed, _fit, pipeline, raw)
    axis: Any = "k" if "k" in configuration else "ratio"
    (size,) = Sizes(axis, (configuration[axis],)).counts(X.shape[1])
    panel = call_once(seed, select, selector, Training(X, results.samples.take(rows), seed), size)
    if len(panel) == 0:
        raise InputError(
            f"{configuration['selector']} keeps no gene of {results.name}, so there is no panel."
        )

    number = results.number(configuration)
    if number != shown_number(results):
        # A choice made after seeing the scores earns no more than the whole grid, or than it shows.
        headline = min(
            headline, estimate(chosen), key=lambda claim: results.metric.sign * claim.value
        )
    doubts = cautions(results, number)
    if not headline.beats(results.trials.chance, results.metric):
        doubts.insert(0, "This model is not shown to beat guessing.")
    return Model(
        about={
            "dataset": results.name,
            "configuration": configuration,
            "estimate": headline._asdict(),
            "cautions": doubts,
            "gridrun": gridrun.__version__,
        },
        genes=results.data["gene"].values.tolist(),
        symbols=results.gene_names[panel].tolist(),
        classes=results.classes,
        preprocess=specs["preprocess"],
        classifier=specs["classifier"],
        seed=seed,
        scale_free=_is_scale_free(pipeline, states, raw[:5]),
        states=states,
        panel=panel,
        raw=raw.take(panel, axis=1),
        prepared=X.take(panel, axis=1),
        y=y,
        groups=np.empty(0, np.int64) if groups is None else groups,
    )


def _fit(pipeline: Pipeline, raw: Matrix) -> tuple[Matrix, list[State]]:
    X = raw.copy()
    return X, pipeline.fit_apply(X, len(X))


def _is_scale_free(pipeline: Pipeline, states: list[State], raw: Matrix) -> bool:
    prepared, scaled = raw.copy(), 4 * raw
    pipeline.apply(prepared, states)
    pipeline.apply(scaled, states)
    varies = np.ptp(prepared, axis=0) > 0
    return bool(varies.any() and np.isclose(scaled, prepared)[:, varies].mean() > 0.9)
