"""Submits jobs to a centre, and reads from its controller what became of them."""

import math
import re
import subprocess
import time
import uuid
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from . import Failure
from .centre import Centre
from .jobs import Job

# Seconds of the controller's clock for which jobs may be pending while none runs.
PATIENCE = 2 * 3600
FIELDS = ("comment", "jobarrayid", "state", "reason", "submittime", "starttime", "endtime",
          "restartcnt", "nodelist", "tres-alloc")
ACTIVE = ("PENDING", "RUNNING", "CONFIGURING", "COMPLETING", "SUSPENDED", "REQUEUED")


@dataclass(frozen=True)
class Run:
    """A job as Slurm counts them: an array has one for each task."""

    job: int  # its place in the list of jobs
    id: str
    state: str
    reason: str
    submit: int
    start: int
    end: int
    requeues: int
    nodes: str
    billing: int


def one_class(job: Job, centre: Centre) -> Job:
    """Keeps a job on one class, if it fits one, as a site's job_submit script would."""
    cpus: Counter[str] = Counter()
    for node in centre.pool(gpu=False):
        cpus[node.family] += node.cpus
    if job.gpus or job.nodelist or job.cpus > max(cpus.values()):
        return job
    return replace(job, constraint=f"[{'|'.join(cpus)}]")


def request(job: Job) -> list[str]:
    # srun would start the script once for each task.
    size = "cpus-per-task" if job.launcher == "srun" else "ntasks"
    options = {"ntasks": 1} | {
        size: job.cpus, "nodes": job.nodes, "gres": job.gpus and f"gpu:{job.gpus}",
        "partition": job.partition, "qos": job.qos, "licenses": job.licence,
        "constraint": job.constraint, "nodelist": job.nodelist,
        "array": job.tasks and f"1-{job.tasks}"}
    return [f"--{name}={value}" for name, value in options.items() if value]


class Player:
    """On leaving its "with" block, it cancels those of its jobs that have not ended."""

    def __init__(self, centre: Centre, script: str = "") -> None:
        self.centre = centre
        self.tag = f"play-{uuid.uuid4().hex[:8]}"
        # A copy, since other users may not be able to read the checkout.
        self.script = centre.directory / "work" / self.tag
        self.script.write_text(script or Path(__file__).with_name("job.sh").read_text())
        self.script.chmod(0o755)
        self.submitted: list[int] = []
        self.ids: dict[int, str] = {}
        self.sessions: list["subprocess.Popen[str]"] = []

    def __enter__(self) -> "Player":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if left := [run.id for run in self.runs() if run.state in ACTIVE]:
                self.centre.spawn(["scancel", *left]).communicate()
        finally:
            for session in self.sessions:
                session.kill()
                session.communicate()
            self.script.unlink(missing_ok=True)

    def command(self, job: Job, place: int) -> list[str]:
        centre = self.centre
        if centre.baseline == "one-class":
            job = one_class(job, centre)
        times = " ".join(f"{node.name}={job.work / job.speed(node) / centre.rate * 1e6:.0f}"
                         for node in centre.nodes)
        common = [f"--job-name={job.kind}", f"--comment={self.tag}.{place}",
                  f"--time={math.ceil(job.limit / 60)}"]
        words = ["env", f"HETERO_TIMES={times}", job.launcher, *common, *request(job)]
        if job.launcher == "sbatch":
            words += ["--parsable", "--output=/dev/null"]
        if job.parents:
            words += ["--kill-on-invalid-dep=yes",
                      "--dependency=afterok:" + ":".join(self.ids[p] for p in job.parents)]
        if job.second_cpus:
            words += [":", *common, *request(replace(job, cpus=job.second_cpus))]
        return [*words, str(self.script)]

    def submit(self, job: Job) -> int:
        """Returns the job's place among those of this player."""
        place = len(self.submitted)
        words = self.command(job, place)
        user = self.centre.users[(job.user - 1) % len(self.centre.users)]
        self.submitted.append(round(self.centre.now()))
        if job.launcher == "sbatch":
            self.ids[place] = self.centre.ask(*words, user=user).strip()
        else:
            self.sessions.append(self.centre.spawn(words, user))
        return place

    def runs(self) -> list[Run]:
        runs = []
        for line in self.centre.ask("squeue", "-har", "--states=all", "--Format",
                                    ",".join(f"{name}:|" for name in FIELDS)).splitlines():
            if line.startswith(f"{self.tag}."):
                comment, name, state, reason, *numbers, nodes, tres, _ = line.split("|")
                submit, start, end, requeues = (int(n) if n.isdecimal() else 0 for n in numbers)
                place = int(comment.split(".")[1])
                billing = re.search(r"billing=(\d+)", tres)
                # Slurm forgets when a requeued job was first submitted.
                runs.append(Run(place, name, state, reason,
                                self.submitted[place] if requeues else submit, start, end,
                                requeues, nodes, int(billing[1]) if billing else 0))
        return sorted(runs, key=lambda run: (run.job, len(run.id), run.id))

    def drain(self, interval: float = 0.5) -> list[Run]:
        """Waits until every job has ended."""
        busy = self.centre.now()
        while True:
            sessions_ended = all(session.poll() is not None for session in self.sessions)
            runs = self.runs()
            left = [run for run in runs if run.state in ACTIVE]
            if sessions_ended and not left:
                break
            if any(run.state == "RUNNING" for run in left):
                busy = self.centre.now()
            elif self.centre.now() > busy + PATIENCE:
                raise Failure("nothing runs, and these jobs are left: " +
                              ", ".join(f"{run.id} ({run.reason})" for run in left[:10]))
            time.sleep(interval)
        errors = [session.communicate()[1].strip() for session in self.sessions]
        self.sessions.clear()
        if lost := len(self.submitted) - len({run.job for run in runs}):
            refusals = [text for text in errors if "error" in text]
            raise Failure(f"the controller has no record of {lost} jobs: " +
                          (refusals[0] if refusals else "is MinJobAge too short?"))
        return runs


def play(centre: Centre, jobs: list[Job]) -> tuple[list[Run], float]:
    """Returns the runs, and by how many of the controller's seconds a submission was latest."""
    lag = 0.0
    with Player(centre) as player:
        begin = centre.now()
        for job in jobs:
            early = begin + job.arrival - centre.now()
            time.sleep(max(early, 0) / centre.rate)
            lag = max(lag, -early)
            player.submit(job)
        return player.drain(), lag


def require_completed(runs: list[Run]) -> None:
    if failed := [f"{run.id} ({run.state})" for run in runs if run.state != "COMPLETED"]:
        raise Failure(f"{len(failed)} jobs did not complete: {', '.join(failed[:10])}")
