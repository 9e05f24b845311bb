"""What the last report left beside the cube."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gridrun.store.cube import output_of

SUMMARY, CONTROLS = "summary.json", "controls.json"


def last_report(output: str | Path) -> dict[str, Any]:
    """Its summary, with its metric and aim. Empty if there is none."""
    return _read(output_of(output) / SUMMARY)


def identity(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """What ties the kept controls to their cube."""
    return {key: attrs[key] for key in ("created", "data_hashes")}


def kept_controls(output: str | Path, attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """The controls' results by data set, if they are those of the cube with these attributes."""
    kept = _read(output_of(output) / CONTROLS)
    return kept.get("datasets", {}) if kept.get("cube") == identity(attrs) else {}


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
