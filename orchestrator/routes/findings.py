"""What a check says about a route."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

LISTED_IDS = 8


@dataclass(frozen=True)
class Finding:
    route_id: str
    message: str  # the cause and, if the route is refused, the remedy; keypoints count from 1
    refuses: bool = True
    removals: tuple[tuple[int, ...], ...] = ()  # sets of keypoint indices; dropping one set may cure it


def describe(findings: Iterable[Finding]) -> list[str]:
    """One line per message, naming the routes that it applies to."""
    ids_by_message: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        ids_by_message[finding.message][finding.route_id] = None
    return [f"{name_routes(list(ids))}: {message}" for message, ids in ids_by_message.items()]


def name_routes(ids: list[str]) -> str:
    more = f" and {len(ids) - LISTED_IDS} more" if len(ids) > LISTED_IDS else ""
    return f"route{'s' if len(ids) > 1 else ''} {', '.join(ids[:LISTED_IDS])}{more}"
