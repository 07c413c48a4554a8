"""A route record in the leaderboard's layout, and what it says of the drive."""

from collections.abc import Mapping
from typing import Any, Literal

Record = Mapping[str, Any]
Ending = Literal["completed", "stuck", "deviated", "agent crashed"]


def driving_score(record: Record) -> float:
    return float(record["scores"]["score_composed"])


def ending(record: Record) -> Ending:
    """Stuck is short of the goal by blocking, timeout or tick limit, whatever the score."""
    status = record["status"]
    if record["scores"]["score_route"] >= 100 or not status.startswith("Failed"):
        return "completed"
    if "deviated" in status:
        return "deviated"
    return "agent crashed" if "Agent crashed" in status else "stuck"
