"""Private clusters, run by contribs/cluster, and the pair that gets the same commands."""
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from os import environ, getpid
from pathlib import Path

from .sites import BACKFILL
from .state import Outcome, parse_jobs, parse_log

ROOT = Path(__file__).resolve().parents[2]
JOB_SCRIPT = "#!/bin/sh\nexec sleep 3600\n"
PATIENCE = 120  # seconds; it bounds a failure, and measures nothing
POLL = 0.04
# A reservation ends at one stroke, whereas drained nodes come back one by one.
CLOSE_GATE = ("scontrol create reservation ReservationName=gate StartTime=now Duration=100-0"
              " Nodes=ALL Users=root Flags=OVERLAP,IGNORE_JOBS")
OPEN_GATE = "scontrol delete ReservationName=gate"
WAKE_PLUGIN = "scontrol update PartitionName=main State=UP"


class Broken(Exception):
    """A cluster cannot go on."""


def run(words, **options):
    try:
        return subprocess.run(words, capture_output=True, text=True, timeout=2 * PATIENCE,
                              **options)
    except subprocess.TimeoutExpired:
        raise Broken(f"{' '.join(map(str, words))} hangs") from None


def checked(result):
    if result.returncode:
        raise Broken(f"{' '.join(map(str, result.args[:4]))} failed: {result.stderr.strip()}")
    return result.stdout


class Cluster:
    def __init__(self, site, directory, plugins=None, sanitizer=None):
        self.site, self.dir, self.plugins, self.sanitizer = site, directory, plugins, sanitizer
        self.env, self.ids, self.clients = {}, {}, []
        self.entries, self.log_offset, self.mark = [], 0, 0
        self.pid = None

    def _cluster(self, action, *words, env=None):
        checked(run([ROOT / "contribs/cluster", action, "-d", self.dir, *words], env=env))

    def up(self):
        plain = self.plugins and not self.sanitizer
        self._cluster("up", "--no-start", "--owner", str(getpid()),
                      *(["--plugins", self.plugins] if plain else ["--stock"]),
                      *(word for group in self.site.cluster_options() for word in group))
        exported = checked(run(["bash", "-c", '. "$0" && env -0', self.dir / "env"],
                               env={"PATH": environ["PATH"]}))
        self.env = dict(item.split("=", 1) for item in exported.split("\0") if item)
        self.env["SLURM_TIME_FORMAT"] = "%s"
        (self.dir / "work/job").write_text(JOB_SCRIPT)
        (self.dir / "work/job").chmod(0o755)
        if self.site.topology:
            (self.dir / "topology.conf").write_text("\n".join(self.site.topology_lines()) + "\n")
        for line in self.site.sacctmgr_lines():
            self.admin("sacctmgr", "-i", *line.split())
        self._start("all", self._sanitized_environment() if self.sanitizer else "")
        if self.plugins and not self._has_plugins():
            raise Broken(f"the controller has not loaded the plugins of {self.plugins}")

    def _sanitized_environment(self):
        """Clients have no sanitizer's runtime, so only the controller gets such plugins."""
        shutil.copytree(self.plugins, self.dir / "plugins", dirs_exist_ok=True)
        conf = (self.dir / "slurm.conf").read_text()
        (self.dir / "controller.conf").write_text(
            conf.replace("PluginDir=", f"PluginDir={self.dir}/plugins:"))
        preload = ":".join(filter(None, (self.sanitizer, self.env.get("LD_PRELOAD"))))
        log = f"log_path={self.dir}/log/sanitizer"
        return (f"SLURM_CONF={self.dir}/controller.conf LD_PRELOAD={preload}"
                f" ASAN_OPTIONS={log}:detect_leaks=0 UBSAN_OPTIONS={log}:print_stacktrace=1")

    def _start(self, daemon, environment=""):
        self._cluster("start", daemon, env={**environ, "HETERO_CTLD_ENV": environment})
        self._find_controller()

    def _find_controller(self):
        self.pid = (self.dir / "run/slurmctld.pid").read_text().strip()

    def _has_plugins(self):
        return f"{self.dir}/plugins/sched_backfill.so" in Path(f"/proc/{self.pid}/maps").read_text()

    def restart_as_stock(self):
        self._cluster("stop", "slurmctld")
        for plugin in (self.dir / "plugins").glob("*.so"):
            plugin.unlink()
        self._start("slurmctld")

    def down(self, keep=None):
        for client in self.clients:
            client.kill()
            client.communicate()
        if keep and (self.dir / "log").is_dir():
            shutil.copytree(self.dir / "log", keep / self.dir.name)
        if (self.dir / "run/nodes").exists():
            self._cluster("down")

    def _options(self, user):
        return {"env": self.env, "cwd": self.dir / "work", "stdin": subprocess.DEVNULL,
                **({} if user == "root" else {"user": user, "group": user, "extra_groups": []})}

    def admin(self, *words):
        return checked(run(words, **self._options("root")))

    def execute(self, command):
        """Returns Slurm's complaint, or None if it took the command."""
        words = [re.sub(r"\$(j\d+)", lambda match: self.ids.get(match[1], "0"), word)
                 for word in command.words]
        if words[0] == "salloc":
            return self._allocate(command, words)
        result = run(words, **self._options(command.user))
        if result.returncode:
            self.check_alive()
            return result.stderr.strip() or "failed"
        if command.submits:
            self.ids[command.subject] = result.stdout.strip()
        return None

    def _allocate(self, command, words):
        """salloc stays until its job starts, so it is only awaited until it has an id."""
        client = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                  text=True, **self._options(command.user))
        self.clients.append(client)
        said = []
        for line in client.stderr:
            said.append(line.strip())
            match = re.search(r"(?:Granted|Pending) job allocation (\d+)", line)
            if match:
                self.ids[command.subject] = match[1]
                return None
        self.check_alive()
        return " ".join(said) or "failed"

    def check_alive(self):
        if not Path(f"/proc/{self.pid}").exists():
            tail = (self.dir / "log/slurmctld.log").read_text(errors="replace").splitlines()[-3:]
            raise Broken("\n".join([f"the controller of {self.dir.name} died", *tail]))

    def complaints(self):
        """What the sanitizers and the plugins' own assertions have reported."""
        found = [path.read_text(errors="replace")[:3000]
                 for path in self.dir.glob("log/sanitizer.*")]
        for log in self.dir.glob("log/slurmctld.log"):
            found += re.findall(r".*hetero: assertion.*", log.read_text(errors="replace"))[:3]
        return found

    def look(self):
        self.check_alive()
        return parse_jobs(self.admin("scontrol", "-d", "show", "job"))

    def read_log(self):
        """Returns how many entries there are now."""
        with open(self.dir / "log/slurmctld.log", "rb") as log:
            log.seek(self.log_offset)
            lines = log.read().rpartition(b"\n")
        self.log_offset += len(lines[0]) + len(lines[1])
        self.entries += parse_log(lines[0].decode(errors="replace"))
        return len(self.entries)

    def _until(self, what, condition, pause=POLL):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.check_alive()
            if time.monotonic() > deadline:
                raise Broken(f"{self.dir.name} waited in vain for {what}")
            time.sleep(pause)
        return result

    def await_pass(self, schedulers, since=None, enough=all):
        """Returns once passes have begun. They hold the locks, so a look sees their end."""
        since = self.read_log() if since is None else since
        nudge = time.monotonic() + (0 if self.site.schedulers == (BACKFILL,) else 1)

        def passed():
            nonlocal nudge
            self.read_log()
            seen = {entry.scheduler for entry in self.entries[since:] if entry.what == "pass"}
            if enough(scheduler in seen for scheduler in schedulers):
                return True
            # Backfill only runs after a change.
            if BACKFILL in schedulers and time.monotonic() >= nudge:
                self.admin("scontrol", "update", "NodeName=n2", "Comment=twin")
                nudge = time.monotonic() + 2
            return False

        self._until("a scheduling pass", passed)

    def look_when_clean(self):
        def clean():
            records = self.look()
            return all(record.state != "COMPLETING" for record in records.values()) and [records]

        return self._until("jobs to end", clean, pause=0.25)[0]

    def reconfigure(self):
        self.admin("scontrol", "reconfigure")

        # Newer releases start a new process.
        def is_back():
            states = run(["sinfo", "-h", "-N", "-o", "%T"], **self._options("root"))
            self._find_controller()
            return states.stdout and not re.search(r"unknown|\*|down", states.stdout)

        self._until("the nodes", is_back, pause=0.25)

    def close_gate(self):
        self.admin(*CLOSE_GATE.split())

    def begin_round(self, align=True):
        """Where both schedulers run, begins just after backfill, so that the main one is first."""
        if align and len(self.site.schedulers) > 1:
            self.await_pass([BACKFILL])
        self.mark = self.read_log()

    def open_gate(self, wake):
        self.admin(*OPEN_GATE.split())
        if wake:
            self.admin(*WAKE_PLUGIN.split())

        def first_sign():
            self.read_log()
            # The opening is logged after the locks are given up, so a pass may come before it.
            return [index - entry.acts for index, entry in enumerate(self.entries)
                    if index >= self.mark and (entry.acts or entry.what == "gate")]

        self.mark = self._until("the gate", first_sign)[0]

    def _last_act(self):
        self.read_log()
        return max((index for index in range(self.mark, len(self.entries))
                    if self.entries[index].acts), default=-1)

    def settle(self):
        """Returns the round's outcome, once a pass of each scheduler has changed nothing."""
        since = self.read_log()
        if self._last_act() < 0:
            self.await_pass(self.site.schedulers, since, enough=any)
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            last = self._last_act()
            records = self.look_when_clean()
            if any(record.eligible for record in records.values()):
                preempted = any(entry.what == "preempt" for entry in self.entries[self.mark:])
                self.await_pass(self.site.schedulers, None if preempted else max(since, last))
                records = self.look()
            if self._last_act() == last and self._all_logged(records):
                names = {record.id: record.name for record in records.values()}
                names.update({number: name for name, number in self.ids.items()})
                return Outcome(self.entries[self.mark:], records, names)
        raise Broken(f"the queue of {self.dir.name} does not come to rest")

    def _all_logged(self, records):
        """A start at submission is logged after the locks are given up."""
        logged = {re.findall(r"\d+", entry.job)[-1] for entry in self.entries
                  if entry.what == "start"}
        return all(record.id in logged for record in records.values() if record.running)


class Pair:
    def __init__(self, stock, hetero):
        self.stock, self.hetero = stock, hetero

    def both(self, action, *arguments):
        """Runs action(cluster, ...) on the two at once, and returns stock's result and hetero's."""
        with ThreadPoolExecutor(1) as pool:
            first = pool.submit(action, self.stock, *arguments)
            second = action(self.hetero, *arguments)
            return first.result(), second
