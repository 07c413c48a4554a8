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
    """None for an arm with too few scores, and for all while there is no baseline."""
    return {
        arm: drift(scores_by_route(history.baseline, arm), tonight) if history.has_baseline else None
        for arm, tonight in scores.items()
    }


def suspect_arms(history: CalibrationHistory, scores: PanelScores) -> list[str]:
    return [arm for arm, test in drift_tests(history, scores).items() if test and test.p <= ALARM_P]


def first_status(history: CalibrationHistory, scores: PanelScores) -> Status:
    """The status of a night with no suspect arm. One that lost half its episodes shows nothing."""
    if any(2 * len(tonight) <= len(history.routes) for tonight in scores.values()):
        return "untested"
    if not history.has_baseline:
        return "baseline"
    return "quiet" if all(drift_tests(history, scores).values()) else "untested"


def second_status(history: CalibrationHistory, second_pass: PanelScores) -> Status:
    """Only a second pass that can be judged, and looks ordinary, clears a suspect arm."""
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
        "sides": {arm: _arm(history, arm) for arm in history.terms.harnesses},
        "nights": [
            night.model_dump(mode="json", include={"study", "time", "status"}) for night in history.nights
        ],
    }


def _arm(history: CalibrationHistory, arm: str) -> dict[str, Any]:
    tonight = history.nights[-1]
    ordinary = scores_by_route(history.ordinary, arm)
    pooled = pooled_variance(ordinary.values())
    bands = {route: list(next_run_range(scores, pooled)) for route, scores in ordinary.items() if pooled}
    first = None if tonight.status == "baseline" else drift_tests(history, tonight.scores).get(arm)
    second = drift_tests(history, tonight.second_pass).get(arm)
    means = [fmean(night.scores[arm].values()) if night.scores[arm] else None for night in history.nights]
    baseline = scores_by_route(history.baseline, arm)
    whole = [night.scores[arm] for night in history.ordinary if len(night.scores[arm]) == len(history.routes)]
    comparable = whole and len(tonight.scores[arm]) == len(history.routes)
    usual_means = [fmean(scores.values()) for scores in whole]
    return {
        "harness": history.terms.harnesses[arm],
        "drift": first and asdict(first),
        "second_pass": second and asdict(second),
        "baseline_mean": fmean(map(fmean, baseline.values())) if baseline else None,
        "nightly_means": means,
        "mean_band": list(next_run_range(usual_means, pooled / len(history.routes)))
        if pooled and comparable
        else None,
        "routes": [
            {
                "id": route_id,
                "tonight": tonight.scores[arm].get(route_id),
                "nights": len(ordinary.get(route_id, ())),
                "band": bands.get(route_id),
            }
            for route_id in history.routes
        ],
    }
