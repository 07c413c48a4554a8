"""What a night's scores mean, and the calibration's summary."""

from dataclasses import asdict
from statistics import fmean
from typing import Any

from orchestrator.analysis.bands import next_run_range, pooled_variance
from orchestrator.analysis.drift import ALARM_P, CONFIRMING_P, Drift, drift
from orchestrator.results.calibration import (
    BASELINE_NIGHTS,
    CalibrationHistory,
    PanelScores,
    Status,
    scores_by_route,
)


def drift_tests(history: CalibrationHistory, scores: PanelScores) -> dict[str, Drift | None]:
    """None for a side with too few scores, and for all while there is no baseline."""
    return {
        side: drift(scores_by_route(history.baseline, side), tonight) if history.has_baseline else None
        for side, tonight in scores.items()
    }


def suspect_arms(history: CalibrationHistory, scores: PanelScores) -> list[str]:
    return [side for side, test in drift_tests(history, scores).items() if test and test.p <= ALARM_P]


def first_status(history: CalibrationHistory, scores: PanelScores) -> Status:
    """The status of a night with no suspect side. One that lost half its episodes shows nothing."""
    if any(2 * len(tonight) <= len(history.routes) for tonight in scores.values()):
        return "untested"
    if not history.has_baseline:
        return "baseline"
    return "quiet" if all(drift_tests(history, scores).values()) else "untested"


def second_status(history: CalibrationHistory, second_pass: PanelScores) -> Status:
    """Only a second pass that can be judged, and looks ordinary, clears a suspect side."""
    tests = drift_tests(history, second_pass).values()
    return "unconfirmed" if all(test and test.p > CONFIRMING_P for test in tests) else "alarm"


def summarise_history(history: CalibrationHistory) -> dict[str, Any]:
    """The last night against the baseline, with the bands as they now stand."""
    tonight = history.nights[-1]
    return {
        "format": history.format,
        "simulator": history.terms.simulator,
        "rules": history.terms.rules,
        "status": tonight.status,
        "alarm": tonight.status == "alarm",
        "baseline_nights": len(history.baseline),
        "baseline_nights_needed": BASELINE_NIGHTS,
        "missing": tonight.missing,
        "changed": tonight.changed,
        "sides": {side: _side(history, side) for side in history.terms.harnesses},
        "nights": [
            night.model_dump(mode="json", include={"study", "time", "status"}) for night in history.nights
        ],
    }


def _side(history: CalibrationHistory, side: str) -> dict[str, Any]:
    tonight = history.nights[-1]
    ordinary = scores_by_route(history.ordinary, side)
    pooled = pooled_variance(ordinary.values())
    bands = {route: list(next_run_range(scores, pooled)) for route, scores in ordinary.items() if pooled}
    first = None if tonight.status == "baseline" else drift_tests(history, tonight.scores).get(side)
    second = drift_tests(history, tonight.second_pass).get(side)
    means = [fmean(night.scores[side].values()) if night.scores[side] else None for night in history.nights]
    baseline = scores_by_route(history.baseline, side)
    return {
        "harness": history.terms.harnesses[side],
        "drift": first and asdict(first),
        "second_pass": second and asdict(second),
        "baseline_mean": fmean(map(fmean, baseline.values())) if baseline else None,
        "nightly_means": means,
        "routes": [
            {
                "id": route_id,
                "tonight": tonight.scores[side].get(route_id),
                "nights": len(ordinary.get(route_id, ())),
                "band": bands.get(route_id),
            }
            for route_id in history.routes
        ],
    }
