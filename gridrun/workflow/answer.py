"""From a finished grid to its answer: further grids for the controls, the analysis, the report."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gridrun.analysis.results import Address, Cube
from gridrun.cluster.base import Workers
from gridrun.cluster.local import Threads, is_long
from gridrun.core.errors import InputError, command_on
from gridrun.core.outcome import Survival
from gridrun.grid.block import Study
from gridrun.grid.chores import MOST_BYTES_SENT, in_batches
from gridrun.grid.output import check_own, grid_id
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox, reason
from gridrun.grid.spec import Grid
from gridrun.store.cube import read_attrs
from gridrun.workflow.cohorts import CohortControls
from gridrun.workflow.computing import scored
from gridrun.workflow.controls import Controls
from gridrun.workflow.cut_offs import training_scores
from gridrun.workflow.learning import learning_curve
from gridrun.workflow.log_rank import shuffled_log_ranks

log = logging.getLogger(__name__)

Found = dict[str, Any]
_MANY = 6  # data sets, from which a worker takes a data set's controls and not a control's folds
_CONTROLS_SECONDS = 0.35
_REPORTER_BYTES = 400e6  # of a child that writes chapters


class Asked(NamedTuple):
    """The controls that run only on request."""

    permutations: int = 0
    nested: bool = False
    learning_curve: bool = False


def write(plan: Plan, output: Path, workers: Workers, asked: Asked, progress: bool) -> str:
    """Write the answer's files beside the cube, and return the answer in words."""
    from gridrun.report.writing import write_report  # loads matplotlib

    def share(studies: Sequence[Study]) -> Callable[[], dict[str, Found]]:
        some = plan.of_blocks([block for block in plan.blocks if block.study in studies])
        return partial(_all_controls, some, cube.address)

    try:
        cube, own, grid = Cube(output), grid_id(plan), plan.grid
        check_own(output, cube.root.attrs, own)
        small = _has_small_tables(plan)
        methods = *grid.preprocess.values(), *grid.selectors.values(), *grid.classifiers.values()
        slow = any(asked) or any(method.has_plugin for method in methods)
        if len(plan.studies) >= _MANY and small and not slow:
            batches = in_batches(workers, plan.studies, share, _CONTROLS_SECONDS)
            controls = {name: found for batch in batches for name, found in batch.items()}
        else:
            run = partial(_controls, plan, cube, workers, asked, progress)
            controls = {study.label: run(study) for study in plan.studies}
        check_own(output, read_attrs(output), own)  # the controls may have taken hours
        return write_report(output, controls, crew=workers if small else None)
    except Exception as error:  # the caller must still get the cube
        advice = f"The cube is safe: try `{command_on('report', output)}`."
        log.error("The report failed (%s). %s", reason(error), advice)
        return ""


def bytes_in_reporters(plan: Plan, n_workers: int) -> float:
    """Roughly what child processes add to the memory of a local run's report."""
    if (n := len(plan.studies)) == 1 or not _has_small_tables(plan):
        return 0
    from gridrun.report import chapters  # loads matplotlib

    seconds = chapters.seconds_for(n, n * (n <= chapters.MOST_DRAWN))
    each = _REPORTER_BYTES + max(study.data.expression.nbytes for study in plan.studies)
    return is_long(seconds, n_workers) * (min(n_workers, n) - 1) * each


def _has_small_tables(plan: Plan) -> bool:
    return all(study.data.expression.nbytes < MOST_BYTES_SENT for study in plan.studies)


def _all_controls(plan: Plan, address: Address) -> dict[str, Found]:
    """A chore: the usual controls of some data sets, in one thread."""
    with closing(Sandbox.new()) as sandbox:
        run = partial(_controls, plan, address.open(), Threads(1, sandbox), Asked(), False)
        return {study.label: run(study) for study in plan.studies}


def _controls(
    plan: Plan, cube: Cube, workers: Workers, asked: Asked, progress: bool, study: Study
) -> Found:
    def run_grid(grid: Grid, slow: bool) -> Plan:
        return scored(Plan(grid, plan.cache), workers, progress and slow)

    if not (results := cube.results(study.label)).complete.any():
        return {}
    controls = Controls(plan.grid, study, results, run_grid)
    checks: dict[str, Callable[[], Found]] = {}
    if not results.is_control[results.best]:
        checks["The controls"] = controls.baselines
        checks["The recommended procedure"] = controls.recommended_procedure
        checks["The genes alone"] = controls.genes_alone
        checks["The cut-offs"] = partial(training_scores, controls)
        if study.dataset.cohort is not None:
            across = CohortControls(plan.grid, study, results, run_grid)
            checks |= {"Training on one cohort": across.transfer, "Gene pairs": across.gene_pairs}
    if plan.grid.outcome is Survival:
        log_rank = partial(shuffled_log_ranks, plan, results, workers, asked.permutations)
        checks["The log-rank test"] = log_rank
    if asked.learning_curve:
        checks["The learning curve"] = partial(learning_curve, controls)
    if asked.permutations:
        checks["The permutation test"] = partial(controls.permutation_test, asked.permutations)
    if asked.nested:
        checks["Nested cross-validation"] = controls.nested
    found: Found = {}
    problems = []
    for name, check in checks.items():
        try:
            found |= check()
            problems += found.pop("problems", [])
        except InputError as error:
            problems.append(f"{name} could not be run. {error}")
    return found | ({"problems": problems} if problems else {})
