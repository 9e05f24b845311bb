import shutil
from pathlib import Path

import psutil
import pytest

from gridrun.analysis.results import Cube
from gridrun.cli import list as listing
from gridrun.cli import run
from gridrun.core.errors import InputError
from gridrun.core.options import option_names
from tests.cluster.tools import until
from tests.cubes import COUNTING_SELECTOR, DONE, n_calls, opened


def test_the_readmes_command(command):
    result = command("-m", "selector=anova,chi2,relieff")
    (output,) = Path("results").glob("2*")
    cube = opened(output)
    assert cube.accuracy.shape == (1, 3, 5, 4, 5)
    assert (cube.status == DONE).all()
    assert cube.n_genes[0, 0, :, 0, 0].values.tolist() == [23, 46, 69, 92, 115]
    assert f"{Cube(output).results().scores[0]:.3f}" in result.stdout
    assert str(output / "cube.zarr") in result.stdout
    assert "left" in result.stderr


def test_only_the_first_run_compiles_and_only_what_it_needs(command, small_csv, folder):
    grid = [*small_csv, "classifier=gnb", "report=false"]
    env = {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    assert "Compiling" in command(*grid, env=env).stderr
    compiled = {path.name.split(".")[0] for path in folder.glob("kernels/*/*.nbc")}
    assert "gnb" in compiled
    assert not compiled & {"svm", "lda", "knn", "relief"}
    assert "Compiling" not in command(*grid, "cache=other", env=env).stderr


@pytest.mark.parametrize("axis", ["preprocess", "selector", "classifier"])
def test_every_kernel_runs_from_disk_in_a_process_that_compiles_none(command, small_csv, axis):
    grid = [*small_csv, "selector=anova", f"{axis}=glob(*)", "k=5", "cv.folds=2", "report=false"]
    command(*grid)
    assert "Compiling" not in command(*grid, "cache=other").stderr


def test_a_local_run_listens_on_no_port(command, small_csv, plugin):
    selector = plugin("selector", "slow", COUNTING_SELECTOR, "score", pause=0.5)
    process = command.start(*small_csv, *selector, "report=false")
    until(n_calls, process)
    driver = psutil.Process(process.pid)
    assert [c for p in [driver, *driver.children(True)] for c in p.net_connections()] == []
    process.communicate()


def test_a_parameter_goes_to_the_options_that_have_it(config):
    classifiers = config("classifier=knn,svm", "classifier.n_neighbors=1,3")["classifier"]
    assert list(classifiers) == ["knn[n_neighbors=1]", "knn[n_neighbors=3]", "svm"]
    assert classifiers["knn[n_neighbors=3]"]["n_neighbors"] == 3
    assert (
        config("classifier=linear_svc", "classifier.C=1e-2")["classifier"]["linear_svc"]["C"]
        == 0.01
    )


def test_hydras_sweep_syntax(config):
    grid = config(
        "-m", "ratio=range(0.1,0.35,0.1)", "selector=glob(relief*)", "classifier=choice(lda,knn)"
    )
    assert grid["ratio"] == [0.1, 0.2, 0.3]
    assert list(grid["selector"]) == ["relief", "relieff"]
    assert list(grid["classifier"]) == ["lda", "knn"]
    assert config("k=[5,10]")["k"] == [5, 10]
    assert (
        config("seed=3", "classifier.n_neighbors=${seed}")["classifier"]["knn"]["n_neighbors"] == 3
    )
    assert list(config("preprocess=[log2,zscore],log2+minmax")["preprocess"]) == [
        "log2+zscore",
        "log2+minmax",
    ]


def test_paths_and_column_names_stay_as_typed(config):
    datasets = config("dataset=file", "dataset.path=données (1).csv,b.csv", "dataset.label=007")[
        "dataset"
    ]
    assert [(d["path"], d["label"]) for d in datasets.values()] == [
        ("données (1).csv", "007"),
        ("b.csv", "007"),
    ]


def test_the_command_line_overrides_an_experiment(config):
    grid = config("+experiment=abduallah2023", "k=5", "classifier=svm", "dataset=colon")
    assert (grid["k"], list(grid["classifier"]), grid["seed"]) == ([5], ["svm"], 42)
    assert grid["cv"]["option"] == "kfold"


def test_a_users_options_and_experiments(config, folder):
    files = {
        "classifier/near.yaml": "defaults: [knn, _self_]\nn_neighbors: 2",
        "classifier/svm.yaml": "_target_: sklearn.svm.SVC",
        "experiment/mine.yaml": "# @package _global_\n"
        "defaults:\n- override /classifier: near\nk: [4]\ncv: {folds: 3}",
    }
    for name, text in files.items():
        (folder / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "mine" / name).write_text(text)
    grid = config("--config-dir", "mine", "+experiment=mine", "cv=kfold")
    assert (grid["classifier"]["near"]["n_neighbors"], grid["k"], grid["cv"]["folds"]) == (
        2,
        [4],
        3,
    )
    classifiers = config("--config-dir", "mine", "selector=anova")["classifier"]
    assert classifiers["svm"] == {"_target_": "sklearn.svm.SVC"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("selector=anvoa", "Did you mean 'anova'"),
        ("selecter=anova", "Did you mean 'selector'"),
        ("dataset=kahn", "Did you mean 'khan'"),
        ("+experiment=abdullah2023", "Did you mean 'abduallah2023'"),
        ("classifier.n_neighbours=3", "Did you mean 'n_neighbors'"),
        ("classifier=svm classifier.n_neighbors=3", "no parameter of classifier=svm"),
        ("classifier.n_neighbors=0", "n_neighbors must be a whole number from 1 up"),
        ("ratio=0", r"in \(0, 1\]"),
        ("ratio=0.1,1.5", r"in \(0, 1\], not 1.5"),
        ("k=2.5", "k must be a whole number"),
        ("k=5 ratio=0.1", "not both"),
        ("k=9999", "more than the 2308 genes"),
        ("k=range(1,1000000000)", "more than 10,000 values"),
        ("k=range(1,9000) cv.repeats=100000", "the limit is"),
        ("seed=1,2", "use cv.repeats"),
        ("cv.folds=1", "folds must be"),
        ("selector=glob(zz*)", "gives no values"),
        ("selector=a)", "Cannot read"),
        ("dataset=file dataset.path=absent.csv", "absent.csv"),
        ("dataset.path=a.csv", "goes with dataset=file"),
        ("cluster=remote", "needs cluster.address"),
        ("report=maybe", "true or false"),
        ("--config-dir absent", "does not exist"),
        ("--nonsense", "unrecognized"),
    ],
)
def test_mistakes_stop_the_run_before_any_work(folder, arguments, message):
    with pytest.raises(InputError, match=message):
        run.main(arguments.split())
    assert list(folder.iterdir()) == []


def test_a_mistake_is_one_line(command):
    assert command("selector=anvoa", status=2).stderr.count("\n") == 1
    assert "Did you mean 'list'" in command("lsit", status=2).stderr


def test_a_dry_run_prints_the_plan_and_writes_nothing(folder, capsys):
    assert run.main(["dry_run=true"]) == 0
    plan = capsys.readouterr().out
    assert "150 cells: 0 cached, 150 to compute" in plan
    assert "MB" in plan
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("group", listing.GROUPS)
def test_list_describes_every_option(group, capsys):
    listing.main([group])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert set(option_names(group)) <= {words[0] for words in lines if len(words) > 1}


def test_help_names_every_key(config, command):
    keys = config()
    text = command("--help").stdout
    assert [key for key in keys if f"{key}=" not in text] == []


def test_hydras_own_ways_to_name_the_output(config):
    assert config("hydra.sweep.dir=elsewhere")["output"] == "elsewhere"
    assert config("output=in_${now:%Y}")["output"].startswith("in_2")


def test_files_of_one_name_are_told_apart_by_their_folders(command, small_csv):
    for name in "ab":
        Path(name).mkdir()
        shutil.copy("small.csv", name)
    command("dataset=file", "dataset.path=a/small.csv,b/small.csv", "k=3", "output=out")
    assert list(opened("out").dataset.values) == ["a_small", "b_small"]
