import subprocess
import sys
import zipfile

from tests.cubes import DONE, opened
from tests.helpers import ROOT


def files_in(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in files if "__pycache__" not in path.parts}


def test_the_wheel_carries_its_options_and_data(folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    for source, packed in {"gridrun": "site/gridrun", "conf": "site/gridrun/conf"}.items():
        assert files_in(ROOT / source) <= files_in(folder / packed)
    script = (
        "import sys; sys.path.insert(0, 'site'); import gridrun.core.options, gridrun.cli.main;"
        "print(gridrun.core.options.CONF); gridrun.cli.main.main()"
    )
    arguments = ["classifier=gnb", "output=out"]
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "site/gridrun/conf" in result.stdout
    assert (opened("out").status == DONE).all()
    assert (folder / "out/report.html").exists()
