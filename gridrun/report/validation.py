"""The page of a locked validation: a finished model, tested on labelled samples."""

from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import gridrun
from gridrun.analysis.bootstrap import Estimate, jeffreys_interval
from gridrun.analysis.statistics import roc_curve
from gridrun.metrics.base import Metric, as_metric
from gridrun.report import figures, words
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section
from gridrun.report.figures import Mark
from gridrun.report.layout import COLOURS
from gridrun.report.writing import templates

_MOST_CLASSES = 60


def validation_page(result: xr.Dataset, about: Mapping[str, Any], data: str, model: str) -> str:
    """One HTML file, for what `predict` returned with labels.

    `about` is the model's, and `data` and `model` are the names to show for the two.
    """
    tested, promised = result.attrs["intervals"], about["estimate"]
    metric = as_metric(promised["metric"] if promised["metric"] in tested else next(iter(tested)))
    exhibits = [*_metrics(tested, promised, metric)]
    if "predicted" in result and "label" in result:
        exhibits += _classes(result.isel(sample=result["label"].isin(result["class_name"])))
    return (
        templates()
        .get_template("validation.html")
        .render(
            data=data,
            model=model,
            about=about,
            attrs=result.attrs,
            verdict=verdict(tested[metric.name], metric),
            metric=metric,
            found=tested[metric.name],
            promise=words.expectation(
                promised, as_metric(promised["metric"]), about.get("new_cohort", False)
            ),
            part=Section("How well did it do?", exhibits),
            words=words,
            made=f"{date.today()} · gridrun {gridrun.__version__}",
        )
    )


def verdict(found: Mapping[str, float], metric: Metric) -> str:
    if found["chance"] == metric.limits[metric.sign > 0]:
        return "These samples are all of one class, so they test only part of the model."
    beats = Estimate(metric.name, found["value"], found["low"], found["high"]).beats
    shown = "beats" if beats(found["chance"], metric) else "is not shown to beat"
    return f"On these samples the model {shown} guessing."


def _metrics(tested: Mapping[str, Any], promised: Mapping[str, Any], metric: Metric) -> Exhibits:
    rows = [
        [own.heading, *map(own.show, tested[own.name].values())] for own in map(as_metric, tested)
    ]
    columns = {"Metric": ""} | dict.fromkeys(["Value", "Low", "High", "Guessing"], "s")
    yield Listing("metrics", "Metrics", "With the ends of their 95% intervals.", columns, rows)
    if promised["metric"] == metric.name:
        sides = {"These samples": tested[metric.name], "Expected": promised}
        chance = tested[metric.name]["chance"]
        marks = [Mark(name, e["value"], e["low"], e["high"], chance) for name, e in sides.items()]
        caption = "Bars are 95% intervals, and the dashed line is guessing."
        draw = partial(figures.intervals, marks, metric.heading, 260, metric.form)
        yield Figure("validation", "Against the training’s estimate", caption, draw)


def _classes(result: xr.Dataset) -> Exhibits:
    names, labels = result["class_name"].values.tolist(), result["label"].values
    table = pd.crosstab(labels, result["predicted"].values)
    counts = table.reindex(index=names, columns=names, fill_value=0).to_numpy()
    actual, right, n = counts.sum(axis=1), counts.diagonal(), counts.sum()
    cleared = n - actual - counts.sum(axis=0) + right
    rows = [
        [name, int(size), _share(found, size), _share(others, n - size)]
        for name, size, found, others in zip(names, actual, right, cleared, strict=True)
    ]
    columns = {"Class": "", "Samples": ",d", "Sensitivity": "s", "Specificity": "s"}
    caption = "Of a class’s samples, the share found; of the others, the share not taken for it."
    yield Listing("rates", "Sensitivity and specificity", caption, columns, rows)
    if len(names) <= _MOST_CLASSES:
        shares, title = counts / np.maximum(actual, 1)[:, None], "of the true class"
        draw = partial(figures.heat_map, names, names, shares, title, (0, 1), counts.astype(str))
        caption = "Rows are true classes and columns are predictions, in samples."
        yield Figure("confusion", "Confusion matrix", caption, draw)
    if "auc" in result.attrs["intervals"]:
        drawn = [name for name in names[len(names) == 2 :] if name in labels][: len(COLOURS)]
        curves = {
            c: roc_curve(labels == c, result["score"].sel(class_name=c).values) for c in drawn
        }
        yield Figure(
            "roc", "ROC curve", "A class against the rest.", partial(figures.roc_curves, curves)
        )


def _share(count: int, total: int) -> str:
    if not total:
        return "–"
    low, high = jeffreys_interval(count / total, total)
    return f"{count / total:.1%} ({low:.1%} to {high:.1%})"
