"""Records, comparisons and result files with chosen scores."""

import json

from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, FailedAttempt, RouteInfo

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


def run(route, seed, repeat, outcome):
    """`outcome` is a score, a record, or None for an episode whose server crashed."""
    if outcome is None:
        return EpisodeResult(route, seed, repeat, None, [FailedAttempt("the server crashed")] * 3)
    return EpisodeResult(
        route, seed, repeat, outcome if isinstance(outcome, dict) else record(outcome, route=route)
    )


def side(name, by_route, reruns=()):
    runs = [run(str(r), seed, 0, s) for r, scores in enumerate(by_route) for seed, s in enumerate(scores)]
    runs += [run(str(r), 0, n, s) for r, scores in enumerate(reruns) for n, s in enumerate(scores, 1)]
    return ArmResults(name, runs, harness="executor")


def comparison(baseline, candidate=None, reruns=((), ()), **fields):
    """Each side is its scores by route and seed."""
    return Comparison(
        **{
            "simulator": "standin",
            "rules": "leaderboard-2.0",
            "routes": [RouteInfo(str(index), "left") for index in range(len(baseline))],
            "baseline": side("ue4", baseline, reruns[0]),
            "candidate": None if candidate is None else side("ue5", candidate, reruns[1]),
            **fields,
        }
    )


def result_file(path, records, progress=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    checkpoint = {"global_record": {}, "progress": progress or [len(records)] * 2, "records": records}
    path.write_text(json.dumps({"_checkpoint": checkpoint, "entry_status": "Finished"}))
    return path
