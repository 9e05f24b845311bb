"""Classifying new samples, and testing the model on any that have labels."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from gridrun.analysis.validation import validated
from gridrun.arrays import Matrix
from gridrun.classifiers.base import Prediction
from gridrun.core.errors import some
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.data.dataset import Dataset
from gridrun.data.sources.memory import names_and_frame
from gridrun.model.model import Model
from gridrun.model.new_samples import covariates_of, new_samples, patients
from gridrun.model.parts import hashes
from gridrun.model.preparation import needed_genes, prepare
from gridrun.model.quantities import Labelled, quantity_result, with_survival

MANY_SAMPLES = 50_000  # more go in blocks, on all cores; fewer would not repay loading Dask
BLOCK_SAMPLES = 10_000


def predict(
    model: Model | str | Path,
    data: str | Path | pd.DataFrame | xr.Dataset | np.ndarray,
    *,
    at: ArrayLike | None = None,
    **reading: Any,
) -> xr.Dataset:
    """Predict the outcome of new samples. A model of several cohorts takes them as one new cohort.

    Args:
        model: What `fit_panel` returns, or the path of a model file.
        data: A file, a DataFrame of samples × genes, or what `gridrun.load` returns. A model that
            was trained on an array also takes one, with the same columns.
        at: For survival, one time or several at which to give its probability.
        **reading: For a file, the options of `dataset=file`, such as `samples` and `label`.
            For a DataFrame, `label`, `time`, `event`, `target` and `group` name its columns.
            A model's covariates are columns of `data` or its sheet, or the DataFrame `covariates`.

    Returns:
        `predicted(sample)` and `score(sample, class_name)`, with `attrs["notes"]` and
        `attrs["cautions"]`. Where there are labels, also `label(sample)`, `attrs["metrics"]`,
        their 95% `attrs["intervals"]` and `attrs["n_labelled"]`. Of two classes, also the
        calibrated `probability(sample)` of the positive one. A model of a number gives
        `predicted(sample)`. One of survival gives `risk(sample)`, where higher is sooner, and with
        `at` also `survival(sample, at)`.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    frame = names_and_frame(reading.pop("covariates", None))[1]
    if isinstance(data, xr.Dataset) and model.kind is not Classes:
        reading = {role: role for role in data.attrs.get("outcome", ())} | reading
    read, is_file = partial(new_samples, model, data, reading), isinstance(data, str | Path)
    dataset = read(needed_genes(model))
    index = data.index if isinstance(data, pd.DataFrame) else None
    covariates = covariates_of(model, dataset, frame, index)
    raw, prepared, notes = prepare(model, dataset, lambda: dataset if is_file else read(None))
    answer = _classify(model, prepared, covariates)
    if n_gaps := np.isnan(covariates).any(axis=1).sum():
        notes.append(f"{n_gaps} sample(s) lack a covariate, which got the training mean.")
    if seen := np.isin(hashes(raw), model.profile.hashes).sum():
        notes.append(f"{seen} sample(s) equal a training sample, so they flatter any metric.")

    if model.kind is Classes:
        result, known, outcome = _class_result(model, dataset, answer)
    else:
        result, known, outcome = quantity_result(model, dataset, answer.scores, reading)
    if outcome is not None:
        groups = patients(dataset.take(known), reading.get("group", None if is_file else "none"))
        tested = Prediction(answer.labels[known], answer.scores[known])
        result.attrs |= validated(Samples(outcome, groups), tested)
    result.attrs["notes"] = [*dataset.notes, *notes, *result.attrs.get("notes", ())]
    result.attrs["cautions"] = model.about.get("cautions", [])
    return result if at is None else with_survival(result, model, at)


def _classify(model: Model, prepared: Matrix, covariates: Matrix) -> Prediction:
    if model.adjustment:
        prepared = model.adjustment.apply(prepared, covariates)
    if model.hyperplanes and len(prepared) > MANY_SAMPLES:
        from gridrun.cluster.blockwise import predict_in_blocks  # loads Dask-ML

        answer = Prediction(*predict_in_blocks(model.hyperplanes, prepared, BLOCK_SAMPLES))
    else:
        answer = model.classify(prepared)
    if model.joint:
        answer = model.joint.predict(model.outcome["kind"], covariates, answer)
    return answer._replace(labels=model.rule.labels(*answer)) if model.rule else answer


def _class_result(model: Model, dataset: Dataset, answer: Prediction) -> Labelled:
    truth = pd.Index(model.classes, dtype=object).get_indexer(
        pd.Index(dataset.labels, dtype=object)
    )
    known = truth >= 0
    others = sorted(set(dataset.labels[~known]) - {""})
    notes = [f"No metric covers {some(others)}: the model has no such class."] if others else []
    result = xr.Dataset(
        {
            "predicted": ("sample", np.array(model.classes, object)[answer.labels]),
            "score": (("sample", "class_name"), answer.scores),
        },
        {"sample": dataset.samples, "class_name": model.classes},
        {"notes": notes},
    )
    if model.rule:
        about = {"positive": model.classes[model.rule.positive]}
        result["probability"] = ("sample", model.rule.probability(answer.scores), about)
    if not known.any():
        return Labelled(result, known, None)
    result["label"] = ("sample", dataset.labels)
    return Labelled(result, known, Classes(truth[known], tuple(model.classes)))
