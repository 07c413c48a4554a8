"""What a study writes down before its first episode: its identity, its manifest and its routes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from orchestrator.config.agent_items import shown
from orchestrator.config.arms import Arm
from orchestrator.config.checkouts import find_leaderboard
from orchestrator.config.engines import Engine
from orchestrator.config.schema import Config
from orchestrator.config.secrets import is_secret, masked
from orchestrator.results import tick_rates
from orchestrator.results.calibration import route_key
from orchestrator.results.comparison import RouteInfo
from orchestrator.results.registration import RouteSeed
from orchestrator.results.settings import StudySettings
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.measure import weather_hash
from orchestrator.routes.route_plan import RoutePlan
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import ArmRecord, Identity, Manifest
from orchestrator.version import __version__
from orchestrator.workflows.runner import Readiness, Runner
from routekit.agents import BUILT_IN
from routekit.files import text_hash, write_atomically, write_json
from routekit.routes.route_xml import routes_xml
from routekit.rules import RULES

PUBLISHED_ON = "0.9.15"  # the CARLA release of Bench2Drive and leaderboard 2.x


def found_identity(runner: Runner, ready: Readiness) -> Identity:
    """The part of a study's identity that its imports, images and servers decide."""
    context, routes = runner.context, ready.route_plan.routes
    identity: Identity = {"routes": [route.id for route in routes]}
    for name, arm in context.arms.items():
        engine = arm.engine.name
        identity |= {f"{name} {key}": value for key, value in ready.facts[name].items()}
        identity |= runner.server_identity(arm, ready)
        identity |= {
            route_key(engine, route.id): text_hash(routes_xml([route.driven(engine).route]))
            for route in routes
        }
    return identity


def new_manifest(
    config: Config, runner: Runner, ready: Readiness, identity: Identity, route_seeds: list[RouteSeed]
) -> Manifest:
    arms = list(runner.context.arms.values())
    baseline = arms[0].engine.name
    return Manifest(
        simulator="standin" if ready.standin else "carla",
        rules=arms[0].setup.rules,
        identity=identity,
        config=_without_secrets(_with_version_1_checkout(config, arms)),
        attempts=config.attempts,
        settings=StudySettings(
            **_shared([_agent_facts(arm) for arm in arms]),
            traffic=arms[0].setup.traffic,
            matching_models=arms[0].setup.match_models,
            limits=arms[0].setup.limits,
            dropped_scenarios=ready.route_plan.dropped_scenarios,
            dropped_weather=ready.route_plan.dropped_weather,
            dropped_kinds=list(ready.route_plan.dropped_kinds),
            runtime=config.runtime,
            **runner.scheduler.hardware,
            carla_orchestrator=__version__,
        ),
        arms=[
            ArmRecord(
                name=arm.name,
                agent=arm.agent_name,
                engine=arm.engine.name,
                harness=arm.harness,
                facts={**ready.facts[arm.name], **_agent_facts(arm), **_settings_facts(arm)},
            )
            for arm in arms
        ],
        routes=[
            _route_info(route, baseline, ready.route_plan.sites.get(route.id))
            for route in ready.route_plan.routes
        ],
        route_seeds=route_seeds,
        maps={town: f"maps/{baseline}/{town}.xodr" for town in ready.maps[baseline]},
        notes=[*ready.route_plan.notes, *_notes(config, arms, ready.route_plan)],
    )


def _with_version_1_checkout(config: Config, arms: Sequence[Arm]) -> Config:
    """A leaderboard 1.0 checkout decides what the agents get, and no episode records it, as it does not drive."""
    if arms[0].setup.checkouts:
        return config
    checkouts = config.checkouts.model_copy(update={"leaderboard": find_leaderboard(config.checkouts)})
    return config.model_copy(update={"checkouts": checkouts})


def _without_secrets(config: Config) -> dict[str, JsonValue]:
    stored = config.model_dump(mode="json")
    stored["limits"] = config.limits.model_dump(exclude_unset=True)  # the rules decide the others
    environments = [agent["env"] for agent in stored["agents"].values()]
    for environment in environments + [engine["server_env"] for engine in stored["engines"].values()]:
        environment |= masked(environment)
    return stored


def _agent_facts(arm: Arm) -> dict[str, str | None]:
    return {
        "agent": Path(arm.agent.file).name,
        "agent_config": arm.agent.config,
        "agent_profile": arm.profile.name,
    }


def _settings_facts(arm: Arm) -> dict[str, JsonValue]:
    """The arm's tick rate, and those of its other settings that can change a score and are set."""
    engine = arm.engine.settings
    settings = engine.model_dump(mode="json", include={"server_args", "linear_steering"})
    settings[tick_rates.FACT] = round(1 / arm.setup.tick_s, 6)
    settings |= {"agent_env": _public(arm.agent.env), "server_env": _public(engine.server_env)}
    settings["agent_items"] = {
        key: shown(value) for key, value in arm.profile.changes.items() if key != tick_rates.FACT
    }
    if arm.engine.crossed:
        second = arm.engine.sensors.settings
        settings |= {
            "render_server_args": second.server_args,
            "render_server_env": _public(second.server_env),
        }
        settings |= {"world_engine": engine.world, "sensors_engine": engine.sensors}
    return {key: value for key, value in {**settings, "own_weather": engine.weather}.items() if value}


def _public(environment: Mapping[str, str | None]) -> dict[str, str | None]:
    return {name: value for name, value in environment.items() if not is_secret(name, value)}


def _shared(facts: Sequence[dict[str, str | None]]) -> dict[str, Any]:
    return {key: value for key, value in facts[0].items() if all(other[key] == value for other in facts)}


def _notes(config: Config, arms: Sequence[Arm], route_plan: RoutePlan) -> Iterator[str]:
    if note := scenario_note(arms, route_plan):
        yield note
    elif config.traffic == "none" and config.seeds > 1:
        yield "With no traffic the seeds change nothing, so each is one more rerun."
    elif arms[0].setup.match_models:
        yield "Official traffic kept to matching models on every engine, so it is not the leaderboard's own draw."
    for name, address in config.running_servers.items():
        yield f"{name} used a server that was already running, at {address}; its build and options are not recorded."
    yield from profile_notes(arms)
    if route_plan.has_scenarios:
        yield from seeding_notes(arms)
    engines = list({arm.engine.name: arm.engine for arm in arms}.values())
    for engine in engines:
        if engine.crossed:
            yield (
                f"{engine.name} is crossed: {engine.world.name} simulates, and a server of {engine.sensors.name} "
                "draws copies of its actors for the agent's cameras, lidars and radars."
            )
        if engine.profile.traits.steering_exponent != 1 and any(
            arm.agent.file not in BUILT_IN for arm in arms
        ):
            yield _steering_note(engine)
        if engine.settings.weather is not None:
            yield f"{engine.name} is driven in the weather that the config gives it."
        elif not engine.sensors.profile.weather and route_plan.dropped_weather and len(engines) > 1:
            yield (
                f"The light is not the same on every engine: {engine.name} "
                f"(CARLA {engine.sensors.profile.version}) always shows its own. "
                "`engines.NAME.weather` can bring another engine's closer to it."
            )


def profile_notes(arms: Iterable[Arm]) -> Iterator[str]:
    """Where an agent does not get what its own evaluator would give it."""
    profiles = {arm.agent_name: arm.profile for arm in arms}
    for name, profile in profiles.items():
        yield from (f"{name}: {note}" if len(profiles) > 1 else note for note in profile.notes)


def seeding_notes(arms: Iterable[Arm]) -> Iterator[str]:
    """Scenarios draw from generators that only some evaluators seed."""
    seeds = {arm.agent_name: arm.profile["seed_generators"] for arm in arms}
    if len(set(seeds.values())) > 1:
        yield (
            f"`seed_generators` is set only for {', '.join(name for name in seeds if seeds[name])}, so the agents "
            "met the same scenarios with other random draws; give them all one value to make those equal too."
        )


def scenario_note(arms: Sequence[Arm], route_plan: RoutePlan) -> str | None:
    """Where the scenarios' actors come from, and whether published scores are comparable. None without scenarios."""
    if not route_plan.has_scenarios:
        return None
    setup, engines = arms[0].setup, [arm.engine for arm in arms]
    if setup.match_models:
        who = "Scenarios and official traffic" if setup.traffic == "official" else "Scenarios"
        return (
            f"{who} take their models from the substitution table on every engine, "
            "so scores are not comparable with published ones."
        )
    departures = {
        "the server is the stand-in": not all(engine.real for engine in engines),
        f"a server is not CARLA {PUBLISHED_ON}": any(
            each.profile.version != PUBLISHED_ON for each in engines
        ),
        "an engine is crossed": any(engine.crossed for engine in engines),
        "there is no background traffic": setup.traffic == "none",
        "some kinds are left out": bool(route_plan.dropped_kinds),
        "the weather is not the routes'": route_plan.dropped_weather
        or any(engine.settings.weather is not None for engine in engines),
        "leaderboard 1.0 has none of these scenarios": RULES[setup.rules].major_version == 1,
        "the limits are not those of the rules": setup.limits != RULES[setup.rules].limits,
    }
    said = "Scenarios keep upstream's own models and draws"
    if reasons := [reason for reason, applies in departures.items() if applies]:
        return f"{said}. Scores would be comparable with published ones, but {' and '.join(reasons)}."
    return f"{said}, so scores are comparable with those published for these routes under the {setup.rules} rules."


def _steering_note(engine: Engine) -> str:
    traits, key = engine.profile.traits, f"`engines.{engine.name}.linear_steering`"
    power, rate = traits.steering_exponent, traits.steering_rate_per_s
    law = (
        "squares the steering command"
        if power == 2
        else f"raises the steering command to the power {power:g}"
    )
    law += f", and limits its rise to {rate:g} per second" if rate else ""
    said = f"According to our profile of CARLA {engine.profile.version}, {engine.name} {law}."
    if engine.settings.linear_steering:
        return f"{said} {key} undid the curve for the agent."
    return f"{said} This study did not compensate for that; the setting {key} undoes the curve."


def _route_info(route: MatchedRoute, engine: str, site: str | None) -> RouteInfo:
    driven = route.driven(engine).route
    return RouteInfo(
        route.id,
        route.type,
        route.length_m,
        driven.town,
        route.hash,
        route.approximate,
        weather_hash(driven),
        scenarios=tuple(scenario.kind for scenario in driven.scenarios),
        scenario_hash=route.baseline.scenario_hash,
        site=site,
        past_junction=route.baseline.past_junction,
    )


def write_routes(study: StudyFolder, ready: Readiness) -> None:
    write_json(study.folder / "mapping.json", ready.route_plan.mapping)
    for engine, maps in ready.maps.items():
        routes = [route.driven(engine).route for route in ready.route_plan.routes]
        write_atomically(study.folder / "maps" / engine / "routes.xml", routes_xml(routes))
        for town, text in maps.items():
            write_atomically(study.folder / "maps" / engine / f"{town}.xodr", text)
