"""The objective by which every solver of the elastic net is judged."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

L1_RATIO = 0.5


def objectives(path, Z, y, weights, penalties):
    """At each penalty, from the intercepts and the logits × genes coefficients that `path` has."""
    values = []
    for (intercepts, coefficients), penalty in zip(path, penalties, strict=True):
        sparse = csr_array(coefficients)
        genes, used = np.unique(sparse.indices), sparse.data
        logits = Z[:, genes] @ sparse[:, genes].toarray().T + intercepts
        logits = np.pad(logits, [(0, 0), (int(logits.shape[1] == 1), 0)])
        loss = -weights @ log_softmax(logits, axis=1)[np.arange(len(y)), y]
        cost = L1_RATIO * np.abs(used).sum() + (1 - L1_RATIO) / 2 * used @ used
        values.append(loss + penalty * cost)
    return np.array(values)
