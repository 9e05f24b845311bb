"""How the out-of-fold risk groups fared. It applies to survival."""

from functools import partial

from gridrun.analysis.survival import kaplan_meier, risk_groups
from gridrun.report import figures, words
from gridrun.report.exhibits import Figure, Listing, Section, rows_of
from gridrun.report.subject import Subject

_GROUPS = {False: "low", True: "high"}
_METHODS = (
    "Samples were put in two risk groups at the median out-of-fold risk of their fold, in the "
    "first repeat. The groups were compared by Kaplan-Meier curves, and by a Cox model with "
    "Breslow’s ties and a baseline for each cohort."
)
_PERMUTED = (
    " The one-sided log-rank p-value comes from repeating the selection, the fitting and any "
    "choice of configuration on {n_permutations} shuffles of the outcome (Simon et al., 2011), "
    "whose spread also widened the hazard ratio’s interval."
)


def section(subject: Subject) -> Section | None:
    if not (found := subject.found.get("risk_groups")):
        return None
    table = risk_groups(subject.results, None, subject.configuration)
    groups = {"Low risk": table[~table["high_risk"]], "High risk": table[table["high_risk"]]}
    curves = {
        name: kaplan_meier(rows["time"].to_numpy(), rows["event"].to_numpy())
        for name, rows in groups.items()
    }
    caption = (
        "Each sample’s group comes from a model that never saw it. Ticks are censored samples."
        + " The configuration was chosen on these samples, which flatters the gap."
        * subject.found["best_cell"]["optimistic"]
    )
    draw = partial(figures.survival_curves, curves)
    figure = Figure("kaplan_meier", "Kaplan-Meier curves of the risk groups", caption, draw)
    table = table.sort_values("risk", ascending=False).reset_index()
    listing = Listing(
        "risks",
        "Each sample’s out-of-fold risk",
        "Risks can be compared only within a fold.",
        {"Sample": "", "Time": "g", "Event": "d", "Risk": ".2f", "Group": ""},
        rows_of(table.astype({"event": int}).assign(high_risk=table["high_risk"].map(_GROUPS))),
        10,
    )
    test = found["log_rank"]
    methods = _METHODS + (_PERMUTED.format(**test) if test["p"] else "")
    text = [*words.risk_groups(subject.found)]
    return Section("How do the risk groups fare?", [figure, listing], text, methods)
