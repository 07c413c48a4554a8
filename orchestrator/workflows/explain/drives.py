"""The two controls in which `reference` drives: under both harnesses, and on both engines."""

from collections.abc import Sequence
from statistics import fmean

from orchestrator.results.explanation import Figures, measured, not_run
from orchestrator.results.records import driving_score
from orchestrator.study.attempts import Attempts
from orchestrator.workflows.explain.tasks import Controls, Trio, finished, why_missing
from orchestrator.workflows.selftest import harness_agreement
from routekit.episode.result import AttemptResult

DRIVES = ("baseline", "candidate", "again")
# A mean gap counts when it is beyond this much plus twice the mean gap between two drives on the baseline.
TOLERANCES = {"ds": 0.5, "duration_s": 0.25}


def harness_control(controls: Controls, attempts: Attempts) -> Figures:
    if not controls.official:
        return not_run("there is no checkout of the official evaluator; set LEADERBOARD_ROOT")
    jobs = [
        (task, trio.baseline, trio.again)
        for task, trio in zip(controls.official, controls.world, strict=False)
    ]
    rows = [
        {"id": job[0].episode.route_id, **harness_row(*(each.result for each in done))}
        for job in jobs
        if (done := finished(job, attempts))
    ]
    if not rows:
        return not_run(why_missing(jobs[0], attempts)[0])
    return measured(
        any(row["outcome"] == "differs" for row in rows),
        ds_gap=fmean(row["executor"] - row["leaderboard"] for row in rows),
        routes=rows,
    )


def harness_row(official: AttemptResult, executor: AttemptResult, again: AttemptResult) -> Figures:
    """Where the executor does not repeat itself, a third score is no sign against the harness."""
    checks = [harness_agreement(official, ours) for ours in (executor, again)]
    agreed = next((detail for outcome, detail in checks if outcome == "clean"), None)
    repeats = harness_agreement(executor, again)[0] == "clean"
    return {
        "leaderboard": _figures(official)["ds"],
        "executor": _figures(executor)["ds"],
        "outcome": "same" if agreed else "differs" if repeats or official.disagreements else "noisy",
        "detail": agreed or checks[0][1],
    }


def world_control(trios: Sequence[Trio], attempts: Attempts) -> Figures:
    rows = [
        {
            "id": trio.route_id,
            **{name: _figures(each.result) for name, each in zip(DRIVES, done, strict=True)},
        }
        for trio in trios
        if (done := finished(trio, attempts))
    ]
    return world_figures(rows) if rows else not_run(why_missing(trios[0], attempts)[0])


def world_figures(rows: Sequence[Figures]) -> Figures:
    gaps = {key: _gap(rows, key) for key in TOLERANCES}
    return measured(any(gap["differs"] for gap in gaps.values()), **gaps, routes=rows)


def _gap(rows: Sequence[Figures], key: str) -> Figures:
    """Gaps of opposite signs must not cancel: each is a difference."""
    baseline, candidate, again = ([row[name][key] for row in rows] for name in DRIVES)
    gap, floor = (
        fmean(abs(a - b) for a, b in zip(baseline, other, strict=True)) for other in (candidate, again)
    )
    return {
        "baseline": fmean(baseline),
        "candidate": fmean(candidate),
        "gap": gap,
        "floor": floor,
        "differs": gap > TOLERANCES[key] + 2 * floor,
    }


def _figures(result: AttemptResult) -> dict[str, float]:
    assert result.record
    return {"ds": driving_score(result.record), "duration_s": result.record["meta"]["duration_game"]}
