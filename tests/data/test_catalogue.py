import hashlib
import lzma
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from gridrun.core.errors import InputError
from gridrun.core.options import instantiate, read_option
from gridrun.data.sources import catalogue
from gridrun.data.sources.downloads import Download
from tests.helpers import shared_file

ARFF = b"@relation r\n@attribute g real\n@attribute class {a,b}\n@data\n1,a\n2,b\n3,a\n"


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """An empty mirror on loopback and an empty cache. Gives the folder that is served."""
    served = tmp_path / "served"
    (served / "owner/repo/abc").mkdir(parents=True)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("GRIDRUN_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GRIDRUN_DATA", str(tmp_path))
    yield served / "owner/repo/abc"
    server.shutdown()
    server.server_close()


def add_toy(monkeypatch, sha256):
    entry = catalogue.Catalogued(
        [3, 1], [2, 1], [Download("owner/repo", "abc", "toy.arff", sha256)], ()
    )
    monkeypatch.setitem(catalogue.entries(), "toy", entry)


@pytest.mark.parametrize("name", catalogue.entries())
def test_each_option_loads_what_the_catalogue_describes(name, monkeypatch):
    if name != "khan":
        monkeypatch.setenv(
            "GRIDRUN_DATA", str(shared_file(f"data/benchmarks/{name}.csv.xz").parent)
        )
    dataset, entry = instantiate(read_option("dataset", name)), catalogue.entries()[name]
    assert dataset.name == name
    assert list(dataset.expression.shape) == entry.shape
    assert sorted(Counter(dataset.labels).values(), reverse=True) == entry.counts


def test_sets_read_on_threads_equal_pythons_floats(monkeypatch):
    names = ["colon", "breast_michiels", "srbct"]
    paths = [shared_file(f"data/benchmarks/{name}.csv.xz") for name in names]
    monkeypatch.setenv("GRIDRUN_DATA", str(paths[0].parent))
    with ThreadPoolExecutor(3) as pool:
        for path, dataset in zip(paths, pool.map(catalogue.load, names), strict=True):
            header, *rows = (
                x.split(",") for x in lzma.decompress(path.read_bytes()).decode().splitlines()
            )
            values = [[float(cell or "nan") for cell in row[:-1]] for row in rows]
            np.testing.assert_array_equal(dataset.expression, values)
            assert list(dataset.genes) == header[:-1]


@pytest.mark.parametrize("sha256", [hashlib.sha256(ARFF).hexdigest(), None])
def test_a_download_is_made_once(mirror, monkeypatch, sha256):
    add_toy(monkeypatch, sha256)
    (mirror / "toy.arff").write_bytes(ARFF)
    assert not catalogue.at_hand("toy")
    assert catalogue.load("toy").expression.tolist() == [[1], [2], [3]]
    (mirror / "toy.arff").unlink()
    assert catalogue.at_hand("toy")
    assert list(catalogue.load("toy").labels) == ["a", "b", "a"]


@pytest.mark.parametrize(("sha256", "message"), [("0" * 64, "wrong hash"), (None, "its shape is")])
def test_a_wrong_download_is_refused(mirror, monkeypatch, sha256, message):
    add_toy(monkeypatch, sha256)
    (mirror / "toy.arff").write_bytes(ARFF + b"4,b\n")
    with pytest.raises(InputError, match=message):
        catalogue.load("toy")


def test_a_failed_download_names_the_file_which_then_works_in_place(tmp_path):
    with pytest.raises(InputError, match=rf"Fetch http.*/SRBCT\.arff and put it.*{tmp_path.name}"):
        catalogue.load("srbct_binary")
    (tmp_path / "SRBCT.arff").symlink_to(shared_file("data/formats/arff/SRBCT.arff"))
    assert Counter(catalogue.load("srbct_binary").labels) == {"1": 29, "4": 25}
    assert Counter(catalogue.load("srbct", classes=[2, 3]).labels) == {"2": 11, "3": 18}
