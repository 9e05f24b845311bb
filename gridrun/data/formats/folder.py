"""A folder, or a pattern such as `quants/*/quant.sf`, with a file for each sample."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, readable, some
from gridrun.data.formats.streams import blaming, extension, stem
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Reading, Table, leave_out

_TABLES = re.compile(r"\.(sf|results|tsv|txt|csv|tab|counts?|htseq|mtx|fpkm_tracking)")
# What tools and portals leave beside the values.
_OTHER_FOLDER = re.compile(r"\..*|__MACOSX|logs?|aux(_info)?|libParams|analysis|raw_\w+_bc_\w+")
_OTHER_FILE = re.compile(
    r"\..*|(.*[._-])?(readme|manifest|md5sums?|annotations?|(sample)?sheet|samples|metadata|clinical"
    r"|tx2gene|barcodes|features)|data_clinical.*",
    re.IGNORECASE,
)
# What tools add to a sample's name, to tell their kinds of output apart.
_KIND = re.compile(
    r"((^|[._-])(quants?|abundance|genes?|isoforms|transcripts?|salmon|kallisto|rsem|htseq|star"
    r"|(feature|raw)?counts?|tpm|fpkm(-uq)?|rna_seq|augmented|matrix|filtered|feature_bc)"
    r"|ReadsPerGene\.out)*[._-]*$",
    re.IGNORECASE,
)


def sample_name(file: Path) -> str:
    """The name of a file's one sample: `S1` for `S1.genes.results` and for `S1/quant.sf`."""
    return next(filter(None, map(_less_kind, _parts(file))), stem(file))


def _parts(file: Path) -> list[str]:
    return list(map(readable, [stem(file), *(folder.name for folder in file.absolute().parents)]))


def _less_kind(name: str) -> str:
    return _KIND.sub("", name, count=1)


def read(path: Path, reading: Reading, read_file: Callable[[Path, Reading], Table]) -> Table:
    files, others = _sample_files(path, reading.sheets)
    notes = [f"Files of other kinds are left out: {some(others, 4)}."] if others else []
    if len(files) == 1:
        with blaming(files[0]):
            table = read_file(files[0], reading)
        table.notes[:0] = [f"Read the one file {files[0].name}.", *notes]
        return table

    samples = _names(files, reading)
    reading_one = replace(reading, ignore=(), orientation="genes_in_rows", pooled=True)
    for row, (file, sample) in enumerate(zip(files, samples, strict=True)):
        with blaming(file, f"{file.name}, as the one sample {sample}"):
            part = read_file(file, reading_one)
            if part.expression.shape[0] != 1:
                raise InputError(
                    "It holds several. Move it, or set dataset.path to one table, or "
                    "to a pattern as in 'dataset.path=folder/*.counts.txt'"
                )
            if not row:
                check_size(len(files) * part.expression.size)
                first, expression = part, np.empty((len(files), part.expression.size))
            expression[row] = _like(first, part, samples[0])
    notes.insert(0, f"Joined {len(files)} files, one for each sample, such as {files[0].name}.")
    joined = replace(first, expression=expression, samples=samples, sheet={})
    joined.notes[:0] = notes
    return leave_out(joined, reading.ignore)


def _sample_files(path: Path, sheets: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """The files of the kind that most samples have, and the names of the other tables."""
    matches = [path] if path.exists() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    found = sorted({file for match in matches for file in _within(match)})
    found = [file for file in found if not any(map(file.samefile, sheets))]
    found = [file for file in found if not _OTHER_FILE.fullmatch(stem(file))]
    tables = [file for file in found if _TABLES.fullmatch(extension(file))] or found
    if not tables:
        raise InputError("There are no tables of expression in it.")
    kinds = defaultdict(list)
    for file in tables:
        ending = stem(file).removeprefix(_less_kind(stem(file))).lower()
        kinds[extension(file), ending].append(file)
    merits = {kind: (len(own), ".mtx" in kind, "gene" in kind[1]) for kind, own in kinds.items()}
    best, *rivals = (kinds[kind] for kind in kinds if merits[kind] == max(merits.values()))
    if rivals:
        raise InputError(
            f"It holds files of several kinds, such as {best[0].name} and {rivals[0][0].name}. Set "
            "dataset.path to one table, or to a pattern as in 'dataset.path=folder/*.counts.txt'"
        )
    others = [] if extension(best[0]) == ".mtx" else set(tables).difference(best)
    return best, sorted({file.name for file in others})


def _within(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for member in path.iterdir():
        if not (member.is_dir() and _OTHER_FOLDER.fullmatch(member.name)):
            yield from _within(member)


def _names(files: list[Path], reading: Reading) -> Strings:
    """The files' own names or their folders', whichever differ and the sheet lists."""
    levels = list(zip(*map(_parts, files), strict=False))
    varying = [level for level in reversed(levels) if len(set(level)) > 1]
    options = [strings(map(spell, level)) for level in levels for spell in (_less_kind, str)]
    options += [strings(map("_".join, zip(*varying, strict=True))), strings(f.name for f in files)]
    distinct = [names for names in options if len(set(names) - {""}) == len(files)]
    if not distinct:
        raise InputError(f"The files' names do not tell their samples apart: {some(files, 4)}.")
    return max(distinct, key=reading.count_listed)


def _like(first: Table, part: Table, first_name: str) -> np.ndarray:
    """One sample's values, in the order of the first sample's genes."""
    if part.measure != first.measure:
        raise InputError(f"It holds {part.measure}, and the file of {first_name} {first.measure}.")
    if np.array_equal(part.genes, first.genes):  # type: ignore[arg-type]
        return part.expression[0]
    own, wanted = pd.Index(part.genes), pd.Index(first.genes)
    if len(odd := wanted.symmetric_difference(own)) or not (own.is_unique and wanted.is_unique):
        raise InputError(
            f"Its {len(own)} genes are not the {len(wanted)} of {first_name}: see "
            f"{some(odd if len(odd) else own[own.duplicated()], 3)}. Is one of the files cut "
            "short, or made with another reference?"
        )
    return part.expression[0, own.get_indexer(wanted)]
