"""Reading overrides with Hydra's grammar, each as a key and the values that it sweeps."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, QuotedString
from hydra.errors import HydraException

from gridrun.core.errors import InputError
from gridrun.grid.spec import tidy

MAX_VALUES = 10_000
_SPACES = "Put a value with spaces in quotes, or see gridrun --help."

# Paths and columns stay as typed, where Hydra's grammar would refuse an accent or a bracket.
_FOLDER_KEYS = {"output", "cache", "hydra.run.dir", "hydra.sweep.dir"}
_DATA_KEY = re.compile(  # in these, ${...} is text too
    r"(dataset|cv)\.(path|samples|annotation|label|group|positive|time|event|target|cohort)"
)
_SIMULATED_COHORT = re.compile(r"\+*dataset\.cohort=(0|[1-9]\d*|\d+,[\d,]+|range\(.*)")  # a number
_TEXT_KEYS = {"path", "samples", "label", "group", "annotation", "output", "cache", "address"}
_TEXT_KEYS |= {"genes", "gene_set"}
# Other names are put in quotes, or the grammar would read 007 as 7 and 2019_123 as 2019123.
_DATA_NAME_KEY = re.compile(r"dataset\.(classes|covariates|ignore|keep|matrix|pseudobulk)")
_NAME_KEY = re.compile(
    rf"{_DATA_NAME_KEY.pattern}|experiment|dataset(\.(name|encoding))?|preprocess|selector"
    r"|classifier|cv|cluster(\.(account|partition|host|interface))?"
)
_PLAIN_LIST = re.compile(r"""\[([^][\\'"]+)\]""")
_QUOTED_OR_WORD = re.compile(r"""('.*?'|".*?")|(?<=[=,\[(]) *(?!null\b)([-+.\w]+) *(?=[,\])]|$)""")


def parse(texts: Iterable[str]) -> dict[str, list[Any]]:
    """The values for each key; of two overrides for a key, the later. Hydra must be started."""
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    values: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, value = text.lstrip("+").partition("=")
        if not equals or key.startswith("~"):
            raise InputError(f"{text!r} is not of the form key=value. {_SPACES}")
        if _names_data(key) and (listed := _PLAIN_LIST.fullmatch(value)):
            values[key] = [[item.strip() for item in listed[1].split(",")]]
            continue
        is_text = key in _FOLDER_KEYS or key.rpartition(".")[2] in _TEXT_KEYS
        is_text |= bool(_DATA_KEY.fullmatch(key)) and not _SIMULATED_COHORT.fullmatch(text)
        if is_text and value != "null" and value[:1] not in "'\"[":
            values[key] = [value] if key in _FOLDER_KEYS else value.split(",")
            continue
        quoted = _QUOTED_OR_WORD.sub(lambda match: match[1] or f"'{match[2]}'", text)
        is_name = is_text or _NAME_KEY.fullmatch(key)
        try:
            [override] = parser.parse_overrides([quoted if is_name else text])
        except HydraException as error:
            raise InputError(
                f"Cannot read {text!r}. Put a value with special characters in quotes, "
                f"as in \"{key}='...'\"."
            ) from error
        values[key] = _swept(key, override) if override.is_sweep_override() else [override.value()]
        if not values[key]:
            raise InputError(f"{text} gives no values. `gridrun list` shows the options.")
    return values


def as_typed(values: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Parsed overrides in which no name of a file or a column is an interpolation."""
    return {key: escaped(value) if _names_data(key) else value for key, value in values.items()}


def escaped(value: Any) -> Any:
    """Plain values, written so that OmegaConf resolves them to themselves."""
    if isinstance(value, list):
        return [escaped(item) for item in value]
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _names_data(key: str) -> bool:
    return bool(_DATA_KEY.fullmatch(key) or _DATA_NAME_KEY.fullmatch(key))


def _swept(key: str, override: Override) -> list[Any]:
    if not override.is_discrete_sweep():
        raise InputError(f"{key} takes a list or a range(), not an interval.")
    values = list(islice(override.sweep_iterator(), MAX_VALUES + 1))
    if len(values) > MAX_VALUES:
        raise InputError(f"{key} has more than {MAX_VALUES:,} values.")
    return list({repr(value): value for value in _plain(values)}.values())


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, QuotedString):
        return value.text
    return tidy(value) if isinstance(value, float) else value
