"""What a message tells the user to type works when it is pasted, whatever the names in it."""

import ast
import inspect
import os
import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from gridrun.cli import run
from gridrun.cli.inspect import parse_reading
from gridrun.cli.sweeper import Sweeper
from gridrun.core.errors import InputError, command_on, pasteable
from gridrun.data.sources.file import read_file
from tests.cubes import opened
from tests.helpers import ROOT, planted

ODD = ["Patient ID", "it's", "a,b", "$HOME `x`!", 'a"b', "007", "null", "${seed}", r"\${", "[x]"]
ODD += ["Factor Value[a (b)]", "größe", "a\\", "a\\'b", "*", "~", "-x", "a=b", "#1", "a;b|c&d"]
GRID = ["selector=anova", "classifier=gnb", "k=2", "cv.folds=2", "cluster.workers=1"]


def through_a_shell(text):
    done = subprocess.run(["sh", "-c", f"printf '%s\\0' {text}"], capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


def test_any_name_survives_the_shell_and_both_commands():
    for name in ODD:
        options = {"group": name, "matrix": name, "keep": [name, "B"], "samples": [name, "b.csv"]}
        arguments = through_a_shell(" ".join(pasteable(*item) for item in options.items()))
        assert parse_reading(["x.csv", *arguments]) == {"path": "x.csv"} | options
        (dataset,) = Sweeper(["dataset=file", *arguments]).options("dataset")
        assert dataset.value.items() >= options.items()
        *command, folder = through_a_shell(command_on("status", Path(name)))
        assert (command, Path(folder), folder[0] != "-") == (
            ["gridrun", "status"],
            Path(name),
            True,
        )


def messages():
    """Each text of the package that has words, with `{code}` for what is put into it."""
    for path in sorted((ROOT / "gridrun").rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}  # docstrings
        skipped |= {
            part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values
        }
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and node not in skipped:
                text = "".join(
                    str(part.value) if isinstance(part, ast.Constant) else "{" + code(part) + "}"
                    for part in getattr(node, "values", [node])
                )
                if " " in text:
                    yield f"{path.name}:{node.lineno}", text


def code(part):
    return ast.unparse(part.value).partition("(")[0]


def test_no_message_puts_a_name_into_a_hint_unquoted():
    chosen_by_gridrun = r"_MARK_NAMES|NORMAL_TISSUE"
    raw = re.compile(
        rf"dataset\.\w+=\S*\{{(?!{chosen_by_gridrun})|gridrun (status|report|panel|predict) \{{"
        r"|[Ss]et \S+ to one of(?!.*\{pasteable\})|dataset\.\w+ to \w+ or \w+"
    )
    assert [(place, text) for place, text in messages() if raw.search(text)] == []


def test_every_option_that_a_message_spells_out_exists_and_needs_no_more_quotes():
    known, n_hints = inspect.signature(read_file).parameters, 0
    for place, text in messages():
        for quote, key, value in re.findall(r"""(['"]?)dataset\.(\w+)=([^\s{]+)""", text):
            assert key in known, place
            assert quote or shlex.quote(value) == value, place
            n_hints += 1
    assert n_hints > 5


def test_a_list_of_files_is_taken_as_typed(config):
    dataset = config("dataset=file", "dataset.path=x.csv", "dataset.samples=[é (1).csv, ~/007]")
    assert dataset["dataset"]["x.csv"]["samples"] == ["é (1).csv", "~/007"]


def save(name):
    data = planted(24, 8, shift=3)
    pd.DataFrame(data.X).add_prefix("g").assign(label=data.y).to_csv(name, index=False)


@pytest.mark.parametrize(
    ("argument", "name"),
    [("${seed}.csv", "${seed}"), ("'${seed}.csv'", "${seed}"), ("a${b.csv", "a${b")],
)
def test_a_path_is_no_interpolation_also_when_the_run_is_repeated(folder, argument, name):
    save(f"{name}.csv")
    run.main(["dataset=file", f"dataset.path={argument}", *GRID, "report=false", "output=first"])
    run.main(["--config-path", "first/.hydra", "output=again"])
    assert opened("first").dataset.values.tolist() == [name]
    assert opened("again").dataset.values.tolist() == [name]


def test_names_in_latin_1_and_with_colons_reach_the_report(command):
    cafe = os.fsdecode(b"caf\xe9")
    save(f"{cafe}.csv")
    strict = {"PYTHONIOENCODING": "utf-8:strict"}
    arguments = ["dataset=file", f"dataset.path={cafe}.csv", *GRID, f"output=a::b/{cafe}"]
    process = command.start(*arguments, "preprocess=minmax", env=strict)
    assert b"Report: a::b/caf\xe9/report.html" in process.stdout.buffer.read()
    assert process.wait() == 0
    assert "café" in Path(f"a::b/{cafe}/report.html").read_text()
    assert run.main(["--config-path", f"a::b/{cafe}/.hydra", "output=again", "report=false"]) == 0


def test_repeated_rows_are_not_called_groups(run):
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 10, "b": [0, 1, 0, 1] * 10})
    with pytest.raises(InputError, match=r"4 distinct samples.*cv\.folds=4 .*Identical") as caught:
        run(table, list("xyyx") * 10)
    assert "group" not in str(caught.value)
