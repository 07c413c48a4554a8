"""From route files to the routes that a study drives: checked, planned once, and matched across engines."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from orchestrator.config.engines import EngineProfile
from orchestrator.routes import admission
from orchestrator.routes.findings import Finding, describe, name_routes, with_flaws_allowed
from orchestrator.routes.geometry import check_ahead, check_route
from orchestrator.routes.mapping import mapping_json
from orchestrator.routes.matching import MatchedRoute, disagreement, match_similar, same_conditions
from orchestrator.routes.measure import PlannedRoute
from orchestrator.routes.scenario_admission import ScenarioSupport, check_models, check_scenarios
from orchestrator.routes.scenario_triggers import (
    as_the_evaluator_drives,
    check_triggers,
    check_triggers_without_map,
)
from orchestrator.routes.selection import Dropped
from orchestrator.routes.site_groups import route_sites
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.route import Point, Route

LISTED_LINES = 20


@dataclass(frozen=True)
class EngineRoutes:
    """The routes that one engine is to drive, and what that engine can do."""

    name: str
    routes: Sequence[Route]
    source: str  # the route file. Engines with different files are matched by type and length.
    towns: Collection[str] | None = None  # every name that a route may use for its town; None: any
    weather: bool = True  # whether it shows a route's weather
    support: ScenarioSupport = field(default_factory=ScenarioSupport)
    substituted: EngineProfile | None = None  # its profile, if scenarios take their models from that
    dropped: Dropped = field(default_factory=Dropped)
    allow_flaws: bool = False  # a fault that the official evaluator tolerates is only noted


@dataclass(frozen=True)
class RoutePlan:
    routes: tuple[MatchedRoute, ...]  # in the order of the baseline's file
    mapping: dict[str, Any]  # the content of mapping.json
    notes: tuple[str, ...]  # harmless findings, what was dropped, and routes left without a partner
    dropped_scenarios: bool = False  # from any route
    dropped_weather: bool = False
    dropped_kinds: tuple[str, ...] = ()

    @property
    def has_scenarios(self) -> bool:
        return any(route.baseline.route.scenarios for route in self.routes)

    @cached_property
    def sites(self) -> dict[str, str]:
        """The site of each route that has scenarios, by route id."""
        return route_sites(route.baseline.route for route in self.routes)


def admit(
    engines: Sequence[EngineRoutes], *, drop_scenarios: bool = False, drop_weather: bool = False
) -> list[EngineRoutes]:
    """The engines, with scenarios and weather dropped from their routes as asked.

    Raises one InputError for all bad ids, missing towns, and scenarios or weather that cannot be driven.
    """
    admitted = [
        replace(engine, routes=[strip(route, drop_scenarios, drop_weather) for route in engine.routes])
        for engine in engines
    ]
    _refuse(_findings_without_maps(admitted))
    return admitted


def plan_routes(
    engines: Sequence[EngineRoutes],
    maps: Mapping[str, Mapping[str, str]],
    *,
    drop_scenarios: bool = False,
    drop_weather: bool = False,
) -> RoutePlan:
    """The routes that all the engines can drive. The first engine is the baseline.

    `maps[engine][town]` is the OpenDRIVE text of each town, named as in that engine's routes. After `admit`,
    raises one InputError for all routes that `routes check` refuses, or on which the engines' maps differ.
    """
    admitted = admit(engines, drop_scenarios=drop_scenarios, drop_weather=drop_weather)
    planners = load_planners(maps)
    plans, findings = _plan(admitted, planners)
    _refuse(findings)
    pairs, mismatches = _match(admitted, plans, planners)
    harmless = _lines([*_findings_without_maps(admitted), *findings])
    notes = [*_dropped(engines, drop_scenarios, drop_weather), *harmless, *mismatches]
    if approximate := [pair.id for pair in pairs if pair.approximate]:
        notes.append(f"{name_routes(approximate)}: approximate; each engine drives a route of its own")
    kept = {(name, plan.route.id) for pair in pairs for name, plan in pair.measured.items()}
    as_written = [route for engine in engines for route in engine.routes if (engine.name, route.id) in kept]
    return RoutePlan(
        tuple(pairs),
        mapping_json(pairs, maps, mismatches=mismatches),
        tuple(notes),
        dropped_scenarios=drop_scenarios and any(route.scenarios for route in as_written),
        dropped_weather=drop_weather and any(map(admission.has_own_weather, as_written)),
        dropped_kinds=tuple(sorted({kind for engine in engines for kind in engine.dropped.kinds})),
    )


def _findings_without_maps(engines: Sequence[EngineRoutes]) -> Iterator[tuple[str, Finding]]:
    for engine in engines:
        findings = [*admission.check_ids(engine.routes).values(), *engine_findings(engine)]
        for route in engine.routes:
            findings += check_scenarios(route, engine.support)
            findings += [] if engine.allow_flaws else check_triggers_without_map(route)
        for finding in findings:
            yield engine.source, finding


def engine_findings(engine: EngineRoutes) -> list[Finding]:
    findings: list[Finding] = []
    if engine.towns is not None:
        findings += admission.check_towns(engine.routes, engine.name, engine.towns)
    if engine.substituted:
        for route in engine.routes:
            findings += check_models(route, engine.name, engine.substituted)
    if not engine.weather:
        findings += admission.check_weather(engine.routes, engine.name)
    return findings


def strip(route: Route, drop_scenarios: bool, drop_weather: bool) -> Route:
    return replace(
        route,
        scenarios=() if drop_scenarios else route.scenarios,
        weathers=() if drop_weather else route.weathers,
    )


def load_planners(maps: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, Planner]]:
    """A planner for each engine and town; equal maps share one."""
    by_text: dict[str, Planner] = {}
    for engine, towns in maps.items():
        for town, text in towns.items():
            if text not in by_text:
                by_text[text] = Planner(text, f"the map {town} of {engine}")
    return {engine: {town: by_text[text] for town, text in towns.items()} for engine, towns in maps.items()}


def _plan(
    engines: Sequence[EngineRoutes], planners: Mapping[str, Mapping[str, Planner]]
) -> tuple[dict[str, list[PlannedRoute]], list[tuple[str, Finding]]]:
    """Each engine's plans, and the findings with their source. What engines share is planned once."""
    plans: dict[str, list[PlannedRoute]] = {engine.name: [] for engine in engines}
    done: dict[tuple[str, tuple[Point, ...], Planner], tuple[PlannedRoute | None, list[Finding]]] = {}
    findings: dict[tuple[str, Finding], str] = {}
    for engine in engines:
        check_ahead(engine.routes, planners[engine.name], engine.allow_flaws)
        where = engine.source if engine is engines[0] else f"{engine.source} on {engine.name}"
        for route in engine.routes:
            planner = planners[engine.name][route.town]
            key = (route.id, route.keypoints, planner)
            if key not in done:
                done[key] = check_route(route, planner, engine.allow_flaws)
            plan, found = done[key]
            if plan:
                found = found + with_flaws_allowed(check_triggers(route, plan.dense), engine.allow_flaws)
                plans[engine.name].append(replace(plan, route=as_the_evaluator_drives(route, plan.dense)))
            for finding in found:
                findings.setdefault((engine.source, finding), where)
    return plans, [(where, finding) for (_, finding), where in findings.items()]


def _match(
    engines: Sequence[EngineRoutes],
    plans: Mapping[str, list[PlannedRoute]],
    planners: Mapping[str, Mapping[str, Planner]],
) -> tuple[list[MatchedRoute], list[str]]:
    """The baseline's routes that have a partner on every engine, and a line for each route that is left out."""
    baseline, *others = engines
    matched = [MatchedRoute({baseline.name: plan}) for plan in plans[baseline.name]]
    for engine in others:
        ours, theirs = [route.baseline for route in matched], plans[engine.name]
        exact, differences = _same_routes(ours, theirs, planners[engine.name])
        if baseline.source == engine.source:
            _refuse((baseline.source, finding) for finding in differences)
        rest = [plan for plan in ours if plan.route.id not in exact]
        free = [plan for plan in theirs if plan.route.id not in exact]
        partners = {**exact, **(match_similar(rest, free) if rest else {})}
        matched = [
            route.with_partner(engine.name, partners[route.id], similar=route.id not in exact)
            for route in matched
            if route.id in partners
        ]
    mismatches = [line for engine in engines for line in _unmatched(engine, plans[engine.name], matched)]
    if not matched:
        raise InputError(
            _listing(
                "the route files have no routes alike; make a shared file with `orchestrator routes generate`",
                mismatches,
            )
        )
    return matched, mismatches


def _same_routes(
    ours: Sequence[PlannedRoute], theirs: Sequence[PlannedRoute], their_maps: Mapping[str, Planner]
) -> tuple[dict[str, PlannedRoute], list[Finding]]:
    """Their routes that equal ours, by id; and a finding for each that has our keypoints but differs on their map."""
    by_id, same, differences = {plan.route.id: plan for plan in theirs}, {}, []
    for plan in ours:
        other = by_id.get(plan.route.id)
        if other and other.route.keypoints == plan.route.keypoints and same_conditions(plan, other):
            if why := disagreement(plan, other, their_maps[other.route.town]):
                remedy = "leave it out, or give each engine a route file of its own (engines.NAME.routes)"
                differences.append(Finding(plan.route.id, f"the engines' maps differ: {why}; {remedy}"))
            else:
                same[plan.route.id] = other
    return same, differences


def _unmatched(engine: EngineRoutes, plans: list[PlannedRoute], pairs: list[MatchedRoute]) -> list[str]:
    paired = {pair.measured[engine.name].route.id for pair in pairs}
    return [
        f"{engine.source}: route {plan.route.id} ({plan.type}, {plan.length_m:.0f} m) of {engine.name} is "
        "left out: another engine has no free route of that type, weather and scenarios and of similar length"
        for plan in plans
        if plan.route.id not in paired
    ]


def _dropped(engines: Sequence[EngineRoutes], scenarios: bool, weather: bool) -> list[str]:
    findings = [(engine.source, finding) for engine in engines for finding in engine.dropped.findings]
    for engine in engines:
        for route in engine.routes:
            if scenarios and route.scenarios:
                findings.append((engine.source, Finding(route.id, "driven without scenarios", refuses=False)))
            if weather and admission.has_own_weather(route):
                findings.append(
                    (
                        engine.source,
                        Finding(route.id, "driven without the weather that the file sets", refuses=False),
                    )
                )
    return _lines(findings)


def _refuse(findings: Iterable[tuple[str, Finding]]) -> None:
    if refusals := [(source, finding) for source, finding in findings if finding.refuses]:
        hints = []
        if any(finding.removals for _, finding in refusals):
            hints.append("`orchestrator routes check --repair` can write a repaired copy")
        if all(finding.evaluator != "fails" for _, finding in refusals):
            hints.append("--allow-flaws drives them as the official evaluator would")
        hint = f" ({', and '.join(hints)})" if hints else ""
        raise InputError(_listing(f"some routes cannot be driven as they are{hint}", _lines(refusals)))


def _lines(findings: Iterable[tuple[str, Finding]]) -> list[str]:
    by_source: dict[str, list[Finding]] = {}
    for source, finding in findings:
        by_source.setdefault(source, []).append(finding)
    return [f"{source}: {line}" for source, found in by_source.items() for line in describe(found)]


def _listing(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - LISTED_LINES} more"] if len(lines) > LISTED_LINES else []
    return "\n  ".join([f"{heading}:", *lines[:LISTED_LINES], *more])
