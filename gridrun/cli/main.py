"""The entry point: picks the command, and imports only that one."""

import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from gridrun.cli.exits import guarded
from gridrun.core.errors import InputError

# Each is a module of this package with `main(argv) -> int`. With no command, a grid is run.
COMMANDS = ("list", "inspect", "status", "report", "panel", "predict", "cache")


def main() -> NoReturn:
    guarded(lambda: _dispatch(sys.argv[1:]))


def _dispatch(argv: list[str]) -> int:
    first = argv[0] if argv else ""
    if first in COMMANDS:
        return import_module(f"gridrun.cli.{first}").main(argv[1:])
    if {"--help", "-h"} & set(argv):
        print(Path(__file__).with_name("help.txt").read_text(encoding="utf-8"), end="")
        return 0
    if first.isalpha():
        near = get_close_matches(first, COMMANDS, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else "See gridrun --help."
        raise InputError(f"{first!r} is neither a command nor a key=value override. {hint}")
    return import_module("gridrun.cli.run").main(argv)
