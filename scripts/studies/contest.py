"""gridrun against `cv.glmnet`, `pamr` and a forest, on the same outer folds of real tasks.

    python -m scripts.studies.contest [--cache FOLDER] [--rscript PATH]

The tasks, the halves, the folds and the peers were fixed before any result was seen. Methods are
designed on the design half alone. The measure is the mean balanced error over a half's tasks.
"""

import argparse
import subprocess
import tempfile
import time
import zlib
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.folds import stratified_folds
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.data.sources.file import read_file
from gridrun.grid.defaults import PANEL_SIZES, RECOMMENDED
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from scripts.studies import page
from tests.helpers import SHARED

N_FOLDS, N_REPEATS = 5, 2
N_SIMULATIONS = 10
DATA = SHARED / "data"
ENTRANTS = {
    "gridrun": "gridrun",
    "gridrun_20": "gridrun, `k=20`",
    "glmnet": "glmnet",
    "pamr": "pamr",
    "forest": "forest",
}
SIZES = {"gridrun": PANEL_SIZES[-1], "gridrun_20": 20}


class Task(NamedTuple):
    path: str
    n_samples: int
    n_classes: int
    scale: str  # counts, linear or log
    label: str | None = None


# Every task with 15 samples or more. Of sets that share samples, the one with the most samples
# stands for all, then the one with the most classes of five or more, then that with the most genes.
TASKS = {
    "all_aml_3": Task("benchmarks/all_aml_3.csv.xz", 72, 3, "linear"),
    "breast_veer": Task("benchmarks/breast_veer.csv.xz", 97, 2, "log"),
    "cns": Task("benchmarks/cns.csv.xz", 60, 2, "linear"),
    "colon": Task("benchmarks/colon.csv.xz", 62, 2, "linear"),
    "dlbcl": Task("benchmarks/dlbcl.csv.xz", 77, 2, "linear"),
    "lung_1543": Task("benchmarks/lung_1543.csv.xz", 203, 5, "linear"),
    "mll": Task("benchmarks/mll.csv.xz", 72, 3, "linear"),
    "prostate": Task("benchmarks/prostate.csv.xz", 102, 2, "linear"),
    "srbct": Task("benchmarks/srbct.csv.xz", 83, 4, "linear"),
    "aml_balgobind": Task("cohorts/aml_subtype/balgobind", 74, 3, "log"),
    "aml_kohlmann": Task("cohorts/aml_subtype/kohlmann", 105, 3, "log"),
    "aml_verhaak": Task("cohorts/aml_subtype/verhaak", 89, 3, "log"),
    "bladderbatch": Task("cohorts/batch/bladderbatch", 57, 3, "log"),
    "bladder_blaveri": Task("cohorts/bladder_stage/blaveri", 80, 2, "log"),
    "bladder_dyrskjot": Task("cohorts/bladder_stage/dyrskjot", 40, 2, "log"),
    "bladder_smith": Task("cohorts/bladder_stage/smith", 19, 2, "log"),
    "bladder_u95a": Task("cohorts/bladder_stage/stransky_u95a", 26, 2, "log"),
    "bladder_u95av2": Task("cohorts/bladder_stage/stransky_u95av2", 30, 2, "log"),
    "er_duke": Task("cohorts/breast_er/duke", 158, 2, "log"),
    "er_scanb": Task("cohorts/breast_er/scanb", 400, 2, "log"),
    "er_stanford": Task("cohorts/breast_er/stanford_norway", 113, 2, "log"),
    "er_tcga": Task("cohorts/breast_er/tcga", 115, 2, "counts"),
    "er_unc": Task("cohorts/breast_er/unc", 122, 2, "log"),
    "hapmap_sex": Task("cohorts/counts/hapmap_sex", 129, 2, "counts"),
    "tcga_gbm": Task("cohorts/counts/tcga_gbm", 145, 4, "counts"),
    "tb_progression": Task("cohorts/large/tb_progression", 412, 2, "log"),
    "tcga_lusc": Task("cohorts/large/tcga_lusc", 550, 2, "counts"),
    "melanoma_gide": Task("cohorts/melanoma_immunotherapy/gide", 41, 2, "log"),
    "melanoma_hugo": Task("cohorts/melanoma_immunotherapy/hugo", 27, 2, "log"),
    "melanoma_liu": Task("cohorts/melanoma_immunotherapy/liu", 121, 2, "log"),
    "melanoma_riaz": Task("cohorts/counts/riaz_melanoma", 105, 2, "counts"),
    "melanoma_van_allen": Task("cohorts/melanoma_immunotherapy/van_allen", 41, 2, "log"),
    "lymphoma": Task("formats/arff/Lymphoma.arff", 66, 3, "log"),
    "nci_tumours": Task("formats/mat/9_Tumor.mat", 58, 8, "linear"),
    "parkinson": Task(
        "formats/geo/GSE7621_series_matrix.txt.gz", 25, 2, "linear", "characteristics_ch1"
    ),
    "pbmc": Task("formats/h5ad/10x_pbmc68k_reduced.h5ad", 700, 10, "log", "bulk_labels"),
    "psoriasis": Task("formats/arff/psor_subset1.arff", 170, 2, "log"),
    "yeast": Task("formats/orange/brown-selected.tab", 186, 3, "log"),
}


def halves():
    """The tasks in order of kind and size, dealt as design, judging, judging, design, and so on."""

    def kind_and_size(name):
        task = TASKS[name]
        return task.n_classes, task.scale, task.n_samples, name

    order = sorted(TASKS, key=kind_and_size)
    design = [name for place, name in enumerate(order) if place % 4 in (0, 3)]
    return {"design": design, "judging": [name for name in order if name not in design]}


def read(name, data):
    """A task's values, classes and patients, without any class too small to be in every fold."""
    task = TASKS[name]
    path = Path(data, task.path)
    if task.path.startswith("cohorts"):
        sheet = pd.read_csv(f"{path}.samples.csv", index_col=0)
        X = pd.read_csv(f"{path}.expr.csv.xz", index_col=0).to_numpy(float).T
        labels, patients = sheet.iloc[:, 0], sheet.get("patient", sheet.index)
    else:
        dataset = read_file(path, label=task.label)
        X, labels, patients = dataset.expression, dataset.labels, np.arange(len(dataset.y))
    y = pd.factorize(labels, sort=True)[0]
    kept = np.bincount(y)[y] >= N_FOLDS
    y = pd.factorize(y[kept], sort=True)[0]
    assert (len(y), y.max() + 1) == (task.n_samples, task.n_classes)
    return X[kept], y, pd.factorize(patients)[0][kept]


def deal(y, patients, n_folds, seed):
    repeated = len(set(patients)) < len(y)
    random = np.random.RandomState(zlib.crc32(seed.encode()))
    return stratified_folds(y, n_folds, random, patients if repeated else None)


def rare_class(seed, n_genes=5000, n_true=30):
    """Negative binomial counts: 180 and 20 samples, then 500 fresh ones of each class."""
    random = np.random.default_rng(seed)
    y = np.repeat([0, 1, 0, 1], [180, 20, 500, 500])
    level = random.lognormal(4, 1.5, n_genes)
    dispersion = random.lognormal(np.log(0.25), 0.5, n_genes)
    change = np.ones(n_genes)
    change[:n_true] = 1.6 ** random.choice([-1, 1], n_true)
    mean = random.lognormal(0, 0.3, (len(y), 1)) * level * change ** y[:, None]
    return random.poisson(mean * random.gamma(1 / dispersion, dispersion, mean.shape)), y


def problem(name, repeat, data, cache):
    """Values, classes, patients, the scale, and a mask of the test samples for each fold."""
    if name.startswith("rare_"):
        X, y = rare_class([repeat, int(name.removeprefix("rare_"))])
        return X.astype(float), y, np.arange(len(y)), "counts", [np.arange(len(y)) >= 200]
    file = Path(cache, "tasks", f"{name}.npz")
    if not file.exists():
        save(file, **dict(zip(("X", "y", "patients"), read(name, data), strict=True)))
    X, y, patients = np.load(file).values()
    folds = deal(y, patients, N_FOLDS, f"{name} {repeat}")
    return X, y, patients, TASKS[name].scale, [folds == fold for fold in range(N_FOLDS)]


def save(file, **arrays):
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as partial:
        np.savez(partial, **arrays)
    Path(partial.name).replace(file)


def by_hand(X, scale, train):
    """The peers' input: logarithms, or edgeR's log CPM of expressed genes, with gaps filled."""
    if scale == "counts":
        millions = X.sum(axis=1, keepdims=True) / 1e6
        prior = 2 / millions[train].mean()
        cpm = X / millions
        X = np.log2(cpm[:, (cpm[train] >= 1).mean(axis=0) >= 0.1] + prior)
    elif scale == "linear":
        X = np.log2(np.maximum(X, 20) if np.nanmin(X) <= 0 else X)
    X = X[:, np.fmax.reduce(X[train]) > np.fmin.reduce(X[train])]
    return np.where(np.isnan(X), np.nanmean(X[train], axis=0), X)


R_FRAME = """
suppressMessages(library({peer}))
for (path in commandArgs(TRUE)) {{
  shape <- readBin(path, "double", 2)
  rows <- matrix(readBin(path, "double", 2 + prod(shape))[-(1:2)], shape[1], byrow = TRUE)
  train <- rows[, 2] > 0
  X <- rows[train, -(1:2)]; y <- factor(rows[train, 1]); inner <- rows[train, 2]
  new <- rows[!train, -(1:2)]
  set.seed(1)
  seconds <- sum(system.time({{ {body} }})[1:2])
  writeBin(c(seconds, n_genes, t(scores)), path)
}}
"""
R_PEERS = {
    "glmnet": """
  fit <- cv.glmnet(X, y, family = if (nlevels(y) > 2) "multinomial" else "binomial", alpha = 0.5,
                   weights = as.vector(1 / table(y)[y]), foldid = inner)
  scores <- drop(predict(fit, new, s = "lambda.min", type = "response"))
  if (nlevels(y) == 2) scores <- cbind(1 - scores, scores)
  n_genes <- length(unique(unlist(predict(fit, s = "lambda.min", type = "nonzero"))))
""",
    "pamr": """
  data <- list(x = t(X), y = y)
  fit <- pamr.train(data, prior = rep(1 / nlevels(y), nlevels(y)))
  cv <- pamr.cv(fit, data, folds = split(seq_along(y), inner))
  errors <- sapply(cv$yhat, function(guess) mean(tapply(as.character(guess) != y, y, mean)))
  best <- max(which(errors == min(errors)))
  scores <- pamr.predict(fit, t(new), fit$threshold[best], type = "posterior")
  n_genes <- fit$nonzero[best]
""",
}


def r_peer(peer, folds, y, patients, rscript):
    """For each fold's values and test mask: CPU seconds, the number of genes, and the scores."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, (X, test) in enumerate(folds):
            inner = np.zeros(len(y))
            inner[~test] = 1 + deal(y[~test], patients[~test], 10, "inner")
            rows = np.column_stack([y, inner, X])
            paths.append(Path(folder, str(number)))
            np.append(rows.shape, rows).tofile(paths[-1])
        script = Path(folder, "peer.R")
        script.write_text(R_FRAME.format(peer=peer, body=R_PEERS[peer]))
        subprocess.run([rscript, script, *paths], stdout=subprocess.DEVNULL, check=True)
        for seconds, n_genes, *scores in map(np.fromfile, paths):
            yield seconds, n_genes, np.reshape(scores, (-1, y.max() + 1))


def forest(folds, y):
    from sklearn.ensemble import RandomForestClassifier

    for X, test in folds:
        start = time.process_time()
        model = RandomForestClassifier(500, class_weight="balanced", random_state=0)
        scores = model.fit(X[~test], y[~test]).predict_proba(X[test])
        yield time.process_time() - start, np.count_nonzero(model.feature_importances_), scores


def recommended(X, y, tests, size):
    """What `gridrun panel` fits on each fold's training rows, without the estimate before it."""
    (selector,), (classifier,) = RECOMMENDED[Classes].values()
    for test in tests:
        start, n_train = time.process_time(), np.count_nonzero(~test)
        rows = np.vstack([X[~test], X[test]])
        pipeline = as_pipeline(steps_for(rows[:n_train])).filling_gaps()
        factors = pipeline.factors(pipeline.fit_apply(rows, n_train))
        train = Training(rows[:n_train], Samples(Classes(y[~test])), factors=factors)
        panel = select(as_selector(selector), train, min(size, X.shape[1]))
        answer = as_classifier(classifier).classify(train.genes(panel), rows[n_train:, panel])
        yield time.process_time() - start, len(panel), answer.scores


def run_peer(peer, name, repeat, data, cache, rscript="Rscript"):
    """A peer's out-of-fold scores, with each fold's CPU seconds and number of genes."""
    file = Path(cache, peer, f"{name}.{repeat}.npz")
    if not file.exists():
        X, y, patients, scale, tests = problem(name, repeat, data, cache)
        folds = ((by_hand(X, scale, ~test), test) for test in tests)
        if peer in SIZES:
            fits = recommended(X, y, tests, SIZES[peer])
        elif peer == "forest":
            fits = forest(folds, y)
        else:
            fits = r_peer(peer, folds, y, patients, rscript)
        seconds, n_genes, by_fold = zip(*fits, strict=True)
        scores = np.full((len(y), y.max() + 1), np.nan)
        for test, fold_scores in zip(tests, by_fold, strict=True):
            scores[test] = fold_scores
        save(file, y=y, scores=scores, seconds=seconds, n_genes=n_genes)
    return np.load(file)


def balanced_error(y, scores):
    """Over the samples that were tested."""
    tested = ~np.isnan(scores).all(axis=1)
    wrong = scores[tested].argmax(axis=1) != y[tested]
    return np.mean(np.bincount(y[tested], wrong) / np.bincount(y[tested]))


def results(names, n_repeats, cache, rscript):
    """Tasks × entrants: the balanced error in percent, the median genes, and CPU seconds a fold."""
    rows = []
    for name, repeat in product(names, range(n_repeats)):
        for entrant in ["glmnet", *SIZES] if name.startswith("rare_") else ENTRANTS:
            fit = run_peer(entrant, name, repeat, DATA, cache, rscript)
            error = 100 * balanced_error(fit["y"], fit["scores"])
            rows.append((name, entrant, error, np.median(fit["n_genes"]), fit["seconds"].mean()))
    table = pd.DataFrame(rows, columns=["task", "entrant", "error", "genes", "seconds"])
    return table.groupby(["task", "entrant"], sort=False).mean().unstack(sort=False)


def overview(half):
    errors = half["error"]
    lead = errors.rsub(errors["glmnet"], axis=0)
    return pd.DataFrame(
        {
            "balanced error, %": errors.mean(),
            "× glmnet's": (errors.mean() / errors["glmnet"].mean()).map("{:.2f}".format),
            "lead ± SE, points": lead.agg(lambda x: f"{x.mean():+.1f} ± {x.sem():.1f}"),
            "wins / losses": lead.agg(lambda x: f"{(x > 0.01).sum()} / {(x < -0.01).sum()}"),
            "median genes": half["genes"].median().map("{:,.0f}".format),
        }
    ).rename(ENTRANTS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, default=page.CACHE.with_name("contest"))
    parser.add_argument("--rscript", default="Rscript", help="with glmnet and pamr")
    options = vars(parser.parse_args())
    design, judging = (results(names, N_REPEATS, **options) for names in halves().values())
    rare = results([f"rare_{number}" for number in range(N_SIMULATIONS)], 1, **options)
    rare = 1 - rare["error"].mean() / 100
    both = pd.concat({"judging": judging, "design": design}, names=["half"])["error"]
    page.write(
        "contest",
        f"""
# The recommended procedure against an expert

What gridrun recommends with no options is compared with three standard choices, on the same outer
folds: {N_REPEATS} repeats of {N_FOLDS}, with a patient's samples kept together. The {len(TASKS)} tasks are all the
real data sets at hand with 15 samples or more, where sets that share samples count once. Before any
result was seen they were dealt into two halves. The procedure was designed on one, and run once on
the other.

`cv.glmnet` 5.0 is run as an expert would: logarithms or filtered log CPM by hand, `alpha=0.5`, equal
weight for the classes, ten folds and `lambda.min`. `pamr` has equal priors and the threshold with
the least balanced error in ten folds. The forest is scikit-learn's, with 500 trees and balanced
class weights. All three get the same prepared values; gridrun gets the values as they are.

## The judging half

{page.table(overview(judging))}

## The design half

About 70 variants were tried on these tasks, so this table flatters gridrun.

{page.table(overview(design))}

## A rare class

On {N_SIMULATIONS} simulated sets of counts, with 180 and 20 samples and 30 true genes among 5,000, the balanced
accuracy on 1,000 fresh samples is {rare["gridrun"]:.3f} for gridrun, {rare["gridrun_20"]:.3f} with `k=20`, and
{rare["glmnet"]:.3f} for glmnet. These simulations were used in the design.

## Every task

Balanced error, in percent.

{page.table(both.rename(columns=ENTRANTS), best=min)}
""",
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
