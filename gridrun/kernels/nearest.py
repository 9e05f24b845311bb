"""Keeping a short list of nearest neighbours."""

from gridrun.arrays import Indices, Vector
from gridrun.kernels.jit import kernel


@kernel
def offer(distances: Vector, rows: Indices, distance: float, row: int) -> None:
    """Put `row` in a list sorted by distance, after its equals. The last entry drops out."""
    place = len(distances) - 1
    while place > 0 and distances[place - 1] > distance:
        distances[place], rows[place] = distances[place - 1], rows[place - 1]
        place -= 1
    distances[place], rows[place] = distance, row
