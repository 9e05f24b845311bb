"""Metrics by name. Only an installed option is ever built, since a cube may supply the name."""

from gridrun.core.errors import InputError, unknown
from gridrun.core.options import instantiate, option_names, read_option
from gridrun.metrics.base import Metric
from gridrun.metrics.labels import DEFAULT


def as_metric(name: str | None) -> Metric:
    if name is None:
        return DEFAULT
    if name not in (names := option_names("metric")):
        hint = "If it is your plug-in, name its folder with --config-dir."
        raise InputError(f"{unknown('metric', name, names)} {hint}")
    metric = instantiate(read_option("metric", name) | {"name": name})
    if not isinstance(metric, Metric):
        raise InputError(f"metric={name} must name a subclass of gridrun.metrics.base.Metric.")
    return metric
