"""Reading what format 1 stored as if format 2 had. The user's files are never rewritten."""

from pathlib import Path
from typing import Any

import yaml

from gridrun.core.options import as_spec, by_option, spec_id

_OPTIONS = yaml.safe_load(Path(__file__).with_name("format_1.yaml").read_bytes())  # by `_target_`


def root_attrs(old: dict[str, Any]) -> dict[str, Any]:
    config, contents = with_option_names(old["config"]), dict(old["contents"])
    for label, spec in config["selector"].items():
        if spec.get("option") in ("info_gain", "black_hole"):  # modules that had several options
            config["selector"][label] = by_option("selector", as_spec("selector", spec))
    for axis in ("preprocess", "selector", "classifier"):
        was = contents[axis]
        contents[axis] = {label: spec_id(config[axis][label]) or was[label] for label in was}
    return old | {"config": config, "contents": contents}


def group_attrs(old: dict[str, Any]) -> dict[str, Any]:
    return {"cautions": old["notes"], "auto": [], "outcome": "classes"} | old


def group_metadata(stored: dict[str, Any], group: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """One group's part of the cube's `.zmetadata`, and each array's shape and chunks."""
    prefix = f"{group}/" if group else ""
    own = {
        key.removeprefix(prefix): document
        for key, document in stored["metadata"].items()
        if key.startswith(prefix) and key.count("/") <= prefix.count("/") + 1
    }
    return own | {".zmetadata": {"metadata": own}}, {
        key.removesuffix("/.zarray"): (array["shape"], array["chunks"])
        for key, array in own.items()
        if "shape" in array
    }


def with_option_names(value: Any) -> Any:
    """Specs of format 1, at any depth, with gridrun's modules replaced by its options."""
    if isinstance(value, list):
        return [with_option_names(item) for item in value]
    if not isinstance(value, dict):
        return value
    spec = {key: with_option_names(item) for key, item in value.items()}
    target = spec.get("_target_")
    if str(target).startswith(("gridrun.classifiers.", "gridrun.selectors.search.")):
        spec["class_weight"] = None  # these have since gained it, and ran unweighted
    if target == "gridrun.data.catalogue.load" or target in _OPTIONS:
        return {"option": _OPTIONS.get(spec.pop("_target_")) or spec["name"]} | spec
    return spec
