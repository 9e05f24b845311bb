"""What a grid knows of its samples, and which methods take it."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pytest

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import Classes, Outcome
from gridrun.core.samples import Samples
from gridrun.grid.fingerprint import fingerprint
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.plugin import as_selector
from tests.cubes import DONE, SKIPPED

NUMBERS = np.arange(6)
FULL = Samples(Classes(NUMBERS % 2, ("a", "b")), NUMBERS // 2, NUMBERS // 3, np.eye(6, 2))
ARRAYS = [field.name for field in fields(Samples) if field.name != "outcome"]


def digest(samples):
    return fingerprint(*samples.identity())


@pytest.mark.parametrize("rows", [np.array([5, 0, 0, 2]), NUMBERS > 2])
def test_take_covers_every_field(rows):
    taken = FULL.take(rows)
    assert taken.outcome.values.tolist() == FULL.outcome.values[rows].tolist()
    assert taken.outcome.names == ("a", "b")
    for name in ARRAYS:
        assert np.array_equal(getattr(taken, name), getattr(FULL, name)[rows])
        assert getattr(Samples(FULL.outcome).take(rows), name) is None


def test_the_digest_covers_every_field():
    variants = [FULL, Samples(FULL.outcome)]
    for change in ({"values": 1 - FULL.outcome.values}, {"names": ("a", "c")}):
        variants.append(replace(FULL, outcome=replace(FULL.outcome, **change)))
    for name in ARRAYS:
        variants += [replace(FULL, **{name: v}) for v in (None, getattr(FULL, name)[::-1].copy())]
        variants.append(Samples(FULL.outcome, **{name: NUMBERS}))  # one array, in each role
    assert len(set(map(digest, variants))) == len(variants)
    assert digest(FULL.take(NUMBERS)) == digest(FULL)


@dataclass(frozen=True, eq=False)
class Times(Outcome):
    kind = "times"


@pytest.mark.parametrize(
    ("axis", "refusing", "other", "build"),
    [
        ("preprocess", "zscore", "minmax", lambda name: as_pipeline(name).steps[0]),
        ("selector", "wilcoxon", "anova", as_selector),
        ("classifier", "knn", "gnb", as_classifier),
    ],
)
def test_a_method_that_does_not_take_the_outcome_is_skipped(
    run, monkeypatch, caplog, axis, refusing, other, build
):
    monkeypatch.setattr(type(build(refusing)), "outcomes", (Times,))
    cube = run(**{"selector": "anova", "classifier": "gnb", axis: [refusing, other]}, k=3)
    assert (cube.status.sel({axis: refusing}) == SKIPPED).all()
    assert (cube.status.sel({axis: other}) == DONE).all()
    assert f"{axis} {refusing} does not take classes, which data has." in caplog.text
