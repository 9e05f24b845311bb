"""The largest input that is read."""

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
