"""`gridrun list`: the options of every key, with their parameters."""

import textwrap
from typing import Any

from gridrun.classifiers.plugin import as_classifier
from gridrun.cli.arguments import Parser
from gridrun.core.errors import InputError, unknown
from gridrun.core.options import description, option_names, parameters_of, read_option
from gridrun.core.outcome import KINDS
from gridrun.metrics.base import as_metric
from gridrun.selectors.plugin import as_selector

GROUPS = ("dataset", "preprocess", "selector", "classifier", "cv", "metric", "cluster")
KEYS = (*GROUPS, "experiment")
_BUILDERS: dict[str, Any] = {
    "selector": as_selector,
    "classifier": as_classifier,
    "metric": as_metric,
}


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun list", description="Show the options of every key.")
    parser.add_argument("key", nargs="?", help="only this key, with each option's parameters")
    flags = parser.parse_with_plugins(argv)
    key = {f"{group}s": group for group in KEYS}.get(flags.key, flags.key)
    if key and key not in KEYS:
        raise unknown("key", flags.key, KEYS)

    for group in [key] if key else KEYS:
        print(f"{'+' if group == 'experiment' else ''}{group}=")
        width = max(map(len, option_names(group)), default=0)
        for name in option_names(group):
            print(f"  {name:{width}}  {description(group, name)}{_outcomes(group, name)}".rstrip())
            settable = key and group not in ("metric", "experiment")
            if settable and (parameters := _parameters(group, name)):
                print(textwrap.indent(textwrap.fill(parameters, 94 - width), " " * (width + 6)))
        print()
    if not key:
        print("In brackets are the outcomes that a method or a metric takes.")
        print("`gridrun list selector`, and so on, also shows the parameters of each option.")
    return 0


def _outcomes(group: str, name: str) -> str:
    if group not in _BUILDERS:
        return ""
    try:
        takes = _BUILDERS[group](name).takes
    except InputError:  # a broken plug-in, which a run explains
        return ""
    return f" [{', '.join(word for word, kind in KINDS.items() if takes(kind))}]"


def _parameters(group: str, name: str) -> str:
    try:
        parameters = parameters_of(read_option(group, name))
    except InputError as error:
        return str(error)
    spelled = {"None": "null", "True": "true", "False": "false"}
    texts = {key: str(value).replace(" ", "") for key, value in parameters.items()}
    return " ".join(f"{key}={spelled.get(text, text)}" for key, text in texts.items())
