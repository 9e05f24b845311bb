"""What `preprocess=auto` stands for on a data set."""

import numpy as np

from gridrun.core.errors import InputError, some
from gridrun.core.samples import Samples
from gridrun.data.dataset import Dataset
from gridrun.preprocess.alignment.choice import ALIGNING, differ
from gridrun.preprocess.auto import Steps, apparent_scale, steps_for
from gridrun.preprocess.pipeline import Pipeline


def auto_steps(dataset: Dataset, is_external: bool = False) -> tuple[Steps, str]:
    """The steps, and the scale in words. Cohorts are aligned, unless an external one is level."""
    X, cohort, names = dataset.expression, dataset.cohort, dataset.cohort_names
    if cohort is None:
        scale = apparent_scale(X)
    else:
        scales = [apparent_scale(X[cohort == number]) for number in range(len(names))]
        one_to_learn = is_external and len(names) == 2
        if not one_to_learn or scales[0] != scales[1] or differ(X[cohort == 0], X[cohort == 1]):
            listed = some(f"{own} in {name}" for name, own in zip(names, scales, strict=True))
            return ALIGNING, listed
        X, scale = X[cohort == 0], scales[0]
    return steps_for(X, scale), scale


def why_not_aligned(pipeline: Pipeline, dataset: Dataset, samples: Samples) -> str:
    """Why `predict` would refuse the external cohort after these steps, if it would."""
    external = np.asarray(dataset.cohorts == dataset.cohort_names[-1])
    X, train = dataset.expression[~external], samples.take(~external)
    states = pipeline.fit_apply(X, len(X), train)
    try:
        pipeline.apply(dataset.expression[external], states)
    except InputError as error:
        return str(error)
    return ""
