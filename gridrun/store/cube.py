"""Writing and opening the cube."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import LocalStore

from gridrun.core.errors import InputError, command_on
from gridrun.store import migration, swap
from gridrun.store.damage import METADATA, CheckedGroup

FORMAT_VERSION = 2
CUBE = "cube.zarr"
_CODECS = (BloscCodec(cname="lz4"), Crc32cCodec())
# These attributes are stored as JSON text, as netCDF cannot hold nested values.
_NESTED = {"config", "versions", "data_hashes", "plugin_sources", "contents", "skipped", "failures"}
_NESTED |= {"notes", "cautions", "auto", "fields"}  # of a data set's group


class Tiles(NamedTuple):
    """An array too large to hold twice, as its chunks in row-major order."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    fill: np.generic
    tiles: Iterable[np.ndarray]


Values = xr.Variable | Tiles | np.ndarray  # a bare array is the labels of an axis


class Group(NamedTuple):
    path: str
    variables: Mapping[str, Values]
    attrs: Mapping[str, Any]


def encoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(value) if key in _NESTED else value for key, value in attrs.items()}


def decoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.loads(value) if key in _NESTED else value for key, value in attrs.items()}


def write_cube(output: Path, groups: Iterable[Group], wanted: Callable[[], bool]) -> None:
    """Write groups, parents first, as `output`'s cube, if it is still `wanted` then."""
    with swap.draft_of(output / CUBE) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # an extension of Zarr 3
        for group in groups:
            _write_group(LocalStore(draft / group.path), group)
        zarr.consolidate_metadata(LocalStore(draft))
        swap.replace(output / CUBE, draft, wanted)


def _write_group(store: LocalStore, group: Group) -> None:
    whole = {name: v for name, v in group.variables.items() if not isinstance(v, Tiles)}
    # Every chunk is written, so that a missing one means damage.
    with zarr.config.set({"array.write_empty_chunks": True}):
        xr.Dataset(whole, attrs=encoded(group.attrs)).to_zarr(
            store,
            zarr_format=3,
            consolidated=False,
            encoding={name: {"compressors": _CODECS} for name in whole},
            write_empty_chunks=True,
        )
        for name, large in group.variables.items():
            if isinstance(large, Tiles):
                array = zarr.create_array(
                    store,
                    name=name,
                    shape=large.shape,
                    chunks=large.chunks,
                    dtype=large.fill.dtype,
                    fill_value=large.fill,
                    compressors=_CODECS,
                    dimension_names=large.dims,
                )
                for place, tile in zip(np.ndindex(array.cdata_shape), large.tiles, strict=True):
                    array.blocks[place] = tile
    zarr.consolidate_metadata(store)  # so that it can be opened without the other groups


def has_cube(output: Path) -> bool:
    """Whether there is a cube, once any that was left between two renames is back in place."""
    if not (output / CUBE).exists() and swap.is_held(output / CUBE):
        swap.end_swaps(output / CUBE)
    return (output / CUBE).exists()


def output_of(path: str | Path) -> Path:
    """The output folder, given either it or the cube in it."""
    return Path(path).parent if Path(path).name == CUBE else Path(path)


def read_attrs(output: Path) -> dict[str, Any]:
    """The attributes of the cube in `output`, once sure that this version can read it."""
    if (output / METADATA).exists() or (output / ".zattrs").exists():
        raise InputError(f"gridrun knows a cube only as {CUBE}: move {output} to FOLDER/{CUBE}.")
    if not has_cube(output):
        hint = f" If a run there is unfinished, see `{command_on('status', output)}`."
        raise InputError(f"There is no {output / CUBE}.{hint if output.is_dir() else ''}")
    try:
        if (old := output / CUBE / ".zattrs").exists():
            return migration.root_attrs(json.loads(old.read_bytes()))
        attrs = json.loads((output / CUBE / METADATA).read_bytes())["attributes"]
        version = attrs["format_version"]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{output / CUBE} is damaged, or is not a gridrun cube.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{output / CUBE} has format {version}: upgrade gridrun to use it.")
    return decoded(attrs)


def open_cube(output: Path, dataset: str | None = None) -> xr.Dataset:
    """The cube in `output`, or one data set's group, with decoded attributes and lazy values."""
    path = (output / CUBE).absolute()
    attrs = read_attrs(output) if dataset is None else None
    store = CheckedGroup(path, "" if dataset is None else f"datasets/{dataset}")
    zarr_format = 2 if store.is_format_1 else 3
    cube = xr.open_zarr(store, chunks=None, consolidated=True, zarr_format=zarr_format)
    if store.is_format_1:
        cube.attrs = attrs or migration.group_attrs(cube.attrs)
    else:
        cube.attrs = decoded(cube.attrs)
    cube.encoding["source"] = str(path)
    return cube


def check_cube(output: Path) -> None:
    """Refuse a cube in which any chunk is missing or has the wrong length."""
    for dataset in open_cube(output)["dataset"].values:
        CheckedGroup(output / CUBE, f"datasets/{dataset}")
