"""`gridrun panel DIR`: refit a configuration on all samples, and write its genes and model."""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gridrun.cli.arguments import Parser
from gridrun.core.errors import InputError, some
from gridrun.metrics.base import as_metric
from gridrun.model import Model, fit_panel
from gridrun.model.printable import COLUMNS, printed_rows, why_not_printable
from gridrun.report.spreadsheet import write_csv
from gridrun.report.words import expectation
from gridrun.store.cube import open_cube, output_of


def main(argv: list[str]) -> int:
    parser = Parser(prog="gridrun panel", description=__doc__.partition(": ")[2])
    parser.add_argument("output", metavar="DIR", type=Path, help="a run's output folder")
    parser.add_argument(
        "choices",
        metavar="AXIS=LABEL",
        nargs="*",
        help="such as selector=anova k=10; an axis left out takes what is recommended. "
        "genes=FILE refits on the genes that FILE has too",
    )
    parser.add_argument("--to", type=Path, help="the folder to write to; by default DIR/panels")
    flags = parser.parse_with_plugins(argv)

    output = output_of(flags.output)
    choice = dict(map(_choice, flags.choices))
    named = choice.pop("dataset", None)
    for name in [named] if named else open_cube(output).dataset.values.tolist():
        _write(fit_panel(output, name, **choice), flags.to or output / "panels")
    return 0


def _choice(text: str) -> tuple[str, Any]:
    axis, equals, label = text.partition("=")
    try:
        if equals:
            return axis, {"k": int, "ratio": float}.get(axis, str)(label)
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a choice such as selector=anova or k=10.")


def _write(model: Model, folder: Path) -> None:
    name, configuration = model.about["dataset"], model.about["configuration"]
    full = "_".join(map(str, [name, *configuration.values()]))
    if model.about["shared_genes"]:  # a model for each set of genes
        full = f"shared_{zlib.crc32(' '.join(model.genes).encode()):08x}_{full}"
    stem = re.sub(r"[^\w.=+-]+", "_", full)[:60]
    if stem != full:  # two names must not come to one file
        stem += f"_{zlib.crc32(full.encode()):08x}"
    genes_file, model_file = folder / f"{stem}.genes.csv", folder / f"{stem}.model.npz"
    folder.mkdir(parents=True, exist_ok=True)
    model.save(model_file)

    means, tests = model.profile.class_means, model.about["gene_tests"]
    highest = np.nan_to_num(means, nan=-np.inf).argmax(axis=0)
    mean_columns = [f"mean_{name}" for name in model.levels]
    write_csv(
        genes_file,
        ["rank", "gene", "symbol", "column", "highest_in", *mean_columns, *tests],
        [
            [
                rank + 1,
                model.genes[gene],
                model.symbols[rank],
                gene + 1,
                model.levels[highest[rank]],
                *means[:, rank].tolist(),
                *(column[rank] for column in tests.values()),
            ]
            for rank, gene in enumerate(model.panel.tolist())
        ],
    )

    chosen = ", ".join(f"{axis}={label}" for axis, label in configuration.items())
    estimate = model.about["estimate"]
    claim = expectation(estimate, as_metric(estimate["metric"]), model.about["new_cohort"])
    print(f"{name}: {chosen}, refitted on {model.profile.n_samples} samples")
    if model.about["shared_genes"]:
        print(f"It was chosen from {len(model.genes):,} shared genes, and cross-validated again.")
    print(f"{len(model.panel)} genes: {some(model.symbols, 10)}")
    for rate, target in model.about["cut_off"].items():
        print(f"Its cut-off aims at a {rate} of {target:g}: the report has its rates there.")
    print(claim, *(f"Caution: {caution}" for caution in model.about["cautions"]), sep="\n")
    print(
        "That describes the procedure, not this exact list: other samples would give other genes."
    )
    print(f"Genes: {genes_file}\nModel: {model_file}")
    printable = folder / f"{stem}.model.csv"
    if reason := why_not_printable(model):
        printable.unlink(missing_ok=True)  # an earlier run's would describe another model
        print(f"No printable model: {reason}.\n")
    else:
        write_csv(printable, COLUMNS, printed_rows(model))
        print(f"Printable model: {printable}\n")
