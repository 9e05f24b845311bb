import numpy as np
import pytest
from sklearn import metrics

from gridrun.core.outcome import Classes
from gridrun.grid.metrics import measure


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(24))
def test_metrics_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    n_classes, n_rows = 2 + seed % 3, [1, 3, 8, 40][seed % 4]
    truth, predicted = random.integers(0, n_classes, (2, n_rows))
    scores = random.integers(0, 4, (n_rows, n_classes)) / 4

    present = np.unique(truth)
    ranked = [1] if n_classes == 2 else present
    aucs = [metrics.roc_auc_score(truth == c, scores[:, c]) for c in ranked if len(present) > 1]
    accuracy = metrics.accuracy_score(truth, predicted)
    expected = [
        accuracy,
        metrics.balanced_accuracy_score(truth, predicted),
        1 - accuracy,
        *metrics.precision_recall_fscore_support(truth, predicted, average="macro")[:3],
        metrics.matthews_corrcoef(truth, predicted),
        np.mean(aucs or np.nan),
    ]
    np.testing.assert_allclose(
        measure(Classes(truth), np.arange(n_rows)[None], predicted[None], scores[None])[0],
        expected,
        atol=1e-12,
    )


def test_no_scores_give_no_auc():
    truth = np.array([0, 1, 1])
    result = measure(Classes(truth), np.arange(3)[None], truth[None], np.full((1, 3, 2), np.nan))[0]
    assert result[0] == 1
    assert np.isnan(result[-1])
