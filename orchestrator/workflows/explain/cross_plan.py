"""The episodes that `explain --cross` adds to a study for one agent, and what they will cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from orchestrator.config.arms import Arm
from orchestrator.plural import count
from orchestrator.results.comparison import ArmResults, EpisodeResult, RouteInfo
from orchestrator.results.episodes import Episode
from orchestrator.workflows.explain.tasks import spread
from routekit.agents import BUILT_IN

SHAM_ROUTES = 5  # on each engine


class AddedArm(NamedTuple):
    """An arm that `--cross` adds to the study: one agent, the engine that simulates and the engine that renders."""

    agent: str
    world: str  # the engine that simulates
    sensors: str | None = None  # the engine of a second server that renders; None for a single server
    linear_steering: bool = False

    @property
    def engine(self) -> str:
        return f"{self.world}-drawn-by-{self.sensors}" if self.sensors else self.world

    @property
    def name(self) -> str:
        """The arm's name and its folder under `episodes`. The `+` cannot clash, as no engine's name has one."""
        return f"controls/cross/{self.agent}/{self.engine}" + "+linear-steering" * self.linear_steering


class ShamEpisodes(NamedTuple):
    """The sham control on one route: an episode, its rerun, and the same episode rendered by a second server."""

    engine: str
    plain: Episode  # the study's
    rerun: Episode  # the study's too, if it has one
    sham: Episode


@dataclass(frozen=True)
class CrossPlan:
    baseline: ArmResults  # the study's two arms, with only the episodes that the added arms repeat
    candidate: ArmResults
    routes: Sequence[RouteInfo]
    other_rendering: AddedArm
    other_world: AddedArm
    linear: AddedArm | None  # the engine that has a steering curve, driven with `linear_steering`
    shams: Sequence[ShamEpisodes]

    @property
    def sides(self) -> tuple[ArmResults, ArmResults]:
        return self.baseline, self.candidate

    @property
    def arms(self) -> list[AddedArm]:
        """The added arms that repeat every route and seed of the study."""
        return [self.other_rendering, self.other_world, *filter(None, [self.linear])]

    def episodes_of(self, arm: AddedArm) -> list[Episode]:
        return [Episode(arm.name, one.route_id, one.seed) for one in self.baseline.episodes]

    @property
    def added(self) -> dict[Episode, AddedArm]:
        """Every added episode with its arm, in driving order: the sham control, then each route and seed in turn."""
        added, agent = {}, self.baseline.agent
        for each in self.shams:
            added[each.sham] = AddedArm(agent, each.engine, each.engine)
            if each.rerun.arm != each.plain.arm:
                added[each.rerun] = AddedArm(agent, each.engine)
        for episodes in zip(*map(self.episodes_of, self.arms), strict=True):
            added |= zip(episodes, self.arms, strict=True)
        return added


def plan_cross(arms: Sequence[Arm], results: Sequence[ArmResults], routes: Sequence[RouteInfo]) -> CrossPlan:
    """The episodes to add for one agent.

    `arms` and `results` are that agent's on the baseline and the candidate, and `routes` are the same on both.
    """
    agent, (first, second) = arms[0].agent_name, (arm.engine.name for arm in arms)
    ids = {route.id for route in routes}
    baseline, candidate = (
        replace(own, episodes=[one for one in own.episodes if one.route_id in ids and not one.repeat])
        for own in results
    )
    curved = [arm.engine.name for arm in arms if _meets_steering_curve(arm)]
    linear = (
        AddedArm(agent, curved[0], None if curved == [first] else first, True) if len(curved) == 1 else None
    )
    shams = [
        _sham_episodes(own, own.by_route[routes[index].id])
        for index in spread(len(routes), SHAM_ROUTES)
        for own in results
    ]
    other_rendering, other_world = AddedArm(agent, first, second), AddedArm(agent, second, first)
    return CrossPlan(baseline, candidate, routes, other_rendering, other_world, linear, shams)


def _meets_steering_curve(arm: Arm) -> bool:
    is_undone = arm.setup.linear_steering or arm.agent.file in BUILT_IN
    return arm.setup.engine.steering_exponent != 1 and not is_undone


def _sham_episodes(arm: ArmResults, of_route: Sequence[EpisodeResult]) -> ShamEpisodes:
    """The sham control for the route's first seed. It uses a scored rerun of the study's if there is one."""
    engine, plain = str(arm.engine), Episode(arm.name, of_route[0].route_id, of_route[0].seed)
    reruns = (plain._replace(repeat=one.repeat) for one in of_route if one.repeat and one.score)
    rerun = next(reruns, plain._replace(arm=AddedArm(arm.agent, engine).name, repeat=1))
    return ShamEpisodes(engine, plain, rerun, plain._replace(arm=AddedArm(arm.agent, engine, engine).name))


def cost(plans: Sequence[CrossPlan], is_settled: Callable[[Episode], bool]) -> str:
    """Sentences on what is left to drive. An episode is assumed to take as long as the study's in the same world."""
    total, mirrored, seconds = 0, 0, []
    for plan in plans:
        typical_s = {
            side.engine: fmean([one.slot_s for one in side.episodes if one.slot_s] or [0])
            for side in plan.sides
        }
        left = [arm for episode, arm in plan.added.items() if not is_settled(episode)]
        total += len(plan.added)
        mirrored += sum(arm.sensors is not None for arm in left)
        seconds += [typical_s[arm.world] for arm in left]
    if not seconds:
        return f"All {total} added episodes have been driven; nothing is left to drive."
    minutes = sum(seconds) / 60
    time = f"{minutes / 60:.1f} hours" if minutes >= 90 else count(max(round(minutes), 1), "minute")
    return (
        f"This runs your agent in {count(len(seconds), 'more episode')}{f' of {total}' * (len(seconds) < total)}, "
        f"{mirrored} of them with two servers at once. At the study's pace that is about {time} of one slot. "
        "Ctrl-C stops it, and repeating the command resumes."
    )
