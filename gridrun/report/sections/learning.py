"""The learning curve. It applies where one was asked for."""

from functools import partial

import numpy as np

from gridrun.report import figures
from gridrun.report.exhibits import Figure, Section
from gridrun.report.subject import Subject

_WORTH_HAVING = 0.01  # of the score
_METHODS = (
    "A learning curve was drawn by cross-validating the recommended procedure on random shares of "
    "the samples, from a fifth to all of them."
)


def section(subject: Subject) -> Section | None:
    if not (points := subject.found["controls"].get("learning_curve")):
        return None
    metric = subject.metric
    n, values, errors = np.transpose([list(point.values()) for point in points])
    half = int(abs(n[:-1] - n[-1] / 2).argmin())
    least = max(errors[-1], _WORTH_HAVING * abs(values[-1]))
    rising = metric.sign * (values[-1] - values[half]) > least
    verdict = "a clear gain, so more samples would probably help"
    text = (
        f"The recommended procedure’s {metric.title} is {metric.show(values[half])} with "
        f"{n[half]:,.0f} training samples and {metric.show(values[-1])} with {n[-1]:,.0f}. That is "
        f"{verdict if rising else 'little or no gain, so more samples are not shown to help'}."
    )
    panels = {"": {"The recommended procedure": figures.Curve(n, values, errors)}}
    draw = partial(figures.curves, panels, "Training samples", **subject.scale)
    figure = Figure("learning_curve", "Learning curve", "The band is one standard error.", draw)
    return Section("Would more samples help?", [figure], [text], _METHODS, ["10"])
