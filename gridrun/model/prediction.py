"""Classifying new samples, once sure that they are like those that the model learnt from."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.classifiers.base import Prediction
from gridrun.cluster.cohort import in_blocks
from gridrun.core.errors import InputError, some
from gridrun.core.estimators import by_position
from gridrun.data.cohorts import match_genes
from gridrun.data.dataset import Dataset
from gridrun.data.sources.file import read_new_samples
from gridrun.grid.metrics import measure
from gridrun.grid.sandbox import call_once
from gridrun.model.model import Model
from gridrun.preprocess.summary import summarise
from gridrun.store.cells import METRICS

LARGE_COHORT = 50_000  # more samples go in blocks, on all cores; fewer would not repay loading Dask
BLOCK_SAMPLES = 10_000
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
    if (gaps := np.isnan(raw)).any():
        _check_gaps(model, dataset, gaps)
        notes.append(
            f"{gaps.sum()} missing value(s) in the panel were filled in from the training data."
        )
    _check_scale(model, dataset, raw, prepared)
    labels, scores = _classify(model, prepared)

    if len(model.panel) > 2 and (seen := _count_seen(model, raw)):
        notes.append(f"{seen} sample(s) equal a training sample, so they flatter any metric.")
    result = xr.Dataset(
        {
            "predicted": ("sample", np.array(model.classes, object)[labels]),
            "score": (("sample", "class_name"), scores),
        },
        {"sample": dataset.samples, "class_name": model.classes},
        {"notes": [*dataset.notes, *notes], "cautions": model.about.get("cautions", [])},
    )
    return _with_metrics(result, dataset, model, Prediction(labels, scores))


def _in_memory(data: Any, model: Model) -> Dataset:
    if isinstance(data, xr.Dataset):
        table, labels = data["expression"].to_pandas(), data.get("label")
    else:
        table, labels = data, None
    if not hasattr(table, "columns"):
        raise InputError("Genes are matched by name, so give a file or a DataFrame, not an array.")
    table = table.loc[:, table.columns.astype(str).isin([model.genes[i] for i in model.inputs])]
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
    """Each training gene's column in the new data, or −1 where it is absent or not needed."""
    genes = pd.Index(model.genes, dtype=object)
    needed = genes.isin(genes[model.inputs])  # and their namesakes, which decide the match
    places = np.full(len(genes), -1)
    places[needed] = match_genes(genes[needed].tolist(), dataset.genes)
    if len(lacking := genes[model.panel][places[model.panel] < 0]):
        raise InputError(
            f"{dataset.name} lacks {len(lacking)} of the panel's {len(model.panel)} genes: "
            f"{some(lacking)}. Genes are matched by name."
        )
    notes = []
    absent = places < 0
    if absent.any() and any(step.across_genes for step in model.pipeline.steps):
        if absent.mean() > _MOST_ABSENT:
            raise InputError(
                f"The model's preprocessing uses all {len(genes):,} genes of a sample, and "
                f"{dataset.name} lacks {absent.sum():,} of them: {some(genes[absent], 4)}."
            )
        notes.append(f"{absent.sum()} gene(s) outside the panel are absent, and were filled in.")
    if repeated := sorted(set(genes[model.panel]) & set(genes[needed][genes[needed].duplicated()])):
        notes.append(f"Genes that share a name are matched in the file's order: {some(repeated)}.")
    return places, notes


def _prepare(model: Model, expression: Matrix, places: Indices) -> Matrix:
    places = places[model.inputs]
    prepared = np.empty((len(expression), len(model.panel)))
    step = max(1, _VALUES_AT_ONCE // len(places))
    for start in range(0, len(expression), step):
        rows = expression[start : start + step].take(places, axis=1)
        rows[:, places < 0] = np.nan
        prepared[start : start + step] = model.prepare(rows)
    return prepared


def _check_gaps(model: Model, dataset: Dataset, gaps: Mask) -> None:
    known_gaps = np.isnan(model.raw)
    if len(gaps) > 1 and (empty := gaps.all(axis=0) & ~known_gaps.all(axis=0)).any():
        names = [model.genes[gene] for gene in model.panel[empty]]
        raise InputError(f"{dataset.name} has no values for the panel's genes {some(names)}.")
    if (blank := gaps.mean(axis=1) > max(0.5, known_gaps.mean(axis=1).max())).any():
        raise InputError(
            f"Most of the panel's values are missing in {some(dataset.samples[blank])}."
        )


def _check_scale(model: Model, dataset: Dataset, raw: Matrix, prepared: Matrix) -> None:
    advice = "Prepare it as the training data was: same units, and logged only if that was."
    known, typical = _sizes(model.raw), np.median(_sizes(raw))
    if not (
        model.scale_free or known.min() / _SCALE_MARGIN <= typical <= known.max() * _SCALE_MARGIN
    ):
        raise InputError(
            f"{dataset.name} is on another scale: a sample's panel values average {typical:.3g} in "
            f"size, against {known.min():.3g} to {known.max():.3g} in training. {advice}"
        )
    mean, variance = summary = summarise(model.prepared)
    spread = np.sqrt(variance * (1 - 1 / len(model.y)))
    reach = np.where(summary.varies, _MOST_DEVIATIONS * spread, np.inf)
    n_far = np.count_nonzero((prepared < mean - reach) | (prepared > mean + reach))
    if n_far > len(prepared) * summary.varies.sum() / 2:
        typical = np.median(np.abs(prepared - mean)[:, summary.varies] / spread[summary.varies])
        raise InputError(
            f"{dataset.name} is on another scale: its typical value lies {typical:.0f} standard "
            f"deviations from the training mean. {advice}"
        )


def _sizes(raw: Matrix) -> Vector:
    """The mean magnitude of each sample that has any values."""
    sizes = np.abs(raw).mean(axis=1)
    partial = np.isnan(sizes)
    return np.append(
        sizes[~partial], np.ma.masked_invalid(np.abs(raw[partial])).mean(axis=1).compressed()
    )


def _count_seen(model: Model, raw: Matrix) -> int:
    """How many samples equal a training sample, going by a 64-bit hash of each."""
    factors = np.random.default_rng(0).integers(2**64, size=raw.shape[1], dtype=np.uint64) | 1
    # Whole numbers differ only in their high bits, which a product would mostly lose.
    known, new = (
        (bits ^ bits >> 32) @ factors for bits in (X.view(np.uint64) for X in (model.raw, raw))
    )
    return int(pd.Index(new).isin(known).sum())


def _classify(model: Model, prepared: Matrix) -> Prediction:
    method = model.method

    def labels_and_scores(rows: Matrix) -> Matrix:
        test = np.array(rows, order="C")
        answer = call_once(model.seed, type(method).classify, method, model.training(), test)
        return np.column_stack([by_position(part) for part in answer])

    large = len(prepared) > LARGE_COHORT
    result = (
        in_blocks(labels_and_scores, prepared, BLOCK_SAMPLES)
        if large
        else labels_and_scores(prepared)
    )
    return Prediction(result[:, 0].astype(np.int64), result[:, 1:])


def _with_metrics(
    result: xr.Dataset, dataset: Dataset, model: Model, prediction: Prediction
) -> xr.Dataset:
    codes = pd.Index(model.classes, dtype=object).get_indexer(
        pd.Index(dataset.labels, dtype=object)
    )
    known = codes >= 0
    if others := sorted(set(dataset.labels[~known]) - {""}):
        result.attrs["notes"].append(
            f"No metric covers {some(others)}: the model has no such class."
        )
    if known.any():
        truth = codes[known]
        values = measure(truth, prediction.labels[None, known], prediction.scores[None, known])[0]
        result["label"] = ("sample", dataset.labels)
        result.attrs["metrics"] = dict(zip(METRICS, values.tolist(), strict=True))
        result.attrs["n_labelled"] = len(truth)
    return result
