"""A side of the comparison: an engine, the harness that drives on it, and what that harness is told."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.config import AgentConfig, Config
from orchestrator.engines import EngineProfile, load_profile
from routekit.episode import Agent, Checkouts, Setup
from routekit.errors import InputError
from routekit.hosting.profiles import PROFILES
from routekit.rules import RULES

AGENTS_IN_RELEASE = Path("PythonAPI", "carla")


@dataclass(frozen=True)
class Side:
    name: str
    engine: str
    harness: str  # leaderboard or executor; for the controls of `explain`, also replay or capture
    profile: EngineProfile
    setup: Setup

    def map_name(self, town: str) -> str:
        return self.profile.map_name(town)


def resolve_sides(config: Config) -> dict[str, Side]:
    """One side for each engine, named after it. The first is the baseline."""
    if config.agent.profile not in PROFILES:
        raise InputError(f"agent.profile: {config.agent.profile!r} should be one of {', '.join(PROFILES)}")
    rules = RULES[config.rules or PROFILES[config.agent.profile].rules]
    limits = replace(rules.limits, **config.limits.model_dump(exclude_unset=True))
    checkouts = _checkouts(config)
    if config.traffic == "official" and not checkouts:
        raise InputError(f"`official` traffic comes from the evaluator's checkouts. {_HOW_TO_NAME_CHECKOUTS}")
    agent = Agent(
        config.agent.file,
        _expand_homes(config.agent.config),
        config.agent.profile,
        config.agent.track,
        bridged=config.agent.bridge is not None,
    )
    setup = Setup(agent, checkouts, config.traffic, rules.name, limits, config.rendering, config.record)
    profiles = {
        engine: load_profile(engine, config.engines[engine].profile) for engine in config.engine_names
    }
    return {
        engine: Side(engine, engine, _harness(config, profile, checkouts), profile, setup)
        for engine, profile in profiles.items()
    }


_HOW_TO_NAME_CHECKOUTS = (
    "Set LEADERBOARD_ROOT, SCENARIO_RUNNER_ROOT and CARLA_ROOT, or `checkouts` in the config"
)


def _harness(config: Config, profile: EngineProfile, checkouts: Checkouts | None) -> str:
    if not profile.official_evaluator:
        return "executor"
    harness = config.harness or ("leaderboard" if checkouts or config.real else "executor")
    if harness == "leaderboard" and not checkouts:
        raise InputError(
            f"the official evaluator runs from your own checkouts. {_HOW_TO_NAME_CHECKOUTS}; "
            "or drive both sides with `--harness executor`"
        )
    return harness


def _checkouts(config: Config) -> Checkouts | None:
    given = config.checkouts
    leaderboard = given.leaderboard or _from_environment("LEADERBOARD_ROOT")
    if not leaderboard:
        return None
    scenario_runner = given.scenario_runner or _from_environment("SCENARIO_RUNNER_ROOT")
    carla = given.carla or _from_environment("CARLA_ROOT") or config.engines.ue4.release
    if not carla and config.real and config.runtime == "docker":
        from orchestrator.runtimes.images import agents_from_image

        profile = load_profile("ue4", config.engines.ue4.profile)
        carla = agents_from_image(
            config.engines.ue4.server_image or profile.image, profile.image_root / AGENTS_IN_RELEASE
        )
    agents = carla / AGENTS_IN_RELEASE if carla and (carla / AGENTS_IN_RELEASE).is_dir() else carla
    return Checkouts(
        _holding(leaderboard, "leaderboard/leaderboard_evaluator.py", "LEADERBOARD_ROOT", "leaderboard"),
        _holding(scenario_runner, "srunner/scenariomanager", "SCENARIO_RUNNER_ROOT", "scenario_runner"),
        _holding(agents, "agents/navigation", "CARLA_ROOT", "carla"),
    )


def _from_environment(variable: str) -> Path | None:
    return Path(os.environ[variable]).expanduser().resolve() if os.environ.get(variable) else None


def _holding(folder: Path | None, member: str, variable: str, key: str) -> str:
    if folder and (folder / member).exists():
        return str(folder)
    cause = f"{folder} has no {member}" if folder else f"the evaluator also needs {member}"
    raise InputError(f"{cause}; point {variable} or `checkouts.{key}` at the right folder")


def _expand_homes(text: str) -> str:
    """A client has a home of its own, so `~` must be spelt out for it."""
    return "+".join(os.path.expanduser(part) for part in text.split("+"))  # noqa: PTH111 (Path would tidy the text)


def agent_folder(agent: AgentConfig) -> Path | None:
    """The folder that the agent imports from; None for a built-in one."""
    file = Path(agent.file)
    if not file.is_absolute():
        return None
    return file.parent.parent if PROFILES[agent.profile].imports_from_root else file.parent


def agent_config_paths(agent: AgentConfig) -> list[Path]:
    """The files and folders that the agent's config text names, between its `+` signs."""
    named = [agent.workdir / part for part in _expand_homes(agent.config).split("+") if part]
    return [Path(os.path.normpath(path)) for path in named if os.path.exists(path)]  # noqa: PTH110 (never raises)


def agent_environment(agent: AgentConfig) -> dict[str, str]:
    for name, value in agent.env.items():
        if value is None and name not in os.environ:
            raise InputError(
                f"agent.env: {name} has no value there and is not set in your environment; set it"
            )
    return {name: os.environ[name] if value is None else value for name, value in agent.env.items()}
