"""Classifying new samples, once sure that they are like those that the model learnt from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Prediction
from gridrun.cluster.cohort import in_blocks
from gridrun.data.cohorts import match_genes
from gridrun.data.dataset import Dataset
from gridrun.data.file import read_new_samples
from gridrun.errors import InputError, some
from gridrun.grid.metrics import measure
from gridrun.grid.sandbox import call_once
from gridrun.model.model import Model
from gridrun.store.cells import METRICS

BLOCK_SAMPLES = 10_000  # a larger cohort is classified in blocks, on all cores
_VALUES_AT_ONCE = 2**23
_MOST_ABSENT = 0.05  # of the other genes, where preprocessing uses them
_SCALE_MARGIN = 2  # the factor by which a typical sample may lie outside the training samples
_MOST_DEVIATIONS = 4  # of a typical preprocessed value from the training mean


def predict(model: Model | str | Path, data: Any, **reading: Any) -> xr.Dataset:
    """Classify the samples of a file, a DataFrame, or what `gridrun.load` returns.

    `reading` takes the options of `dataset=file`. The result has `predicted(sample)` and
    `score(sample, class_name)`. Where there are labels it has `label`, and `attrs["metrics"]`.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    if isinstance(data, str | Path):
        dataset = read_new_samples(data, model.genes, **reading)
    else:
        dataset = _in_memory(data, model)
    dataset = _with_labels(dataset, model)
    places, notes = _match(model, dataset)
    raw = dataset.expression.take(places[model.panel], axis=1)
    prepared = _prepare(model, dataset.expression, places)
    _check_values(model, dataset, raw, prepared)
    labels, scores = _classify(model, prepared)

    if gaps := int(np.isnan(raw).sum()):
        notes.append(f"{gaps} missing value(s) in the panel were filled in from the training data.")
    trained_on = {row.tobytes() for row in model.raw}
    if len(model.panel) > 2 and (seen := sum(row.tobytes() in trained_on for row in raw)):
        notes.append(f"{seen} sample(s) equal a training sample, so they flatter any metric.")
    result = xr.Dataset(
        {
            "predicted": ("sample", np.array(model.classes, object)[labels]),
            "score": (("sample", "class_name"), scores),
        },
        {"sample": dataset.samples, "class_name": model.classes},
        {"notes": [*dataset.notes, *notes]},
    )
    return _with_metrics(result, dataset, model, Prediction(labels, scores))


def _in_memory(data: Any, model: Model) -> Dataset:
    if isinstance(data, xr.Dataset):
        table, labels = data["expression"].to_pandas(), data.get("label")
    else:
        table, labels = data, None
    if not hasattr(table, "columns"):
        raise InputError("Genes are matched by name, so give a file or a DataFrame, not an array.")
    table = table.loc[:, table.columns.astype(str).isin(model.genes)]
    try:
        expression = np.ascontiguousarray(table.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"Expression must be numbers: {error}.") from error
    if np.isinf(expression).any():
        raise InputError("Expression must be finite.")
    return Dataset(
        name="the table",
        expression=expression,
        samples=table.index.astype(str).to_numpy(object),
        genes=table.columns.astype(str).to_numpy(object),
        labels=np.full(len(table), "", object) if labels is None else labels.values.astype(object),
    )


def _with_labels(dataset: Dataset, model: Model) -> Dataset:
    """Where no label was plain, the one field that holds the model's classes is it."""
    fitting = [name for name, values in dataset.sheet.items() if set(values) & set(model.classes)]
    if set(dataset.labels) & set(model.classes) or not fitting:
        return dataset
    if len(fitting) > 1:
        return replace(
            dataset, notes=(*dataset.notes, f"For metrics, set label to one of {some(fitting)}.")
        )
    note = f"The label is taken to be {fitting[0]!r}."
    return replace(dataset, labels=dataset.sheet[fitting[0]], notes=(*dataset.notes, note))


def _match(model: Model, dataset: Dataset) -> tuple[Indices, list[str]]:
    """Each training gene's column in the new data, or −1."""
    places = match_genes(model.genes, dataset.genes)
    genes = np.array(model.genes, object)
    if len(lacking := genes[model.panel][places[model.panel] < 0]):
        raise InputError(
            f"{dataset.name} lacks {len(lacking)} of the panel's {len(model.panel)} genes: "
            f"{some(lacking)}. Genes are matched by name."
        )
    notes = []
    absent = places < 0
    if absent.any() and any(step.across_genes for step in model.pipeline().steps):
        if absent.mean() > _MOST_ABSENT:
            raise InputError(
                f"The model's preprocessing uses all {len(genes):,} genes of a sample, and "
                f"{dataset.name} lacks {absent.sum():,} of them: {some(genes[absent], 4)}."
            )
        notes.append(f"{absent.sum()} gene(s) outside the panel are absent, and were filled in.")
    names, counts = np.unique(genes, return_counts=True)
    if repeated := sorted(set(genes[model.panel]) & set(names[counts > 1])):
        notes.append(f"Genes that share a name are matched in the file's order: {some(repeated)}.")
    return places, notes


def _prepare(model: Model, expression: Matrix, places: Indices) -> Matrix:
    pipeline = model.pipeline()
    prepared = np.empty((len(expression), len(model.panel)))
    step = max(1, _VALUES_AT_ONCE // len(places))
    for start in range(0, len(expression), step):
        rows = expression[start : start + step].take(places, axis=1)
        rows[:, places < 0] = np.nan
        pipeline.apply(rows, model.states)
        prepared[start : start + step] = rows[:, model.panel]
    return prepared


def _check_values(model: Model, dataset: Dataset, raw: Matrix, prepared: Matrix) -> None:
    gaps = np.isnan(raw)
    if len(raw) > 1 and (empty := gaps.all(axis=0) & ~np.isnan(model.raw).all(axis=0)).any():
        names = [model.genes[gene] for gene in model.panel[empty]]
        raise InputError(f"{dataset.name} has no values for the panel's genes {some(names)}.")
    if (blank := gaps.mean(axis=1) > max(0.5, np.isnan(model.raw).mean(axis=1).max())).any():
        raise InputError(
            f"Most of the panel's values are missing in {some(dataset.samples[blank])}."
        )

    advice = "Prepare it as the training data was: same units, and logged only if that was."
    known, new = (
        np.ma.masked_invalid(np.abs(X)).mean(axis=1).compressed() for X in (model.raw, raw)
    )
    typical = np.median(new)
    if not (
        model.scale_free or known.min() / _SCALE_MARGIN <= typical <= known.max() * _SCALE_MARGIN
    ):
        raise InputError(
            f"{dataset.name} is on another scale: a sample's panel values average {typical:.3g} in "
            f"size, against {known.min():.3g} to {known.max():.3g} in training. {advice}"
        )
    varies = np.ptp(model.prepared, axis=0) > 0
    train = model.prepared[:, varies]
    deviations = np.abs(prepared[:, varies] - train.mean(axis=0)) / train.std(axis=0)
    if varies.any() and (typical := np.median(deviations)) > _MOST_DEVIATIONS:
        raise InputError(
            f"{dataset.name} is on another scale: its typical value lies {typical:.0f} standard "
            f"deviations from the training mean. {advice}"
        )


def _classify(model: Model, prepared: Matrix) -> Prediction:
    method = model.method()

    def labels_and_scores(rows: Matrix) -> Matrix:
        test = np.array(rows, order="C")
        return np.column_stack(
            call_once(model.seed, type(method).classify, method, model.training(), test)
        )

    large = len(prepared) > BLOCK_SAMPLES
    result = (
        in_blocks(labels_and_scores, prepared, BLOCK_SAMPLES)
        if large
        else labels_and_scores(prepared)
    )
    return Prediction(result[:, 0].astype(np.int64), result[:, 1:])


def _with_metrics(
    result: xr.Dataset, dataset: Dataset, model: Model, prediction: Prediction
) -> xr.Dataset:
    known = np.isin(dataset.labels, model.classes)
    if others := sorted(set(dataset.labels[~known]) - {""}):
        result.attrs["notes"].append(
            f"No metric covers {some(others)}: the model has no such class."
        )
    if known.any():
        truth = np.array([model.classes.index(label) for label in dataset.labels[known]])
        values = measure(truth, prediction.labels[None, known], prediction.scores[None, known])[0]
        result["label"] = ("sample", dataset.labels)
        result.attrs["metrics"] = dict(zip(METRICS, values.tolist(), strict=True))
        result.attrs["n_labelled"] = len(truth)
    return result
