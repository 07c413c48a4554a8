"""The leaderboard's results file: a record for each route, and the totals over them."""

from __future__ import annotations

import functools
import math
import operator
from dataclasses import dataclass
from typing import Any, Dict, Iterable, Mapping, Sequence

from routekit.events import EndingKind, Event, Kind
from routekit.rules import BENCH2DRIVE, LEADERBOARD_2_0, Rules
from routekit.trace import Cause

Record = Dict[str, Any]

_FAILURES = {  # the first that happened names the status
    Kind.BLOCKED: "Agent got blocked",
    Kind.DEVIATION: "Agent deviated from the route",
    Kind.ROUTE_TIMEOUT: "Agent timed out",
}
_SCORE_LABELS = {
    "score_composed": "Avg. driving score",
    "score_route": "Avg. route completion",
    "score_penalty": "Avg. infraction penalty",
}
_INFRACTION_LABELS = {
    Kind.PEDESTRIAN: "Collisions with pedestrians",
    Kind.VEHICLE: "Collisions with vehicles",
    Kind.LAYOUT: "Collisions with layout",
    Kind.RED_LIGHT: "Red lights infractions",
    Kind.STOP_SIGN: "Stop sign infractions",
    Kind.OUTSIDE_LANES: "Off-road infractions",
    Kind.DEVIATION: "Route deviations",
    Kind.ROUTE_TIMEOUT: "Route timeouts",
    Kind.BLOCKED: "Agent blocked",
    Kind.EMERGENCY_VEHICLE: "Yield emergency vehicles infractions",
    Kind.SCENARIO_TIMEOUT: "Scenario timeouts",
    Kind.MIN_SPEED: "Min speed infractions",
}
_KINDS_OF_1_0 = list(_INFRACTION_LABELS)[:9]  # the last three came with 2.0


@dataclass(frozen=True)
class RouteScore:
    """What the criteria made of a drive."""

    route_id: str
    town: str
    rules: Rules
    completion: float  # percent
    arrived: bool  # over 99% of the route was driven, to within 10 m of its end
    events: tuple[Event, ...]  # by criterion, then by time
    cause: Cause | None
    decided: bool  # false: the ticks ran out first, so this is only the score so far
    ticks: int
    length_m: float  # as the rules' evaluator measures it
    duration_s: float
    wall_s: float

    @property
    def failure(self) -> Kind | Cause | None:
        """What ended a drive short of its goal."""
        kinds = {event.kind for event in self.events}
        return next((kind for kind in _FAILURES if kind in kinds), self.cause)

    @property
    def ending(self) -> EndingKind:
        if self.completion >= 100:
            return "completed"
        if self.failure is Kind.DEVIATION:
            return "deviated"
        return "agent crashed" if self.failure is Cause.AGENT_CRASHED else "stuck"


def route_record(score: RouteScore) -> Record:
    if score.rules.major_version == 1:
        return _record_1_0(score)
    penalty = score.rules.penalty(score.events)
    name = f"RouteScenario_{score.route_id}_rep0"
    bench2drive = score.rules is BENCH2DRIVE
    return {
        "index": 0,
        "route_id": name,
        **({"scenario_name": None, "weather_id": None, "save_name": name} if bench2drive else {}),
        "status": _status(score),
        "num_infractions": len(score.events),
        "infractions": _messages(score, Kind),
        "scores": {
            "score_route": round(score.completion, 6),
            "score_penalty": round(penalty, 6),
            "score_composed": round(max(score.completion * penalty, 0.0), 6),
        },
        "meta": {
            "route_length": round(score.length_m, 3),
            "duration_game": round(score.duration_s, 3),
            "duration_system": round(score.wall_s, 3),
        },
        **({"town_name": score.town} if bench2drive else {}),
    }


def _record_1_0(score: RouteScore) -> Record:
    """Leaderboard 1.0 rounds nothing, sorts its keys, and calls no drive perfect."""
    penalty = score.rules.penalty(score.events)
    completion = 100.0 if score.arrived else score.completion
    return {
        "index": 0,
        "infractions": _messages(score, sorted(_KINDS_OF_1_0)),
        "meta": {
            "duration_game": score.duration_s,
            "duration_system": score.wall_s,
            "route_length": score.length_m,
        },
        "route_id": f"RouteScenario_{score.route_id}",
        "scores": {
            "score_composed": max(completion * penalty, 0.0),
            "score_penalty": penalty,
            "score_route": completion,
        },
        "status": "Completed" if score.arrived else _failed(score),
    }


def _messages(score: RouteScore, kinds: Iterable[Kind]) -> dict[str, list[str]]:
    return {kind.value: [event.message for event in score.events if event.kind is kind] for kind in kinds}


def _status(score: RouteScore) -> str:
    if score.completion >= 100:
        return "Completed" if score.events else "Perfect"
    return _failed(score)


def _failed(score: RouteScore) -> str:
    if isinstance(score.failure, Kind):
        return f"Failed - {_FAILURES[score.failure]}"
    return f"Failed - {score.failure.value}" if score.failure else "Failed"


def results_json(
    records: Sequence[Mapping[str, Any]],
    sensors: Sequence[str],
    planned_total: int,
    rules: Rules = LEADERBOARD_2_0,
) -> Record:
    """A whole results file. While records are missing it is `Started` and has no totals."""
    numbered = [{**record, "index": index} for index, record in enumerate(records)]
    finished = 0 < len(numbered) == planned_total
    status, totals, values = "Started", {}, {}
    if finished and rules.major_version == 1:
        totals = _global_record_1_0(numbered)
        values = _labelled_values(totals["scores"], totals["infractions"], "{:.3f}")
        blamed = any("Agent" in record["status"] for record in numbered)
        status = "Finished with agent errors" if blamed else "Finished"
    elif finished:
        status, totals = "Finished", _global_record(numbered)
        values = _labelled_values(totals["scores_mean"], totals["infractions"], "{}")
    return {
        "_checkpoint": {
            "global_record": totals,
            "progress": [len(numbered), planned_total],
            "records": numbered,
        },
        "entry_status": status,
        "eligible": finished,
        "sensors": list(sensors),
        "values": list(values.values()),
        "labels": list(values),
    }


def _labelled_values(means: Record, rates: Record, form: str) -> dict[str, str]:
    values = {label: means[key] for key, label in _SCORE_LABELS.items()}
    values.update(
        {label: rates[kind.value] for kind, label in _INFRACTION_LABELS.items() if kind.value in rates}
    )
    return {label: form.format(value) for label, value in values.items()}


def _global_record(records: Sequence[Record]) -> Record:
    scores = {key: [record["scores"][key] for record in records] for key in _SCORE_LABELS}
    means = {key: round(_total(value / len(records) for value in scores[key]), 6) for key in scores}
    failed = [record for record in records if record["status"].startswith("Failed")]
    perfect = all(record["status"] == "Perfect" for record in records)
    return {
        "index": -1,
        "route_id": -1,
        "status": "Failed" if failed else "Perfect" if perfect else "Completed",
        "infractions": _infraction_rates(records),
        "scores_mean": means,
        "scores_std_dev": {key: round(_deviation(scores[key], means[key]), 3) for key in scores},
        "meta": _meta(records, failed),
    }


def _global_record_1_0(records: Sequence[Record]) -> Record:
    """Its figure for an infraction is no rate: it is each route's count per kilometre, summed over the routes."""
    scores = {key: [record["scores"][key] for record in records] for key in _SCORE_LABELS}
    means = {key: _total(values) / len(records) for key, values in scores.items()}
    failed = [record for record in records if record["status"] != "Completed"]
    driven = [(r, r["scores"]["score_route"] / 100 * r["meta"]["route_length"] / 1000.0) for r in records]
    return {
        "index": -1,
        "route_id": -1,
        "status": "Failed" if failed else "Completed",
        "infractions": {
            kind.value: _total(len(record["infractions"][kind.value]) / km for record, km in driven if km)
            for kind in _KINDS_OF_1_0
        },
        "scores": means,
        "scores_std_dev": {
            key: _deviation(scores[key], means[key]) if len(records) > 1 else "NaN" for key in scores
        },
        "meta": {key: value for key, value in _meta(records, failed).items() if value != []},
    }


def _meta(records: Sequence[Record], failed: Sequence[Record]) -> Record:
    return {
        "total_length": _total(record["meta"]["route_length"] for record in records),
        "duration_game": _total(record["meta"]["duration_game"] for record in records),
        "duration_system": _total(record["meta"]["duration_system"] for record in records),
        "exceptions": [[record["route_id"], record["index"], record["status"]] for record in failed],
    }


def _infraction_rates(records: Sequence[Record]) -> dict[str, float]:
    """Counts per kilometre driven; for the lanes, the kilometres outside them."""
    driven_km = _total(r["meta"]["route_length"] / 1000 * r["scores"]["score_route"] / 100 for r in records)
    rates = {}
    for kind in Kind:
        messages = [message for record in records for message in record["infractions"][kind.value]]
        if kind is Kind.OUTSIDE_LANES:
            rate = _total(float(message.split(" ")[8]) / 1000 for message in messages)
        else:
            rate = len(messages) / max(driven_km, 0.001)
        rates[kind.value] = round(rate, 3)
    return rates


def _deviation(values: Sequence[float], mean: float) -> float:
    if len(values) == 1:
        return 0
    return math.sqrt(_total((value - mean) ** 2 for value in values) / (len(values) - 1))


def _total(values: Iterable[float]) -> float:
    """Added one by one; from Python 3.12 on, `sum` rounds differently."""
    return functools.reduce(operator.add, values, 0.0)
