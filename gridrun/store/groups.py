"""Groups of labelled arrays, laid out in Zarr's format 2 as xarray expects.

numcodecs encodes the chunks. The zarr package reads them, but is not used to write: it spends
milliseconds on each array, which for a small grid is longer than all the rest of the run.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

CHUNK_VALUES = 2**21


class Tiles(NamedTuple):
    """An array too large to hold twice, as its chunks in row-major order."""

    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype
    tiles: Iterable[np.ndarray]


class Variable(NamedTuple):
    dims: tuple[str, ...]
    data: np.ndarray | Tiles
    attrs: Mapping[str, Any] = {}


class Group(NamedTuple):
    variables: Mapping[str, Variable]
    attrs: Mapping[str, Any]


def write_groups(folder: Path, groups: Iterable[tuple[str, Group]]) -> None:
    """Write groups, given by path and parents first, with consolidated metadata."""
    from gridrun.store.damage import write_checksums

    metadata: dict[str, Any] = {}

    def describe(path: Path, **documents: Mapping[str, Any]) -> None:
        for name, document in documents.items():
            metadata[(path / f".{name}").as_posix()] = document
            (folder / path / f".{name}").write_text(json.dumps(document))

    for path, (variables, attrs) in groups:
        (folder / path).mkdir(parents=True)
        describe(Path(path), zgroup={"zarr_format": 2}, zattrs=attrs)
        for name, (dims, data, notes) in variables.items():
            layout = _write_chunks(folder / path / name, _tiled(data))
            describe(Path(path, name), zarray=layout, zattrs={"_ARRAY_DIMENSIONS": dims, **notes})
        write_checksums(folder / path)
    consolidated = {"metadata": metadata, "zarr_consolidated_format": 1}
    (folder / ".zmetadata").write_text(json.dumps(consolidated))


def _write_chunks(folder: Path, array: Tiles) -> dict[str, Any]:
    """Returns the metadata that says how to read them."""
    from numcodecs import Blosc, VLenUTF8

    shape, chunks, dtype, tiles = array
    compressor, text = Blosc("lz4"), VLenUTF8() if dtype.kind == "O" else None
    folder.mkdir()
    for place, tile in zip(_places(shape, chunks), tiles, strict=True):
        if tile.shape != chunks:  # a chunk on the edge is stored at full size too
            tile = np.pad(tile, [(0, gap) for gap in np.subtract(chunks, tile.shape)])
        encoded = compressor.encode(text.encode(tile) if text else np.ascontiguousarray(tile))
        (folder / ".".join(map(str, place))).write_bytes(encoded)
    return {
        "zarr_format": 2,
        "shape": shape,
        "chunks": chunks,
        "dtype": dtype.str,
        "order": "C",
        # xarray reads a fill value as missing, which would turn integers into floats.
        "fill_value": "NaN" if dtype.kind == "f" else None,
        "filters": [text.get_config()] if text else None,
        "compressor": compressor.get_config(),
    }


def _tiled(data: np.ndarray | Tiles) -> Tiles:
    """Chunks of whole trailing axes, as far as they fit."""
    if isinstance(data, Tiles):
        return data
    chunks, room = tuple[int, ...](), CHUNK_VALUES
    for length in reversed(data.shape):
        chunks = (even_step(length, room), *chunks)
        room //= chunks[0]
    tiles = (
        data[*(slice(at * step, (at + 1) * step) for at, step in zip(place, chunks, strict=True))]
        for place in _places(data.shape, chunks)
    )
    return Tiles(data.shape, chunks, data.dtype, tiles)


def even_step(length: int, most: int) -> int:
    """The size of the fewest like pieces, of at most `most`, that cover `length`."""
    n_pieces = -(-length // max(most, 1))
    return -(-length // n_pieces)


def _places(shape: tuple[int, ...], chunks: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    return np.ndindex(*(-(-length // step) for length, step in zip(shape, chunks, strict=True)))
