import subprocess
import sys
import zipfile

from tests.cubes import DONE, opened
from tests.helpers import ROOT


def test_the_wheel_carries_its_options_and_data(folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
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
