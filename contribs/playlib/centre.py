"""A running centre: its nodes, its clock, and Slurm's commands on it."""

import os
import pwd
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from . import Failure

# What a login shell sets for a real cluster does not fit a private one.
FOREIGN = re.compile(r"(SLURM|SBATCH|SALLOC|SRUN|SQUEUE|SINFO|SCANCEL|SCONTROL)_|HETERO_CENTRE$")


@dataclass(frozen=True)
class Node:
    name: str
    cpus: int
    gpus: int
    weight: int
    family: str  # the feature that names its class
    cpu_factor: float
    gpu_factor: float


def read_environment(directory: Path) -> dict[str, str]:
    path = directory / "env"
    if not path.is_file() or path.stat().st_uid != os.getuid():
        raise Failure(f"no cluster of yours in {directory}")
    own = {name: value for name, value in os.environ.items() if not FOREIGN.match(name)}
    words = subprocess.run(["bash", "-c", '. "$0" && env -0', path], env=own,
                           stdout=subprocess.PIPE).stdout.split(b"\0")
    found = {name: value for name, _, value in (os.fsdecode(w).partition("=") for w in words if w)}
    if not found.get("HETERO_CENTRE") or not found.get("SLURM_CONF"):
        raise Failure(f"{directory} is no centre: start one with contribs/cluster up --centre")
    return found | {"SLURM_TIME_FORMAT": "%s"}


class Centre:
    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.environment = read_environment(self.directory)
        self.name = self.environment["HETERO_CENTRE"]
        self.baseline = self.environment["HETERO_BASELINE"]
        self.users = self.environment["HETERO_USERS"].split()
        self.rate = int(self.environment["HETERO_CLOCK_RATE"])
        self.nodes = self._read_nodes()

    def now(self) -> float:
        """The controller's time."""
        origin = int(self.environment["HETERO_CLOCK_ORIGIN"])
        return origin + (time.time() - origin) * self.rate

    def spawn(self, words: list[str], user: str = "") -> "subprocess.Popen[str]":
        other = pwd.getpwnam(user) if user and os.getuid() == 0 else None
        return subprocess.Popen(
            words, env=self.environment, cwd=self.directory / "work", text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            user=other.pw_uid if other else None, group=other.pw_gid if other else None,
            extra_groups=[] if other else None, start_new_session=True)

    def ask(self, *words: str, user: str = "") -> str:
        process = self.spawn(list(words), user)
        try:
            output, errors = process.communicate()
        finally:
            process.kill()
        if process.returncode:
            raise Failure(f"{words[0]} failed: {errors.strip()}")
        return output

    def expand(self, hostlist: str) -> list[Node]:
        """The nodes of a list such as c[1-3,5],g2."""
        names = []
        for prefix, ranges in re.findall(r"([^,\[\]]+)(?:\[([^]]*)\])?", hostlist):
            if not ranges:
                names.append(prefix)
            for low, high in re.findall(r"(\d+)(?:-(\d+))?", ranges):
                names += [f"{prefix}{n}" for n in range(int(low), int(high or low) + 1)]
        return [node for node in self.nodes if node.name in names]

    def pool(self, gpu: bool) -> list[Node]:
        """The nodes that are meant for jobs with GPUs, or for those without."""
        return [node for node in self.nodes if bool(node.gpus) == gpu]

    def _read_nodes(self) -> list[Node]:
        factors = dict(re.findall(r"hetero_gres=gpu:(\w+):([\d.]+)",
                                  self.ask("scontrol", "show", "config")))
        nodes = {}
        for line in self.ask("sinfo", "-hN", "-o", "%N|%c|%w|%f|%G").splitlines():
            name, cpus, weight, features, gres = line.split("|")
            family = features.split(",")[0]
            perf = re.search(r"perf:([\d.]+)", features)
            gpus = re.match(r"gpu:\w+:(\d+)", gres)
            nodes[name] = Node(name, int(cpus), int(gpus[1]) if gpus else 0, int(weight), family,
                               float(perf[1]) if perf else 1, float(factors.get(family, 1)))
        return list(nodes.values())
