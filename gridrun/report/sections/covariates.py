"""The covariates alone, the genes alone and both. It applies where there are covariates."""

from functools import partial

from gridrun.report import figures, words
from gridrun.report.exhibits import Figure, Section
from gridrun.report.figures import Mark
from gridrun.report.subject import Subject


def section(subject: Subject) -> Section | None:
    found, metric = subject.found, subject.metric
    if not found["covariates"]:
        return None
    models = {
        "Covariates alone": found["added_value"]["covariates"],
        "Genes alone": found["controls"].get("genes_alone", {}).get("estimate"),
        "Both": found["estimate"],
    }
    marks = [
        Mark(name, e["value"], e["low"], e["high"], found["chance"])
        for name, e in models.items()
        if e
    ]
    caption = (
        "Bars are 95% intervals, and the dashed line is guessing. The models are tested on the "
        "same samples, so their difference can be clear where their bars overlap."
    )
    draw = partial(figures.intervals, marks, metric.heading, 560, metric.form)
    text = [*words.added(found, metric)]
    if genes := models["Genes alone"]:
        text[0] += (
            f" The genes alone give {metric.show(genes['value'])} "
            f"({words.interval(genes, metric)})."
        )
    names = words.listed(found["covariates"])
    methods = (
        f"The covariates ({names}) were encoded within each fold: numbers as linear terms, "
        "categories as indicators, and missing values as the training mean. Genes were selected "
        "and modelled after regressing each on the covariates. Their score, pre-validated in five "
        "inner folds (Tibshirani and Efron, 2002), then joined the unpenalised covariates in a "
        "regression, with a weight that was shrunk towards zero. The added value is the difference "
        "from a regression on the covariates alone in the same folds, and its interval repeats the "
        "choice of configuration in each resample."
    )
    figure = Figure("added_value", "Covariates, genes and both", caption, draw)
    return Section(f"Do the genes add to {names}?", [figure], text, methods)
