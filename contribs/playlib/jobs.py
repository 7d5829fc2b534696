"""Jobs, and how a list of them is fitted to a centre and a load."""

from dataclasses import dataclass, field, replace

from . import Failure
from .centre import Centre, Node

# 900 jobs in four hours, which are four minutes under the fast clock.
DEFAULT_JOBS = 900
DEFAULT_GAP = 16.0


@dataclass(frozen=True)
class Job:
    """One submission. Once fitted, its times are seconds of the controller's clock."""

    arrival: float
    user: int
    kind: str
    work: float  # its run time at speed 1
    limit: float
    cpus: int = 1
    gpus: int = 0
    nodes: int = 0  # 0 leaves the count to Slurm
    speeds: dict[str, float] = field(default_factory=dict)  # by GPU type, in place of the factors
    launcher: str = "sbatch"
    partition: str = ""
    qos: str = ""
    licence: str = ""
    constraint: str = ""
    nodelist: str = ""
    tasks: int = 0  # of an array
    second_cpus: int = 0  # of a heterogeneous job's second component
    parents: tuple[int, ...] = ()  # places in the list of jobs

    @property
    def records(self) -> int:
        """How many jobs Slurm makes of it."""
        return 2 if self.second_cpus else max(self.tasks, 1)

    def speed(self, node: Node) -> float:
        return self.speeds.get(node.family, node.gpu_factor) if self.gpus else node.cpu_factor


def pool_seconds(jobs: list[Job], pool: list[Node]) -> float:
    """How long the jobs keep the pool full, if each of its nodes runs the whole mix."""
    def rate(node: Node) -> float:
        held = sum((job.gpus or job.cpus + job.second_cpus) * max(job.tasks, 1) * job.work
                   / job.speed(node) for job in jobs)
        return (node.gpus or node.cpus) / held

    return 1 / sum(rate(node) for node in pool)


def fit(jobs: list[Job], centre: Centre, load: float, minutes: float | None = None) -> list[Job]:
    """Spreads the arrivals over the minutes, and scales work and limits to the load."""
    span = minutes * 60 if minutes else DEFAULT_GAP * sum(job.records for job in jobs)
    first = jobs[0].arrival
    stretch = span / (jobs[-1].arrival - first or 1)
    scale = {}
    for gpu in {bool(job.gpus) for job in jobs}:
        if not centre.pool(gpu):
            raise Failure(f"the {centre.name} centre has no nodes for these jobs")
        own = [job for job in jobs if bool(job.gpus) == gpu]
        scale[gpu] = load * span / pool_seconds(own, centre.pool(gpu))
    return [replace(job, arrival=(job.arrival - first) * stretch,
                    work=job.work * scale[bool(job.gpus)], limit=job.limit * scale[bool(job.gpus)])
            for job in jobs]
