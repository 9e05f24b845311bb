import csv
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import zarr
from sklearn.base import BaseEstimator, ClassifierMixin

from gridrun.report import writing
from gridrun.report.exhibits import Listing
from gridrun.report.files import remove_files
from gridrun.report.spreadsheet import write_csv
from tests.cubes import COUNTING_SELECTOR, PENDING, n_calls
from tests.helpers import planted

NAMES = ["<b>x</b>", "a_b%$", "=1+1"]


def read(cube):
    """The summary and the page, once sure that every file is well formed."""
    output = cube.encoding["output"]
    for figure in output.glob("figures/*"):
        ElementTree.parse(figure)
        assert not re.search(r"\b(nan|inf)\b", figure.read_text()), figure
    page = (output / "report.html").read_text()
    for link in re.findall(r'<a href="([^"]+)"', page):
        assert (output / link).is_file()
    summary = json.loads((output / "summary.json").read_text(), parse_constant=pytest.fail)
    return summary["datasets"], page


@pytest.fixture
def awkward(run):
    """Two data sets in which everything that can be named has an awkward name."""
    data = planted(45, 30, n_classes=3, n_informative=3, shift=1.5)
    table = pd.DataFrame(
        data.X, [f"{NAMES[n % 3]}{n}" for n in range(45)], [*map(str, range(27)), *NAMES]
    )
    pair = (table, np.array(NAMES)[data.y])
    return run(
        {"<b>x</b>": pair, "=1+1 a_b%$": pair},
        selector=dict(zip(NAMES, ["anova", "chi2", "relieff"], strict=True)),
        classifier=dict(zip(NAMES, ["gnb", "knn", "lda"], strict=True)),
        k=[3, 6],
        report=True,
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"repeats": 3, "group": np.arange(40) // 2},
        {"cv": "holdout"},
        {"cv": "holdout", "repeats": 4},
        {"cv": "loo"},
        {"cv": "kfold"},
        {"k": 5, "classifier": "gnb"},
        {"k": [5, 1000]},
        {"selector": "none"},
        {"selector": "random"},
        {"selector": ["none", "cfs"], "k": [10, 20]},
        {"preprocess": ["zscore", "log2+minmax"], "selector": ["anova", "chi2"]},
    ],
    ids=str,
)
def test_every_design_gets_an_honest_answer(run, arguments, caplog):
    cube = run(**arguments, permutations=2, nested=True, report=True)
    (found,), page = read(cube)[0].values(), read(cube)[1]
    estimate = found["estimate"]
    assert estimate == cube.gridrun.estimate()._asdict()
    assert estimate["low"] < estimate["value"] <= found["best_cell"]["value"]
    assert estimate["high"] - estimate["low"] > 0.1
    assert {"permutation", "nested"} <= found["controls"].keys()
    assert f"{estimate['value']:.1%} on new samples" in page
    assert "failed" not in caplog.text


def test_all_genes_count_once_however_many_sizes(run):
    datasets, page = read(run(selector="none", report=True))
    assert datasets["data"]["n_configurations"] == 4
    assert "all 100 genes, with the" in page


def test_data_sets_with_different_numbers_of_folds(run):
    sets = {f"d{n}": (data.X, data.y) for n in (20, 26) for data in [planted(n, 50)]}
    cube = run(sets, cv="loo", selector=["anova", "chi2"], k=[3, 6], report=True)
    datasets, page = read(cube)
    assert [found["cells"]["done"] for found in datasets.values()] == [16 * 20, 16 * 26]
    assert "Which selector is best across the data sets?" in page
    assert "no result" not in page


def test_noise_is_called_noise(run):
    data = planted(shift=0)
    assert "No choice is shown to beat guessing" in read(run(data.X, data.y, report=True))[1]


def test_a_class_of_two_and_missing_values(run):
    data = planted(30, 50)
    X, y = data.X.copy(), np.where(np.arange(30) < 2, 2, data.y)
    X[::7, ::5], X[:, 1] = np.nan, 3
    datasets, page = read(run(X, y, k=[3, 49], nested=True, report=True))
    estimate = datasets["data"]["estimate"]
    assert estimate["high"] - estimate["low"] > 0.4
    assert "Fewer than 5 samples of class 2" in page
    assert "Nested cross-validation could not be run" in page


def test_an_external_cohort_alone_is_scored(run, folder):
    data = planted(70, 40, n_classes=3)
    table = pd.DataFrame(data.X).add_prefix("g").assign(**{"class": data.y})
    table[:50].to_csv("first.csv", index=False)
    table[50:][data.y[50:] < 2].to_csv("second.csv", index=False)
    cube = run(
        "first.csv",
        cv={"option": "external", "path": "second.csv"},
        k=[3, 9],
        permutations=2,
        report=True,
    )
    datasets, page = read(cube)
    assert datasets["first"]["n_tested"] == sum(data.y[50:] < 2)
    assert datasets["first"]["chance"] == 0.5
    assert "Class 2 was never tested" in page


@pytest.mark.parametrize("repeats", [3, 25])
def test_redrawn_data(run, repeats):
    cube = run(
        "hamraz_clean", cv="holdout", repeats=repeats, k=[5, 10], classifier="gnb", report=True
    )
    found = read(cube)[0]["hamraz_clean"]
    assert found["redrawn"]
    assert found["best_cell"]["value"] == pytest.approx(cube.balanced_accuracy.mean("fold").max())


def test_failures_and_a_classifier_without_scores(run):
    class Scoreless(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return np.zeros(len(X), int)

    def broken(X, y):
        raise RuntimeError("<b>x</b> went wrong")

    cube = run(selector=["anova", broken], classifier=Scoreless(), k=3, report=True)
    datasets, page = read(cube)
    assert datasets["data"]["estimate"]["value"] == pytest.approx(1 / 3)
    assert datasets["data"]["cells"]["failed"] == 5
    assert "&lt;b&gt;x&lt;/b&gt; went wrong" in page
    assert "ROC curve" not in page

    datasets, page = read(run(selector=broken, report=True))
    assert datasets["data"]["estimate"] is datasets["data"]["best_cell"] is None
    assert "There is no answer" in page


def test_a_configuration_with_a_pending_cell_takes_no_part(run):
    cube = run(k=[3, 9], classifier="gnb")
    output, best = cube.encoding["output"], cube.gridrun.best_cell().configuration["k"]
    status = zarr.open_array(output / "cube.zarr" / "status", mode="r+")
    status[0, 0, [3, 9].index(best), 0, 2] = PENDING
    assert "1 pending" in writing.write_report(output)
    assert read(cube)[0]["data"]["best_cell"]["k"] != best


def test_names_stay_text(awkward):
    output, page = awkward.encoding["output"], read(awkward)[1]
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(page)
    assert set(NAMES) <= set(texts)
    assert "<b>x" not in page
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert set() < set(re.findall(r'(?:href="|url\()#([^")]+)', page)) <= set(ids)
    assert page.count("<style") == 1
    for name in ("expression", "confusion", "methods"):
        (figure,) = output.glob(f"figures/1_*{name}.svg")
        assert set(NAMES) <= set(ElementTree.parse(figure).getroot().itertext())
    for path in [*output.glob("figures/*"), *output.glob("tables/*")]:
        assert re.fullmatch(r"\w+\.(svg|csv|tex)", path.name, re.ASCII)
    cells = [
        cell
        for path in output.glob("tables/*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    ]
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    latex = "".join(path.read_text() for path in output.glob("tables/*.tex"))
    assert r"a\_b\%\$" in latex and not re.search(r"(?<!\\)[_%$<>]", latex)


def test_latex_commands_stay_text():
    latex = Listing("t", "", "", {"A & B": ""}, [[r"\input{x}~^"], ["[1]\n#"]]).latex().splitlines()
    assert latex[2] == r"A \& B \\"
    assert latex[4] == r"\textbackslash{}input\{x\}\textasciitilde{}\textasciicircum{} \\"
    assert latex[5] == r"{[}1] \# \\"


def test_csv_guards_formulas_and_leaves_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["@a"], [["-1+1", " =A1", "-1", -0.5, np.nan, "a,b"]])
    assert (tmp_path / "a.csv").read_text() == "'@a\n'-1+1,' =A1,-1,-0.5,,\"a,b\"\n"


def test_a_browser_logs_nothing_and_requests_nothing(awkward, folder):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs Chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync enable-logging=stderr dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)

    def visit(page):
        log = folder / "net.json"
        command = [browser, *(f"--{flag}" for flag in flags.split()), f"--log-net-log={log}"]
        command += [
            f"--user-data-dir={folder / 'profile'}",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        done = subprocess.run(
            [*command, page.as_uri()], capture_output=True, text=True, timeout=120, check=True
        )
        events = [event.get("params", {}) for event in json.loads(log.read_text())["events"]]
        # The browser's own requests have no page behind them.
        urls = {e["url"] for e in events if "file://" in e.get("network_isolation_key", "")}
        return done.stdout, [line for line in done.stderr.splitlines() if ":CONSOLE" in line], urls

    faulty = folder / "faulty.html"
    faulty.write_text('<img src="http://example.invalid/a"><svg><rect width="nan"/></svg>')
    _, messages, urls = visit(faulty)
    assert messages and urls

    page, messages, urls = visit(awkward.encoding["output"] / "report.html")
    assert "Which genes?" in page
    assert not messages and not urls


def test_the_command_reports_again_without_refitting(command, small_csv, plugin, folder):
    option = plugin("selector", "counting", COUNTING_SELECTOR, "score")
    first = command(*small_csv, *option, "output=out", "permutations=2").stdout
    calls, names = n_calls(), ("report.html", "summary.json")
    before = [(folder / "out" / name).read_text() for name in names]
    shutil.rmtree("results")
    (folder / "out").rename("moved")
    (folder / "moved" / "report.html").unlink()
    again = command("report", "moved").stdout
    assert again.replace("moved", "out") in first
    assert [(folder / "moved" / name).read_text() for name in names] == before
    assert n_calls() == calls
    assert "There is no nowhere" in command("report", "nowhere", status=2).stderr


def test_the_command_saves_figures_as_pdf_and_png(run, command):
    output = run(k=3, classifier="gnb").encoding["output"]
    command("report", str(output), "figures=pdf,png")
    stems = {path.stem for path in output.glob("figures/*.svg")}
    assert "estimate" in stems
    for suffix, start in {"pdf": b"%PDF", "png": b"\x89PNG"}.items():
        for stem in stems:
            assert (output / "figures" / f"{stem}.{suffix}").read_bytes().startswith(start)
    assert 'href="figures/estimate.pdf"' in (output / "report.html").read_text()
    assert (
        "no figure format 'doc'" in command("report", str(output), "figures=doc", status=2).stderr
    )
    assert "figures=pdf" in command("report", str(output), "pdf", status=2).stderr


def test_one_of_many_data_sets_is_drawn_on_request(run, monkeypatch):
    monkeypatch.setattr(writing, "MOST_DRAWN", 1)
    data = planted(30, 20)
    cube = run(dict.fromkeys(["a", "b,c"], (data.X, data.y)), k=3, classifier="gnb", report=True)
    output, page = cube.encoding["output"], read(cube)[1]
    assert [path.name for path in output.glob("figures/*")] == ["estimates.svg"]
    assert (output / "tables" / "1_a_genes.csv").exists()
    assert "gridrun report DIR dataset=NAME" in page
    writing.write_report(output, dataset="b,c")
    assert {path.name[0] for path in output.glob("figures/*_*")} == {"2"}
    assert read(cube)[1].count("The estimate and its controls</h4>") == 1


def test_only_the_reports_own_files_are_removed(run):
    output = run(report=True).encoding["output"]
    (output / "figures" / "mine.svg").write_text("mine")
    writing.write_report(output)
    (output / "tables" / "genes.csv").write_text("edited")
    remove_files(output)
    left = {path.name for path in output.rglob("*") if "cube.zarr" not in path.parts}
    assert left == {"figures", "mine.svg", "tables", "genes.csv"}


def test_a_failure_to_report_keeps_the_cube(run, folder, caplog):
    (folder / "out" / "report.html").mkdir(parents=True)
    assert run(output=folder / "out", report=True).accuracy.notnull().all()
    assert "The cube is safe" in caplog.text


def test_a_users_own_file_of_the_same_name_is_kept(run):
    Path("out").mkdir()
    Path("out/summary.json").write_text("mine")
    run(output="out", report=True)
    assert [path.read_text() for path in Path("out").glob("summary.kept-*.json")] == ["mine"]
