"""The examples in the manual run as they are written."""

import re
import shlex
from pathlib import Path

import gridrun
from tests.cubes import DONE, opened
from tests.helpers import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_adding_a_method(command):
    """The page's preprocessing step is run by `tests/model/test_new_methods.py`."""
    function, _, metric, transformer = blocks("docs/extending.md", "python")
    option, rfe, _, *others = blocks("docs/extending.md", "yaml")
    files = {"mine/fold_change.py": function, "mine/selector/fold_change.yaml": option}
    for name, text in (files | {text.split()[1]: text for text in [metric, rfe, *others]}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    command(*shlex.split(blocks("docs/extending.md", "bash")[0])[1:], "output=first")
    accuracy = opened("first").accuracy.sel(k=10).mean(["dataset", "classifier", "fold"])
    assert accuracy.sel(selector="fold_change[centre=mean]") > accuracy.sel(selector="random") + 0.1

    grid = "selector=forest_rfe,relieff_swarm classifier=knn_tuned k=10 cv.folds=2 output=second"
    command("--config-dir", "mine", *grid.split(), "metric=error_rate")
    assert (opened("second").status == DONE).all()
    exec(transformer, {})


def test_the_python_examples(folder):
    gridrun.run(selector=["anova", "chi2", "relieff"], output="out")
    opened("out", "khan").expression.to_pandas().to_csv("new.csv")
    pages = ["README.md", "docs/python.md", "docs/cube.md", "docs/model.md"]
    for page in pages:
        examples = blocks(page, "python")
        assert examples
        exec("\n".join(examples), {})


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"


def test_no_page_holds_the_marks_of_a_merge():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        assert not re.search(r"^(<{7}|={7}|>{7})", page.read_text(), re.MULTILINE), page.name
