"""A data set's standardised values, for describing genes. No score depends on this."""

from itertools import takewhile
from typing import Any

import numpy as np

from gridrun.analysis.results import Results
from gridrun.arrays import Indices, Matrix
from gridrun.covariates.encoding import Encoding
from gridrun.preprocess.pipeline import Pipeline, as_pipeline

_BLOCK = 2**22  # values


def standardised(results: Results, number: int) -> tuple[Matrix, Indices]:
    """Values and labels after a configuration's preprocessing, with each gene as z-scores.

    Raw counts would mostly show how deeply each sample was sequenced. An external cohort is left
    out, since it may be on another scale. What any covariates explain is taken out.
    """
    X, pipeline = results.training_expression(), own_pipeline(results, number)
    samples = results.samples.take(results.training_rows)
    (pipeline.filling_gaps() if np.isnan(X).any() else pipeline).fit_apply(X, len(X), samples)

    X -= X.mean(axis=0)
    if (covariates := samples.covariates) is not None:
        columns = Encoding.of(covariates).apply(covariates)
        for block in gene_blocks(X, np.flatnonzero(np.ptp(X, axis=0))):
            X[:, block] -= columns @ (columns.T @ X[:, block] / len(X))
    varies = np.ptp(X, axis=0) > 0
    X /= np.where(varies, np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)), np.inf)
    return X, results.y[results.training_rows]


def own_pipeline(results: Results, number: int) -> Pipeline:
    """A configuration's steps up to any plug-in: reading a cube must run no code that it names."""
    specs = results.spec("preprocess", results.configuration(number))
    return as_pipeline(list(takewhile(_is_own, specs if isinstance(specs, list) else [specs])))


def gene_blocks(Z: Matrix, columns: Indices) -> list[Indices]:
    """`columns` in parts that are small enough to copy, however large `Z` is."""
    return np.array_split(columns, 1 + len(Z) * len(columns) // _BLOCK)


def _is_own(spec: Any) -> bool:
    return "option" in spec and "_target_" not in str(spec)
