"""`gridrun report`: write the answer to a finished run again, refitting nothing."""

from pathlib import Path
from typing import Any

from gridrun.cli.arguments import Parser
from gridrun.core.aim import AIMS
from gridrun.data.tables.vocabulary import is_number
from gridrun.report.writing import write_report


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun report", description="Write a run's report from its cube.")
    parser.add_argument("output", type=Path, metavar="DIR", help="the run's output folder")
    parser.add_argument(
        "options",
        metavar="KEY=VALUE",
        nargs="*",
        help="metric=auc judges the same predictions by another metric; "
        "specificity=0.95, sensitivity=0.95 and prevalence=0.1 set the decision's; "
        "figures=pdf,png saves the figures in these formats too; "
        "dataset=a,b draws the figures of these data sets only",
    )
    flags, options = parser.parse_with_plugins(argv), dict[str, Any]()
    for option in flags.options:
        key, _, value = option.partition("=")
        if key not in ("metric", "figures", "dataset", *AIMS):
            examples = "metric=auc, figures=pdf or dataset=colon"
            parser.error(f"{option!r} is not an option such as {examples}")
        options[key] = float(value) if key in AIMS and is_number(value) else value

    print(write_report(flags.output, None, **options))
    return 0
