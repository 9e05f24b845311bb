"""Reading the `#SBATCH` lines of a job script, and those that a user adds."""

import shlex
from argparse import SUPPRESS, ArgumentError, ArgumentParser
from collections.abc import Iterable
from itertools import takewhile

from gridrun.core.errors import InputError

# The directives that gridrun has to know of, with their other spellings.
_KNOWN: dict[str, list[str]] = {
    "array": ["-a"],
    "clusters": ["-M", "--cluster"],
    "job-name": ["-J"],
    "mem": [],
    "mem-per-cpu": [],
    "mem-per-gpu": [],
    "partition": ["-p"],
    "qos": ["-q"],
    "time": ["-t"],
}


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


def read(lines: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The values of the known directives by name, and the lines without them."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name, others in _KNOWN.items():
        parser.add_argument(f"--{name}", *others, dest=name, default=SUPPRESS)
    try:
        parsed = [parser.parse_known_args(words([line])) for line in lines]
    except ArgumentError as error:
        raise InputError(f"Cannot read cluster.directives: {error}.") from error
    known = {name: value for found, _ in parsed for name, value in vars(found).items()}
    return known, [shlex.join(rest) for _, rest in parsed if rest]
