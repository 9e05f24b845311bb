"""Reading an outcome of classes: which field is the label, and which samples have one."""

from collections import Counter
from unicodedata import normalize

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, pasteable, some, unknown
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary
from gridrun.data.tables.table import Table, field_name, is_categorical


class NoLabel(InputError):
    """No field is plainly the label, and none was named."""


def _candidates(table: Table) -> list[str]:
    """The fields that could be the label. Where there is just one, it is the label."""
    if table.label:
        return [table.label]
    names = list(table.sheet) if table.candidates is None else table.candidates
    plain = [name for name in names if vocabulary.is_label(name)]
    likely = [n for n in names if is_categorical(table.sheet[n]) or vocabulary.is_phenotype(n)]
    return plain or [name for name in likely if not vocabulary.is_patient(name)] or likely


def _described(table: Table, name: str) -> str:
    return f"{name!r} ({some(dict.fromkeys(filter(None, table.sheet[name])), 3)})"


def choose_label(table: Table, label: str | None, *taken: str | None) -> str:
    """The field that `label` names, or else the only likely one that is not `taken`."""
    if label is not None:
        return field_name(table, "label", label)
    candidates = [name for name in _candidates(table) if name not in taken]
    if not candidates:
        known = f" It has {some(table.sheet)}." if table.sheet else ""
        known += f" The label could be {some(table.coded)}." if table.coded else ""
        raise NoLabel(
            "No labels were found. Name their row or column with dataset.label, or give a sample "
            f"sheet with dataset.samples.{known}"
        )
    name = candidates[0]
    if len(candidates) > 1 or (vocabulary.is_incidental(name) and name != table.label):
        choices = some((_described(table, name) for name in candidates), 12)
        raise NoLabel(
            f"Which is the label? Set dataset.label to one of {choices}, as in "
            f"{pasteable('label', name)}"
        )
    if not vocabulary.is_label(name) and name != table.label:
        table.notes.append(f"The label is taken to be {_described(table, name)}.")
    return field_name(table, "label", name)


def samples_to_keep(
    whole: Dataset, written: Strings, classes: tuple[str, ...]
) -> tuple[Mask, list[str]]:
    """The samples with a label among any `classes`, and notes. `written` are the file's labels."""
    keep, notes = whole.labels != "", []
    if len(lacking := whole.samples[~keep]):
        notes.append(f"Left out {len(lacking)} unlabelled sample(s): {some(lacking)}.")
    if counts := Counter(filter(None, written[~keep])):
        spellings = some(f"{text} ({count})" for text, count in counts.items())
        notes.append(f"These labels mean unknown, unless dataset.classes names them: {spellings}.")
    if classes:
        present = sorted(set(whole.labels[keep]))
        for name in sorted(set(classes).difference(present)):
            raise unknown("class", name, present)
        chosen = np.isin(whole.labels, classes)
        if others := (keep & ~chosen).sum():
            notes.append(f"Left out {others} sample(s) of other classes.")
        keep = chosen
    return keep, notes


def check_spelling(labels: Strings) -> None:
    """Refuse two classes that differ only in case, spaces or a last full stop."""
    first_seen: dict[str, str] = {}
    for name in dict.fromkeys(labels):
        plain = " ".join(normalize("NFKC", name).casefold().rstrip(".").split())
        if first_seen.setdefault(plain, name) != name:
            raise InputError(
                f"Are {first_seen[plain]!r} and {name!r} one class? If so, spell them alike. "
                f"If not, set {pasteable('classes', sorted(set(labels)))} to keep both."
            )


def check_classes(labels: Strings, label: str) -> None:
    """Refuse a label that has no values, or too many to be classes."""
    counts = Counter(labels)
    if not counts:
        raise InputError(f"The label {label!r} has no values.")
    if len(counts) == len(labels) > 3 or len(counts) > max(20, len(labels) / 2):
        advice = "Set dataset.label to a column of classes."
        if all(map(vocabulary.is_number, counts)):
            advice += f" To predict the number, set {pasteable('target', label)} in its place."
        raise InputError(
            f"The label {label!r} has {len(counts)} different values in {len(labels)} samples, "
            f"so it is an id or a measurement. {advice}"
        )
