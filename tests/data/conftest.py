import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, exactly as given, to a file in a fresh folder."""

    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write
