"""Classifying new samples, after checking their genes, gaps and scale against the model's."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.classifiers.base import Prediction
from gridrun.core.errors import InputError, one_of, some
from gridrun.core.outcome import Classes
from gridrun.data.collapse import Collapse
from gridrun.data.dataset import Dataset
from gridrun.data.genes import match_genes
from gridrun.data.sources.file import read_new_samples
from gridrun.data.sources.memory import names_and_frame
from gridrun.grid.metrics import measure
from gridrun.model.covariates import covariates_of
from gridrun.model.model import Model
from gridrun.model.parts import hashes, sizes
from gridrun.model.quantities import quantity_result, with_survival

MANY_SAMPLES = 50_000  # more go in blocks, on all cores; fewer would not repay loading Dask
BLOCK_SAMPLES = 10_000
_VALUES_AT_ONCE = 2**23
_MOST_ABSENT = 0.05  # of the other genes, where preprocessing uses them
_SCALE_MARGIN = 2  # the factor by which a typical sample may lie outside the training samples
_MOST_DEVIATIONS = 4  # of a typical preprocessed value from the training mean


def predict(
    model: Model | str | Path,
    data: str | Path | pd.DataFrame | xr.Dataset,
    *,
    at: ArrayLike | None = None,
    **reading: Any,
) -> xr.Dataset:
    """Predict the outcome of new samples.

    Args:
        model: What `fit_panel` returns, or the path of a model file.
        data: A file, a DataFrame of samples × genes, or what `gridrun.load` returns.
        at: For survival, one time or several at which to give its probability.
        **reading: For a file, the options of `dataset=file`, such as `samples` and `label`.
            A model's covariates are columns of `data` or its sheet, or the DataFrame `covariates`.

    Returns:
        `predicted(sample)` and `score(sample, class_name)`, with `attrs["notes"]` and
        `attrs["cautions"]`. Where there are labels, also `label(sample)`, `attrs["metrics"]` and
        `attrs["n_labelled"]`. Of two classes, also the calibrated `probability(sample)` of the
        positive one. A model of a number gives `predicted(sample)`. One of survival gives
        `risk(sample)`, where higher is sooner, and with `at` also `survival(sample, at)`.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    frame = names_and_frame(reading.pop("covariates", None))[1]
    if isinstance(data, str | Path):
        names = [*model.genes, *(model.collapse.gene_of if model.collapse else ())]
        known = {"covariates": list(model.covariates), "known_matrix": model.about.get("matrix")}
        dataset = read_new_samples(data, names, **known | reading)
    else:
        dataset = _in_memory(data, model)
    if model.collapse and model.collapse.is_needed(dataset.genes):
        dataset = _collapsed(dataset, model.collapse)
    covariates = covariates_of(model, dataset, data, frame)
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
    if model.adjustment:
        prepared = model.adjustment.apply(prepared, covariates)
        if n_gaps := np.isnan(covariates).any(axis=1).sum():
            notes.append(f"{n_gaps} sample(s) lack a covariate, which got the training mean.")
    if model.hyperplanes and len(prepared) > MANY_SAMPLES:
        from gridrun.cluster.blockwise import predict_in_blocks  # loads Dask-ML

        labels, scores = predict_in_blocks(model.hyperplanes, prepared, BLOCK_SAMPLES)
    else:
        labels, scores = model.classify(prepared)
    if model.joint:
        genes = Prediction(labels, scores)
        labels, scores = model.joint.predict(model.outcome["kind"], covariates, genes)
    if model.rule:
        labels = model.rule.labels(labels, scores)

    if seen := np.isin(hashes(raw), model.profile.hashes).sum():
        notes.append(f"{seen} sample(s) equal a training sample, so they flatter any metric.")
    if model.kind is Classes:
        result = _class_result(model, dataset, labels, scores)
    else:
        result = quantity_result(model, dataset, scores, data, reading)
    result.attrs["notes"] = [*dataset.notes, *notes, *result.attrs.get("notes", ())]
    result.attrs["cautions"] = model.about.get("cautions", [])
    return result if at is None else with_survival(result, model, at)


def _class_result(model: Model, dataset: Dataset, labels: Indices, scores: Matrix) -> xr.Dataset:
    classes = pd.Index(model.classes, dtype=object)
    truth = classes.get_indexer(pd.Index(dataset.labels, dtype=object))
    known = truth >= 0
    others = sorted(set(dataset.labels[~known]) - {""})
    notes = [f"No metric covers {some(others)}: the model has no such class."] if others else []
    result = xr.Dataset(
        {
            "predicted": ("sample", np.array(model.classes, object)[labels]),
            "score": (("sample", "class_name"), scores),
        },
        {"sample": dataset.samples, "class_name": model.classes},
        {"notes": notes},
    )
    if model.rule:
        about = {"positive": model.classes[model.rule.positive]}
        result["probability"] = ("sample", model.rule.probability(scores), about)
    if known.any():
        values = measure(
            Classes(truth), np.flatnonzero(known)[None], labels[None, known], scores[None, known]
        )[0]
        result["label"] = ("sample", dataset.labels)
        result.attrs["metrics"] = dict(zip(Classes.measures, values.tolist(), strict=True))
        result.attrs["n_labelled"] = int(known.sum())
    return result


def _in_memory(data: Any, model: Model) -> Dataset:
    table, labels = data, None
    if isinstance(data, xr.Dataset):
        table, labels = data["expression"].to_pandas(), data.get("label")
    if not hasattr(table, "columns"):
        raise InputError("Genes are matched by name, so give a file or a DataFrame, not an array.")
    names = table.columns.astype(str).to_numpy(object)
    if model.collapse and model.collapse.is_needed(names):
        table = table.loc[:, pd.Index(names).isin(names[_found(model.collapse.gene_of, names)])]
    else:
        table = table.iloc[:, _found(model.genes, names, _needed(model))]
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


def _found(wanted: Iterable[str], names: Strings, needed: Mask | None = None) -> Indices:
    places, _ = match_genes(wanted, names, needed)
    return np.unique(places[places >= 0])


def _collapsed(dataset: Dataset, collapse: Collapse) -> Dataset:
    expression, genes, notes = collapse.apply(dataset.expression, dataset.genes)
    notes.append(f"Collapsed the probes or transcripts to genes by their {collapse.rule}.")
    return replace(dataset, expression=expression, genes=genes, notes=(*dataset.notes, *notes))


def _with_labels(dataset: Dataset, model: Model) -> Dataset:
    """If the labels hold none of the model's classes, use the one field that does."""
    fitting = [name for name, values in dataset.sheet.items() if set(values) & set(model.classes)]
    if set(dataset.labels) & set(model.classes) or not fitting:
        return dataset
    if len(fitting) > 1:
        note = f"Which field has the labels, for metrics? {one_of('label', fitting)}"
        return replace(dataset, notes=(*dataset.notes, note))
    note = f"The label is taken to be {fitting[0]!r}."
    return replace(dataset, labels=dataset.sheet[fitting[0]], notes=(*dataset.notes, note))


def _needed(model: Model) -> Mask:
    """The genes that a prediction reads, and those of the same names, as they match in order."""
    genes = pd.Index(model.genes, dtype=object)
    return genes.isin(genes[model.inputs])


def _match(model: Model, dataset: Dataset) -> tuple[Indices, list[str]]:
    """Each training gene's column in the new data, or −1 where it is absent or not needed."""
    genes, needed = pd.Index(model.genes, dtype=object), _needed(model)
    places, notes = match_genes(model.genes, dataset.genes, needed)
    if len(lacking := genes[model.panel][places[model.panel] < 0]):
        notes += ["A collapsed gene needs all its probes."] * bool(model.collapse)
        raise InputError(
            f"{dataset.name} lacks {len(lacking)} of the panel's {len(model.panel)} genes: "
            f"{some(lacking)}. Genes are matched by name. {' '.join(notes)}".strip()
        )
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
    step = len(expression) if model.pipeline.goes_by_cohort else step
    for start in range(0, len(expression), step):
        rows = expression[start : start + step].take(places, axis=1)
        rows[:, places < 0] = np.nan
        prepared[start : start + step] = model.prepare(rows)
    return prepared


def _check_gaps(model: Model, dataset: Dataset, gaps: Mask) -> None:
    never_known = np.isnan(model.profile.class_means).all(axis=0)
    if len(gaps) > 1 and (empty := gaps.all(axis=0) & ~never_known).any():
        names = [model.genes[gene] for gene in model.panel[empty]]
        raise InputError(f"{dataset.name} has no values for the panel's genes {some(names)}.")
    if (blank := gaps.mean(axis=1) > max(0.5, model.profile.most_gaps)).any():
        raise InputError(
            f"Most of the panel's values are missing in {some(dataset.samples[blank])}."
        )


def _check_scale(model: Model, dataset: Dataset, raw: Matrix, prepared: Matrix) -> None:
    advice = "Prepare it as the training data was: same units, and logged only if that was."
    profile, typical = model.profile, np.median(sizes(raw))
    least, most = profile.least_size, profile.most_size
    if not (model.scale_free or least / _SCALE_MARGIN <= typical <= most * _SCALE_MARGIN):
        raise InputError(
            f"{dataset.name} is on another scale: a sample's panel values average {typical:.3g} in "
            f"size, against {least:.3g} to {most:.3g} in training. {advice}"
        )
    mean, spread, varies = profile.mean, profile.spread, profile.spread > 0
    reach = np.where(varies, _MOST_DEVIATIONS * spread, np.inf)
    n_far = np.count_nonzero((prepared < mean - reach) | (prepared > mean + reach))
    if n_far > len(prepared) * varies.sum() / 2:
        typical = np.median(np.abs(prepared - mean)[:, varies] / spread[varies])
        raise InputError(
            f"{dataset.name} is on another scale: its typical value lies {typical:.0f} standard "
            f"deviations from the training mean. {advice}"
        )
