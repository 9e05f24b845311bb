"""gridrun against `cv.glmnet` for survival and for numbers, on the same outer folds.

    python -m scripts.studies.outcomes [--cache FOLDER] [--rscript PATH]

The tasks, the halves, the folds and the peer were fixed before any result was seen. Methods are
designed on the design half alone.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import Number, Survival
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.grid.defaults import RECOMMENDED
from gridrun.metrics.base import as_metric
from gridrun.metrics.trials import Trials
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from scripts.studies import page
from scripts.studies.contest import DATA, ENTRANTS, N_FOLDS, SIZES, by_hand, deal, save


class Task(NamedTuple):
    path: str
    scale: str = "log"
    target: str | None = None  # None for survival


# Every cohort with 20 events or more, in order of their number.
SURVIVAL = {
    "ovarian_konstantinopoulos": Task("ovarian_survival/konstantinopoulos"),
    "lung_michigan": Task("lung_survival/michigan"),
    "melanoma_gide": Task("melanoma_immunotherapy/gide"),
    "breast_unc": Task("breast_er/unc"),
    "melanoma_van_allen": Task("melanoma_immunotherapy/van_allen"),
    "melanoma_riaz": Task("melanoma_immunotherapy/riaz", "counts"),
    "breast_stanford": Task("breast_er/stanford_norway"),
    "bladder_blaveri": Task("bladder_stage/blaveri"),
    "breast_scanb": Task("breast_er/scanb"),
    "breast_duke": Task("breast_er/duke"),
    "melanoma_liu": Task("melanoma_immunotherapy/liu"),
    "lung_harvard": Task("lung_survival/harvard"),
    "breast_nki": Task("survival/nki295"),
    "ovarian_karlan": Task("ovarian_survival/karlan"),
    "tcga_gbm": Task("counts/tcga_gbm", "counts"),
    "tcga_lusc": Task("large/tcga_lusc", "counts"),
    "tcga_skcm": Task("survival/tcga_skcm"),
}
DRUGS = "bortezomib entinostat erlotinib gemcitabine irinotecan lapatinib olaparib paclitaxel"
NUMBERS = {
    "riboflavin": Task("continuous/riboflavin", target="log_riboflavin_rate"),
    "all_age": Task("continuous/all_age", target="age"),
    "purity_breast": Task("breast_er/tcga", "counts", "purity"),
    "purity_gbm": Task("counts/tcga_gbm", "counts", "purity"),
    "purity_lusc": Task("large/tcga_lusc", "counts", "purity"),
    "age_scanb": Task("breast_er/scanb", target="age"),
    "age_karlan": Task("ovarian_survival/karlan", target="age"),
    "age_skcm": Task("survival/tcga_skcm", target="age"),
    "er_level_duke": Task("breast_er/duke", target="er_level"),
} | {
    drug: Task("continuous/gdsc_drugs", "linear", f"ln_ic50_{drug}")
    for drug in [*DRUGS.split(), "pyridostatin", "tamoxifen"]
}
TASKS = SURVIVAL | NUMBERS


def halves(tasks):
    """Dealt as design, judging, judging, design, and so on."""
    design = [name for place, name in enumerate(tasks) if place % 4 in (0, 3)]
    return {"design": design, "judging": [name for name in tasks if name not in design]}


def read(name):
    """A task's values, its outcome as columns (time and event, or the number), and patients."""
    task = TASKS[name]
    path = DATA / "cohorts" / task.path
    sheet = pd.read_csv(f"{path}.samples.csv", index_col=0)
    X = pd.read_csv(f"{path}.expr.csv.xz", index_col=0).to_numpy(float).T
    y = sheet[[task.target] if task.target else ["time", "event"]].to_numpy(float)
    kept = np.isfinite(y).all(axis=1) & (bool(task.target) | (y[:, 0] > 0))
    kept &= np.asarray(sheet.get("tissue", "") != "normal")
    return X[kept], y[kept], pd.factorize(sheet.get("patient", sheet.index)[kept])[0]


def strata(y):
    """The event, or the number's quartile."""
    return y[:, 1].astype(int) if y.shape[1] == 2 else 4 * y[:, 0].argsort().argsort() // len(y)


def problem(name, cache):
    """Values, outcome, patients, and a mask of the test samples for each fold."""
    file = Path(cache, "tasks", f"{name}.npz")
    if not file.exists():
        save(file, **dict(zip(("X", "y", "patients"), read(name), strict=True)))
    X, y, patients = np.load(file).values()
    folds = deal(strata(y), patients, N_FOLDS, name)
    return X, y, patients, [folds == fold for fold in range(N_FOLDS)]


GLMNET = """
suppressMessages({library(glmnet); library(survival)})
for (path in commandArgs(TRUE)) {
  shape <- readBin(path, "double", 3)
  rows <- matrix(readBin(path, "double", 3 + prod(shape[1:2]))[-(1:3)], shape[1], byrow = TRUE)
  train <- rows[, 1] > 0; cox <- shape[3] == 2; X <- rows[, -(1:(1 + shape[3]))]
  y <- if (cox) Surv(rows[train, 2], rows[train, 3]) else rows[train, 2]
  # The end of the Cox path takes minutes and only overfits. So glmnet's own 100 penalties are
  # followed until the cross-validated deviance has not improved for ten of them.
  seconds <- sum(system.time(for (n in if (cox) c(35, 50, 65, 100) else 100) {
    fit <- suppressWarnings(cv.glmnet(
      X[train, ], y, family = if (cox) "cox" else "gaussian", alpha = 0.5, foldid = rows[train, 1],
      nlambda = n, lambda.min.ratio = 0.01^((n - 1) / 99)
    ))
    if (fit$index[1] <= n - 10) break
  })[1:2])
  n_genes <- fit$nzero[fit$index[1]]
  writeBin(c(seconds, n_genes, predict(fit, X[!train, ], s = "lambda.min")), path)
}
"""


def glmnet(X, y, patients, tests, scale, rscript):
    """For each fold: CPU seconds, the number of genes, and the predictions."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(tests))]
        for path, test in zip(paths, tests, strict=True):
            inner = np.zeros(len(y))
            inner[~test] = 1 + deal(strata(y[~test]), patients[~test], 10, "inner")
            rows = np.column_stack([inner, y, by_hand(X, scale, ~test)])
            np.append([*rows.shape, y.shape[1]], rows).tofile(path)
        (script := Path(folder, "peer.R")).write_text(GLMNET)
        subprocess.run([rscript, script, *paths], stdout=subprocess.DEVNULL, check=True)
        for seconds, n_genes, *predicted in map(np.fromfile, paths):
            yield seconds, n_genes, predicted


def recommended(X, y, patients, tests, size):
    """What `gridrun panel` fits on each fold's training rows, without the estimate before it."""
    outcome = as_outcome(y)
    (selector,), (classifier,) = RECOMMENDED[type(outcome)].values()
    samples = Samples(outcome, patients if len(set(patients)) < len(y) else None)
    for test in tests:
        start, n_train = time.process_time(), np.count_nonzero(~test)
        rows = np.vstack([X[~test], X[test]])
        pipeline = as_pipeline(steps_for(rows[:n_train])).filling_gaps()
        factors = pipeline.factors(pipeline.fit_apply(rows, n_train))
        train = Training(rows[:n_train], samples.take(~test), factors=factors)
        panel = select(as_selector(selector), train, size)
        answer = as_classifier(classifier).classify(train.genes(panel), rows[n_train:, panel])
        yield time.process_time() - start, size, answer.scores[:, 0]


def as_outcome(y):
    return Survival(y) if y.shape[1] == 2 else Number(y[:, 0])


def score(fit):
    """The outcome's default metric, over all the folds."""
    outcome, folds = as_outcome(fit["y"]), fit["tests"].argmax(axis=0)
    trials = Trials(as_metric(outcome.metric), Samples(outcome), folds[None], False)
    return trials.score(trials.summarise(fit["predicted"][None, None, :, None]))[0]


def run_entrant(entrant, name, cache, rscript):
    """An entrant's out-of-fold predictions, with each fold's CPU seconds and number of genes."""
    file = Path(cache, entrant, f"{name}.npz")
    if not file.exists():
        X, y, patients, tests = problem(name, cache)
        if entrant in SIZES:
            fits = recommended(np.ascontiguousarray(X), y, patients, tests, SIZES[entrant])
        else:
            fits = glmnet(X, y, patients, tests, TASKS[name].scale, rscript)
        seconds, n_genes, by_fold = zip(*fits, strict=True)
        predicted = np.empty(len(y))
        for test, values in zip(tests, by_fold, strict=True):
            predicted[test] = values
        save(file, y=y, tests=tests, predicted=predicted, seconds=seconds, n_genes=n_genes)
    return np.load(file)


def results(names, cache, rscript):
    """Tasks × entrants: the score, and the median number of genes."""
    rows = [
        (name, entrant, score(fit), np.median(fit["n_genes"]))
        for name in names
        for entrant in [*SIZES, "glmnet"]
        for fit in [run_entrant(entrant, name, cache, rscript)]
    ]
    table = pd.DataFrame(rows, columns=["task", "entrant", "score", "genes"])
    return table.set_index(["task", "entrant"]).unstack(sort=False)


def overview(half):
    lead = half["score"].sub(half["score", "glmnet"], axis=0)
    columns = {
        "mean": half["score"].mean(),
        "lead ± SE": lead.agg(lambda x: f"{x.mean():+.3f} ± {x.sem():.3f}"),
        "wins / losses": lead.agg(lambda x: f"{(x > 0).sum()} / {(x < 0).sum()}"),
        "median genes": half["genes"].median().map("{:,.0f}".format),
    }
    return pd.DataFrame(columns).rename(ENTRANTS)


def tables(tasks, options):
    """Markdown: each half in brief, and then every task."""
    parts = {half: results(names, **options) for half, names in reversed(halves(tasks).items())}
    brief = pd.concat({half: overview(part) for half, part in parts.items()}, names=["half"])
    every = pd.concat(parts, names=["half"])["score"].rename(columns=ENTRANTS)
    return f"{page.table(brief, '{:.3f}')}\n\n{page.table(every, '{:.3f}', max)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, default=page.CACHE.with_name("outcomes"))
    parser.add_argument("--rscript", default="Rscript", help="with glmnet and survival")
    options = vars(parser.parse_args())
    page.write(
        "outcomes",
        f"""
# Survival and numbers against an expert

What gridrun recommends with no options is compared with `cv.glmnet` 5.0, on the same {N_FOLDS} outer
folds. Before any result was seen, the tasks were dealt into two halves. Each procedure was designed
on one half, where about 60 variants were tried, and run once on the other.

glmnet is run as an expert would: logarithms or filtered log CPM by hand, `alpha=0.5`, ten folds and
`lambda.min`. Its Cox path is followed until the deviance has not improved for ten penalties, since
the rest takes minutes for each fit. gridrun gets the values as they are.

## Survival

Harrell's concordance within the folds, on the {len(SURVIVAL)} cohorts at hand that have 20 events or more.

{tables(SURVIVAL, options)}

## A number

R² of the pooled predictions, on {len(NUMBERS)} tasks. The ten drugs share their cell lines, so the
standard errors are too small.

{tables(NUMBERS, options)}
""",
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
