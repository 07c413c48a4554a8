"""The command line that both harnesses share: one episode file in, one attempt folder out."""

from __future__ import annotations

import argparse
import faulthandler
import json
import os
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, NoReturn, Protocol

from routekit.attempt import AttemptResult
from routekit.episode import EpisodeFile, Setup
from routekit.errors import InputError
from routekit.files import write_json
from routekit.heartbeat import Heartbeat, Phase

GO_FILE = "go"
SETUP_FILE = "setup.json"
CHECK_FILE = "check.json"


class BrokenAttempt(Exception):
    """The machinery failed, so whatever was driven must not count. The message is the user's reason."""


class Attempt:
    """The folder that a harness writes to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.heartbeat = Heartbeat(folder)
        self.finished = False

    def finish(self, result: AttemptResult) -> None:
        """Save the result. Call this before clean-up, where the client library can abort Python."""
        self.heartbeat.enter(Phase.CLEANUP)
        replace(result, ticks=self.heartbeat.ticks, seconds=dict(self.heartbeat.seconds)).write(self.folder)
        self.finished = True


class Harness(Protocol):
    """Building one imports the client, the checkouts and the agent, or raises InputError."""

    def facts(self) -> dict[str, Any]:
        """What was imported, for the study's record. It has `client` (the library's version) at least."""

    def drive(self, episode: EpisodeFile, attempt: Attempt) -> None:
        """Drive, call `attempt.finish`, then leave the server fit for the next episode."""


def main(build: Callable[[Setup, Path], Harness]) -> NoReturn:
    """Exit with 0 only after a scored episode and its clean-up; only then may the server be reused."""
    parser = argparse.ArgumentParser(description="Drive the episode in FOLDER/episode.json.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--check", action="store_true", help=f"only import what {SETUP_FILE} names")
    parser.add_argument("--wait", action="store_true", help=f"import, then wait for the file {GO_FILE!r}")
    options = parser.parse_args()
    faulthandler.enable()
    clean = _check(build, options.folder) if options.check else _drive(build, options.folder, options.wait)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0 if clean else 1)  # both clients can abort or hang while the interpreter shuts down


def _check(build: Callable[[Setup, Path], Harness], folder: Path) -> bool:
    setup = Setup.from_json(json.loads((folder / SETUP_FILE).read_bytes()))
    try:
        answer: dict[str, Any] = {"facts": build(setup, folder).facts()}
    except InputError as error:
        answer = {"error": str(error)}
    write_json(folder / CHECK_FILE, answer)
    return "facts" in answer


def _drive(build: Callable[[Setup, Path], Harness], folder: Path, wait: bool) -> bool:
    attempt = Attempt(folder)
    try:
        episode = EpisodeFile.read(folder)
        harness = build(episode.setup, folder)
        attempt.heartbeat.enter(Phase.WAITING)
        while wait and not (folder / GO_FILE).exists():
            time.sleep(0.005)
        attempt.heartbeat.enter(Phase.LOADING)
        harness.drive(episode, attempt)
    except Exception as error:
        traceback.print_exc()
        if not attempt.finished:
            attempt.finish(_failure(error))
        return False
    return True


def _failure(error: Exception) -> AttemptResult:
    if isinstance(error, InputError):
        return AttemptResult("refused", str(error))
    if isinstance(error, BrokenAttempt):
        return AttemptResult("missing", str(error))
    return AttemptResult("missing", f"the harness failed with {type(error).__name__}: {error}")
