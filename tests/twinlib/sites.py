"""A site drawn at random: its nodes, its policy, and how to configure both."""
from dataclasses import dataclass

USERS = ("daemon", "bin", "sys", "games")
MAIN, BACKFILL = "main", "backfill"

# Where both run, backfill leaves time for two passes of the main scheduler.
SCHEDULERS = {
    (MAIN,): "sched_interval=1,bf_interval=-1",
    (BACKFILL,): "sched_interval=-1,bf_interval=1",
    (MAIN, BACKFILL): "sched_interval=1,bf_interval=2",
}
SHORT_WAIT, DEFAULT_WAIT = 8, 3600


@dataclass
class Node:
    name: str
    cpus: int
    feature: str
    speed: int = 1
    weight: int = 1
    gpu: str = ""
    switches: tuple = ()

    def definition(self):
        return (f"{self.name} CPUs={self.cpus} RealMemory={self.cpus * 1000} Weight={self.weight}"
                f" Features=perf:{self.speed},{self.feature}"
                + (f" Gres=gpu:{self.gpu}:2" if self.gpu else ""))


@dataclass
class Partition:
    name: str
    nodes: list
    tier: int = 1
    factor: int = 10
    billing: str = ""


class Site:
    """`kind` is "plain" (one speed, no workflow), "observe" or "mixed"."""

    def __init__(self, rng, release, accounting):
        def chance(share):
            return rng.random() < share

        self.release = release
        self.kind = rng.choices(("plain", "observe", "mixed"), (12, 10, 78))[0]
        self.schedulers = rng.choices(list(SCHEDULERS), (33, 33, 34))[0]
        self.accounting = {"some": chance(0.25), "always": True, "never": False}[accounting]
        self.topology = chance(0.25)
        self.gpus = chance(0.35)
        self.memory = chance(0.4)
        self.licences = rng.choice((0, 0, 1, 2))
        self.max_wait = SHORT_WAIT if chance(0.15) else DEFAULT_WAIT
        self.handoff = rng.choices(("", "defer", "hetero_handoff=no"), (8, 1, 1))[0]
        self.priority = rng.choice(("basic", "basic", "ties", "flat", "size", "partition"))
        self.preemption = rng.choices(("", "partition_prio", "qos"), (55, 15, 30))[0]
        if self.preemption == "qos" and not self.accounting:
            self.preemption = ""
        self.nodes = self._draw_nodes(rng)
        self.partitions = self._draw_partitions(rng)
        self.user_top = chance(0.15)

    def _draw_nodes(self, rng):
        count = 8 if self.topology else rng.randint(5, 7)
        sizes = rng.choice(((1,), (2,), (4,), (2, 4), (2, 4, 8)))
        nodes = [Node(f"n{i + 1}", rng.choice(sizes), rng.choice("aabbc")) for i in range(count)]
        nodes[0].feature, nodes[1].feature = "a", "b"
        if self.kind != "plain":
            speeds = [4] * rng.randint(*((2, 4) if self.topology else (1, 2)))
            speeds += [2] * rng.choice((0, 0, 1, 2))
            for node, speed in zip(rng.sample(nodes, len(speeds)), speeds):
                node.speed = speed
        if rng.random() < 0.25:
            for node in nodes:
                node.weight = rng.choice((1, 1, 10))
        if self.gpus:
            for node, gpu in zip(rng.sample(nodes, 3), ("old", "old", "new")):
                node.gpu = gpu
        if self.topology:
            for i, node in enumerate(nodes):
                node.switches = (f"leaf{i // 2}", f"island{i // 4}")
        return {node.name: node for node in nodes}

    def _draw_partitions(self, rng):
        names = list(self.nodes)
        partitions = [Partition("main", names)]
        tiers = self.preemption == "partition_prio"
        if tiers or rng.random() < 0.5:
            side = sorted(rng.sample(names, rng.randint(3, len(names))))
            partitions.append(Partition("side", side, 2 if tiers else rng.choice((1, 1, 2))))
            if self.priority == "partition":
                partitions[1].factor = 100
        if rng.random() < 0.4:
            for partition in partitions:
                partition.billing = f"CPU={rng.choice((1, 2, 3))}"
                if self.accounting and self.gpus:
                    partition.billing += ",GRES/gpu:old=2,GRES/gpu:new=" + rng.choice("29")
        return {partition.name: partition for partition in partitions}

    @property
    def fast_nodes(self):
        return [node.name for node in self.nodes.values() if node.speed == 4]

    @property
    def bills(self):
        return self.accounting or any(partition.billing for partition in self.partitions.values())

    @property
    def qos_names(self):
        if not self.accounting:
            return []
        return ["perjob", "peruser"] + (["high", "within"] if self.preemption == "qos" else [])

    def describe(self):
        flags = ("accounting", "topology", "gpus", "licences", "user_top")
        words = [self.kind, "+".join(self.schedulers), self.priority, self.preemption, self.handoff]
        return ",".join(filter(None, words + [flag for flag in flags if getattr(self, flag)]))

    def _parameters(self):
        yield SCHEDULERS[self.schedulers]
        yield f"batch_sched_delay=0,bf_window=43200,hetero_max_wait={self.max_wait}"
        # By default a backfill pass ends after bf_interval, which is counted in whole seconds.
        yield "bf_max_time=60,hetero_debug=yes"
        if self.user_top:
            yield "enable_user_top"
        if self.handoff:
            yield self.handoff
        if self.kind == "observe":
            yield "hetero_mode=observe"
        if self.gpus and self.kind != "plain":
            yield "hetero_gres=gpu:new:4"

    def _settings(self):
        # The log is how passes are seen; 26.05 logs backfill's starts only under Hetjob.
        # pgid spares each job a walk of /proc.
        yield from ("SlurmctldDebug=debug", "DebugFlags=NO_CONF_HASH,Hetjob", "MinJobAge=3600",
                    "ProctrackType=proctrack/pgid", "MessageTimeout=60")
        if self.memory:
            yield from ("SelectTypeParameters=CR_Core_Memory", "DefMemPerCPU=500")
        if self.topology:
            yield "TopologyPlugin=topology/tree"
        if self.licences:
            yield f"Licenses=lic:{self.licences}"
        if self.preemption:
            yield from (f"PreemptType=preempt/{self.preemption}", "PreemptMode=CANCEL")
        if self.accounting and self.gpus:
            yield "AccountingStorageTRES=gres/gpu,gres/gpu:old,gres/gpu:new"
        # Age, fair-share and job size would drift apart between the twins.
        if self.priority != "basic":
            yield "PriorityType=priority/multifactor"
        if self.priority in ("flat", "size", "partition"):
            yield "PriorityWeightPartition=1000"
        if self.priority == "size":
            yield "PriorityWeightTRES=CPU=8000"
        for partition in self.partitions.values():
            yield (f"PartitionName={partition.name} Nodes={','.join(partition.nodes)}"
                   f" PriorityTier={partition.tier} PriorityJobFactor={partition.factor}"
                   + (" Default=YES" if partition.name == "main" else "")
                   + (f" TRESBillingWeights={partition.billing}" if partition.billing else ""))

    def cluster_options(self):
        """The options of contribs/cluster, in groups that belong together."""
        return ([("--node", node.definition()) for node in self.nodes.values()]
                + [("--param", ",".join(self._parameters()))]
                + [("--conf", line) for line in self._settings()]
                + [("--accounting",)] * self.accounting)

    def topology_lines(self):
        if not self.topology:
            return []
        return ([f"SwitchName=leaf{i} Nodes=n[{2 * i + 1}-{2 * i + 2}]" for i in range(4)]
                + [f"SwitchName=island{i} Switches=leaf[{2 * i}-{2 * i + 1}]" for i in range(2)]
                + ["SwitchName=core Switches=island[0-1]"])

    def sacctmgr_lines(self):
        if not self.accounting:
            return []
        smallest = max(2, min(node.cpus for node in self.nodes.values()))
        settings = {"perjob": f"MaxTRESPerJob=cpu={smallest}", "peruser": "MaxTRESPerUser=cpu=4",
                    "high": "Preempt=normal", "within": "PreemptMode=within,cancel"}
        return [f"add qos {name} {settings[name]}" for name in self.qos_names] + [
            "add account a",
            f"add user {','.join(USERS)} Account=a DefaultQOS=normal"
            f" QOS=normal,{','.join(self.qos_names)}"]
