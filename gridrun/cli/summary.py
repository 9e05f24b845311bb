"""What the terminal shows before and after a run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gridrun.grid.block import SKIPPED, Block, Study
from gridrun.grid.plan import Plan
from gridrun.store.cells import Status
from gridrun.store.cube import CUBE
from gridrun.workflow.runner import Settings, peak_bytes

_MOST_ROWS = 20  # in one data set's table, before it shows only each selector's best size


def describe_plan(plan: Plan, settings: Settings, in_full: bool) -> str:
    counts = f"{plan.count(Status.DONE):,} cached, {plan.count(Status.PENDING):,} to compute"
    if skipped := plan.count(Status.SKIPPED):
        counts += f", {skipped:,} skipped"
    line = f"{plan.n_cells:,} cells: {counts}"
    if not in_full:
        return line
    grid, workers = plan.grid, settings.cluster.n_workers
    megabytes = peak_bytes(plan, workers, settings.report) / 1e6
    rows = [["dataset", _describe_study(study)] for study in plan.studies]
    rows += [
        ["preprocess", ", ".join(grid.preprocess)],
        ["selector", ", ".join(grid.selectors)],
        [grid.sizes.axis, ", ".join(map(str, grid.sizes.values))],
        ["classifier", ", ".join(grid.classifiers)],
        ["memory", f"about {megabytes:,.0f} MB with {workers} workers"],
    ]
    return f"{table(rows, left=2)}\n{line}"


def describe_results(plan: Plan, output: Path) -> str:
    parts = [_score_table(plan, block) for block in plan.blocks if block.selections]
    if failures := [
        f"{n_cells:,} cells of {dataset} failed in {culprit}: {reason}"
        for (dataset, culprit, reason), n_cells in plan.failures.most_common(10)
    ]:
        parts.append("\n".join(failures))
    return "\n" + "\n\n".join([*parts, f"Cube: {output / CUBE}"])


def table(rows: Sequence[Sequence[str]], left: int) -> str:
    """Aligned columns: the first `left` to the left, and the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(width) if column < left else text.rjust(width)
            for column, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def _describe_study(study: Study) -> str:
    n_samples, n_genes = study.dataset.expression.shape
    shape = f"{n_samples:,} samples, {n_genes:,} genes, {study.dataset.outcome.describe()}"
    return f"{study.label}: {shape}, {len(study.folds):,} folds"


def _score_table(plan: Plan, block: Block) -> str:
    grid, tally = plan.grid, plan.tallies[block]
    means, n_genes, failed = tally.scores, tally.n_genes, block.counts(Status.FAILED) > 0
    merits = np.nan_to_num(grid.metric.sign * means, nan=-np.inf)
    abridged = len(block.selections) > _MOST_ROWS

    rows = [["selector", grid.sizes.axis, "genes", *grid.classifiers]]
    for row, (name, positions) in enumerate(zip(grid.selectors, block.positions, strict=True)):
        selections, firsts = np.unique(positions, return_index=True)
        shown = [(row, size) for size in firsts[selections != SKIPPED]]
        if abridged and shown:
            shown = [max(shown, key=lambda at: merits[at].max())]
        for at in shown:
            scores = [
                f"{mean:.3f}" if not np.isnan(mean) else "failed" if has_failed else "-"
                for mean, has_failed in zip(means[at], failed[at], strict=True)
            ]
            size, genes = str(grid.sizes.values[at[1]]), f"{n_genes[at]:.0f}".replace("nan", "-")
            if block.selections[block.positions[at]].size is None:
                size, genes = "all", str(len(block.study.dataset.genes))
            rows.append([name, size, genes, *scores])

    name = block.study.label + (f", {block.preprocess}" if len(grid.preprocess) > 1 else "")
    over = f" over {n_folds:,} folds" if (n_folds := len(block.study.folds)) > 1 else ""
    best = ", at the best size of each selector" if abridged else ""
    return f"{name}: {grid.metric.title}{over}{best}\n{table(rows, 1)}"
