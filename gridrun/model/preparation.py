"""Preprocessing new samples, after checking their genes, gaps and scale against the model's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.core.errors import InputError, some
from gridrun.core.samples import FEWEST_IN_COHORT
from gridrun.data.dataset import Dataset
from gridrun.data.genes import match_genes
from gridrun.model.model import Model
from gridrun.model.parts import Profile, sizes
from gridrun.preprocess.alignment.centring import Align, Alignment
from gridrun.preprocess.alignment.choice import is_shifted
from gridrun.preprocess.alignment.logarithms import LogByCohort

_VALUES_AT_ONCE = 2**23
_MOST_ABSENT = 0.05  # of the other genes, where preprocessing uses them
_MOST_LACKING = 0.5  # of the panel, where the samples are aligned
_FEWEST_TO_NORMALISE = 500  # genes outside the panel, for a sample's depth
_SCALE_MARGIN = 2  # the factor by which a typical sample may lie outside the training samples
_MOST_DEVIATIONS = 4  # of a typical preprocessed value from the training mean
_LENIENCE = 1.6  # too few samples to align are refused only for a shift this much clearer
_REFIT = (
    "To refit on the genes that both have, with an estimate of its own, run "
    "`gridrun panel DIR genes=FILE` on the run's folder and this file."
)


class Prepared(NamedTuple):
    raw: Matrix  # the panel as it was read
    values: Matrix  # and after preprocessing
    notes: list[str]


def needed_genes(model: Model) -> Mask:
    """The genes that a prediction reads, and those of the same names, as they match in order."""
    genes = pd.Index(model.genes, dtype=object)
    return genes.isin(genes[model.inputs])


def prepare(model: Model, dataset: Dataset, whole: Callable[[], Dataset]) -> Prepared:
    """`dataset` may hold only the `needed_genes`. `whole` reads the rest, which aligning takes."""
    places, notes = _match(model, dataset)
    raw, absent = _columns(dataset.expression, places[model.panel]), places < 0
    lacking = absent[model.panel]
    lacking |= (
        np.isnan(raw).all(axis=0)
        & ~np.isnan(model.profile.class_means).all(axis=0)
        & (len(raw) > 1)
    )
    alignable = model.reference is not None and len(raw) >= FEWEST_IN_COHORT
    if lacking.mean() > _MOST_LACKING * (alignable or _aligns(model)):
        raise _refusal(model, dataset, lacking, absent, notes)
    _check_gaps(model, dataset, raw[:, ~lacking], notes)

    if model.pairs:
        return Prepared(raw, raw, notes)
    if model.pipeline.goes_by_cohort:
        values = _preprocessed(model, dataset.expression, places, len(raw))
        notes.append("The samples were taken as one new cohort.")
    else:
        own, why = _row_by_row(model, dataset, places, raw, alignable, notes)
        values = _logged(model, whole()) if own is None else own
        if why:
            values = _aligned(model, values, why)
            notes.append(f"{why}. So its samples were aligned to the training data, as one cohort.")
        elif lacking.any():
            raise _refusal(model, dataset, lacking, absent, notes)
    if lacking.any():
        lost = _lacks(model, dataset, lacking, absent)
        notes.insert(0, f"{lost} They have no say, so the estimate may be too high. {_REFIT}")
    return Prepared(raw, values, notes)


def _row_by_row(
    model: Model, dataset: Dataset, places: Indices, raw: Matrix, alignable: bool, notes: list[str]
) -> tuple[Matrix | None, str]:
    """The panel after the model's own steps, and why it must be aligned, if it must.

    With a reason, the last step's rescaling is undone. The panel is None if the steps do not suit
    these values at all.
    """
    if (absent := places < 0).any() and any(step.across_genes for step in model.pipeline.steps):
        if absent.mean() > _MOST_ABSENT:
            why = (
                f"The model's preprocessing uses all {len(absent):,} genes of a sample, and "
                f"{dataset.name} lacks {absent.sum():,} of them"
            )
            if not alignable or (~absent).sum() - len(model.panel) < _FEWEST_TO_NORMALISE:
                raise InputError(f"{why}: {some(np.array(model.genes)[absent], 4)}. {_REFIT}")
            return None, why
        notes.append(f"{absent.sum()} gene(s) outside the panel are absent, and were filled in.")

    values = _preprocessed(model, dataset.expression, places, _VALUES_AT_ONCE // len(model.inputs))
    other_scale = _other_scale(model, raw, values)
    if not (other_scale or (model.reference and _is_shifted(model.profile, values))):
        return values, ""
    how = other_scale or "many of its genes are shifted against the training samples'"
    why = f"{dataset.name} is on another scale: {how}"
    if not alignable:
        remedy = f"give {FEWEST_IN_COHORT} samples or more from one laboratory"
        remedy = remedy if model.reference else "make the model again with `gridrun panel`"
        raise InputError(f"{why}. Prepare it as the training data was, or {remedy} to align it.")
    origin, factor = model.rescaling
    return None if other_scale else values / factor + origin, why


def _match(model: Model, dataset: Dataset) -> tuple[Indices, list[str]]:
    """Each training gene's column in the new data, or −1 where it is absent or not needed."""
    genes, needed = pd.Index(model.genes, dtype=object), needed_genes(model)
    places, notes = match_genes(model.genes, dataset.genes, needed)
    if repeated := sorted(set(genes[model.panel]) & set(genes[needed][genes[needed].duplicated()])):
        notes.append(f"Genes that share a name are matched in the file's order: {some(repeated)}.")
    return places, notes


def _lacks(model: Model, dataset: Dataset, lacking: Mask, absent: Mask) -> str:
    names = some(model.genes[gene] for gene in model.panel[lacking])
    if absent[model.panel].any():
        return f"{dataset.name} lacks {lacking.sum()} of the panel's {len(lacking)} genes: {names}."
    return f"{dataset.name} has no values for the panel's genes {names}."


def _refusal(
    model: Model, dataset: Dataset, lacking: Mask, absent: Mask, notes: list[str]
) -> InputError:
    hints = ["Genes are matched by name.", *notes]
    hints += ["A collapsed gene needs all its probes."] * bool(model.collapse)
    return InputError(" ".join([_lacks(model, dataset, lacking, absent), *hints, _REFIT]))


def _aligns(model: Model) -> bool:
    return any(isinstance(step, Alignment) for step in model.pipeline.steps)


def _columns(expression: Matrix, places: Indices) -> Matrix:
    if not expression.shape[1]:
        return np.full((len(expression), len(places)), np.nan)
    values = expression.take(places, axis=1)
    values[:, places < 0] = np.nan
    return values


def _preprocessed(model: Model, expression: Matrix, places: Indices, n_rows: int) -> Matrix:
    """The panel after the model's steps, which get `n_rows` rows at a time."""
    values = np.empty((len(expression), len(model.panel)))
    for start in range(0, len(expression), n_rows := max(n_rows, 1)):
        rows = slice(start, start + n_rows)
        values[rows] = model.prepare(_columns(expression[rows], places[model.inputs]))
    return values


def _check_gaps(model: Model, dataset: Dataset, raw: Matrix, notes: list[str]) -> None:
    if not (gaps := np.isnan(raw)).any():
        return
    if (blank := gaps.mean(axis=1) > max(0.5, model.profile.most_gaps)).any():
        raise InputError(
            f"Most of the panel's values are missing in {some(dataset.samples[blank])}."
        )
    has_say = not (model.pairs or _aligns(model))
    what = "were filled in from the training data" if has_say else "have no say"
    notes.append(f"{gaps.sum()} missing value(s) in the panel {what}.")


def _other_scale(model: Model, raw: Matrix, prepared: Matrix) -> str:
    """What shows that the units or the logarithm differ from the training data's, if anything."""
    profile, typical = model.profile, np.median(sizes(raw))
    least, most = profile.least_size, profile.most_size
    if not (model.scale_free or least / _SCALE_MARGIN <= typical <= most * _SCALE_MARGIN):
        return (
            f"a sample's panel values average {typical:.3g} in size, against {least:.3g} to "
            f"{most:.3g} in training"
        )
    mean, spread, varies = profile.mean, profile.spread, profile.spread > 0
    reach = np.where(varies, _MOST_DEVIATIONS * spread, np.inf)
    n_far = np.count_nonzero((prepared < mean - reach) | (prepared > mean + reach))
    if n_far <= len(prepared) * varies.sum() / 2:
        return ""
    typical = np.median(np.abs(prepared - mean)[:, varies] / spread[varies])
    return f"its typical value lies {typical:.0f} standard deviations from the training mean"


def _is_shifted(profile: Profile, prepared: Matrix) -> bool:
    """Whether the genes' means are off, other than in the ways that the training samples differ.

    So one class, one subtype or one age group from the same laboratory is not shifted.
    """
    varies = profile.spread > 0
    axes, spread = profile.axes[:, varies], profile.spread[varies]
    offsets = (prepared.mean(axis=0) - profile.mean)[varies] / spread
    offsets -= np.linalg.lstsq(axes.T, offsets, 1e-6)[0].clip(-1, 1) @ axes
    if len(prepared) < FEWEST_IN_COHORT:
        offsets /= _LENIENCE
    return is_shifted(offsets, len(prepared), profile.n_samples, n_fitted=len(axes))


def _logged(model: Model, dataset: Dataset) -> Matrix:
    """The panel, once the cohort's scale is judged from every gene that the model knows."""
    places, _ = match_genes(model.genes, dataset.genes)
    X = dataset.expression.take(places[places >= 0], axis=1)
    LogByCohort().apply(X, ())
    return _columns(X, np.where(places < 0, -1, np.cumsum(places >= 0) - 1)[model.panel])


def _aligned(model: Model, logged: Matrix, why: str) -> Matrix:
    """What `align` makes of the panel, in the units of the model's own preprocessing."""
    assert model.reference
    if doubt := Align().adjust(logged, None, model.reference):
        raise InputError(f"{why}. {doubt}")
    origin, factor = model.rescaling
    return (model.reference.levels[0] + model.reference.spread * logged - origin) * factor
