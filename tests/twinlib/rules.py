"""The five rules of "never worse than stock", as checks of two twins' jobs."""
import time
from dataclasses import dataclass

from .sites import BACKFILL, MAIN

# Backfill rounds to minutes, and the twins' jobs start seconds apart.
CLOCK_MARGIN = 180


@dataclass
class Fault:
    rule: int  # 0 is for the controller's own health
    kind: str
    text: str
    keys: tuple = ()


class Queue:
    """The order in which Slurm takes the eligible jobs."""

    def __init__(self, site, jobs, records):
        self.site, self.jobs, self.records = site, jobs, records
        self.eligible = [key for key, record in records.items() if record.eligible]

    def job(self, key):
        return self.jobs[self.records[key].name]

    def is_blurred(self, key):
        """Whether it has several priorities, of which Slurm shows whichever it used last."""
        return (len(self.job(key).qos) > 1
                or self.site.priority in ("partition", "size")
                and len(self.records[key].partitions) > 1)

    def _place(self, key, partition):
        return (-self.site.partitions[partition].tier, -self.records[key].priority,
                self.job(key).arrival, key)

    def order(self, partition, keys):
        return sorted((key for key in keys
                       if partition in self.records[key].partitions and not self.is_blurred(key)),
                      key=lambda key: self._place(key, partition))

    def may_precede(self, first, second):
        if self.is_blurred(first) or self.is_blurred(second):
            return True
        if "high" in self.job(first).qos and "high" not in self.job(second).qos:
            return True
        # Preemption by QOS sorts first, and its order is not transitive.
        if self.site.preemption == "qos" and any(
                "high" in self.job(key).qos for key in self.eligible):
            return "high" not in self.job(second).qos or bool(self.job(first).qos)
        return (min(self._place(first, name) for name in self.records[first].partitions)
                < max(self._place(second, name) for name in self.records[second].partitions))

    def mates(self, key):
        """The eligible jobs whose turns it may take, itself among them."""
        workflow = self.job(key).workflow
        return [key] + [other for other in self.eligible
                        if workflow and self.job(other).workflow == workflow and other != key]

    def ahead_of(self, key):
        return {other for other in self.eligible if other != key and any(
            self.may_precede(first, second)
            for first in self.mates(other) for second in self.mates(key) if first != second)}


def _orders(site, jobs, stock, hetero):
    queues = Queue(site, jobs, stock), Queue(site, jobs, hetero)
    keys = [key for key in queues[0].eligible if key in hetero and hetero[key].eligible]
    for partition in site.partitions:
        yield partition, *(queue.order(partition, keys) for queue in queues)


def swapped(site, jobs, stock, hetero):
    """The jobs that have another place in the queue than under stock."""
    return {key for _, theirs, ours in _orders(site, jobs, stock, hetero)
            for key, other in zip(theirs, ours) if key != other}


def is_lifted_to_top(name, jobs, stock, hetero):
    """Whether hetero has raised the job, and none that "top" would count is above it."""
    def group(record):
        return jobs[record.name].user, jobs[record.name].qos, record.partitions

    return any(own.name == name and key in stock and own.priority > stock[key].priority and all(
        other.priority <= own.priority for other in hetero.values()
        if other.pending and group(other) == group(own)) for key, own in hetero.items())


def check_queue(site, jobs, stock, hetero, identical):
    """Rule 5, on two queues that hold the same jobs."""
    for partition, theirs, ours in _orders(site, jobs, stock, hetero):
        for pair in zip(theirs, ours):
            first, second = (jobs[stock[key].name] for key in pair)
            text = f"{partition} has {' '.join(ours)}, and stock {' '.join(theirs)}"
            if first.user != second.user:
                yield Fault(5, "users-reordered", text, pair)
            elif first is not second and identical:
                yield Fault(1, "queue-reordered", text, pair)
            elif first is not second and not (first.workflow and first.workflow == second.workflow):
                yield Fault(3, "turn-left-workflow", text, pair)
            else:
                continue
            break


def check_untouched(stock, hetero, preempted=()):
    """Rule 2: no job is lost, held or ended that stock leaves alone."""
    for key, theirs in stock.items():
        ours = hetero.get(key)
        if not theirs.live:
            continue
        if not ours or not ours.live and ours.name not in preempted:
            yield Fault(2, "ended", f"{key} has ended", (key,))
        elif ours.held and not theirs.held:
            yield Fault(2, "held", f"{key} is held", (key,))


def check_restored(site, jobs, stock, hetero):
    """Rule 5, after a clean stop and a start without the plugins."""
    queue = Queue(site, jobs, stock)
    for key, theirs in stock.items():
        ours = hetero.get(key)
        if not (ours and theirs.pending and ours.pending):
            continue
        if ours.required != theirs.required:
            yield Fault(5, "pin-remains", f"{key} requires {','.join(ours.required)}", (key,))
        elif ours.nice != theirs.nice:
            yield Fault(5, "nice-remains", f"{key} has nice {ours.nice}, not {theirs.nice}", (key,))
        elif ours.priority != theirs.priority and not queue.is_blurred(key):
            yield Fault(5, "priority-remains", f"{key} has another priority", (key,))


class Round:
    """Rules 1 to 4, on two outcomes of the same state. `queue` is stock's, beforehand."""

    def __init__(self, queue, reservations, stock, hetero, gated, waited):
        self.site, self.queue, self.reservations = queue.site, queue, reservations
        self.stock, self.hetero, self.gated = stock, hetero, gated
        self.waiters = {key for key, record in hetero.records.items() if record.waits}
        self.waited = waited | self.waiters | hetero.refused | {
            key for key in hetero.starts if hetero.records[key].has_waited}
        self.differing = {key for key in {*stock.starts, *hetero.starts} if not self._alike(key)}

    def _alike(self, key):
        theirs, ours = self.stock.starts.get(key), self.hetero.starts.get(key)
        return (theirs and ours and theirs.nodes == ours.nodes
                and self.stock.records[key].same_as(self.hetero.records[key]))

    @staticmethod
    def _summary(acts):
        return [(act.key, act.nodes, act.preemptor) for act in acts]

    def raced(self):
        """Whether the twins differ, and the order of their two schedulers may be why."""
        if len(self.site.schedulers) < 2 or not self.differing and (
                self._summary(self.stock.acts) == self._summary(self.hetero.acts)):
            return False
        if self.gated:
            return self.stock.backfill_early or self.hetero.backfill_early
        first = {outcome.acts[0].scheduler for outcome in (self.stock, self.hetero) if outcome.acts}
        return first == {MAIN, BACKFILL}

    def check(self, identical):
        if identical:
            yield from self._check_identical()
        yield from self._check_preemptions()
        for act in self.stock.repeatable():
            if act.preemptor:
                yield from self._check_preemptor(act)
            elif act.key in self.stock.starts and act.key not in self.hetero.starts:
                yield from self._check_missed(act.key)
        for key in self.comparable():
            yield from self._check_placement(key)
        for key in sorted((self.waiters | self.hetero.refused) & set(self.stock.starts)):
            yield from self._check_waiter(key)
        yield from self._check_reserved_starts()

    def _check_identical(self):
        theirs, ours = self.stock.repeatable(), self.hetero.repeatable()
        if self._summary(theirs) != self._summary(ours):
            keys = {key for key, *_ in set(self._summary(theirs)) ^ set(self._summary(ours))}
            yield Fault(1, "starts-differ" if keys else "order-differs",
                        "other jobs started, or elsewhere" if keys else "the order differs",
                        tuple(sorted(keys)))
            return
        for first, second in zip(theirs, ours):
            if self.gated and first.turn == 1 < second.turn:
                yield Fault(1, "later-pass", f"{first.key} missed the first pass", (first.key,))
            elif first.key in self.differing and not self.stock.preemptions:
                yield Fault(1, "share-differs", f"{first.key} got other resources", (first.key,))

    def _check_preemptions(self):
        spared = {act.key for act in self.hetero.preemptions} - {
            act.key for act in self.stock.preemptions}
        for act in self.hetero.repeatable():
            if act.key not in spared or not act.preemptor:
                continue
            # Its need really differs if it, or a job before it, was placed or ordered otherwise.
            earlier = self.hetero.before(act)
            if (any(not other.preemptor and other.key in self.differing for other in earlier)
                    or self._took_a_turn(act.preemptor)):
                return
            yield Fault(2, "preempted", f"{act}, which stock leaves alone",
                        (act.key, act.preemptor))

    def _took_a_turn(self, name):
        """Whether the job's place may have changed, though its priority is Slurm's."""
        job = self.queue.jobs[name]
        return job.workflow and "within" not in job.qos

    def _check_preemptor(self, act):
        if act is not self.stock.preemptions[0] or self.hetero.preemptions:
            return
        for key in self.stock.starts:
            if self.stock.records[key].name == act.preemptor and key not in self.hetero.starts:
                yield from self._check_missed(key)

    def _reserves_otherwise(self, key):
        theirs, ours = self.stock.records[key], self.hetero.records[key]
        return theirs.reserved != ours.reserved or bool(
            ours.reserved and abs((theirs.start or 0) - (ours.start or 0)) > CLOCK_MARGIN)

    def _met_the_same_state(self, key):
        theirs, ours = self.stock.starts[key], self.hetero.starts[key]
        earlier = [sorted(self._summary(outcome.before(act)))
                   for outcome, act in ((self.stock, theirs), (self.hetero, ours))]
        return (earlier[0] == earlier[1] and theirs.scheduler == ours.scheduler
                and not any(other in self.differing or by for other, _, by in earlier[0])
                and not any(other in self.waited
                            or ours.scheduler == BACKFILL and self._reserves_otherwise(other)
                            for other in self.queue.ahead_of(key)))

    def comparable(self):
        """The jobs whose two placements can be held against each other."""
        return [act.key for act in self.stock.repeatable() if not act.preemptor
                and self.stock.records[act.key].running and self.hetero.records[act.key].running
                and self._met_the_same_state(act.key)]

    def _check_placement(self, key):
        theirs, ours = self.stock.records[key], self.hetero.records[key]
        nodes = [[self.site.nodes[name] for name in record.share] for record in (theirs, ours)]
        weights = [sorted((node.weight for node in side), reverse=True) for side in nodes]
        if weights[1][0] > weights[0][0] or len(nodes[0]) == len(nodes[1]) and any(
                second > first for first, second in zip(*weights)):
            yield Fault(2, "heavier", f"{key} has weights {weights[1]}, not {weights[0]}", (key,))
        if self.site.bills and ours.billing > theirs.billing:
            yield Fault(2, "dearer", f"{key} is billed {ours.billing}, not {theirs.billing}",
                        (key,))
        for level in range(len(nodes[0][0].switches)):
            first, second = (len({node.switches[level] for node in side}) for side in nodes)
            if second > first:
                yield Fault(2, "more-switches",
                            f"{key} spans {second} switches of level {level}, not {first}", (key,))

    def _check_missed(self, key):
        ours = self.hetero.records[key]
        if not ours.pending or key in self.waited or self._has_cause(key):
            return
        if ours.requeued:
            yield Fault(2, "stranded", f"{key} was started and undone", (key,))
        elif self.waited:
            yield Fault(3, "stuck-behind-waiter", f"{key} did not start, and nothing took its room",
                        (key, *sorted(self.waited)))
        else:
            yield Fault(3, "not-started", f"{key} did not start, and nothing took its room", (key,))

    def _has_cause(self, key):
        """Whether the jobs ahead explain why one that stock started is pending."""
        act, job = self.stock.starts[key], self.queue.job(key)
        ahead = self.queue.ahead_of(key) | {
            other.key for other in self.stock.before(act) if not other.preemptor}
        if act.scheduler == BACKFILL:
            ahead |= {other.key for other in self.hetero.starts.values() if other.scheduler == MAIN}
        if job.heterogeneous:
            ahead = {other for other in ahead if self.queue.job(other) is not job}
            if any(self._took_from(other, part) for part in self.stock.starts
                   if self.queue.job(part) is job for other in ahead):
                return True
        moved = ahead & self.differing
        if any(self._took_from(other, key) for other in moved):
            return True
        for other in ahead:
            record, rival = self.hetero.records[other], self.queue.job(other)
            if other in self.waited:
                # A parallel waiter reserves, and a wait that has ended may have left a blocker.
                if not rival.one_node or not record.waits:
                    return True
            elif record.pending and (moved or rival.workflow or self._reserves_otherwise(other)
                                     and act.scheduler == BACKFILL):
                return True
        return False

    def _took_from(self, other, key):
        if other not in self.hetero.starts or other not in self.differing:
            return False
        job, rival = self.queue.job(key), self.queue.job(other)
        return bool(set(self.hetero.starts[other].nodes) & set(self.stock.starts[key].nodes)
                    or job.licence and rival.licence
                    or job.user == rival.user and set(job.qos) & set(rival.qos))

    def _may_preempt(self, key, victim):
        job, other = self.queue.job(key), self.queue.job(victim.key)
        if self.site.preemption == "partition_prio":
            return "side" in self.hetero.records[key].partitions and victim.partitions == ["main"]
        return "high" in job.qos and not other.qos or "within" in set(job.qos) & set(other.qos)

    def _check_waiter(self, key):
        job, record, longest = self.queue.job(key), self.hetero.records[key], self.site.max_wait
        if job.licence:
            yield Fault(4, "waiter-has-licence", f"{key} may lose its licence", (key,))
        if 0 < job.slack < longest:
            yield Fault(4, "waiter-has-deadline", f"{key} may miss its deadline", (key,))
        if any(other.running and self._may_preempt(key, other)
               for other in self.hetero.records.values()):
            yield Fault(4, "waiter-may-preempt", f"{key} waits though it may preempt", (key,))
        if any(start and 0 < start - time.time() - record.seconds < longest - CLOCK_MARGIN
               for start in self.reservations.values()):
            yield Fault(4, "waiter-has-window", f"{key} may miss its window before a reservation",
                        (key,))
        if job.one_node and record.waits and record.reserved:
            yield Fault(4, "waiter-reserves", f"{key} fits one node, yet reserves", (key,))

    def _check_reserved_starts(self):
        """With waits as the only difference, the first reservation that moves is not later."""
        if not self.differing or not self.differing <= self.waiters or self.stock.preemptions:
            return
        moved = [key for key in self.queue.eligible
                 if key not in self.differing and self._reserves_otherwise(key)]
        for key in moved:
            theirs, ours = self.stock.records[key], self.hetero.records[key]
            if (theirs.reserved and ours.reserved and not ours.waits
                    and (ours.start or 0) > (theirs.start or 0) + CLOCK_MARGIN
                    and not self.queue.ahead_of(key) & {*moved, *self.waiters}):
                yield Fault(4, "reservation-pushed-back",
                            f"{key} is to start {ours.start - theirs.start} s later",
                            (key, *sorted(self.waiters)))

    def check_waits_ended(self, later):
        """Rule 4's bound, given hetero's outcome once hetero_max_wait has passed."""
        waiters = self.waiters & set(self.stock.starts)
        for key in sorted(waiters):
            record = later.records[key]
            if record.waits or record.pending and self.differing == {key}:
                yield Fault(4, "wait-unbounded", f"{key} is pending after hetero_max_wait", (key,))
