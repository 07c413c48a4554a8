"""A study's engines, rebuilt from its folder alone, with nothing of its agent."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from orchestrator import survey, yaml_file
from orchestrator.config import ENGINES, Config
from orchestrator.runner import Readiness, Runner
from orchestrator.secrets import is_secret
from orchestrator.sides import Side, resolve_sides
from orchestrator.study import MANIFEST
from orchestrator.study.folder import Manifest, Study
from orchestrator.study.identity import changes
from routekit.episode import EpisodeFile
from routekit.errors import InputError
from routekit.hashing import text_hash

# The agent's environment may have moved on: its image and its Python are no part of an engine.
_ENGINE_FACTS = ("server", "server_image", "client", "evaluator")


def side_name(engine: str, harness: str) -> str:
    """Also its folder under `episodes`."""
    return f"controls/{engine}-{harness}"


def stored_config(study: Study, manifest: Manifest, overrides: Mapping[str, Any]) -> Config:
    """The study's config, with `reference` for its agent and the study's own copies of routes and map."""
    stored, maps = manifest.config, study.folder / "maps"
    own_map = stored["map"] and maps / ENGINES[0] / Path(stored["map"]).name
    data = {
        **stored,
        "agent": _without_the_agent(stored["agent"]),
        "design": {},
        "routes": None,
        "route_ids": [],
        "engines": {
            name: {**stored["engines"][name], "routes": maps / name / "routes.xml"} for name in ENGINES
        },
        "map": own_map if own_map and own_map.exists() else stored["map"],
        "rules": manifest.rules,
        "limits": manifest.settings["limits"],
        "harness": "executor",
        "record": False,
        "checkouts": _checkouts_used(study, manifest),
        **{key: value for key, value in overrides.items() if value is not None},
    }
    return yaml_file.validate(Config, data, str(study.folder / MANIFEST), study.folder)


def _without_the_agent(agent: Mapping[str, Any]) -> dict[str, Any]:
    """What is left may be how the client or the evaluator finds its own libraries."""
    reference = {"file": "reference", "profile": agent["profile"]}
    if agent.get("bridge"):  # then all of it was for the agent's own box
        return reference
    return {
        **reference,
        "env": {name: value for name, value in agent["env"].items() if not is_secret(name, value)},
        **{key: [path for path in agent[key] if Path(path).exists()] for key in ("python_path", "mounts")},
    }


def _checkouts_used(study: Study, manifest: Manifest) -> dict[str, str]:
    """From an episode, as they may have come from the environment. Where one is gone, that applies again."""
    scored = (study.attempts.history(episode).scored for episode in manifest.episodes)
    used = EpisodeFile.read(next(filter(None, scored))[0]).setup.checkouts
    if used is None:
        return {}
    paths = {"leaderboard": used.leaderboard, "scenario_runner": used.scenario_runner, "carla": used.agents}
    return {key: path for key, path in paths.items() if Path(path).exists()}


def control_sides(config: Config) -> dict[str, Side]:
    sides = []
    for side in resolve_sides(config).values():
        empty_town = replace(side.setup, traffic="none", checkouts=None)
        sides += [side, replace(side, harness="replay", setup=empty_town)]
        if config.rendering:
            sides.append(replace(side, harness="capture", setup=empty_town))
        if side.profile.official_evaluator and side.setup.checkouts:
            sides.append(replace(side, harness="leaderboard"))
    named = (replace(side, name=side_name(side.engine, side.harness)) for side in sides)
    return {side.name: side for side in named}


def refuse_changed_engines(study: Study, manifest: Manifest, runner: Runner, ready: Readiness) -> None:
    config, sides = runner.context.config, runner.context.sides
    before = manifest.identity | {f"route {route.id}": route.geometry_hash for route in manifest.routes}
    now: dict[str, Any] = {f"route {pair.id}": pair.hash for pair in ready.exam.pairs}
    for record in manifest.sides:
        engine = record.name
        side = sides.get(side_name(engine, record.harness)) or sides[side_name(engine, "executor")]
        found = {
            **{key: value for key, value in ready.facts[side.name].items() if key in _ENGINE_FACTS},
            "server build": survey.build_identity(config, side, runner.digests[engine]),
            "server_args": config.engines[engine].server_args,
            "vehicles": [side.profile.ego, *side.profile.traffic],
            **{f"map {town}": text_hash(text) for town, text in ready.maps[engine].items()},
        }
        now |= {f"{engine} {key}": value for key, value in found.items()}
    # A study that Compose ran has no digests.
    recorded = {key: value for key, value in now.items() if before.get(key) is not None}
    if listing := changes(before, recorded, whole=False):
        raise InputError(
            f"{study.folder}: its engines have changed, so controls would not describe it:\n{listing}\n"
            "Restore them, or run a new study and explain that."
        )
