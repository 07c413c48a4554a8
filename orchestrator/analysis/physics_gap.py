"""How far two engines' cars differ in speed and position under the same throttle, steering and brake."""

import math
from collections.abc import Mapping, Sequence

from orchestrator.results.explanation import Curves, Manoeuvre, NotRun, PhysicsControl, ReplayGap
from routekit.episode.manoeuvres import MANOEUVRES, Sample
from routekit.trace.model import TICK_S, ticks_in

# The engines differ if a gap exceeds this plus twice the gap between two replays on the baseline.
TOLERANCE_MPS = 0.1
TOLERANCE_M = 0.2
LEAST_S = 1.0  # before a contact, for a manoeuvre to count
_PLOT_EVERY_S = 0.25
_AT_REST = Sample(0.0, 0.0, 0.0, 0.0)
_MOVING_MPS = 0.1

Replay = Mapping[str, Sequence[Sequence[float]]]  # each manoeuvre's samples, one for each tick


def physics_gap(
    baseline: Replay, candidate: Replay, again: Replay, tick_s: float = TICK_S
) -> PhysicsControl | NotRun:
    rows = []
    for name in MANOEUVRES:
        replays = [replay[name] for replay in (baseline, candidate, again)]
        if (ticks := min(map(len, replays))) >= ticks_in(LEAST_S, tick_s):
            rows.append(
                _manoeuvre(name, tick_s, *([_AT_REST, *map(Sample._make, each[:ticks])] for each in replays))
            )
    if not rows:
        return NotRun(reason="the car touched something at the start of every manoeuvre")
    return PhysicsControl(
        differs=any(row.differs for row in rows),
        speed_gap_mps=max(row.speed_gap_mps for row in rows),
        path_gap_m=max(row.path_gap_m for row in rows),
        manoeuvres=rows,
    )


def _manoeuvre(
    name: str, tick_s: float, baseline: list[Sample], candidate: list[Sample], again: list[Sample]
) -> Manoeuvre:
    gap, floor = _gap(baseline, candidate), _gap(baseline, again)
    ticks = len(baseline) - 1
    return Manoeuvre(
        **dict(gap),
        name=name,
        seconds=round(ticks * tick_s, 2),
        cut_by_contact=ticks < sum(ticks_in(step.seconds, tick_s) for step in MANOEUVRES[name]),
        floor=floor,
        differs=gap.speed_gap_mps > TOLERANCE_MPS + 2 * floor.speed_gap_mps
        or gap.path_gap_m > TOLERANCE_M + 2 * floor.path_gap_m,
        baseline=_curves(name, baseline, tick_s),
        candidate=_curves(name, candidate, tick_s),
    )


def _gap(ours: Sequence[Sample], theirs: Sequence[Sample]) -> ReplayGap:
    both = list(zip(ours, theirs, strict=True))
    return ReplayGap(
        speed_gap_mps=round(max(abs(a.speed_mps - b.speed_mps) for a, b in both), 3),
        path_gap_m=round(max(math.dist(a[:2], b[:2]) for a, b in both), 3),
    )


def _curves(name: str, samples: Sequence[Sample], tick_s: float) -> Curves:
    key, measure = _HEADLINES[name]
    value = measure(samples, tick_s)
    ticks = sorted({*range(0, len(samples), ticks_in(_PLOT_EVERY_S, tick_s)), len(samples) - 1})
    return Curves(
        **{key: value and round(value, 3)},
        time_s=[round(tick * tick_s, 2) for tick in ticks],
        speed_mps=[round(samples[tick].speed_mps, 3) for tick in ticks],
        ahead_m=[round(samples[tick].ahead_m, 3) for tick in ticks],
        right_m=[round(samples[tick].right_m, 3) for tick in ticks],
    )


def _acceleration_mps2(samples: Sequence[Sample], tick_s: float) -> float:
    return samples[-1].speed_mps / ((len(samples) - 1) * tick_s)


def _deceleration_mps2(samples: Sequence[Sample], tick_s: float) -> float | None:
    """The mean deceleration from the start of braking until the car stops."""
    run_up = ticks_in(MANOEUVRES["braking"][0].seconds, tick_s)
    speeds = [sample.speed_mps for sample in samples[run_up:] if sample.speed_mps > _MOVING_MPS]
    return (speeds[0] - speeds[-1]) / ((len(speeds) - 1) * tick_s) if len(speeds) > 1 else None


def _radius_m(samples: Sequence[Sample], tick_s: float) -> float | None:
    driven_m = sum(sample.speed_mps for sample in samples) * tick_s
    turned_deg = abs(samples[-1].turned_deg)
    return driven_m / math.radians(turned_deg) if turned_deg >= 1 else None


_HEADLINES = {
    "pull_away": ("acceleration_mps2", _acceleration_mps2),
    "braking": ("deceleration_mps2", _deceleration_mps2),
    "steady_turn": ("radius_m", _radius_m),
}
