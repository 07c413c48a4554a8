"""The refusals and notes of the route checks, and how they are listed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

LISTED_IDS = 8
LISTED_WITH_SCENARIOS = 3


@dataclass(frozen=True)
class Finding:
    route_id: str
    message: str  # the cause and, if the route is refused, the remedy; keypoints count from 1
    refuses: bool = True
    removals: tuple[tuple[int, ...], ...] = ()  # sets of keypoint indices; dropping one set may cure it
    scenario: str | None = None  # the name of the scenario that it is about
    # What the official evaluator does with a route that has this fault.
    evaluator: Literal["fails", "drives on", "skips the scenario"] = "fails"


def with_flaws_allowed(findings: Iterable[Finding], allow_flaws: bool) -> list[Finding]:
    """With `allow_flaws`, a refusal becomes a note if the official evaluator would drive the route anyway."""
    return [_as_flaw(finding) if allow_flaws else finding for finding in findings]


def _as_flaw(finding: Finding) -> Finding:
    if not finding.refuses or finding.evaluator == "fails":
        return finding
    cause = finding.message.partition("; ")[0]
    message = f"a flaw: {cause}; like the evaluator, the run {finding.evaluator}"
    return replace(finding, refuses=False, message=message)


def describe(findings: Iterable[Finding]) -> list[str]:
    """One line per message, naming the routes that it applies to, and their scenarios."""
    by_message: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in dict.fromkeys(findings):
        by_message[finding.message][finding.route_id] += [finding.scenario] if finding.scenario else []
    return [f"{_name_subjects(scenarios)}: {message}" for message, scenarios in by_message.items()]


def _name_subjects(scenarios_by_route: dict[str, list[str]]) -> str:
    """Such as `routes 3 (scenario Accident_1), 4 (scenario Accident_1 and 2 more)`."""
    labels = [
        f"{route} (scenario {_first(names, 1)})" if names else route
        for route, names in scenarios_by_route.items()
    ]
    return name_routes(labels, LISTED_WITH_SCENARIOS if any(scenarios_by_route.values()) else LISTED_IDS)


def name_routes(ids: list[str], most: int = LISTED_IDS) -> str:
    return f"route{'s' if len(ids) > 1 else ''} {_first(ids, most)}"


def _first(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
