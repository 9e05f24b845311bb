import sys
from functools import partial, wraps

import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from gridrun.grid.fingerprint import fingerprint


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
