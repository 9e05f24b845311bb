"""`gridrun [overrides]`: run a grid."""

import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from omegaconf import OmegaConf

import gridrun
from gridrun.cli.arguments import Parser
from gridrun.cli.exits import EXIT_FAILED
from gridrun.cli.overrides import escaped
from gridrun.cli.summary import describe_plan, describe_results
from gridrun.cli.sweeper import AXES, METHODS, Sweeper
from gridrun.cluster.slurm.job_array import SlurmArray
from gridrun.core.errors import command_on, unknown
from gridrun.core.method import check
from gridrun.core.options import CONF, add_config_dir, instantiate
from gridrun.grid.plan import Plan
from gridrun.grid.sandbox import Sandbox
from gridrun.store.cube import read_attrs
from gridrun.workflow import runner
from gridrun.workflow.submission import Submission, submit, waiting

_SETTINGS = ("report", "permutations", "nested", "learning_curve", "timeout")
_PLAIN_KEYS = ("output", "cache", *_SETTINGS, "dry_run")


def main(argv: list[str]) -> int:
    flags = _parser().parse_with_plugins(argv)
    if flags.hydra_help or flags.info:
        # Hydra shows one point of a sweep, so swept keys keep their defaults.
        sys.argv[1:] = [word for word in argv if not re.search(r"^-m$|^--multirun$|=.*[,(]", word)]
        hydra.main(str(CONF), "config", version_base="1.3")(lambda config: None)()
        return 0
    if flags.config_path:
        add_config_dir(flags.config_path)
    config_name = flags.config_name or (flags.config_path and "config")
    sweeper = Sweeper(flags.overrides, config_name, flags.multirun)
    request = sweeper.request()
    how = {key: sweeper.value(key) for key in _PLAIN_KEYS}
    how["cluster"] = sweeper.only("cluster")
    if flags.cfg:
        config = {} if flags.cfg == "job" else {"hydra": sweeper.hydra}
        config |= {} if flags.cfg == "hydra" else escaped(request.config() | how)
        for key in flags.package.split(".") if flags.package else ():
            if not isinstance(config, dict) or key not in config:
                raise unknown("package", key, config if isinstance(config, dict) else ())
            config = config[key]
        print(OmegaConf.to_yaml(config) if isinstance(config, dict) else f"{config}\n", end="")
        return 0

    check("dry_run", how["dry_run"], bool)
    check("cache", how["cache"], str)
    settings = runner.Settings(
        cluster=instantiate(how["cluster"]),
        output=Path(str(how["output"])).expanduser() if how["output"] else None,
        cache=Path(how["cache"]).expanduser(),
        **{key: how[key] for key in _SETTINGS},
        command=shlex.join(["gridrun", *argv]),
    )
    with runner.announcing_compilation():
        plan = runner.make_plan(request, settings)
        print(describe_plan(plan, settings, in_full=how["dry_run"]), flush=True)
        if how["dry_run"]:
            work = runner.all_work(plan, settings)
            if preview := settings.cluster.preview(work, Sandbox.new(settings.timeout)):
                print(f"\n{preview}")
            return 0
        record = partial(_record, plan, how, sweeper)
        if runner.needs_submitting(plan, settings):
            return _submit(plan, settings, record)
        with runner.execute(plan, settings, progress=True) as (output, workers):
            record(output)  # only now, as a run that is refused or stopped leaves the earlier cube
            print(describe_results(plan, output), flush=True)
            if answer := runner.conclude(plan, settings, output, workers):
                print(f"\n{answer}")
    return EXIT_FAILED if plan.failures or (settings.report and not answer) else 0


def _submit(plan: Plan, settings: runner.Settings, record: Callable[[Path], None]) -> int:
    submission = submit(plan, settings)
    if submission.fresh:
        record(submission.journal.output)
    if not cast(SlurmArray, settings.cluster).wait:
        print(_describe(submission))
        return 0
    with waiting(submission) as journal:
        print(_describe(submission), flush=True)
    for log in journal.folder.glob("assemble.log"):
        print(log.read_text(errors="replace"), end="")
    return EXIT_FAILED if read_attrs(journal.output)["failures"] else 0


def _describe(submission: Submission) -> str:
    journal, jobs, fresh = submission
    if fresh:
        array = f"job array {jobs[0]} for the cells, and " if len(jobs) > 1 else ""
        news = f"Submitted {array}job {jobs[-1]} for the cube."
    else:
        news = f"Nothing was submitted: this grid is in the queue already, as {' and '.join(jobs)}."
    return f"{news}\nTo follow it: {command_on('status', journal.output)}"


def _parser() -> Parser:
    parser = Parser(prog="gridrun", add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--version", action="version", version=gridrun.__version__)
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--config-path", "-cp", type=Path)
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all")
    parser.add_argument("--hydra-help", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", "--resolve", action="store_true")  # always so
    return parser


def _record(plan: Plan, how: dict[str, Any], sweeper: Sweeper, output: Path) -> None:
    """Write Hydra's three files. `config.yaml` holds the whole grid, so it can be run again."""
    if not (node := sweeper.hydra)["output_subdir"]:
        return
    config, request = {**plan.grid.config, **how}, vars(plan.request)
    for axis in AXES:  # as they were given: the cube's config only describes what JSON cannot hold
        if not (request["recommended"] and axis in METHODS):  # the data chose those
            config[axis] = dict(zip(config[axis], (o.value for o in request[axis]), strict=True))
    node["runtime"]["output_dir"] = escaped(str(output.absolute()))
    files = {
        "config": OmegaConf.to_yaml(escaped(config)),
        "overrides": yaml.safe_dump(sweeper.task, allow_unicode=True),
        "hydra": OmegaConf.to_yaml({"hydra": node}),
    }
    (folder := output / node["output_subdir"]).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(content, encoding="utf-8")
