"""The command line that both harnesses share: one episode file in, one attempt folder out."""

from __future__ import annotations

import argparse
import faulthandler
import inspect
import json
import os
import site
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, NoReturn, Protocol

from routekit.attempt import AttemptResult
from routekit.episode import FILE_NAME as EPISODE_FILE
from routekit.episode import EpisodeFile, Setup
from routekit.errors import InputError
from routekit.files import write_json
from routekit.hashing import file_hash
from routekit.heartbeat import Heartbeat, Phase
from routekit.secrets import mask_own

SETUP_FILE = "setup.json"
CHECK_FILE = "check.json"
_OUR_PACKAGES = [
    str(Path(__file__).parents[1] / name) for name in ("routekit", "executor_ue5", "leaderboard_ue4")
]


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
        result = replace(result, reason=mask_own(result.reason))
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
    parser.add_argument("--wait", action="store_true", help="check, then wait for the episode file to appear")
    options = parser.parse_args()
    faulthandler.enable()
    clean = _run(build, Attempt(options.folder), options.check, options.wait)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0 if clean else 1)  # both clients can abort or hang while the interpreter shuts down


def _run(build: Callable[[Setup, Path], Harness], attempt: Attempt, check: bool, wait: bool) -> bool:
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
        traceback.print_exc()
        if not attempt.finished:
            attempt.finish(_failure(error))
        return False
    return True


def _import(build: Callable[[Setup, Path], Harness], folder: Path, ahead: bool) -> Harness:
    """Build the harness. Ahead of its episode, it also tells the host what it imported."""
    if not ahead:
        return build(EpisodeFile.read(folder).setup, folder)
    setup = Setup.from_json(json.loads((folder / SETUP_FILE).read_bytes()))
    try:
        harness = build(setup, folder)
    except InputError as error:
        write_json(folder / CHECK_FILE, {"error": mask_own(str(error))})
        raise
    write_json(folder / CHECK_FILE, _imported(harness, setup, folder))
    return harness


def _imported(harness: Harness, setup: Setup, folder: Path) -> dict[str, Any]:
    if not setup.agent.bridged:
        return {"facts": harness.facts(), "agent_code": agent_code(setup.agent.source)}
    from routekit.bridge.link import link_of

    link = link_of(folder)
    return {"facts": {**harness.facts(), "bridge": link.facts}, "agent_code": link.agent_code}


def agent_code(source: str) -> dict[str, str]:
    """A hash of each imported file in the agent's folder or below, apart from installed libraries."""
    if not Path(source).is_absolute():
        return {}
    home = str(Path(source).parent) + os.sep
    # Not getattr: some libraries' lazy modules import more, or raise, when asked for an attribute.
    files = {source} | {
        str(inspect.getattr_static(module, "__file__", "")) for module in list(sys.modules.values())
    }
    elsewhere = (*site.getsitepackages(), site.getusersitepackages(), *_OUR_PACKAGES)
    own = [
        name for name in files if name == source or (name.startswith(home) and not name.startswith(elsewhere))
    ]
    return {name[len(home) :]: file_hash(Path(name)) for name in sorted(own)}


def _failure(error: Exception) -> AttemptResult:
    if isinstance(error, InputError):
        return AttemptResult("refused", str(error))
    if isinstance(error, BrokenAttempt):
        return AttemptResult("missing", str(error))
    return AttemptResult("missing", f"the harness failed with {type(error).__name__}: {error}")
