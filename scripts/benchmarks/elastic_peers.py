"""Times adelie and skglm for `elastic_net`, in an environment that need not hold gridrun.

python -m scripts.benchmarks.elastic_peers FILE.npz ...

Prints, as JSON, each file's runs. Neither solves the multinomial problem: adelie penalises a gene's
coefficients as a group, and skglm has no such loss.
"""

import json
import sys
import time
import timeit
from functools import partial
from importlib.metadata import version

import adelie
import numba
import numpy as np
from skglm.datafits import Logistic
from skglm.penalties import L1_plus_L2
from skglm.solvers import ProxNewton

from scripts.benchmarks.elastic_objective import L1_RATIO, objectives


class WeightedLogistic(Logistic):
    """skglm's own loss takes no weights."""

    def __init__(self, weights):
        self.weights = weights

    def get_spec(self):
        return (("weights", numba.float64[::1]),)

    def params_to_dict(self):
        return {"weights": self.weights}

    def value(self, y, w, logits):
        return (self.weights * np.log1p(np.exp(-y * logits))).sum()

    def raw_grad(self, y, logits):
        return -self.weights * y / (1 + np.exp(y * logits))

    def raw_hessian(self, y, logits):
        odds = np.exp(-y * logits)
        return self.weights * odds / (1 + odds) ** 2


def fit_adelie(tolerance, Z, y, weights, penalties):
    state = adelie.grpnet(
        Z,
        adelie.glm.binomial(y.astype(float), weights=weights),
        alpha=L1_RATIO,
        lmda_path=penalties,
        tol=tolerance,
        irls_tol=tolerance,
        early_exit=False,
        progress_bar=False,
    )
    return zip(state.intercepts, state.betas, strict=True)


def fit_skglm(tolerance, Z, y, weights, penalties):
    solver, loss = ProxNewton(tol=tolerance), WeightedLogistic(weights)
    model, logits, signs, path = np.zeros(Z.shape[1] + 1), np.zeros(len(y)), 2.0 * y - 1, []
    for penalty in penalties:  # `model` and `logits` are updated in place, which starts it warm
        solver.solve(Z, signs, loss, L1_plus_L2(penalty, L1_RATIO), model, logits)
        path.append((model[-1], model[None, :-1].copy()))
    return path


def runs(Z, y, weights, penalties):
    Z = np.asfortranarray(Z)
    for name, fit, default, powers in [
        ("adelie", fit_adelie, 7, range(5, 13)),
        ("skglm", fit_skglm, 4, range(3, 7)),
    ]:
        for power in powers:
            work = partial(fit, 10.0**-power, Z, y, weights, penalties)
            reached = objectives(work(), Z, y, weights, penalties)  # compiles
            seconds = min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))
            yield f"{name} {version(name)}", power == default, seconds, reached.tolist()


if __name__ == "__main__":
    print(json.dumps([list(runs(**np.load(file))) for file in sys.argv[1:]]))
