"""An episode with all that its harness must be told of the route."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.config.arms import Arm
from orchestrator.results.episodes import Episode
from orchestrator.routes.route_plan import RoutePlan
from routekit.routes.route import DensePoint, Route


@dataclass(frozen=True)
class Task:
    episode: Episode
    route: Route
    dense_route: tuple[DensePoint, ...]
    stop_after_s: float | None = None  # simulated seconds, for a smoke test
    look: int = 0  # the first look of a sequential study that needs it, from 0


def tasks_for(route_plan: RoutePlan, arms: Mapping[str, Arm], episodes: Sequence[Episode]) -> list[Task]:
    plans = {
        (name, route.id): route.driven(arm.engine.name)
        for name, arm in arms.items()
        for route in route_plan.routes
    }
    return [Task(episode, plans[episode[:2]].route, plans[episode[:2]].dense) for episode in episodes]
