import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from sklearn.feature_selection import f_classif

from gridrun.analysis import estimate
from gridrun.core.errors import InputError
from gridrun.store.cube import open_cube
from tests.cubes import DONE, SKIPPED, assert_same_results, opened
from tests.helpers import planted


def test_a_copied_cube_opens_in_plain_xarray_without_a_warning(run):
    shutil.copytree(run(selector=["anova", "none"]).encoding["output"], "copy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        cube = xr.open_zarr("copy/cube.zarr").load()
        tree = xr.open_datatree("copy/cube.zarr", engine="zarr").load()
    assert cube.accuracy.dims == ("dataset", "selector", "ratio", "classifier", "fold")
    assert cube.accuracy.notnull().all()
    assert (cube.error == 0).any()
    assert cube.n_genes.dtype.kind == cube.status.dtype.kind == "i"
    assert json.loads(cube.attrs["config"])["classifier"]["knn"]["n_neighbors"] == 5
    assert {"format_version", "versions", "data_hashes"} <= cube.attrs.keys()
    assert list(tree["datasets"]) == list(cube.dataset.values)


@pytest.mark.parametrize("cv", [{"repeats": 2}, {"option": "holdout", "repeats": 3}])
def test_the_group_explains_every_cell(run, cv, monkeypatch):
    monkeypatch.setattr("gridrun.grid.tiles.TILE_BYTES", 700)
    data = planted(41, 30, n_classes=3, shift=1.0)
    cube = run({"d": (data.X, data.y)}, k=[7, 2], cv=cv, preprocess=["minmax", "zscore"])
    group = opened(cube, "d")
    assert cube.accuracy.dims[:3] == ("dataset", "preprocess", "selector")
    assert (group.predicted == -1).all(group.predicted.dims[:4]).equals(group.test_fold == -1)
    hit = group.predicted == group.label.astype(int)
    for fold in cube.fold.values:
        tested = group.test_fold == fold
        accuracy = hit.where(tested).mean(["repeat", "sample"])
        np.testing.assert_allclose(accuracy, cube.accuracy[0].sel(fold=fold))
        train = ~tested.values[tested.any("sample").argmax("repeat")]
        best = np.argsort(-f_classif(data.X[train], data.y[train])[0])
        selected = group.selected.sel(fold=fold, preprocess="zscore", selector="anova")
        assert selected.values.tolist() == [list(best[:7]), [*best[:2], *[-1] * 5]]


def test_the_cube_returned_is_the_cube_stored(run):
    cube = run(selector=["anova", "none"], k=[3, 1000], preprocess=["minmax", "zscore"])
    xr.testing.assert_identical(cube, xr.open_zarr(cube.encoding["source"]).load())


def test_the_cube_and_its_groups_save_again(run):
    data = planted()
    cube = run({"d": (data.X, data.y)}, k=[3, 1000], group=np.arange(len(data.y)) // 2)
    path = cube.encoding["source"]
    for n, part in enumerate([cube, xr.open_zarr(path), xr.open_zarr(path, group="datasets/d")]):
        part.to_zarr(f"{n}.zarr", consolidated=False)
        part.to_netcdf(f"{n}.nc")
        xr.testing.assert_identical(xr.open_zarr(f"{n}.zarr", consolidated=False), part)
        xr.testing.assert_equal(saved := xr.load_dataset(f"{n}.nc"), part)
        assert saved.attrs == part.attrs
    assert part.attrs["outcome"] == "classes"
    assert {"group", "cohort", "covariates"} & set(part) == {"group"}


def test_format_2_names_no_module_and_its_slices_can_be_analysed(run):
    cube = run(k=[3, 5])
    assert cube.attrs["format_version"] == 2
    assert "gridrun." not in str(cube.attrs)
    assert estimate(cube.sel(k=[3])) == estimate(run(k=3))


def test_a_group_opens_without_the_metadata_of_the_others(run):
    run({"d": (planted().X, planted().y)}, k=3, output="out")
    Path("out/cube.zarr/zarr.json").write_text("")
    assert open_cube(Path("out"), "d").attrs["cautions"] == []


def test_auto_replaces_only_the_steps_that_it_stands_for(run):
    for steps in ("minmax", "zscore"):
        run(k=3, preprocess=steps, output=steps)
    assert "auto" in run(k=3, preprocess="auto", output="minmax").attrs["config"]
    with pytest.raises(InputError, match="preprocess zscore"):
        run(k=3, preprocess="auto", output="zscore")


def test_data_sets_with_different_numbers_of_folds(run):
    small, large = planted(10, 20), planted(14, 20)
    cube = run({"small": (small.X, small.y), "large": (large.X, large.y)}, cv="loo", k=3)
    assert (cube.status.sel(dataset="small", fold=slice(10, None)) == SKIPPED).all()
    assert int((cube.status == DONE).sum()) == 24 * 4
    assert (opened(cube, "small").selected >= 0).all("rank").sum() == 10


def test_a_cube_is_replaced_by_a_grid_that_contains_it(run):
    run(output="out", k=[3], classifier="knn")
    wider = {"k": [5, 3], "selector": ["chi2", "anova"], "repeats": 2}
    assert_same_results(run(output="out", **wider), run(cache="other", **wider))
    assert [path.name for path in Path("out").iterdir()] == ["cube.zarr"]


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ({"k": 3}, "k 5"),
        ({"k": None}, "k 3"),
        ({"selector": "chi2"}, "selector anova"),
        ({"classifier": {"option": "knn", "n_neighbors": 1}}, "knn, with other parameters"),
        ({"preprocess": "none"}, "preprocess auto"),
        ({"seed": 1}, "the folds"),
        ({"repeats": 1}, "the folds"),
        ({"dataset": planted().X, "y": planted().y}, "with other data"),
    ],
)
def test_any_other_grid_is_refused(run, change, lost):
    grid = {"k": [3, 5], "classifier": "knn", "repeats": 2, "output": "out"}
    before = run(**grid)
    with pytest.raises(InputError, match=lost):
        run(**grid | change)
    xr.testing.assert_equal(before, opened("out"))


def test_someone_elses_folder_is_not_replaced(run):
    Path("out/cube.zarr").mkdir(parents=True)
    with pytest.raises(InputError, match="not a gridrun cube"):
        run(output="out")
