"""How far the same controls take the two engines' cars apart."""

import math
from collections.abc import Mapping, Sequence

from orchestrator.results.explanation import Figures, measured, not_run
from orchestrator.study.attempts import Attempts
from orchestrator.workflows.explain.tasks import Trio, finished, why_missing
from routekit.episode.manoeuvres import MANOEUVRES, Sample
from routekit.trace.model import TICK_S

# A gap counts when it is beyond this much plus twice the gap between two replays on the baseline.
TOLERANCES = {"speed_gap_mps": 0.1, "path_gap_m": 0.2}
LEAST_TICKS = 20  # before a contact, for a manoeuvre to count
_PLOT_EVERY_TICKS = 5
_AT_REST = Sample(0.0, 0.0, 0.0, 0.0)
_MOVING_MPS = 0.1

Replay = Mapping[str, Sequence[Sequence[float]]]  # each manoeuvre's samples, one for each tick


def physics_control(trio: Trio, attempts: Attempts) -> Figures:
    if done := finished(trio, attempts):
        return physics_figures(*(each.result.facts["manoeuvres"] for each in done))
    return not_run(why_missing(trio, attempts)[0])


def physics_figures(baseline: Replay, candidate: Replay, again: Replay) -> Figures:
    rows = []
    for name in MANOEUVRES:
        replays = [replay[name] for replay in (baseline, candidate, again)]
        if (ticks := min(map(len, replays))) >= LEAST_TICKS:
            rows.append(_manoeuvre(name, *([_AT_REST, *map(Sample._make, each[:ticks])] for each in replays)))
    if not rows:
        return not_run("the car touched something at the start of every manoeuvre")
    largest = {key: max(row[key] for row in rows) for key in TOLERANCES}
    return measured(any(row["differs"] for row in rows), **largest, manoeuvres=rows)


def _manoeuvre(name: str, baseline: list[Sample], candidate: list[Sample], again: list[Sample]) -> Figures:
    gaps, floor = _gaps(baseline, candidate), _gaps(baseline, again)
    seconds = round((len(baseline) - 1) * TICK_S, 2)
    return {
        "name": name,
        "seconds": seconds,
        "cut_by_contact": seconds < sum(step.seconds for step in MANOEUVRES[name]),
        **gaps,
        "floor": floor,
        "differs": any(gaps[key] > tolerance + 2 * floor[key] for key, tolerance in TOLERANCES.items()),
        "baseline": _curves(name, baseline),
        "candidate": _curves(name, candidate),
    }


def _gaps(ours: Sequence[Sample], theirs: Sequence[Sample]) -> dict[str, float]:
    """The largest, at equal times."""
    both = list(zip(ours, theirs, strict=True))
    return {
        "speed_gap_mps": round(max(abs(a.speed_mps - b.speed_mps) for a, b in both), 3),
        "path_gap_m": round(max(math.dist(a[:2], b[:2]) for a, b in both), 3),
    }


def _curves(name: str, samples: Sequence[Sample]) -> Figures:
    key, measure = _HEADLINES[name]
    value = measure(samples)
    ticks = sorted({*range(0, len(samples), _PLOT_EVERY_TICKS), len(samples) - 1})
    return {
        key: value and round(value, 3),
        "time_s": [round(tick * TICK_S, 2) for tick in ticks],
        **{
            field: [round(getattr(samples[tick], field), 3) for tick in ticks]
            for field in ("speed_mps", "ahead_m", "right_m")
        },
    }


def _acceleration_mps2(samples: Sequence[Sample]) -> float:
    return samples[-1].speed_mps / ((len(samples) - 1) * TICK_S)


def _deceleration_mps2(samples: Sequence[Sample]) -> float | None:
    """While the brake is on and the car still moves."""
    run_up = round(MANOEUVRES["braking"][0].seconds / TICK_S)
    speeds = [sample.speed_mps for sample in samples[run_up:] if sample.speed_mps > _MOVING_MPS]
    return (speeds[0] - speeds[-1]) / ((len(speeds) - 1) * TICK_S) if len(speeds) > 1 else None


def _radius_m(samples: Sequence[Sample]) -> float | None:
    driven_m = sum(sample.speed_mps for sample in samples) * TICK_S
    turned_deg = abs(samples[-1].turned_deg)
    return driven_m / math.radians(turned_deg) if turned_deg >= 1 else None


_HEADLINES = {
    "pull_away": ("acceleration_mps2", _acceleration_mps2),
    "braking": ("deceleration_mps2", _deceleration_mps2),
    "steady_turn": ("radius_m", _radius_m),
}
