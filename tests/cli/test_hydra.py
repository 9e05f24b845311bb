"""The command behaves as a user of Hydra expects, or says how to do it here."""

import re
from pathlib import Path

import pytest
import yaml

from gridrun.cli import run
from gridrun.cli.sweeper import Sweeper
from gridrun.core.errors import InputError
from gridrun.core.options import add_config_dir
from gridrun.grid.fingerprint import fingerprint
from tests.cubes import assert_same_results
from tests.helpers import ROOT

EXPERIMENT = "# @package _global_\n"


def write(name, text):
    Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
    Path("mine", name).write_text(text)
    return ["--config-dir", "mine"]


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("dataset=colon output=r/${dataset.name}", "r/colon"),
        ("+experiment=sreedevi2022 output=${dataset.name}_${cv.folds}", "colon_10"),
        ("classifier=knn classifier.n_neighbors=3 output=n${classifier.n_neighbors}", "n3"),
        ("k=7 seed=${k} output=${k}_${seed}_${cv.folds}", "7_7_5"),
        ("selector=mrmr output=${hydra:runtime.choices.selector}", "mrmr"),
        (
            "k=3 seed=1 hydra.run.dir=${hydra.job.name}/${hydra.job.override_dirname}",
            "gridrun/k=3,seed=1",
        ),
    ],
)
def test_interpolations_see_what_was_chosen(config, arguments, output):
    assert config(*arguments.split())["output"] == output


@pytest.mark.parametrize(
    ("arguments", "axis"),
    [
        ("dataset=colon,mll output=r/${dataset.name}", "dataset"),
        ("+experiment=abduallah2023 cache=${dataset.name}", "dataset"),
        ("selector=anova,snr output=${hydra:runtime.choices.selector}", "selector"),
        ("k=5,10 classifier.n_neighbors=${k}", "k"),
        ("k=[5,10] output=r${k}", "k"),
        ("output=r${ratio}", "ratio"),
        ("classifier=knn classifier.n_neighbors=1,3 seed=${classifier.n_neighbors}", "classifier"),
    ],
)
def test_an_interpolation_of_a_swept_axis_is_refused(config, arguments, axis):
    with pytest.raises(InputError, match=f": {axis} has no single value"):
        config(*arguments.split())


@pytest.mark.parametrize(
    ("setting", "way"),
    [
        ("hydra/launcher=submitit_slurm", "cluster=slurm or cluster=slurm_array"),
        ("hydra/launcher=installed", "cluster=slurm or cluster=slurm_array"),
        ("hydra/sweeper=optuna", "cluster=slurm or cluster=slurm_array"),
        ("hydra.launcher.partition=short", "cluster=slurm"),
        ("+hydra.launcher.n_jobs=4", "cluster=slurm"),
        ("hydra.sweeper.max_batch_size=2", "cluster=slurm"),
        ("+experiment=queued", "cluster=slurm"),
        ("+experiment=moving", "output=DIR"),
        ("hydra.sweep.subdir=a", "output=DIR"),
        ("hydra.searchpath=[mine]", "--config-dir"),
        ("+hydra.job.env_set.A=b", "cluster.setup"),
        ("hydra.verbose=true", "2> run.log"),
        ("hydra/job_logging=disabled", "2> run.log"),
        ("+hydra.callbacks.mine._target_=a.B", "gridrun.run"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(config, setting, way):
    write("hydra/launcher/installed.yaml", "_target_: hydra_plugins.some.Launcher")
    write("experiment/queued.yaml", EXPERIMENT + "defaults: [override /hydra/launcher: joblib]")
    mine = write("experiment/moving.yaml", EXPERIMENT + "hydra: {job: {chdir: true}}")
    with pytest.raises(InputError, match=way):
        config(*mine, "-m", setting)


def test_settings_that_describe_what_happens_anyway_are_taken(config):
    assert (
        config("hydra.job.chdir=false", "hydra.mode=MULTIRUN", "hydra/launcher=basic") == config()
    )


def test_hydras_folders_in_yaml(config):
    write("experiment/one.yaml", EXPERIMENT + "hydra:\n  sweep:\n    dir: s/${dataset.name}")
    mine = write("experiment/both.yaml", EXPERIMENT + "hydra: {run: {dir: r}, sweep: {dir: s}}")
    outputs = {
        "+experiment=one dataset=colon": "s/colon",
        "+experiment=both": "r",
        "+experiment=both -m": "s",
        "+experiment=both output=o": "o",
        "+experiment=both hydra.sweep.dir=007": "007",
    }
    assert {text: config(*mine, *text.split())["output"] for text in outputs} == outputs


@pytest.mark.parametrize("sweep", ['.k="5,10"', ".k=5,10", ".k='range(5,11,5)'", "={k:'5,10'}"])
def test_sweeper_params_on_the_command_line(config, sweep):
    assert config(f"+hydra.sweeper.params{sweep}")["k"] == [5, 10]
    assert config("+experiment=recommended", f"++hydra.sweeper.params{sweep}")["k"] == [5, 10]


@pytest.mark.parametrize("name", ["2019_123", "007", "1e3", "1.10", "inf", "true"])
def test_names_are_never_numbers(config, name):
    write(f"selector/{name}.yaml", "defaults: [anova, _self_]")
    mine = write(f"experiment/{name}.yaml", EXPERIMENT + "seed: 3")
    keys = ["+experiment", "selector", "cluster.account", "cluster.partition", "dataset.matrix"]
    lists = [f"dataset.{key}=[{name}, 'a, 1',b 2]" for key in ("classes", "ignore")]
    chosen = ["cluster=slurm", "dataset=file", "dataset.path=a.csv"]
    grid = config(*mine, *chosen, *lists, *(f"{key}={name}" for key in keys))
    data, cluster = grid["dataset"]["a.csv"], grid["cluster"]
    assert cluster["account"] == cluster["partition"] == data["matrix"] == name
    assert data["classes"] == data["ignore"] == [name, "a, 1", "b 2"]
    assert (list(grid["selector"]), grid["seed"]) == ([name], 3)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("k: [5, 10]\ncv: {folds: 3}", "k=5,10 cv.folds=3"),
        (
            "dataset: colon\nselector: [snr, mrmr]\ncv: loo",
            "dataset=colon selector=snr,mrmr cv=loo",
        ),
        ("defaults: [dataset: colon, _self_]\nseed: 2", "dataset=colon seed=2"),
        ("defaults: [config, _self_]\nselector: snr", "selector=snr"),
        ("hydra: {sweeper: {params: {k: '5,10', cv: {folds: 3}}}}", "k=5,10 cv.folds=3"),
        (
            "dataset: {_target_: gridrun.data.sources.catalogue.load, name: colon}\nn: 4\nk: ${n}",
            "dataset=colon k=4",
        ),
    ],
)
def test_a_named_config_changes_only_what_it_names(config, text, same):
    assert config(*write("study.yaml", text), "--config-name", "study") == config(*same.split())


def test_an_experiment_goes_over_a_named_config(config):
    study = [*write("study.yaml", "seed: 5\ncv: kfold"), "--config-name", "study"]
    assert config(*study, "+experiment=hamraz2023") == config("+experiment=hamraz2023", "seed=5")


def test_a_mistyped_key_in_a_named_config(config):
    with pytest.raises(InputError, match="Did you mean 'selector'"):
        config(*write("study.yaml", "selectr: snr"), "--config-name", "study")


def test_a_users_config_yaml_is_used_only_when_named(config):
    write("selector/anova.yaml", "_target_: sklearn.feature_selection.f_classif")
    mine = write("config.yaml", "seed: 9")
    grid = config(*mine, "classifier=gnb")
    assert (grid["seed"], grid["selector"]["anova"]["_target_"][:7]) == (0, "sklearn")
    assert config(*mine, "--config-name", "config")["seed"] == 9


def test_a_run_is_repeated_from_its_record(small_csv, config):
    grid = [*small_csv, "k=3,5", "classifier=knn", "classifier.n_neighbors=1,3", "report=false"]
    assert run.main(grid) == 0
    (record,) = Path("results").glob("2*/.hydra")
    assert yaml.safe_load((record / "overrides.yaml").read_text()) == grid
    runtime = yaml.safe_load((record / "hydra.yaml").read_text())["hydra"]["runtime"]
    assert runtime["choices"]["classifier"] == "knn"
    assert runtime["output_dir"] == str(record.parent.absolute())

    again = ["--config-path", str(record)]
    assert run.main([*again, "output=again", "cache=other", "hydra.output_subdir=null"]) == 0
    assert_same_results(record.parent, "again")
    assert not Path("again/.hydra").exists()
    changed = config(*again, "dataset.path=b.csv", "classifier.n_neighbors=7")
    assert list(changed["dataset"]) == ["b.csv"]
    assert all(label.endswith("[n_neighbors=7]") for label in changed["classifier"])


def test_the_record_keeps_values_that_json_cannot_hold(small_csv):
    spec = "_target_: sklearn.linear_model.LogisticRegression\nC: .inf\nclass_weight: {0: 2}"
    mine = write("classifier/free.yaml", spec)
    run.main(
        [*mine, *small_csv, "classifier=free", "k=3", "cv.folds=2", "report=false", "output=o"]
    )
    add_config_dir(Path("o/.hydra"))
    assert Sweeper([], "config").only("classifier") == yaml.safe_load(spec)


def test_every_option_is_rebuilt_from_the_printed_config(folder, capsys):
    grid = ["selector=glob(*)", "classifier=glob(*)", "preprocess=log2+zscore,none,impute_knn"]
    run.main([*grid, "--cfg", "job"])
    write("saved.yaml", capsys.readouterr().out)
    add_config_dir(Path("mine"))
    first, second = Sweeper(grid).request().build(), Sweeper([], "saved").request().build()
    for part in ("preprocess", "selectors", "classifiers", "sizes", "cv"):
        assert fingerprint(getattr(first, part)) == fingerprint(getattr(second, part)), part


def test_no_private_part_of_hydra_is_used():
    source = "".join(path.read_text() for path in ROOT.glob("gridrun/**/*.py"))
    assert not re.findall(r"hydra\._|\._value\b|\._convert_value", source)
