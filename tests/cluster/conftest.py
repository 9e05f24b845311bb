import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.tools import GATED_SELECTOR, until

SLURM_CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={home}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=3
KillWait=5
ReturnToService=2
MailProg=/bin/true
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES State=UP MaxTime=60
PartitionName=closed Nodes=ALL State=DOWN
"""


class Slurm:
    def __call__(self, *command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def jobs(self, *which):
        return self("squeue", "-h", "--array", "--format=%i", *which).split()

    def drain(self):
        until(lambda: not self.jobs())

    def clear(self):
        if jobs := self.jobs():
            self("scancel", "--quiet", *jobs)
        self.drain()


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for unused in (first, second):
            unused.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


@pytest.fixture(scope="session")
def slurm_daemons():
    """A SLURM of one node, on loopback, with all its files in a scratch folder."""
    if getpass.getuser() != "root" or not shutil.which("slurmctld"):
        pytest.fail("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    # The daemons listen on the address of the host's name. Where that is not loopback, rename it.
    host, renamed = socket.gethostname().partition(".")[0], []
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        host, renamed = "localhost", ["unshare", "--uts", "sh", "-c", 'hostname $0 && exec "$@"']
        renamed.append(host)

    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        home.chmod(0o755)
        (home / "slurm.conf").write_text(
            SLURM_CONF.format(host=host, home=home, ports=free_ports())
        )
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH"))]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))

        def start(*command):
            log = stack.enter_context((home / f"{command[0]}.log").open("w"))
            daemon = subprocess.Popen([*renamed, *command], stdout=log, stderr=log)
            stack.callback(daemon.wait, 60)
            stack.callback(daemon.terminate)
            return daemon

        slurm = Slurm()
        slurm("mungekey", "--create", f"--keyfile={home}/munge.key")
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        until((home / "munge.sock").exists, start("munged", "-F", f"-S{home}/munge.sock", *files))
        start("slurmctld", "-D", "-c")
        until(lambda: "idle" in slurm("sinfo", "-h", "--format=%t").split(), start("slurmd", "-D"))
        yield slurm


@pytest.fixture
def slurm(slurm_daemons):
    yield slurm_daemons
    slurm_daemons.clear()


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
