"""Writing and opening the cube."""

import json
import shutil
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import LocalStore

from gridrun.core.errors import InputError, command_on
from gridrun.store import migration, swap
from gridrun.store.cells import Status
from gridrun.store.damage import METADATA, CheckedGroup

FORMAT_VERSION = 2
CUBE = "cube.zarr"
_CODECS = (BloscCodec(cname="lz4"), Crc32cCodec())
# These attributes are stored as JSON text, as netCDF cannot hold nested values.
_NESTED = {"config", "versions", "data_hashes", "plugin_sources", "contents", "skipped", "failures"}
_NESTED |= {"notes", "cautions", "auto", "fields"}  # of a data set's group
_UNFINISHED = ".unfinished"  # in a draft, the groups that are being written
_SETTINGS = threading.Lock()  # Zarr's settings and the warning filters belong to the whole process

Region = Mapping[str, slice]  # by dimension, with "size" for `k` or `ratio`; others are taken whole


class Tiled(NamedTuple):
    """An array whose values come later, by `write_region`."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    fill: np.generic
    attrs: dict[str, Any] | None = None


Values = xr.Variable | Tiled | np.ndarray  # a bare array is the labels of an axis


class Group(NamedTuple):
    path: str
    variables: Mapping[str, Values]
    attrs: Mapping[str, Any]


def encoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.dumps(value) if key in _NESTED else value for key, value in attrs.items()}


def decoded(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: json.loads(value) if key in _NESTED else value for key, value in attrs.items()}


@contextmanager
def drafting(output: Path, root: Group, wanted: Callable[[], bool]) -> Iterator[Path]:
    """A draft for workers to fill. It then becomes `output`'s cube, if it is still `wanted`."""
    with swap.draft_of(output.absolute() / CUBE) as draft:
        _create(draft, root)
        zarr.create_group(LocalStore(draft / "datasets"))
        (draft / _UNFINISHED).mkdir()
        yield draft
        shutil.rmtree(draft / _UNFINISHED)
        _consolidate(draft)
        swap.replace(output.absolute() / CUBE, draft, wanted)


def write_group(draft: Path, group: Group) -> None:
    """Add a group in one step, so that a worker that does it again cannot undo later work."""
    (own := draft / _UNFINISHED / uuid.uuid4().hex).mkdir()
    _create(own, group)
    _consolidate(own)  # so that it can be opened without the other groups
    if not (draft / group.path).exists():
        own.rename(draft / group.path)


def write_region(draft: Path, group: str, region: Region, values: Mapping[str, np.ndarray]) -> None:
    """Write whole chunks of `Tiled` arrays. Axes may come merged, or left out where they are 1."""
    for name, tile in values.items():
        (path := draft / group / name).stat()  # or Zarr would make the folder on the wrong disk
        array = zarr.open_array(LocalStore(path), mode="r+", zarr_format=3)
        dims: Any = array.metadata.to_dict()["dimension_names"]
        at = tuple(region.get("size" if d in ("k", "ratio") else d, slice(None)) for d in dims)
        shape = [len(range(length)[span]) for length, span in zip(array.shape, at, strict=True)]
        array.with_config({"write_empty_chunks": True})[at] = tile.reshape(shape)


def _create(folder: Path, group: Group) -> None:
    store = LocalStore(folder)
    whole = {name: v for name, v in group.variables.items() if not isinstance(v, Tiled)}
    # Every chunk is written, so that a missing one means damage.
    with _SETTINGS, zarr.config.set({"array.write_empty_chunks": True}):
        xr.Dataset(whole, attrs=encoded(group.attrs)).to_zarr(
            store,
            zarr_format=3,
            consolidated=False,
            encoding={name: {"compressors": _CODECS} for name in whole},
            write_empty_chunks=True,
        )
    for name, large in group.variables.items():
        if isinstance(large, Tiled):
            zarr.create_array(
                store,
                name=name,
                shape=large.shape,
                chunks=large.chunks,
                dtype=large.fill.dtype,
                fill_value=large.fill,
                compressors=_CODECS,
                dimension_names=large.dims,
                attributes=large.attrs,
            )


def _consolidate(folder: Path) -> None:
    with _SETTINGS, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # an extension of Zarr 3
        zarr.consolidate_metadata(LocalStore(folder), zarr_format=3)


def spans(variable: xr.DataArray, dim: str, most: int = 2**22) -> list[slice]:
    """Stretches of a stored variable along `dim`: whole chunks, of about `most` values in all."""
    length = variable.sizes[dim]
    chunk = variable.encoding["preferred_chunks"][dim]
    step = chunk * max(1, most * length // (chunk * max(variable.size, 1)))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def count_cells(status: xr.DataArray) -> Counter[Status]:
    """The cells by their status, read a few chunks at a time."""
    counts = Counter[Status]()
    for rows in spans(status, "dataset"):
        for folds in spans(status.isel(dataset=rows), "fold"):
            values = status.isel(dataset=rows, fold=folds).values
            counts.update({kind: int(np.count_nonzero(values == kind)) for kind in Status})
    return counts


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
