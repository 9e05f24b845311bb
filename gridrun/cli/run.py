"""`gridrun [overrides]`: run a grid."""

import argparse
import re
import shlex
import sys
from pathlib import Path

import yaml

import gridrun
from gridrun.cli.arguments import Parser
from gridrun.cli.main import EXIT_FAILED
from gridrun.errors import unknown
from gridrun.method import check
from gridrun.options import CONF, instantiate


def main(argv: list[str]) -> int:
    flags = _parser().parse_with_plugins(argv)
    if flags.help:
        print((Path(__file__).parent / "help.txt").read_text(encoding="utf-8"), end="")
        return 0
    if flags.hydra_help or flags.info or flags.cfg in ("hydra", "all"):
        return _ask_hydra()
    return _run(flags, argv)


def _parser() -> Parser:
    parser = Parser(prog="gridrun", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--version", action="version", version=gridrun.__version__)
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.add_argument("--hydra-help", action="store_true")
    # Every command is one grid, and --cfg always resolves, so these change nothing.
    parser.add_argument("--multirun", "-m", "--run", "-r", "--resolve", action="store_true")
    return parser


def _ask_hydra() -> int:
    import hydra

    # Hydra shows one point of a sweep, so swept keys keep their defaults.
    sys.argv[1:] = [
        word for word in sys.argv[1:] if not re.search(r"^-m$|^--multirun$|=.*[,(]", word)
    ]
    hydra.main(str(CONF), "config", version_base="1.3")(lambda config: None)()
    return 0


def _run(flags: argparse.Namespace, argv: list[str]) -> int:
    from gridrun.cli.summary import describe_plan, describe_results
    from gridrun.cli.sweeper import Sweeper
    from gridrun.runner import (
        Settings,
        announcing_compilation,
        conclude,
        execute,
        make_plan,
        needs_submitting,
        new_sandbox,
    )

    sweeper = Sweeper(flags.overrides, flags.config_name)
    request = sweeper.request()
    keys = ("output", "cache", "report", "permutations", "nested", "timeout", "dry_run")
    plain = {key: sweeper.value(key) for key in keys}
    if flags.cfg:
        config = request.config() | {"cluster": sweeper.only("cluster")} | plain
        if flags.package and flags.package not in config:
            raise unknown("package", flags.package, config)
        print(yaml.safe_dump(config.get(flags.package, config), sort_keys=False), end="")
        return 0

    check("dry_run", plain["dry_run"], bool)
    check("cache", plain["cache"], str)
    settings = Settings(
        cluster=instantiate(sweeper.only("cluster")),
        output=Path(str(plain["output"])).expanduser() if plain["output"] else None,
        cache=Path(plain["cache"]).expanduser(),
        report=plain["report"],
        permutations=plain["permutations"],
        nested=plain["nested"],
        timeout=plain["timeout"],
        command=shlex.join(["gridrun", *argv]),
    )
    with announcing_compilation():
        plan = make_plan(request, settings)
        print(describe_plan(plan, settings, in_full=plain["dry_run"]), flush=True)
        if plain["dry_run"]:
            if preview := settings.cluster.preview(plan, new_sandbox(settings)):
                print(f"\n{preview}")
            return 0
        if needs_submitting(plan, settings):
            from gridrun.cli.submit import submit_grid

            return submit_grid(plan, settings)
        with execute(plan, settings, progress=True) as output:
            print(describe_results(plan, output), flush=True)
            if answer := conclude(plan, settings, output):
                print(f"\n{answer}")
    return EXIT_FAILED if plan.failures or (settings.report and not answer) else 0
