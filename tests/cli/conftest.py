import pytest
import yaml

from gridrun.cli import run


@pytest.fixture
def config(folder, capsys):
    def config(*arguments):
        capsys.readouterr()
        assert run.main([*arguments, "--cfg", "job"]) == 0
        return yaml.safe_load(capsys.readouterr().out)

    return config
