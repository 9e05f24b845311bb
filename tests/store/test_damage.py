import shutil
import tarfile
from pathlib import Path

import pytest

from gridrun.analysis import estimate
from gridrun.cli import panel, report, status
from gridrun.core.errors import InputError
from gridrun.store.cube import open_cube
from tests.helpers import ROOT, planted

DAMAGE = {
    "missing": Path.unlink,
    "empty": lambda chunk: chunk.write_bytes(b""),
    "cut": lambda chunk: chunk.write_bytes(chunk.read_bytes()[:-1]),
    "no array": lambda chunk: shutil.rmtree(chunk.parent),
}


def first_chunk(array):
    return min(path for path in array.rglob("0*") if path.is_file())


@pytest.fixture(params=["released", "new"])
def cube(request, run):
    if request.param == "new":
        run({"planted": (planted().X, planted().y)}, k=4, output="out")
    else:
        with tarfile.open(ROOT / "tests/store/released/cube-1.tar.gz") as archive:
            archive.extractall("out", filter="data")
    return Path("out/cube.zarr")


def test_any_lost_or_cut_chunk_stops_every_reader(cube):
    shutil.copytree(cube, "whole")
    readers = [lambda c=c: c.main(["out"]) for c in (report, panel, status)]
    for array in ("status", "selector", "datasets/planted/predicted", "datasets/planted/gene"):
        for damage in DAMAGE.values():
            damage(first_chunk(cube / array))
            for read in [*readers, lambda: estimate("out")]:
                with pytest.raises(InputError, match=f"{array}/(c/)?0.* is missing, damaged"):
                    read()
            shutil.copytree("whole", cube, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("name", "successor"), [(".zmetadata", "datasets/planted/zarr.json"), (".zattrs", "zarr.json")]
)
def test_cut_metadata(cube, name, successor):
    DAMAGE["cut"](cube / (name if (cube / name).exists() else successor))
    with pytest.raises(InputError, match="damaged"):
        estimate("out")


def test_a_chunk_that_cannot_be_decoded(cube):
    chunk = first_chunk(cube / "datasets/planted/expression")
    chunk.write_bytes(bytes(12) + chunk.read_bytes()[12:])
    with pytest.raises(InputError, match="damaged"):
        panel.main(["out"])


def test_one_changed_bit_or_a_chunk_lost_after_opening(run):
    run({"d": (planted().X, planted().y)}, k=4, output="out")
    group, chunk = open_cube(Path("out"), "d"), Path("out/cube.zarr/datasets/d/expression/c/0/0")
    content = bytearray(chunk.read_bytes())
    content[len(content) // 2] ^= 1
    for damage in (lambda: chunk.write_bytes(content), chunk.unlink):
        damage()
        with pytest.raises(InputError, match="damaged"):
            group.expression.compute()


def test_running_again_mends_a_cube(run):
    run(k=4, output="out")
    before = estimate("out")
    first_chunk(Path("out/cube.zarr/status")).unlink()
    run(k=4, output="out")
    assert estimate("out") == before
