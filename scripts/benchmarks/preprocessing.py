"""The preprocessing steps beside the same steps in scikit-learn and pandas."""

from functools import partial

import numpy as np
import pandas as pd
import sklearn
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from gridrun.preprocess.pipeline import as_pipeline
from scripts.benchmarks.timing import SHAPES, Race, cpu_seconds, synthetic

SKLEARN, PANDAS = f"scikit-learn {sklearn.__version__}", f"pandas {pd.__version__}"


def pandas_quantile(X):
    ranks = pd.DataFrame(X).rank(axis=1).to_numpy()
    reference = np.sort(X).mean(axis=0)
    return (
        reference[np.floor(ranks - 1).astype(int)] + reference[np.ceil(ranks - 1).astype(int)]
    ) / 2


def pandas_log_cpm(X):
    counts = pd.DataFrame(X, copy=False)
    return np.log2(counts.div(counts.sum(axis=1) / 1e6, axis=0) + 1)


PEERS = {
    "minmax": (SKLEARN, MinMaxScaler().fit_transform),
    "zscore": (SKLEARN, StandardScaler().fit_transform),
    "impute_mean": (SKLEARN, SimpleImputer().fit_transform),
    "impute_knn": (SKLEARN, KNNImputer().fit_transform),
    "filter_variance": (SKLEARN, VarianceThreshold(0.01).fit_transform),
    "log_cpm": (PANDAS, pandas_log_cpm),
    "quantile": (PANDAS, pandas_quantile),
    "rank": (PANDAS, lambda X: pd.DataFrame(X).rank(axis=1, pct=True)),
}


def time_step(name, X):
    """With the copy that the peers make too."""
    pipeline = as_pipeline(name)
    pipeline.fit_apply(X.copy(), len(X))  # compiles
    return cpu_seconds(lambda: pipeline.fit_apply(X.copy(), len(X)), budget=0.2)


def races(shapes=SHAPES):
    for shape in shapes:
        complete = synthetic(*shape)[0]
        with_gaps = np.where(np.random.default_rng(0).random(shape) < 0.01, np.nan, complete)
        for name, (peer, transform) in PEERS.items():
            X = with_gaps if name.startswith("impute") else complete
            theirs = partial(cpu_seconds, partial(transform, X), budget=0.2)
            yield Race(name, shape, 2, partial(time_step, name, X), {peer: theirs})
