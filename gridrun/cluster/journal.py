"""The journal: what a run is computing and where, kept in its output folder while it is unfinished.

Each attempt has a folder under `runs/`, and each file there has one writer, so no lock is needed.
"""

import json
import os
import pickle
import shutil
import socket
import sys
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import cloudpickle
import psutil

from gridrun.core import options
from gridrun.core.errors import InputError
from gridrun.data.dataset import Dataset
from gridrun.grid.output import grid_id
from gridrun.grid.plan import Failed, Plan
from gridrun.grid.sealed import Sealed
from gridrun.store.cache import Cache
from gridrun.store.cells import Status
from gridrun.store.ledger import Ledger
from gridrun.store.swap import whole

RUNS = "runs"
_MOST_COPIED = 10e6  # bytes of in-memory data that a run keeps in case it is killed


@dataclass(frozen=True)
class Journal:
    folder: Path

    @classmethod
    def begin(cls, output: Path, plan: Plan, command: str | None) -> Self:
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"
        journal = cls(output.absolute() / RUNS / name)
        journal.state.mkdir(parents=True)
        header = {
            "command": command,
            "host": socket.gethostname(),
            "pid": os.getpid(),
            "job": os.environ.get("SLURM_JOB_ID"),
            "started": psutil.Process().create_time(),
            "cwd": str(Path.cwd()),
            "path": [str(Path(entry).absolute()) for entry in sys.path],
            "conf": list(map(str, options.SEARCH_PATH)),
            "cache": str(plan.cache.folder.absolute()),
            "n_cells": plan.n_cells,
            "layout": plan.layout(),
            "grid_id": grid_id(plan),
        }
        if plan.request:
            held = [item.value for item in plan.request.dataset if isinstance(item.value, Dataset)]
            if sum(dataset.expression.nbytes for dataset in held) <= _MOST_COPIED:
                with suppress(TypeError, pickle.PicklingError):  # a local run can do without
                    (journal.state / "request.pickle").write_bytes(cloudpickle.dumps(plan.request))
        with whole(journal.state / "run.json", durable=False) as file:
            file.write(json.dumps(header).encode())
        return journal

    @classmethod
    def all(cls, output: Path) -> list[Self]:
        """The attempts at `output`, oldest first."""
        return [cls(folder) for folder in sorted((output.absolute() / RUNS).glob("*-*-*-????"))]

    @property
    def output(self) -> Path:
        return self.folder.parents[1]

    @property
    def state(self) -> Path:
        """The folder for all that is of no use once the run is complete. Logs go beside it."""
        return self.folder / "state"

    @property
    def unfinished(self) -> bool:
        return (self.state / "run.json").exists()

    @property
    def detached(self) -> bool:
        """Whether the run went to a job array, and so has no driver."""
        return (self.state / "plan.pickle").exists()

    def header(self) -> dict[str, Any]:
        return json.loads((self.state / "run.json").read_bytes())

    def driver_alive(self) -> bool | None:
        """Whether the process that began the run is still at it; None if on another machine."""
        header = self.header()
        if (self.state / "left").exists():
            return False
        if header["host"] != socket.gethostname():
            return None
        with suppress(psutil.Error):
            driver = psutil.Process(header["pid"])
            same = abs(driver.create_time() - header["started"]) < 2
            return same and driver.status() != psutil.STATUS_ZOMBIE
        return False

    def close(self) -> None:
        """Record that the driver is done with this run, as its process may live on."""
        with suppress(OSError):  # the run is complete, and has no state
            (self.state / "left").touch()

    def add_job(self, job: str) -> None:
        _append(self.folder / "jobs.txt", job)

    def jobs(self) -> list[str]:
        """The ids of the SLURM jobs that the run submitted."""
        listing = self.folder / "jobs.txt"
        return listing.read_text().split() if listing.exists() else []

    def working_jobs(self) -> list[str]:
        """Those jobs, and the driver's own if it is the only sign of a driver on another node."""
        remote = self.unfinished and not self.detached and self.driver_alive() is None
        own = remote and self.header().get("job")
        return [own, *self.jobs()] if own else self.jobs()

    def note(self, failed: list[Failed], writer: str = "driver", task: int | None = None) -> None:
        """Record that a task is over, with its failures, which the cache does not keep."""
        _append(self.state / f"{writer}.jsonl", json.dumps({"task": task, "failed": failed}))

    def notes(self, writer: str = "*") -> Iterator[dict[str, Any]]:
        for path in sorted(self.state.glob(f"{writer}.jsonl")):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError):  # cut short by a kill
                    yield json.loads(line)

    def failures(self) -> list[Failed]:
        """Those of the grid itself. An array also computes the blocks of its controls."""
        every, n_blocks = (note["failed"] for note in self.notes()), len(self.header()["layout"])
        return [Failed(*failed) for some in every for failed in some if failed[0] < n_blocks]

    def tally(self) -> tuple[Counter[Status], Counter[str]]:
        """The cells by status, and the failed ones by reason. This needs neither data nor code."""
        header, failures = self.header(), self.failures()
        cache, cells, reasons = Path(header["cache"]), Counter[Status](), Counter[str]()
        ledgers = [Ledger.of(cache / block["key"], block) for block in header["layout"]]
        for ledger in ledgers:
            ledger.restore()
        for block, fold, selections, classifiers, culprit, why in failures:
            reasons[f"{culprit}: {why}"] += ledgers[block].fail(fold, selections, classifiers)
        for kind in (Status.DONE, Status.FAILED, Status.PENDING):
            cells[kind] = sum(ledger.count(kind) for ledger in ledgers)
        cells[Status.SKIPPED] = header["n_cells"] - cells.total()
        return cells, +reasons

    def store(self, name: str, value: Any) -> None:
        with whole(self.state / f"{name}.pickle") as file:
            cloudpickle.dump(value, file)

    def fetch(self, name: str) -> Any:
        path = self.state / f"{name}.pickle"
        if path.stat().st_uid != os.getuid():
            raise InputError(
                f"{path} belongs to another user, and opening it would run their code."
            )
        sys.path += [entry for entry in self.header()["path"] if entry not in sys.path]
        try:
            value = pickle.loads(path.read_bytes())
            return value.open() if isinstance(value, Sealed) else value
        except (ImportError, AttributeError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(f"Cannot open {path} ({error}). Run the command again.") from error

    def plan(self) -> Plan:
        """The run's plan, with all that has been computed or has failed so far."""
        if self.detached:
            (plan := self.fetch("plan")[0]).restore()
        else:
            plan = self._replan()
        for failed in self.failures():
            plan.fail(failed)
        return plan

    def _replan(self) -> Plan:
        if not (self.state / "request.pickle").exists():
            raise InputError("This run's grid was only in memory: call gridrun.run again.")
        header = self.header()
        options.SEARCH_PATH[:] = map(Path, header["conf"])
        with chdir(header["cwd"]):
            grid = self.fetch("request").build()
        plan = Plan(grid, Cache(Path(header["cache"])))
        if plan.layout() != header["layout"]:
            raise InputError("The data or code has changed since this run. Run the command again.")
        return plan

    def discard(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)
        with suppress(OSError):  # unless there are logs, or other attempts
            self.folder.rmdir()
            self.folder.parent.rmdir()


def _append(path: Path, line: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(f"\n{line}")  # the break goes first, in case the last line was cut short
