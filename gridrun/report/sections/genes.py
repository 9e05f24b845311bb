"""The panel, and which of its genes can be trusted. It applies where genes were selected."""

from functools import partial

import numpy as np
import pandas as pd

from gridrun.analysis.expression import standardised
from gridrun.analysis.selections import gene_table
from gridrun.arrays import Indices, Matrix
from gridrun.report import figures
from gridrun.report.exhibits import Exhibits, Figure, Listing, Section, rows_of
from gridrun.report.subject import Subject
from gridrun.report.words import count, listed

_MOST_GENES, _MOST_SAMPLES, _MOST_LISTED = 40, 200, 15
_METHODS = (
    "Genes were called reliable at a false-discovery rate of 10%, by Benjamini and Hochberg’s "
    "adjustment of permutation p-values."
)


def section(subject: Subject) -> Section | None:
    X, y = standardised(subject.results, subject.number)
    table = gene_table(subject.results, subject.number, X, y)
    if (panel := table[table["in_panel"]]).empty:
        return None
    adjusted = ", after adjusting for the covariates" * bool(subject.found["covariates"])
    text = (
        f"Reliable genes: {panel['reliable'].sum() or 'none'} of the panel’s {len(panel):,}, and "
        f"{table['reliable'].sum():,} of all {X.shape[1]:,}. They go with the outcome at a "
        f"false-discovery rate of 10%{adjusted}. The panel is led by "
        f"{listed(list(panel['name'][:5]))}."
    )
    return Section("Which genes?", [*_exhibits(subject, table, X, y, adjusted)], [text], _METHODS)


def _exhibits(
    subject: Subject, table: pd.DataFrame, X: Matrix, y: Indices, adjusted: str
) -> Exhibits:
    results, panel = subject.results, table[table["in_panel"]]
    shown = panel.head(_MOST_GENES).sort_values(["in_class", "direction"], kind="stable")
    samples = np.argsort(y, kind="stable")[:: -(-len(y) // _MOST_SAMPLES)]
    z = X[np.ix_(samples, shown.index)]
    names = results.outcome.coarse_names
    some = f", in {len(samples)} of the {len(y):,} samples" * (len(samples) < len(y))
    yield Figure(
        "expression",
        "The panel’s expression",
        f"The {count(len(shown), 'gene')} that the folds selected most often{some}{adjusted}. They "
        "were picked for going with the outcome, so the picture is no evidence of accuracy.",
        partial(figures.expression_map, list(shown["name"]), z, y[samples], names),
    )
    table["change"] = [f"{g.direction} in {g.in_class}" for g in table.itertuples()]
    columns = {"name": ("Gene", ""), "gene": ("Identifier", "")}
    if table["name"].equals(table["gene"]):
        del columns["gene"]
    table["reliable"] = np.where(table["reliable"], "yes", "no")
    columns |= {
        "reliable": ("Reliable", ""),
        "q_value": ("q-value", ".2g"),
        "frequency": ("Selected in", ".0%"),
        "mean_rank": ("Mean rank", ".1f"),
        "change": ("Direction", ""),
        "effect": ("Effect (SD)", "+z.1f"),
        "stand_ins": ("Stand-ins (correlation)", ""),
    }
    yield Listing(
        "genes",
        "Which genes can be trusted",
        f"Being selected does not make a gene reliable: the {count(results.n_folds, 'fold')} can "
        "agree on noise. A stand-in is a gene outside the panel with a correlation of 0.7 or more. "
        "For the list fitted on all samples, run gridrun panel.",
        dict(columns.values()),
        rows_of(table[list(columns)]),
        min(len(panel), _MOST_LISTED),
    )
