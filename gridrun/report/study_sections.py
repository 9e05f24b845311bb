"""The figures and tables that span data sets."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from gridrun.analysis import Ranking, rank_scores
from gridrun.analysis.findings import Findings
from gridrun.core.errors import InputError
from gridrun.metrics.base import Metric
from gridrun.report import figures
from gridrun.report.exhibits import Figure, Listing, Section
from gridrun.report.figures import Mark
from gridrun.report.words import beats_chance, genes_of

_MOST_ROWS = 60


def overview(by_dataset: Mapping[str, Findings], metric: Metric) -> list[Figure | Listing]:
    rows, marks = [], []
    for name, found in by_dataset.items():
        cell, estimate = found["recommendation"], found["estimate"]
        genes = cell and genes_of(cell, found)
        if cell and not beats_chance(found, metric):
            genes += " (not shown to beat guessing)"
        value = low = high = best = np.nan
        if estimate:
            value, low, high = (estimate[key] for key in ("value", "low", "high"))
            best = found["best_cell"]["value"]
            marks.append(Mark(name, value, low, high, found["chance"], best))
        classifier = cell and cell["classifier"]
        rows.append([name, genes, classifier, value, low, high, best, found["chance"]])
    numbers = ["Estimate", "Low", "High", "Best (optimistic)", "Guessing"]
    table = Listing(
        "estimates",
        "What to use, and what to expect",
        f"The estimate is the {metric.title} to expect on new samples from the recommendation, "
        "corrected for the choice. Low and high bound its 95% interval.",
        {"Data set": "", "Genes": "", "Classifier": ""} | dict.fromkeys(numbers, metric.form),
        rows,
        len(rows),
    )
    if len(marks) < 2:
        return [table]
    caption = "Bars are 95% intervals, rings are the optimistic best scores, and dashes guessing."
    draw = partial(figures.intervals, marks, metric.heading, 720, metric.form)
    return [table, Figure("estimates", "Honest estimates", caption, draw)]


def comparison(axis: str, scores: pd.DataFrame, metric: Metric) -> Section | None:
    """None unless two methods can be compared on two data sets."""
    try:
        ranking = rank_scores(scores, metric.sign)
    except InputError:
        return None
    return Section(f"Which {axis} is best across the data sets?", _exhibits(axis, ranking, metric))


def _exhibits(axis: str, ranking: Ranking, metric: Metric) -> list[Figure | Listing]:
    ranks, scores = ranking.mean_ranks, ranking.scores.dropna(how="all")
    unranked = [name for name in scores.columns if name not in ranks.index]
    differ = "differ" if ranking.p < 0.05 else "are not shown to differ"
    caption = (
        f"Over {len(scores)} data sets the {axis}s {differ} (Friedman’s test, "
        f"p = {ranking.p:.2g}). Rank 1 is best. A thick line joins those closer than Nemenyi’s "
        "critical difference (CD) at the 5% level."
    )
    if unranked:
        caption += f" Left out for lacking a data set: {', '.join(unranked)}."
    draw = partial(figures.critical_difference, ranks.to_dict(), ranking.critical_difference)
    by_rank = Figure(f"{axis}_ranks", "Mean rank", caption, draw)
    names = [*ranks.index, *unranked]
    shown, form = scores[names[:_MOST_ROWS]].T, metric.form
    caption = "The mean over the other axes of the grid, so that nothing is picked for its score."
    draw = partial(figures.heat_map, [*shown.index], [*shown], shown, metric.heading, form=form)
    by_score = Figure(f"{axis}_scores", "Score on each data set", caption, draw)
    record = ranking.record.to_numpy().reshape(len(names), -1, 3)
    totals = dict(zip(scores.columns, record.sum(axis=1).tolist(), strict=True))
    duels = {pair: " / ".join(map(str, counts)) for pair, *counts in ranking.record.itertuples()}
    rows = [[n, ranks.get(n, np.nan), *totals[n], duels.get((n, names[0]))] for n in names]
    columns = {axis.capitalize(): "", "Mean rank": ".2f", "Wins": ",d", "Ties": ",d"}
    columns |= {"Losses": ",d", f"Against {names[0]}": "s"}
    caption = f"Against every other {axis} on every data set, and then against the leader alone."
    table = Listing(f"{axis}_record", "Wins, ties and losses", caption, columns, rows)
    return [by_rank, by_score, table]
