"""The checks of a route's scenarios that need no map."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from orchestrator.config.checkouts import HOW_TO_NAME_CHECKOUTS
from orchestrator.config.engines import EngineProfile
from orchestrator.routes.findings import Finding
from orchestrator.routes.scenario_kinds import kinds_needing, near_spelling, published_kinds
from orchestrator.routes.scenario_parameters import check_parameters
from routekit.routes.route import Route, Scenario
from routekit.routes.scenario_classes import checkout_kinds

# Scenarios whose triggers are farther apart do not run at once: by default an obstacle ends within 170 m of its own.
OVERLAP_M = 200.0
_BARE_ROUTES = "--drop-scenarios drives the bare routes"


@dataclass(frozen=True)
class ScenarioSupport:
    """The checkout and the background traffic with which a study would play scenarios."""

    scenario_runner: Path | None = None  # None: kinds are checked against the table of published ones
    traffic: str | None = None  # None: nothing is to be driven, so neither traffic nor a checkout is needed


def check_scenarios(route: Route, support: ScenarioSupport) -> Iterator[Finding]:
    """The findings that are the same on every engine."""
    for scenario in route.scenarios:
        for message in (*_kind_faults(scenario.kind, support), *_element_faults(scenario)):
            yield Finding(route.id, message, scenario=scenario.name)
        if kind := published_kinds().get(scenario.kind):
            yield from check_parameters(route.id, scenario, kind)
    for name in clashing_names(route):
        message = "two scenarios near each other have this name, and would share one time-out; rename one"
        yield Finding(route.id, message, scenario=name)


def check_models(route: Route, engine: str, profile: EngineProfile) -> Iterator[Finding]:
    """A finding for each scenario that needs a model which the engine profile's `substitutions` lack."""
    for scenario in route.scenarios:
        kind = published_kinds().get(scenario.kind)
        for group in kind.models if kind else ():
            if not profile.substitutions.get(group):
                message = (
                    f"{engine} (CARLA {profile.version}) has no {group} in its profile's `substitutions`; "
                    f"--drop-kind {','.join(kinds_needing([group]))} leaves the kinds that need one out of every arm"
                )
                yield Finding(route.id, message, scenario=scenario.name)


def clashing_names(route: Route) -> list[str]:
    """The names shared by two scenarios that could time out at the same time.

    Other repeated names are harmless, and published routes have them.
    """
    timed = [
        (scenario.name, scenario.trigger[:3])
        for scenario in route.scenarios
        if scenario.trigger and getattr(published_kinds().get(scenario.kind), "times_out", True)
    ]
    pairs = combinations(timed, 2)
    return sorted({a for (a, here), (b, there) in pairs if a == b and math.dist(here, there) < OVERLAP_M})


def _kind_faults(name: str, support: ScenarioSupport) -> Iterator[str]:
    checkout, kind = support.scenario_runner, published_kinds().get(name)
    if support.traffic and not checkout:
        yield f"scenarios are played from the evaluator's checkouts. {HOW_TO_NAME_CHECKOUTS}; or {_BARE_ROUTES}"
    if support.traffic == "seeded":
        yield (
            "`seeded` traffic does not make way for scenarios, and would block them; "
            f"leave `traffic` unset to get `official`, or {_BARE_ROUTES}"
        )
    if support.traffic == "none" and kind and kind.needs_traffic:
        yield (
            f"{name} only steers the background traffic, so it is empty with `traffic: none`; "
            f"use `official` traffic, or --drop-kind {name}"
        )
    known = checkout_kinds(checkout).keys() if checkout else published_kinds().keys()
    if name in known:
        return
    if kind and kind.bench2drive:
        yield (
            f"its kind exists only in Bench2Drive's scenario_runner, and not in {checkout}; "
            "use Bench2Drive's checkouts, or leave it out with --drop-kind"
        )
    elif kind:
        yield f"{checkout} has no class for its kind; use the scenario_runner of leaderboard 2.0 or later"
    else:
        where = f"in {checkout}" if checkout else "among the published ones"
        own = "correct its `type`" + ("" if checkout else ", or set SCENARIO_RUNNER_ROOT if it is your own")
        meant = near_spelling(name, {*known, *published_kinds()})
        yield f"there is no kind {name!r:.60} {where}; {f'did you mean {meant}?' if meant else own}"


def _element_faults(scenario: Scenario) -> Iterator[str]:
    if scenario.trigger is None:
        yield 'it has no trigger; add a <trigger_point x="" y="" z="" yaw=""/> that lies on the route'
    if "other_actor" in scenario.parameters:
        yield "it has an <other_actor>, which is not passed on to its class; remove it"
