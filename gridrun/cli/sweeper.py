"""The Hydra sweeper: a whole sweep becomes one request.

Hydra's stock sweeper composes a config for every point of a grid. This one composes the primary
config once and each option once, and leaves the product of the axes to the plan.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from gridrun.cli.overrides import parse
from gridrun.data.catalogue import at_hand, entries
from gridrun.errors import InputError, unknown
from gridrun.grid.spec import DEFAULT_CLASSIFIERS, Option, Request
from gridrun.options import CONF, SEARCH_PATH, option_file, parameters_of, read_option
from gridrun.preprocess.pipeline import step_names

AXES = ("dataset", "preprocess", "selector", "classifier")
GROUPS = (*AXES, "cv", "cluster")
SIZES = ("ratio", "k")


class Sweeper:
    """Values come from the primary config, then an experiment's sweep, then the command line."""

    def __init__(self, arguments: Sequence[str], config_name: str = "config") -> None:
        setup_globals()  # Hydra's resolvers, such as ${now:...}
        arguments = [re.sub(r"^hydra\.(run|sweep)\.dir=", "output=", text) for text in arguments]
        for_hydra = [text for text in arguments if text.lstrip("+").startswith("hydra")]
        self.typed = parse(text for text in arguments if text not in for_hydra)
        experiments = self.typed.pop("experiment", [])
        if len(experiments) > 1:
            raise InputError("Run one experiment at a time.")
        for name in experiments:
            option_file("experiment", name)  # for a suggestion, which Hydra would not give
            for_hydra.append(f"+experiment={name}")

        self.config = _compose(config_name, for_hydra)
        hydra = self.config.pop("hydra")
        self.choices = hydra["runtime"]["choices"]
        swept = parse(f"{key}={value}" for key, value in (hydra["sweeper"]["params"] or {}).items())
        if self.typed.keys() & SIZES:  # k on the command line displaces an experiment's ratio
            self.config |= dict.fromkeys(SIZES)
            swept = {key: values for key, values in swept.items() if key not in SIZES}
        self.overrides = swept | self.typed
        for key in self.overrides:
            if key not in (*self.config, *GROUPS) and key.partition(".")[0] not in GROUPS:
                raise unknown("key", key, [*self.config, *GROUPS, "cv.folds", "cv.repeats"])

    def request(self) -> Request:
        return Request(
            **{axis: self.options(axis) for axis in AXES},
            **{size: self.values(size) for size in SIZES},  # type: ignore[arg-type]
            cv=self.only("cv"),
            seed=self.value("seed"),
        )

    def values(self, key: str) -> list[Any] | None:
        """All the values of a plain key, whether swept or given as a list."""
        flat = _flat(self.overrides.get(key, [self.config[key]]))
        return None if flat == [None] else flat

    def value(self, key: str) -> Any:
        values = self.values(key) or [None]
        if len(values) > 1:
            raise _not_an_axis(key)
        return self._resolve(values[0]) if "${" in str(values[0]) else values[0]

    def only(self, group: str) -> dict[str, Any]:
        options = self.options(group)
        if len(options) > 1:
            raise _not_an_axis(group)
        return options[0].value

    def options(self, group: str) -> list[Option]:
        """Each option named, once for each combination of the swept parameters that it has."""
        chosen = self.choices.get(group)
        names = self.overrides.get(group, [chosen] if chosen else DEFAULT_CLASSIFIERS)
        if group != "preprocess":  # where a list is a chain of steps
            names = _flat(names)
        if group == "dataset" and "at_hand" in names:
            names = [*filter(at_hand, entries()), *(name for name in names if name != "at_hand")]
        chains = {
            "+".join(steps): [_load(group, step) for step in steps]
            for steps in (_steps(group, name) for name in names)
        }
        parameters = self._parameters(group)
        known = {
            name: [parameters_of(spec) if parameters else spec for spec in specs]
            for name, specs in chains.items()
        }
        self._check_parameters(group, parameters, known)
        return [
            option
            for name, specs in chains.items()
            for option in self._variants(group, name, specs, known[name], parameters)
        ]

    def _parameters(self, group: str) -> dict[str, list[Any]]:
        chosen = self.choices.get(group)
        own = _load(group, chosen) if chosen else {}
        composed = self.config.get(group) or {}
        from_experiment = {k: [v] for k, v in composed.items() if k not in own or own[k] != v}
        prefix = f"{group}."
        return from_experiment | {
            key.removeprefix(prefix): values
            for key, values in self.overrides.items()
            if key.startswith(prefix)
        }

    def _check_parameters(
        self, group: str, parameters: dict[str, Any], known: dict[str, list[dict[str, Any]]]
    ) -> None:
        available = {name for steps in known.values() for step in steps for name in step}
        for key in parameters:
            # Narrowing an experiment's axis may drop the one option that a parameter was for.
            excused = group in self.typed and f"{group}.{key}" not in self.typed
            if key.partition(".")[0] in available or excused:
                continue
            if group == "dataset" and key == "path":
                raise InputError("dataset.path goes with dataset=file.")
            raise unknown(f"parameter of {group}={','.join(known)} called", key, sorted(available))

    def _variants(
        self,
        group: str,
        name: str,
        specs: list[dict[str, Any]],
        known: list[dict[str, Any]],
        parameters: dict[str, list[Any]],
    ) -> Iterator[Option]:
        def has(step: dict[str, Any], key: str) -> bool:
            return key.partition(".")[0] in step

        keys = sorted(key for key in parameters if any(has(step, key) for step in known))
        for values in product(*(parameters[key] for key in keys)):
            setting = dict(zip(keys, values, strict=True))
            built = [
                self._apply(group, spec, {k: v for k, v in setting.items() if has(step, k)})
                for spec, step in zip(specs, known, strict=True)
            ]
            is_file = group == "dataset" and name == "file"
            shown = [
                f"{key}={value}"
                for key, value in setting.items()
                if len(parameters[key]) > 1 and not (is_file and key == "path")
            ]
            variant = f"[{','.join(shown)}]" if shown else ""
            yield Option(None if is_file else name, built if len(built) > 1 else built[0], variant)

    def _apply(self, group: str, spec: dict[str, Any], setting: dict[str, Any]) -> dict[str, Any]:
        for key, value in setting.items():
            spec = _with(spec, key.split("."), value)
        return self._resolve(spec, group) if "${" in str(spec) else spec

    def _resolve(self, value: Any, key: str = "value") -> Any:
        """Fill in interpolations such as `${seed}`, which may refer to any single value."""
        root = self.config
        for name, values in self.overrides.items():
            if len(values) == 1 and name not in GROUPS:
                root = _with(root, name.split("."), values[0])
        try:
            holder = OmegaConf.create(root | {key: value})
            node = holder[key]
            return OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
        except OmegaConfBaseException as error:
            raise InputError(f"Cannot resolve {value}: {str(error).splitlines()[0]}.") from error


def _flat(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _with(tree: Any, path: list[str], value: Any) -> Any:
    """A copy of nested dicts with one value set. An option's name gains parameters."""
    if not path:
        return value
    tree = {"option": tree} if isinstance(tree, str) else tree if isinstance(tree, dict) else {}
    return tree | {path[0]: _with(tree.get(path[0]), path[1:], value)}


def _steps(group: str, name: Any) -> list[str]:
    if group != "preprocess":
        return [str(name)]
    return [str(step) for step in name] if isinstance(name, list) else step_names(str(name))


def _load(group: str, name: str) -> dict[str, Any]:
    spec = read_option(group, name)
    # Composing costs far more than reading, so Hydra gets only the options that build on others.
    return _compose(f"{group}/{name}", [])[group] if "defaults" in spec else spec


def _compose(config_name: str, overrides: list[str]) -> Any:
    search_path = create_config_search_path(None)
    # A user's options go before gridrun's own of the same name, but their config.yaml does not.
    for folder in sorted(SEARCH_PATH, key=lambda f: f != CONF and (f / "config.yaml").exists()):
        search_path.prepend("main", f"file://{folder}", SearchPathQuery(provider="schema"))
    try:
        config = ConfigLoaderImpl(search_path).load_configuration(
            config_name, overrides, RunMode.RUN
        )
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise InputError(" ".join(str(error).split("\n\n")[0].split())) from error
    return OmegaConf.to_container(config)


def _not_an_axis(key: str) -> InputError:
    hint = " For more splits, use cv.repeats." if key in ("seed", "cv") else ""
    return InputError(f"{key} is not an axis of the cube, so it takes one value.{hint}")
