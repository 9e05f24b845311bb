"""With only the files and the label, several samples of each patient make no biomarker."""

import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun.analysis import estimate
from tests.helpers import shared_file

N_PATIENTS, N_GENES = 30, 2000
NAMES = {
    "column": "S{row:03}",
    "names": "P{patient:02}_b{biopsy}",
    "barcodes": "TCGA-06-{patient:04}-01{vial}-11R-1849-01",
}


@pytest.fixture(scope="module")
def profiles():
    """Real counts, people × genes."""
    counts = pd.read_csv(shared_file("data/cohorts/counts/hapmap_sex.expr.csv.xz"), index_col=0)
    return counts[counts.mean(axis=1) > 1].sample(N_GENES, random_state=0).T


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Names change no cell, so each way of naming the patients reuses the first one's."""
    return tmp_path_factory.mktemp("cache")


def write_study(profiles, where, seed):
    """Three noisy samples of each patient, in any order, with labels that mean nothing."""
    random = np.random.default_rng(seed)
    patients, biopsies = np.divmod(random.permutation(3 * N_PATIENTS), 3)
    means = random.permutation(profiles.values)[patients]
    counts = random.poisson(means * random.lognormal(0, 0.3, means.shape))
    names = [
        NAMES[where].format(row=row, patient=patient + 1, biopsy=biopsy + 1, vial="ABC"[biopsy])
        for row, (patient, biopsy) in enumerate(zip(patients, biopsies, strict=True))
    ]
    labels = random.permutation(["yes", "no"] * (N_PATIENTS // 2))[patients]
    sheet = pd.DataFrame({"sample": names, "response": labels})
    if where == "column":
        sheet["patient"] = [f"P{patient + 1:02}" for patient in patients]
    sheet.to_csv("sheet.csv", index=False)
    pd.DataFrame(counts.T, profiles.columns, names).to_csv("counts.csv")


@pytest.mark.parametrize("where", NAMES)
def test_repeated_patients_are_no_biomarker(folder, profiles, cache, where):
    claims = {None: 0, "none": 0}
    for seed in range(10):
        write_study(profiles, where, seed)
        for group in claims:
            places = {"output": f"{seed}_{group}", "cache": cache, "report": False}
            cube = gridrun.run(
                "counts.csv", samples="sheet.csv", label="response", group=group, **places
            )
            claims[group] += estimate(cube).low > 0.5
    print(f"Claims in ten studies, by `group`: {claims}")
    assert claims[None] <= 1
    assert claims["none"] > 5
