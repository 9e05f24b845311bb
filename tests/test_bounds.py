"""Every kernel, with Numba checking each index. `.ci/run` shows how to run these."""

import pkgutil
from importlib import import_module

import numpy as np
import pytest
from numba.extending import is_jitted

import gridrun
from gridrun.core.outcome import Number, Survival
from gridrun.kernels.nearest import offer
from tests.cubes import DONE, FAILED
from tests.helpers import options_for, planted, planted_outcome

pytestmark = pytest.mark.bounds

# Samples, genes and classes: tiny, wide and tall, and no multiple of a kernel's block or vector.
SHAPES = [(13, 3, 2), (37, 131, 3), (603, 11, 2)]
VARIANTS = {
    "selector": [
        {"option": "mrmr", "criterion": "fcq"},
        {"option": "robust_snr", "spread": "iqr"},
        {"option": "cfs", "bins": "three_state"},
    ],
    "classifier": [],
    "preprocess": [],
}


def test_a_kernel_that_overruns_an_array_raises():
    rows = np.zeros(2, np.int64)  # the view ends early, so an unchecked write is harmless
    with pytest.raises(IndexError):
        offer(np.zeros(2), rows[:1], 1.0, 0)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("axis", VARIANTS)
def test_no_method_leaves_its_arrays(run, axis, shape):
    data = planted(*shape, n_informative=2)
    X = np.exp(data.X / 2).round()  # counts, with ties
    X[:, 0] = 7
    if axis == "preprocess":
        X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    grid = {"preprocess": "minmax", "classifier": "gnb", axis: options_for(axis) + VARIANTS[axis]}
    cube = run(X, data.y, k=[1, shape[1]], cv="holdout", group="none", workers=1, **grid)
    assert not (cube.status == FAILED).any()
    assert (cube.status == DONE).mean() > 0.8


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("kind", [Survival, Number])
def test_nor_does_one_for_another_outcome(run, kind, shape):
    X, outcome = planted_outcome(kind.kind, *shape[:2], n_informative=2)
    X[:, 0] = 7
    grid = {axis: options_for(axis, kind) for axis in ("selector", "classifier")}
    cube = run(X.round(), **outcome, **grid, k=[1, shape[1]], cv="holdout", group="none", workers=1)
    assert (cube.status == DONE).all()


def test_nor_do_the_solvers_for_too_many_samples_for_a_gram_matrix(run):
    data = planted(6001, 3, n_informative=2)
    cube = run(data.X, data.y, k=3, classifier=["svm", "svm_rbf", "knn"], cv="holdout", workers=1)
    assert (cube.status == DONE).all()


def test_the_tests_above_compiled_every_kernel():
    """A kernel loaded from disk does not load those that it calls, hence the empty cache."""
    names = [module.name for module in pkgutil.walk_packages(gridrun.__path__, "gridrun.")]
    modules = [import_module(name) for name in names if name != "gridrun.__main__"]
    kernels = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    assert len(kernels) > 100
    assert not {f"{k.__module__}.{k.__name__}" for k in kernels if not k.signatures}
