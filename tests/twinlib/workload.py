"""Random jobs and events. A command names a job as $NAME, since ids differ between twins."""
import time
from dataclasses import dataclass, field

from .sites import BACKFILL, SHORT_WAIT, USERS

# The options that put a job in a workflow: none, Snakemake's, Nextflow's, or the hint.
DEPENDENCIES = "--comment=hetero:est={est}"
TOOLS = (
    DEPENDENCIES,
    "--comment=rule_align_wildcards_{job} hetero:est={est}|--chdir=/none/{run}",
    DEPENDENCIES,
    "--comment=hetero:est={est}|--chdir=/none/{run}/1f/{job:030x}",
    "--comment=hetero:est=10,tail={est},wf={run}",
)


@dataclass
class Command:
    words: list
    user: str = "root"
    subject: str = ""  # the job or reservation that it concerns
    submits: bool = False


@dataclass
class Job:
    name: str
    number: int
    user: str
    minutes: int
    partitions: list
    options: list = field(default_factory=list)
    workflow: str = ""
    qos: list = field(default_factory=list)
    licence: bool = False
    slack: int = 0  # seconds that a deadline leaves for waiting, if there is one
    one_node: bool = True
    heterogeneous: bool = False
    blocker: bool = False
    interactive: bool = False
    arrival: int = 0  # its place in the order of submission

    def command(self):
        common = ["-J", self.name, "-t", str(self.minutes), "-p", ",".join(self.partitions)]
        words = ["salloc", "--no-shell"] if self.interactive else [
            "sbatch", "--parsable", "-o", "/dev/null"]
        words += common
        for option in self.options:
            words += [option] + (common if option == ":" else [])
        return Command(words + ["job"] * (not self.interactive), self.user, self.name, True)


class Workload:
    def __init__(self, site, rng):
        self.site, self.rng = site, rng
        self.jobs = {}
        self.reservations = {}  # name: its start, if it is for all nodes
        self.reservation_count = 0
        # The twins' clocks differ by seconds, so no two ends may be close. Limits are unique,
        # and sums of different numbers of them are at least five minutes apart.
        self.limits = [5 + 30 * step for step in rng.sample(range(2, 200), 198)]

    def _chance(self, share):
        return self.rng.random() < share

    def _new(self, user=None, partitions=None):
        number = len(self.jobs) + 1
        job = Job(f"j{number}", number, user or self.rng.choice(USERS), self.limits.pop(),
                  partitions or self._partitions())
        self.jobs[job.name] = job
        return job

    def _partitions(self):
        if "side" not in self.site.partitions:
            return ["main"]
        return self.rng.choices(("main", "side", "main,side", "side,main"),
                                (5, 3, 1, 1))[0].split(",")

    def _estimate(self, job, share):
        more = {3: ",balanced", 7: ",nowait"}.get(job.number % 8, "")
        job.options.append(f"--comment=hetero:est={int(job.minutes * 60 * share)}{more}")

    def _shape(self, job, arrays):
        """Chooses what the job asks of its nodes."""
        site, rng = self.site, self.rng
        narrow = ["", "", "", "", "--exclusive", "--exclusive", "--constraint=[a|b]",
                  "--constraint=a", "--contiguous", "--exclude=" + rng.choice(list(site.nodes))]
        narrow += ["-c2"] * any(node.cpus > 1 for node in site.nodes.values())
        narrow += ["--mem=900", "--mem=0"] * site.memory
        narrow += ["--gres=gpu:1", "--gres=gpu:1", "--gres=gpu:2", "--gres=gpu:old:1"] * site.gpus
        narrow += ["--array=1-2", "--array=1-3"] * arrays
        wide = ["-N2", "-N2 --exclusive", "-n4", "-N3", "-N2 --contiguous",
                "-N2 --constraint=[a|b]"] + ["-N2", "-N3", "-N4", "-N4"] * site.topology
        job.one_node = self._chance(0.6 if site.topology else 0.78)
        job.options += rng.choice(narrow if job.one_node else wide).split()

    def _policy(self, job):
        """Chooses what it asks of the site's policy."""
        site, rng = self.site, self.rng
        if site.licences and self._chance(0.25):
            job.licence = True
            job.options.append("--licenses=lic")
        if site.qos_names and self._chance(0.6):
            several = site.release >= (24, 11) and self._chance(0.3)
            job.qos = rng.sample(site.qos_names, 1 + several)
            job.options.append("--qos=" + ",".join(job.qos))
            if "perjob" in job.qos and job.one_node and self._chance(0.6):
                job.options.append("--exclusive")
        if self._chance(0.07):
            job.slack = 22 * 60
            job.options.append(f"--deadline=now+{job.minutes + 22}minutes")
        if self._chance(0.08):
            job.options.append(f"--nice={rng.choice((3, 50))}")

    def ordinary(self, arrays=True):
        job = self._new()
        self._shape(job, arrays)
        self._policy(job)
        if self._chance(0.75):
            self._estimate(job, self.rng.choice((0.002, 0.1, 0.5, 0.9)))
        return job

    def single(self):
        if BACKFILL in self.site.schedulers and self._chance(0.1):
            return self.heterogeneous()
        job = self.ordinary(arrays=False)
        job.interactive = self._chance(0.3)
        return job

    def patient(self, plain=True):
        """A job that gains hours by waiting for a fast node."""
        job = self._new(partitions=["main"] if plain else None)
        self._estimate(job, 0.8)
        if not plain:
            self._policy(job)
        return job

    def blocker(self, node):
        """A job that fills a node and claims to end soon."""
        job = self._new(partitions=["main"])
        job.blocker = True
        seconds = 4 if self.site.max_wait == SHORT_WAIT else 400
        job.options += ["-w", node, "--exclusive", f"--comment=hetero:est={seconds}"]
        return job

    def heterogeneous(self):
        job = self._new(partitions=["main"])
        job.heterogeneous, job.one_node = True, False
        second = self.rng.choice(["-N1", "--constraint=a", "--constraint=b"]
                                 + ["--constraint=perf:4"] * 3 * bool(self.site.fast_nodes))
        job.options += ["--exclusive", ":", "--exclusive", second]
        return job

    def workflow(self):
        """Branches, the longest last so that a swap pays, then their join, or an engine's run."""
        user, partitions = self.rng.choice(USERS), self._partitions()
        qos = self.rng.choice([[]] * 3 + [[name] for name in self.site.qos_names])
        members = [self._new(user, partitions) for _ in range(self.rng.randint(3, 4))]
        jobs = []
        tool = TOOLS[members[0].number % len(TOOLS)]
        for index, job in enumerate(members):
            job.workflow, job.qos = members[0].name, qos
            job.options += [f"--qos={name}" for name in qos]
            seconds = 10 if job is members[-1] else 30 * 8 ** index
            job.options += tool.format(run=job.workflow, job=job.number, est=seconds).split("|")
            if self._chance(0.3):
                self._shape(job, arrays=False)
            jobs += [job] + [self.ordinary() for _ in range(self._chance(0.3))]
        if tool == DEPENDENCIES:
            members[-1].options.append(
                "--dependency=afterany" + "".join(f":${job.name}" for job in members[:-1]))
        return jobs

    def batch(self, count):
        jobs = []
        workflows = self.site.kind != "plain"
        while len(jobs) < count:
            draw = self.rng.random()
            if draw < 0.25 and workflows:
                jobs += self.workflow()
                workflows = False
            elif 0.25 <= draw < 0.38:
                jobs.append(self.patient(plain=False))
            elif 0.38 <= draw < 0.41 and BACKFILL in self.site.schedulers:
                jobs.append(self.heterogeneous())
            else:
                jobs.append(self.ordinary())
        return jobs

    def event(self, pending, held, running):
        """Returns a command, given the names of the jobs that are wholly in each state."""
        rng = self.rng
        pending = [name for name in pending if not self.jobs[name].heterogeneous]
        running = [name for name in running if not self.jobs[name].blocker]
        if held and self._chance(0.4):
            return self._on(rng.choice(held), "scontrol", "release", "$")
        if not pending or self._chance(0.15):
            return self.reservation(pending)
        if running and self._chance(0.08):
            return self._on(rng.choice(running), "scancel", "$")
        members = [name for name in pending if self.jobs[name].workflow]
        name = rng.choice(members if members and self._chance(0.5) else pending)
        action = rng.choice(("limit", "partition", "nice", "dependency", "hold", "top", "top",
                             "cancel"))
        if action == "top" and not self.site.user_top:
            return self._on(name, "scontrol", action, "$", user="root")
        if action in ("hold", "top"):
            return self._on(name, "scontrol", action, "$")
        if action == "cancel":
            return self._on(name, "scancel", "$")
        change = self._change(self.jobs[name], action, pending + running)
        return self._on(name, "scontrol", "update", "JobId=$", change, user="root")

    def _on(self, name, *words, user=None):
        return Command([word + name if word.endswith("$") else word for word in words],
                       user or self.jobs[name].user, name)

    def _change(self, job, action, live):
        parents = [other for other in map(self.jobs.get, live)
                   if other.user == job.user and other.number < job.number]
        if action == "dependency" and parents and self.site.kind != "plain":
            parent = self.rng.choice(parents)
            self._join(job, parent)
            return f"Dependency=afterany:${parent.name}"
        # Without accounting, later releases answer this with their thread's stale errno.
        movable = self.site.accounting or self.site.release < (23, 0)
        if action == "partition" and len(self.site.partitions) > 1 and movable:
            return "Partition=" + ",".join(self._partitions())
        if action == "limit" and not job.slack:
            return f"TimeLimit={self.limits.pop()}"
        return f"Nice={self.rng.choice((0, 2, 20, 200))}"

    def _join(self, job, parent):
        job.workflow, parent.workflow = job.workflow or job.name, parent.workflow or parent.name
        old, new = job.workflow, parent.workflow
        for other in self.jobs.values():
            if other.workflow == old:
                other.workflow = new

    def reservation(self, pending):
        """Deletes the reservation, or makes one that a pending job only just fits before."""
        if self.reservations:
            name, _ = self.reservations.popitem()
            return Command(["scontrol", "delete", f"ReservationName={name}"], subject=name)
        self.reservation_count += 1
        name = f"r{self.reservation_count}"
        if self._chance(0.6):
            limits = [self.jobs[job].minutes for job in pending] or [self.limits[-1]]
            minutes = max(self.rng.choices(limits, k=2)) + 22
            where = [f"StartTime=now+{minutes}minutes", "Nodes=ALL"]
            self.reservations[name] = time.time() + minutes * 60
        else:
            where = ["StartTime=now", "Nodes=" + self.rng.choice(list(self.site.nodes))]
            self.reservations[name] = None
        return Command(["scontrol", "create", "reservation", f"ReservationName={name}", *where,
                        "Duration=6010", "Users=root", "Flags=MAINT,IGNORE_JOBS"], subject=name)
