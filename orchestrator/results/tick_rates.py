"""What a table must say when an arm was not stepped at the leaderboard's 20 Hz."""

from collections import defaultdict

from orchestrator.results.comparison import ArmResults, Comparison
from routekit.rules import BENCH2DRIVE
from routekit.trace.model import TICK_S

FACT = "tick_hz"
USUAL_HZ = 1 / TICK_S


def tick_hz_of(arm: ArmResults) -> float | None:
    """None for another evaluator's files. Studies that do not record it were driven at 20 Hz."""
    recorded = arm.facts.get(FACT, USUAL_HZ)
    return float(recorded) if arm.harness and isinstance(recorded, int | float) and recorded > 0 else None


def tick_rate_notes(comparison: Comparison) -> list[str]:
    """The rates, and the figures that depend on them because upstream counts ticks. Empty if all are 20 Hz."""
    names = defaultdict(list)
    for arm in comparison.arms:
        if hz := tick_hz_of(arm):
            names[hz].append(arm.name)
    if names.keys() <= {USUAL_HZ}:
        return []
    if len(names) > 1:
        listed = "; ".join(f"{', '.join(arms)}: {hz:g} Hz" for hz, arms in names.items())
        notes = [
            f"The arms differ in their tick rate ({listed}). CARLA's traffic drives differently at each, "
            "which is part of any gap between them."
        ]
    else:
        [(hz, arms)] = names.items()
        who = "The simulation" if len(arms) == len(comparison.arms) else ", ".join(arms)
        notes = [f"{who} ran at {hz:g} Hz, not at the leaderboard's {USUAL_HZ:g} Hz."]
    if comparison.settings and (cap := comparison.settings.limits.max_ticks):
        spans = " and ".join(f"{cap / hz:g} s at {hz:g} Hz" for hz in names)
        notes.append(f"The cap of {cap} ticks ends an episode after {spans}.")
    if comparison.rules == BENCH2DRIVE.name:
        notes.append("Bench2Drive's smoothness counts ticks, so it compares only between drives at one rate.")
    return notes
