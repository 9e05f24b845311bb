"""The largest input that is read."""

import resource

import psutil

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
    if unit == "values":
        check_memory(
            8 * count, f"A table of about {count:,.0f} values", "Keep fewer samples or genes"
        )


def check_memory(n_bytes: float, subject: str, remedy: str) -> None:
    """Refuse what needs more than the machine has, or than `ulimit -v` allows."""
    allowed, total = resource.getrlimit(resource.RLIMIT_AS)[0], psutil.virtual_memory().total
    if n_bytes > (most := total if allowed == resource.RLIM_INFINITY else min(allowed, total)):
        raise InputError(
            f"{subject} needs {n_bytes / 1e9:.1f} GB of memory, and there is {most / 1e9:.1f} GB. "
            f"{remedy}, or run with more memory."
        )
