"""ComBat beside sva and inmoose, and the gene pairs beside their definition in NumPy.

`INMOOSE_PYTHON` names a Python that has inmoose, whose own needs may differ from gridrun's.
"""

import os
import subprocess
import tempfile
from functools import partial

import numpy as np

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.preprocess.pipeline import as_pipeline
from scripts.benchmarks.r import r_seconds, r_version
from scripts.benchmarks.timing import SHAPES, Absent, Race, cpu_seconds, synthetic

INMOOSE = """
import sys, time, numpy as np, pandas as pd
from inmoose.pycombat import pycombat_norm
table, times = pd.DataFrame(np.load(sys.argv[1]).T), []
for _ in range(3):
    start = time.process_time()
    pycombat_norm(table, np.arange(table.shape[1]) % 4)
    times.append(time.process_time() - start)
print(min(times))
"""
TIMED_GENES = 100


def combat(X, y):
    pipeline, samples = as_pipeline("combat"), Samples(Classes(y), None, np.arange(len(y)) % 4)
    pipeline.fit_apply(X.copy(), len(X), samples)  # compiles
    return cpu_seconds(lambda: pipeline.fit_apply(X.copy(), len(X), samples))


def inmoose(X):
    if not (python := os.environ.get("INMOOSE_PYTHON")):
        raise Absent
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, X)
        return float(subprocess.check_output([python, "-c", INMOOSE, file.name]).split()[-1])


def pairs(X, y):
    method = as_classifier("ktsp")
    method.pairs(Training.of(X[:, :9], y))  # compiles
    return cpu_seconds(lambda: method.pairs(Training.of(X, y)))


def numpy_pairs(X, y):
    """The scores alone of a few genes' pairs, on ranks, scaled up to all the pairs."""
    ranks = X.argsort().argsort().astype(np.int16)
    A, B, middle = ranks[y == 0], ranks[y == 1], X.shape[1] // 2

    def work():
        for gene in range(middle, middle + TIMED_GENES):
            a, b = (
                (R[:, gene + 1 :] < R[:, gene, None]).sum(axis=0, dtype=np.int16) for R in (A, B)
            )
            abs(a / len(A) - b / len(B)).argmax()

    return cpu_seconds(work) * X.shape[1] / TIMED_GENES


def races(shapes=SHAPES):
    for shape in shapes:
        X, y = synthetic(*shape)
        setup = "genes <- t(X); batch <- seq_len(nrow(X)) %% 4"
        sva = partial(r_seconds, "sva", "suppressMessages(ComBat(genes, batch))", X, y, setup)
        peers = {f"R sva {r_version('sva')}": sva, "inmoose": partial(inmoose, X)}
        yield Race("combat", shape, 2, partial(combat, X, y), peers)
        yield Race("ktsp", shape, 2, partial(pairs, X, y), {"~NumPy": partial(numpy_pairs, X, y)})
