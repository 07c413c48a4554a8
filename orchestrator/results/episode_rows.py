"""A flat row for each episode: the lines of episodes.csv, and a list that `pandas.DataFrame` takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.distance import km_driven
from routekit.events import EndingKind, Kind

MISSING = "Missing"


@dataclass(frozen=True)
class EpisodeRow:
    """A missing episode has None for its scores, counts and durations."""

    arm: str
    agent: str
    engine: str | None
    route: str
    seed: int
    rerun: int  # 0, or the number of a rerun of that seed
    ds: float | None  # the Driving Score, 0 to 100
    completion: float | None  # percent of the route
    penalty: float | None  # the infraction score, 0 to 1
    status: str  # the leaderboard's, or "Missing"
    ending: EndingKind | None
    scenarios: str  # the kinds that were played, separated by spaces
    attempts: int
    reused: bool  # driven by an earlier study
    # The number of entries in each of the leaderboard's infraction lists:
    collisions_layout: int | None
    collisions_pedestrian: int | None
    collisions_vehicle: int | None
    red_light: int | None
    stop_infraction: int | None
    outside_route_lanes: int | None
    min_speed_infractions: int | None
    yield_emergency_vehicle_infractions: int | None
    scenario_timeouts: int | None
    route_dev: int | None
    vehicle_blocked: int | None
    route_timeout: int | None
    game_s: float | None  # simulated time
    wall_s: float | None  # wall time of the drive
    slot_s: float | None  # wall time for which the attempt held its slot
    broken_drive_ds: float | None  # of an attempt that had stalled or been penalised when it broke
    simulator: str  # standin, carla or imported
    rules: str
    folder: str | None  # the attempt that counts
    site: str | None  # routes with the same one are not independent
    untriggered: str  # the names of its scenarios that never triggered, separated by spaces
    stall_s: float | None  # the stall limit, if there is one
    km_driven: float | None  # the route's length times its completion, by which infraction rates are divided


def episode_rows(comparison: Comparison, relative_to: Path | None = None) -> list[EpisodeRow]:
    """Arm by arm, in the order of the routes. Folders inside `relative_to` are given relative to it."""
    km_of = km_driven(comparison)
    return [
        _row(episode, arm, route, comparison, relative_to, km_of(episode))
        for arm in comparison.arms
        for route in comparison.routes
        for episode in arm.by_route.get(route.id, ())
    ]


def _row(
    episode: EpisodeResult,
    arm: ArmResults,
    route: RouteInfo,
    comparison: Comparison,
    base: Path | None,
    km: float | None,
) -> EpisodeRow:
    score, folder = episode.score, episode.folder
    if folder and base and folder.is_relative_to(base):
        folder = folder.relative_to(base)
    counts: dict[str, Any] = {kind.value: score.count(kind) if score else None for kind in Kind}
    return EpisodeRow(
        arm=arm.name,
        agent=arm.agent,
        engine=arm.engine,
        route=route.id,
        seed=episode.seed,
        rerun=episode.repeat,
        ds=episode.ds,
        completion=score.completion if score else None,
        penalty=score.penalty if score else None,
        status=score.status if score else MISSING,
        ending=score.ending if score else None,
        scenarios=" ".join(route.scenarios),
        attempts=episode.attempts,
        reused=episode.reused,
        **counts,
        game_s=score.game_s if score else None,
        wall_s=score.wall_s if score else None,
        slot_s=episode.slot_s,
        broken_drive_ds=episode.broken_drive.ds if episode.broken_drive else None,
        simulator=arm.simulator,
        rules=comparison.rules,
        stall_s=comparison.stall_s,
        folder=str(folder) if folder else None,
        site=route.site,
        km_driven=km,
        untriggered=" ".join(scenario.name for scenario in episode.untriggered),
    )
