"""The host's end of job_runner.sh: runs jobs in a container or a process group, under any runtime."""

import contextlib
import itertools
import os
import select
import shlex
import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.config.engines import package_folder
from orchestrator.runtimes.job_log import JobLog
from orchestrator.runtimes.terminal import Terminal

SCRIPT = "job_runner.sh"
PYTHON = "python"  # as a command's first word: the container's own interpreter
REAPER = "reaper.py"
TERMINAL_JOB = "terminal_job.py"
STOP_S = 20.0


class ContainerEnded(Exception):
    """The container or process group itself has ended, with all its jobs."""


@dataclass
class Job:
    name: str
    log: JobLog
    status: int | None = None  # 128 + N after signal N
    stopped: bool = False
    # Closing it gives the keyboard back to the host.
    keyboard: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    def close(self) -> None:
        with self.keyboard:
            self.log.close()


class JobRunner:
    def __init__(self, folder: Path, packages: Iterable[str]) -> None:
        """Prepare the container's folder. Its user may read and write there; a parent folder keeps others out."""
        self.folder = folder
        self.ready = False
        self.frozen = False  # it left a request unanswered
        self._jobs: dict[str, Job] = {}
        self._numbers = itertools.count(1)
        (folder / "code").mkdir(parents=True)
        being_written = shutil.ignore_patterns("*.pyc.*")  # by another Python, which then renames it
        for package in packages:  # a copy, so that the container sees none of the host's other libraries
            shutil.copytree(package_folder(package), folder / "code" / package, ignore=being_written)
        for pipe in ("requests", "events"):
            os.mkfifo(folder / pipe)
            (folder / pipe).chmod(0o666)
        self._requests = os.open(folder / "requests", os.O_RDWR)
        self._events = os.open(folder / "events", os.O_RDONLY | os.O_NONBLOCK)
        self._pipes = contextlib.ExitStack()  # so that closing twice is harmless
        for descriptor in (self._events, self._requests):
            self._pipes.callback(os.close, descriptor)
        for path in (folder, *folder.glob("code/**/*"), folder / "code"):
            path.chmod(0o755)
        for name in (REAPER, SCRIPT):  # the script last: a container may be waiting for it
            self._copy_in(name)

    def start(
        self, kind: str, command: Sequence[str], *, reap: bool = False, terminal: Terminal | None = None
    ) -> Job:
        """With `reap`, not even a detached child outlives the job. That and `terminal` need Python there."""
        name = f"{kind}-{next(self._numbers)}"
        log = JobLog(self.folder / f"{name}.log", terminal.show if terminal else None)
        job = self._jobs[name] = Job(name, log)
        line = f"exec {_shell_words(command)}"
        if terminal:
            job.keyboard.enter_context(terminal.typing_into(keys := self.folder / f"{name}.keys"))
            wrapper = self.script_command(TERMINAL_JOB, str(keys), "pty" if terminal.is_tty else "plain")
            kind_of_terminal = shlex.quote(os.environ.get("TERM", "dumb"))
            line = f"TERM={kind_of_terminal} exec {_shell_words(wrapper)} {_shell_words(command)}"
        self._publish(f"{name}.sh", f"{line}\n")
        os.write(self._requests, f"{'reap' if reap else 'start'} {name}\n".encode())
        return job

    def client_command(self, module: str, *arguments: str) -> list[str]:
        """Runs a module that imports the CARLA client, with a map cache that is this container's own."""
        return [PYTHON, "-m", "routekit.world.map_cache", str(self.folder), module, *arguments]

    def script_command(self, name: str, *arguments: str) -> list[str]:
        """Runs one of this package's scripts that need only the standard library."""
        self._copy_in(name)
        return [PYTHON, "-IS", str(self.folder / name), *arguments]

    def stop(self, job: Job) -> None:
        """Kill the job and all it started, and wait until they are gone."""
        if job.name not in self._jobs:
            return
        os.write(self._requests, f"stop {job.name}\n".encode())
        deadline = time.monotonic() + STOP_S
        with contextlib.suppress(ContainerEnded):
            while not job.stopped:
                listen([self], 0.1)
                self.frozen = not job.stopped and time.monotonic() > deadline
        del self._jobs[job.name]
        job.close()
        (self.folder / f"{job.name}.sh").unlink()

    def fileno(self) -> int:
        return self._events

    def read_events(self) -> None:
        lines = os.read(self._events, 1 << 16).decode().splitlines()  # a pipe keeps short lines whole
        if not lines:
            raise ContainerEnded(f"the {self.folder.name} container or process group ended")
        for name, event in map(str.split, lines):
            if event == "ready":
                self.ready = True
            elif name in self._jobs and event == "stopped":
                self._jobs[name].stopped = True
            elif name in self._jobs:
                self._jobs[name].status = int(event)

    def close(self) -> None:
        """Close the pipe, at which the job runner ends its jobs and itself."""
        self._pipes.close()
        for job in self._jobs.values():
            job.close()

    def _copy_in(self, name: str) -> None:
        self._publish(name, Path(__file__).with_name(name).read_text())

    def _publish(self, name: str, text: str) -> None:
        draft = self.folder / "draft"
        draft.write_text(text, encoding="utf-8")
        draft.chmod(0o666)
        draft.rename(self.folder / name)


def _shell_words(command: Sequence[str]) -> str:
    program = '"${BOX_PYTHON:-python3}"' if command[0] == PYTHON else shlex.quote(command[0])
    return f"{program} {shlex.join(command[1:])}"


def listen(runners: Collection[JobRunner], timeout_s: float) -> None:
    """Wait for news from any of the job runners, at most that long, and update their jobs."""
    poll = select.poll()
    for runner in runners:
        if runner.frozen:
            raise ContainerEnded(f"the {runner.folder.name} container or process group stopped answering")
        poll.register(runner, select.POLLIN)
    readable = {descriptor for descriptor, _ in poll.poll(timeout_s * 1000)}
    for runner in runners:
        if runner.fileno() in readable:
            runner.read_events()
