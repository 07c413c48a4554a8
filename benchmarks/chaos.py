"""One study in containers, once in peace and once under attack: `python -m benchmarks.chaos`.

The agent is deterministic, so the two tables must be equal. Exits with 1 if not, or if anything is left.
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
from orchestrator.study.folder import StudyFolder

FAULTS = (
    "server kill",
    "server freeze",
    "client abort",
    "failed launch",
    "container kill",
    "orchestrator kill",
)


class Trial:
    """A study, and the orchestrator that is at work on it."""

    def __init__(self, folder, routes, seeds):
        self.folder, self.study = folder, StudyFolder(folder / "study")
        self.scratch, self.post = folder / "scratch", self.study.folder / ".post"
        for made in (self.scratch, self.post, folder / "agent"):
            made.mkdir(parents=True)
        agent = shutil.copy(Path(__file__).with_name("chaos_agent.py"), folder / "agent")
        config = {
            "runtime": "docker",
            "agent": {"file": agent, "env": {"CHAOS_POST": str(self.post)}},
            "route_ids": list(range(routes)),
            "seeds": seeds,
            "reruns": 0,
            "slots": 2,
            "attempts": 10,
            "limits": {"max_ticks": 300},
            "timeouts": {"tick_s": 5},
            "out": "study",
        }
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

    def servers(self):
        return {process: log for process, log in self.processes() if log.name.startswith("server-")}

    def containers(self):
        label = {"label": f"{STUDY_LABEL}={self.study.label}"}
        return connect().containers.list(True, filters=label, ignore_removed=True)

    def strike(self, fault):
        """Whether it struck; it does not once the study has run out of episodes."""
        (self.post / "wanted").touch()
        if not self.until((self.post / "target").exists):
            return False
        target = json.loads((self.post / "target").read_bytes())
        slot, attempt = Path(target["slot"]), Path(target["attempt"])
        servers = self.servers()
        (server,) = (process for process, log in servers.items() if log.is_relative_to(slot))
        if fault == "server freeze":
            server.suspend()
        elif fault == "client abort":
            self._client_of(attempt).send_signal(signal.SIGABRT)
        elif fault == "container kill":
            runner = str(slot / "server" / "job_runner.sh")
            next(
                container for container in self.containers() if container.attrs["Config"]["Cmd"] == [runner]
            ).kill()
        elif fault == "orchestrator kill":
            self.run.kill()
            self.run.wait()
            self.start()
        else:
            self._kill_server(server, attempt)
        (self.post / "target").unlink()
        if fault == "failed launch" and (new := self.until(lambda: self.servers().keys() - servers.keys())):
            new.pop().kill()
        return True

    def _client_of(self, attempt):
        for process, _ in self.processes():
            with contextlib.suppress(psutil.Error):
                if str(attempt) in process.cmdline():
                    return process
        raise LookupError(attempt)

    def _kill_server(self, server, attempt):
        client, started = self._client_of(attempt), time.monotonic()
        server.kill()
        self.until(lambda: not client.is_running())
        self.notice_s.append(time.monotonic() - started)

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


def chaos(folder, routes, seeds, faults, seed):
    episodes, draw = 2 * routes * seeds, random.Random(seed)
    with contextlib.closing(Trial(folder / "peace", routes, seeds)) as peace:
        peace.run.wait()
    kinds = list(itertools.islice(itertools.cycle(FAULTS), faults))
    draw.shuffle(kinds)
    moments = sorted(draw.randrange(episodes - 3) for _ in kinds)
    struck = Counter()
    with contextlib.closing(Trial(folder / "attack", routes, seeds)) as attack:
        for moment, fault in zip(moments, kinds, strict=True):
            attack.until(lambda moment=moment: attack.scored() >= moment, pause_s=0.3)
            struck[fault] += attack.strike(fault)
        attack.run.wait()
    statuses = [peace.run.returncode, attack.run.returncode]
    return {
        "episodes": episodes,
        "scored": attack.scored(),
        "faults": dict(struck),
        "failed_attempts": len(attack.results()) - attack.scored(),
        "failed_launches": len(list(attack.study.folder.glob("launches/*"))),
        "slowest_notice_of_a_dead_server_s": round(max(attack.notice_s, default=0), 3),
        "exit_statuses": statuses,
        "tables_equal": statuses == [0, 0] and attack.table() == peace.table(),
        "left": attack.leftovers(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"routes": 10, "seeds": 10, "faults": 60, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keep", type=Path, help="a new folder in which both studies stay")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        found = chaos(folder, options.routes, options.seeds, options.faults, options.seed)
    print(json.dumps(found, indent=2))
    sys.exit(not found["tables_equal"] or bool(found["left"]))


if __name__ == "__main__":
    main()
