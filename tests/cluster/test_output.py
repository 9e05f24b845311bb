"""One output folder and several runs: no finished cell is lost, and no answer is another's."""

import shutil
from pathlib import Path

import pytest

from gridrun.cli import status
from gridrun.core.errors import InputError
from gridrun.workflow import answer, runner
from tests.cluster.tools import finish, until
from tests.cubes import DONE, n_calls, opened


def test_a_partial_cube_does_not_replace_finished_cells(run, monkeypatch):
    grid = {"output": "out", "cache": "cache", "k": [3], "classifier": "gnb", "workers": 1}
    run(**grid, repeats=2)
    shutil.rmtree("cache")
    run(**grid | {"output": "other", "k": [3, 5]})  # every option now has some folds

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, "compute", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(**grid | {"k": [5, 3]}, repeats=3)
    with pytest.raises(InputError, match=r"did not finish \(5 cells .* k 3, .* fold 5\)"):
        status.main(["out", "--assemble"])
    assert int((opened("out").status == DONE).sum()) == 10


def test_a_plugin_may_fail_only_where_it_failed_before(run):
    def score(X, y):
        assert len(y) != int(Path("bad").read_text())
        return X.var(axis=0)

    def attempt(bad):  # three folds of 40 samples train on 26, 27 and 27
        Path("bad").write_text(str(bad))
        shutil.rmtree("cache", ignore_errors=True)
        cube = run(selector=score, k=3, classifier="gnb", folds=3, output="out", cache="cache")
        return int((cube.status == DONE).sum())

    assert attempt(27) == attempt(27) == 1
    with pytest.raises(InputError, match="did not finish"):
        attempt(26)  # more cells, but not that one
    assert attempt(0) == 3


def test_one_function_does_not_stand_for_another_of_its_name(run):
    both = {"a": lambda X, y: X.var(axis=0), "b": lambda X, y: X.mean(axis=0)}
    run(selector=both, k=3, folds=2, output="out")
    with pytest.raises(InputError, match="selector b"):
        run(selector={"a": both["a"]}, k=3, folds=2, output="out")


def test_another_grid_is_refused_while_one_runs_and_its_twin_is_not(command, gated):
    grid = [*gated(), "cluster.workers=1", "output=out", "report=true"]
    twins = [command.start(*grid) for _ in range(2)]
    until(lambda: n_calls() == 2, twins[0])
    assert "in use by another grid" in command(*grid, "k=3,5,7", status=2).stderr
    assert not Path("out/.hydra").exists()
    Path("go").touch()
    assert all("Report: " in finish(twin) for twin in twins)
    assert opened("out").k.values.tolist() == [3, 5]


def test_a_run_that_was_interrupted_holds_no_claim(run, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(runner, "compute", lambda *_: 1 / 0)
        run(k=3, output="out")
    assert run(k=5, output="out").k == 5


@pytest.fixture
def unseen(monkeypatch):
    """Runs cannot tell that the other is alive, as on two machines."""
    monkeypatch.setattr(runner, "_going", lambda journal: False)


def test_of_two_unseen_grids_the_later_to_finish_is_refused(run, unseen, monkeypatch):
    write = runner.write_cube

    def overtaken(*arguments):
        monkeypatch.setattr(runner, "write_cube", write)
        run(k=5, output="out")
        write(*arguments)

    monkeypatch.setattr(runner, "write_cube", overtaken)
    with pytest.raises(InputError, match="k 5"):
        run(k=3, output="out")
    assert opened("out").k == 5


def test_no_report_is_written_of_an_unseen_wider_grid(run, unseen, monkeypatch, caplog):
    write = answer.write
    monkeypatch.setattr(answer, "write", lambda *a: (run(k=[3, 5], output="out"), write(*a))[1])
    run(k=3, output="out", report=True)
    assert "has replaced" in caplog.text
    assert not Path("out/report.html").exists()


def test_status_puts_back_a_cube_left_between_two_renames(run, capsys):
    run(k=3, output="out")
    Path(swap := f"out/.swap.{'0' * 32}").mkdir()
    shutil.move("out/cube.zarr", swap)
    status.main(["out"])
    assert "20 done" in capsys.readouterr().out
    assert [path.name for path in Path("out").iterdir()] == ["cube.zarr"]
