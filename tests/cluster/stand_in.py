"""SLURM's commands over a folder, for what one healthy controller cannot be made to do.

Each job is a file in `queue/`. The words in `sbatch.fates` say how sbatch's next calls go.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

TIMED_OUT = "error: Socket timed out on send/recv operation"


def next_fate(command):
    fates = Path(f"{command}.fates")
    fate, *rest = (fates.read_text().split() if fates.exists() else []) or ["answer"]
    fates.write_text(" ".join(rest))
    return fate


def sbatch(options, clusters, fate):
    deadline = time.monotonic() + 300  # so that a caller that is stuck fails in the end
    while fate == "slow" and not Path("go").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    if Path("limit").exists() and len(list(Path("queue").iterdir())) >= 2:
        sys.exit("error: AssocMaxSubmitJobLimit")
    job = str(len(Path("sbatch.calls").read_text().splitlines()))
    Path("queue", f"{job}.{clusters[-1]}").write_text(options["--comment"])
    if fate == "unconfirmed":
        sys.exit(TIMED_OUT)
    print(f"{job};{clusters[-1]}" if "--clusters" in options else job)


def squeue(options, clusters, fate):
    for cluster in clusters:
        if "--clusters" in options:
            print(f"CLUSTER: {cluster}")
        if "-h" not in options:
            print("ARRAY_JOB_ID|STATE|REASON|COMMENT")
        for job in Path("queue").glob(f"*.{cluster}") if fate != "behind" else ():
            with suppress(FileNotFoundError):  # just cancelled
                state = "PREEMPTED" if Path(f"{job.stem}.preempted").exists() else "PENDING"
                print(f"{job.stem}|{state}|Priority|{job.read_text()}")


def scancel(options, clusters, fate):
    for job in filter(str.isdigit, options):
        Path("queue", f"{job}.{clusters[0]}").unlink(missing_ok=True)


if __name__ == "__main__":
    command, options = Path(sys.argv[0]).name, dict(a.partition("=")[::2] for a in sys.argv[1:])
    with Path(f"{command}.calls").open("a") as calls:
        print(*sys.argv[1:], file=calls)
    if (fate := next_fate(command)) == "lost":
        sys.exit(TIMED_OUT)
    if act := {"sbatch": sbatch, "squeue": squeue, "scancel": scancel}.get(command):
        act(options, options.get("--clusters", "home").split(","), fate)
    elif (answer := Path(f"{command}.says")).exists():
        print(answer.read_text(), end="")
