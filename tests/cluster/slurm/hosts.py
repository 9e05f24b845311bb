"""Several hosts on one machine, on a network that leads nowhere else.

Each has its own name, processes, /tmp and /run, which are namespaces held by one shell. That shell
reads its commands from a pipe, so the host and all on it end with the tests, however they end.
"""

import shlex
import stat
import subprocess
from pathlib import Path

from tests.cluster.tools import until

UNSHARE = ["unshare", "--net", "--uts", "--mount", "--pid", "--fork"]
ADDRESSES = {"login": "10.0.0.9", "node1": "10.0.0.1", "node2": "10.0.0.2", "node3": "10.0.0.3"}
_PRIVATE = [Path("/tmp"), Path("/var/tmp"), Path("/dev/shm")]


class Host:
    def __init__(self, name, shared, login=None):
        """A host that sees the folders `shared`. The nodes are wired to a bridge on `login`."""
        self.name, self.shared, self.login, self.shell = name, shared, login, None

    def __call__(self, *command):
        inside = [*self.enter, f"--pid=/proc/{self.shell.pid}/ns/pid_for_children", *command]
        result = subprocess.run(inside, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result
        return result.stdout.strip()

    @property
    def enter(self):
        return ["nsenter", f"--target={self.shell.pid}", "--net", "--uts", "--mount"]

    def boot(self):
        # Commands on the login host keep this machine's process ids, so that tests can signal them.
        command = [*UNSHARE, *(["--mount-proc"] if self.login else []), "bash", "-e"]
        self.shell = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", text=True
        )
        known = ADDRESSES | {"localhost": "127.0.0.1"}
        if not self.login:
            known[self.name] = "127.0.1.1"  # as Debian has it, and of no use to the nodes
        names = "\n".join(f"{address} {name}" for name, address in known.items())
        self._tell(
            f"hostname {self.name}",
            *_mounts(self.shared),
            f"echo '{names}' >/run/hosts; mount --bind /run/hosts /etc/hosts",
            "echo ready",
        )
        assert self.shell.stdout.readline() == "ready\n"

        if self.login:
            peer = ["peer", "name", "eth0", "netns", f"/proc/{self.shell.pid}/ns/net"]
            self.login("ip", "link", "add", self.name, "up", "type", "veth", *peer)
            self.plug()
        else:
            self("ip", "link", "add", "eth0", "type", "bridge")
        address = ADDRESSES[self.name]
        self("ip", "address", "add", f"{address}/24", "dev", "eth0")
        self("ip", "link", "set", "eth0", "up", "address", f"02:00:00:00:00:0{address[-1]}")
        self("ip", "link", "set", "lo", "up")

    def start(self, *command, log, port=None):
        """Start a daemon, and wait until it listens."""
        self._tell(f"{shlex.join(command)} >>{shlex.quote(str(log))} 2>&1 &")
        until(lambda: f"{port} " in self("ss", "-Hltxn"))

    def plug(self):
        self.login("ip", "link", "set", self.name, "master", "eth0")

    def cut_off(self):
        """Drop all its packets, with no word to either side."""
        self.login("ip", "link", "set", self.name, "nomaster")

    def kill(self):
        """Cut its power: its processes end, and their connections are never closed."""
        self.login("ip", "link", "delete", self.name)
        self.end()

    def end(self):
        if self.shell:
            self.shell.communicate(timeout=300)
        self.shell = None

    def listening(self):
        """Where Python listens, as address:port."""
        rows = [row.split() for row in self("ss", "-Hltnp").splitlines()]
        return {row[3] for row in rows if "python" in row[-1]}

    def _tell(self, *lines):
        print(*lines, sep="\n", file=self.shell.stdin, flush=True)


def _mounts(shared):
    """Commands that empty /tmp and all closed folders above `shared`, and put `shared` back."""
    above = {parent for path in shared for parent in path.parents}
    closed = [folder for folder in above if not folder.stat().st_mode & stat.S_IXOTH]
    yield "mount -t tmpfs -o mode=755 none /run"
    for number, path in enumerate(shared):
        yield shlex.join(["mount", "--mkdir", "--bind", str(path), f"/run/{number}"])
    for folder in sorted({*_PRIVATE, *closed}):
        yield shlex.join(["mount", "--mkdir", "-t", "tmpfs", "none", str(folder)])
    for number, path in enumerate(shared):
        yield shlex.join(["mount", "--mkdir", "--bind", f"/run/{number}", str(path)])
