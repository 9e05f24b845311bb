"""From a finished grid to its answer: further grids for the controls, the analysis, the report."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridrun.core.errors import InputError
from gridrun.grid.output import check_own, grid_id
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import reason
from gridrun.report.files import remove_files
from gridrun.store.cube import read_attrs

if TYPE_CHECKING:
    from gridrun.analysis.results import Results
    from gridrun.workflow.controls import RunGrid

log = logging.getLogger(__name__)


def write(plan: Plan, output: Path, run_grid: "RunGrid", permutations: int, nested: bool) -> str:
    """Write the answer's files beside the cube, and return the answer in words."""
    from gridrun.analysis.results import Cube
    from gridrun.report.writing import write_report

    try:
        cube, own = Cube(output), grid_id(plan)
        check_own(output, cube.root.attrs, own)
        controls = {
            name: _controls(plan, run_grid, permutations, nested, cube.results(name))
            for name in cube.names
        }
        check_own(output, read_attrs(output), own)  # the controls may have taken hours
        return write_report(output, controls)
    except Exception as error:  # the caller must still get the cube
        log.error(
            "The report failed (%s). The cube is safe: try `gridrun report %s`.",
            reason(error),
            output,
        )
        return ""


def discard(output: Path) -> None:
    """Remove the answer to a cube that has been replaced."""
    remove_files(output)


def _controls(
    plan: Plan, run_grid: "RunGrid", permutations: int, nested: bool, results: "Results"
) -> dict[str, Any]:
    from gridrun.workflow.controls import Controls

    if not results.complete.any():
        return {}
    study = next(study for study in plan.studies if study.label == results.name)
    controls = Controls(plan.grid, study, results, run_grid)
    checks: dict[str, Callable[[], dict[str, Any]]] = {}
    if not results.is_control[results.best]:
        checks["The controls"] = controls.baselines
        checks["The recommended procedure"] = controls.recommended_procedure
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
