import re

import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun.core.errors import InputError
from gridrun.data.audit import audit
from gridrun.data.cohorts import apart, joined
from gridrun.data.groups import inseparable
from gridrun.data.sources.file import read_file, read_table
from gridrun.data.sources.memory import as_dataset
from gridrun.data.tables.labels import labelled
from gridrun.data.tables.roles import Roles
from tests.helpers import shared_file

PATIENTS = np.arange(36) // 3
CLASSES = np.array(["ctrl", "case"])[PATIENTS % 2]


def study(names=None, patients=PATIENTS, classes=CLASSES, effect=0.7, seed=0, **fields):
    """Noise in which a patient's samples are alike, but too little to be near-copies."""
    random = np.random.default_rng(seed)
    own = random.normal(size=(patients.max() + 1, 300))[patients]
    frame = pd.DataFrame(effect * own + random.normal(size=own.shape)).add_prefix("G")
    if names:
        frame.index = [
            names.format(p=p + 1, r=row % 3 + 1, l="abc"[row % 3], c=c, i=row + 1, n=p // 2 + 1)
            for row, (p, c) in enumerate(zip(patients, classes, strict=True))
        ]
    return frame.assign(**fields, label=classes)


def same_sets(groups, expected):
    return (
        groups is not None
        and (pd.factorize(groups)[0] == pd.factorize(np.array(expected))[0]).all()
    )


def groups_of(frame, **options):
    return inseparable(as_dataset(frame, label="label", **options))


@pytest.mark.parametrize("effect", [0, 0.7])
@pytest.mark.parametrize(
    "names",
    [
        *("P{p:02}_b{r}", "Pt{p}_Pre_AD10{i}-6", "b{r}_P{p:02}", "P{p:02}{l}", "P{p}_T{r}"),
        *("S{p}.rep{r}", "X10{p:02}.{r}", "K{p}-{l}", "P{p}T{r}", "NET_{p:03}_V{r}", "S{p}"),
        *("{c}_{n}_rep{r}", "{c}_mouse{n}_{l}", "visit {r}, patient {p}", "D{p}_day{r}"),
        *("TCGA-A{n}-10{p:02}-0{r}", "TCGA.AB.10{p:02}.0{r}A.11R.A{i:03}.07", "TCGA-AB-10{p:02}"),
    ],
)
def test_patients_in_the_names(names, effect):
    dataset = as_dataset(study(names, effect=effect), label="label")
    assert same_sets(dataset.groups, PATIENTS)
    assert "Grouped 36 samples into 12 patients" in dataset.notes[0]


@pytest.mark.parametrize("names", ["lib{i}_K{p}", "{r}_{p}", "day{r}_{p}"])
def test_other_parts_count_if_their_samples_are_alike(names):
    assert same_sets(groups_of(study(names)), PATIENTS)
    assert groups_of(study(names, effect=0)) is None


@pytest.mark.parametrize(
    "names",
    [
        *("{c}_{i}", "{c}_day{n}_{r}", "{c}_d{n}_{r}", "{c}_{n}h_rep{r}", "sample_{i}"),
        *("gse3143_{i}", "X12{i:02}.{r}", "batch{p}_{i}", "plate{p}_A{i}", "site{p}_{i}"),
    ],
)
def test_classes_conditions_and_batches_are_no_patients(names):
    assert groups_of(study(names)) is None


@pytest.mark.parametrize(
    ("field", "values", "grouped"),
    [
        ("Patient ID", PATIENTS, True),
        ("source", [f"K{p}" for p in PATIENTS], True),
        ("study_id", [f"K{p}" for p in PATIENTS], True),
        ("who", [f"{'ABCDEFGHIJKL'[p]}x" for p in PATIENTS], True),
        ("title", [f"donor {p}, slice {i}" for i, p in enumerate(PATIENTS)], True),
        ("plate", [f"P{p}" for p in PATIENTS], False),
        ("hospital", [f"H{p}" for p in PATIENTS], False),
        ("where", [f"site{p}" for p in PATIENTS], False),
    ],
)
def test_fields(field, values, grouped):
    groups = groups_of(study(**{field: values}))
    assert same_sets(groups, PATIENTS) if grouped else groups is None


def test_mice_are_numbered_afresh_unless_they_are_alike():
    classes, numbers = np.repeat(["wt", "ko"], 12), np.arange(24) % 12
    assert groups_of(study(None, np.arange(24), classes, mouse=numbers)) is None
    assert same_sets(groups_of(study(None, numbers, classes, mouse=numbers)), numbers)
    assert same_sets(groups_of(study(None, np.arange(24), classes, patient=numbers)), numbers)


def test_an_unclear_stem_is_asked_about_and_both_answers_work(write):
    patients = np.arange(40) // 10
    path = write(study("K{p}_{i}", patients, patients % 2).to_csv())
    with pytest.raises(InputError, match="Are K1, K2, K3, K4 patients") as question:
        read_file(path)
    grouped, independent = re.findall(r"dataset\.group=(\S+)", str(question.value))
    assert same_sets(read_file(path, group=grouped).groups, patients)
    assert read_file(path, group=independent).groups is None


def test_load_passes_its_grouping_on(write):
    path = write(study("P{p}_{r}", effect=5).to_csv())
    assert same_sets(inseparable(as_dataset(gridrun.load(path))), PATIENTS)
    assert inseparable(as_dataset(gridrun.load(path, group="none").isel(gene=np.s_[1:]))) is None
    assert inseparable(as_dataset(gridrun.load(path), group="none")) is None


def test_spellings_of_a_group():
    ids = [f"P{p}" for p in PATIENTS]
    for odd in ("p0", "P 0"):
        with pytest.raises(InputError, match=f"Are '{odd}' and 'P0' one patient"):
            groups_of(study(patient=[odd, *ids[1:]]))
    groups = groups_of(study(patient=["Unknown"] * 3 + ids[3:]))
    assert same_sets(groups, np.append([-1, -2, -3], PATIENTS[3:]))


def test_near_copies_at_another_depth():
    random = np.random.default_rng(0)
    means = random.lognormal(4, 2, 2000) * random.lognormal(0, 0.5, (40, 2000))
    counts = random.poisson(np.vstack([means, means[:2] / 5]))
    y = np.arange(42) % 2
    dataset = as_dataset(counts, y)
    assert same_sets(inseparable(dataset), np.arange(42) % 40)
    assert "sample1 ≈ sample41, sample2 ≈ sample42." in audit(dataset)[0]
    assert inseparable(as_dataset(counts, y, group="none")) is None


def test_near_copies_among_thousands():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 100))
    X[-20:] = X[:20] + 0.1 * random.normal(size=(20, 100))
    assert as_dataset(X, np.arange(4000) % 2).near_copies == [[i, 3980 + i] for i in range(20)]


@pytest.mark.parametrize("n_factors", [1, 2, 3, 5])
def test_neighbours_in_few_dimensions_are_no_copies(n_factors):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, n_factors)) @ random.normal(size=(n_factors, 300))
    X += 0.02 * random.normal(size=X.shape)
    assert as_dataset(X, np.arange(200) % 2).near_copies == []


def test_patients_of_two_cohorts():
    def tested(first, second):
        parts = [
            as_dataset(part, label="label", name=n) for n, part in (("a", first), ("b", second))
        ]
        return apart(joined(parts, "a")).cohort.sum()

    frame, later = study("P{p}_{r}"), np.arange(36) % 3 == 2
    assert tested(frame, study("P{p}_{r}", seed=1)) == 36
    new = study("P10{p}_{r}", seed=1)
    assert tested(frame[~later], pd.concat([frame[later], new])) == 36
    frame = study("TCGA-AB-10{p:02}-0{r}", effect=0)
    assert tested(frame[:16], frame[16:]) == 18


def test_repeated_patients_do_not_make_noise_predictable(run):
    frame = study("P{p}_b{r}", np.arange(120) // 3, np.arange(120) // 3 % 2, effect=1)
    options = {
        "label": "label",
        "preprocess": "zscore",
        "k": 100,
        "classifier": {"knn": {"n_neighbors": 1}},
    }
    assert run(frame, **options)["accuracy"].mean() < 0.7
    assert run(frame, group="none", **options)["accuracy"].mean() > 0.9


PATIENTS_IN = {"riaz_melanoma": 62, "tcga_lusc": 501, "tb_progression": 334, "tcga_skcm": 449}


def test_the_shared_cohorts_are_grouped_as_an_expert_would():
    for sheet in sorted(shared_file("data/cohorts").glob("*/*.samples.csv")):
        name = sheet.name.partition(".")[0]
        table = read_table(sheet.with_name(f"{name}.expr.csv.xz"), samples=sheet)
        label = list(table.sheet)[1]
        if len(set(table.sheet[label])) > 10:  # a time or a number
            values = pd.to_numeric(table.sheet[label])
            table.sheet[label] = np.where(values > np.median(values), "high", "low").astype(object)
        dataset = labelled(table, name, Roles(label=label))
        assert len(dataset.genes) == len(table.genes), name
        if name == "riboflavin":
            assert same_sets(dataset.groups, [re.search(r"Fbat\d+", s)[0] for s in dataset.samples])
        elif name not in PATIENTS_IN:
            assert dataset.groups is None, name
        else:
            assert len(set(dataset.groups)) == PATIENTS_IN[name]
            patients = table.sheet.pop("patient")
            assert name == "tb_progression" or same_sets(
                labelled(table, name, Roles(label=label)).groups, patients
            )


def test_the_shared_benchmarks_and_formats_keep_their_genes_and_have_no_groups():
    folder = shared_file("data")
    jobs = {path: {} for path in [*folder.glob("benchmarks/*"), *folder.glob("formats/[amox]*/*")]}
    jobs |= {
        folder / f"formats/{path}": {
            key: folder / f"formats/{value}" if key == "samples" else value
            for key, value in options.items()
        }
        for path, options in {
            "gct/all_aml_test.gct": {"samples": "gct/all_aml_test.cls"},
            "geo/GSE7621_series_matrix.txt.gz": {"label": "characteristics_ch1"},
            "geo/GSE42872_series_matrix.txt.gz": {},
            "golub_kaggle/data_set_ALL_AML_train.csv": {"samples": "golub_kaggle/actual.csv"},
            "h5ad/10x_pbmc68k_reduced.h5ad": {"label": "bulk_labels"},
            "r_table/counts.rpkm": {"samples": "r_table/mouse_exp_design.csv", "label": "genotype"},
        }.items()
    }
    with_copies = set()
    for path, options in jobs.items():
        roles = Roles.taken_from(options := dict(options))
        table = read_table(path, roles=roles, **options)
        dataset = labelled(table, path.name, roles)
        assert dataset.groups is None, path
        assert dataset.expression.shape == table.expression.shape, path
        if dataset.near_copies and path.parent.name == "benchmarks":
            with_copies.add(path.name.partition(".")[0].lower())
    assert with_copies == {"srbct", "srbct_binary", "lung_gordon"}


def test_visits_in_a_field_of_patients():
    dataset = read_file(shared_file("data/portals/metaboanalyst/human_cachexia.csv"))
    assert same_sets(
        dataset.groups, [name.partition("_V")[0] for name in dataset.sheet["Patient ID"]]
    )
    assert len(dataset.genes) == 63
