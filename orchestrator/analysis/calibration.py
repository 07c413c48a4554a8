"""The status of a calibration night, and the calibration's summary."""

from statistics import fmean

from orchestrator.analysis.bands import next_run_range, pooled_variance
from orchestrator.analysis.drift import ALARM_P, CONFIRMING_P, drift
from orchestrator.results.calibration import (
    ArmCalibration,
    CalibrationHistory,
    CalibrationSummary,
    Drift,
    NightStatus,
    PanelRoute,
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
    """The status of a night with no suspect arm. With half of an arm's episodes missing it is untested."""
    if any(2 * len(tonight) <= len(history.routes) for tonight in scores.values()):
        return "untested"
    if not history.has_baseline:
        return "baseline"
    return "quiet" if all(drift_tests(history, scores).values()) else "untested"


def second_status(history: CalibrationHistory, second_pass: PanelScores) -> Status:
    """An alarm, unless each suspect arm's second pass can be tested and is like the baseline."""
    tests = drift_tests(history, second_pass).values()
    return "unconfirmed" if all(test and test.p > CONFIRMING_P for test in tests) else "alarm"


def summarise_history(history: CalibrationHistory) -> CalibrationSummary:
    tonight = history.nights[-1]
    return CalibrationSummary(
        simulator=history.terms.simulator,
        rules=history.terms.rules,
        stall_s=history.terms.stall_s,
        status=tonight.status,
        alarm=tonight.status == "alarm",
        baseline_nights=len(history.baseline),
        missing=tonight.missing,
        changed=tonight.changed,
        sides={arm: _arm(history, arm) for arm in history.terms.harnesses},
        nights=[NightStatus(study=each.study, time=each.time, status=each.status) for each in history.nights],
    )


def _arm(history: CalibrationHistory, arm: str) -> ArmCalibration:
    tonight = history.nights[-1]
    ordinary = scores_by_route(history.ordinary, arm)
    pooled = pooled_variance(ordinary.values())
    bands = {route: next_run_range(scores, pooled) for route, scores in ordinary.items() if pooled}
    baseline = scores_by_route(history.baseline, arm)
    whole = [night.scores[arm] for night in history.ordinary if len(night.scores[arm]) == len(history.routes)]
    comparable = whole and len(tonight.scores[arm]) == len(history.routes)
    usual_means = [fmean(scores.values()) for scores in whole]
    return ArmCalibration(
        harness=history.terms.harnesses[arm],
        drift=None if tonight.status == "baseline" else drift_tests(history, tonight.scores).get(arm),
        second_pass=drift_tests(history, tonight.second_pass).get(arm),
        baseline_mean=fmean(map(fmean, baseline.values())) if baseline else None,
        nightly_means=[
            fmean(each.scores[arm].values()) if each.scores[arm] else None for each in history.nights
        ],
        mean_band=next_run_range(usual_means, pooled / len(history.routes))
        if pooled and comparable
        else None,
        routes=[
            PanelRoute(
                id=id,
                tonight=tonight.scores[arm].get(id),
                nights=len(ordinary.get(id, ())),
                band=bands.get(id),
            )
            for id in history.routes
        ],
    )
