"""Options: the YAML files in `conf/`, and the objects that their `_target_` keys describe."""

import hashlib
import inspect
import json
import pkgutil
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

import yaml
from omegaconf import OmegaConf

from gridrun.core.errors import InputError, unknown

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout has it alongside.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
SEARCH_PATH = [CONF]

Spec = Mapping[str, Any]  # `_target_`, a dotted name, and the arguments to give it


def add_config_dir(folder: Path) -> None:
    """Find options in `folder` before anywhere else, and plug-ins' modules there too."""
    if not folder.is_dir():
        raise InputError(f"The config folder {folder} does not exist.")
    SEARCH_PATH.insert(0, folder.absolute())
    sys.path.append(str(folder.absolute()))


def option_names(group: str) -> list[str]:
    return sorted({path.stem for folder in SEARCH_PATH for path in (folder / group).glob("*.yaml")})


def option_file(group: str, name: str) -> Path:
    if name not in option_names(group):
        raise unknown(group, name, option_names(group))
    return next(filter(Path.is_file, (folder / group / f"{name}.yaml" for folder in SEARCH_PATH)))


def description(group: str, name: str) -> str:
    """The first comment in the option's file."""
    lines = option_file(group, name).read_text(encoding="utf-8").splitlines()
    comments = (line[1:].strip() for line in lines if line[:1] == "#" and "@package" not in line)
    return next(comments, "")


def read_option(group: str, name: str) -> dict[str, Any]:
    path = option_file(group, name)
    try:
        spec = OmegaConf.to_container(OmegaConf.load(path))  # plain YAML would read 1e-3 as text
    except (yaml.YAMLError, OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    if not isinstance(spec, dict) or not spec.keys() & {"_target_", "defaults"}:
        raise InputError(f"{path} needs a _target_: the dotted name of a class or function.")
    return cast(dict[str, Any], spec)


def as_spec(group: str, option: str | Spec) -> dict[str, Any]:
    """The spec behind a name, a spec, or a name with parameters: `{"option": "knn", ...}`."""
    given = {"option": option} if isinstance(option, str) else dict(option)
    return (read_option(group, given.pop("option")) if "option" in given else {}) | given


def by_option(group: str, spec: Spec) -> dict[str, Any]:
    """The reverse of `as_spec`: gridrun's nearest option, with every parameter spelled out."""
    parameters, ending = parameters_of(spec), f"_target_: {spec['_target_']}\n"
    differences = {
        path.stem: sum(parameters.get(k) != v for k, v in yaml.safe_load(text).items())
        for path in sorted((CONF / group).glob("*.yaml"))
        if ending in (text := path.read_text(encoding="utf-8"))
    }
    if not differences:
        return dict(spec)
    return {"option": min(differences, key=differences.__getitem__)} | parameters


def spec_id(spec: Any) -> str | None:
    """A hash of a stored spec, or of a list of steps. None if it holds a Python object."""
    text = json.dumps(spec if isinstance(spec, list) else [spec], sort_keys=True)
    return None if '"_object_":' in text else hashlib.sha256(text.encode()).hexdigest()[:16]


def target_of(spec: Spec) -> Callable[..., Any]:
    if "_target_" not in spec:
        raise InputError("An option needs a _target_: the dotted name of a class or function.")
    try:
        return pkgutil.resolve_name(spec["_target_"])
    except Exception as error:  # importing a plug-in runs its code, which may raise anything
        raise InputError(f"Cannot import _target_ {spec['_target_']}: {error}.") from error


def parameters_of(spec: Spec) -> dict[str, Any]:
    """Every parameter that an option has: the target's defaults, under the spec's own values."""
    signature = inspect.signature(target_of(spec))
    defaults = {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty
    }
    return defaults | {key: value for key, value in spec.items() if not key.startswith("_")}


def instantiate(value: Any) -> Any:
    """Build what a spec describes, and any specs within it.

    A function is called if it is given all that it needs, and is not `_partial_`. Otherwise it is
    bound to its arguments, as a score function is.
    """
    if isinstance(value, list):
        return [instantiate(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    built = {key: instantiate(item) for key, item in value.items() if not str(key).startswith("_")}
    if "_target_" not in value:
        return built
    target = target_of(value)
    accepted = inspect.signature(target).parameters
    args = instantiate(value.get("_args_", []))
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for name in built.keys() - accepted.keys():
            raise unknown(f"{value['_target_'].rpartition('.')[2]} parameter", name, accepted)
    lacking = [
        name
        for name, parameter in accepted.items()
        if parameter.default is parameter.empty
        and parameter.kind is not parameter.VAR_KEYWORD
        and name not in built
    ]
    if not inspect.isclass(target) and (value.get("_partial_") or (lacking and not args)):
        return partial(target, **built) if built else target
    try:
        return target(*args, **built)
    except TypeError as error:
        raise InputError(f"Cannot build {value['_target_']}: {error}.") from error
