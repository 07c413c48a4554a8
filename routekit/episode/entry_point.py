"""The command line that both harnesses share: one episode file in, one attempt folder out."""

from __future__ import annotations

import argparse
import contextlib
import faulthandler
import json
import os
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, NoReturn, Protocol

from routekit.episode import debugger, inputs
from routekit.episode.file import FILE_NAME as EPISODE_FILE
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.heartbeat import Heartbeat, Phase
from routekit.episode.result import AttemptResult
from routekit.episode.secrets import mask_own
from routekit.errors import BrokenAttempt, InputError
from routekit.files import flush_to_disk, write_json

SETUP_FILE = "setup.json"
CHECK_FILE = "check.json"


class AttemptFolder:
    """The folder that a harness writes to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.heartbeat = Heartbeat(folder)
        self.finished = False
        self.result_so_far: Callable[[], AttemptResult] | None = None  # ends a drive that has begun

    def finish(self, result: AttemptResult) -> None:
        """Save the result. Call this before clean-up, where the client library can abort Python."""
        self.heartbeat.enter(Phase.CLEANUP)
        result = replace(result, reason=mask_own(result.reason))
        if (record := self.folder / inputs.FILE_NAME).exists():
            flush_to_disk(record)  # a power cut must not leave a score without it
            if not next(inputs.json_lines(record))["native_reads"]:
                result = replace(result, flags=[*result.flags, inputs.PARTIAL_FLAG])
        replace(result, ticks=self.heartbeat.ticks, seconds=dict(self.heartbeat.seconds)).write(self.folder)
        self.finished = True


class Harness(Protocol):
    """The constructor imports the client, the checkouts and the agent, or raises InputError."""

    def facts(self) -> dict[str, Any]:
        """What was imported, for the study's record. It has `client` (the library's version) at least."""

    def drive(self, episode: EpisodeFile, attempt: AttemptFolder) -> None:
        """Drive, call `attempt.finish`, then leave the server fit for the next episode."""


def main(build: Callable[[Setup, Path], Harness]) -> NoReturn:
    """Exit with 0 only after a scored episode and its clean-up; only then may the server be reused."""
    parser = argparse.ArgumentParser(description="Drive the episode in FOLDER/episode.json.")
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--check", action="store_true", help=f"only import what {SETUP_FILE} names")
    parser.add_argument("--wait", action="store_true", help="check, then wait for the episode file to appear")
    options = parser.parse_args()
    faulthandler.enable()
    debugger.prepare_debuggers(options.folder)
    attempt = AttemptFolder(options.folder)
    try:
        status = 0 if _run(build, attempt, options.check, options.wait) else 1
    except KeyboardInterrupt:
        _keep_what_was_driven(attempt)
        status = debugger.INTERRUPTED_STATUS
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # both clients can abort or hang while the interpreter shuts down


def _run(build: Callable[[Setup, Path], Harness], attempt: AttemptFolder, check: bool, wait: bool) -> bool:
    folder = attempt.folder
    try:
        harness = _import(build, folder, check or wait)
        if check:
            return True
        attempt.heartbeat.enter(Phase.WAITING)
        while not (folder / EPISODE_FILE).exists():
            time.sleep(0.005)
        attempt.heartbeat.enter(Phase.LOADING)
        harness.drive(EpisodeFile.read(folder), attempt)
    except Exception as error:
        if debugger.was_interrupted(folder):
            raise KeyboardInterrupt from None
        traceback.print_exc()
        if not attempt.finished:
            attempt.finish(_failure(error))
        return False
    return True


def _keep_what_was_driven(attempt: AttemptFolder) -> None:
    """Save the result so far after a user's Ctrl-C at a terminal.

    In a study, an interrupted attempt has no result.
    """
    is_by_a_user = debugger.is_interactive() or debugger.was_interrupted(attempt.folder)
    if is_by_a_user and attempt.result_so_far and not attempt.finished:
        with contextlib.suppress(Exception):  # Ctrl-C can come at any line
            attempt.finish(attempt.result_so_far())


def _import(build: Callable[[Setup, Path], Harness], folder: Path, ahead: bool) -> Harness:
    """Build the harness. If it starts `ahead` of its episode, also write what it imported to CHECK_FILE."""
    if not ahead:
        return build(EpisodeFile.read(folder).setup, folder)
    setup = Setup.from_json(json.loads((folder / SETUP_FILE).read_bytes()))
    try:
        harness = build(setup, folder)
    except InputError as error:
        write_json(folder / CHECK_FILE, {"error": mask_own(str(error))})
        raise
    found = {"used": vars(inputs.Inputs.read(folder)), "probed": vars(inputs.read_probe(folder))}
    write_json(folder / CHECK_FILE, {"facts": harness.facts(), **found}, indent=None)
    return harness


def _failure(error: Exception) -> AttemptResult:
    if isinstance(error, InputError):
        return AttemptResult("refused", str(error))
    if isinstance(error, BrokenAttempt):
        return AttemptResult("missing", str(error))
    return AttemptResult("missing", f"the harness failed with {type(error).__name__}: {error}")
