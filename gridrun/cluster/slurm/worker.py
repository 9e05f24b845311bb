"""What a job of `cluster=slurm` runs: a folder of keys, then Dask's own worker arguments."""

import sys
from pathlib import Path
from typing import Any

import dask
from distributed.cli import dask_worker
from distributed.comm import get_address_host
from distributed.utils import get_ip

KEY, CERTIFICATE = "key.pem", "certificate.pem"


def tls_settings(keys: Path) -> dict[str, Any]:
    """Dask's settings, with the keys as text: it would take a path with a line break for a key."""
    key, certificate = ((keys / name).read_text() for name in (KEY, CERTIFICATE))
    settings: dict[str, Any] = {"tls.ca-file": certificate, "require-encryption": True}
    for role in ("scheduler", "client", "worker"):
        settings[f"tls.{role}"] = {"key": key, "cert": certificate}
    return {f"distributed.comm.{name}": value for name, value in settings.items()}


def main(keys: Path, arguments: list[str]) -> None:
    # A worker holds nothing that it could spill, so one that paused for memory would never resume.
    dask.config.set({"distributed.worker.memory." + s: False for s in ("target", "spill", "pause")})
    # Dask would hand freed memory back at once, and fetching it again doubles a quick fold's time.
    dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
    if "--protocol=tls" in arguments:
        dask.config.set(tls_settings(keys))
    if not any(argument.startswith("--interface") for argument in arguments):
        # Or it would listen on every address, not only on the one that reaches the scheduler.
        arguments.append(f"--host={get_ip(get_address_host(arguments[0]))}")
    dask_worker.main(arguments)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
