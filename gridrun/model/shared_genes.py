"""A configuration run again on the genes that another platform has too."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.analysis.bootstrap import Estimate, bias_corrected
from gridrun.analysis.results import Results
from gridrun.arrays import Indices
from gridrun.classifiers.base import Classifier
from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.data.genes import match_genes
from gridrun.data.sources.file import read_new_samples
from gridrun.grid.sandbox import Sandbox
from gridrun.grid.sealed import Sealed
from gridrun.grid.splits import NEVER_TESTED, Scheme, make_folds
from gridrun.grid.task import Data, Entry, Selection, Task
from gridrun.preprocess.pipeline import Pipeline
from gridrun.selectors.base import AllGenes, Selector


class OnSharedGenes(Results):
    """A data set's results, with fewer genes. Once `rerun`, its predictions are from those."""

    def __init__(self, results: Results, other: Any) -> None:
        """`other` is a file, a DataFrame of samples × genes, what `load` returns, or names."""
        own = results.data["gene"].values.tolist()
        kept = match_genes(own, _gene_names(other, own))[0] >= 0
        if not kept.any():
            raise InputError(f"None of the genes of {results.name} is among those to refit on.")
        vars(self).update(vars(results), data=results.data.isel(gene=np.flatnonzero(kept)))
        vars(self).pop("gene_names", None)

    def out_of_fold(self, variable: str, number: int, n_repeats: int | None = None) -> np.ndarray:
        return self._predictions[variable][:n_repeats]

    def rerun(
        self, pipeline: Pipeline, selector: Selector, size: int, classifier: Classifier
    ) -> None:
        """Cross-validate one configuration on the cube's folds."""
        seed = self.attrs["config"]["seed"]
        expression = self.data["expression"].variable.compute().values
        folds = make_folds(_Stored(test_fold=self.test_fold), self.samples, seed, self.name)
        sent = [Sealed.of(m) if m.has_plugin else m for m in (pipeline, selector, classifier)]
        selecting, classifying = (Entry("to refit", 0, method, False) for method in sent[1:])
        selection = Selection(selecting, None if isinstance(selector, AllGenes) else size, 0)
        data = Data(np.ascontiguousarray(expression, float), self.samples, None, self.names)
        with closing(Sandbox.new()) as sandbox:
            todo = np.ones((len(folds), 1, 1), bool)
            task = Task(sent[0], folds, [selection], [classifying], todo, {}, sandbox)  # type: ignore[arg-type]
            cells, failures = task(data)
        for failure in failures:
            raise InputError(f"On the shared genes, the {failure.culprit} failed: {failure.reason}")
        predicted = np.full(self.test_fold.shape, -1)
        scores = np.full((*predicted.shape, cells.scores.shape[-1]), np.nan)
        for number, (_, repeat, test) in enumerate(folds):
            predicted[repeat, test] = cells.predicted[number, 0, 0, : len(test)]
            scores[repeat, test] = cells.scores[number, 0, 0, : len(test)]
        self._predictions = {"predicted": predicted, "score": scores}

    def estimate(self, number: int, headline: Estimate) -> Estimate:
        """The rerun's, less the optimism of having chosen this configuration on all the genes."""
        trials, sign = self.trials, self.metric.sign
        name, *values = bias_corrected(trials, trials.summarise(self.predictions(number)[None]))
        optimism = sign * max(sign * (self.scores[number] - headline.value), 0)
        return Estimate(name, *np.clip(np.array(values) - optimism, *self.metric.limits).tolist())


@dataclass(frozen=True, kw_only=True)
class _Stored(Scheme):
    test_fold: Any  # as in the cube, where the folds are counted through the repeats

    def assign(self, samples: Samples, seed: int) -> Indices:
        tested = self.test_fold >= 0
        first = self.test_fold.min(axis=1, where=tested, initial=2**30, keepdims=True)
        return np.where(tested, self.test_fold - first, NEVER_TESTED)


def _gene_names(other: Any, known: list[str]) -> list[str]:
    if isinstance(other, str | Path):
        dataset = read_new_samples(other, known)
        measured = ~np.isnan(dataset.expression).all(axis=0)
        symbols = () if dataset.symbols is None else dataset.symbols[measured]
        return [*dataset.genes[measured], *symbols]
    if isinstance(other, pd.DataFrame):
        other = other.columns[other.notna().any()]
    return list(map(str, other["gene"].values if isinstance(other, xr.Dataset) else other))
