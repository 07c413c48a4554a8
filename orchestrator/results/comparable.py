"""Whether arms from different sources had the same routes, rules and limits, and what else differed between them."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.results import tick_rates
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.importing import Source
from orchestrator.results.leaderboard_1_0 import has_keypoint_lengths
from orchestrator.results.penalties import MODIFIED
from orchestrator.results.provenance import ArmOrigin
from routekit.errors import InputError
from routekit.rules import RULES

ABSENT = "none"
SAME_ROUTES = "Compare results from the same route file."


def shared_rules(sources: Sequence[Source], asked: str | None) -> str:
    if asked and (misfit := next((source for source in sources if asked not in source.rules), None)):
        raise InputError(
            f"{misfit.arm.name} was scored under {misfit.rules[0]}, and only a study can be re-scored."
        )
    first = sources[0]
    if rules := asked or next(
        (n for n in first.rules if all(_follows(source, n) for source in sources)), None
    ):
        return rules
    other = next(source for source in sources[::-1] if source.rules[0] != first.rules[0])
    fork = next((source.rules[0] for source in sources if source.rules[0].endswith(MODIFIED)), None)
    remedy = (
        f"If one fork scored them all, give --rules '{fork}'."
        if fork
        else "--rules NAME re-scores studies first."
    )
    raise InputError(
        f"{first.arm.name} was scored under {first.rules[0]} and {other.arm.name} under {other.rules[0]}, "
        f"so their scores cannot be paired. {remedy}"
    )


def _follows(source: Source, rules: str) -> bool:
    """Whether these rules can have scored the source. A fork's count as a second choice only if it has no penalty."""
    if rules.endswith(MODIFIED) and rules in source.rules[1:]:
        return all(episode.score.penalty == 1 for episode in source.arm.episodes if episode.score)
    return rules in source.rules


def shared_routes(sources: Sequence[Source]) -> list[RouteInfo]:
    """Every source's routes. Raises InputError if one id stands for different routes."""
    routes: dict[str, RouteInfo] = {}
    # Leaderboard 1.0's files give the length between the keypoints, so a study's own lengths are preferred.
    driven_m = {
        route.id: route.length_m
        for source in sources
        if source.origin and has_keypoint_lengths(source.origin.rules)
        for route in source.routes
    }
    for route in (route for source in sources for route in source.routes):
        known = routes.setdefault(route.id, route)
        routes[route.id] = replace(
            known,
            approximate=known.approximate or route.approximate,
            length_m=driven_m.get(route.id, known.length_m),
            site=known.site or route.site,
            scenarios=known.scenarios or route.scenarios,
            past_junction=known.past_junction or route.past_junction,
        )
    for first, second in itertools.combinations(sources, 2):
        both, pairs = f"{first.arm.name} and {second.arm.name}", _same_ids(first, second)
        if not pairs and first is sources[0]:
            raise InputError(f"{both} have no route id in common. {SAME_ROUTES}")
        same_engine = first.arm.engine == second.arm.engine
        for one, other in pairs:
            # The hash covers the scenarios too, and a difference in those has a message of its own.
            same_scenarios = (one.scenarios, one.scenario_hash) == (other.scenarios, other.scenario_hash)
            replanned = same_scenarios and len({one.geometry_hash, other.geometry_hash} - {None}) > 1
            if difference := one.differs_from(other) or (replanned and same_engine and "their points differ"):
                raise InputError(
                    f"{both} drove different routes with the id {one.id!r:.60} ({difference}). {SAME_ROUTES}"
                )
            if replanned:
                routes[one.id] = replace(routes[one.id], approximate=True)
    return list(routes.values())


def _same_ids(first: Source, second: Source) -> list[tuple[RouteInfo, RouteInfo]]:
    by_id = {route.id: route for route in _routes_beside(first, second)}
    return [(by_id[route.id], route) for route in _routes_beside(second, first) if route.id in by_id]


def _routes_beside(source: Source, other: Source) -> Sequence[RouteInfo]:
    """With their lengths measured as the other source's were."""
    if other.origin or not (source.origin and has_keypoint_lengths(source.origin.rules)):
        return source.routes
    recorded = {one.route_id: one.score.route_length_m for one in source.arm.episodes if one.score}
    return [replace(route, length_m=recorded.get(route.id)) for route in source.routes]


def shared_stall_limit(sources: Sequence[Source]) -> float | None:
    """No other evaluator has a stall limit, so its files count as having none."""
    limits = [source.origin.settings.limits.stall_s if source.origin else None for source in sources]
    for source, limit in zip(sources, limits, strict=True):
        if limit != limits[0]:
            first, other = (ABSENT if each is None else f"{each:g} s" for each in (limits[0], limit))
            raise InputError(
                f"{sources[0].arm.name} and {source.arm.name} differ in their stall limit ({first} and {other}), "
                "so their scores cannot be paired. --stall-s SECONDS re-scores studies with the shorter one first."
            )
    return limits[0]


def refuse_other_tests(sources: Sequence[Source]) -> None:
    """Limits, traffic, scenarios and weather are the test itself, so a difference in them is no result."""
    for first, second in itertools.combinations(sources, 2):
        for what, one, other, key in _test_conditions(first, second):
            if one != other:
                raise InputError(
                    f"{first.arm.name} and {second.arm.name} differ in {what} ({one} and {other}), "
                    f"so their scores cannot be paired. Run both with the same {key}."
                )


def _test_conditions(first: Source, second: Source) -> Iterator[tuple[str, object, object, str]]:
    """Each condition that is known of both: its name, their values, and what sets it."""
    scenarios = _scenarios(first), _scenarios(second)
    if all(scenarios):
        yield "their scenarios", *scenarios, "routes and `drop_scenarios`"
    yield from _scenarios_by_route(first, second)
    if not (first.origin and second.origin):
        return
    a, b = first.origin.settings, second.origin.settings
    yield "their limits", a.limits, b.limits, "`limits`"
    yield "their traffic", a.traffic, b.traffic, "`traffic`"
    yield (
        "whether they kept to models that every engine has",
        a.matching_models,
        b.matching_models,
        "`matching_models`",
    )
    weather, words = "routes and `drop_weather`", {True: "dropped", False: "as in the route file"}
    for one, other in _same_ids(first, second):
        if not (one.weather_hash and one.weather_hash == other.weather_hash):
            yield "their weather", words[a.dropped_weather], words[b.dropped_weather], weather
        if one.weather_hash and other.weather_hash:
            yield f"the weather of route {one.id!r:.60}", one.weather_hash, other.weather_hash, weather
    if first.origin.engine == second.origin.engine:  # between engines it may be there to match their light
        own = [origin.facts.get("own_weather", "not set") for origin in (first.origin, second.origin)]
        yield "their engine's weather", own[0], own[1], "`engines.NAME.weather`"


def _scenarios(source: Source) -> str | None:
    if source.origin and source.origin.settings.dropped_scenarios:
        return "dropped"
    known = source.origin or any(route.scenarios for route in source.routes)
    return "as in the route file" if known else None


def _scenarios_by_route(first: Source, second: Source) -> Iterator[tuple[str, object, object, str]]:
    """Bench2Drive's files name only a route's first scenario, and the leaderboard's name none."""
    ours, key = first.origin and second.origin, "route file, and leave out the same kinds"
    for one, other in _same_ids(first, second):
        if (first.origin or one.scenarios) and (second.origin or other.scenarios):
            what = f"the scenarios of route {one.id!r:.60}"
            pairs = list(itertools.zip_longest(one.scenarios, other.scenarios, fillvalue=ABSENT))
            for kind, other_kind in pairs if ours else pairs[:1]:
                yield what, f"{kind:.60}", f"{other_kind:.60}", key
            if one.scenario_hash and other.scenario_hash:
                yield f"the triggers or parameters of {what}", one.scenario_hash, other.scenario_hash, key


def other_differences(sources: Sequence[Source]) -> list[str]:
    """Sentences on all else that is recorded and differs, and on the arms of which nothing is recorded."""
    known = {source.arm.name: _described(source.origin) for source in sources if source.origin}
    differing = [
        f"{key.replace('_', ' ')} ({', '.join(f'{name}: {own.get(key, ABSENT):.60}' for name, own in known.items())})"
        for key in dict.fromkeys(key for own in known.values() for key in own)
        if len({own.get(key, ABSENT) for own in known.values()}) > 1
    ]
    notes = [f"The arms differ in: {'; '.join(differing)}."] if differing else []
    if len(sources) > 1 and (unknown := [source.arm.name for source in sources if not source.origin]):
        notes.append(
            f"The files of {', '.join(unknown)} do not record simulator, traffic or limits, so those may differ too."
        )
        notes += [note for source in sources if (note := _unlike_the_evaluator(source))]
    return notes


def _unlike_the_evaluator(source: Source) -> str | None:
    """For a study with scenarios that stands beside another evaluator's files."""
    if not (source.origin and any(route.scenarios for route in source.routes)):
        return None
    settings = source.origin.settings
    departures = {
        f"with `traffic: {settings.traffic}`": settings.traffic != "official",
        "with models that every engine has": settings.matching_models,
        "without the routes' weather": settings.dropped_weather,
        "without some scenario kinds": bool(settings.dropped_kinds),
        "with limits of its own": all(settings.limits != rules.limits for rules in RULES.values()),
    }
    how = " and ".join(words for words, holds in departures.items() if holds)
    return (
        f"Unlike a published result, {source.arm.name} was driven {how}, so it is not the same test."
        if how
        else None
    )


def _described(origin: ArmOrigin) -> dict[str, str]:
    settings = origin.settings.model_dump(exclude={"limits", "dropped_weather"})
    facts = {**origin.model_dump(include={"simulator", "engine", "harness"}), **settings, **origin.facts}
    facts.pop(tick_rates.FACT, None)  # it has a note of its own
    return {key: str(value) for key, value in facts.items() if value}
