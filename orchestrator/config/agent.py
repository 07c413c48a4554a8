"""What an agent's section implies: what its harness is told, the folders that it reads, and its environment."""

import os
from pathlib import Path
from typing import Any

from orchestrator.config.agent_profile import AgentProfile
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.evaluator_source import EvaluatorSource
from orchestrator.config.secrets import with_secrets
from routekit.agents import BUILT_IN
from routekit.episode.file import Agent, Checkouts
from routekit.episode.interface import CALLS_1_0, AgentInterface
from routekit.episode.sensor_specs import KINDS, SensorRules


def hosted_agent(agent: AgentConfig, profile: AgentProfile, checkouts: Checkouts | None) -> Agent:
    is_built_in = agent.file in BUILT_IN
    root = profile.repository or Path(agent.file).parent.parent
    workdir = root if profile["work_in_repository"] and not is_built_in else None
    has_own_base = profile.evaluator and not is_built_in
    is_the_checkout = checkouts and profile.evaluator == Path(checkouts.leaderboard)
    spacing = profile.items["plan_spacing_m"]
    interface = AgentInterface(
        calls="leaderboard" if is_built_in and profile["calls"] == CALLS_1_0 else profile["calls"],
        config_suffix="" if is_built_in else profile["config_suffix"],
        evaluator=str(profile.evaluator) if has_own_base and not is_the_checkout else None,
        plan_spacing_m=None if spacing.is_read else spacing.value,
        sensors=_sensor_rules(profile),
        hero_access=profile["hero_access"],
        seed_generators=profile["seed_generators"],
        import_folders=[] if is_built_in else _import_folders(Path(agent.file), root, profile),
        workdir=str(workdir) if workdir else None,
        variables=_variables(agent, profile, checkouts, root),
    )
    config = expand_homes(agent.config)
    if workdir:
        config = "+".join(_seen_from(workdir, part, agent.workdir) for part in config.split("+"))
    return Agent(agent.file, config, profile.name, agent.track, agent.bridge is not None, interface)


def _variables(
    agent: AgentConfig, profile: AgentProfile, checkouts: Checkouts | None, root: Path
) -> dict[str, str | None]:
    """The variables that the agent's launch script would export. Agents find data files by the checkouts' paths."""
    variables = AgentInterface().variables
    if not profile["save_path"]:
        variables["SAVE_PATH"] = None
    is_its_own = profile.repository or agent.evaluator
    if profile.evaluator and is_its_own and (own := EvaluatorSource(profile.evaluator).scenario_runner):
        variables |= {"LEADERBOARD_ROOT": str(profile.evaluator), "SCENARIO_RUNNER_ROOT": str(own)}
    elif checkouts:
        variables |= {
            "LEADERBOARD_ROOT": checkouts.leaderboard,
            "SCENARIO_RUNNER_ROOT": checkouts.scenario_runner,
        }
    variables |= {name: value.replace("{repository}", str(root)) for name, value in profile.env.items()}
    return {name: value for name, value in variables.items() if name not in agent.env}


def _sensor_rules(profile: AgentProfile) -> SensorRules:
    def by_type(key: str) -> dict[str, Any]:
        return {type_id: profile[f"{key}.{type_id}"] for type_id in KINDS}

    return SensorRules(
        profile["sensor_radius_m"], *map(by_type, ("sensor_limits", "qualifier_limits", "sensor_attributes"))
    )


def _import_folders(file: Path, root: Path, profile: AgentProfile) -> list[str]:
    """The folders to add to `sys.path`. For `leaderboard/team_code/agent.py`: `leaderboard` and the repository."""
    if not profile["import_from_repository"]:
        return []
    above = [file.parent.parent] if file.parent != root else []
    return list(map(str, dict.fromkeys([*above, root])))


def _seen_from(workdir: Path, part: str, written_in: Path) -> str:
    """One part of the agent's config, made absolute if it is a path that would not be found from `workdir`."""
    is_elsewhere = part and os.path.exists(written_in / part) and not os.path.exists(workdir / part)  # noqa: PTH110
    return str(written_in / part) if is_elsewhere else part


def expand_homes(text: str) -> str:
    """Expand `~` in each `+`-separated part, since a container has another home."""
    return "+".join(os.path.expanduser(part) for part in text.split("+"))  # noqa: PTH111 (Path would tidy the text)


def agent_folders(agent: Agent) -> list[Path]:
    """The folders that hold the agent's code; none for a built-in one."""
    if agent.source in BUILT_IN:
        return []
    named = [*agent.interface.import_folders, agent.interface.evaluator, agent.interface.workdir]
    folders = {Path(agent.source).parent, *(Path(folder) for folder in named if folder)}
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def agent_config_paths(agent: AgentConfig) -> list[Path]:
    """The files and folders that the agent's config text names, between its `+` signs."""
    named = [agent.workdir / part for part in expand_homes(agent.config).split("+") if part]
    return [Path(os.path.normpath(path)) for path in named if os.path.exists(path)]  # noqa: PTH110 (never raises)


def agent_environment(agent: AgentConfig) -> dict[str, str]:
    return with_secrets(agent.env, "agent.env")
