"""Numbers among the genes that are not expression, such as a clinical score or the outcome."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from math import lgamma, log

import numpy as np
import pandas as pd

from gridrun.arrays import Indices, Mask, Matrix, Strings, Vector
from gridrun.core.errors import pasteable, some
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import add_field

_FEWEST_RANKS = 12  # with fewer, one gene of thousands may follow the outcome by chance
_FEW_ROWS = 48  # enough to rule out nearly every gene
_ODDS_AGAINST = 1e5  # any real gene being in order by chance
# Ways in which a name can be unlike a gene's. Each counts only where few names are like that.
_WORDY = [
    re.compile(r"(?<![A-Za-z\d])[A-Za-z][a-z]{2,}(?![a-z\d])").search,  # Shrinkage, beside TP53
    re.compile(r"[a-z]{3,}|[a-z]{2}\d*_").match,  # shrinkage, beside Gapdh
    re.compile(r"\b([A-Za-z]{4,}[ _]+[A-Za-z]{2,}|[A-Z]?[a-z]{4,}\.[a-z]{2,})(?![^\W_])").search,
]


def without_impostors(dataset: Dataset, fields: list[str], keep: tuple[str, ...]) -> Dataset:
    """Move the columns that are not genes to the sheet, except those named in `keep`."""
    X, genes = dataset.expression, dataset.genes
    reasons = {
        **{f"named after the label {name!r}": _named_after(genes, name) for name in fields},
        "named unlike the genes": named_unlike(genes),
        "named like an outcome": [] if len(dataset.classes) else _named_like_outcomes(genes),
        "a copy of the label": [] if _is_discrete(X) else outcome_copies(dataset, 0.02),
        "whole numbers, unlike the genes": _whole_numbers(X),
    }
    aside: list[int] = []
    notes = []
    for reason, columns in reasons.items():
        if found := [c for c in columns if genes[c] not in keep and c not in aside]:
            aside += found
            notes.append(
                f"Not read as expression, being {reason}: {some(genes[found], 30)}. "
                f"Set {pasteable('keep', [genes[found[0]]])} if that is a gene."
            )
    if not 0 < len(aside) < len(genes):
        return dataset
    sheet = dict(dataset.sheet)
    for column in aside:
        add_field(sheet, genes[column], strings(X[:, column]))
    return replace(
        dataset,
        expression=np.ascontiguousarray(np.delete(X, aside, axis=1)),
        genes=np.delete(genes, aside),
        symbols=None if dataset.symbols is None else np.delete(dataset.symbols, aside),
        sheet=sheet,
        notes=(*dataset.notes, *notes),
    )


def _named_after(genes: Strings, label: str) -> list[int]:
    """The names that add words to the label's. A gene may well have the label's own name."""
    words = r"[\W_]*".join(re.findall(r"[^\W_]+", label))
    has_label = re.compile(rf"(?<![^\W_]){words}(?![^\W_])", re.IGNORECASE).search
    found = [
        column
        for column, name in enumerate(genes)
        if (match := has_label(name))
        and re.search("[a-z]{2}", name.replace(match[0], " "))
        and not vocabulary.is_odd_gene(name)
    ]
    return found if words and 2 * len(found) < len(genes) else []


def _named_like_outcomes(genes: Strings) -> list[int]:
    found = [column for column, name in enumerate(genes) if vocabulary.is_endpoint(name)]
    return found if 2 * len(found) < len(genes) else []


def named_unlike(genes: Strings) -> Iterator[int]:
    """The few names that are words among symbols, or anything else among accessions."""
    if len(genes) < 15:
        return
    spread = genes[:: len(genes) // 200 + 1]
    tests = [(test, min(max(3, len(genes) // 20), 200)) for test in _WORDY]
    tests.append((lambda name: not vocabulary.is_accession(name), min(len(genes) // 50, 20)))  # type: ignore[arg-type]
    found: set[int] = set()
    for test, most in tests:
        if 4 * sum(bool(test(name)) for name in spread) < len(spread):
            odd = [c for c, name in enumerate(genes) if test(name)]
            odd = [c for c in odd if not vocabulary.is_odd_gene(genes[c])]
            found.update(odd if len(odd) <= most else ())
    yield from sorted(found)


def _is_discrete(X: Matrix) -> bool:
    """Whether the values are a few levels, at which a good marker does equal the label."""
    return len(np.unique(X[:: len(X) // 50 + 1, :: X.shape[1] // 200 + 1])) <= 10


def outcome_copies(dataset: Dataset, tolerance: float) -> list[int]:
    """The genes that all but equal the class or the event, or are made from the time or target."""
    X, columns, found = dataset.expression, dataset.outcome.columns(), set[int]()
    for values in columns.values():
        if values.dtype.kind == "f":
            found.update(in_same_order(X, values, 1 - 2 * tolerance**2))
            found.update(_often_equal(X, values), _in_steps(X, values, np.arange(len(X))))
            if "event" in columns:  # as "dead by five years" does, among the dead
                found.update(_in_steps(X, values, np.flatnonzero(columns["event"])))
        else:
            found.update(_label_copies(X, np.unique(values, return_inverse=True)[1], tolerance))
    return sorted(found)


def _often_equal(X: Matrix, values: Vector) -> list[int]:
    """The genes that repeat a quarter of the values, as a time to relapse does a time to death."""
    rows = np.unique(values, return_index=True)[1]
    few = rows[:: len(rows) // _FEW_ROWS + 1]
    suspects = np.flatnonzero((X[few] == values[few, None]).sum(axis=0) >= max(len(few) // 10, 2))
    n_equal = (X[np.ix_(rows, suspects)] == values[rows, None]).sum(axis=0)
    return suspects[n_equal >= max(len(rows) / 4, _FEWEST_RANKS)].tolist()


def _in_steps(X: Matrix, values: Vector, rows: Indices) -> list[int]:
    """The genes that only rise or only fall with the values, as their rounding or a cut does."""

    def go_one_way(block: Matrix) -> Mask:
        steps = np.diff(block, axis=0)
        return (steps >= 0).all(axis=0) != (steps <= 0).all(axis=0)

    def is_beyond_chance(gene: int) -> bool:
        ties = np.unique(X[rows, gene], return_counts=True)[1]
        log_orders = lgamma(len(rows) + 1) - sum(map(lgamma, ties + 1))
        return log_orders > log(_ODDS_AGAINST * X.shape[1])

    rows = rows[np.unique(values[rows], return_index=True)[1]]
    suspects = np.flatnonzero(go_one_way(X[rows[:: len(rows) // _FEW_ROWS + 1]]))
    return list(filter(is_beyond_chance, suspects[go_one_way(X[np.ix_(rows, suspects)])].tolist()))


def in_same_order(X: Matrix, values: Vector, least: float) -> list[int]:
    """The genes with this rank correlation or more, as the values have in any unit or scale."""
    order = np.unique(values, return_index=True)[1]
    if len(order) < _FEWEST_RANKS:
        return []
    spread = X[order[:: -(-len(order) // 24)]]  # a few rows rule out nearly every gene
    steps = np.sign(spread[2:] - spread[:-2])
    suspects = np.flatnonzero(abs(np.nansum(steps, axis=0)) >= 0.8 * (abs(steps) > 0).sum(axis=0))
    suspects = suspects[np.nansum(abs(steps[:, suspects]), axis=0) > 1]
    found = []
    for gene in suspects.tolist():
        known = ~np.isnan(X[:, gene])
        ranks = pd.DataFrame({"gene": X[known, gene], "outcome": values[known]}).rank()
        if ranks.nunique().min() >= _FEWEST_RANKS and abs(ranks.corr().to_numpy()[0, 1]) >= least:
            found.append(gene)
    return found


def _label_copies(X: Matrix, y: Indices, tolerance: float) -> list[int]:
    """The genes that vary within a class by no more than `tolerance` of the classes' gap."""
    members = [np.flatnonzero(y == code) for code in range(y.max() + 1)]
    spare = len(y) - len(members)
    if len(members) < 2 or spare < 6:
        return []
    firsts = X[[rows[0] for rows in members]]
    gap = np.fmax.reduce(firsts) - np.fmin.reduce(firsts)
    tolerance *= spare >= 18  # few samples can be that close by chance
    suspects = np.flatnonzero(gap > 0)
    ties = 0.0
    for first, rows in zip(firsts, members, strict=True):
        ties = max(ties, np.mean(X[rows[-1]] == first) * (len(rows) > 1))
        for start in (1, 3):  # comparing two samples first rules out most genes
            others = X[np.ix_(rows[start : 3 if start == 1 else None], suspects)]
            apart = np.abs(others - first[suspects]) > tolerance * gap[suspects]
            suspects = suspects[~apart.any(axis=0)]
    suspects = suspects[np.isnan(X[:, suspects]).mean(axis=0) < 0.2]
    return suspects.tolist() if X.shape[1] * min(ties, 0.5) ** spare < 1 else []


def _whole_numbers(X: Matrix) -> list[int]:
    """Whole numbers at either end of genes that all have fractions, as ids and scores are."""

    def is_whole(gene: int) -> bool:
        values = X[~np.isnan(X[:, gene]), gene]
        return bool(np.count_nonzero(values) > 2 and np.ptp(values) and not (values % 1).any())

    genes = range(X.shape[1])
    odd = sorted({*takewhile(is_whole, genes[:100]), *takewhile(is_whole, genes[:-101:-1])})
    others = sorted(set(genes[:: len(genes) // 500 + 1]).difference(odd))
    if not odd or len(X) < 6 or len(others) <= len(odd) or any(map(is_whole, others)):
        return []  # estimated counts are whole for some genes
    return odd
