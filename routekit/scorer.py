"""The scorer of every arm: ticks in, a score out. The same code ends a live drive and scores its trace."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, Sequence

from routekit.criteria import leaderboard_1_0 as v1
from routekit.criteria.base import Criterion, ScoringContext
from routekit.criteria.collisions import Collisions, ContactCriterion
from routekit.criteria.endings import Blocked, Completion, Deviation, Timeout
from routekit.criteria.lanes import OutsideLanes
from routekit.criteria.min_speed import MinSpeed
from routekit.criteria.red_lights import RedLights
from routekit.criteria.scenarios import ScenarioCollisions, ScenarioInfractions
from routekit.criteria.stall import Others, Stall
from routekit.criteria.stop_signs import StopSigns
from routekit.errors import InputError
from routekit.float32 import single
from routekit.results import Record, RouteScore, route_record
from routekit.rules import Limits, Rules
from routekit.trace import Cause, Contact, Header, Mark, Tick, Trace, read_trace


class _CriterionClasses(NamedTuple):
    """Those that differ between the leaderboard's major versions."""

    context: type[ScoringContext]
    completion: type[Completion]
    outside_lanes: type[OutsideLanes]
    collisions: type[ContactCriterion]
    red_lights: type[RedLights]
    stop_signs: type[Criterion]
    timeout: type[Timeout]
    judges_speed_and_scenarios: bool


_CLASSES = {
    1: _CriterionClasses(
        v1.Context,
        v1.Completion,
        v1.OutsideLanes,
        v1.Collisions,
        v1.RedLights,
        v1.StopSigns,
        v1.Timeout,
        False,
    ),
    2: _CriterionClasses(
        ScoringContext, Completion, OutsideLanes, Collisions, RedLights, StopSigns, Timeout, True
    ),
}


class Scorer:
    """Collisions never end a route, so a live scorer needs no contacts. Only a stall limit reads `others`.

    With `ended_by`, that scorer alone says when the route is over, and has to see each tick first.
    """

    def __init__(
        self,
        header: Header,
        rules: Rules,
        limits: Limits,
        contacts: Sequence[Contact] = (),
        others: Others = lambda _: (),
        ended_by: Scorer | None = None,
    ) -> None:
        classes = _CLASSES[rules.major_version]
        self._context = context = classes.context(header, rules, limits)
        self._completion, self._min_speed = classes.completion(context), MinSpeed(context)
        self._collisions = classes.collisions(context, contacts)
        self._scenario_collisions = ScenarioCollisions(context, contacts)
        self._blocked, self._timeout = Blocked(context), classes.timeout(context)
        self._ended_by = ended_by
        judges_all = classes.judges_speed_and_scenarios
        self._criteria: list[Criterion] = [
            self._completion,
            classes.outside_lanes(context),
            self._collisions,
            classes.red_lights(context),
            classes.stop_signs(context),
            *([self._min_speed] if judges_all else []),
            Deviation(context),
            self._blocked,
            *([] if ended_by else [self._timeout]),
            *([self._scenario_collisions, ScenarioInfractions(context)] if judges_all else []),
        ]
        self._stall: Stall | None = None
        if limits.stall_s is not None:
            self._stall = Stall(context, limits.stall_s, self._completion, others)
            self._criteria.append(self._stall)
        self._ticks = 0
        self._last: Tick | None = None
        self.ended = False  # by a criterion, and not by the tick cap
        self.over = False

    @property
    def capped(self) -> bool:
        return self.over and not self.ended

    @property
    def stalled(self) -> bool:
        if self._ended_by:
            return self._ended_by.stalled
        return self._stall is not None and self._stall.ends_route

    def progress(self) -> tuple[float, float, float]:
        """Completion from 0 to 1, simulated time, and when a limit ends the route if the ego stands still."""
        now_s = self._last.time_s if self._last else 0.0
        tick_s = self._context.header.tick_s
        ends_by_s = min(self._blocked.deadline_s, self._timeout.deadline_s)
        if (max_ticks := self._context.limits.max_ticks) is not None:
            ends_by_s = min(ends_by_s, now_s + (max_ticks - self._ticks) * tick_s)
        if self._stall is not None:
            ends_by_s = min(ends_by_s, now_s + self._stall.ticks_left * tick_s)
        return self._completion.percentage / 100, now_s, max(ends_by_s, now_s)

    def see(self, tick: Tick, marks: Sequence[Mark] = ()) -> bool:
        """Judge the next tick, and say whether the route is over. Ticks after that are ignored."""
        if not self.over:
            self._context.marks = marks
            for criterion in self._criteria:
                criterion.judge(self._ticks, tick)
                self.ended |= criterion.ends_route
            if self._ended_by:
                self.ended = self._ended_by.ended
            self._ticks += 1
            self._last = tick
            self.over = self.ended or self._ticks == self._context.limits.max_ticks
        return self.over

    def conclude(self, cause: Cause | None, wall_s: float) -> RouteScore:
        """Call once. `cause` counts only if the route was not over."""
        duration_s = self._last.time_s if self._last else 0.0
        if self.over:
            cause = Cause.TICK_CAP if self.capped else None
        if cause is not None:
            # The world had made one more tick, which only the collision sensor saw.
            duration_s += single(self._context.header.tick_s)
        if cause is not None and self._last:
            self._collisions.judge_contacts(self._last.frame + 1)
            self._scenario_collisions.judge_contacts(self._last.frame + 1)
        if self._last:
            # The evaluator terminates its criteria twice when one of them ends the route.
            for _ in range(2 if self.ended else 1):
                self._min_speed.terminate(self._ticks - 1, self._last)
        return RouteScore(
            route_id=self._context.header.route_id,
            town=self._context.header.town,
            rules=self._context.rules,
            completion=self._completion.percentage,
            arrived=self._completion.arrived,
            events=tuple(event for criterion in self._criteria for event in criterion.events),
            cause=Cause.STALLED if self.stalled else cause,
            decided=self.over or cause is Cause.AGENT_CRASHED,
            ticks=self._ticks,
            length_m=self._context.recorded_length_m(),
            duration_s=duration_s,
            wall_s=wall_s,
        )


def score(trace: Trace, rules: Rules, limits: Limits, ended_by: Rules | None = None) -> RouteScore:
    """Judge as much of the drive as there is. With `ended_by`, up to where those rules end it."""
    if rules.major_version == 1 and not trace.header.lane_forwards:
        raise InputError(
            f"{trace.path}: an earlier release wrote this trace, without what {rules.name} asks of the map. "
            f"Drive it again with `rules: {rules.name}`."
        )
    ender = Scorer(trace.header, ended_by, limits, others=trace.others) if ended_by else None
    scorer = Scorer(trace.header, rules, limits, trace.contacts, trace.others, ender)
    marks: dict[int, list[Mark]] = defaultdict(list)
    for mark in trace.marks:
        marks[mark.frame].append(mark)
    for tick in trace.ticks():
        if ender:
            ender.see(tick, marks.get(tick.frame, ()))
        if scorer.see(tick, marks.get(tick.frame, ())):
            break
    return scorer.conclude(*(trace.ending or (None, 0.0)))


def rescore(folder: Path, rules: Rules, limits: Limits) -> Record:
    """The route record that a finished attempt earns under these rules and limits."""
    return route_record(score_finished(folder, rules, limits))


def score_finished(folder: Path, rules: Rules, limits: Limits) -> RouteScore:
    """Score an attempt's trace. Raises InputError if the drive was ended too early for these rules and limits."""
    trace = read_trace(folder)
    route_score = score(trace, rules, limits)
    if not route_score.decided:
        cap = "no tick cap" if limits.max_ticks is None else f"at most {limits.max_ticks} ticks"
        raise InputError(
            f"{trace.path}: the drive was ended after {route_score.ticks} ticks, too early to score it under "
            f"{rules.name} (blocked after {limits.blocked_s:g} s, {cap}). Keep the rules and limits that it was "
            "driven with, or drive it again with these."
        )
    return route_score


def score_so_far(folder: Path, rules: Rules, limits: Limits) -> float | None:
    """The Driving Score that a broken attempt had earned, or None if it left no tick."""
    try:
        route_score = score(read_trace(folder, partial=True), rules, limits)
    except InputError:
        return None
    return float(route_record(route_score)["scores"]["score_composed"]) if route_score.ticks else None
