"""Known signatures against genes that were selected. It applies where one was in the grid."""

import numpy as np

from gridrun.analysis import compare, estimate, recommend
from gridrun.report import words
from gridrun.report.exhibits import Section
from gridrun.report.subject import Subject

_MOST_SHOWN = 10
_METHODS = (
    "A signature’s genes were named beforehand, and only the model on them was fitted. It was "
    "compared with selected genes by the corrected resampled t-test (Nadeau and Bengio, 2003)."
)


def section(subject: Subject) -> Section | None:
    results, metric = subject.results, subject.metric
    specs = results.attrs["config"]["selector"]
    usable = np.flatnonzero(results.complete & ~results.is_control)
    best_first = usable[np.argsort(-results.merits[usable], kind="stable")]
    selectors = np.unravel_index(best_first, results.shape)[0] % len(results.axes["selector"])
    labels = [results.axes["selector"][number] for number in dict.fromkeys(selectors.tolist())]
    known = [label for label in labels if specs[label].get("option") == "signature"]
    if not known:
        return None
    rival = next((label for label in labels if label not in known), None)
    narrowed = {name: results.among({"selector": name}) for name in [*known, rival] if name}
    chosen = {name: recommend(each) for name, each in narrowed.items()}
    text = []
    for name in [*known[:_MOST_SHOWN], *filter(None, [rival])]:
        found = estimate(narrowed[name])._asdict()
        genes = words.genes_of(chosen[name].configuration | chosen[name]._asdict(), subject.found)
        line = f"With {genes} the {metric.title} is {metric.show(found['value'])} "
        line += f"({words.interval(found, metric)})"
        if rival and name != rival and results.n_folds > 1:
            p = compare(results, chosen[name].configuration, chosen[rival].configuration).p
            line += f"; against {rival}, p = {p:.2g}"
        text.append(f"{line}.")
    if own := None if rival else subject.found["controls"].get("recommended_procedure"):
        test = "" if own["p"] is None else f" (p = {own['p']:.2g})"
        text.append(
            "The recommended procedure, which selects its own "
            f"{words.count(own['n_genes'], 'gene')}, scored {metric.show(own['score'])}{test}."
        )
    return Section("How does the known signature do?", [], [" ".join(text)], _METHODS)
