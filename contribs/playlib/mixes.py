"""The seeded job mixes. Their times have no unit until jobs.fit() gives them one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from random import Random
from string import ascii_lowercase
from typing import TypeVar

from .centre import Centre
from .jobs import Job

USERS = 6
KINDS = 12
SPREAD = 0.3
# The policy mix: how often a submission has each form, and each policy.
FORMS = {"plain": 50, "parallel": 10, "gpu": 22, "interactive": 7, "array": 4, "workflow": 3,
         "heterogeneous": 1, "named": 2}
POLICIES = {"none": 40, "narrow": 22, "urgent": 5, "licence": 12, "scavenger": 16, "both": 5}

Choice = TypeVar("Choice")


def pick(random: Random, weights: Mapping[Choice, float]) -> Choice:
    return random.choices(list(weights), list(weights.values()))[0]


def draw_kinds(random: Random) -> list[Job]:
    """A pattern for each kind, with its mean work and a limit of three times that."""
    works = [random.uniform(0.5, 1.5) for _ in range(KINDS)]
    # Names that differ only in a final number would be learned as one kind.
    return [Job(0, index % USERS + 1, f"kind_{ascii_lowercase[index]}", work, 3 * work)
            for index, work in enumerate(works)]


def vary(random: Random, job: Job) -> Job:
    return replace(job, work=job.work * random.lognormvariate(-SPREAD ** 2 / 2, SPREAD))


def arrivals(random: Random, kinds: list[Job], wanted: int,
             shape: Callable[[Job, int], list[Job]]) -> list[Job]:
    """Poisson arrivals. shape() makes the jobs of one from its kind and its place in the list."""
    jobs: list[Job] = []
    time = 0.0
    while wanted > 0:
        time += random.expovariate(1)
        for job in shape(replace(random.choice(kinds), arrival=time), len(jobs)):
            jobs.append(vary(random, job))
            wanted -= job.records
    return jobs


def cpu_mix(seed: int, wanted: int) -> list[Job]:
    random = Random(seed)
    sizes = {1: 25, 2: 15, 4: 20, 8: 17, 16: 12, 32: 8, 64: 3}
    return arrivals(random, draw_kinds(random), wanted,
                    lambda job, _: [replace(job, cpus=pick(random, sizes))])


def gpu_mix(seed: int, wanted: int, table: list[dict[str, float]]) -> list[Job]:
    random = Random(seed)
    drawn = random.sample(table, min(KINDS, len(table)))
    kinds = [replace(kind, gpus=1, speeds=speeds, limit=kind.limit / min(speeds.values()))
             for kind, speeds in zip(draw_kinds(random), drawn)]
    return arrivals(random, kinds, wanted, lambda job, _: [job])


def with_policy(job: Job, policy: str) -> Job:
    if policy in ("narrow", "urgent"):
        return replace(job, qos=policy)
    if policy == "licence":
        return replace(job, licence="solver")
    # Preemption would end an interactive job, where it requeues any other.
    if policy == "none" or job.launcher != "sbatch":
        return job
    either = f"{job.partition or 'main'}," if policy == "both" else ""
    return replace(job, partition=f"{either}scavenger")


def workflow(job: Job, place: int) -> list[Job]:
    """A fork into a long branch and two short ones, and their join."""
    steps: list[tuple[str, float, tuple[int, ...]]] = [
        ("fork", 0.5, ()), ("short", 0.5, (0,)), ("short", 0.5, (0,)), ("long", 1.5, (0,)),
        ("join", 0.5, (1, 2, 3))]
    return [replace(job, kind=f"{job.kind}-{name}", work=job.work * share, limit=job.limit * share,
                    parents=tuple(place + parent for parent in parents))
            for name, share, parents in steps]


def policy_mix(seed: int, wanted: int, centre: Centre) -> list[Job]:
    random = Random(seed)
    slowest_gpu = min(node.gpu_factor for node in centre.pool(gpu=True))

    def shape(job: Job, place: int) -> list[Job]:
        form = pick(random, FORMS)
        job = replace(job, kind=f"{job.kind}-{form}", nodes=1, cpus=random.choice([1, 2, 4, 4, 8]))
        if form == "heterogeneous":
            return [replace(job, second_cpus=2)]
        if form == "named":
            return [replace(job, nodelist=random.choice(centre.pool(gpu=False)).name)]
        if form == "parallel":
            job = replace(job, nodes=2, cpus=random.choice([8, 16]))
        elif form == "gpu":
            job = replace(job, partition="gpu", cpus=2, gpus=random.choice([1, 1, 1, 2]),
                          limit=job.limit / slowest_gpu)
        elif form == "interactive":
            job = replace(job, launcher="srun" if job.cpus <= 2 else "salloc")
        elif form == "array":
            job = replace(job, cpus=min(job.cpus, 2), tasks=random.randint(3, 8))
        job = with_policy(job, pick(random, POLICIES))
        return workflow(job, place) if form == "workflow" else [job]

    return arrivals(random, draw_kinds(random), wanted, shape)


def traits(jobs: list[Job]) -> dict[str, int]:
    """How many of Slurm's jobs have each trait."""
    parents = {parent for job in jobs for parent in job.parents}
    totals: dict[str, int] = {}
    for place, job in enumerate(jobs):
        policies = {"QOS limit": bool(job.qos), "licence": bool(job.licence),
                    "preemptable": "scavenger" in job.partition, "array": job.tasks > 0}
        own = policies | {
            "any of these four": any(policies.values()), "GPU": job.gpus > 0,
            "several nodes": job.nodes > 1, "interactive": job.launcher != "sbatch",
            "workflow": bool(job.parents) or place in parents,
            "heterogeneous": job.second_cpus > 0, "names its node": bool(job.nodelist)}
        for name, has in own.items():
            totals[name] = totals.get(name, 0) + has * job.records
    return totals
