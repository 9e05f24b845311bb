import pytest

from tests.cluster.tools import GATED_SELECTOR


@pytest.fixture
def command(command, monkeypatch):
    """The real command. A failed test leaves none waiting at a gate."""
    start, started = command.start, []

    def remembered(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(command, "start", remembered)
    yield command
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def gated(small_csv, plugin):
    """The arguments of a grid of ten folds and 20 cells, whose selector waits for a file."""

    def arguments(**parameters):
        selector = plugin("selector", "gated", GATED_SELECTOR, "score", **parameters)
        return [*small_csv, *selector, "k=3,5", "classifier=gnb", "cv.repeats=2", "report=false"]

    return arguments
