"""A folder with a config, a scripted agent and a fault file, and the real command run in it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import yaml

from tests.support import orchestrator, wait_until

HERE = Path(__file__).parent


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


class Rig:
    """By default, one short episode on the UE4 profile. `agent` has a line for each drive of puppet.py."""

    def __init__(self, folder, faults=(), agent=(), **settings):
        self.folder, self.study, self.scratch = folder, folder / "study", folder / "scratch"
        self.scratch.mkdir(parents=True)
        self.agent_file = Path(shutil.copy(HERE / "puppet.py", folder))
        self.env = {"TMPDIR": str(self.scratch), "XDG_CACHE_HOME": str(folder / "cache")}
        self.script(faults, agent)
        engine = {"server_args": ["--fault-file", str(folder / "faults")]}
        self.config = {
            "engine": "ue4",
            "route_ids": ["0"],
            "seeds": 1,
            "reruns": 0,
            "slots": 1,
            "traffic": "none",
            "limits": {"max_ticks": 30},
            "agent": {"file": "puppet.py", "env": {"STAGE": str(folder)}},
            "engines": {"ue4": dict(engine), "ue5": dict(engine)},
            "out": "study",
            **settings,
        }

    def script(self, faults=(), agent=()):
        (self.folder / "faults").write_text(lines(faults))
        (self.folder / "script").write_text(lines(agent))

    def command(self, *arguments):
        self.save()
        return orchestrator(*arguments, cwd=self.folder, env=self.env)

    def run(self, *options):
        return self.command("run", *options)

    @contextlib.contextmanager
    def running(self, wrapper=()):
        """The run as a terminal's foreground job."""
        self.save()
        with subprocess.Popen(
            [*wrapper, sys.executable, "-m", "orchestrator", "run"],
            cwd=self.folder,
            env={**os.environ, **self.env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as run:
            try:
                yield run
            finally:
                run.kill()

    @contextlib.contextmanager
    def held(self, wrapper=()):
        """The run, once its agent has come to a `hold()`."""
        with self.running(wrapper) as run:
            wait_until(lambda: (self.folder / "holding").exists() or run.poll() is not None)
            assert run.poll() is None, run.stdout.read()
            try:
                yield run
            finally:
                self.release()

    def release(self):
        (self.folder / "holding").unlink(missing_ok=True)

    def attempts(self, seed=0, route="0", arm="ue4"):
        return sorted((self.study / "episodes" / arm / f"route-{route}" / f"seed-{seed}").glob("attempt-*"))

    def results(self, *episode, **named):
        """None for an attempt that was interrupted."""
        files = [attempt / "result.json" for attempt in self.attempts(*episode, **named)]
        return [json.loads(file.read_text()) if file.exists() else None for file in files]

    def outcomes(self, *episode, **named):
        return [result and result["outcome"] for result in self.results(*episode, **named)]

    def drives(self):
        """The process and the GPU of each drive that the agent began."""
        file = self.folder / "drives"
        return [line.split() for line in file.read_text().splitlines()] if file.exists() else []

    def summary(self):
        return json.loads((self.study / "summary.json").read_text())

    def processes(self, word=""):
        """All that the run started works in this folder."""
        return [
            process
            for process in psutil.process_iter(["cwd", "cmdline"])
            if Path(process.info["cwd"] or "/").is_relative_to(self.folder)
            and (not word or word in (process.info["cmdline"] or ()))
        ]

    def assert_nothing_is_left(self):
        wait_until(lambda: not self.processes())
        assert not list(self.scratch.glob("carla-*"))
        assert not (self.study / "running").exists()

    def save(self):
        file = self.folder / "orchestrator.yaml"
        file.write_text(yaml.safe_dump(self.config))
        return file
