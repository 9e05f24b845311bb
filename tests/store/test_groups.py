"""What is written without the zarr package is what that package would write, and reads back."""

import json

import numpy as np
import pytest
import zarr
from numcodecs import Blosc

from gridrun.store.groups import Group, Variable, write_groups

VALUES = {
    "floats": np.r_[np.nan, 0, np.arange(103) / 7].reshape(7, 3, 5),
    "strided": np.arange(70, dtype=np.float32).reshape(7, 10).T,
    "small integers": np.arange(-1, 22, dtype=np.int8),
    "flags": np.arange(23) % 3 == 0,
    "names": np.array(["", "007", "é", "x" * 500, *"abcdefghijklmnopqrs"], object),
}


@pytest.mark.parametrize("chunk_values", [1, 4, 20, 1000])
@pytest.mark.parametrize("name", VALUES)
def test_against_zarr(tmp_path, monkeypatch, name, chunk_values):
    monkeypatch.setattr("gridrun.store.groups.CHUNK_VALUES", chunk_values)
    values = VALUES[name]
    inner = Group({name: Variable(tuple("abc")[: values.ndim], values, {"unit": "m"})}, {"n": 1})
    write_groups(tmp_path / "ours", [("", Group({}, {})), ("inner", inner)])

    for consolidated in (True, False):
        group = zarr.open_group(tmp_path / "ours", mode="r", use_consolidated=consolidated)["inner"]
        np.testing.assert_array_equal(group[name][...].astype(values.dtype), values)
        assert (group.attrs["n"], group[name].attrs["unit"]) == (1, "m")
    assert np.prod(group[name].chunks) <= chunk_values

    zarr.create_array(
        tmp_path / "theirs",
        shape=values.shape,
        chunks=group[name].chunks,
        dtype=str if name == "names" else values.dtype,
        fill_value=np.nan if values.dtype.kind == "f" else None,
        compressors=Blosc("lz4"),
        zarr_format=2,
    )
    ours, theirs = (
        json.loads((tmp_path / folder / ".zarray").read_text())
        for folder in (f"ours/inner/{name}", "theirs")
    )
    assert ours | {"dimension_separator": "."} == theirs
