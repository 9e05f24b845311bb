"""Composing configs with Hydra, and refusing those of its settings that a grid cannot honour."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import hydra
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gridrun.core.errors import InputError
from gridrun.core.options import CONF, SEARCH_PATH

# gridrun's config.yaml, under a name that a user's config.yaml does not hide.
DEFAULTS = "gridrun_defaults"
_NAMED = "gridrun_named"

_HONOURED = re.compile(
    r"(run|sweep)\.dir|sweeper\.params|mode|output_subdir|runtime|overrides"
    r"|job\.(name|config_name|override_dirname)"
)
_INSTEAD = {
    "launcher|sweeper": "To run it on SLURM, use cluster=slurm or cluster=slurm_array.",
    "searchpath": "Use --config-dir DIR.",
    r"job\.env": "Set variables in the shell, or with cluster.setup.",
    "verbose|.*logging": "Messages go to the terminal: keep them with 2> run.log.",
    "callbacks": "Call gridrun.run from Python, with your own code around it.",
    ".*help": "See gridrun --help.",
    "": "It runs in the current folder, and writes to output=DIR.",
}


class _UsersFolders(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in SEARCH_PATH[:-1]:
            search_path.prepend("--config-dir", f"file://{folder}", SearchPathQuery("main"))


def started() -> hydra.initialize_config_dir:
    """A context in which Hydra finds the user's options, and then gridrun's."""
    Plugins.instance().register(_UsersFolders)
    ConfigStore.instance().store(DEFAULTS, OmegaConf.load(CONF / "config.yaml"))
    return hydra.initialize_config_dir(str(CONF), "gridrun", version_base="1.3")


def compose(name: str, overrides: Sequence[str] = ()) -> Any:
    """A config as plain values, with its `hydra` node and its interpolations unresolved."""
    # Hydra crashes on merging a dict into the params while they are null.
    overrides = [
        re.sub(r"\+*(hydra.sweeper).params=(.*)", r"++\1={params:\2}", o) for o in overrides
    ]
    try:
        config = hydra.compose(name, overrides, return_hydra_config=True)
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        problem = " ".join((str(error) or str(error.__cause__)).split("\n\n")[0].split())
        if setting := re.search(r"hydra[./](launcher|sweeper(?!\.params)|searchpath)", problem):
            raise _refusal(setting[1]) from error
        raise InputError(problem.replace("config search path", "--config-dir")) from error
    return OmegaConf.to_container(config, enum_to_str=True)


def with_groups(name: str, groups: Sequence[str]) -> tuple[str, list[str]]:
    """A config that lists the groups that `name` lacks, for experiments to override; and those."""
    listed = compose(name)["hydra"]["runtime"]["choices"]
    absent = [group for group in groups if group not in listed]
    ConfigStore.instance().store(_NAMED, {"defaults": [name, *({g: None} for g in absent)]})
    return _NAMED, absent


def check_settings(settings: dict[str, Any], defaults: dict[str, Any]) -> None:
    """Refuse a `hydra` node that differs from the default in a way that would have no effect."""
    given, usual = dotted(settings), dotted(defaults)
    for key in given | usual:
        if (given.get(key) or None) != (usual.get(key) or None) and not _HONOURED.match(key):
            raise _refusal(key)


def dotted(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested dicts as one, with keys such as `run.dir`."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= dotted(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def resolve(root: dict[str, Any], key: str, now: datetime) -> Any:
    """`root[key]` with its interpolations filled in. One that meets `${swept:...}` is refused."""

    def swept(name: str) -> None:
        raise InputError(f"{name} has no single value in this grid. Run one {name} at a time")

    def setting(path: str) -> Any:
        return OmegaConf.select(config, f"hydra.{path}", throw_on_missing=True)

    for name, resolver in {"swept": swept, "hydra": setting, "now": now.strftime}.items():
        OmegaConf.register_new_resolver(name, resolver, replace=True)
    try:
        config = OmegaConf.create(root)
        node = config[key]
        return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
    except OmegaConfBaseException as error:
        problem = str(error).splitlines()[0].rpartition("interpolation: ")[2]
        raise InputError(f"Cannot resolve {root[key]}: {problem}.") from error


def _refusal(key: str) -> InputError:
    instead = next(way for pattern, way in _INSTEAD.items() if re.match(pattern, key))
    return InputError(f"hydra.{key} cannot be set: a command is one grid, not many jobs. {instead}")
