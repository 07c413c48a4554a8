"""The agent's part of a first config, from its repository."""

import json
import os
from pathlib import Path

from orchestrator.config.agent_items import shown
from orchestrator.config.agent_profile import resolve_profile
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.checkouts import AGENTS_IN_RELEASE, find_leaderboard
from orchestrator.config.evaluator_source import EvaluatorSource, source_of
from orchestrator.config.own_evaluator import evaluator_around_link, suggested_profile
from orchestrator.config.sections import CheckoutsConfig
from routekit.agents import BUILT_IN
from routekit.errors import InputError

_AGENT_FILES = ("*.py", "team_code*/*.py", "*/team_code*/*.py")
_SHOWN_ITEMS = ("tick_hz", "plan_spacing_m", "config_suffix", "sensor_radius_m", "save_path")


def find_agent(given: str) -> str:
    """A built-in agent, a file, or a repository's agent: its only one, or the one that its launch scripts start."""
    path = Path(given).expanduser()
    if given in BUILT_IN or path.is_file():
        return given
    if not path.is_dir():
        raise InputError(f"{given}: no such file; correct the path")
    files = sorted({file for pattern in _AGENT_FILES for file in path.glob(pattern)})
    files.sort(
        key=lambda file: "leaderboard" in file.parts[-3:]
    )  # of several links to a file, the last is kept
    distinct = {file.resolve(): file for file in files}.values()
    agents = sorted(str(file) for file in distinct if b"def get_entry_point" in source_of(file))
    if len(agents) > 1:
        launched = EvaluatorSource(path / "leaderboard").in_launch_scripts(r"\bTEAM_AGENT=\S*?([\w-]+\.py)")
        named = [agent for agent in agents if Path(agent).name in launched]
        agents = named if len(named) == 1 else agents
    if len(agents) != 1:
        raise InputError(
            f"{given} holds {len(agents)} agents; give --agent one of {', '.join(agents)}"
            if agents
            else f"{given} holds no agent in `team_code`; give --agent the file that defines get_entry_point()"
        )
    return agents[0]


def agent_lines(agent: str, config: str | None, has_carla_image: bool) -> list[str]:
    """Values that are read from the evaluator stand as comments, so that they follow its later edits."""
    lines = [
        "agent:",
        f"  file: {quoted(agent)}  # a leaderboard agent file, or the built-in reference or noisy",
        f"  config: {quoted(config)}"
        if config
        else "  # config: weights/model.pt  # what its setup() is given",
        "  # env: {HF_TOKEN: null}  # null: a secret, taken from your environment and never stored",
    ]
    if agent in BUILT_IN:
        return lines
    written, checkout = Path(agent).expanduser().absolute(), find_leaderboard(CheckoutsConfig())
    file, evaluator = written.resolve(), evaluator_around_link(written)
    profile = resolve_profile(AgentConfig(file=str(file), evaluator=evaluator), checkout)
    if profile.evaluator is None:
        return lines
    name = suggested_profile(file, profile.evaluator)
    profile = resolve_profile(AgentConfig(file=str(file), evaluator=evaluator, profile=name), checkout)
    lines.append(f"  profile: {name}")
    relative_parts = [part for part in (config or "").split("+") if part and not Path(part).is_absolute()]
    starts_here = any(map(os.path.exists, relative_parts))
    if profile.repository and profile.repository != Path.cwd() and not starts_here:
        lines.append(f"  workdir: {_near(profile.repository)}  # paths in `config` start here")
    lines.append(
        f"  # These are read from {_near(profile.evaluator or file)} on each run. Set one to replace it."
    )
    items = ((key, profile.items[key]) for key in _SHOWN_ITEMS)
    lines += [
        f"  # {key}: {shown(item.value)}" for key, item in items if item.is_read and item.value is not None
    ]
    return lines + (
        _checkouts(profile.evaluator, has_carla_image) if profile.evaluator and profile.repository else []
    )


def _checkouts(evaluator: Path, has_carla_image: bool) -> list[str]:
    """The config's lines for the repository's own checkouts, if those can drive. They need CARLA's `agents` package."""
    source = EvaluatorSource(evaluator)
    if source.is_version_1 or not (scenario_runner := source.scenario_runner):
        return []
    line = f"checkouts: {{leaderboard: {_near(evaluator)}, scenario_runner: {_near(scenario_runner)}}}"
    if os.environ.get("CARLA_ROOT") or has_carla_image:
        return [line]
    return [
        f"# To drive with its evaluator, set CARLA_ROOT to a folder with {AGENTS_IN_RELEASE}, and use:",
        f"# {line}",
    ]


def _near(path: Path) -> str:
    return quoted(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)  # which YAML reads too
