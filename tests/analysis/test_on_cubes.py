import numpy as np
import pytest
import xarray as xr
from sklearn import metrics

import gridrun
from gridrun import analysis
from gridrun.analysis.statistics import holm
from gridrun.core.errors import InputError
from tests.cubes import opened
from tests.helpers import planted

CHOSEN = {"selector": "anova", "k": 5, "classifier": "gnb"}


@pytest.fixture(scope="module")
def data():
    data = planted(60, 100, n_informative=4, shift=1.3)
    X = data.X.copy()
    X[:, 0] = 20 - X[:, 99] + np.random.default_rng(0).normal(0, 0.6, 60)
    return X, data.y


@pytest.fixture(scope="module")
def cube(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cube")
    return gridrun.run(
        *data,
        selector=["random", "none", "anova", "chi2"],
        k=[20, 1, 5],
        classifier=["gnb", "knn"],
        repeats=3,
        output=folder / "out",
        cache=folder / "cache",
        report=False,
    )


@pytest.fixture(scope="module")
def group(cube):
    return opened(cube, "data")


def pooled(group, y, configuration):
    predicted = group.predicted.sel(configuration).values
    return metrics.balanced_accuracy_score(np.tile(y, len(predicted)), predicted.ravel())


def test_the_recommendation_follows_the_one_standard_error_rule(cube, group, data):
    y = data[1]
    every = [
        {"selector": selector, "k": k, "classifier": classifier}
        for selector, sizes in {"none": [20], "anova": [20, 1, 5], "chi2": [20, 1, 5]}.items()
        for k in sizes
        for classifier in ("gnb", "knn")
    ]
    best = max(every, key=lambda c: pooled(group, y, c))
    right = (group.predicted.sel(best).values == y).mean(axis=0)
    error = np.sqrt(sum(right[y == c].var(ddof=1) / sum(y == c) for c in (0, 1))) / 2
    ties = [c for c in every if pooled(group, y, c) >= pooled(group, y, best) - error]
    expected = min(ties, key=lambda c: (cube.n_genes.sel(c).mean(), -pooled(group, y, c)))

    advice = cube.gridrun.recommend()
    assert cube.gridrun.best_cell().score == pytest.approx(pooled(group, y, best))
    assert advice.standard_error == pytest.approx(error)
    assert advice.configuration == expected
    assert advice.n_ties == len(advice.ties) == len(ties) - 1


def test_a_folder_a_cube_and_a_plain_xarray_one_agree(cube):
    output = cube.encoding["output"]
    plain = xr.open_zarr(output / "cube.zarr")
    assert analysis.estimate(str(output)) == cube.gridrun.estimate() == plain.gridrun.estimate()


def test_a_slice_answers_as_a_run_of_just_that_would(cube, data, run):
    alone = run(*data, selector="chi2", k=[20, 1], classifier=["gnb", "knn"], repeats=3)
    part = cube.sel(dataset="data", selector="chi2", k=[20, 1])
    assert part.gridrun.estimate() == alone.gridrun.estimate() != cube.gridrun.estimate()
    assert part.gridrun.recommend() == alone.gridrun.recommend()


@pytest.mark.parametrize(
    "change",
    [
        lambda cube: cube.isel(fold=slice(5)),
        lambda cube: cube.mean("fold"),
        lambda cube: cube.sel(selector="anova", drop=True),
        lambda cube: cube.where(cube.accuracy > 0.7),
        lambda cube: cube.assign_coords(classifier=["a", "b"]),
        lambda cube: cube.assign_attrs(created="earlier"),
    ],
)
def test_what_cannot_be_answered_for_is_refused(cube, change):
    with pytest.raises(InputError):
        change(cube).gridrun.estimate()


def test_one_configuration_keeps_its_own_score(cube, group, data):
    estimate = cube.sel(CHOSEN).gridrun.estimate()
    assert estimate.value == pytest.approx(pooled(group, data[1], CHOSEN))
    assert estimate.low < estimate.value < estimate.high


def test_random_genes_are_never_recommended(cube):
    weak = cube.sel(selector=["random", "anova"], k=[1, 20])
    assert {tie.configuration["selector"] for tie in weak.gridrun.recommend().ties} <= {"anova"}
    assert weak.gridrun.estimate() == weak.sel(selector="anova").gridrun.estimate()
    with pytest.raises(InputError, match="control"):
        cube.sel(selector="random").gridrun.recommend()


def test_errors_match_scikit_learn(cube, group, data):
    y, cell = np.tile(data[1], 3), group.sel(CHOSEN)
    predicted, part = cell.predicted.values, cube.sel(CHOSEN).gridrun
    np.testing.assert_allclose(part.confusion(), metrics.confusion_matrix(y, predicted.ravel()) / 3)
    recall = metrics.recall_score(y, predicted.ravel(), average=None)
    np.testing.assert_allclose(part.class_rates().T, [recall, recall[::-1]])
    (curve,) = part.roc().values()
    folds, scores = group.test_fold.values.ravel(), cell.score.values[..., 1].ravel()
    areas = [metrics.roc_auc_score(y[folds == f], scores[folds == f]) for f in range(15)]
    pairs = [np.bincount(y[folds == f]).prod() for f in range(15)]
    assert curve.auc == pytest.approx(np.average(areas, weights=pairs))
    always = group["sample"].values[(predicted != data[1]).all(axis=0)]
    assert len(always) and set(part.misclassified()["sample"]) == set(always)


def test_genes_have_frequency_direction_and_stand_ins(cube, group, data):
    (X, y), table = data, cube.gridrun.genes(configuration=CHOSEN)
    picks = group.selected.sel(selector="anova", k=5).values
    assert table["frequency"][lambda share: share > 0].to_dict() == {
        g: (picks == g).sum() / 15 for g in set(picks.flat) - {-1}
    }
    ones, zeros = X[y == 1][:, table.index], X[y == 0][:, table.index]
    spread = np.sqrt((ones.var(axis=0) * len(ones) + zeros.var(axis=0) * len(zeros)) / 58)
    np.testing.assert_allclose(table["effect"], (ones.mean(axis=0) - zeros.mean(axis=0)) / spread)
    assert table.loc[[98, 99], "direction"].tolist() == ["higher", "lower"]


def test_a_stand_in_is_a_correlated_gene_outside_the_panel(run, data):
    X, y = data[0].copy(), data[1]
    X[:, 99] += 3 * (y == 0)
    X[:, 0] = 30 - X[:, 99] + np.random.default_rng(0).normal(0, 1, 60)
    cube = run(X, y, k=1, classifier="gnb")
    name, r = opened(cube, "data").gene.values[0], np.corrcoef(X[:, 0], X[:, 99])[0, 1]
    assert cube.gridrun.genes().loc[99, "stand_ins"].startswith(f"{name} ({r:.2f})")


def test_direction_is_taken_after_normalising_counts(run):
    random, y = np.random.default_rng(0), np.arange(40) % 2
    rates = np.full((40, 50), 200.0)
    rates[y == 1, 0] /= 3
    counts = random.poisson(rates * np.where(y == 1, 10, 1)[:, None]).astype(float)
    table = run(counts, y, preprocess="log_cpm", k=1, classifier="gnb").gridrun.genes()
    assert table.loc[0, "direction"] == "lower"


def test_stability_and_overlap_cover_the_selectors(cube):
    stability = cube.gridrun.stability(configuration=CHOSEN)
    assert list(stability.index) == ["random", "anova", "chi2"]
    assert abs(stability["random"]) < 0.1 < 0.5 < stability["anova"]
    assert cube.gridrun.overlap(configuration=CHOSEN).loc["anova", "random"] < 0.15


def test_rivals_are_adjusted_for_every_pair_but_not_for_the_control(run):
    data = planted(n_informative=1, shift=2.5)  # one gene, which laplacian cannot find unlabelled
    selectors = ["anova", "random", "laplacian", "none"]
    cube = run(data.X, data.y, selector=selectors, k=5, classifier="gnb")

    def p(first, second):
        return cube.gridrun.compare(CHOSEN | {"selector": first}, CHOSEN | {"selector": second}).p

    rivals = cube.gridrun.rivals(configuration=CHOSEN).set_index("selector")["p"]
    expected = holm([p("anova", "none"), p("anova", "laplacian"), p("none", "laplacian")])
    assert expected.min() < 1
    assert rivals[["none", "laplacian"]].tolist() == pytest.approx(expected[:2])
    assert rivals["random"] == pytest.approx(p("anova", "random"))


def test_on_equal_folds_the_test_is_that_of_their_balanced_accuracies(run, data):
    cube = run(*data, selector=["anova", "random"], k=5, classifier="gnb", folds=4, repeats=2)
    sides = CHOSEN, CHOSEN | {"selector": "random"}
    folds = [cube.balanced_accuracy.sel(side).values[0] for side in sides]
    assert cube.gridrun.compare(*sides) == pytest.approx(analysis.corrected_t_test(*folds, 1 / 3))


def test_ranking_across_data_sets_leaves_out_the_control(run):
    sets = {f"d{seed}": (d.X, d.y) for seed in range(3) for d in [planted(40, 100, seed=seed)]}
    cube = run(sets, selector=["random", "anova", "laplacian"], k=5, classifier="gnb")
    ranking = cube.gridrun.rank()
    assert ranking.mean_ranks.to_dict() == {"anova": 1, "laplacian": 2}
    assert ranking.record.loc["anova"].values.tolist() == [[3, 0, 0]]
    assert ranking[2:5] == cube.drop_sel(selector="random").gridrun.rank()[2:5]
    with pytest.raises(InputError, match="d0, d1, d2"):
        cube.gridrun.estimate()
    assert cube.gridrun.estimate("d1") == cube.sel(dataset="d1").gridrun.estimate()
