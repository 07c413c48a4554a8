"""A study's engines, rebuilt from its folder alone, with nothing of its agent."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.arms import Arm
from orchestrator.config.schema import Config
from orchestrator.config.secrets import is_secret
from orchestrator.study import MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import changes, engine_identity, shipped_profile_keys
from orchestrator.study.manifest import Manifest
from orchestrator.workflows.runner import Readiness, Runner, arms_of
from routekit.episode.file import EpisodeFile
from routekit.errors import InputError

# The agent's environment may have moved on: its image and its Python are no part of an engine.
_ENGINE_FACTS = ("server", "server_image", "client", "evaluator")


def arm_name(engine: str, harness: str) -> str:
    """Also its folder under `episodes`."""
    return f"controls/{engine}-{harness}"


def stored_config(study: StudyFolder, manifest: Manifest, overrides: Mapping[str, Any]) -> Config:
    """The study's config, with `reference` for its agent and the study's own copies of routes and map."""
    stored: dict[str, Any] = manifest.config
    maps, engines = study.folder / "maps", [arm.engine for arm in manifest.arms]
    own_map = stored["map"] and maps / engines[0] / Path(stored["map"]).name
    data = {
        **stored,
        "agents": {"reference": _without_the_agent(stored["agents"][manifest.arms[0].agent])},
        "engine": engines,
        "design": {},
        "routes": None,
        "route_ids": [],
        "engines": {
            **stored["engines"],
            **{
                name: {**stored["engines"].get(name, {}), "routes": maps / name / "routes.xml"}
                for name in engines
            },
        },
        "map": own_map if own_map and own_map.exists() else stored["map"],
        "rules": manifest.rules,
        "limits": asdict(manifest.settings.limits),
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


def _checkouts_used(study: StudyFolder, manifest: Manifest) -> dict[str, str]:
    """From an episode, as they may have come from the environment. Where one is gone, that applies again."""
    scored = (study.attempts.history(episode).scored for episode in manifest.episodes)
    used = EpisodeFile.read(next(filter(None, scored))[0]).setup.checkouts
    if used is None:
        return {}
    paths = {"leaderboard": used.leaderboard, "scenario_runner": used.scenario_runner, "carla": used.agents}
    return {key: path for key, path in paths.items() if Path(path).exists()}


def control_arms(config: Config) -> dict[str, Arm]:
    arms = []
    for arm in arms_of(config).values():
        empty_town = replace(arm.setup, traffic="none", checkouts=None)
        arms += [arm, replace(arm, harness="replay", setup=empty_town)]
        if config.rendering:
            arms.append(replace(arm, harness="capture", setup=empty_town))
        if arm.engine.profile.official_evaluator and arm.setup.checkouts:
            arms.append(replace(arm, harness="leaderboard"))
    named = (replace(arm, name=arm_name(arm.engine.name, arm.harness)) for arm in arms)
    return {arm.name: arm for arm in named}


def refuse_changed_engines(study: StudyFolder, manifest: Manifest, runner: Runner, ready: Readiness) -> None:
    arms = runner.context.arms
    before = manifest.identity | {f"route {route.id}": route.geometry_hash for route in manifest.routes}
    now: dict[str, Any] = {f"route {pair.id}": pair.hash for pair in ready.route_plan.routes}
    for record in manifest.arms:
        arm = arms.get(arm_name(record.engine, record.harness)) or arms[arm_name(record.engine, "executor")]
        now |= {
            f"{record.name} {key}": value
            for key, value in ready.facts[arm.name].items()
            if key in _ENGINE_FACTS
        }
        now |= engine_identity(arm.engine) | runner.server_identity(arm, ready)
    # A study that Compose ran has no digests.
    recorded = {key: value for key, value in now.items() if before.get(key) is not None}
    recorded = {key: recorded[key] for key in recorded if key not in shipped_profile_keys(manifest)}
    if listing := changes(before, recorded, whole=False):
        raise InputError(
            f"{study.folder}: its engines have changed, so controls would not describe it:\n{listing}\n"
            "Restore them, or run a new study and explain that."
        )
