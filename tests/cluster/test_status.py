"""`gridrun status` and `gridrun cache`."""

import os
import time
from pathlib import Path

import pytest

from gridrun.cli import cache, status
from gridrun.core.errors import InputError
from tests.cluster.tools import n_parts, until
from tests.cubes import DONE, FAILED, PENDING, assert_same_results, n_calls, opened


def test_a_run_from_start_to_kill_to_partial_cube_to_end(command, gated):
    grid = [*gated(free=6), "cluster.workers=1", "k=3,5,101", "output=out"]
    source = Path("conf/gated_module.py")
    source.write_text(source.read_text().replace('exists("break")', 'getsize("calls.txt") == 1'))
    process = command.start(*grid)
    until(lambda: n_calls() == 7, process)
    assert f"Running as process {process.pid}" in command("status", "out").stdout
    process.kill()
    process.communicate()

    said = command("status", "out", "--assemble").stdout
    cube = opened("out")
    done, failed, left = (int((cube.status == kind).sum()) for kind in (DONE, FAILED, PENDING))
    assert done > 0 and left > 0
    assert f"30 cells: {done} done, 2 failed, {left} left, 10 skipped" in said
    assert "2 failed in selector gated: RuntimeError: asked to" in said
    assert "Stopped before the end" in said
    assert (failed, cube.accuracy.count()) == (2, done)

    table = Path("small.csv").read_text()
    Path("small.csv").write_text(table.replace("10.", "11.", 1))
    assert "has changed" in command("status", "out", "--assemble", status=2).stderr
    Path("small.csv").write_text(table)

    Path("go").touch()
    command(*grid)
    assert "20 done, 0 failed, 0 left" in command("status", "out").stdout
    assert not Path("out/runs").exists()


def test_a_folder_with_no_run(folder):
    with pytest.raises(InputError, match="holds no run"):
        status.main([str(folder)])


def test_pruning_takes_only_gridruns_idle_parts(run, capsys):
    run(cache="c", preprocess="zscore")
    (idle,) = Path("c").iterdir()
    first = run(cache="c")
    (used,) = set(Path("c").iterdir()) - {idle}
    n_used, part = len(list(used.iterdir())), "0" * 32 + ".npz"
    others = [idle / "mine.npz", Path("c", part), Path("c/mine", part), used / f"{'1' * 32}.tmp"]
    for path in others:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    Path("c", "f" * 16).symlink_to("mine")
    for folder in (idle, used):
        os.utime(folder, (0, time.time() - 40 * 86400))
    run(cache="c")  # reading counts as use

    cache.main(["c"])
    assert "Unused for 30 days" in capsys.readouterr().out
    cache.main(["c", "--prune"])
    assert list(idle.iterdir()) == others[:1]
    assert len(list(used.glob("*.npz"))) == n_used
    cache.main(["c", "--prune", "--days", "0"])
    assert n_parts("c") == 3  # all the user's
    assert all(path.exists() for path in others)
    assert_same_results(first, run(cache="c"))
