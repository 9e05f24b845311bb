"""What runs when no method is named, and what runs beside a grid of the user's own."""

import json

import pandas as pd
import pytest

import gridrun
from gridrun.analysis import recommend
from gridrun.cli import run as cli
from gridrun.model import fit_panel
from tests.cubes import DONE, assert_same_results, opened
from tests.helpers import planted

SIZES = [5, 10, 20, 50, 100, 200]
RATIOS = [0.01, 0.02, 0.03, 0.04, 0.05]


def write_table(n_genes=300):
    data = planted(40, n_genes, n_informative=3, shift=1.2)
    table = pd.DataFrame(data.X.round(4)).add_prefix("g").assign(**{"class": data.y})
    table.to_csv("table.csv", index=False)


def in_python(output, **options):
    return opened(gridrun.run("table.csv", output=output, **{"report": False} | options))


def as_command(output, *arguments, **options):
    words = [f"{key}={value}" for key, value in options.items()]
    table = ["dataset=file", "dataset.path=table.csv", "report=false", f"output={output}"]
    assert cli.main([*table, *arguments, *words]) == 0
    return opened(output)


@pytest.fixture(params=[in_python, as_command])
def grid(request, folder):
    write_table()
    return request.param


def axes(cube):
    size = "k" if "k" in cube.dims else "ratio"
    labels = (cube[axis].values.tolist() for axis in ("selector", size, "classifier"))
    return *labels, cube.sizes["fold"]


def findings(output):
    return json.loads((output / "summary.json").read_text())["datasets"]["table"]


def test_naming_no_method_runs_the_recommended_procedure(grid):
    cube = grid("out")
    assert axes(cube) == (["mahalanobis"], SIZES, ["averaged_lda"], 25)
    assert list(json.loads(cube.attrs["config"])["preprocess"]) == ["auto"]
    assert (cube.status == DONE).all()


def test_the_command_its_experiment_and_python_give_one_cube(folder):
    write_table()
    in_python("python", cache="a")
    as_command("command", cache="b")
    as_command("experiment", "+experiment=recommended", cache="c")
    assert_same_results("python", "command")
    assert_same_results("python", "experiment")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"k": 20}, (["mahalanobis"], [20], ["averaged_lda"], 25)),
        ({"selector": "snr"}, (["snr"], RATIOS, ["svm", "gnb", "lda", "knn"], 5)),
        ({"classifier": "gnb"}, (["anova"], RATIOS, ["gnb"], 5)),
    ],
)
def test_what_is_not_named_follows_from_what_is(grid, options, expected):
    assert axes(grid("out", **options)) == expected


@pytest.mark.parametrize(("n_genes", "sizes"), [(57, [5, 10, 20, 50, 57]), (3, [3])])
def test_a_small_table_skips_no_cell(grid, n_genes, sizes):
    write_table(n_genes)
    cube = grid("out")
    assert cube.k.values.tolist() == sizes
    assert (cube.status == DONE).all()
    assert recommend("out").n_genes == n_genes


def test_the_largest_size_is_recommended_and_refitted_with_no_report(grid):
    scores = grid("out").balanced_accuracy.mean("fold").squeeze()
    assert scores.sel(k=5) > scores.sel(k=200)  # so picking by score would take another size
    advice, model = recommend("out"), fit_panel("out")
    assert advice.configuration["k"] == advice.n_genes == len(model.panel) == 200
    assert model.about["configuration"] == advice.configuration
    assert model.symbols == [model.genes[at] for at in model.panel]
    assert {"g297", "g298", "g299"} <= set(model.symbols)


def test_the_procedure_is_a_control_for_any_other_grid(folder):
    write_table()
    own = {"preprocess": "zscore", "selector": "snr", "k": 5, "classifier": "gnb"}
    in_python("own", **own, repeats=2, seed=3, report=True, cache="a")
    in_python("procedure", repeats=2, seed=3, report=True, cache="b")
    own, procedure = findings(folder / "own"), findings(folder / "procedure")
    control = own["controls"]["recommended_procedure"]
    assert control["score"] == procedure["recommendation"]["value"]
    assert control["recommended_score"] == own["recommendation"]["value"] != control["score"]
    assert (control["n_genes"], control["n_folds"]) == (200, 10)
    assert "The recommended procedure" in (folder / "own/report.html").read_text()
    assert "recommended_procedure" not in procedure["controls"]
