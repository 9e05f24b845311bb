"""What the terminal shows of `cluster=slurm_array`."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import cast

from gridrun.cli.exits import EXIT_FAILED
from gridrun.cluster.slurm.job_array import SlurmArray
from gridrun.grid.plan import Plan
from gridrun.store.cube import read_attrs
from gridrun.workflow.runner import Settings
from gridrun.workflow.submission import Submission, submit, waiting


def submit_grid(plan: Plan, settings: Settings, record: Callable[[Path], None]) -> int:
    submission = submit(plan, settings)
    if submission.fresh:
        record(submission.journal.output)
    if not cast(SlurmArray, settings.cluster).wait:
        print(_describe(submission))
        return 0
    with waiting(submission) as journal:
        print(_describe(submission), flush=True)
    for log in journal.folder.glob("assemble.log"):
        print(log.read_text(errors="replace"), end="")
    return EXIT_FAILED if read_attrs(journal.output)["failures"] else 0


def _describe(submission: Submission) -> str:
    journal, jobs, fresh = submission
    if fresh:
        array = f"job array {jobs[0]} for the cells, and " if len(jobs) > 1 else ""
        news = f"Submitted {array}job {jobs[-1]} for the cube."
    else:
        news = f"Nothing was submitted: this grid is in the queue already, as {' and '.join(jobs)}."
    return f"{news}\nTo follow it: gridrun status {shlex.quote(str(journal.output))}"
