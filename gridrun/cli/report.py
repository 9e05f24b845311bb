"""`gridrun report`: write the answer to a finished run again, refitting nothing."""

from pathlib import Path

from gridrun.cli.arguments import Parser


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun report", description="Write a run's report from its cube.")
    parser.add_argument("output", type=Path, metavar="DIR", help="the run's output folder")
    output = parser.parse_args(argv).output

    from gridrun.report.writing import write_report

    print(write_report(output))
    return 0
