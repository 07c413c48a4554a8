"""`orchestrator plan`: the power and cost of a config's study, and of other designs on its routes."""

import logging

from orchestrator.analysis.proposal import Proposal, propose
from orchestrator.analysis.sites import shared_sites
from orchestrator.analysis.sizing import NO_REUSE, Reuse
from orchestrator.config.design import Design
from orchestrator.config.resolving import resolve_engines
from orchestrator.config.schema import Config
from orchestrator.errors import Unavailable
from orchestrator.routes.configured import selected_routes, selected_sites
from orchestrator.routes.route_plan import strip
from orchestrator.study.expected_reuse import expected_choice
from orchestrator.study.source import Source
from orchestrator.workflows.protocol import assumptions_for, shape_of
from orchestrator.workflows.runner import arms_of
from routekit.errors import InputError

log = logging.getLogger(__name__)


def plan_study(
    config: Config, design: Design, routes: int | None, seeds: int | None, reruns: int | None
) -> Proposal:
    """Price a design of this size. A count that is None comes from the config, if that states it or names routes."""
    sites: tuple[str, ...] = ()
    if config.routes:
        baseline = next(selected_routes(resolve_engines(config), config.route_selection))
        routes = routes or len(baseline.routes)
        ids = (route.id for route in baseline.routes)
        sites = shared_sites(ids, selected_sites(baseline, config.route_selection))
    if config.routes or "seeds" in config.model_fields_set:
        seeds = seeds or config.seeds
    if reruns is None and (config.routes or "reruns" in config.model_fields_set):
        reruns = config.reruns
    assumptions, origin = assumptions_for(design)
    reuse = _expected_reuse(config) if config.reuse else NO_REUSE
    return propose(design, assumptions, origin, shape_of(config), routes, seeds, reruns or 0, sites, reuse)


def _expected_reuse(config: Config) -> Reuse:
    """A study may be planned before the one that it reuses has finished, or on another machine."""
    try:
        arms, sources = arms_of(config), list(map(Source, dict.fromkeys(config.reuse)))
        routes = {
            engine.name: [strip(route, config.drop_scenarios, config.drop_weather) for route in engine.routes]
            for engine in selected_routes(resolve_engines(config), config.route_selection)
        }
        choice = expected_choice(arms, routes, sources)
    except (InputError, Unavailable) as error:
        log.warning(f"The plan counts no episode as reused, because `reuse` cannot be checked: {error}")
        return NO_REUSE
    return Reuse.of([route.id for route in routes[config.engine[0]]], choice.scored, choice.earlier_results)
