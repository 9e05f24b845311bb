"""Reading what format 1 stored as if format 2 had. The user's files are never rewritten."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml


def with_option_names(value: Any) -> Any:
    """Specs of format 1, at any depth, with gridrun's modules replaced by its options."""
    if isinstance(value, list):
        return [with_option_names(item) for item in value]
    if not isinstance(value, dict):
        return value
    spec = {key: with_option_names(item) for key, item in value.items()}
    target = spec.get("_target_")
    if target == "gridrun.data.catalogue.load" or target in _options():
        return {"option": _options().get(spec.pop("_target_")) or spec["name"]} | spec
    return spec


@cache
def _options() -> dict[str, str]:
    return yaml.safe_load(Path(__file__).with_name("format_1.yaml").read_bytes())
