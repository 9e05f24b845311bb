"""gridrun against `cv.glmnet`, `pamr` and a forest, on the same outer folds of real tasks.

    python -m scripts.studies.contest DATA CACHE --peer glmnet --half design --repeat 0

The tasks, the halves, the folds and the peers were fixed before any result was seen. Methods are
designed on the design half alone. The measure is the mean balanced error over a half's tasks.
"""

import argparse
import subprocess
import tempfile
import time
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridrun.core.folds import stratified_folds
from gridrun.data.sources.file import read_file

N_FOLDS, N_REPEATS = 5, 2
N_SIMULATIONS = 10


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


def run_peer(peer, name, repeat, data, cache, rscript="Rscript"):
    """A peer's out-of-fold scores, with each fold's CPU seconds and number of genes."""
    file = Path(cache, peer, f"{name}.{repeat}.npz")
    if not file.exists():
        X, y, patients, scale, tests = problem(name, repeat, data, cache)
        folds = ((by_hand(X, scale, ~test), test) for test in tests)
        fits = forest(folds, y) if peer == "forest" else r_peer(peer, folds, y, patients, rscript)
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


def main():
    sets = halves() | {"rare": [f"rare_{number}" for number in range(N_SIMULATIONS)]}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--peer", choices=[*R_PEERS, "forest"], default="glmnet")
    parser.add_argument("--half", choices=sets, default="design")
    parser.add_argument("--repeat", type=int, choices=range(N_REPEATS), default=0)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    for name in sets[options.half]:
        run_peer(options.peer, name, options.repeat, options.data, options.cache, options.rscript)
        print(options.peer, name, options.repeat, flush=True)


if __name__ == "__main__":
    main()
