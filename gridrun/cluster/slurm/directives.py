"""Reading the `#SBATCH` lines of a job script, and those that a user adds."""

import shlex
from collections.abc import Iterable
from itertools import takewhile

from gridrun.core.errors import InputError


def header(script: str) -> list[str]:
    """The directives of a script that gridrun wrote."""
    lines = takewhile(lambda line: line.startswith("#SBATCH "), script.split("\n")[1:])
    return [line.removeprefix("#SBATCH ") for line in lines]


def words(lines: Iterable[str]) -> list[str]:
    """Directives as arguments of sbatch."""
    try:
        return [word for line in lines for word in shlex.split(line, comments=True)]
    except ValueError as error:
        raise InputError(f"Cannot read cluster.directives: {error}.") from error
