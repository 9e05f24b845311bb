"""Writing and opening the cube: Zarr format 2, laid out as xarray expects."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridrun.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
CUBE = "cube.zarr"
CHUNK_VALUES = 2**21


class Tiles(NamedTuple):
    """An array too large to hold twice, given in pieces of whole chunks."""

    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype
    tiles: Iterable[tuple[tuple[int | slice, ...], np.ndarray]]


class Variable(NamedTuple):
    dims: tuple[str, ...]
    data: np.ndarray | Tiles
    attrs: Mapping[str, Any] = {}


class Group(NamedTuple):
    variables: Mapping[str, Variable]
    attrs: Mapping[str, Any]


def write_cube(output: Path, groups: Iterable[tuple[str, Group]]) -> Path:
    """Write groups, by path and parents first, as `output`'s cube. An older one goes only last."""
    import zarr

    cube = output / CUBE
    draft, old = (output / f".{CUBE}.{uuid.uuid4().hex}" for _ in range(2))
    # Zarr encodes into memory, as its own file store spends milliseconds on every small file.
    files: dict[str, Any] = {}
    store = zarr.storage.MemoryStore(files)

    def flush(metadata: bool = False) -> None:
        for key in [key for key in files if metadata or not Path(key).name.startswith(".")]:
            (draft / key).parent.mkdir(parents=True, exist_ok=True)
            (draft / key).write_bytes(files.pop(key).as_numpy_array().data)

    try:
        for path, (variables, attrs) in groups:
            group = zarr.create_group(store, path=path, zarr_format=2, attributes=dict(attrs))
            for name, variable in variables.items():
                _write(group, name, variable, flush)
        zarr.consolidate_metadata(store, zarr_format=2)
        flush(metadata=True)
        if cube.exists():
            cube.rename(old)
        draft.rename(cube)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return cube


def _write(group: Any, name: str, variable: Variable, flush: Callable[[], None]) -> None:
    from numcodecs import Blosc

    dims, data, attrs = variable
    shape, chunks, dtype, tiles = data if isinstance(data, Tiles) else _as_tiles(data)
    array = group.create_array(
        name,
        shape=shape,
        dtype=str if dtype.kind == "O" else dtype,
        chunks=chunks,
        # xarray reads a fill value as missing, which would turn integers into floats.
        fill_value=np.nan if dtype.kind == "f" else None,
        compressors=Blosc("lz4"),
        attributes={"_ARRAY_DIMENSIONS": dims, **attrs},
        config={"write_empty_chunks": True},
    )
    for index, tile in tiles:
        array[index] = tile
        flush()


def _as_tiles(data: np.ndarray) -> Tiles:
    chunks = _chunks(data.shape)
    stripes = (slice(start, start + chunks[0]) for start in range(0, len(data), chunks[0]))
    return Tiles(data.shape, chunks, data.dtype, (((rows,), data[rows]) for rows in stripes))


def _chunks(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Whole trailing axes, as far as they fit in a chunk."""
    chunks, room = [], CHUNK_VALUES
    for length in reversed(shape):
        chunks.append(max(1, min(length, room)))
        room //= chunks[-1]
    return tuple(reversed(chunks))


def output_of(path: str | Path) -> Path:
    """The output folder, given either it or the cube in it."""
    return Path(path).parent if Path(path).name == CUBE else Path(path)


def read_attrs(output: Path) -> dict[str, Any]:
    """The attributes of the cube in `output`, once sure that this version can read it."""
    if (output / ".zattrs").exists():
        raise InputError(f"gridrun knows a cube only as {CUBE}: move {output} to FOLDER/{CUBE}.")
    if not (output / CUBE).exists():
        hint = (
            f" If a run there is unfinished, see `gridrun status {output}`."
            if output.is_dir()
            else ""
        )
        raise InputError(f"There is no {output / CUBE}.{hint}")
    try:
        attrs = json.loads((output / CUBE / ".zattrs").read_bytes())
        version = attrs["format_version"]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{output / CUBE} is not a gridrun cube.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{output / CUBE} has format {version}: upgrade gridrun to use it.")
    return attrs


def open_cube(output: Path, dataset: str | None = None) -> "xr.Dataset":
    """The cube in `output` or, given its name, one data set's group. Values load on first use."""
    import xarray as xr

    read_attrs(output)
    group = None if dataset is None else f"datasets/{dataset}"
    if group and not (output / CUBE / group).is_dir():
        raise InputError(f"{output / CUBE} lacks {group}. Was it copied whole?")
    return xr.open_zarr((output / CUBE).absolute(), group=group, chunks=None)
