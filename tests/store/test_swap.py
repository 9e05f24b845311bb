"""Whenever a writer stops, and whoever comes between its steps, no target is lost."""

import os
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from gridrun.store import swap

TARGET = Path("cube.zarr")


def add(word):
    """Replace the target by one with a word more, unless it has changed since it was read."""
    before = held()
    with swap.draft_of(TARGET) as draft:
        draft.mkdir()
        (draft / "words").write_text(" ".join([*before, word]))
        swap.replace(TARGET, draft, lambda: held(recover=False) == before)
        return not draft.exists()


def held(recover=True):
    if recover and not TARGET.exists():
        swap.end_swaps(TARGET)
    return (TARGET / "words").read_text().split() if TARGET.exists() else []


def before_rename(patch, number, action):
    """Act just before a rename. Returns a list that is filled once that has happened."""
    calls, rename, reached = count(), Path.rename, []

    def renaming(*paths):
        if next(calls) == number:
            reached.append(action())
        return rename(*paths)

    patch.setattr(Path, "rename", renaming)
    return reached


@pytest.mark.parametrize("step", range(5))
def test_a_writer_is_killed(folder, step):
    add("first")
    script = (
        "import os, pytest, tests.store.test_swap as t;"
        f"t.before_rename(pytest.MonkeyPatch(), {step}, lambda: os._exit(9)); t.add('second')"
    )
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.run([sys.executable, "-c", script], env=env).returncode == 9
    assert held() == (["first"] if step < 3 else ["first", "second"])
    assert add("third")
    assert list(Path().iterdir()) == [TARGET]


@pytest.mark.parametrize("step", range(5))
def test_a_writer_is_interrupted(folder, monkeypatch, step):
    def interrupt():
        raise KeyboardInterrupt

    add("first")
    before_rename(monkeypatch, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        add("second")
    assert held(recover=False)[0] == "first"


@pytest.mark.parametrize("step", range(5))
@pytest.mark.parametrize("start", [[], ["first"]])
def test_another_writer_comes_between(folder, monkeypatch, step, start):
    for word in start:
        add(word)
    reached = before_rename(monkeypatch, step, lambda: add("other"))
    won = add("own")
    assert set(held()) == {*start, *["own"] * won, *["other"] * any(reached)}
    assert won or any(reached)
    assert list(Path().iterdir()) == [TARGET]


def test_only_abandoned_drafts_are_cleared(folder):
    ended = subprocess.Popen(["true"])
    ended.wait()
    stem, here = f".cube.zarr.{'0' * 32}", socket.gethostname()
    kept = [f"{stem}-{os.getppid()}@{here}", f"{stem}-{ended.pid}@far", ".cube.zarr.mine"]
    for name in [*kept, f"{stem}-{ended.pid}@{here}", f"{stem}-1@far", stem]:
        Path(name).mkdir()
    for name in (f"{stem}-1@far", stem, ".cube.zarr.mine"):
        os.utime(name, (0, 0))
    add("first")
    assert {path.name for path in Path().iterdir()} == {*kept, TARGET.name}
