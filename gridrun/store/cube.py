"""Writing and opening the cube."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridrun.core.errors import InputError
from gridrun.store import swap
from gridrun.store.groups import Group, write_groups

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
CUBE = "cube.zarr"


def write_cube(
    output: Path, groups: Iterable[tuple[str, Group]], wanted: Callable[[], bool]
) -> None:
    """Write groups, by path and parents first, as `output`'s cube, if it is still `wanted` then."""
    with swap.draft_of(output / CUBE) as draft:
        write_groups(draft, groups)
        swap.replace(output / CUBE, draft, wanted)


def has_cube(output: Path) -> bool:
    """Whether there is a cube, once any that was left between two renames is back in place."""
    if not (output / CUBE).exists():
        swap.end_swaps(output / CUBE)
    return (output / CUBE).exists()


def output_of(path: str | Path) -> Path:
    """The output folder, given either it or the cube in it."""
    return Path(path).parent if Path(path).name == CUBE else Path(path)


def read_attrs(output: Path) -> dict[str, Any]:
    """The attributes of the cube in `output`, once sure that this version can read it."""
    if (output / ".zattrs").exists():
        raise InputError(f"gridrun knows a cube only as {CUBE}: move {output} to FOLDER/{CUBE}.")
    if not has_cube(output):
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
        raise InputError(f"{output / CUBE} is damaged, or is not a gridrun cube.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{output / CUBE} has format {version}: upgrade gridrun to use it.")
    return attrs


def open_cube(output: Path, dataset: str | None = None) -> "xr.Dataset":
    """The cube in `output` or, given its name, one data set's group. Values load on first use."""
    import xarray as xr

    from gridrun.store.damage import CheckedGroup

    read_attrs(output)
    path = (output / CUBE).absolute()
    store = CheckedGroup(path, "" if dataset is None else f"datasets/{dataset}")
    cube = xr.open_zarr(store, chunks=None, consolidated=True, zarr_format=2)
    cube.encoding["source"] = str(path)
    return cube


def check_cube(output: Path) -> None:
    """Refuse a cube in which any chunk is missing or has the wrong length."""
    from gridrun.store.damage import CheckedGroup

    for dataset in open_cube(output)["dataset"].values:
        CheckedGroup(output / CUBE, f"datasets/{dataset}")
