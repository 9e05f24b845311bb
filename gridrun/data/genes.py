"""Matching genes by name, wherever two tables meet."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable

import numpy as np

from gridrun.arrays import Indices, Mask
from gridrun.core.errors import some

# Ensembl's and RefSeq's ids. In other names, such as AC004381.6, the number is part of the name.
# GENCODE's transcripts have further names after a bar.
_VERSION = re.compile(r"(ENS[A-Z]*\d{6,}|[NX][MRP]_\d+)(\.\d+)?(\|.*)?", re.IGNORECASE)
_NOT_IN_R = re.compile(r"[^\w.]")
_STARTS_AS_IN_R = re.compile(r"[^\W\d_]|\.(?!\d)")


def _unversioned(name: str) -> str:
    return match[1] + name[match.end() :] if (match := _VERSION.match(name)) else name


def _as_in_r(name: str) -> str:
    """What R's `make.names` makes of a name."""
    return _NOT_IN_R.sub(".", name if _STARTS_AS_IN_R.match(name) else f"X{name}")


# What may differ between two spellings of a gene. Each overlooks those before it too.
_DIFFERENCES: dict[str, Callable[[str], str]] = {
    "the versions of their ids": _unversioned,
    "R's changes to their names": _as_in_r,
    "letter case": str.casefold,
}


def plainest(name: str) -> str:
    """What all the spellings of a gene's name have in common."""
    for simplify in _DIFFERENCES.values():
        name = simplify(name)
    return name


def match_genes(
    wanted: Iterable[str], available: Iterable[str], needed: Mask | None = None
) -> tuple[Indices, list[str]]:
    """Find genes in another table, by the same name or else by another spelling of it.

    The second gene of a name is matched to the second of that name, and so on. Another spelling
    counts only if neither table has a second name that it could stand for.

    Args:
        wanted: All the genes of one table.
        available: All the genes of the other.
        needed: Which of `wanted` to look for, if not all.

    Returns:
        Where each wanted gene is among the available ones, or -1; and notes for the user on the
        genes that were matched by another spelling, or were not because it is ambiguous.
    """
    names = list(wanted)
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, name in enumerate(available):
        places[name].append(place)
    sought = set(names if needed is None else np.array(names, object)[needed])
    spelling, notes = _respelt(dict.fromkeys(names), places, sought.difference(places))
    queues = (places[spelling.get(name, name)] if name in sought else None for name in names)
    return np.array([queue.popleft() if queue else -1 for queue in queues], np.int64), notes


def _respelt(
    ours: Iterable[str], theirs: Iterable[str], lacking: set[str]
) -> tuple[dict[str, str], list[str]]:
    """Their spelling of those of our names that they lack, with notes. Neither repeats a name."""
    spelling: dict[str, str] = {}
    notes, doubts = [], {}
    sides = [{name: [name] for name in side} for side in (ours, theirs) if lacking]
    for difference, simplify in _DIFFERENCES.items():
        if len(spelling) == len(lacking):
            break
        sides = [_merged(side, simplify) for side in sides]
        found = {}
        for key, own in sides[0].items():
            others = sides[1].get(key, [])
            for name in own if others else ():
                if name not in lacking or name in spelling:
                    continue
                if len(own) == len(others) == 1 and _may_be_one(name, others[0]):
                    found[name] = others[0]
                elif not set(others).issubset(own):
                    doubts[name] = f"{name} ({some(others, 3)})"
        if found:
            pairs = some((f"{name} to {other}" for name, other in found.items()), 3)
            notes.append(f"Matched {len(found):,} gene(s) despite {difference}: {pairs}.")
        spelling |= found
    if unsure := [doubt for name, doubt in doubts.items() if name not in spelling]:
        notes.append(f"Did not match {len(unsure):,} ambiguous name(s): {some(unsure, 3)}.")
    return spelling, notes


def _merged(names: dict[str, list[str]], simplify: Callable[[str], str]) -> dict[str, list[str]]:
    merged: defaultdict[str, list[str]] = defaultdict(list)
    for key, own in names.items():
        merged[simplify(key)] += own
    return merged


def _may_be_one(name: str, other: str) -> bool:
    """`CD4+` and `CD4-` are both `CD4.` in R, but neither is R's spelling of the other."""
    return name.casefold() == other.casefold() or not all(map(_NOT_IN_R.search, (name, other)))
