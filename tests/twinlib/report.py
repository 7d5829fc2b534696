"""What the twin test prints: a line for a seed, a failure with its replay, and the totals."""
import re
import shlex
from collections import Counter

from .clusters import CLOSE_GATE, JOB_SCRIPT, OPEN_GATE, WAKE_PLUGIN

MIN_SHARE = 0.25
# In a smaller sample a low share may be chance.
MIN_SEEDS_FOR_SHARES = 20


def seed_line(game):
    return (f"{'FAIL' if game.faults else 'ok  '} seed {game.seed}: {game.job_count} jobs,"
            f" {game.event_count} events, {game.rounds} rounds, {game.seconds:.0f} s,"
            f" wait {'yes' if game.had_wait else 'no'}, swap {'yes' if game.had_swap else 'no'}"
            f" ({game.site.describe()})" + (f", logs in {game.kept}" if game.kept else ""))


def _acts(game):
    return [f"{side} did: {' '.join(map(str, outcome.acts)) or 'nothing'}"
            for side, outcome in zip(("stock ", "hetero"), game.outcomes)]


def round_lines(game):
    return [f"== round {game.rounds}", *_acts(game),
            *(f"  {key}: {record}" for key, record in game.records[1].items() if record.live)]


def failure(game, faults):
    lines = []
    for fault in faults:
        rule = f"rule {fault.rule}" if fault.rule else "controller"
        lines.append(f"seed {game.seed}, {rule}, {fault.kind}: {fault.text}")
        for key in fault.keys:
            lines += [f"  {key} {side}: {records[key]}"
                      for side, records in zip(("stock ", "hetero"), game.records)
                      if key in records]
    lines += _acts(game)
    return "\n".join(["    " + line for line in "\n".join(lines).splitlines()] + replay(game))


def _shell(command, known, extra=()):
    """The command as a line of shell, without its dependencies on jobs that are gone."""
    words = []
    for word in command.words:
        word = re.sub(r":\$(j\d+)", lambda match: match[0] if match[1] in known else "", word)
        if word != "--dependency=afterany":
            words.append(word.removesuffix("afterany") if "$" in word or word.endswith("afterany")
                         else shlex.quote(word))
    at = words.index(":") if ":" in words else len(words) - (words[-1] == "job")
    line = " ".join(["as", command.user] * (command.user != "root")
                    + words[:at] + list(extra) + words[at:])
    if command.words[0] == "salloc":
        return f"{line} & sleep 1; {command.subject}=$(squeue -h -n {command.subject} -o %i)"
    return f"{command.subject}=$({line})" if command.submits else line


def _set_up(site):
    yield "d=$(mktemp -u); as() { setpriv --reuid $1 --regid $1 --clear-groups \"${@:2}\"; }"
    yield "contribs/cluster up -d $d --owner $$ --no-start \"$@\" \\"
    line = " "
    for group in map(shlex.join, site.cluster_options()):
        if len(line) + len(group) > 96:
            yield line + " \\"
            line = " "
        line += " " + group
    yield line
    yield f". $d/env; printf {shlex.quote(repr(JOB_SCRIPT)[1:-1])} >$d/work/job"
    if site.topology:
        yield f"printf '%s\\n' {shlex.join(site.topology_lines())} >$d/topology.conf"
    yield from (f"sacctmgr -Qi {line}" for line in site.sacctmgr_lines())
    yield "contribs/cluster start all; cd $d/work"


def replay(game):
    """A script that rebuilds the last round from the jobs that were live in it."""
    begins = len(game.history) if game.round_begins is None else game.round_begins
    state = game.start_state
    seen = {record.name for record in state.values()}
    known = {record.name for record in state.values() if record.live}
    known |= {command.subject for command in game.history if command.submits} - seen
    running = {record.name: record for record in reversed(state.values()) if record.running}
    lines = ["#!/bin/bash", f"# Seed {game.seed}. Run as root in the checkout, with --stock,"
             " --plugins DIR or nothing.", *_set_up(game.site)]
    earlier = [command for command in game.history[:begins] if not command.subject
               or command.subject in known or command.subject in game.workload.reservations]
    for command in earlier:
        if command.submits and command.subject in running:
            record = running[command.subject]
            lines.append(_shell(command, (), ["-p", *record.partitions,
                                              "-w", ",".join(record.share)]))
    lines.append(f"sleep 3; {CLOSE_GATE}")
    for command in earlier:
        if command.subject not in running:
            lines.append("sleep 1; " * (not command.submits) + _shell(command, known))
    lines.append(f"sleep 2; {OPEN_GATE}; {WAKE_PLUGIN}")
    lines += [_shell(command, known) for command in game.history[begins:]]
    lines.append("sleep 6; squeue -t all -S i -O name:6,username:8,state:11,nodelist:12,"
                 "schednodes:12,prioritylong:11,system_comment:100")
    return ["    --- replay", *("    " + line for line in lines), "    ---"]


def summary(games, control):
    """Returns the closing lines, and whether the run as a whole has passed."""
    failed = [game for game in games if game.faults]
    shares = {"a wait": sum(game.had_wait for game in games) / len(games),
              "a swap": sum(game.had_swap for game in games) / len(games)}
    lines = [", ".join(f"{share:.0%} of the seeds had {what}" for what, share in shares.items()),
             f"{sum(game.not_compared for game in games)} of"
             f" {sum(game.rounds for game in games)} rounds not compared",
             f"{sum(game.same_state for game in games)} of {sum(game.starts for game in games)}"
             " starts of stock were compared from the very same state"]
    kinds = Counter(kind for game in failed
                    for kind in {(fault.rule, fault.kind) for fault in game.faults})
    for rule, kind in sorted(kinds):
        seeds = [str(game.seed) for game in failed
                 if any(fault.kind == kind for fault in game.faults)]
        lines.append(f"{f'rule {rule}' if rule else 'controller'}, {kind}: seeds {' '.join(seeds)}")
    idle = [what for what, share in shares.items() if share < MIN_SHARE
            and not control and len(games) >= MIN_SEEDS_FOR_SHARES]
    lines += [f"too few seeds had {what}: the run proves little" for what in idle]
    lines.append(f"{len(games) - len(failed)} passed, {len(failed)} failed")
    return "\n".join(lines), not failed and not idle
