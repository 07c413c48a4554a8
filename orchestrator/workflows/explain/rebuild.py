"""Rebuilds a study's config from its folder, and derives the arms in which `reference` drives the controls."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.arms import Arm
from orchestrator.config.loading import given_options, with_server_options
from orchestrator.config.schema import Config
from orchestrator.study import MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.identity import engine_identity
from orchestrator.study.manifest import Identity, Manifest
from orchestrator.workflows.explain.changes import changes_since_study
from orchestrator.workflows.reference_agent import reference_agent
from orchestrator.workflows.runner import Readiness, Runner, arms_of
from orchestrator.workflows.stored_settings import stored_settings
from routekit.episode.file import EpisodeFile, Setup
from routekit.errors import InputError

# The facts that must be as the study recorded them. The agent's image and Python may have changed.
_ENGINE_FACTS = ("server", "server_image", "client", "evaluator")


def arm_name(engine: str, harness: str) -> str:
    """The name of a control's arm, which is also its folder under `episodes`."""
    return f"controls/{engine}-{harness}"


def stored_config(study: StudyFolder, manifest: Manifest, overrides: Mapping[str, Any]) -> Config:
    """The study's config, with the study's own copies of routes and map. `server` has the texts of `--server`."""
    given = given_options(overrides)
    servers = given.pop("server", [])
    data = {
        **stored_settings(study, manifest, _setup_used(study, manifest).checkouts),
        "record": False,
        **given,
    }
    config = yaml_file.validate(Config, data, str(study.folder / MANIFEST), study.folder)
    return with_server_options(config, servers)


def control_config(study: StudyFolder, manifest: Manifest, overrides: Mapping[str, object]) -> Config:
    """The stored config, with `reference` as its only agent and the executor as its harness."""
    stored: dict[str, Any] = manifest.config
    agent = AgentConfig.model_construct(**stored["agents"][manifest.arms[0].agent])  # its files may be gone
    used = _setup_used(study, manifest)
    agents = {"reference": reference_agent(agent, used.agent.profile, 1 / used.tick_s).model_dump()}
    return stored_config(study, manifest, {**overrides, "agents": agents}).with_executor()


def _setup_used(study: StudyFolder, manifest: Manifest) -> Setup:
    """That of a scored episode of the first arm that has one."""
    order = [arm.name for arm in manifest.arms]
    episodes = sorted(manifest.episodes, key=lambda episode: order.index(episode.arm))
    scored = (study.attempts.history(episode).scored for episode in episodes)
    return EpisodeFile.read(next(filter(None, scored))[0]).setup


def control_arms(config: Config, engines: Sequence[str], manifest: Manifest) -> dict[str, Arm]:
    """The controls' arms on these two engines, by name.

    All the config's engines are resolved, because together they decide the traffic's models.
    """
    resolved, arms = arms_of(config), []
    used = {arm.engine for arm in manifest.arms if arm.harness == "leaderboard" and arm.engine in engines}
    with_evaluator = used or {name for name in engines if resolved[name].engine.profile.official_evaluator}
    for arm in (resolved[engine] for engine in engines):
        empty_town = replace(arm.setup, traffic="none", checkouts=None)
        arms += [arm, replace(arm, harness="replay", setup=empty_town)]
        if config.rendering:
            arms.append(replace(arm, harness="capture", setup=empty_town))
        if arm.engine.name in with_evaluator and arm.setup.checkouts:
            arms.append(replace(arm, harness="leaderboard"))
    named = (replace(arm, name=arm_name(arm.engine.name, arm.harness)) for arm in arms)
    return {arm.name: arm for arm in named}


def refuse_changed_engines(study: StudyFolder, manifest: Manifest, runner: Runner, ready: Readiness) -> None:
    """Raises InputError if a server, client, evaluator, map, vehicle or route is not the one recorded."""
    arms = runner.context.arms
    before: Identity = {}
    now: Identity = {}
    for record in manifest.arms:
        executor = arms.get(arm_name(record.engine, "executor"))
        if executor and record.agent == manifest.arms[0].agent:  # the agent that `reference` replaces
            arm = arms.get(arm_name(record.engine, record.harness), executor)
            now |= engine_identity(arm.engine) | runner.server_identity(arm, ready)
            for key in ready.facts[arm.name].keys() & _ENGINE_FACTS:
                label = f"{record.engine} {key}"
                before[label], now[label] = record.facts.get(key), ready.facts[arm.name][key]
    if listing := changes_since_study(manifest, ready, now, before):
        raise InputError(
            f"{study.folder}: its engines have changed, so controls would not describe it:\n{listing}\n"
            "Restore them, or run a new study and explain that."
        )
