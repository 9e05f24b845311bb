"""`gridrun report`: write the answer to a finished run again, refitting nothing."""

from pathlib import Path

from gridrun.cli.arguments import Parser
from gridrun.report.writing import write_report


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun report", description="Write a run's report from its cube.")
    parser.add_argument("output", type=Path, metavar="DIR", help="the run's output folder")
    parser.add_argument(
        "options",
        metavar="KEY=VALUE",
        nargs="*",
        help="metric=auc judges the same predictions by another metric; "
        "figures=pdf,png saves the figures in these formats too; "
        "dataset=a,b draws the figures of these data sets only",
    )
    flags, options = parser.parse_with_plugins(argv), {}
    for option in flags.options:
        key, _, value = option.partition("=")
        if key not in ("metric", "figures", "dataset"):
            examples = "metric=auc, figures=pdf or dataset=colon"
            parser.error(f"{option!r} is not an option such as {examples}")
        options[key] = value

    print(write_report(flags.output, None, **options))
    return 0
