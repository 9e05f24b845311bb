"""Which genes were selected, how reliably, and what they look like in the data."""

import numpy as np
import pandas as pd

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.expression import gene_blocks, standardised
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.analysis.significance import FALSE_DISCOVERY_RATE, q_values
from gridrun.analysis.statistics import jaccard, nogueira_of_counts
from gridrun.arrays import Indices, Matrix, Vector

_STAND_IN_CORRELATION = 0.7
_MOST_STAND_INS = 3
_GENES_WITH_STAND_INS = 200
_OVERLAP_FOLDS = 25


def genes(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return the genes that some fold selected, most frequent first, then other reliable ones.

    The index is the gene's column. `reliable` is a `q_value` of at most 0.1, among all the genes.
    `effect` is the gap, in within-class standard deviations, between the most distinct class and
    the rest; survival or a number is cut into halves for it. `stand_ins` are correlated genes off
    the panel.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = results_of(source, dataset, metric)
    number = chosen_number(results, configuration)
    return gene_table(results, number, *standardised(results, number))


def reliability(results: Results, Z: Matrix) -> pd.DataFrame:
    """`q_value` and `reliable` for every column of `Z`, which is from `standardised`."""
    q = q_values(Z, results.samples.take(results.training_rows))
    return pd.DataFrame({"q_value": q, "reliable": q <= FALSE_DISCOVERY_RATE})


def gene_table(results: Results, number: int, X: Matrix, y: Indices) -> pd.DataFrame:
    counts, ranks, _ = picks(results, *results.position(number)[:2])
    mean_rank, tests = ranks / np.where(counts, counts, np.nan), reliability(results, X)
    order = np.lexsort((np.where(counts, mean_rank, tests["q_value"]), -counts))
    columns = order[(tests["reliable"].to_numpy() | (counts > 0))[order]]

    effects = (_effects(X[:, block], y) for block in gene_blocks(X, columns))
    standing_out, effect = map(np.concatenate, zip(*effects, strict=True))
    in_panel = (np.arange(len(columns)) < round(results.n_genes[number])) & (counts[columns] > 0)
    stand_ins = _stand_ins(X, columns[in_panel], results.gene_names)
    table = {
        "gene": results.data["gene"].values[columns].tolist(),
        "name": results.gene_names[columns].tolist(),
        "frequency": counts[columns] / results.n_folds,
        "mean_rank": mean_rank[columns],
        "in_panel": in_panel,
        "direction": np.array(["lower", "level", "higher"])[np.sign(effect).astype(int) + 1],
        "in_class": [results.outcome.coarse_names[label] for label in standing_out],
        "effect": effect,
        "stand_ins": stand_ins + [""] * (len(columns) - len(stand_ins)),
    }
    return pd.DataFrame(table, pd.Index(columns, name="column")).join(tests)


def picks(results: Results, arm: int, size: int) -> tuple[Indices, Vector, Indices]:
    """For each gene, the folds that selected it and the sum of its ranks; and the first folds."""
    n_genes, first = results.data.sizes["gene"], list[Indices]()
    counts, ranks = np.zeros(n_genes, np.int64), np.zeros(n_genes)
    for selected in results.selected(arm, size):
        first.extend(selected[: _OVERLAP_FOLDS - len(first)].copy())
        kept = selected[selected >= 0]
        counts += np.bincount(kept, minlength=n_genes)
        ranks += np.bincount(kept, np.nonzero(selected >= 0)[1] + 1.0, n_genes)
    return counts, ranks, np.array(first)


def _effects(X: Matrix, y: Indices) -> tuple[Indices, np.ndarray]:
    members = np.eye(y.max() + 1)[y]
    sizes, sums = members.sum(axis=0)[:, None], members.T @ X
    means = sums / sizes
    spread = np.sqrt(((X - means[y]) ** 2).sum(axis=0) / max(len(y) - len(sizes), 1))
    gaps = means - (sums.sum(axis=0) - sums) / (len(y) - sizes)
    standing_out = abs(gaps).argmax(axis=0) if len(sizes) > 2 else np.ones(X.shape[1], np.int64)
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = gaps[standing_out, np.arange(X.shape[1])] / spread
    return standing_out, np.where(np.isnan(effect), 0, effect)


def _stand_ins(X: Matrix, panel: Indices, names: np.ndarray) -> list[str]:
    correlations = X[:, panel[:_GENES_WITH_STAND_INS]].T @ X / len(X)
    correlations[:, panel] = 0
    texts = []
    for row in correlations:
        close = np.flatnonzero(abs(row) >= _STAND_IN_CORRELATION)
        close = close[np.argsort(-abs(row[close]), kind="stable")[:_MOST_STAND_INS]]
        texts.append(", ".join(f"{names[gene]} ({row[gene]:.2f})" for gene in close))
    return texts


def stability(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.Series:
    """Return each selector's Nogueira index, at the configuration's size.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    return agreement(results_of(source, dataset, metric), configuration)[0]


def overlap(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return selectors × selectors: their genes' mean Jaccard index, at the configuration's size.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    return agreement(results_of(source, dataset, metric), configuration)[1]


def agreement(
    results: Results, configuration: Configuration | None
) -> tuple[pd.Series, pd.DataFrame]:
    """Stability and overlap, from one reading of the selections."""
    _, size, _ = results.position(chosen_number(results, configuration))
    n_genes = results.data.sizes["gene"]
    indices, first_folds = {}, []
    has_results = results.complete.reshape(results.shape)[:, size].any(axis=1)
    for arm in np.flatnonzero(has_results).tolist():
        counts, _, first = picks(results, arm, size)
        if counts.any():
            indices[results.arms[arm]] = nogueira_of_counts(counts, results.n_folds)
            first_folds.append(first)
    shared = jaccard(np.array(first_folds), n_genes) if indices else None
    names = list(indices)
    return pd.Series(indices, name="stability", dtype=float), pd.DataFrame(shared, names, names)
