import os
import shutil
import subprocess
import sys
from functools import partial, wraps
from importlib import import_module, invalidate_caches
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from gridrun.grid.fingerprint import fingerprint
from gridrun.kernels.source import sources
from tests.cubes import opened
from tests.helpers import ROOT


def from_script(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace["thing"]


def closure(value):
    return lambda X, y: X * value


def things():
    in_class = "class thing:\n def fit(self): return super().fit() + {}"
    return [
        SVC(),
        SVC(C=2),
        RFE(SVC()),
        RFE(SVC(C=2)),
        partial(np.mean, axis=0),
        partial(np.mean, axis=1),
        closure(1),
        closure(np.zeros(2000)),
        closure(np.eye(1, 2000, 1000)[0]),
        from_script("thing = lambda X: X + 1"),
        from_script("thing = lambda X: X - 1"),
        from_script("CUT = 1\ndef helper(): return CUT\ndef thing(): return helper() or thing()"),
        from_script("CUT = 2\ndef helper(): return CUT\ndef thing(): return helper() or thing()"),
        from_script("def thing(): return thing.power\nthing.power = 1"),
        from_script("def thing(): return thing.power\nthing.power = 2"),
        from_script(in_class.format(1)),
        from_script(in_class.format(2)),
    ]


def test_equal_things_share_a_fingerprint_and_others_do_not():
    first, second = ([fingerprint(thing) for thing in things()] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)


def test_a_wrapper_counts_with_what_it_encloses():
    def powered(power):
        return wraps(np.mean)(lambda X: np.mean(X) ** power)

    assert fingerprint(powered(1)) != fingerprint(powered(2))


@pytest.mark.parametrize(
    "script",
    [
        "def thing():\n from kit.tools import CUT\n return CUT",
        "import kit.tools\nthing = lambda: kit.tools.CUT",
    ],
)
def test_a_scripts_function_counts_with_the_modules_that_it_uses(folder, monkeypatch, script):
    (folder / "kit").mkdir()
    (folder / "kit/__init__.py").touch()
    (folder / "kit/tools.py").write_text("CUT = 1")
    monkeypatch.syspath_prepend(folder)
    before = fingerprint(from_script(script))
    (folder / "kit/tools.py").write_text("CUT = 2")
    assert fingerprint(from_script(script)) != before
    del sys.modules["kit"], sys.modules["kit.tools"]


@pytest.fixture
def write(folder):
    """Write a module into a folder on the path. What a test imports from there is forgotten."""

    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        sys.path.append(str(folder / Path(name).parts[0]))
        invalidate_caches()

    yield write
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(folder)):
            del sys.modules[name]


def install(write, name, version, needs=""):
    for old in Path("site-packages").glob(f"{name}_dist-*"):
        shutil.rmtree(old)
    write(f"site-packages/{name}/__init__.py", "")
    about = f"site-packages/{name}_dist-{version}.dist-info"
    write(f"{about}/METADATA", f"Name: {name}-dist\nVersion: {version}\n{needs}")
    write(f"{about}/RECORD", f"{name}/__init__.py,,\n")


@pytest.mark.parametrize(
    "line", ["import outer", "from outer.part import x", "importlib.import_module('outer')"]
)
def test_a_plugin_counts_with_the_libraries_that_its_helpers_import(write, line):
    write("mine/method.py", "import far_helper\ndef score(X, y): ...")
    write("elsewhere/far_helper.py", f"def later():\n    {line}")
    install(write, "outer", 1, "Requires-Dist: inner-dist>=1")
    install(write, "inner", 1)
    install(write, "unused", 1)
    score = import_module("method").score
    seen = [fingerprint(score)]
    install(write, "unused", 2)
    assert fingerprint(score) == seen[0]
    for library in ("inner", "outer"):
        install(write, library, 2)
        seen.append(fingerprint(score))
    assert len(set(seen)) == 3


@pytest.mark.parametrize("edited", ["far/kit/__init__.py", "far/kit/deep.py", "farther/last.py"])
def test_a_plugin_counts_with_helpers_anywhere_on_the_path(write, edited):
    write("mine/method.py", "import kit.tools\ndef score(X, y): ...")
    write("far/kit/__init__.py", "CUT = 1")
    write("far/kit/tools.py", "from . import deep")
    write("far/kit/deep.py", "from last import *")
    write("farther/last.py", "")
    before = fingerprint(score := import_module("method").score)
    write(edited, "CUT = 2")
    assert fingerprint(score) != before


def test_an_attribute_set_on_an_imported_function_is_used(write, run):
    source = "from sklearn.feature_selection import f_classif\n"
    write("mine/method.py", source + "def score(X, y): return score.sign * f_classif(X, y)[0]")
    score = import_module("method").score
    for score.sign in (1, -1):
        data = opened(run(selector=score, k=5, folds=2, classifier="gnb"), "data")
        train = data.isel(sample=data.test_fold.values[0] != 0)
        best = np.argsort(-score(train.expression.values, train.label.values.tolist()))[:5]
        assert data.selected.values[0, 0, 0].tolist() == best.tolist()


def test_every_cell_counts_with_the_numerical_libraries():
    import_module("gridrun.grid.task")
    assert sources("gridrun.grid.task")["numpy"] == np.__version__


def test_only_code_that_can_change_a_result_counts_in_gridrun(folder):
    shutil.copytree(ROOT / "gridrun", "gridrun", ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "import gridrun.grid.task as t, gridrun.selectors.filters.anova as a\n"
        "from gridrun.grid.fingerprint import fingerprint\n"
        "print(fingerprint(t.Task, a.Anova()))"
    )

    def digest_after(name, old, new):
        path = Path("gridrun", name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        env = os.environ | {"PYTHONPATH": str(folder)}
        return subprocess.check_output([sys.executable, "-c", script], env=env)

    digest = digest_after("core/errors.py", "", "")
    assert digest_after("core/errors.py", "There is no", "No such") == digest
    assert digest_after("core/training.py", '"""', '# import gridrun.api\n\n"""More. ') == digest
    for name in (
        "core/training.py",
        "grid/task.py",
        "store/cells.py",
        "selectors/filters/anova.py",
    ):
        before, digest = digest, digest_after(name, "\nfrom ", "\nCUT = 1\nfrom ")
        assert digest != before, name
