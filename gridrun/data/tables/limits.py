"""The largest input that is read."""

import numpy as np

from gridrun.arrays import Matrix, Strings
from gridrun.core.errors import InputError

MAX_VALUES = 1_000_000_000  # 8 GB as a matrix
MAX_WORDS = 50_000_000  # cells of text, each of which becomes a Python string
MAX_CHARACTERS = 25 * MAX_VALUES
MAX_LINE = 25_000_000
MAX_MAGNITUDE = 1e15  # sums of squares must fit in single precision; a larger value is a code


def check_size(count: float, limit: int = MAX_VALUES, unit: str = "values") -> None:
    if count > limit:
        raise InputError(
            f"The table is too large: about {count:,.0f} {unit}, and the limit is {limit:,}. "
            "Keep fewer samples or genes."
        )


def check_magnitudes(expression: Matrix, samples: Strings, genes: Strings) -> None:
    lowest, highest = np.fmin.reduce(expression, None), np.fmax.reduce(expression, None)
    if max(-lowest, highest) > MAX_MAGNITUDE:
        sample, gene = np.argwhere(np.abs(expression) > MAX_MAGNITUDE)[0]
        value = expression[sample, gene]
        fault = "infinite" if np.isinf(value) else f"{value:g}, and the limit is ±{MAX_MAGNITUDE:g}"
        raise InputError(
            f"The value of gene {genes[gene]!r} in sample {samples[sample]!r} is {fault}. "
            "Correct it, or leave it empty."
        )
