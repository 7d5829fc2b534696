"""What a controller shows: its jobs, from scontrol, and its decisions, from its log."""
import re
import time
from dataclasses import dataclass

from .sites import BACKFILL, MAIN

SUBMISSION = "submission"
WAITS = re.compile(r"\bdo=(wait|limit|yield)\b")
HAS_WAITED = re.compile(r"\bdo=(waited|gave_up)\b")


def numbers(ranges):
    """Expands "1-3,5"."""
    for part in ranges.split(","):
        first, _, last = part.partition("-")
        yield from range(int(first), int(last or first) + 1)


def node_names(hostlist):
    if not hostlist or hostlist == "(null)":
        return ()
    return tuple(f"n{number}" for number in numbers(re.sub(r"[n\[\]]", "", hostlist)))


class Record:
    """A job, a task of an array, or a component of a heterogeneous job."""

    def __init__(self, key, fields, text):
        self.key, self.name, self.id = key, fields["JobName"], fields["JobId"]
        self.state, self.reason = fields["JobState"], fields["Reason"]
        self.priority, self.nice = int(fields["Priority"]), int(fields["Nice"])
        self.partitions = fields["Partition"].split(",")
        # Backfill may undo a heterogeneous job's start, and count no restart for that.
        self.requeued = fields["Restarts"] != "0" or (
            fields["EligibleTime"].isdigit() and int(fields["EligibleTime"]) > time.time() + 1)
        self.pending, self.running = self.state == "PENDING", self.state == "RUNNING"
        self.live = self.pending or self.running
        self.held = self.pending and self.priority == 0
        self.eligible = (self.pending and not self.held and not self.requeued
                         and fields["Dependency"] == "(null)")
        self.required = node_names(fields["ReqNodeList"])
        self.reserved = node_names(fields.get("SchedNodeList")) if self.pending else ()
        self.start = int(fields["StartTime"]) if fields["StartTime"].isdigit() else None
        self.seconds = self._seconds(fields["TimeLimit"])
        note = re.search(r"SystemComment=(.*)", text)
        self.note = note[1].strip() if note else ""
        self.waits = self.pending and bool(WAITS.search(self.note))
        self.has_waited = bool(HAS_WAITED.search(self.note))
        billing = re.search(r"billing=(\d+)", fields.get("AllocTRES") or fields.get("TRES", ""))
        self.billing = int(billing[1]) if billing else 0
        # For each node: CPUs, memory and GPUs, but not which ones.
        self.share = {
            node: (len(list(numbers(cpus))), memory, re.sub(r"\(.*?\)", "", gres))
            for nodes, cpus, memory, gres in re.findall(
                r" Nodes=(\S+) CPU_IDs=(\S+) Mem=(\d+) GRES=(\S*)", text)
            for node in node_names(nodes)} if self.running else {}

    @staticmethod
    def _seconds(limit):
        days, _, clock = limit.rpartition("-")
        hours, minutes, seconds = map(int, clock.split(":"))
        return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + seconds

    def same_as(self, other):
        if not (self.live or other.live):
            return True
        return ((self.state, self.held, self.share, sorted(self.partitions))
                == (other.state, other.held, other.share, sorted(other.partitions)))

    def __str__(self):
        where = ",".join(f"{node}*{share[0]}" for node, share in self.share.items())
        if self.pending:
            where = f"({self.reason})" + "".join(f" reserves {node}" for node in self.reserved)
        return (f"{self.state} {where} in {','.join(self.partitions)}"
                f" priority={self.priority} {self.note}").rstrip()


def parse_jobs(output):
    """Returns the records of "scontrol -d show job" by a key that is the same in both twins."""
    records = {}
    for text in re.split(r"^(?=JobId=)", output, flags=re.M)[1:]:
        fields = dict(reversed(re.findall(r"(?<!\S)(\w+)=(\S*)", text)))
        suffixes = [""]
        if "ArrayTaskId" in fields:
            suffixes = [f"_{task}" for task in numbers(fields["ArrayTaskId"])]
        elif "HetJobOffset" in fields:
            suffixes = ["+" + fields["HetJobOffset"]]
        for suffix in suffixes:
            key = fields["JobName"] + suffix
            records[key] = Record(key, fields, text)
    return records


@dataclass
class Entry:
    """A line of the log: "gate", "pass", "start", "preempt" or "wait"."""
    what: str
    scheduler: str = ""
    job: str = ""  # as logged: 7, 7_2(9) or 7+1(8)
    nodes: tuple = ()
    preemptor: str = ""

    @property
    def acts(self):
        return self.what in ("start", "preempt")


LINES = [(re.compile(pattern), make) for pattern, make in (
    (r"sched: Running job scheduler", lambda: Entry("pass", MAIN)),
    (r"_attempt_backfill: beginning", lambda: Entry("pass", BACKFILL)),
    (r"_slurm_rpc_(?:delete_reservation|resv_delete) complete for gate", lambda: Entry("gate")),
    (r"sched: Allocate JobId=(\S+) NodeList=(\S+)",
     lambda job, nodes: Entry("start", MAIN, job, node_names(nodes))),
    (r"Started JobId=(\S+) in \S+ on (\S+)",
     lambda job, nodes: Entry("start", BACKFILL, job, node_names(nodes))),
    (r"_slurm_rpc_allocate_resources JobId=(\S+) NodeList=(n\S+)",
     lambda job, nodes: Entry("start", SUBMISSION, job, node_names(nodes))),
    (r"preempted JobId=(\S+) .* for JobId=(\S+)",
     lambda job, preemptor: Entry("preempt", job=job, preemptor=preemptor)),
    (r"hetero: JobId=(\d+) waits for", lambda job: Entry("wait", job=job)),
)]


def parse_log(text):
    for line in text.splitlines():
        for pattern, make in LINES:
            match = pattern.search(line)
            if match:
                yield make(*match.groups())
                break


@dataclass
class Act:
    """A start or a preemption, with the number of the pass that made it."""
    key: str
    turn: int
    scheduler: str
    nodes: tuple
    preemptor: str  # the name of a job, if this is a preemption

    def __str__(self):
        if self.preemptor:
            return f"{self.key} preempted for {self.preemptor}"
        return f"{self.key}@{','.join(self.nodes)}/{self.scheduler}#{self.turn}"


class Outcome:
    """One twin's round: what it did, in order, and its jobs afterwards."""

    def __init__(self, entries, records, names):
        self.records, self.acts = records, []
        # Whether backfill acted while the main scheduler still might have.
        self.backfill_early = False
        turn, scheduler, main_is_done = 0, SUBMISSION, False
        for entry in entries:
            if entry.what == "pass":
                turn, scheduler = turn + 1, entry.scheduler
                main_is_done |= scheduler == MAIN
            elif entry.acts:
                by = entry.scheduler or scheduler
                self.backfill_early |= by == BACKFILL and not main_is_done
                main_is_done &= by == BACKFILL
                number, suffix = re.match(r"(\d+)([_+]\d+)?", entry.job).groups("")
                preemptor = entry.preemptor and names[re.match(r"\d+", entry.preemptor)[0]]
                self.acts.append(Act(names[number] + suffix, turn, by, entry.nodes, preemptor))
        # Once later jobs have taken the nodes that it passed over, a job's note no longer says so.
        refused = {names[entry.job] for entry in entries if entry.what == "wait"}
        self.refused = {key for key, record in records.items()
                        if record.pending and record.name in refused}
        self.preemptions = [act for act in self.acts if act.preemptor]
        # A heterogeneous job's start can be undone.
        self.starts = {act.key: act for act in self.acts
                       if not act.preemptor and not records[act.key].pending}

    def repeatable(self):
        """The acts up to the first pass that preempts: later ones depend on how fast jobs die."""
        if not self.preemptions:
            return self.acts
        return [act for act in self.acts if act.turn <= self.preemptions[0].turn]

    def before(self, act):
        return self.acts[:self.acts.index(act)]
