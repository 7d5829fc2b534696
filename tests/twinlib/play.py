"""One seed: rounds of the same commands on both twins, each judged by the rules."""
import itertools
import random
import shutil
import tempfile
import time
from pathlib import Path

from . import report, rules
from .clusters import Broken, Cluster, Pair
from .sites import SHORT_WAIT, Site
from .workload import Command, Workload

MIN_JOBS, MIN_EVENTS = 40, 10
# The plugin's thread may lag, so a fault of state must outlast this many further passes.
GRACE_PASSES = 3


class Failed(Exception):
    """The twins have parted for good; the faults are in the game."""


class Game:
    def __init__(self, seed, options):
        self.seed, self.options = seed, options
        self.rng = random.Random(seed)
        self.site = Site(self.rng, options.release, options.accounting)
        self.workload = Workload(self.site, self.rng)
        self.jobs = self.workload.jobs
        self.identical = options.control or self.site.kind != "mixed"
        self.reconfigures = self.rng.random() < 0.4
        self.job_count = self.event_count = self.rounds = self.not_compared = 0
        self.starts = self.same_state = 0
        self.had_wait = self.had_swap = False
        self.seconds, self.kept = 0, None
        self.faults, self.failures = [], []  # the first of each kind, and their reports
        self.history, self.transcript = [], []
        self.records = ({}, {})  # the last look at each twin
        self.outcomes = ()
        self.start_state, self.round_begins = {}, None  # for the replay
        self.reordered = set()  # workflows
        self.arrivals = itertools.count()

    def play(self):
        began = time.monotonic()
        home = Path(tempfile.mkdtemp(prefix="hetero-twin."))
        home.chmod(0o755)
        self.pair = Pair(Cluster(self.site, home / "stock"),
                         Cluster(self.site, home / "hetero", self.options.plugins,
                                 self.options.sanitizer))
        try:
            self.pair.both(Cluster.up)
            self._play_rounds()
        except Failed:
            pass
        except Broken as error:
            self._record([rules.Fault(0, "broken", str(error))])
        finally:
            self._record(rules.Fault(0, "reported", text) for text in self.pair.hetero.complaints())
            if self.options.keep:
                self.kept = Path(tempfile.mkdtemp(prefix=f"hetero-twin-{self.seed}."))
                (self.kept / "transcript").write_text("\n".join(self.transcript) + "\n")
            self.pair.both(Cluster.down, self.kept)
            shutil.rmtree(home)
        self.seconds = time.monotonic() - began
        return self

    def _play_rounds(self):
        for half, blocked in enumerate(self.rng.sample((True, False), 2)):
            if half:
                self._clear()
            self._singles(blocked and self.site.fast_nodes)
            self._batch(7, 2)
            if half:
                self._batch(max(7, MIN_JOBS - self.job_count), 3, last=True)
            else:
                self._batch(7, 3)
        self.pair.both(Cluster.close_gate)
        self._equalize()
        self.pair.both(Cluster.restart_as_stock)
        self._look()
        self._record([*rules.check_untouched(*self.records),
                      *rules.check_restored(self.site, self.jobs, *self.records)])

    def _record(self, faults):
        """The game goes on after a fault, so that a common kind hides no other."""
        known = {fault.kind for fault in self.faults}
        new = list({fault.kind: fault for fault in reversed(list(faults))
                    if fault.kind not in known}.values())
        if new:
            self.faults += new
            self.failures.append(report.failure(self, new))

    def _look(self):
        self.records = self.pair.both(Cluster.look_when_clean)

    def _names(self, condition):
        """The jobs all of whose records in stock meet the condition."""
        verdicts = {}
        for record in self.records[0].values():
            verdicts[record.name] = verdicts.get(record.name, True) and condition(record)
        return [name for name in self.jobs if verdicts.get(name)]

    def _send(self, commands, begin=None):
        """Returns how many of the commands Slurm took."""
        def execute(cluster):
            if begin:
                begin(cluster)
            return [cluster.execute(command) for command in commands]

        taken = 0
        for command, theirs, ours in zip(commands, *self.pair.both(execute)):
            self.transcript.append(f"{command.user}: {' '.join(command.words)} {theirs or ''}")
            if not theirs:
                self.history.append(command)
                taken += 1
            if bool(theirs) != bool(ours):
                self._record([rules.Fault(2, "rejected" if ours else "accepted",
                                          f"{' '.join(command.words)}: {ours or theirs}")])
                raise Failed
        return taken

    def _submit(self, jobs, begin=None):
        for job in jobs:
            job.arrival = next(self.arrivals)
        taken = self._send([job.command() for job in jobs], begin)
        self.job_count += taken
        return taken

    def _cancel(self, names):
        def cancel(cluster, records):
            live = {record.name for record in records.values() if record.live}
            if live & set(names):
                cluster.execute(Command(["scancel", *(f"${name}" for name in live & set(names))]))

        if names:
            self.pair.both(lambda cluster: cancel(cluster,
                                                  self.records[cluster is self.pair.hetero]))
            self._look()

    def _equalize(self, also=lambda record: False):
        """Cancels in both twins whatever differs, or may differ in what Slurm does not show."""
        self._look()
        stock, hetero = self.records
        names = {record.name for key, record in stock.items() if record.live and also(record)
                 or record.requeued or key not in hetero or hetero[key].requeued
                 or not record.same_as(hetero[key])}
        preemptors = {act.preemptor for outcome in self.outcomes for act in outcome.preemptions}
        # A job that starts in another's turn may hand its own turn down for good.
        started = {self.jobs[outcome.records[key].name].workflow
                   for outcome in self.outcomes for key in outcome.starts}
        mixed_up = started & self.reordered | {self.jobs[name].workflow for name in names}
        names |= {record.name for record in stock.values() if record.pending and (
            record.name in preemptors or self.jobs[record.name].workflow in mixed_up - {""})}
        self.outcomes = ()
        self._cancel(names)

    def _clear(self):
        self.pair.both(Cluster.close_gate)
        keep = set(self.rng.sample(list(self.jobs), len(self.jobs) // 5))
        self._equalize(lambda record: record.pending or record.name not in keep
                       or set(record.share) & set(self.site.fast_nodes))
        if self.workload.reservations:
            self.event_count += self._send([self.workload.reservation([])])
        self.pair.both(lambda cluster: (cluster.begin_round(False), cluster.open_gate(False)))

    def _singles(self, blocked):
        """Jobs that meet an open gate and an empty queue, one at a time."""
        workload = self.workload
        if blocked:
            self._open_round([workload.blocker(node) for node in blocked], judge=False)
            self._open_round([workload.patient(plain=self.rng.random() < 0.6)])
        for _ in range(2 if blocked else 4):
            self._open_round([workload.single()])

    def _open_round(self, jobs, judge=True):
        if any(record.pending for record in self.records[0].values()) or self._differ():
            self._equalize(lambda record: record.pending)
        self.start_state, self.round_begins = self.records[0], len(self.history)
        if not self._submit(jobs, lambda cluster: cluster.begin_round(judge)):
            return
        if judge:
            self._judge(gated=False)
        else:
            self._settle()
            self.transcript += report.round_lines(self)

    def _differ(self):
        stock, hetero = self.records
        return any(key not in hetero or not stock[key].same_as(hetero[key]) for key in stock)

    def _batch(self, job_count, event_count, last=False):
        """Jobs and events that arrive while the gate is closed."""
        self.pair.both(Cluster.close_gate)
        doomed = {name for name, job in self.jobs.items()
                  if self.rng.random() < 0.6 and not job.blocker}
        self._equalize(lambda record: record.name in doomed and not record.held)
        self.start_state, self.round_begins = self.records[0], None
        self._submit(self.workload.batch(job_count))
        while last and self.job_count < MIN_JOBS:
            self._submit(self.workload.batch(1))
        # The events are to meet priorities that the plugin has already changed.
        self._compare_queues()
        goal = max(self.event_count + event_count, MIN_EVENTS * last)
        while self.event_count < goal:
            event = self.workload.event(
                self._names(lambda record: record.pending and not record.held),
                self._names(lambda record: record.held and record.reason.startswith("JobHeld")),
                self._names(lambda record: record.running))
            by_operator = event.words[1] == "top" and event.user == "root"
            self.event_count += self._top(event) if by_operator else self._send([event])
            self._look()
        if self.reconfigures and self.rng.random() < 0.4:
            self.reconfigures = False
            self.pair.both(Cluster.reconfigure)
            self.history.append(Command(["scontrol", "reconfigure"]))
            self.event_count += 1
        self._compare_queues()
        self.start_state = self.records[0]
        wake = self.rng.random() < 0.8
        self.pair.both(lambda cluster: (cluster.begin_round(), cluster.open_gate(wake)))
        self._judge(gated=True)

    def _top(self, event):
        """hetero knows an operator's "top" only by its effect: see doc/guarantees.md."""
        self._compare_queues()
        user = self.jobs[event.subject].user
        unseen = rules.is_lifted_to_top(event.subject, self.jobs, *self.records)
        taken = self._send([event])
        if unseen:
            self._equalize(lambda record: record.pending and self.jobs[record.name].user == user)
        else:
            self._next_pass(any)
        return taken

    def _next_pass(self, enough=all):
        self.pair.both(lambda cluster: cluster.await_pass(self.site.schedulers, enough=enough))

    def _note_swaps(self):
        keys = rules.swapped(self.site, self.jobs, *self.records)
        self.had_swap |= bool(keys)
        self.reordered |= {self.jobs[self.records[0][key].name].workflow for key in keys}

    def _compare_queues(self):
        for _ in range(1 + GRACE_PASSES):
            self._next_pass(any)
            self._look()
            faults = [*rules.check_untouched(*self.records),
                      *rules.check_queue(self.site, self.jobs, *self.records, self.identical)]
            if not faults:
                break
        self._record(faults)
        self._note_swaps()
        if faults:
            self._equalize(lambda record: record.pending)

    def _settle(self):
        self.outcomes = self.pair.both(Cluster.settle)
        self.records = tuple(outcome.records for outcome in self.outcomes)

    def _judge(self, gated):
        self.rounds += 1
        began, waited = time.monotonic(), set()
        for attempt in range(1 + GRACE_PASSES):
            if attempt:
                self._next_pass()
            self._settle()
            queue = rules.Queue(self.site, self.jobs, {**self.records[0], **self.start_state})
            round_ = rules.Round(queue, self.workload.reservations, *self.outcomes, gated, waited)
            # A short wait may have come and gone unseen.
            unseen = (not attempt and not self.identical
                      and time.monotonic() - began > self.site.max_wait - 1)
            waited = round_.waited
            preempted = {self.records[1][act.key].name for act in self.outcomes[1].preemptions}
            faults = list(rules.check_untouched(*self.records, preempted))
            if unseen or round_.raced():
                self.not_compared += 1
                break
            faults += round_.check(self.identical)
            # Later passes cannot mend a start, and a short wait would end meanwhile.
            known = {fault.kind for fault in self.faults}
            if all(fault.rule < 3 or fault.kind in known for fault in faults) or (
                    self.site.max_wait == SHORT_WAIT and attempt
                    and any(fault.rule == 4 for fault in faults)):
                break
        self.starts += len(round_.stock.starts)
        self.same_state += len(round_.comparable())
        self.transcript += report.round_lines(self)
        self._record(faults)
        self._note_swaps()
        if round_.waiters & set(round_.stock.starts):
            self.had_wait = True
            if self.site.max_wait == SHORT_WAIT:
                self._await_end_of_waits(round_)

    def _await_end_of_waits(self, round_):
        hetero = self.pair.hetero
        deadline = time.monotonic() + self.site.max_wait + 1
        late_passes = 0
        while late_passes <= GRACE_PASSES:
            late_passes += time.monotonic() > deadline
            hetero.await_pass(self.site.schedulers)
            self.outcomes = (round_.stock, hetero.settle())
            self.records = (self.records[0], self.outcomes[1].records)
            faults = list(round_.check_waits_ended(self.outcomes[1]))
            if not faults:
                break
        self._record(faults)
