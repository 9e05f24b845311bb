"""Cut-offs, predictive values and probabilities. It applies to two classes."""

from functools import partial
from typing import Any

from gridrun.analysis.decisions import OWN, Decision
from gridrun.core.aim import Aim
from gridrun.metrics.auc import Auc
from gridrun.report import figures, words
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section
from gridrun.report.subject import Subject

_RATES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_METHODS = (
    "Sensitivity, specificity and predictive values have Jeffreys’ intervals, and the ROC curve a "
    "pointwise bootstrap band."
)
_LEARNT = (
    " In the first repeat, cut-offs and a logistic (Platt) calibration were learnt by "
    "cross-validation within each fold’s training samples. The probabilities were judged by a "
    "calibration plot, the Brier score and a decision curve (Vickers and Elkin, 2006)."
)


def section(subject: Subject) -> Section | None:
    results, title = subject.results, "How well does it decide?"
    if len(results.classes) != 2:
        return None
    if isinstance(decision := subject.decision, str):
        return Section(title, [], [decision], folded=True)
    exhibits = [_cut_offs(subject, decision.aim), *_figures(decision)]
    text = [_text(subject, decision), *filter(None, [decision.unlearnt])]
    return Section(title, exhibits, text, _METHODS + _LEARNT * (not decision.unlearnt), ["15"])


def _share(rate: dict[str, Any], words: str = "") -> str:
    if rate["value"] is None:
        return "–"
    return f"{rate['value']:.1%} ({words}{rate['low']:.1%} to {rate['high']:.1%})"


def _text(subject: Subject, decision: Decision) -> str:
    found = subject.found["decision"]
    carried = OWN if decision.unlearnt else next(iter(decision.aim.targets), OWN)
    rates = found["cut_offs"][carried]
    where = (
        "the classifier’s own cut-off"
        if carried == OWN
        else f"the cut-off for a {_aim(carried, rates)}"
    )
    text = (
        f"At {where}, the sensitivity for {found['positive']!r} is "
        f"{_share(rates['sensitivity'], '95% interval ')} and the specificity "
        f"{_share(rates['specificity'])}. At a prevalence of {found['prevalence']:.1%}, the "
        f"positive predictive value is {_share(rates['ppv'])} and the negative "
        f"{_share(rates['npv'])}."
    )
    if not decision.unlearnt:
        text += (
            f" The probabilities have a Brier score of {found['brier']:.3f}, where guessing gives "
            f"{found['brier_of_guessing']:.3f}, and a calibration slope of "
            f"{found['calibration_slope']:.2f}."
        )
    if (auc := found["auc"]) and auc != subject.found["estimate"]:
        return f"The AUC is {auc['value']:.3f} ({words.interval(auc, Auc())}). {text}"
    return text


def _aim(name: str, rates: dict[str, Any]) -> str:
    return f"{name} of {100 * rates['target']:g}%"


def _cut_offs(subject: Subject, aim: Aim) -> Listing:
    found = subject.found["decision"]
    whose = "the stated" if aim.prevalence else "the samples’"
    caption = (
        "With 95% intervals. PPV and NPV are the shares of positive and of negative calls that "
        f"are right, at {whose} prevalence of {found['prevalence']:.1%}. A cut-off is learnt "
        "without the samples that it is tested on, so it can miss its aim."
    )
    if subject.results.fields["positive"] is None:
        caption += (
            f" The positive class is taken to be {found['positive']!r}: dataset.positive sets it."
        )
    if subject.found["best_cell"]["optimistic"]:
        caption += " But for the AUC, this section is not corrected for choosing the configuration."
    rows = [
        [
            "The classifier’s own" if name == OWN else f"For a {_aim(name, rates)}",
            *(_share(rates[rate]) for rate in _RATES),
        ]
        for name, rates in found["cut_offs"].items()
    ]
    columns = {"Cut-off": ""} | dict.fromkeys(_RATES.values(), "s")
    return Listing("cut_offs", f"Finding the class {found['positive']!r}", caption, columns, rows)


def _figures(decision: Decision) -> Exhibits:
    curve = decision.roc()
    draw = partial(figures.against_diagonal, curve.index, curve, ("1 − specificity", "Sensitivity"))
    yield Figure("roc", "ROC curve", "The band is a pointwise 95% interval.", draw)
    if decision.unlearnt:
        return
    bins, benefit = decision.calibration(), decision.net_benefit()
    titles = ("Predicted probability", "Observed share")
    draw = partial(figures.against_diagonal, bins.index, bins, titles, points=True)
    caption = "Samples in groups of equal size, with 95% intervals. The diagonal is ideal."
    yield Figure("calibration", "Calibration", caption, draw)
    policies = {"Model": benefit["model"], "All": benefit["all"], "None": 0 * benefit["all"]}
    lines = {name: values.to_numpy() for name, values in policies.items()}
    draw = partial(figures.decision_curves, benefit.index.to_numpy(), lines)
    caption = (
        "The model helps where it beats acting on all and on none, at the samples’ prevalence."
    )
    yield Figure("net_benefit", "Decision curve", caption, draw)
