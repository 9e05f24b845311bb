"""The arguments that several commands share."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from gridrun.core.errors import InputError
from gridrun.core.options import add_config_dir


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse_with_plugins(self, argv: list[str]) -> argparse.Namespace:
        """Parse, taking `--config-dir` too, and let the user's options and modules be found."""
        self.add_argument(
            "--config-dir", "-cd", action="append", type=Path, default=[], help="your own options"
        )
        flags = self.parse_intermixed_args(argv)
        for folder in flags.config_dir:
            add_config_dir(folder)
        sys.path.append(str(Path.cwd()))  # as `python -m` does
        return flags
