"""The checks that need further grids: baselines, shuffled labels and nested cross-validation.

Each returns plain values, which are kept beside the cube so that a later report refits nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from gridrun.analysis.bootstrap import TIE, bias_corrected
from gridrun.analysis.choice import recommend
from gridrun.analysis.controls import by_each_metric
from gridrun.analysis.results import Results
from gridrun.arrays import Indices, Vector
from gridrun.classifiers.base import Classifier
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.folds import Splits
from gridrun.data.dataset import Dataset
from gridrun.grid.block import Block, Study
from gridrun.grid.defaults import panel_sizes, recommended
from gridrun.grid.plan import Plan
from gridrun.grid.spec import Grid, Sizes
from gridrun.grid.splits import Scheme, Stratified, make_folds
from gridrun.preprocess.auto import Steps
from gridrun.preprocess.pipeline import Pipeline, as_pipeline
from gridrun.selectors.base import AllGenes, Selector
from gridrun.selectors.filters.random import RandomGenes
from gridrun.selectors.plugin import as_selector

RunGrid = Callable[[Grid, bool], Plan]  # the flag asks for a progress bar

_MOST_FOLDS = 25  # of the baselines and the outer loop, though a repeat is never cut short
_INNER_FOLDS = 5
_BATCH_CELLS, _BATCH_BYTES, _FORESEEN_BYTES = 10_000_000, 500e6, 2e9
_MOST_TRIES = 100
_LARGE = 5_000_000  # values, from which a control deserves a progress bar


class Controls:
    def __init__(self, grid: Grid, study: Study, results: Results, run_grid: RunGrid) -> None:
        self.grid, self.study, self.results, self.run_grid = grid, study, results, run_grid
        self.folds = _first_folds(study)
        self.n_repeats = len(self.folds.test_fold)
        self.trials = study.trials(grid.metric, self.n_repeats)

    def baselines(self) -> dict[str, Any]:
        """The recommended classifier on all genes and on random ones."""
        steps, _, _, classifier = self._recommendation()
        n_genes = max(1, round(recommend(self.results).n_genes))
        table = self.study.dataset.expression
        if n_genes == table.shape[1]:
            return {}
        selectors = {"all_genes": AllGenes(), "random_genes": RandomGenes()}
        # A classifier copies its genes several times, and its time can grow with their square.
        if costly := table.size > _LARGE and table.shape[1] not in self.results.n_genes:
            del selectors["all_genes"]
        found = self._rivals(steps, selectors, n_genes, classifier)
        if costly:
            found["problems"].append(
                "The control with all genes was left out: on a table this large, it can take far "
                "more time and memory than the grid. To run it, add none to the selectors."
            )
        return found

    def recommended_procedure(self) -> dict[str, Any]:
        """What naming no method would have given, unless that is the recommendation already."""
        usual = recommended([self.study.dataset])
        selector, classifier = usual.values()
        chosen = recommend(self.results).configuration
        if all(self.results.spec(a, chosen).get("option") == usual[a]["option"] for a in usual):
            return {}
        selectors = {"recommended_procedure": as_selector(selector)}
        n_genes = panel_sizes([len(self.study.dataset.genes)])[-1]
        return self._rivals(as_pipeline("auto"), selectors, n_genes, as_classifier(classifier))

    def genes_alone(self) -> dict[str, Any]:
        """The recommendation without the covariates, where there are any."""
        if not self.study.dataset.covariates:
            return {}
        steps, selector, size, classifier = self._recommendation()
        return self._rivals(steps, {"genes_alone": selector}, size, classifier, covariates=())

    def recommendation_on(self, dataset: Dataset, cv: Scheme, auto: Steps | None = None) -> Block:
        """The recommended configuration's cells under other splits. `auto` fixes those steps."""
        steps, selector, size, classifier = self._recommendation()
        further = replace(
            self.grid,
            datasets={self.study.label: dataset},
            preprocess={"control": steps.with_auto(auto) if auto and steps.is_auto else steps},
            selectors={"control": selector},
            sizes=Sizes("k", (size,)),
            classifiers={"of the control": classifier},
            cv=cv,
        )
        return self.run_grid(further, False).blocks[0]

    def _recommendation(self) -> tuple[Pipeline, Selector, int, Classifier]:
        grid, chosen = self.grid, recommend(self.results).configuration
        steps = grid.preprocess[chosen.get("preprocess", next(iter(grid.preprocess)))]
        sizes = grid.sizes._replace(values=(chosen[grid.sizes.axis],))
        (size,) = sizes.counts(len(self.study.dataset.genes))
        return (
            steps,
            grid.selectors[chosen["selector"]],
            size,
            grid.classifiers[chosen["classifier"]],
        )

    def _rivals(
        self,
        steps: Pipeline,
        selectors: dict[str, Selector],
        n_genes: int,
        classifier: Classifier,
        **changes: Any,
    ) -> dict[str, Any]:
        """Each selector's score beside the recommendation's, on the first repeats."""
        grid, dataset = self.grid, self.study.dataset
        repeats: dict[str, Any] = {"repeats": self.n_repeats} if hasattr(grid.cv, "repeats") else {}
        further = replace(
            grid,
            datasets={self.study.label: replace(dataset, **changes) if changes else dataset},
            preprocess={"control": steps},
            selectors=selectors,
            sizes=Sizes("k", (n_genes,)),
            classifiers={"of the control": classifier},
            cv=replace(grid.cv, **repeats),
        )
        plan = self.run_grid(further, self.study.dataset.expression.size > _LARGE)
        (block,) = plan.blocks

        found: dict[str, Any] = {"problems": []}
        scores = _scores(plan, block.study)
        for name, score, (at,) in zip(selectors, scores, block.positions, strict=True):
            if np.isnan(score):
                found["problems"].append(f"The control with {name.replace('_', ' ')} failed.")
                continue
            found[name] = {
                "n_genes": block.selections[at].size or len(self.study.dataset.genes),
                "n_folds": len(self.folds),
                **by_each_metric(
                    self.results,
                    self.n_repeats,
                    partial(block.predictions, selection=at),
                    name == "genes_alone",
                ),
            }
        return found

    def permutation_test(self, n_permutations: int) -> dict[str, Any]:
        """How often the whole grid, run on shuffled labels, finds as good a best cell."""
        shuffles = _shuffles(self.grid, self.study, n_permutations)
        null = [float(np.nanmax(merits)) for merits in self._run(self.grid, shuffles)]
        observed = self.results.merits[self.results.best]
        p = (1 + sum(score >= observed - TIE for score in null)) / (1 + len(null))
        return {
            "permutation": {"p": float(p), "best_scores": [self.grid.metric.sign * m for m in null]}
        }

    def nested(self) -> dict[str, Any]:
        """Choose within each fold's training rows. The cube has what the choice then predicts."""
        results, candidates = self.results, self.results.candidates
        inner, parts = _inner(self.grid, self.study)
        predicted = np.zeros_like(results.predictions(results.best, self.n_repeats))
        for fold, merits in zip(self.folds, self._run(inner, parts), strict=True):
            chosen = results.predictions(candidates[np.nanargmax(merits)], self.n_repeats)
            predicted[fold.repeat, fold.test] = chosen[fold.repeat, fold.test]
        estimate = bias_corrected(self.trials, self.trials.summarise(predicted[None]))
        return {"nested": estimate._asdict() | {"n_folds": len(self.folds)}}

    def _run(self, grid: Grid, datasets: Iterator[Dataset]) -> Iterator[Vector]:
        """The candidates' signed scores on each data set."""
        for further in _batched(grid, self.study, datasets):
            plan = self.run_grid(further, True)
            for study in plan.studies:
                scores = _scores(plan, study)[self.results.candidates]
                if np.isnan(scores).all():
                    raise InputError(f"No configuration finished every fold of {study.label}.")
                yield grid.metric.sign * scores


def foreseen(plan: Plan, permutations: int, nested: bool) -> list[Block]:
    """The blocks of these two controls, which depend on no result. Too large a rest is left out."""
    blocks, tables = list[Block](), dict[int, int]()
    for study in plan.studies:
        wanted = [(plan.grid, _shuffles(plan.grid, study, permutations))]
        for grid, datasets in wanted + ([_inner(plan.grid, study)] if nested else []):
            with suppress(InputError):  # the control itself will say why
                for further in _batched(grid, study, datasets):
                    tables |= {
                        id(d.expression): d.expression.nbytes for d in further.datasets.values()
                    }
                    if sum(tables.values()) > _FORESEEN_BYTES:
                        return blocks
                    blocks += Plan(further, plan.cache).blocks
    return blocks


def _first_folds(study: Study) -> Splits:
    return study.folds.of_repeats(slice(max(1, _MOST_FOLDS * study.n_repeats // len(study.folds))))


def _batched(grid: Grid, study: Study, datasets: Iterator[Dataset]) -> Iterator[Grid]:
    """The grid on these variants of a study. As many share one as memory allows."""
    axes = grid.preprocess, grid.selectors, grid.sizes.values, grid.classifiers, study.folds
    n_cells, n_bytes = prod(map(len, axes)), study.dataset.expression.nbytes
    size = max(1, int(min(_BATCH_CELLS / n_cells, _BATCH_BYTES / n_bytes)))
    while batch := list(islice(datasets, size)):
        named = {f"{study.label} ({n + 1})": dataset for n, dataset in enumerate(batch)}
        yield replace(grid, datasets=named)


def _shuffles(grid: Grid, study: Study, count: int) -> Iterator[Dataset]:
    """Shuffles that the cv scheme can split, as it could the true labels."""
    dataset, random = study.dataset, np.random.default_rng([grid.seed, study.digest])

    def shuffled() -> Dataset:
        for _ in range(_MOST_TRIES):
            samples = study.data.samples.shuffled(random)
            with suppress(InputError):
                make_folds(grid.cv, samples, grid.seed, dataset.name)
                labels = samples.outcome.labels
                return replace(dataset, labels=labels, sheet=dataset.covariate_fields)
        raise InputError("Shuffled labels leave a class out of some fold: use cv=stratified.")

    return (shuffled() for _ in range(count))


def _inner(grid: Grid, study: Study) -> tuple[Grid, Iterator[Dataset]]:
    """The inner loop of nested cross-validation, and each outer fold's training rows."""
    folds, units = _first_folds(study), study.data.samples.units
    n_units = min(len(np.unique(np.delete(units, fold.test))) for fold in folds)
    inner = replace(grid, cv=Stratified(folds=max(2, min(_INNER_FOLDS, n_units))))
    return inner, (_without(study.dataset, fold.test, fold.repeat) for fold in folds)


def _without(dataset: Dataset, test: Indices, repeat: int) -> Dataset:
    expression = dataset.expression if dataset.redraw is None else dataset.redraw(repeat)
    kept = np.isin(np.arange(len(expression)), test, invert=True)
    name = f"the training part of {dataset.name}"
    sheet = dataset.covariate_fields
    return replace(dataset, name=name, expression=expression, sheet=sheet).take(kept)


def _scores(plan: Plan, study: Study) -> Vector:
    """What `Results.scores` would hold, were this plan written as a cube."""
    return np.ravel([tally.scores for b, tally in plan.tallies.items() if b.study is study])
