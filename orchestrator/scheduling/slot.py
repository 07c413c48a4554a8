"""One server and its client: runs a harness there, and turns whatever happens into a result."""

import contextlib
import json
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from orchestrator.diagnosis import OUT_OF_MEMORY, describe_exit
from orchestrator.episodes import Task
from orchestrator.runtimes import Boxes
from orchestrator.runtimes.description import Pair, describe
from orchestrator.runtimes.keeper import PYTHON, Job, Keeper, KeeperGone, listen
from orchestrator.scheduling.context import POLL_S, Context, Timeouts
from orchestrator.scheduling.server import Server, tail
from orchestrator.scheduling.watchdog import Watchdog
from orchestrator.sides import Side
from orchestrator.study.attempts import Claim
from routekit import episode as episode_file
from routekit.attempt import AttemptResult
from routekit.errors import InputError
from routekit.files import write_json
from routekit.harness import CHECK_FILE, SETUP_FILE
from routekit.heartbeat import FILE_NAME as HEARTBEAT_FILE
from routekit.rules import RULES
from routekit.scorer import score_so_far

MODULES = {"executor": "executor_ue5", "leaderboard": "leaderboard_ue4"}
BOX_START_S = 120.0


@dataclass(frozen=True)
class Harness:
    """A harness process, which imports the agent and then waits for an episode file in its folder."""

    side: Side
    job: Job
    folder: Path


@contextlib.contextmanager
def open_slot(context: Context, side: Side, gpu: str | None) -> Iterator["Slot"]:
    """The slot for `side` and every other side on the same engine. Raises KeeperGone if it cannot start."""
    pair = describe(context.config, side, context.attempts.study).on_gpu(gpu, context.config.rendering)
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(context.runtime.folder(pair))
        server, client = (
            stack.enter_context(contextlib.closing(Keeper(folder / role, box.packages)))
            for role, box in (("server", pair.server), ("client", pair.client))
        )
        boxes = stack.enter_context(context.runtime.open(pair, folder))
        deadline = time.monotonic() + BOX_START_S
        while not (server.ready and client.ready):
            context.check_not_stopped()
            listen((server, client), POLL_S)
            if failure := boxes.failure() or (time.monotonic() > deadline and "its boxes did not start"):
                raise KeeperGone(failure)
        slot = Slot(context, pair, boxes, (server, client), Timeouts.of(context.config, side))
        stack.callback(slot.drop_spare)
        yield slot


class Slot:
    def __init__(
        self, context: Context, pair: Pair, boxes: Boxes, keepers: tuple[Keeper, Keeper], timeouts: Timeouts
    ) -> None:
        self._context, self._boxes, self._keepers, self._timeouts = context, boxes, keepers, timeouts
        self._client = keepers[1]
        self._spare: Harness | None = None
        self.server = Server(context, pair, boxes, keepers, timeouts)
        self.broken = False  # a box has ended, so the slot must be opened anew

    def refresh(self) -> None:
        """Take in what happened while nobody listened."""
        try:
            listen(self._keepers, 0)
        except KeeperGone:
            self.broken = True

    def prepare(self, side: Side) -> Harness:
        """A harness for the next episode, importing now, so that the GPU need not wait for that later."""
        if self._spare and (self._spare.side != side or self._spare.job.status is not None):
            self.drop_spare()
        if not self._spare:
            folder = self._context.attempts.new_workplace()
            write_json(folder / SETUP_FILE, asdict(side.setup))
            command = [PYTHON, "-m", MODULES[side.harness], str(folder), "--wait"]
            self._spare = Harness(side, self._client.start("harness", command), folder)
        return self._spare

    def drop_spare(self) -> None:
        if self._spare:
            self._client.stop(self._spare.job)
            shutil.rmtree(self._spare.folder, ignore_errors=True)
            self._spare = None

    def check(self, side: Side) -> dict[str, Any]:
        """What the side's harness imported, with no server running. InputError if it cannot."""
        harness = self.prepare(side)
        watchdog, answer, stall = Watchdog(harness.folder, self._timeouts), harness.folder / CHECK_FILE, None
        while not answer.exists() and harness.job.status is None and not (stall := watchdog.stall()):
            self._context.check_not_stopped()
            listen(self._keepers, 0.01)
        if answer.exists():
            found: dict[str, Any] = json.loads(answer.read_bytes())
            if "error" not in found:
                return found
            raise InputError(self._context.secrets.mask(found["error"]))
        last_words = tail(harness.job.log).strip().rpartition("\n")[2]
        cause = stall or f"it {describe_exit(harness.job.status or 0)}: {last_words}"
        raise InputError(
            f"the {side.harness} harness cannot start for {side.engine}: {self._context.secrets.mask(cause)}. "
            f"It needs a Python with the CARLA client and NumPy; see `engines.{side.engine}.python`"
        )

    def drive(self, task: Task, claim: Claim, more_to_come: Callable[[], bool]) -> AttemptResult:
        """One attempt on the running server. Its folder is complete when this returns."""
        side = self._context.sides[task.episode.side]
        started = time.monotonic()
        harness, self._spare = self.prepare(side), None
        assert self.server.job
        server_log, server_log_start = self.server.job.log, self.server.job.log.stat().st_size
        claim.work_in(harness.folder)
        self._episode_file(task, side).write(harness.folder)
        if more_to_come():
            self.prepare(side)
        try:
            fault = self._supervise(harness)
        finally:
            self._client.stop(harness.job)
            self._context.secrets.copy_log(harness.job.log, harness.folder / "harness.log")
            self._context.secrets.copy_log(server_log, harness.folder / "server.log", server_log_start)
            harness.job.log.unlink()
        if fault or not (side.profile.reuse_server or not self._context.config.real):
            self.server.stop()
        return self._conclude(harness, fault, time.monotonic() - started)

    def _supervise(self, harness: Harness) -> str | None:
        """Wait for the harness to end. Gives the fault, or None if it left the server clean."""
        watchdog = Watchdog(harness.folder, self._timeouts)
        try:
            while harness.job.status is None and self.server.running:
                self._context.check_not_stopped()
                if stall := watchdog.stall():
                    known = self.server.diagnosis()
                    return f"the server hung: {known}" if known else stall
                listen(self._keepers, POLL_S)
        except KeeperGone as error:
            self.broken = True
            return str(error)
        if not self.server.running:
            return f"the server died: {self.server.diagnosis()}"
        if harness.job.status == 137 and self._boxes.out_of_memory():
            return f"the client died: {OUT_OF_MEMORY}"
        return f"the client {describe_exit(harness.job.status)}" if harness.job.status else None

    def _conclude(self, harness: Harness, fault: str | None, slot_s: float) -> AttemptResult:
        """A saved score stands whatever happened next, since clients abort in ordinary clean-ups."""
        result = AttemptResult.read(harness.folder)
        if result is None:
            self._context.check_not_stopped()  # a batch system signals the server and the client along with us
        if result is None or (result.outcome == "missing" and fault and fault.startswith("the server")):
            result = AttemptResult("missing", fault or "the harness ended without a result")
        if result.outcome == "missing":
            setup = harness.side.setup
            result = replace(
                result, score_so_far=score_so_far(harness.folder, RULES[setup.rules], setup.limits)
            )
        if changed := self._changed_agent_files(harness):
            result = AttemptResult(
                "refused", f"{', '.join(changed)} changed while the study ran; undo that and resume"
            )
        result = replace(result, reason=self._context.secrets.mask(result.reason), slot_s=round(slot_s, 3))
        result.write(harness.folder)
        for name in (SETUP_FILE, CHECK_FILE, HEARTBEAT_FILE):
            (harness.folder / name).unlink(missing_ok=True)
        return result

    def _changed_agent_files(self, harness: Harness) -> list[str]:
        answer = harness.folder / CHECK_FILE
        now = json.loads(answer.read_bytes()).get("agent_code", {}) if answer.exists() else {}
        at_start = self._context.agent_code.get(harness.side.name, {})
        return [name for name, digest in now.items() if at_start.get(name, digest) != digest]

    def _episode_file(self, task: Task, side: Side) -> episode_file.EpisodeFile:
        server = episode_file.Server(
            port=self.server.port,
            traffic_manager_port=self.server.traffic_manager_port,
            private_network=self._boxes.private_network,
            map_name=side.map_name(task.route.town),
            ego_blueprint=side.profile.ego,
            traffic_blueprints=side.profile.traffic,
        )
        episode = task.episode
        return episode_file.EpisodeFile(
            side.setup,
            server,
            task.route,
            task.dense_route,
            episode.traffic_seed,
            task.stop_after_s,
            episode.injection,
        )
