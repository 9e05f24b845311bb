"""`gridrun predict MODEL FILE`: predict for new samples with a model from `gridrun panel`."""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import xarray as xr

from gridrun.cli.arguments import Parser
from gridrun.cli.inspect import parse_reading
from gridrun.core.errors import InputError
from gridrun.data.formats.streams import stem
from gridrun.data.tables.raw import as_text
from gridrun.model import Model, predict
from gridrun.report.spreadsheet import write_csv


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun predict", description=__doc__.partition(": ")[2])
    parser.add_argument("model", metavar="MODEL", type=Path)
    parser.add_argument("file", metavar="FILE", help="an expression table, in any known format")
    parser.add_argument(
        "reading", metavar="OPTION=VALUE", nargs="*", help="as for dataset=file: samples, label..."
    )
    parser.add_argument("--to", type=Path, help="the CSV file to write; by default one here")
    parser.add_argument("--at", help="for survival, the times of its probability, as in 12,60")
    flags = parser.parse_with_plugins(argv)

    reading = parse_reading([f"path={flags.file}", *flags.reading])
    model_name = flags.model.name.removesuffix(".model.npz")
    target = flags.to or Path(f"{stem(Path(flags.file))[:40]}.{model_name}.predictions.csv")
    _check_replaceable(target, rb"sample,(predicted|risk)\b", "predictions")
    model, at = Model.load(flags.model), flags.at and flags.at.split(",")
    result = predict(model, reading.pop("path"), at=at, **reading)
    page = target.with_name(f"{target.stem}.validation.html")
    if tested := result.attrs.get("intervals", {}):
        _check_replaceable(page, b"<!-- gridrun validation -->", "validation")

    columns = _columns(result)
    write_csv(target, list(columns), zip(*(v.tolist() for v in columns.values()), strict=True))

    for note in result.attrs["notes"]:
        print(note, file=sys.stderr)
    for caution in result.attrs["cautions"]:
        print(f"Caution, from the model's training: {caution}", file=sys.stderr)
    print(f"{result.sizes['sample']} samples: {_overview(result)}")
    if metrics := result.attrs.get("metrics"):
        print(f"Against {result.attrs['n_labelled']} labels:")
        for name, value in metrics.items():
            ends = " (95% interval {low:.3f} to {high:.3f})" if name in tested else ""
            print(f"  {name:18} {value:.3f}{ends.format_map(tested.get(name, {}))}")
    print(f"Predictions: {target}")
    if tested:
        from gridrun.report.validation import validation_page  # loads matplotlib

        text = validation_page(result, model.about, Path(flags.file).name, flags.model.name)
        page.write_text(text, encoding="utf-8", errors="replace")
        print(f"Validation: {page}")
    return 0


def _columns(result: xr.Dataset) -> dict[str, np.ndarray]:
    columns = {"sample": result["sample"].values}
    columns |= {str(name): v.values for name, v in result.items() if v.ndim == 1}
    for name, v in result.items():
        if v.ndim == 2:  # the scores by class, or survival by time
            headings = (f"{name}_{as_text(label)}" for label in v[v.dims[1]].values.tolist())
            columns |= dict(zip(headings, v.values.T, strict=True))
    if "probability" in columns:
        columns[f"probability_{result.probability.positive}"] = columns.pop("probability")
    return columns


def _overview(result: xr.Dataset) -> str:
    name, first = next(iter(result.items()))
    if first.dtype.kind == "f":
        return f"{name} from {first.min().item():.4g} to {first.max().item():.4g}"
    return ", ".join(f"{n} {label}" for label, n in sorted(Counter(first.values).items()))


def _check_replaceable(target: Path, mark: bytes, content: str) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"--to takes a file in a folder that exists, not {target}.")
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            if not re.search(mark, file.read(64)):
                raise InputError(f"{target} exists, and holds no {content}. Choose another --to.")
