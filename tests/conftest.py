import itertools
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

import gridrun
from gridrun.core import options
from tests.helpers import ROOT, planted

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # as nohup does with this one


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with the search paths put back afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    options.SEARCH_PATH[:] = [options.CONF]


@pytest.fixture
def run(folder):
    """`gridrun.run` with no report, on small made-up data unless given some."""
    numbers = itertools.count()

    def run(dataset=None, y=None, **arguments):
        if dataset is None:
            data = planted(40, 100, n_classes=3, shift=1.5)
            dataset, y = data.X, data.y
        defaults = {"output": folder / f"out{next(numbers)}", "report": False}
        if "classifier" not in arguments:  # or the recommended procedure would run
            defaults["selector"] = "anova"
        return gridrun.run(dataset, y, **defaults | arguments)

    return run


@pytest.fixture
def small_csv(folder):
    data = planted(40, 100, n_classes=3, shift=1.5)
    table = pd.DataFrame(data.X.round(4)).add_prefix("g").assign(**{"class": data.y})
    table.to_csv(folder / "small.csv", index=False)
    return ["dataset=file", "dataset.path=small.csv"]


class Command:
    """The real command, in a process of its own."""

    launcher = ()  # a command that runs it as another user, or on another host

    def start(self, *arguments, env=None):
        return subprocess.Popen(
            [*self.launcher, sys.executable, "-m", "gridrun", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
        )

    def __call__(self, *arguments, status=0, env=None):
        process = self.start(*arguments, env=env)
        out, err = process.communicate(timeout=900)
        assert process.returncode == status, err
        assert "Traceback" not in err
        return subprocess.CompletedProcess(arguments, status, out, err)


@pytest.fixture
def command(folder):
    return Command()


@pytest.fixture
def plugin(folder):
    """Write a module and an option that targets it; returns the arguments that find them."""

    def write(group, name, source, target, **parameters):
        (folder / "conf" / group).mkdir(parents=True, exist_ok=True)
        (folder / "conf" / f"{name}_module.py").write_text(source)
        lines = [f"_target_: {name}_module.{target}", *(f"{k}: {v}" for k, v in parameters.items())]
        (folder / "conf" / group / f"{name}.yaml").write_text("\n".join(lines))
        return ["--config-dir", "conf", f"{group}={name}"]

    return write
