"""Which rules scored a record. No file says so: the layout narrows it down, and the numbers decide."""

import math

from orchestrator.results.penalties import LONGEST6, MODIFIED, penalty
from orchestrator.results.records import EpisodeScore, Record
from routekit.events import Kind
from routekit.rules import BENCH2DRIVE, LEADERBOARD_1_0, LEADERBOARD_2_0, LEADERBOARD_2_1

TOLERANCE = 1e-3  # the messages round their percentages


def possible_rules(record: Record, score: EpisodeScore) -> list[str]:
    """The rules that give this record its penalty, likeliest first. A clean drive fits several."""
    if record["save_name"] or record["town_name"]:
        family = [BENCH2DRIVE.name]
    elif Kind.MIN_SPEED.value in record["infractions"]:
        family = [LEADERBOARD_2_0.name, LEADERBOARD_2_1.name]
    else:
        family = [LEADERBOARD_1_0.name, LONGEST6]
    if not score.completion:  # nothing to penalise; people fill these in by hand
        return [*family, family[0] + MODIFIED]
    fitting = [
        name for name in family if math.isclose(penalty(score, name, Kind), score.penalty, abs_tol=TOLERANCE)
    ]
    # A fork's own formula agrees with the original on some records, so any record may be a fork's.
    return [*fitting, family[0] + MODIFIED]
