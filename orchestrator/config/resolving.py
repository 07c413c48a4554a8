"""From the config to its engines and arms, which is all that lower layers learn of it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from orchestrator.config.agent import hosted_agent
from orchestrator.config.agent_profile import AgentProfile, resolve_profile
from orchestrator.config.arms import Arm
from orchestrator.config.checkouts import (
    HOW_TO_NAME_CHECKOUTS,
    CopyFromImage,
    find_checkouts,
    find_leaderboard,
)
from orchestrator.config.engines import (
    DEFAULT_ROUTES,
    Crossing,
    Engine,
    EngineProfile,
    load_profile,
    shipped_versions,
)
from orchestrator.config.evaluator_source import EvaluatorSource
from orchestrator.config.loading import load_config
from orchestrator.config.schema import Config
from orchestrator.config.sections import EngineConfig
from orchestrator.config.yaml_file import validate
from routekit.agents import BUILT_IN
from routekit.episode.file import Checkouts, MirrorSetup, Setup
from routekit.episode.interface import CALLS_1_0
from routekit.errors import InputError
from routekit.rules import BENCH2DRIVE, RULES, Rules


def resolve_engine(config: Config, name: str) -> Engine:
    settings = config.engine_config(name)
    routes = config.route_file(name) or DEFAULT_ROUTES
    if settings.world and settings.sensors:
        crossing = Crossing(resolve_engine(config, settings.world), resolve_engine(config, settings.sensors))
        return _crossed_engine(name, settings, routes, crossing)
    profile = load_profile(settings.profile or name)
    _refuse_fixed_weather(name, settings, profile)
    if not config.real and profile.version not in shipped_versions():
        raise InputError(
            f"engines.{name}.profile: the stand-in plays only {', '.join(shipped_versions())}, and not "
            f"{profile.version}; name a real server, or another `version`"
        )
    return Engine(name, profile, settings, config.real, routes, tuple(config.map))


def _crossed_engine(name: str, own: EngineConfig, routes: Path, crossing: Crossing) -> Engine:
    world, sensors = crossing
    _refuse_fixed_weather(name, own, sensors.profile)
    if len(world.profile.traffic) > len(sensors.profile.traffic):
        raise InputError(
            f"engines.{name}: the profile of {world.name} lists {len(world.profile.traffic)} cars under `traffic` "
            f"and that of {sensors.name} {len(sensors.profile.traffic)}, so some could not be drawn; list equally many"
        )
    given = {"weather": sensors.settings.weather, **own.model_dump(exclude_defaults=True)}
    settings = world.settings.model_copy(update=given)
    return replace(world, name=name, settings=settings, routes=routes, crossing=crossing)


def _refuse_fixed_weather(name: str, settings: EngineConfig, profile: EngineProfile) -> None:
    if settings.weather is not None and not profile.weather:
        raise InputError(
            f"engines.{name}.weather: CARLA {profile.version} cannot change its weather; remove it"
        )


def resolve_engines(config: Config) -> list[Engine]:
    """Those that the study drives, baseline first."""
    return [resolve_engine(config, name) for name in config.engine]


def named_config(config_file: Path | None, options: Mapping[str, object]) -> Config:
    """The config of a command that drives nothing. ./orchestrator.yaml is not read unless it is named."""
    if config_file:
        return load_config(config_file, options)
    return validate(Config, {key: value for key, value in options.items() if value}, "options", Path.cwd())


def named_profiles(engines: Sequence[str], config_file: Path | None = None) -> dict[str, EngineProfile]:
    config = named_config(config_file, {"engine": engines})
    return {part.name: part.profile for engine in resolve_engines(config) for part in engine.parts}


def resolve_arms(
    config: Config, copy_from_image: CopyFromImage | None = None, scenarios: bool = False
) -> dict[str, Arm]:
    """By name: the first agent on each engine, then the second. The first arm is the baseline.

    `scenarios` says whether the routes have any, which decides the default traffic and models.
    """
    known = {name: resolve_engine(config, name) for name in (*config.engine, *config.known_engines)}
    engines = [known[name] for name in config.engine]
    checkouts = find_checkouts(config.checkouts, list(known.values()), copy_from_image)
    if config.traffic == "official" and not checkouts:
        raise InputError(f"`official` traffic comes from the evaluator's checkouts. {HOW_TO_NAME_CHECKOUTS}")
    profiles = resolve_profiles(config)
    rules = _rules(config, checkouts, profiles)
    limits = replace(rules.limits, **config.limits.model_dump(exclude_unset=True))
    traffic = config.traffic or ("official" if scenarios else "seeded")
    match_models = matches_models(config, scenarios)
    arms: dict[str, Arm] = {}
    for agent_name, agent in config.agents.items():
        profile = profiles[agent_name]
        hosted = hosted_agent(agent, profile, checkouts)
        for engine in engines:
            setup = Setup(
                hosted,
                checkouts,
                traffic,
                rules.name,
                limits,
                config.rendering,
                config.record,
                engine=engine.profile.traits,
                linear_steering=engine.settings.linear_steering,
                match_models=match_models,
                mirror=_mirror(engine),
                tick_s=1 / profile["tick_hz"],
            )
            name = _arm_name(config, agent_name, engine.name)
            slot = name.replace("/", ".")
            if clash := next((arm for arm in arms.values() if arm.slot == slot), None):
                raise InputError(
                    f"the arms {clash.name} and {name} would share the name {slot}; rename one part"
                )
            harness = _harness(config, engine, checkouts, profiles)
            arms[name] = Arm(name, agent_name, agent, profile, engine, harness, setup, slot)
    return arms


def resolve_profiles(config: Config) -> dict[str, AgentProfile]:
    """By the agents' names."""
    checkout = find_leaderboard(config.checkouts)
    inherited = os.environ if config.runtime == "process" else {}
    return {
        name: resolve_profile(
            agent, checkout, "agent" if len(config.agents) == 1 else f"agents.{name}", inherited
        )
        for name, agent in config.agents.items()
    }


def _mirror(engine: Engine) -> MirrorSetup | None:
    """In a sham both servers draw, so that their pictures of one tick can be compared."""
    if not engine.crossed:
        return None
    return MirrorSetup(
        engine.sensors.profile.traits, compares_frames=engine.world.name == engine.sensors.name
    )


def matches_models(config: Config, scenarios: bool = False) -> bool:
    """Whether scenarios and official traffic keep to the profiles' models.

    Each release lists its blueprints in its own order, so upstream's draws differ even where the models do not.
    """
    driven = resolve_engines(config)
    engines = [part for engine in driven for part in engine.parts]
    several = len({(engine.profile.version, *engine.profile.traffic) for engine in engines}) > 1
    draws_models = scenarios or config.traffic == "official"
    for engine in driven if draws_models and config.matching_models is False else ():
        if engine.world.profile.traffic != engine.sensors.profile.traffic:
            raise InputError(
                f"matching_models: cannot be false, because {engine.name} needs a model of {engine.sensors.name} "
                f"for each of {engine.world.name}'s; remove the key"
            )
    lacking = [engine for engine in engines if scenarios and not engine.profile.upstream_models]
    if lacking and config.matching_models is False:
        raise InputError(
            f"matching_models: cannot be false, because {lacking[0].name} (CARLA {lacking[0].profile.version}) "
            "lacks the models that scenarios ask for; remove the key, or use --drop-scenarios"
        )
    wanted = (several or bool(lacking)) if config.matching_models is None else config.matching_models
    if wanted and scenarios:
        _refuse_unequal_substitutions(engines)
    return wanted and draws_models


def _refuse_unequal_substitutions(engines: Sequence[Engine]) -> None:
    """A seed picks a place in a group's list, so the lists must be equally long."""
    for first, second in combinations(engines, 2):
        for group, models in first.profile.substitutions.items():
            others = second.profile.substitutions.get(group)
            if models and others and len(models) != len(others):
                raise InputError(
                    f"substitutions.{group}: the profile of {first.name} lists {len(models)} and that of "
                    f"{second.name} {len(others)}, so a seed would give them different actors; list equally many"
                )


def _arm_name(config: Config, agent: str, engine: str) -> str:
    if len(config.agents) == 1:
        return engine
    return agent if len(config.engine) == 1 else f"{agent}/{engine}"


def _rules(config: Config, checkouts: Checkouts | None, profiles: Mapping[str, AgentProfile]) -> Rules:
    """One set for all arms: the config's, else Bench2Drive's with its checkout, else the agents' profiles'."""
    if not config.rules and checkouts and EvaluatorSource(Path(checkouts.leaderboard)).is_bench2drive:
        return BENCH2DRIVE
    deciding = [name for name, agent in config.agents.items() if agent.profile or agent.file not in BUILT_IN]
    wanted = sorted({config.rules or profiles[name].rules for name in deciding or profiles})
    if len(wanted) > 1:
        raise InputError(
            f"the agents' profiles imply different rules ({', '.join(wanted)}); choose one with `rules`"
        )
    return RULES[wanted[0]]


def _harness(
    config: Config, engine: Engine, checkouts: Checkouts | None, profiles: Mapping[str, AgentProfile]
) -> str:
    if engine.settings.harness == "leaderboard" and not checkouts:
        raise InputError(
            f"engines.{engine.name}.harness: the official evaluator runs from your own checkouts. "
            f"{HOW_TO_NAME_CHECKOUTS}; or make it `executor`"
        )
    if engine.settings.harness:
        return engine.settings.harness
    if not engine.profile.official_evaluator:
        return "executor"
    # The evaluator of leaderboard 1.0 cannot drive, so its agents need no checkout.
    has_no_evaluator = any(profile["calls"] == CALLS_1_0 for profile in profiles.values())
    wants_one = config.real and not has_no_evaluator
    harness = config.harness or ("leaderboard" if checkouts or wants_one else "executor")
    if harness == "leaderboard" and not checkouts:
        raise InputError(
            f"the official evaluator runs from your own checkouts. {HOW_TO_NAME_CHECKOUTS}; "
            "or drive every arm with `--harness executor`"
        )
    return harness
