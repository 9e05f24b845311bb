"""Adding what sample sheets say of the samples, or of their patients, to a table."""

from collections import Counter
from pathlib import Path
from unicodedata import normalize

import numpy as np

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, some
from gridrun.data.formats.delimited import Row
from gridrun.data.formats.streams import blaming
from gridrun.data.tables import vocabulary
from gridrun.data.tables.links import Link, find_link, sheet_ids, table_ids
from gridrun.data.tables.pages import readings
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, Table, add_field, leave_out
from gridrun.data.tables.vocabulary import barcode, is_patient

NORMAL_TISSUE = "normal_tissue"  # in dataset.ignore, the samples whose barcodes say so


def join_sheets(table: Table, sheets: dict[Path, list[list[Row]]], keep_normals: bool) -> None:
    """Add the columns of each sheet's pages to a table. A sample that one lacks gets empty values.

    The sheet that matches best goes first, as the others may need the patients that it names.
    """
    waiting, added, by_patient = {}, dict[str, bool](), False
    known = table_ids(() if table.samples is None or not sheets else table.samples)
    for path, pages in sheets.items():
        with blaming(path):
            waiting[path] = readings(pages, lambda cell: bool(known & sheet_ids([cell])))
    while waiting:
        links = {}
        for path, options in waiting.items():
            with blaming(path):
                links[path] = find_link(table, options)
        path = max(links, key=lambda path: link.score if (link := links[path]) else 0)
        with blaming(path):
            link = _checked(table, links[path], waiting.pop(path)[0])
        by_patient |= link.by_patient
        _join(table, link, added, "the sheet" if len(sheets) == 1 else path.name)
    if added:
        # A sheet may add only groups or batches to a table that has its labels.
        own = [name for name in table.sheet if vocabulary.is_label(name) and name not in added]
        others = [name for name, is_key in added.items() if not is_key]
        declared = (list(filter(test, others)) for test in vocabulary.SDRF_FIELDS)
        table.candidates = [*own, *next(filter(None, declared), others)]
    if by_patient or not keep_normals:
        _attend_to_normals(table, keep_normals)


def _checked(table: Table, link: Link | None, fields: Fields) -> Link:
    ids = next(iter(table.sheet.values())) if table.samples is None else table.samples
    if link is None:
        key = max(fields, key=lambda name: (vocabulary.is_sample_id(name), vocabulary.is_id(name)))
        own = filter(None, fields[key])
        raise InputError(
            f"None of the sheet's ids ({some(own, 4)}) is a sample of the expression "
            f"table ({some(ids, 4)}). For a sheet of patients, add one that names each sample's "
            "patient: 'dataset.samples=[samples.csv,patients.csv]'"
        )
    # Controls may repeat, if the sheet says nothing of them, and so may a patient's id.
    facts = [values for name, values in link.fields.items() if name != link.key]
    counts, rows = Counter(ids), dict(zip(ids, link.rows(), strict=True))
    repeated = [id for id in counts if counts[id] > 1 and any(any(f[rows[id]]) for f in facts)]
    if link.source is None and repeated and not is_patient(link.key):
        raise InputError(f"Cannot join the sheet: the expression table repeats {some(repeated)}.")
    return link


def _join(table: Table, link: Link, added: dict[str, bool], sheet: str) -> None:
    """Add a sheet's fields to the table, and to `added` with whether each is the key."""
    rows = link.rows()
    firsts = np.array([own[0] if own else -1 for own in rows])
    ids = np.append(link.fields[link.key], "")[firsts]
    names = ids if table.samples is None else table.samples
    table.notes += _notes(link, rows, names, sheet)
    repeated = {sample: own for sample, own in enumerate(rows) if len(own) > 1}
    n_disputed = len(table.disputed)
    for name, values in link.fields.items():
        joined = np.append(values, "")[firsts]
        if name != link.key:
            said = {sample: list(values[own]) for sample, own in repeated.items()}
            earlier = table.sheet[name] if name in added else joined
            for sample in np.flatnonzero(earlier != joined).tolist():
                said.setdefault(sample, [joined[sample]]).append(earlier[sample])
            _settle(table, name, joined, said, names)
        elif name in table.sheet:
            joined = np.where(table.sheet[name] == "", joined, table.sheet[name])
        table.sheet[name] = joined
        added[name] = added.get(name, False) or name == link.key
    if disputed := list(table.disputed)[n_disputed:]:
        table.notes.append(f"Left empty where a sample's rows differ: {some(disputed)}.")

    is_shared = len(set(firsts[firsts >= 0])) < link.n_samples
    is_known = is_patient(link.key) or is_patient(link.source or "") or barcode(max(ids))
    if is_shared and not is_known:  # so that they stay in one fold
        add_field(table.sheet, "patient", ids)


def _settle(
    table: Table, field: str, values: Strings, said: dict[int, list[str]], names: Strings
) -> None:
    """Give each sample the one value that is `said` of it, or else none, and record a dispute."""
    for sample, texts in said.items():
        distinct = list(dict.fromkeys(normalize("NFC", text) for text in texts if text))
        if len(distinct) > 1:
            distinct = [t for t in distinct if not vocabulary.is_unknown(t)] or distinct[:1]
        values[sample] = distinct[0] if len(distinct) == 1 else ""
        if len(distinct) > 1 and field not in table.disputed:
            table.disputed[field] = (
                f"Sample {names[sample]} has two rows that differ in {field!r} "
                f"({some(distinct, 3)}). Keep one."
            )


def _notes(link: Link, rows: list[list[int]], names: Strings, sheet: str) -> list[str]:
    notes = [link.way.note] if link.way.note else []
    if link.source is not None:
        notes.append(f"Joined {sheet} by the samples' {link.source!r}.")
    counts = Counter(filter(None, link.matches))
    if shared := [match for match, count in counts.items() if count > 1]:
        example = some(names[np.array(link.matches) == shared[0]], 3)
        notes.append(
            f"{len(shared)} id(s) in {sheet} match several samples each, such as {example}. "
            "Those get the same values, including any label."
        )
    if len(absent := names[[not own for own in rows]]):
        notes.append(f"{len(absent)} sample(s) are not in {sheet}: {some(absent)}.")
    unused = np.delete(link.fields[link.key], [row for own in rows for row in own])
    if extra := dict.fromkeys(filter(None, unused)):
        notes.append(f"{len(extra)} id(s) in {sheet} match no sample: {some(extra)}.")
    return notes


def _attend_to_normals(table: Table, keep: bool) -> None:
    """Leave out TCGA's normal tissue, or warn that it gets the labels of its patient's tumour."""
    fields = (values for name, values in table.sheet.items() if vocabulary.is_sample_id(name))
    names = strings([] if table.samples is None else table.samples)
    ids = zip(names, *fields, strict=False)
    normals = names[[any(barcode(id)[13:14] == "1" for id in own) for own in ids]]
    count = f"{len(normals)} sample(s) of normal tissue ({some(normals, 3) or 'by TCGA barcodes'})"
    if not keep:
        leave_out(table, normals)
        table.notes.append(f"Left out {count}.")
    elif len(normals):
        table.notes.append(
            f"{count} get their patient's values. If the label describes the tumour, leave them "
            f"out with dataset.ignore={NORMAL_TISSUE}"
        )
