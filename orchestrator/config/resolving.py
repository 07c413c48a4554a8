"""From the config to its engines and arms, which is all that lower layers learn of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.config.agent import expand_homes
from orchestrator.config.arms import Arm
from orchestrator.config.checkouts import HOW_TO_NAME_CHECKOUTS, CopyFromImage, find_checkouts
from orchestrator.config.engines import DEFAULT_ROUTES, Engine, EngineProfile, load_profile, shipped_versions
from orchestrator.config.loading import load_config
from orchestrator.config.schema import Config
from orchestrator.config.yaml_file import validate
from routekit.agents.hosting.profiles import PROFILES
from routekit.episode.file import Agent, Checkouts, Setup
from routekit.errors import InputError
from routekit.rules import RULES, Rules


def resolve_engine(config: Config, name: str) -> Engine:
    settings = config.engine_config(name)
    profile = load_profile(settings.profile or name)
    if settings.weather is not None and not profile.weather:
        raise InputError(
            f"engines.{name}.weather: CARLA {profile.version} cannot change its weather; remove it"
        )
    if not config.real and profile.version not in shipped_versions():
        raise InputError(
            f"engines.{name}.profile: the stand-in plays only {', '.join(shipped_versions())}, and not "
            f"{profile.version}; name a real server, or another `version`"
        )
    routes = settings.routes or config.routes or DEFAULT_ROUTES
    return Engine(name, profile, settings, config.real, routes, config.map)


def named_profiles(engines: Sequence[str], config_file: Path | None = None) -> dict[str, EngineProfile]:
    """For commands that take `--engine` and drive nothing. Only a config that is named is read."""
    config = (
        load_config(config_file, {"engine": engines})
        if config_file
        else validate(Config, {"engine": engines}, "options", Path.cwd())
    )
    return {name: resolve_engine(config, name).profile for name in config.engine}


def resolve_arms(config: Config, copy_from_image: CopyFromImage | None = None) -> dict[str, Arm]:
    """By name: the first agent on each engine, then the second. The first arm is the baseline."""
    rules = _rules(config)
    limits = replace(rules.limits, **config.limits.model_dump(exclude_unset=True))
    known = {name: resolve_engine(config, name) for name in (*config.engine, *config.known_engines)}
    engines = [known[name] for name in config.engine]
    checkouts = find_checkouts(config.checkouts, list(known.values()), copy_from_image)
    if config.traffic == "official" and not checkouts:
        raise InputError(f"`official` traffic comes from the evaluator's checkouts. {HOW_TO_NAME_CHECKOUTS}")
    match_models = matches_models(config)
    arms: dict[str, Arm] = {}
    for agent_name, agent in config.agents.items():
        hosted = Agent(
            agent.file, expand_homes(agent.config), agent.profile, agent.track, agent.bridge is not None
        )
        for engine in engines:
            setup = Setup(
                hosted,
                checkouts,
                config.traffic,
                rules.name,
                limits,
                config.rendering,
                config.record,
                engine=engine.profile.traits,
                linear_steering=engine.settings.linear_steering,
                match_models=match_models,
            )
            name = _arm_name(config, agent_name, engine.name)
            slot = name.replace("/", ".")
            if clash := next((arm for arm in arms.values() if arm.slot == slot), None):
                raise InputError(
                    f"the arms {clash.name} and {name} would share the name {slot}; rename one part"
                )
            arms[name] = Arm(
                name, agent_name, agent, engine, _harness(config, engine, checkouts), setup, slot
            )
    return arms


def matches_models(config: Config) -> bool:
    """Whether official traffic keeps to the profiles' matching cars. Each release lists its vehicles its own way."""
    profiles = [resolve_engine(config, name).profile for name in config.engine]
    several = len({(profile.version, *profile.traffic) for profile in profiles}) > 1
    return config.traffic == "official" and (
        several if config.matching_models is None else config.matching_models
    )


def _arm_name(config: Config, agent: str, engine: str) -> str:
    if len(config.agents) == 1:
        return engine
    return agent if len(config.engine) == 1 else f"{agent}/{engine}"


def _rules(config: Config) -> Rules:
    """One set for all arms: the config's, else that of the agents' profiles."""
    for name, agent in config.agents.items():
        if agent.profile not in PROFILES:
            key = "agent" if len(config.agents) == 1 else f"agents.{name}"
            raise InputError(f"{key}.profile: {agent.profile!r} should be one of {', '.join(PROFILES)}")
    wanted = sorted({config.rules or PROFILES[agent.profile].rules for agent in config.agents.values()})
    if len(wanted) > 1:
        raise InputError(
            f"the agents' profiles imply different rules ({', '.join(wanted)}); choose one with `rules`"
        )
    return RULES[wanted[0]]


def _harness(config: Config, engine: Engine, checkouts: Checkouts | None) -> str:
    if not engine.profile.official_evaluator:
        return "executor"
    harness = config.harness or ("leaderboard" if checkouts or config.real else "executor")
    if harness == "leaderboard" and not checkouts:
        raise InputError(
            f"the official evaluator runs from your own checkouts. {HOW_TO_NAME_CHECKOUTS}; "
            "or drive every arm with `--harness executor`"
        )
    return harness
