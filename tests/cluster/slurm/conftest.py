"""A SLURM of a login host and three nodes, with accounts, and an ordinary user who submits."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.cluster.slurm.hosts import ADDRESSES, UNSHARE, Host
from tests.cluster.tools import until
from tests.helpers import ROOT

USER = pwd.getpwnam("nobody")
PROGRAMS = ["slurmctld", "slurmd", "slurmdbd", "sbatch", "munged", "mariadbd", "ip", "unshare"]
SLURM_CONF = """
ClusterName=test
SlurmctldHost=login({login})
SlurmUser=root
AuthInfo=socket=/run/munge.sock,cred_expire=20
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost={login}
AccountingStoragePass=/run/munge.sock
AccountingStorageEnforce=limits,qos
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU,CR_LLN
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=3
JobRequeue=0
BatchStartTimeout=60
KillWait=5
MailProg=/bin/true
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
NodeName=node[1-3] CPUs=4 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES State=UP MaxTime=60
PartitionName=closed Nodes=ALL State=DOWN
PartitionName=brief Nodes=ALL Hidden=YES MaxTime=30
"""
SLURMDBD_CONF = """
AuthInfo=socket=/run/munge.sock
DbdHost=login
SlurmUser=root
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""
ACCOUNTS = [
    "add qos two MaxSubmitJobsPerUser=2 MaxWall=25",
    "add account lab",
    f"add user {USER.pw_name} Account=lab QOS=normal,two",
]


class Slurm:
    def __init__(self, home):
        self.home, self.path = home, os.environ["PATH"]  # before a test adds to it
        shared = sorted({home, Path(sys.prefix), Path(sys.base_prefix)})
        self.login = Host("login", shared)
        self.nodes = [Host(name, shared, self.login) for name in ADDRESSES if name != "login"]
        # The install is read-only, so the nodes share the kernels in the user's own cache.
        self.env = [f"HOME={home}/user", f"PYTHONPATH={home}/install", f"PATH={self.path}"]

    def __call__(self, *command):
        """Run a command as the site's administrator."""
        return self.login("env", f"PATH={self.path}", *command)

    def as_user(self):
        """What to put before a command, for the user to run it in this folder on the login host."""
        user = [f"--setuid={USER.pw_uid}", f"--setgid={USER.pw_gid}"]
        return [*self.login.enter, *user, "env", f"--chdir={Path.cwd()}", *self.env]

    def user(self, *command):
        return subprocess.check_output([*self.as_user(), *command], text=True).strip()

    def boot(self, host):
        def start(*command, port):
            host.start(*command, log=self.home / f"{host.name}-{command[0]}.log", port=port)

        host.boot()
        files = [
            f"--key-file={self.home}/munge.key",
            "--pid-file=/run/pid",
            "--seed-file=/run/seed",
        ]
        start("munged", "-F", "--force", "--socket=/run/munge.sock", *files, port="munge.sock")
        if host is not self.login:
            return start("slurmd", "-D", port=6818)
        database = ["--no-defaults", "--user=root", "--datadir=/run/db", "--socket=/run/db.sock"]
        host("mariadb-install-db", *database, "--auth-root-authentication-method=normal")
        start("mariadbd", *database, "--bind-address=127.0.0.1", port=3306)
        start("slurmdbd", "-D", port=6819)
        for change in ["add cluster test", *ACCOUNTS]:
            self("sacctmgr", "--immediate", *change.split())
        return start("slurmctld", "-D", "-c", port=6817)

    def set_state(self, node, state):
        self("scontrol", "update", f"nodename={node.name}", f"state={state}", "reason=test")

    def jobs(self, *which):
        return self("squeue", "-h", "--all", "--array", "--format=%i", *which).split()

    def drain(self):
        until(lambda: not self.jobs())

    def reset(self):
        """Bring back every node, with no job."""
        for node in self.nodes:
            if not node.shell:
                self.boot(node)
        self("scancel", "--quiet", f"--user={USER.pw_name}")
        self.drain()
        for node in self.nodes:
            if self("sinfo", "-h", "--format=%E", f"--nodes={node.name}") != "none":
                self.set_state(node, "resume")
        until(lambda: self("sinfo", "-h", "--format=%t", "--partition=debug") == "idle")


@pytest.fixture(scope="session")
def cluster():
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.fail(f"needs {', '.join(missing)}: .ci/run names the packages")
    probe = subprocess.run([*UNSHARE, "ip", "link", "add", "type", "veth"], capture_output=True)
    if probe.returncode:
        pytest.skip(f"needs root, to make namespaces and a network: {probe.stderr.decode()}")

    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        home.chmod(0o755)
        for name in ("gridrun", "conf", "jobs"):
            shutil.copytree(ROOT / name, home / "install" / name)
        (home / "user").mkdir()
        os.chown(home / "user", USER.pw_uid, USER.pw_gid)
        (home / "slurm.conf").write_text(SLURM_CONF.format(**ADDRESSES))
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (home / "slurmdbd.conf").touch(0o600)
        (home / "slurmdbd.conf").write_text(SLURMDBD_CONF)
        subprocess.run(["mungekey", "--create", f"--keyfile={home}/munge.key"], check=True)

        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in list(os.environ):
            if name.startswith(("SLURM", "SBATCH", "XDG_", "NUMBA_CACHE_DIR", "TMPDIR")):
                patch.delenv(name)
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))

        slurm = Slurm(home)
        for host in (slurm.login, *slurm.nodes):
            stack.callback(host.end)
            slurm.boot(host)
        yield slurm


@pytest.fixture
def tmp_path(cluster):
    """A folder of the user's that every host sees. A failed test shows the logs in it."""
    path = Path(tempfile.mkdtemp(dir=cluster.home / "user"))
    os.chown(path, USER.pw_uid, USER.pw_gid)
    yield path
    for log in [*cluster.home.glob("*slurmctld.log"), *path.rglob("*.log")]:
        print(f"--- {log}\n{log.read_text(errors='replace')[-5000:]}")


@pytest.fixture
def slurm(cluster, folder):
    """The cluster, idle. Its jobs are cancelled by the next test, or end with the hosts."""
    cluster.reset()
    return cluster


@pytest.fixture
def command(command, slurm):
    command.launcher = slurm.as_user()
    return command
