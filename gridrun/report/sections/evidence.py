"""The headline beside its controls. It always applies."""

from functools import partial

from gridrun.report import figures, words
from gridrun.report.exhibits import Figure, Section
from gridrun.report.figures import Mark
from gridrun.report.subject import Subject

_RIVALS = ("recommended_procedure", "all_genes", "random_genes", "majority_class")


def section(subject: Subject) -> Section:
    found, metric = subject.found, subject.metric
    chance, controls, estimate = found["chance"], found["controls"], found["estimate"]
    honest = {"Honest estimate": estimate, "Nested cross-validation": controls.get("nested")}
    marks = [Mark(name, e["value"], e["low"], e["high"], chance) for name, e in honest.items() if e]
    if found["best_cell"]["optimistic"]:
        marks.append(Mark("Best score (optimistic)", found["best_cell"]["value"], chance=chance))
    for key in filter(controls.__contains__, _RIVALS):
        marks.append(
            Mark(key.replace("_", " ").capitalize(), controls[key]["score"], chance=chance)
        )
    caption = "The bar is the 95% interval, and the dashed line is guessing."
    draw = partial(figures.intervals, marks, metric.heading, form=metric.form)
    figure = Figure("estimate", "The estimate and its controls", caption, draw)
    methods = ""
    if test := controls.get("permutation"):
        methods = (
            f"The whole grid was rerun on {len(test['best_scores']):,} shuffles of the outcome."
        )
    return Section(
        "How sure is that?", [figure], [" ".join(words.evidence(found, metric))], methods, ["23a"]
    )
