"""A control's scores by every metric, so that a later report can change it and refit nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridrun.analysis.bootstrap import bias_corrected
from gridrun.analysis.choice import chosen_number
from gridrun.analysis.comparisons import corrected_share
from gridrun.analysis.findings import shown_number
from gridrun.analysis.results import Results
from gridrun.analysis.statistics import corrected_t_test
from gridrun.core.options import option_names
from gridrun.metrics.base import Metric, as_metric
from gridrun.metrics.trials import Trials


def every_metric(results: Results) -> list[Metric]:
    """The run's metric, and the built-in ones for its kind of outcome."""
    built_in = set(option_names("metric")).intersection(results.outcome.measures)
    return [as_metric(name) for name in sorted(built_in | {results.metric.name})]


def by_each_metric(
    results: Results, n_repeats: int, predictions: Callable[[Metric], np.ndarray], interval: bool
) -> dict[str, Any]:
    """A rival's first repeats beside the recommendation's, from what each metric needs of them."""
    number, by_metric = chosen_number(results, None), {}
    own = {
        name: results.out_of_fold(name, number, n_repeats)[None] for name in results.outcome.outputs
    }
    for metric in every_metric(results):
        trials = Trials(metric, results.samples, results.test_fold[:n_repeats], results.redrawn)
        both = np.concatenate([own[metric.needs], predictions(metric)])
        if metric.obstacle(trials.tests):
            continue
        if not np.isnan(scores := trials.score(summary := trials.summarise(both))).any():
            ours, theirs = trials.fold_scores(both)
            by_metric[metric.name] = {
                "score": float(scores[1]),
                "recommended_score": float(scores[0]),
                "p": corrected_t_test(ours, theirs, corrected_share(results)).p,
            } | ({"estimate": bias_corrected(trials, summary[1:])._asdict()} if interval else {})
    return {"against": results.configuration(number), "by_metric": by_metric}


def for_metric(controls: dict[str, Any], results: Results) -> dict[str, Any]:
    """The kept controls that hold for the metric of `results`, as `summary.json` has them."""
    name, number = results.metric.name, shown_number(results)
    as_run = name == results.attrs["config"].get("metric", "balanced_accuracy")
    shown = None if number is None else results.configuration(number)
    found, lost = {}, []
    for key, control in controls.items():
        if key == "training_scores":  # for the decision alone
            continue
        is_rival = isinstance(control, dict) and "by_metric" in control
        if is_rival and control["against"] == shown and name in control["by_metric"]:
            common = {k: v for k, v in control.items() if k not in ("against", "by_metric")}
            found[key] = control["by_metric"][name] | common
        elif key in ("problems", "log_ranks") or (as_run and not is_rival):
            found[key] = control
        else:
            lost.append(key.replace("_", " "))
    if lost:
        problem = (
            f"Some controls were run for another metric ({', '.join(lost)}): repeat the run with "
            f"metric={name}."
        )
        found["problems"] = [*found.get("problems", []), problem]
    return found
