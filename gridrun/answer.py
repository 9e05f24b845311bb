"""From a finished grid to its answer: further grids for the controls, the analysis, the report."""

from collections.abc import Callable
from pathlib import Path

from gridrun.grid.plan import Plan
from gridrun.grid.spec import Grid

RunGrid = Callable[[Grid, bool], Plan]  # the flag asks for a progress bar


def write(plan: Plan, output: Path, run_grid: RunGrid, permutations: int, nested: bool) -> str:
    """Write the answer's files beside the cube, and return the answer in words."""
    return ""


def discard(output: Path) -> None:
    """Remove the answer to a cube that is about to be replaced."""
