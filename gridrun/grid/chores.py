"""Chores: work for the cluster other than cells, such as a tile of the cube or a chapter."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_BYTES_SENT = 50e6  # work on a larger table is better done where the table is
_BATCHES_EACH = 4
_LONG_ENOUGH = 1.0  # seconds, to dwarf the cost of scheduling


class Chore(NamedTuple):
    """Doing it twice does no harm. It raises on a worker that cannot see its files."""

    call: Callable[[], Any]
    seconds: float  # a rough estimate
    then: Callable[[Any], None] = lambda _: None  # takes the result, in the driver
    threads: int = 1  # of one process, that such chores can keep busy despite the GIL


class Crew(Protocol):
    n_workers: int

    def do(self, chores: Sequence[Chore]) -> None:
        """Do the chores. Those that a worker cannot do are done in this process."""


def merged(chores: Sequence[Chore], n_workers: int) -> list[Chore]:
    """Fewer and longer chores, as long as every worker gets several."""
    longest = max((chore.seconds for chore in chores), default=1)
    step = max(1, min(len(chores) // (_BATCHES_EACH * n_workers), int(_LONG_ENOUGH / longest)))
    batches = (chores[start : start + step] for start in range(0, len(chores), step))
    return [
        Chore(
            partial(_call_each, [chore.call for chore in batch]),
            sum(chore.seconds for chore in batch),
            partial(_pass_each, batch),
            batch[0].threads,
        )
        for batch in batches
    ]


def _call_each(calls: Sequence[Callable[[], Any]]) -> list[Any]:
    return [call() for call in calls]


def _pass_each(chores: Sequence[Chore], results: Sequence[Any]) -> None:
    for chore, result in zip(chores, results, strict=True):
        chore.then(result)


def in_batches(
    crew: Crew,
    items: Sequence[Item],
    work: Callable[[Sequence[Item]], Callable[[], Result]],
    seconds: float,
) -> list[Result]:
    """The results of the `work` for each batch of items, in order. One item takes `seconds`."""
    step, found = -(-len(items) // (_BATCHES_EACH * crew.n_workers)), dict[int, Result]()
    batches = {start: items[start : start + step] for start in range(0, len(items), step)}
    crew.do(
        [
            Chore(work(batch), seconds * len(batch), partial(found.__setitem__, start))
            for start, batch in batches.items()
        ]
    )
    return [found[start] for start in batches]
