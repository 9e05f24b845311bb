"""`gridrun cache [DIR]`: the cache's size, and pruning."""

from collections.abc import Sequence
from pathlib import Path

from gridrun.cli.arguments import Parser
from gridrun.core.errors import InputError
from gridrun.core.method import NonNegative, check
from gridrun.store.cache import Cache, Part

_DAY = 86400


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun cache", description="Show the cache's size, or prune it.")
    parser.add_argument("folder", type=Path, metavar="DIR", nargs="?", default="results/.cache")
    parser.add_argument("--prune", action="store_true", help="remove the parts no longer in use")
    parser.add_argument(
        "--days", type=float, default=30, help="days unused, by default 30; 0 means all"
    )
    flags = parser.parse_args(argv)
    check("--days", flags.days, NonNegative)
    if not flags.folder.is_dir():
        raise InputError(f"There is no cache at {flags.folder}: give the folder that cache= named.")

    cache = Cache(flags.folder)
    if flags.prune:
        print(f"Removed {_amount(cache.prune(flags.days * _DAY))}.")
    parts = list(cache.parts())
    print(f"{flags.folder}: {_amount(parts)}")
    if not flags.prune and (idle := [part for part in parts if part.idle >= flags.days * _DAY]):
        print(f"Unused for {flags.days:g} days, which --prune removes: {_amount(idle)}")
    return 0


def _amount(parts: Sequence[Part]) -> str:
    return f"{sum(part.size for part in parts) / 1e6:,.1f} MB in {len(parts):,} parts"
