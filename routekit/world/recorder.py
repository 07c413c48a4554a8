"""Records a live drive, says when it is over, and scores it. Both harnesses use this one class."""

from __future__ import annotations

import time
from collections import deque
from typing import Any, Mapping, Sequence

import carla

from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile
from routekit.episode.result import AttemptResult
from routekit.episode.validity import FallDetector, physics_stall
from routekit.errors import BrokenAttempt
from routekit.results import route_record
from routekit.rules import RULES
from routekit.scorer import Scorer, score
from routekit.trace import Cause, Contact, Ending, Pose, TraceWriter, read_trace
from routekit.world.foreign_ticks import ForeignTicks
from routekit.world.observer import Observer
from routekit.world.scenarios.player import ScenarioPlayer

# Contacts come on a stream of their own, and nothing says that a frame had none.
_LAST_CONTACTS_WAIT_S = 0.02


class Recorder:
    """Create it where the evaluator builds its criteria: after the ego has spawned, and before the agent's set-up."""

    def __init__(
        self, world: Any, ego: Any, episode: EpisodeFile, attempt: AttemptFolder, scenarios: ScenarioPlayer
    ) -> None:
        self._scenarios, self._heartbeat = scenarios, attempt.heartbeat
        self._world, self._ego, self._episode, self._folder = world, ego, episode, attempt.folder
        self._rules_and_limits = RULES[episode.setup.rules], episode.setup.limits
        self._observer = Observer(world, ego, episode)
        self._writer = TraceWriter(attempt.folder, self._observer.header)
        self._others: Sequence[Pose] = ()  # near the ego on the latest tick
        self._scorer = Scorer(self._observer.header, *self._rules_and_limits, others=lambda _: self._others)
        self._ground = FallDetector()
        self._started_at: float | None = None
        self._fault: str | None = None
        self._stopped = False
        self._frame = 0
        self._foreign_ticks: ForeignTicks | None = None
        self._contacts: deque[Contact] = deque()
        blueprint = world.get_blueprint_library().find("sensor.other.collision")
        self._sensor = world.spawn_actor(blueprint, carla.Transform(), attach_to=ego)
        self._sensor.listen(self._on_contact)
        attempt.result_so_far = lambda: self.result(Cause.STOPPED)

    def tick(self, snapshot: Any, game_time_s: float) -> bool:
        """Call after `apply_control` and the traffic's and scenarios' step. True means that the drive is over."""
        self._started_at = self._started_at or time.monotonic()
        self._frame = snapshot.frame
        if self._episode.server.attached:
            self._foreign_ticks = self._foreign_ticks or ForeignTicks(self._world)
            self._foreign_ticks.check()
        marks = self._scenarios.marks(snapshot.frame)
        try:
            tick, self._others = self._observer.observe(snapshot, game_time_s)
            self._write_contacts()
            for mark in marks:
                self._writer.mark(mark)
            self._writer.tick(tick, self._others)
            self._ground.check(tick)
        except BrokenAttempt as fault:
            self._fault = str(fault)
            return True
        stop_after_s = self._episode.stop_after_s
        self._stopped = stop_after_s is not None and game_time_s >= stop_after_s
        over = self._scorer.see(tick, marks)
        self._heartbeat.progress = self._scorer.progress()
        return over or self._stopped

    @property
    def interrupted(self) -> bool:
        """Whether the drive was ended by a smoke test's time limit or by a fault, and not by the rules."""
        return self._stopped or self._fault is not None

    @property
    def stalled(self) -> bool:
        """Whether the stall limit has ended the drive, which the evaluator's own criteria do not know."""
        return self._scorer.stalled

    @property
    def ended(self) -> bool:
        """Whether a criterion of the study's rules, or the stall limit, has ended the drive."""
        return self._scorer.ended

    def result(
        self,
        cause: Cause | None = None,
        *,
        reason: str = "",
        sensors: Sequence[str] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> AttemptResult:
        """Close the trace and score it. Pass `Cause.AGENT_CRASHED` with the exception as `reason`."""
        wall_s = time.monotonic() - self._started_at if self._started_at else 0.0
        if self._scorer.capped and self._world.get_snapshot().frame == self._frame:
            self._world.tick()  # Bench2Drive meets its cap after one more tick, whose contacts count
        time.sleep(_LAST_CONTACTS_WAIT_S)
        self._write_contacts()
        self._writer.close(Ending(cause or (Cause.STOPPED if self._stopped else None), wall_s))
        header = self._observer.header
        signals = {"lights": len(header.lights), "stop signs": len(header.stop_signs)}
        known: dict[str, Any] = {
            "sensors": list(sensors),
            "facts": dict(facts or {}),
            "signals": signals,
            "scenarios": self._scenarios.outcomes(),
        }
        if self._fault is not None:
            return AttemptResult("missing", self._fault, **known)
        trace = read_trace(self._folder)
        route_score = score(trace, *self._rules_and_limits)
        if not route_score.decided and route_score.cause is not Cause.STOPPED:
            return AttemptResult(
                "missing", f"the drive stopped after {len(trace)} ticks, unfinished", **known
            )
        if (stall := physics_stall(trace)) and not self._is_in_neutral():
            return AttemptResult("missing", stall, **known)
        record, events = route_record(route_score), list(route_score.events)
        return AttemptResult("scored", reason, record, ending=route_score.ending, events=events, **known)

    def close(self) -> None:
        """Remove the collision sensor. This belongs to clean-up, after the result is saved."""
        self._sensor.stop()
        self._sensor.destroy()

    def _is_in_neutral(self) -> bool:
        """Whether the agent has put the car in neutral, in which case throttle without motion is no physics fault."""
        control = self._ego.get_control()
        return bool(control.manual_gear_shift and control.gear == 0)

    def _on_contact(self, event: Any) -> None:
        other = event.other_actor
        self._contacts.append(Contact(event.frame, other.id, other.type_id))

    def _write_contacts(self) -> None:
        while self._contacts:
            self._writer.contact(self._contacts.popleft())
