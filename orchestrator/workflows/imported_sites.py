"""The sites of routes that are known from other evaluators' result files, which hold no positions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.config.engines import plain_town
from orchestrator.config.route_sets import route_file
from orchestrator.results.comparison import Comparison, RouteInfo
from orchestrator.results.importing import Source
from orchestrator.results.penalties import LONGEST6
from orchestrator.routes.site_groups import route_sites
from routekit.errors import InputError
from routekit.routes.route import Route
from routekit.routes.route_xml import read_entries
from routekit.rules import LEADERBOARD_1_0

UNKNOWN_SITES = (
    "Result files do not say where their scenarios lie, so all routes count as independent. If several meet theirs "
    "on one piece of road, the intervals are too narrow; give the route file with --routes."
)
SITES_ARE_KNOWN = (
    "--routes: a study knows its own routes, and the option is for other evaluators' files; leave it out"
)


def with_sites(comparison: Comparison, sources: Sequence[Source], routes: Path | None) -> Comparison:
    """With the sites from the route file or ready-made set `routes`, or else with a note if they are not known."""
    if all(source.origin for source in sources):
        if routes:
            raise InputError(SITES_ARE_KNOWN)
        return comparison
    if routes:
        sites = route_sites(_in_file(comparison.routes, route_file(routes)))
        return replace(comparison, routes=[replace(one, site=sites.get(one.id)) for one in comparison.routes])
    has_no_scenarios = comparison.rules in (LEADERBOARD_1_0.name, LONGEST6)  # in its route files
    if has_no_scenarios or any(source.origin for source in sources) or len(comparison.routes) < 2:
        return comparison
    return replace(comparison, notes=[*comparison.notes, UNKNOWN_SITES])


def _in_file(recorded: Sequence[RouteInfo], file: Path) -> list[Route]:
    """The file's routes that have a record. Raises InputError if the records are of other routes."""
    ids = {route.id for route in recorded}
    routes = [entry.route for entry in read_entries(file) if entry.route.id in ids]
    by_id = defaultdict(list)
    for one in routes:
        by_id[one.id].append(one)
    for route in recorded:
        if difference := _difference(route, by_id[route.id]):
            raise InputError(
                f"{file}: route {route.id!r:.60} {difference}. Give --routes the file that the results came from."
            )
    return routes


def _difference(recorded: RouteInfo, same_id: Sequence[Route]) -> str | None:
    if len(same_id) != 1:
        return "is in this file more than once" if same_id else "is in the results, but not in this file"
    [route] = same_id
    if recorded.town and plain_town(recorded.town) != plain_town(route.town):
        return f"is in {route.town!r:.40} here, and in {recorded.town!r:.40} in the results"
    # Bench2Drive records a scenario's name, which is its kind and a number in the published files.
    names = {text for scenario in route.scenarios for text in (scenario.kind, scenario.name)}
    if recorded.scenarios and not any(name.startswith(recorded.scenarios[0]) for name in names):
        return f"lacks the scenario {recorded.scenarios[0]!r:.60} that it has in the results"
    return None
