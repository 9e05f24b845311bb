"""Writing and opening the cube."""

import json
import shutil
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridrun.core.errors import InputError
from gridrun.store.groups import Group, Variable, write_groups

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
CUBE = "cube.zarr"


def write_cube(output: Path, groups: Iterable[tuple[str, Group]]) -> None:
    """Write groups, by path and parents first, as `output`'s cube. An older one goes only last."""
    cube = output / CUBE
    draft, old = (output / f".{CUBE}.{uuid.uuid4().hex}" for _ in range(2))
    try:
        write_groups(draft, groups)
        if cube.exists():
            cube.rename(old)
        draft.rename(cube)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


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


def as_written(output: Path, variables: Mapping[str, Variable]) -> "xr.Dataset":
    """The cube in `output`, from the values that were just written there."""
    import xarray as xr

    cube = xr.Dataset({name: tuple(parts) for name, parts in variables.items()})
    cube.attrs, cube.encoding = read_attrs(output), {"source": str((output / CUBE).absolute())}
    return cube
