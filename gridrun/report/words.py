"""The answer in plain words, for the terminal and the page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from gridrun.analysis.bootstrap import Estimate
from gridrun.analysis.findings import Findings
from gridrun.core.errors import some
from gridrun.metrics.base import Metric


class Answer(NamedTuple):
    advice: str
    claim: str
    details: list[str]
    cautions: list[str]


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def interval(estimate: Mapping[str, Any], metric: Metric) -> str:
    return f"95% interval {metric.show(estimate['low'])} to {metric.show(estimate['high'])}"


def expectation(estimate: Mapping[str, Any], metric: Metric, new_cohort: bool = False) -> str:
    # An initial is read as its letter's name: an F1 score, an R².
    article = "an" if re.match(r"[aeiouAEIO]|[FHLMNRSX](?![a-z])", metric.title) else "a"
    value, ends = metric.show(estimate["value"]), interval(estimate, metric)
    where = "in a new cohort" if new_cohort else "on new samples"
    return f"Expect {article} {metric.title} of {value} {where} ({ends})."


def shape(found: Findings) -> str:
    groups = f" in {count(found['n_groups'], 'group')}" if found["n_groups"] else ""
    groups += f" from {len(found['cohorts']['scores'])} cohorts" if found["cohorts"] else ""
    samples, genes = count(found["n_samples"], "sample"), count(found["n_genes"], "gene")
    return f"{samples}{groups}, {genes}, {found['outcome']['description']}"


def genes_of(cell: Mapping[str, Any], found: Findings) -> str:
    after = f" after {cell['preprocess']}" if "preprocess" in cell else ""
    if cell["n_genes"] == found["n_genes"]:
        return f"all {count(cell['n_genes'], 'gene')}{after}"
    if cell["selector"].startswith("signature"):
        return f"the {count(cell['n_genes'], 'gene')} of {cell['selector']}{after}"
    about = "" if cell["n_genes"] % 1 == 0 else "about "
    return f"{about}{count(cell['n_genes'], 'gene')} chosen by {cell['selector']}{after}"


def beats_chance(found: Findings, metric: Metric) -> bool:
    return Estimate(**found["estimate"]).beats(found["chance"], metric)


def answer(found: Findings, metric: Metric) -> Answer:
    estimate, cell = found["estimate"], found["recommendation"]
    if estimate is None:
        why = "No configuration finished every fold, so there is no score to report."
        return Answer("There is no answer.", why, [], list(_cautions(found)))
    if cell is None:
        advice = "Nothing is recommended: only random genes finished, and they are a control."
    else:
        advice = _advice(found, metric)
    details = [*added(found, metric), *transfer(found, metric), *risk_groups(found)]
    details += evidence(found, metric)
    expected = expectation(estimate, metric, found["cohorts"].get("new", False))
    claim = f"{expected} Guessing gives {metric.show(found['chance'])}."
    return Answer(advice, claim, details, list(_cautions(found)))


def result(name: str, found: Findings, metric: Metric) -> str:
    """The answer, as a paper would give it."""
    cell, estimate, covariates = found["recommendation"], found["estimate"], found["covariates"]
    beside = f", beside {listed(covariates)}" if covariates else ""
    sizes = some((f"{n:,} {label}" for label, n in found["classes"].items()), 12)
    doubt = "" if beats_chance(found, metric) else " That is not shown to beat guessing."
    return (
        f"The data set {name} has {shape(found)}{sizes and f' ({sizes})'}. The estimated "
        f"{metric.title} of the {cell['classifier']} {_method(found)} on "
        f"{genes_of(cell, found)}{beside}{beside and ','} is {metric.show(estimate['value'])} "
        f"({interval(estimate, metric)}), where guessing gives "
        f"{metric.show(found['chance'])}.{doubt}"
    )


def _advice(found: Findings, metric: Metric) -> str:
    cell, covariates = found["recommendation"], listed(found["covariates"])
    choice = f"{genes_of(cell, found)}, with the {cell['classifier']} {_method(found)}"
    if not beats_chance(found, metric):
        return f"No choice is shown to beat guessing. The likeliest is {choice}."
    if covariates and not genes_add(found, metric):
        return f"The genes are not shown to add to {covariates}. The best try is {choice}."
    return f"Use {choice}{covariates and f', beside {covariates}'}."


def _method(found: Findings) -> str:
    return "classifier" if found["classes"] else "model"


def genes_add(found: Findings, metric: Metric) -> bool:
    return Estimate(*(found["added_value"][key] for key in Estimate._fields)).beats(0, metric)


def added(found: Findings, metric: Metric) -> Iterator[str]:
    """What the genes add, where there are covariates."""
    if gain := found.get("added_value"):
        value, low, high = (format(gain[key], f"+{metric.form}") for key in Estimate._fields[1:])
        alone = gain["covariates"]
        yield (
            f"With {listed(found['covariates'])} alone the {metric.title} is "
            f"{metric.show(alone['value'])} ({interval(alone, metric)}). The genes change it by "
            f"{value} (95% interval {low} to {high}), so they "
            f"{'add value' if genes_add(found, metric) else 'are not shown to add anything'}."
        )


def risk_groups(found: Findings) -> Iterator[str]:
    """How the two groups differ, for survival."""
    if groups := found.get("risk_groups"):
        ratio, test = groups["hazard_ratio"], groups["log_rank"]
        start = f"The high-risk half has a hazard ratio of {ratio['value']:.3g}"
        if test["p"] is None:
            yield f"{start}. For its interval and a log-rank test, run with permutations=99."
        else:
            yield (
                f"{start} (95% interval {ratio['low']:.3g} to {ratio['high']:.3g}; log-rank "
                f"p = {test['p']:.2g} in {count(test['n_permutations'], 'permutation')})."
            )


def within_cohorts(found: Findings) -> dict[str, float | None]:
    """Each cohort's score when it is cross-validated by itself, where that control was run."""
    matrix = found["controls"].get("transfer", {"trained": [], "scores": []})
    rows = zip(matrix["trained"], matrix["scores"], strict=True)
    return {name: row[matrix["tested"].index(name)] for name, row in rows}


def transfer(found: Findings, metric: Metric) -> Iterator[str]:
    """How the cohorts differ, and what it costs to do without them."""
    rows, show = found["cohorts"].get("scores", {}), metric.show
    scores = {name: row["value"] for name, row in rows.items() if row["value"] is not None}
    if len(scores) > 1:
        yield f"By cohort, it scored {some(f'{show(v)} in {name}' for name, v in scores.items())}."
    within = {n: v for n, v in within_cohorts(found).items() if v is not None and n in scores}
    if within:
        across, alone = fmean(scores[name] for name in within), fmean(within.values())
        how = "only the others were" if found["cohorts"]["left_out"] else "all were"
        yield (
            f"Cross-validated by itself, a cohort scored {show(alone)} on average, against "
            f"{show(across)} when {how} trained on."
        )
    if pairs := found["controls"].get("gene_pairs"):
        yield (
            f"Gene pairs (classifier=ktsp), which take one patient at a time and need no "
            f"alignment, scored {show(pairs['score'])} against {show(pairs['recommended_score'])}."
        )


def evidence(found: Findings, metric: Metric) -> list[str]:
    return [*_choosing(found, metric), *_controls(found, metric)]


def _choosing(found: Findings, metric: Metric) -> Iterator[str]:
    best = found["best_cell"]
    if best["optimistic"]:
        yield (
            f"The best of {count(found['n_configurations'], 'configuration')} scored "
            f"{metric.show(best['value'])}. That is optimistic, since it was picked for its score."
        )
    elif len(found["sizes"]) > 1:
        scores = (f"{metric.show(s['value'])} with {s['n_genes']:,.0f}" for s in found["sizes"])
        yield f"By number of genes, it scored {some(scores, 12)}."


def _controls(found: Findings, metric: Metric) -> Iterator[str]:
    controls, show, estimate = found["controls"], metric.show, Estimate(**found["estimate"])
    names = {"all_genes": "all genes", "random_genes": "as many random genes"}
    if ran := [key for key in names if key in controls]:
        scores = " and ".join(f"{show(controls[key]['score'])} with {names[key]}" for key in ran)
        own, n_folds = show(controls[ran[0]]["recommended_score"]), controls[ran[0]]["n_folds"]
        where = f"the first {n_folds} folds" if n_folds < found["n_folds"] else "the same folds"
        beside = ", each beside the covariates" * bool(found["covariates"])
        yield f"On {where} the {_method(found)} scored {own} with the panel, {scores}{beside}."
    if rival := controls.get("recommended_procedure"):
        yield (
            f"The recommended procedure, which runs when no method is named, scored "
            f"{show(rival['score'])} there with {count(rival['n_genes'], 'gene')}."
        )
    random = controls.get("random_genes")
    if random and beats_chance(found, metric) and not estimate.beats(random["score"], metric):
        yield "Random genes score within the interval or better, so many other panels may serve."
    if test := controls.get("permutation"):
        scores = test["best_scores"]
        yield (
            f"In {count(len(scores), 'run')} on shuffled labels the best configuration averaged "
            f"{show(sum(scores) / len(scores))}: p = {test['p']:.2g}."
        )
    if nested := controls.get("nested"):
        yield f"Nested cross-validation gives {show(nested['value'])} ({interval(nested, metric)})."


def _cautions(found: Findings) -> Iterator[str]:
    yield from found["cautions"]
    cells = found["cells"]
    if lost := [f"{n:,} {status}" for status, n in cells.items() if n and status != "done"]:
        yield f"Some cells have no result ({', '.join(lost)}); their configurations took no part."
    yield from found["controls"].get("problems", [])


def in_terminal(by_dataset: Mapping[str, Findings], metric: Metric) -> str:
    """In full for a few data sets, and briefly for many."""
    parts = []
    for name, found in by_dataset.items():
        advice, claim, details, cautions = answer(found, metric)
        lines = [claim, *(f"Caution: {caution}" for caution in cautions)]
        lines += details if len(by_dataset) <= 3 else details[:1]
        parts.append("\n  ".join([f"{name}: {advice}", *lines]))
    return "\n\n".join(parts)
