"""One study in containers, once undisturbed and once with injected faults: `python -m benchmarks.chaos`.

The agent is deterministic, so the two tables, and all its controls, must be equal.
Exits with 1 if not, or if anything is left.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import yaml

from orchestrator.runtimes.docker import STUDY_LABEL, connect
from orchestrator.runtimes.roles import CLIENT, RENDER_CLIENT, RENDER_SERVER, SERVER, SERVERS
from orchestrator.study.folder import StudyFolder
from routekit.trace import read_trace

# What each fault does, and in which container of the slot.
FAULTS = {
    "server kill": ("kill", SERVER),
    "server freeze": ("freeze", SERVER),
    "client abort": ("abort", CLIENT),
    "failed launch": ("fail launch", SERVER),
    "container kill": ("kill container", SERVER),
    "orchestrator kill": ("restart", CLIENT),
}
CROSSED_FAULTS = {
    **FAULTS,
    "rendering server kill": ("kill", RENDER_SERVER),
    "rendering server freeze": ("freeze", RENDER_SERVER),
    "rendering server's failed launch": ("fail launch", RENDER_SERVER),
    "rendering server's container kill": ("kill container", RENDER_SERVER),
    "renderer abort": ("abort", RENDER_CLIENT),
    "renderer freeze": ("freeze", RENDER_CLIENT),
    "renderer's container kill": ("kill container", RENDER_CLIENT),
}
CROSSED_ENGINES = {
    "ue4-world": {"world": "ue4", "sensors": "ue5"},
    "ue5-world": {"world": "ue5", "sensors": "ue4"},
}


class RunningStudy:
    """A study, and the orchestrator that is at work on it. Files in `mailbox` pause an episode for a fault."""

    def __init__(self, folder, routes, seeds, crossed):
        self.folder, self.study = folder, StudyFolder(folder / "study")
        self.scratch, self.mailbox = folder / "scratch", self.study.folder / ".mailbox"
        for made in (self.scratch, self.mailbox, folder / "agent"):
            made.mkdir(parents=True)
        agent = shutil.copy(Path(__file__).with_name("chaos_agent.py"), folder / "agent")
        config = {
            "runtime": "docker",
            "agent": {"file": agent, "env": {"CHAOS_MAILBOX": str(self.mailbox)}},
            "route_ids": list(range(routes)),
            "seeds": seeds,
            "reruns": 0,
            "slots": 2,
            "attempts": 10,
            "limits": {"max_ticks": 300},
            "timeouts": {"tick_s": 5},
            "out": "study",
        }
        if crossed:
            config |= {"engine": list(CROSSED_ENGINES), "engines": CROSSED_ENGINES}
            config["agent"]["env"]["CHAOS_CAMERA"] = "1"
        (folder / "orchestrator.yaml").write_text(yaml.safe_dump(config))
        self.notice_s = []
        self.start()

    def start(self):
        with (self.folder / "run.log").open("a") as log:
            command = [sys.executable, "-m", "orchestrator", "run"]
            env = {**os.environ, "TMPDIR": str(self.scratch)}
            self.run = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log)

    def until(self, condition, pause_s=0.01):
        """The condition's first true value, or None once the run has ended."""
        while not (value := condition()) and self.run.poll() is None:
            time.sleep(pause_s)
        return value or None

    def results(self):
        files = self.study.folder.glob("episodes/*/*/*/*/result.json")
        return [json.loads(file.read_bytes()) for file in files]

    def scored(self):
        return sum(result["outcome"] == "scored" for result in self.results())

    def processes(self):
        """This study's processes, each with the log in its scratch folder that it writes to."""
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                log = Path(f"/proc/{pid}/fd/1").readlink()
                if log.is_relative_to(self.scratch):
                    yield psutil.Process(pid), log

    def servers(self, role):
        return {
            process: log
            for process, log in self.processes()
            if log.name.startswith("server-") and log.parent.name == role
        }

    def containers(self):
        label = {"label": f"{STUDY_LABEL}={self.study.label}"}
        return connect().containers.list(True, filters=label, ignore_removed=True)

    def inject(self, action, role):
        """Inject one fault into a running episode. False if the study has no episodes left."""
        (self.mailbox / "wanted").touch()
        if not self.until((self.mailbox / "target").exists):
            return False
        target = json.loads((self.mailbox / "target").read_bytes())
        slot, attempt = Path(target["slot"]), Path(target["attempt"])
        servers = self.servers(role)
        if role in SERVERS:
            (affected,) = (process for process, log in servers.items() if log.is_relative_to(slot))
        else:
            affected = self._client_of(attempt, role)
        if action == "freeze":
            affected.suspend()
        elif action == "abort":
            affected.send_signal(signal.SIGABRT)
        elif action == "kill container":
            runner = str(slot / role / "job_runner.sh")
            next(
                container for container in self.containers() if container.attrs["Config"]["Cmd"] == [runner]
            ).kill()
        elif action == "restart":
            self.run.kill()
            self.run.wait()
            self.start()
        else:
            self._kill_server(affected, attempt)
        (self.mailbox / "target").unlink()
        if action == "fail launch" and (
            new := self.until(lambda: self.servers(role).keys() - servers.keys())
        ):
            new.pop().kill()
        return True

    def _client_of(self, attempt, role):
        for process, log in self.processes():
            with contextlib.suppress(psutil.Error):
                if log.parent.name == role and str(attempt) in process.cmdline():
                    return process
        raise LookupError(attempt)

    def _kill_server(self, server, attempt):
        client, started = self._client_of(attempt, CLIENT), time.monotonic()
        server.kill()
        self.until(lambda: not client.is_running())
        self.notice_s.append(time.monotonic() - started)

    def controls(self):
        """The agent's controls in each scored episode."""
        scored = (self.study.attempts.history(episode).scored for episode in self.study.manifest().episodes)
        return [[tick.control for tick in read_trace(folder).ticks()] for folder, _ in filter(None, scored)]

    def table(self):
        summary = json.loads((self.study.folder / "summary.json").read_bytes())
        arms = [
            [route[key] for key in ("id", "baseline", "candidate", "delta")] for route in summary["routes"]
        ]
        difference = [summary["difference"][key] for key in ("mean", "verdict", "like", "these")]
        return arms, summary["unpaired"], difference

    def leftovers(self):
        left = [*self.containers(), *self.processes(), *self.scratch.iterdir()]
        left += connect().networks.list(filters={"label": f"{STUDY_LABEL}={self.study.label}"})
        return [str(thing) for thing in left]

    def close(self):
        self.run.terminate()
        self.run.wait()


def chaos(folder, routes, seeds, faults, seed, crossed=False):
    episodes, draw = 2 * routes * seeds, random.Random(seed)
    table = CROSSED_FAULTS if crossed else FAULTS
    with contextlib.closing(RunningStudy(folder / "undisturbed", routes, seeds, crossed)) as undisturbed:
        undisturbed.run.wait()
    kinds = list(itertools.islice(itertools.cycle(table), faults))
    draw.shuffle(kinds)
    moments = sorted(draw.randrange(episodes - 3) for _ in kinds)
    injected = Counter()
    with contextlib.closing(RunningStudy(folder / "disturbed", routes, seeds, crossed)) as disturbed:
        for moment, fault in zip(moments, kinds, strict=True):
            disturbed.until(lambda moment=moment: disturbed.scored() >= moment, pause_s=0.3)
            injected[fault] += disturbed.inject(*table[fault])
        disturbed.run.wait()
    statuses = [undisturbed.run.returncode, disturbed.run.returncode]
    return {
        "episodes": episodes,
        "scored": disturbed.scored(),
        "faults": dict(injected),
        "failed_attempts": len(disturbed.results()) - disturbed.scored(),
        "reasons": Counter(
            result["reason"] for result in disturbed.results() if result["outcome"] != "scored"
        ),
        "failed_launches": len(list(disturbed.study.folder.glob("launches/*"))),
        "slowest_notice_of_a_dead_server_s": round(max(disturbed.notice_s, default=0), 3),
        "exit_statuses": statuses,
        "tables_equal": statuses == [0, 0] and disturbed.table() == undisturbed.table(),
        "controls_equal": statuses == [0, 0] and disturbed.controls() == undisturbed.controls(),
        "left": disturbed.leftovers(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"routes": 10, "seeds": 10, "faults": 60, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--crossed", action="store_true", help="crossed engines, and an agent with a camera")
    parser.add_argument("--keep", type=Path, help="a new folder in which both studies stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        found = chaos(folder, options.routes, options.seeds, options.faults, options.seed, options.crossed)
    print(json.dumps(found, indent=2))
    sys.exit(not (found["tables_equal"] and found["controls_equal"]) or bool(found["left"]))


if __name__ == "__main__":
    main()
