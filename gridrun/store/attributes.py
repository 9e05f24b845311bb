"""The cube's attributes. Nested ones are stored as JSON text, as netCDF cannot hold them."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

_NESTED = {"config", "versions", "data_hashes", "plugin_sources", "contents", "skipped", "failures"}
_NESTED |= {"notes", "cautions", "auto"}  # of a data set's group


def encoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(value) if key in _NESTED else value for key, value in attrs.items()}


def decoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.loads(value) if key in _NESTED else value for key, value in attrs.items()}


def spec_id(spec: Any) -> str | None:
    """A hash of a stored spec, or of a list of steps. None if it holds a Python object."""
    text = json.dumps(spec if isinstance(spec, list) else [spec], sort_keys=True)
    return None if '"_object_":' in text else hashlib.sha256(text.encode()).hexdigest()[:16]
