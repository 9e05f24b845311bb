"""Reading an outcome that is not classes: a time with its event, or a number."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Mask, Strings, Vector
from gridrun.core.errors import InputError, pasteable, some
from gridrun.core.outcome import Number, Survival
from gridrun.data.tables import vocabulary
from gridrun.data.tables.limits import MAX_MAGNITUDE
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.table import Table, field_name

_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?(\d+|[1-9]\d{0,2},\d{3})")


class Labels(NamedTuple):
    fields: list[str]  # that they were read from
    texts: Strings  # empty for a sample that has no usable outcome
    notes: list[str]


def read_quantity(table: Table, roles: Roles, samples: Strings) -> Labels:
    """Each sample's survival or number, as `Outcome.labels` spells it."""
    if roles.target is not None:
        name = field_name(table, "target", roles.target)
        numbers = _numbers(table, "target", name)
        notes = _left_out(samples, np.isnan(numbers), f"no {name}")
        if len(np.unique(numbers[~np.isnan(numbers)])) == 2:
            notes.append(f"{name!r} has two values. For classes, set {pasteable('label', name)}.")
        return Labels([name], np.where(np.isnan(numbers), "", Number(numbers).labels), notes)

    assert roles.time is not None
    assert roles.event is not None
    name = field_name(table, "time", roles.time)
    time = _numbers(table, "time", name)
    field, event, meaning = _events(table, roles.event)
    if field == name:
        raise InputError(f"{name!r} cannot be both the time and the event.")
    missing = np.isnan(time + event)
    notes = [meaning, *_left_out(samples, missing, f"no {name} or no {field}")]
    notes += _left_out(samples, (time < 0) & ~missing, f"a negative {name}")
    if len(at_once := samples[(time == 0) & ~missing]):
        notes.append(f"Kept {len(at_once)} sample(s) with a {name} of 0: {some(at_once)}.")
    texts = Survival(np.column_stack([time, event])).labels
    return Labels([name, field], np.where(missing | (time < 0), "", texts), notes)


def _left_out(samples: Strings, rows: Mask, why: str) -> list[str]:
    note = f"Left out {rows.sum()} sample(s) with {why}: {some(samples[rows])}."
    return [note] if rows.any() else []


def _given(table: Table, name: str) -> list[str]:
    """A field's values, empty where they mean unknown."""
    texts = [text.strip() for text in table.sheet[name]]
    unknown = set(filter(vocabulary.is_unknown, set(texts)))
    if not set(texts) - unknown - {""}:
        raise InputError(f"{name!r} has no values.")
    return ["" if text in unknown else text for text in texts]


def _numbers(table: Table, role: str, name: str) -> Vector:
    texts = _given(table, name)
    known = set(texts) - {""}
    if all(map(_DECIMAL_COMMA.fullmatch, known)) and not all(
        map(_MAY_BE_THOUSANDS.fullmatch, known)
    ):
        texts = [text.replace(",", ".") for text in texts]
    if odd := [text for text in texts if text and not vocabulary.is_number(text)]:
        are_classes = role == "target" and len(odd) == np.count_nonzero(texts)
        advice = f"For classes, set {pasteable('label', name)}" if are_classes else ""
        raise InputError(
            f"The {role} {name!r} must be plain numbers, unlike {some(dict.fromkeys(odd), 3)}. "
            f"{advice or 'Correct these, or leave them empty'}."
        )
    numbers = np.array([text or "nan" for text in texts], float)
    if (abs(numbers) > MAX_MAGNITUDE).any():
        raise InputError(f"The {role} {name!r} has values beyond the limit, ±{MAX_MAGNITUDE:g}.")
    return numbers


def _events(table: Table, option: str) -> tuple[str, Vector, str]:
    """The field, each sample's 1, 0 or NaN, and a note. `status:2+3` names the events' values."""
    field, _, chosen = (option, "", "") if option in table.sheet else option.partition(":")
    field = field_name(table, "event", field)
    texts = [text.removesuffix(".0") for text in _given(table, field)]
    counts = Counter(filter(None, texts))
    if chosen:
        events = {chosen} if chosen in counts else set(chosen.split("+"))
        if absent := events - set(counts):
            raise InputError(f"{field!r} has no value {some(absent)}. It has {some(counts)}.")
    else:
        events = _plain_events(field, sorted(counts))

    def listed(values: set[str]) -> str:
        total = sum(counts[value] for value in values)
        return f"{some(map(repr, sorted(values))) or 'no value'} ({total})"

    censored = listed(set(counts) - events)
    note = f"In {field!r}, {listed(events)} is the event and {censored} is censored."
    return field, np.array([text in events if text else np.nan for text in texts], float), note


def _plain_events(field: str, values: list[str]) -> set[str]:
    """The values that mean an event. Raises a question unless every value is plain."""
    # cBioPortal writes 1:DECEASED, where the word says more than the number.
    words = {value: re.sub(r"^\d+ ?: ?", "", value) for value in values}
    events, is_plain = set(), True
    for value, word in words.items():
        if not (vocabulary.is_event(word) or vocabulary.is_no_event(word)):
            word = value.partition(":")[0].strip()
            # A 1 under "censored" or "relapse_free" is an event in some studies only.
            is_plain &= not vocabulary.may_mark_censoring(field)
            is_plain &= vocabulary.is_yes(word) or vocabulary.is_no(word)
        if vocabulary.is_event(word) or vocabulary.is_yes(word):
            events.add(value)
    if is_plain:
        return events
    if len(values) > 10:
        raise InputError(f"The event {field!r} has {len(values)} different values. Is it a time?")
    others = [value for value in values if vocabulary.is_event(words[value])]
    others = others or [value for value in values if not vocabulary.is_no_event(words[value])]
    example = pasteable("event", f"{field}:{(others or values)[-1]}")
    raise InputError(
        f"Which value of {field!r} ({some(values, 10)}) is the event? Name it as in {example}, "
        "with + between several, or write the events as 1 and the rest as 0."
    )
