"""The predicted against the observed values. It applies to a number."""

from functools import partial

import numpy as np

from gridrun.core.outcome import Number
from gridrun.report import figures
from gridrun.report.exhibits import Figure, Listing, Section
from gridrun.report.subject import Subject

_MOST_POINTS = 2000


def section(subject: Subject) -> Section | None:
    results = subject.results
    if not isinstance(results.outcome, Number):
        return None
    observed = results.outcome.values[results.tested]
    predicted = np.nanmean(results.predictions(subject.number)[:, results.tested, 0], axis=0)
    shown = np.argsort(observed)[:: -(-len(observed) // _MOST_POINTS)]
    caption = (
        "Each point is a sample’s mean prediction by the models that never saw it. Points on the "
        "dashed line are right."
        + f" Shown: {len(shown):,} of {len(observed):,} samples."
        * (len(shown) < len(observed))
    )
    draw = partial(figures.predicted_against_observed, observed[shown], predicted[shown])
    columns = results.data["sample"].values[results.tested], observed, predicted
    worst = np.argsort(-abs(predicted - observed), kind="stable")
    listing = Listing(
        "predicted",
        "The samples that were missed by most",
        "Check these at the source: dropping one for being missed would inflate the score.",
        {"Sample": "", "Observed": ".4g", "Predicted": ".4g"},
        list(zip(*(column[worst].tolist() for column in columns), strict=True)),
        10,
    )
    figure = Figure("predicted", "Predicted against observed", caption, draw)
    return Section("How close are the predictions?", [figure, listing])
