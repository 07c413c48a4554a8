"""Reads the attempts of one agent's crossed arms, and splits its gap into rendering and world."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from orchestrator.analysis import cross
from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.sham import sham_scores
from orchestrator.results.comparison import ArmResults
from orchestrator.results.cross import (
    Cross,
    FramePair,
    NoSplit,
    RouteScores,
    Sham,
    ShamPictures,
    ShamRoute,
    Split,
)
from orchestrator.results.episodes import Episode
from orchestrator.results.records import driving_score
from orchestrator.study.attempts import Attempts
from orchestrator.study.manifest import Manifest
from orchestrator.study.results import episode_result
from orchestrator.workflows.explain.cross_plan import AddedArm, CrossPlan, ShamEpisodes
from orchestrator.workflows.explain.rendering import TOLERANCE_LEVELS, read_pixels
from orchestrator.workflows.explain.tasks import ScoredAttempt, finished, why_missing

_FRAME_PAIRS = 2


def split_of(plan: CrossPlan, attempts: Attempts, manifest: Manifest, rule: DecisionRule) -> Cross:
    """The parts of one agent's gap, with the sham control and sample frames; or the reason why there are none."""
    histories = {episode: attempts.history(episode) for episode in plan.added}
    found = {episode: episode_result(episode, history, manifest) for episode, history in histories.items()}

    def results(arm: AddedArm) -> ArmResults:
        episodes = [found[episode] for episode in plan.episodes_of(arm)]
        return ArmResults(arm.name, arm.agent, arm.world, manifest.simulator, episodes)

    arms = cross.FourArms(
        plan.baseline, results(plan.other_rendering), results(plan.other_world), plan.candidate
    )
    missing = why_missing(list(found), attempts)
    if not (parts := cross.parts(arms, plan.routes, rule)):
        return NoSplit(reason="has no route and seed with a score in all four arms", missing=missing)
    rows = cross.route_scores(arms, plan.routes)
    mirrors = [history.scored[1].mirror for history in histories.values() if history.scored]
    return Split(
        **dict(parts),
        sham=_sham(plan.shams, attempts),
        arms=cross.arm_scores(rows),
        types=cross.parts_by_type(arms, plan.routes, rule),
        routes=rows,
        steering=cross.steering_share(arms, results(plan.linear), plan.routes, rule) if plan.linear else None,
        frames=list(_first_frame_pairs(plan, rows, attempts))[:_FRAME_PAIRS],
        lost=list(dict.fromkeys(line for mirror in mirrors for line in mirror.get("lost", ()))),
        missing=missing,
        flags=[
            f"{episode}: {flag}"
            for episode, one in found.items()
            for flag in (*one.flags, *one.disagreements)
        ],
        retried=sum(one.score is not None and one.attempts > 1 for one in found.values()),
    )


def _first_frame_pairs(
    plan: CrossPlan, rows: Sequence[RouteScores], attempts: Attempts
) -> Iterator[FramePair]:
    """Each route's first frame in the baseline's world, as either engine rendered it.

    The agent has not acted yet, so both show the same state. The largest effect of rendering comes first.
    """
    for row in sorted(rows, key=lambda row: -abs(row.rendering)):
        seed = plan.baseline.by_route[row.id][0].seed
        episodes = [Episode(arm, row.id, seed) for arm in (plan.baseline.name, plan.other_rendering.name)]
        if frames := _first_frames(finished(episodes, attempts)):
            first, second = (str(frame.relative_to(attempts.study)) for frame in frames)
            yield FramePair(route=row.id, tick=0, first=first, second=second)


def _first_frames(scored: Sequence[ScoredAttempt]) -> list[Path]:
    """The first frame of each attempt's first camera, or an empty list if any attempt lacks it."""
    frames = [each.folder / frame["file"] for each in scored for frame in each.result.first_frames[:1]]
    return frames if sum(frame.exists() for frame in frames) == len(scored) else []


def _sham(shams: Sequence[ShamEpisodes], attempts: Attempts) -> Sham:
    """Whether scores or pictures change when an engine is rendered by a second server of the same engine."""
    done = {each: scored for each in shams if (scored := finished(each[1:], attempts))}
    routes = []
    for each, scored in done.items():
        plain, rerun, sham = (driving_score(one.result.record or {}) for one in scored)
        routes.append(
            ShamRoute(engine=each.engine, id=each.plain.route_id, plain=plain, rerun=rerun, sham=sham)
        )
    scores = sham_scores(routes) if routes else None
    pictures = [
        found
        for engine in dict.fromkeys(each.engine for each in done)
        if (
            found := _sham_pictures(
                {each: done[each] for each in done if each.engine == engine}, attempts.study
            )
        )
    ]
    moves = bool(scores and scores.outcome == "moves") or any(each.moves for each in pictures)
    return Sham(moves=moves, scores=scores, pictures=pictures)


def _sham_pictures(done: Mapping[ShamEpisodes, Sequence[ScoredAttempt]], study: Path) -> ShamPictures | None:
    """The pixel difference between the two servers in one engine's sham episodes, against that between two reruns.

    In a sham episode both servers render some of the ticks, and the harness records their difference.
    """
    pairs = [
        (pair, each.sham.route_id, sham.folder.relative_to(study))
        for each, (_, _, sham) in done.items()
        for pair in sham.result.mirror.get("pairs", ())
    ]
    if not pairs:
        return None
    reruns = [
        list(map(read_pixels, frames)) for scored in done.values() if (frames := _first_frames(scored[:2]))
    ]
    floor = fmean([float(np.abs(plain - rerun).mean()) for plain, rerun in reruns] or [0])
    gap = fmean(pair["difference"] for pair, _, _ in pairs)
    worst, route, folder = max(
        (each for each in pairs if each[0]["world"]), key=lambda each: each[0]["difference"]
    )
    return ShamPictures(
        engine=next(iter(done)).engine,
        pairs=len(pairs),
        gap=gap,
        floor=floor,
        moves=gap > TOLERANCE_LEVELS + 2 * floor,
        sample=FramePair(
            route=route,
            tick=worst["tick"],
            first=str(folder / str(worst["world"])),
            second=str(folder / str(worst["sensors"])),
        ),
    )
