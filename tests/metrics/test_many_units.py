import numpy as np
import pytest

from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.metrics.auc import Auc
from gridrun.metrics.trials import Trials


def test_a_large_studys_standard_error_takes_few_scorings_and_is_delongs(monkeypatch):
    y = np.arange(6000) % 2
    margin = np.random.default_rng(0).normal(y)
    trials = Trials(Auc(), Samples(Classes(y)), np.zeros((1, len(y)), np.int32), False)
    summary = trials.summarise(np.column_stack([-margin, margin])[None, None])
    wins = margin[y == 1, None] > margin[y == 0]
    expected = np.sqrt(sum(wins.mean(axis).var(ddof=1) / 3000 for axis in (0, 1)))

    scored, score = [], Auc.score
    monkeypatch.setattr(Auc, "score", lambda *call: scored.append(len(call[-1])) or score(*call))
    assert trials.standard_error(summary) == pytest.approx([expected], rel=0.1)
    assert sum(scored) <= 500
