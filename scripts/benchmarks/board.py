"""Every feature at four shapes, through Python and the command line, beside the plain way.

python -m scripts.benchmarks board [selectors] [classifiers] [readers] [rest] [growth]

An entry is: seconds in Python / seconds for a whole command (the plain way's time over ours).
"""

import argparse
import logging
import tempfile
import tracemalloc
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, minmax_scale
from threadpoolctl import threadpool_limits

import gridrun
from gridrun import analysis
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from gridrun.data.sources.simulated import simulated
from gridrun.grid.metrics import measure
from gridrun.model import fit_panel, predict
from gridrun.report.writing import write_report
from gridrun.selectors.base import Filter
from gridrun.selectors.plugin import as_selector
from scripts.benchmarks import plain, process, tables
from scripts.benchmarks.plain import K, seconds
from scripts.benchmarks.process import SHAPES
from tests.helpers import options_for

METRICS = [
    *("accuracy", "balanced_accuracy", "matthews_corrcoef", "roc_auc"),
    *("precision_macro", "recall_macro", "f1_macro"),
]
WARM_UP = (40, 100)  # compiles and imports


@cache
def data(shape):
    dataset = simulated(n_samples=shape[0], n_genes=shape[1], seed=1)
    return minmax_scale(dataset.expression, copy=False).clip(0), dataset.y


def command(shape, *overrides, folder=None):
    """Seconds for two folds of simulated data, from starting Python to the finished cube."""
    size = [f"dataset.n_samples={shape[0]}", f"dataset.n_genes={shape[1]}", "seed=1"]
    grid = ["dataset=simulated", *size, f"k={K}", "classifier=gnb", "cv.folds=2", "report=false"]
    return process.gridrun("preprocess=minmax", *grid, *overrides, folder=folder).seconds


def entry(python, whole=None, theirs=None):
    text = " / ".join(
        f"{value:.2g}" if value < 10 else f"{value:.0f}" for value in (python, whole) if value
    )
    if theirs is None:
        return text
    ratio = theirs / python
    shown = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
    return f"{text} ({shown if ratio >= 1 else f'**{shown}**'})"


def show(title, shapes, rows):
    process.header(title, *(" × ".join(f"{length:,}" for length in shape) for shape in shapes))
    for name, entries in rows:
        process.row(name, *entries)


def transformer(name):
    return getattr(gridrun.selectors, f"{name.title().replace('_', '')}Selector")(k=K)


def selectors(shapes, only):
    plain_seconds = cache(lambda timer, shape: timer(*data(shape)))

    def time(name, shape):
        if shape[0] > min(part.max_samples for part in as_selector(name).components()):
            return "refused"
        transformer(name).fit(*data(WARM_UP))
        ours = seconds(partial(transformer(name).fit, *data(shape)))
        timer = plain.SELECTORS.get(name)
        return entry(
            ours, command(shape, f"selector={name}"), timer and plain_seconds(timer, shape)
        )

    names = [name for name in options_for("selector") if name in (only or [name])]
    show("Selector", shapes, ((name, [time(name, shape) for shape in shapes]) for name in names))


def classifiers(shapes, only):
    def time(name, shape):
        X, y = data(shape)
        X = SelectKBest(k=K).fit_transform(X, y)
        half, method = len(y) // 2, as_classifier(name)
        if half > min(part.max_samples for part in method.components()):
            return "refused"
        train, test = np.ascontiguousarray(X[:half]), np.ascontiguousarray(X[half:])
        method.classify(Training.of(*data(WARM_UP)), data(WARM_UP)[0])
        ours = seconds(lambda: method.classify(Training.of(train, y[:half]), test))
        model, factor = plain.CLASSIFIERS[name]

        def fit_and_score():
            fitted = clone(model).fit(train, y[:half])
            fitted.predict(test)
            getattr(
                fitted, "predict_proba" if hasattr(fitted, "predict_proba") else "decision_function"
            )(test)

        return entry(ours, command(shape, f"classifier={name}"), factor * seconds(fit_and_score))

    names = [name for name in options_for("classifier") if name in (only or [name])]
    show("Classifier", shapes, ((name, [time(name, shape) for shape in shapes]) for name in names))


def readers(shapes, only):
    def time(shape):
        X, y = data(shape)
        with tempfile.TemporaryDirectory() as folder:
            for name, path, options, read in tables.write_all(Path(folder), X, y):
                if name.split(",")[0] in (only or [name.split(",")[0]]):
                    loaded = gridrun.load(path, **options).expression
                    assert loaded.shape == shape, name
                    del loaded
                    ours = seconds(partial(gridrun.load, path, **options))
                    flags = [f"{key}={value}" for key, value in options.items()]
                    whole = process.gridrun("inspect", path, *flags).seconds
                    yield name, entry(ours, whole, seconds(partial(read, path)))

    columns = [dict(time(shape)) for shape in shapes]
    show("Reader", shapes, ((name, [c.get(name, "") for c in columns]) for name in columns[0]))


def rest(shapes, _):
    def time(shape):
        X, y = data(shape)
        frame = pd.DataFrame(X, copy=False).add_prefix("g")
        with tempfile.TemporaryDirectory() as folder:
            out, model_file, new = (Path(folder, name) for name in ("out", "m.npz", "new.parquet"))

            def run(cache=None, output=None, **grid):
                cache = cache or tempfile.mkdtemp(dir=folder)
                where = {"output": output or tempfile.mkdtemp(dir=folder), "cache": cache}
                return gridrun.run(frame, y, preprocess="minmax", report=False, **where, **grid)

            pipeline = make_pipeline(MinMaxScaler(), SelectKBest(k=K), plain.CLASSIFIERS["gnb"][0])
            splits = StratifiedKFold(shuffle=True, random_state=0)
            one = seconds(partial(run, k=K, classifier="gnb"))
            whole = command(shape, "cv.folds=5")
            for name, scoring in {"the same metrics": METRICS, "accuracy alone": None}.items():
                theirs = seconds(
                    partial(cross_validate, pipeline, X, y, cv=splits, scoring=scoring)
                )
                yield f"one configuration, against {name}", entry(one, whole, theirs)

            default = ["k=[10,20,30,40,50]", "classifier=svm,gnb,lda,knn", "cv.folds=5"]
            grid = {"selector": "anova", "k": [10, 20, 30, 40, 50]}
            whole = command(shape, *default, folder=folder)
            yield (
                "twenty configurations",
                entry(seconds(partial(run, **grid)), whole, seconds(partial(_loop, X, y, splits))),
            )
            run(Path(folder, "cache"), out, **grid)
            again = seconds(partial(run, Path(folder, "cache"), **grid))
            yield (
                "the same from the cache, into a cube",
                entry(again, command(shape, *default, folder=folder)),
            )

            scores = X[:, :2].copy()
            predicted = scores.argmax(axis=1)
            ours = seconds(partial(measure, y, predicted[None], scores[None]))
            yield (
                "eight metrics",
                entry(ours, None, seconds(partial(_metrics, y, predicted, scores))),
            )
            yield "the honest estimate", entry(seconds(partial(analysis.estimate, out)))
            yield (
                "analysis and report",
                entry(seconds(partial(write_report, out)), process.gridrun("report", out).seconds),
            )

            choice = {"selector": "anova", "k": K, "classifier": "gnb"}
            ours = seconds(partial(fit_panel, out, **choice))
            whole = process.gridrun("panel", out, f"k={K}", "classifier=gnb").seconds
            # A panel comes with a cross-validated accuracy. The bare fit is shown too.
            fit = seconds(partial(pipeline.fit, frame, y))
            accuracy = seconds(partial(cross_val_score, pipeline, X, y, cv=splits))
            yield "panel, against a fit and its accuracy", entry(ours, whole, fit + accuracy)
            yield "panel, against a fit alone", entry(ours, whole, fit)
            (model := fit_panel(out, **choice)).save(model_file)
            frame.to_parquet(new)
            whole = process.gridrun("predict", model_file, new).seconds
            theirs = seconds(lambda: (pipeline.predict(frame), pipeline.predict_proba(frame)))
            yield "predict", entry(seconds(partial(predict, model, frame)), whole, theirs)

    dict(time(WARM_UP))
    columns = [dict(time(shape)) for shape in shapes]
    show("Feature", shapes, ((name, [column[name] for column in columns]) for name in columns[0]))
    starts = {
        "gridrun --help": ["-m", "gridrun", "--help"],
        "gridrun dry_run=true": ["-m", "gridrun", "dry_run=true"],
        "from gridrun import run": ["-c", "from gridrun import run"],
        "importing pandas and cross_validate": ["-c", "import pandas, sklearn.model_selection"],
    }
    process.header("Start-up", "Seconds")
    for name, arguments in starts.items():
        process.row(name, f"{process.median(partial(process.measure, *arguments)).seconds:.2f}")


def _loop(X, y, splits):
    for train, test in splits.split(X, y):
        scaler = MinMaxScaler()
        fit_on, predict_on = scaler.fit_transform(X[train]), scaler.transform(X[test])
        ranking = np.argsort(-SelectKBest().fit(fit_on, y[train]).scores_)
        for genes in (ranking[:k] for k in range(10, 51, 10)):
            for name in ("svm", "gnb", "lda", "knn"):
                plain.CLASSIFIERS[name][0].fit(fit_on[:, genes], y[train]).predict(
                    predict_on[:, genes]
                )


def _metrics(y, predicted, scores):
    for metric in (
        metrics.accuracy_score,
        metrics.balanced_accuracy_score,
        metrics.matthews_corrcoef,
    ):
        metric(y, predicted)
    metrics.precision_recall_fscore_support(y, predicted, average="macro")
    metrics.roc_auc_score(y, scores[:, 1])


def growth(_, only):
    """What ten times the genes costs each filter, on 100 samples."""

    X, y = data((100, 50_000))
    tenths = [np.ascontiguousarray(part) for part in np.hsplit(X, 10)]

    def time(name, tables):
        return seconds(lambda: [transformer(name).fit(t, y) for t in tables], 0.3) / len(tables)

    def memory(name, table):
        tracemalloc.start()
        transformer(name).fit(table, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    def growths(name):
        large = time(name, [X])
        return {
            "time, against ten small tables in turn": large / time(name, tenths),
            "time, against one that stays in cache": large / time(name, tenths[:1]),
            "memory": memory(name, X) / memory(name, tenths[0]),
        }

    names = only or options_for("selector")
    ratios = pd.DataFrame({n: growths(n) for n in names if isinstance(as_selector(n), Filter)})
    process.header("5,000 to 50,000 genes", "Median", "Most", "Over twelve")
    for name, row in ratios.iterrows():
        over = ", ".join(f"{key} {value:.1f}×" for key, value in row[row > 12].items()) or "none"
        process.row(name, f"{row.median():.1f}×", f"{row.max():.1f}× ({row.idxmax()})", over)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (selectors, classifiers, readers, rest, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--shapes", type=int, nargs="+", default=range(4), help="numbered from 0")
    parser.add_argument("--only", nargs="+", help="the names of methods or formats")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("gridrun").setLevel(logging.ERROR)
    process.describe_machine("scipy", "pandas")
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part]([SHAPES[number] for number in arguments.shapes], arguments.only)
