"""The Hydra sweeper: a whole sweep becomes one request.

Hydra's stock sweeper composes a config for every point of a grid. This one composes the primary
config once and each option once, and leaves the product of the axes to the plan.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import product
from typing import Any

from gridrun.cli import composition
from gridrun.cli.composition import DEFAULTS, compose
from gridrun.cli.overrides import as_typed, escaped, parse
from gridrun.core.aim import AIMS, Aim
from gridrun.core.errors import InputError, unknown
from gridrun.core.options import as_spec, option_file, option_names, parameters_of, read_option
from gridrun.data.sources.catalogue import at_hand, entries
from gridrun.grid.defaults import CLASSIC, RECOMMENDED, outcome_of
from gridrun.grid.record import plain
from gridrun.grid.spec import Option, Request

AXES = ("dataset", "preprocess", "selector", "classifier")
GROUPS = (*AXES, "cv", "cluster")
METHODS = ("selector", "classifier")
SIZES = ("ratio", "k")

Chains = dict[str, list[dict[str, Any]]]  # by label, an option's spec or one for each of its steps

_SWEEP_PARAMETER = re.compile(r"""^\+*hydra\.sweeper\.params\.([^=]+=)(['"]?)(.*)\2$""")
_FOR_HYDRA = re.compile(r"\+*hydra[./](?!(run|sweep)\.dir=)")


class Sweeper:
    """Values come from gridrun's defaults, the named config, an experiment, then the arguments."""

    config: dict[str, Any]
    overrides: dict[str, list[Any]]
    usual_cv: bool

    def __init__(
        self, arguments: Sequence[str], config_name: str | None = None, multirun: bool = False
    ) -> None:
        self.now = datetime.now()
        arguments = [_SWEEP_PARAMETER.sub(r"\1\3", text) for text in arguments]
        with composition.started():
            self.typed = as_typed(parse(text for text in arguments if not _FOR_HYDRA.match(text)))
            self._compose(config_name, list(filter(_FOR_HYDRA.match, arguments)))
            self._choose_output(multirun or self.hydra["mode"] == "MULTIRUN")
            self._sweep()
            given = {key.partition(".")[0] for key in self.overrides}
            self.recommended = not any(axis in given or self.config.get(axis) for axis in METHODS)
            self.usual_cv = "cv" not in given and not self.configures_cv
            self.unresolved: dict[str, list[Option]] = {}
            for group in GROUPS:  # the data sets come first, as they decide the usual methods
                self.unresolved[group] = self._options(group)
        self.task = [text for text in arguments if not text.lstrip("+").startswith("hydra")]
        self.hydra["overrides"]["task"] = escaped(self.task)
        self.hydra["job"]["override_dirname"] = ",".join(
            sorted(text for text in self.task if "${" not in text)
        )
        for group, options in self.unresolved.items():
            names = dict.fromkeys(option.name or "file" for option in options)
            self.hydra["runtime"]["choices"][group] = escaped(",".join(names))

    def request(self) -> Request:
        return Request(
            **{axis: self.options(axis) for axis in AXES},
            **{size: self.values(size) for size in SIZES},  # type: ignore[arg-type]
            cv=self.only("cv"),
            seed=self.value("seed"),
            metric=self.value("metric"),
            aim=Aim(**{key: self.value(key) for key in AIMS}),
            recommended=self.recommended,
            usual_cv=self.usual_cv,
        )

    def values(self, key: str) -> list[Any] | None:
        """All the values of a plain key, whether swept or given as a list."""
        flat = _flat(self._resolve(value, key) for value in self.overrides[key])
        return None if flat == [None] else flat

    def value(self, key: str) -> Any:
        return _single(key, self.values(key) or [None])

    def only(self, group: str) -> dict[str, Any]:
        return _single(group, self.options(group)).value

    def options(self, group: str) -> list[Option]:
        """Each option named, once for each combination of the swept parameters that it has."""

        def resolved(value: Any) -> Any:  # the steps of a chain, each by itself
            is_chain = isinstance(value, list)
            return list(map(resolved, value)) if is_chain else self._resolve(value, group)

        return [option._replace(value=resolved(option.value)) for option in self.unresolved[group]]

    def _compose(self, config_name: str | None, for_hydra: list[str]) -> None:
        experiments = self.typed.pop("experiment", [])
        if len(experiments) > 1:
            raise InputError("Run one experiment at a time.")
        for name in experiments:
            option_file("experiment", name)  # for a suggestion, which Hydra would not give
            for_hydra.append(f"+experiment='{name}'")
        primary, absent = (
            composition.with_groups(config_name, GROUPS) if config_name else (DEFAULTS, [])
        )
        defaults, config = compose(DEFAULTS), compose(primary, for_hydra)
        self.hydra, self.usual = config.pop("hydra"), defaults.pop("hydra")
        composition.check_settings(self.hydra, self.usual)
        self.hydra["job"]["config_name"] = config_name or "config"
        choices = self.hydra["runtime"]["choices"]
        self.listed = {key: name for key, name in choices.items() if name or key not in absent}
        self.configures_cv: bool = config.get("cv", defaults["cv"]) != defaults["cv"]
        self.config = {key: defaults[key] for key in defaults if key not in GROUPS} | config
        for key in config if config_name else ():
            if key not in (*defaults, *GROUPS) and f"${{{key}" not in str([config, self.hydra]):
                raise unknown(f"key in {config_name} called", key, [*defaults, *GROUPS])

    def _choose_output(self, multirun: bool) -> None:
        """Hydra's own folders stand for `output`. Of the two, that for this mode comes first."""
        for mode in ("sweep", "run") if multirun else ("run", "sweep"):
            if typed := self.typed.pop(f"hydra.{mode}.dir", None):
                self.typed.setdefault("output", typed)
            if self.hydra[mode]["dir"] != self.usual[mode]["dir"]:
                self.config["output"] = self.config["output"] or self.hydra[mode]["dir"]

    def _sweep(self) -> None:
        swept: dict[str, list[Any]] = {}
        for key, value in composition.dotted(self.hydra["sweeper"]["params"] or {}).items():
            swept |= parse([f"{key}={'null' if value is None else value}"])
        self.overrides = {key: [self.config[key]] for key in self.config if key not in GROUPS}
        for layer in (swept, self.typed):
            if layer.keys() & SIZES:  # k on the command line displaces an experiment's ratio
                self.overrides |= {size: [None] for size in SIZES}
            self.overrides |= layer
        for key in self.overrides:
            if key not in self.config and key.partition(".")[0] not in GROUPS:
                raise unknown("key", key, [*self.config, *GROUPS, "cv.folds", "cv.repeats"])

    def _options(self, group: str) -> list[Option]:
        chosen = (self.usual["runtime"]["choices"] | self.listed).get(group)
        names: list[Any] = [chosen] if chosen else self._usual_methods()[group]
        written = self.config.get(group) or {}
        chains = {}
        if not isinstance(written, dict):
            names, written = [written], {}
        elif group not in self.listed and (chains := _spelled_out(group, written)):
            written = {}
        if group in self.overrides or not chains:
            chains = _named(group, self.overrides.get(group, names))

        own, prefix = _load(group, chosen) if chosen else {}, f"{group}."
        parameters = {k: [v] for k, v in written.items() if k not in own or own[k] != v} | {
            key.removeprefix(prefix): values
            for key, values in self.overrides.items()
            if key.startswith(prefix)
        }
        self._check_parameters(group, parameters, chains)
        return [o for name in chains for o in _variants(group, name, chains[name], parameters)]

    def _usual_methods(self) -> dict[str, list[str]]:
        outcome = outcome_of(option.value for option in self.unresolved["dataset"])
        return (RECOMMENDED if self.recommended else CLASSIC)[outcome]

    def _check_parameters(self, group: str, keys: Iterable[str], chains: Chains) -> None:
        for key in keys:
            available = {name for spec in _flat(chains.values()) for name in parameters_of(spec)}
            # Narrowing an experiment's axis may drop the one option that a parameter was for.
            excused = group in self.typed and f"{group}.{key}" not in self.typed
            if key.partition(".")[0] in available or excused:
                continue
            if group == "dataset" and key == "path":
                raise InputError("dataset.path goes with dataset=file.")
            raise unknown(f"parameter of {group}={','.join(chains)} called", key, sorted(available))

    def _resolve(self, value: Any, key: str) -> Any:
        """Fill in interpolations such as `${seed}`, which may refer to any single value."""
        if "${" not in str(value):
            return value
        found = self.overrides | {size: _flat(self.overrides[size]) for size in SIZES}
        found |= {g: [plain(g, option.value) for option in self.unresolved[g]] for g in GROUPS}
        root = {"hydra": self.hydra}
        for name, values in found.items():
            if len(values) > 1 or (name in SIZES and values == [None]):
                values = [f"${{swept:{name}}}"]
                root = _with(root, ["hydra", "runtime", "choices", name], values[0])
            root[name] = values[0]
        return composition.resolve(root | {key: value}, key, self.now)


def _named(group: str, names: Sequence[Any]) -> Chains:
    if group == "preprocess":  # where a list is a chain of steps
        chains = [list(map(str, n)) if isinstance(n, list) else str(n).split("+") for n in names]
    else:
        chains = [[str(name)] for name in _flat(names)]
    if group == "dataset" and ["at_hand"] in chains:
        others = [chain for chain in chains if chain != ["at_hand"]]
        chains = [[name] for name in entries() if at_hand(name)] + others
    return {"+".join(steps): [_load(group, step) for step in steps] for steps in chains}


def _spelled_out(group: str, written: dict[str, Any]) -> Chains:
    """The options of a config that holds a spec, or specs by label as `--cfg job` prints them."""
    if target := written.get("option") or written.get("_target_"):
        name = "file" if "path" in written else written.get("name", target.rpartition(".")[2])
        return {name: [as_spec(group, written)]}
    items = _flat(written.values())
    if not all(isinstance(item, dict) and item.keys() & {"option", "_target_"} for item in items):
        return {}
    return {str(label): [as_spec(group, s) for s in _flat([written[label]])] for label in written}


def _variants(
    group: str, name: str, specs: list[dict[str, Any]], parameters: dict[str, list[Any]]
) -> Iterator[Option]:
    def has(spec: dict[str, Any], key: str) -> bool:
        return key.partition(".")[0] in parameters_of(spec)

    keys = sorted(key for key in parameters if any(has(spec, key) for spec in specs))
    is_file = group == "dataset" and (
        name == "file" or ("path" in keys and name not in option_names(group))
    )
    for values in product(*(parameters[key] for key in keys)):
        built, shown = specs, []
        for key, value in zip(keys, values, strict=True):
            built = [_with(s, key.split("."), value) if has(s, key) else s for s in built]
            if (len(parameters[key]) > 1 or f"{key}=" in name) and not (is_file and key == "path"):
                shown.append(f"{key}={value}")
        variant = f"[{','.join(shown)}]" if shown else ""
        yield Option(None if is_file else name, built if len(built) > 1 else built[0], variant)


def _flat(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _with(tree: Any, path: list[str], value: Any) -> Any:
    """A copy of nested dicts with one value set. An option's name gains parameters."""
    if not path:
        return value
    tree = {"option": tree} if isinstance(tree, str) else tree if isinstance(tree, dict) else {}
    return tree | {path[0]: _with(tree.get(path[0]), path[1:], value)}


def _load(group: str, name: str) -> dict[str, Any]:
    spec = read_option(group, name)
    # Composing costs far more than reading, so Hydra gets only the options that build on others.
    return compose(f"{group}/{name}")[group] if "defaults" in spec else spec


def _single(key: str, values: list[Any]) -> Any:
    if len(values) > 1:
        hint = " For more splits, use cv.repeats." if key in ("seed", "cv") else ""
        raise InputError(f"{key} is not an axis of the cube, so it takes one value.{hint}")
    return values[0]
