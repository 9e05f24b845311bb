"""`gridrun predict MODEL FILE`: classify new samples with a model from `gridrun panel`."""

import sys
from collections import Counter
from pathlib import Path

from gridrun.cli.arguments import Parser
from gridrun.cli.inspect import parse_reading
from gridrun.core.errors import InputError
from gridrun.data.formats.streams import stem
from gridrun.model import predict
from gridrun.report.spreadsheet import write_csv


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun predict", description=__doc__.partition(": ")[2])
    parser.add_argument("model", metavar="MODEL", type=Path)
    parser.add_argument("file", metavar="FILE", help="an expression table, in any known format")
    parser.add_argument(
        "reading", metavar="OPTION=VALUE", nargs="*", help="as for dataset=file: samples, label..."
    )
    parser.add_argument("--to", type=Path, help="the CSV file to write; by default one here")
    flags = parser.parse_with_plugins(argv)

    reading = parse_reading([f"path={flags.file}", *flags.reading])
    model_name = flags.model.name.removesuffix(".model.npz")
    target = flags.to or Path(f"{stem(Path(flags.file))[:40]}.{model_name}.predictions.csv")
    _check_replaceable(target)
    result = predict(flags.model, reading.pop("path"), **reading)

    names = [name for name in ("sample", "predicted", "label") if name in result.variables]
    header = [*names, *(f"score_{name}" for name in result.class_name.values)]
    columns = [*(result[name].values.tolist() for name in names), *result.score.values.T.tolist()]
    if "probability" in result:
        header.append(f"probability_{result.probability.positive}")
        columns.append(result.probability.values.tolist())
    write_csv(target, header, zip(*columns, strict=True))

    for note in result.attrs["notes"]:
        print(note, file=sys.stderr)
    for caution in result.attrs["cautions"]:
        print(f"Caution, from the model's training: {caution}", file=sys.stderr)
    counts = sorted(Counter(result.predicted.values).items())
    print(f"{result.sizes['sample']} samples: {', '.join(f'{n} {name}' for name, n in counts)}")
    if metrics := result.attrs.get("metrics"):
        print(f"Against {result.attrs['n_labelled']} labels:")
        print("\n".join(f"  {name:18} {value:.3f}" for name, value in metrics.items()))
    print(f"Predictions: {target}")
    return 0


def _check_replaceable(target: Path) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"--to takes a file in a folder that exists, not {target}.")
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            if b"sample,predicted," not in file.read(32):
                raise InputError(f"{target} exists, and holds no predictions. Choose another --to.")
