"""Do the reliable genes, and those of `selector=stability`, keep to their false-discovery rate?

    python -m scripts.calibrate_genes DATA [--half judging] [--studies 50] [--selections 10]

Each study draws patients and genes from a real table and deals the classes at random, so that no
gene differs. It is analysed as it is, and again with some genes shifted in one class. The peer is
the F-test with Benjamini and Hochberg's adjustment. Exits with 1 if a mean share of false
discoveries is more than two standard errors above the rate.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gridrun.analysis.significance import FALSE_DISCOVERY_RATE, q_values
from gridrun.core.training import Training
from gridrun.preprocess.auto import steps_for
from gridrun.preprocess.pipeline import as_pipeline
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from scripts.studies.contest import read

N_GENES, N_PLANTED = 1000, 30


class Design(NamedTuple):
    tables: tuple[str, str]  # for designing the methods, and for judging them
    classes: tuple[int, ...]  # the patients in each
    shift: float  # in the gene's standard deviations
    spread: float = 1  # of a fifth of the genes in the last class, relative to the others
    mixed: float = 0  # the share of patients whose samples alternate between the classes


GROUPED = ("melanoma_riaz", "tb_progression")
DESIGNS = {
    "Log arrays, 30:30": Design(("colon", "er_duke"), (30, 30), 1),
    "Counts, 30:30": Design(("er_tcga", "tcga_gbm"), (30, 30), 1),
    "Counts, 90:10": Design(("er_tcga", "hapmap_sex"), (90, 10), 1.5),
    "90:10, unequal variances": Design(("prostate", "er_unc"), (90, 10), 1.5, spread=2),
    "Single cells, 90:10": Design(("pbmc", "pbmc"), (90, 10), 1.5),
    "Small, 5:5": Design(("prostate", "aml_kohlmann"), (5, 5), 3.5),
    "Four classes, 30:15:10:5": Design(("prostate", "er_scanb"), (30, 15, 10, 5), 2),
    "Patients, 25:25": Design(GROUPED, (25, 25), 1),
    "Classes within patients": Design(GROUPED, (25, 25), 1, mixed=1),
    "Both kinds of patient": Design(GROUPED, (25, 25), 1, mixed=0.5),
}


def background(name: str, data: Path) -> tuple[np.ndarray, np.ndarray]:
    """The genes that vary after `preprocess=auto`, and each sample's patient."""
    X, _, patients = read(name, data)
    X = np.array(X, float, order="C")
    as_pipeline(steps_for(X)).filling_gaps().fit_apply(X, len(X))
    return X[:, np.ptp(X, axis=0) > 0], patients


def studies(design: Design, X: np.ndarray, patients: np.ndarray, seed: int) -> Iterator[Training]:
    """A study in which no gene differs, then the same with its last genes planted."""
    random, n_classes = np.random.default_rng(seed), len(design.classes)
    drawn = random.choice(np.unique(patients), sum(design.classes), replace=False)
    labels = np.repeat(np.arange(n_classes), design.classes)
    members = [random.permutation(np.flatnonzero(patients == patient)) for patient in drawn]
    y = np.concatenate(
        [
            (label + np.arange(len(rows)) * (random.random() < design.mixed)) % n_classes
            for label, rows in zip(labels, members, strict=True)
        ]
    )
    rows = np.concatenate(members)
    X = X[:, random.permutation(X.shape[1])[:N_GENES]]
    means, deviations, X = X.mean(axis=0), X.std(axis=0), X[rows]
    last = y == n_classes - 1
    X[last, ::5] += (design.spread - 1) * (X[last, ::5] - means[::5])
    yield Training.of(X.copy(), y, seed, patients[rows])
    for gene in range(-N_PLANTED, 0):
        X[y == gene % n_classes, gene] += random.choice([-1, 1]) * design.shift * deviations[gene]
    yield Training.of(X, y, seed, patients[rows])


def f_test(study: Training) -> np.ndarray:
    p = stats.f_oneway(*(study.X[study.y == label] for label in np.unique(study.y))).pvalue
    return np.flatnonzero(stats.false_discovery_control(np.nan_to_num(p, nan=1)) <= 0.1)


def reliable(study: Training) -> np.ndarray:
    spread = np.where(np.ptp(study.X, axis=0) > 0, study.X.std(axis=0), np.inf)
    Z = (study.X - study.X.mean(axis=0)) / spread
    return np.flatnonzero(q_values(Z, study.samples) <= FALSE_DISCOVERY_RATE)


def stability(study: Training) -> np.ndarray:
    return select(as_selector("stability"), study, 64)


def measure(method, design: Design, table: tuple, n_studies: int) -> pd.DataFrame:
    """For each study, the false share with no gene planted, that with some, and the power."""
    outcomes = []
    for seed in range(n_studies):
        noise, found = map(method, studies(design, *table, seed))
        true = np.count_nonzero(found >= min(table[0].shape[1], N_GENES) - N_PLANTED)
        outcomes.append(
            [len(noise) > 0, (len(found) - true) / max(len(found), 1), true / N_PLANTED]
        )
    return pd.DataFrame(outcomes, columns=["none", "planted", "power"], dtype=float)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["design", "judging"], default="judging")
    parser.add_argument("--studies", type=int, default=50)
    parser.add_argument("--selections", type=int, default=10, help="studies for stability")
    flags = parser.parse_args()

    counts = {f_test: flags.studies, reliable: flags.studies, stability: flags.selections}
    print("| Study | Background | F-test | `reliable` | `stability` |\n|---|---|---|---|---|")
    too_high = False
    for title, design in DESIGNS.items():
        name = design.tables[flags.half == "judging"]
        table, cells = background(name, flags.data), []
        for method, n_studies in counts.items():
            outcomes = measure(method, design, table, n_studies)
            cells.append(" / ".join(f"{mean:.2f}" for mean in outcomes.mean()))
            low = (outcomes.mean() - 2 * outcomes.sem())[["none", "planted"]]
            # To a decoy, a gene whose variance depends on the class is no noise.
            promised = method is reliable or (method is stability and design.spread == 1)
            too_high |= promised and bool((low > FALSE_DISCOVERY_RATE).any())
        print(f"| {title} | `{name}` | {' | '.join(cells)} |", flush=True)
    return int(too_high)


if __name__ == "__main__":
    sys.exit(main())
