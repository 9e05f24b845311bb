"""From a finished grid to its answer: further grids for the controls, the analysis, the report."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gridrun.analysis.results import Cube, Results
from gridrun.core.errors import InputError, command_on
from gridrun.core.outcome import Survival
from gridrun.grid.output import check_own, grid_id
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox, reason
from gridrun.store.cube import read_attrs
from gridrun.workflow.cohorts import CohortControls
from gridrun.workflow.controls import Controls, RunGrid
from gridrun.workflow.learning import learning_curve
from gridrun.workflow.log_rank import shuffled_log_ranks

log = logging.getLogger(__name__)


def write(
    plan: Plan,
    output: Path,
    run_grid: RunGrid,
    sandbox: Sandbox,
    permutations: int,
    nested: bool,
    curve: bool,
) -> str:
    """Write the answer's files beside the cube, and return the answer in words."""
    from gridrun.report.writing import write_report  # loads matplotlib

    try:
        cube, own = Cube(output), grid_id(plan)
        check_own(output, cube.root.attrs, own)
        run_controls = partial(_controls, plan, run_grid, sandbox, permutations, nested, curve)
        controls = {name: run_controls(cube.results(name)) for name in cube.names}
        check_own(output, read_attrs(output), own)  # the controls may have taken hours
        return write_report(output, controls)
    except Exception as error:  # the caller must still get the cube
        advice = f"The cube is safe: try `{command_on('report', output)}`."
        log.error("The report failed (%s). %s", reason(error), advice)
        return ""


def _controls(
    plan: Plan,
    run_grid: RunGrid,
    sandbox: Sandbox,
    permutations: int,
    nested: bool,
    curve: bool,
    results: Results,
) -> dict[str, Any]:
    if not results.complete.any():
        return {}
    study = next(study for study in plan.studies if study.label == results.name)
    controls = Controls(plan.grid, study, results, run_grid)
    checks: dict[str, Callable[[], dict[str, Any]]] = {}
    if not results.is_control[results.best]:
        checks["The controls"] = controls.baselines
        checks["The recommended procedure"] = controls.recommended_procedure
        checks["The genes alone"] = controls.genes_alone
        checks["The training cohort’s cut-offs"] = controls.training_scores
        if study.dataset.cohort is not None:
            across = CohortControls(plan.grid, study, results, run_grid)
            checks |= {"Training on one cohort": across.transfer, "Gene pairs": across.gene_pairs}
    if plan.grid.outcome is Survival:
        log_rank = partial(shuffled_log_ranks, plan, results, sandbox, permutations)
        checks["The log-rank test"] = log_rank
    if curve:
        checks["The learning curve"] = partial(learning_curve, controls)
    if permutations:
        checks["The permutation test"] = partial(controls.permutation_test, permutations)
    if nested:
        checks["Nested cross-validation"] = controls.nested
    found: dict[str, Any] = {}
    problems = []
    for name, check in checks.items():
        try:
            found |= check()
            problems += found.pop("problems", [])
        except InputError as error:
            problems.append(f"{name} could not be run. {error}")
    return found | ({"problems": problems} if problems else {})
