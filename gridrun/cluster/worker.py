"""What a job of `cluster=slurm` runs: a folder of keys, then Dask's own worker arguments."""

import sys
from pathlib import Path

KEY, CERTIFICATE = "key.pem", "certificate.pem"


def main(keys: Path, arguments: list[str]) -> None:
    import dask
    from distributed.cli import dask_worker
    from distributed.comm import get_address_host
    from distributed.utils import get_ip

    # A worker holds nothing that it could spill, so one that paused for memory would never resume.
    dask.config.set({"distributed.worker.memory." + s: False for s in ("target", "spill", "pause")})
    if "--protocol=tls" in arguments:
        # Given as text, because Dask would take a path with a line break in it for a key.
        key, certificate = ((keys / name).read_text() for name in (KEY, CERTIFICATE))
        tls = {"tls.ca-file": certificate, "tls.worker.cert": certificate, "tls.worker.key": key}
        settings = tls | {"require-encryption": True}
        dask.config.set({f"distributed.comm.{name}": value for name, value in settings.items()})
    if not any(argument.startswith("--interface") for argument in arguments):
        # Or it would listen on every address, not only on the one that reaches the scheduler.
        arguments.append(f"--host={get_ip(get_address_host(arguments[0]))}")
    dask_worker.main(arguments)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
