"""`routes check`: every finding about a route file, and a repaired copy."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.config.engines import DEFAULT_ENGINES, EngineProfile, load_profile
from orchestrator.routes import admission
from orchestrator.routes.findings import Finding, describe, with_flaws_allowed
from orchestrator.routes.geometry import check_ahead, check_route
from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.repair import without_bad_keypoints
from orchestrator.routes.route_plan import EngineRoutes, engine_findings, strip
from orchestrator.routes.scenario_admission import ScenarioSupport, check_scenarios, clashing_names
from orchestrator.routes.scenario_triggers import check_triggers, check_triggers_without_map
from orchestrator.routes.selection import pick_routes, spelled_kinds, without_kinds
from orchestrator.routes.sets import write_files
from orchestrator.routes.towns import planners_by_town
from routekit.routes.route import Route, Scenario
from routekit.routes.route_xml import Entry, read_entries, routes_xml


@dataclass(frozen=True)
class CheckedRoute:
    route: Route
    plan: PlannedRoute | None  # None if the keypoints are refused
    findings: tuple[Finding, ...]

    @property
    def refused(self) -> bool:
        return any(finding.refuses for finding in self.findings)


class RouteFileCheck:
    """Checks every route of a file.

    A route that one of the named `engines` cannot drive is refused. If none are named, what the default engines
    cannot drive is only noted. Scenario kinds are checked against the classes of `scenario_runner`, or else against
    the published kinds.
    """

    def __init__(
        self,
        xml: Path,
        map_files: Sequence[Path],
        engines: Mapping[str, EngineProfile] | None = None,
        drop_scenarios: bool = False,
        drop_weather: bool = False,
        *,
        towns: Collection[str] = (),
        drop_kinds: Collection[str] = (),
        allow_flaws: bool = False,
        scenario_runner: Path | None = None,
    ) -> None:
        self._xml, self._map_files, self._engines = xml, map_files, engines
        self._allow_flaws = allow_flaws
        self._support = ScenarioSupport(scenario_runner)
        entries, self._dropped = _selected_entries(xml, towns, drop_kinds)
        self._entries = [
            replace(entry, route=strip(entry.route, drop_scenarios, drop_weather)) for entry in entries
        ]
        routes = [entry.route for entry in self._entries]
        self._profiles = {**{name: load_profile(name) for name in DEFAULT_ENGINES}, **(engines or {})}
        self._towns = {name: {*p.towns, *p.town_names} for name, p in self._profiles.items()}
        self._known_towns = set().union(*self._towns.values())
        self._bad_ids = admission.check_ids(routes)
        self.planners = planners_by_town({route.town for route in routes}, map_files, self._known_towns)
        check_ahead(routes, self.planners, allow_flaws)
        self.verdicts = [self._check(position, entry) for position, entry in enumerate(self._entries)]
        self.refused = sum(verdict.refused for verdict in self.verdicts)

    def refusals(self) -> list[str]:
        return describe(found for verdict in self.verdicts for found in verdict.findings if found.refuses)

    def report(self) -> list[str]:
        plans = [verdict.plan for verdict in self.verdicts if verdict.plan and not verdict.refused]
        findings = (finding for verdict in self.verdicts for finding in verdict.findings)
        notes = describe([*self._dropped, *(finding for finding in findings if not finding.refuses)])
        accepted = (f"route {p.route.id}: {p.type}, {p.length_m:.3f} m, {len(p.dense)} points" for p in plans)
        return [
            *(f"ok       {line}" for line in accepted),
            *(f"note     {line}" for line in notes),
            *(f"refused  {line}" for line in self.refusals()),
            f"{self._xml}: {len(plans)} accepted, {self.refused} refused",
        ]

    def write_repaired(self, path: Path, force: bool) -> list[str]:
        """Write the routes that pass after repair, and return lines that list the changes.

        A repair removes keypoints, scenarios or weather, and changes ids or names. No keypoint is moved or added.
        """
        used = {int(entry.route.id) for i, entry in enumerate(self._entries) if i not in self._bad_ids}
        free_ids = (str(number) for number in itertools.count() if number not in used)
        routes, changes = [], []
        for position, entry in enumerate(self._entries):
            planner = self.planners.get(entry.route.town)
            is_named = not admission.placeholder_town(entry.route)
            route = without_bad_keypoints(entry.route, planner) if planner and is_named else None
            route = route and self._with_valid_scenarios(route)
            if route is None or any(finding.refuses for finding in self._on_engines(route)):
                changes.append(
                    Finding(entry.route.id, "left out, because no repair on the same streets passes")
                )
                continue
            routes.append(replace(route, id=next(free_ids)) if position in self._bad_ids else route)
            changes += [Finding(entry.route.id, change) for change in _changes(entry, routes[-1])]
        if not routes:
            return [f"{path} was not written, because no route can be repaired"]
        write_files({path: routes_xml(routes).encode()}, [self._xml, *self._map_files], force)
        summary = f"{path}: written with {len(routes)} of {len(self._entries)} routes"
        return [*(f"repair   {line}" for line in describe(changes)), summary]

    def _with_valid_scenarios(self, route: Route) -> Route | None:
        """The route without its refused scenarios. None if all are refused, as the empty road is another test."""
        if not route.scenarios:
            return route
        plan, _ = self._on_map(route)

        def is_valid(scenario: Scenario) -> bool:
            alone = replace(route, scenarios=(scenario,))
            findings = (*self._on_scenarios(alone, plan), *self._on_engines(alone))
            return not any(finding.refuses and finding.scenario for finding in findings)

        valid = tuple(filter(is_valid, route.scenarios))
        return _without_name_clashes(replace(route, scenarios=valid)) if valid else None

    def _on_map(self, route: Route) -> tuple[PlannedRoute | None, list[Finding]]:
        if placeholder := admission.placeholder_town(route):
            return None, [placeholder]
        if route.town not in self.planners:
            return None, [Finding(route.id, f"no map of {route.town} was given; add --map {route.town}.xodr")]
        return check_route(route, self.planners[route.town], self._allow_flaws)

    def _on_scenarios(self, route: Route, plan: PlannedRoute | None) -> list[Finding]:
        triggers = check_triggers(route, plan.dense) if plan else check_triggers_without_map(route)
        return [*check_scenarios(route, self._support), *triggers]

    def _check(self, position: int, entry: Entry) -> CheckedRoute:
        route = entry.route
        plan, findings = self._on_map(route)
        if position in self._bad_ids:
            findings.append(self._bad_ids[position])
        if entry.broken_weather:
            findings.append(Finding(route.id, f"{entry.broken_weather}; fix or remove the block"))
        if entry.unknown_weather_fields:
            message = f"weather has no field {', '.join(entry.unknown_weather_fields)}, so it is ignored"
            findings.append(Finding(route.id, message, refuses=False))
        findings += with_flaws_allowed(self._on_scenarios(route, plan), self._allow_flaws)
        return CheckedRoute(route, plan, (*findings, *self._on_engines(route)))

    def _on_engines(self, route: Route) -> list[Finding]:
        findings = []
        for name in self._engines or self._profiles:
            # A town that no engine knows is the user's own, and worth no note.
            towns = self._towns[name] if self._engines or route.town in self._known_towns else None
            profile = self._profiles[name]
            substituted = None if profile.upstream_models else profile
            findings += engine_findings(
                EngineRoutes(name, [route], "", towns, profile.weather, substituted=substituted)
            )
        return [replace(finding, refuses=bool(self._engines)) for finding in findings]


def _selected_entries(
    xml: Path, towns: Collection[str], drop_kinds: Collection[str]
) -> tuple[list[Entry], list[Finding]]:
    """The entries that `run` would drive with these options, and its notes about the dropped kinds."""
    entries = read_entries(xml)
    routes = [entry.route for entry in entries]
    kinds = spelled_kinds(drop_kinds, routes)
    picked = {route.town for route in pick_routes(xml, routes, (), towns)}
    selected: list[Entry] = []
    notes: list[Finding] = []
    for entry in entries:
        kept, dropped = without_kinds([entry.route] if entry.route.town in picked else [], kinds)
        selected += [replace(entry, route=route) for route in kept]
        notes += dropped.findings
    return selected, notes


def _without_name_clashes(route: Route) -> Route:
    """The route, with each scenario whose name clashes renamed by appending its position."""
    while clashing := clashing_names(route):
        renamed = (
            scenario._replace(name=f"{scenario.name}_{number}") if scenario.name in clashing else scenario
            for number, scenario in enumerate(route.scenarios, 1)
        )
        route = replace(route, scenarios=tuple(renamed))
    return route


def _changes(entry: Entry, repaired: Route) -> list[str]:
    removed = len(entry.route.keypoints) - len(repaired.keypoints)
    scenarios = entry.route.scenarios
    invalid = len(scenarios) - len(repaired.scenarios)
    changes = {
        f"now has the id {repaired.id}": repaired.id != entry.route.id,
        f"{removed} of {len(entry.route.keypoints)} keypoints removed": removed > 0,
        "broken weather block removed": entry.broken_weather is not None,
        f"{invalid} of {len(scenarios)} scenarios removed": invalid > 0,
        "scenarios renamed": any(scenario not in scenarios for scenario in repaired.scenarios),
    }
    return [change for change, made in changes.items() if made]
