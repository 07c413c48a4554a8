"""Records, comparisons and result files with chosen scores."""

import io
import json
from dataclasses import replace

from rich.console import Console

from orchestrator.analysis.summary import summarise
from orchestrator.report.terminal import print_summary
from orchestrator.results.comparison import (
    ArmResults,
    BrokenDrive,
    Comparison,
    EpisodeResult,
    FailedAttempt,
    RouteInfo,
)
from orchestrator.results.records import parse_record

KINDS = [
    *("collisions_layout", "collisions_pedestrian", "collisions_vehicle", "red_light", "stop_infraction"),
    *("outside_route_lanes", "min_speed_infractions", "yield_emergency_vehicle_infractions"),
    *("scenario_timeouts", "route_dev", "vehicle_blocked", "route_timeout"),
]


def record(completion=100.0, penalty=1.0, route="0", status=None, length_m=150.0, wall_s=1.0, **infractions):
    """A leaderboard 2.x record; short of the goal it is blocked, unless a status is given."""
    return {
        "route_id": f"RouteScenario_{route}_rep0",
        "status": status or ("Completed" if completion == 100 else "Failed - Agent got blocked"),
        "infractions": {kind: infractions.get(kind, []) for kind in KINDS},
        "scores": {
            "score_route": completion,
            "score_penalty": penalty,
            "score_composed": completion * penalty,
        },
        "meta": {"route_length": length_m, "duration_game": 20.0, "duration_system": wall_s},
    }


def episode(route, seed, repeat, outcome):
    """`outcome` is a score, a record, or None for an episode whose server crashed."""
    if outcome is None:
        return EpisodeResult(route, seed, repeat, None, [FailedAttempt("the server crashed")] * 3)
    return EpisodeResult(
        route, seed, repeat, parse_record(outcome if isinstance(outcome, dict) else record(outcome))
    )


def arm(name, by_route, reruns=(), simulator="standin"):
    """`name` is `agent/engine`, or an engine's."""
    agent, _, engine = name.rpartition("/")
    episodes = [
        episode(str(r), seed, 0, s) for r, scores in enumerate(by_route) for seed, s in enumerate(scores)
    ]
    episodes += [episode(str(r), 0, n, s) for r, scores in enumerate(reruns) for n, s in enumerate(scores, 1)]
    return ArmResults(name, agent or "agent", engine, simulator, episodes, harness="executor")


def of_arms(*arms, **fields):
    routes = [RouteInfo(route, "left") for route in arms[0].by_route]
    return Comparison(**{"rules": "leaderboard-2.0", "routes": routes, "arms": arms, **fields})


def comparison(baseline, candidate=None, reruns=((), ()), **fields):
    """Each arm is its scores by route and seed."""
    others = [] if candidate is None else [arm("ue5", candidate, reruns[1])]
    return of_arms(arm("ue4", baseline, reruns[0]), *others, **fields)


def with_retries(study, name, routes, broken_ds):
    """On these routes the arm's first attempt broke: stalled at `broken_ds`, or with None in a clean drive."""
    broken = None if broken_ds is None else BrokenDrive(broken_ds, "stalled")
    retry = {"failures": [FailedAttempt("out of memory", broken_ds or 20)], "broken_drive": broken}
    return study.with_episodes(
        lambda own: [
            replace(one, **retry) if own.name == name and int(one.route_id) in routes else one
            for one in own.episodes
        ]
    )


def summary_json(study, rule=None):
    return summarise(study, rule).as_json()


def printed(study, width=80):
    """What a terminal of that width shows."""
    output = io.StringIO()
    print_summary(summarise(study), Console(file=output, width=width))
    return output.getvalue()


def result_file(path, records, progress=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = {"global_record": {}, "progress": progress or [len(records)] * 2, "records": records}
    path.write_text(json.dumps({"_checkpoint": checkpoint, "entry_status": "Finished"}))
    return path
