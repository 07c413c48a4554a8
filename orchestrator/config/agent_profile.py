"""What an agent will get, item by item: from the config, else its own evaluator, else its profile."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.agent_items import Item, checked_reading, completed
from orchestrator.config.agent_notes import departures, other_checkout, rival_evaluators, unread_attributes
from orchestrator.config.agent_section import PROFILES_FOLDER, AgentConfig, ProfileFile, ProfileItems
from orchestrator.config.evaluator_source import EvaluatorSource, Reading
from orchestrator.config.own_evaluator import OwnEvaluator, find_own_evaluator
from orchestrator.config.python_source import UNKNOWN
from orchestrator.config.save_path import only_asks_for_save_path
from orchestrator.config.secrets import is_secret
from routekit.agents import BUILT_IN
from routekit.episode.sensor_specs import KINDS
from routekit.errors import InputError


@dataclass(frozen=True)
class AgentProfile:
    """`items` has the keys of `ProfileItems`, with the sensors' split by type: `sensor_limits.sensor.camera.rgb`."""

    name: str  # of the shipped profile that it starts from
    chosen_by: str
    rules: str
    env: Mapping[str, str]
    items: Mapping[str, Item]
    evaluator: Path | None  # the agent's own
    repository: Path | None  # the folder that holds the agent and that evaluator
    notes: tuple[str, ...]  # where the agent does not get what that evaluator, or the study's, would give

    def __getitem__(self, key: str) -> Any:
        return self.items[key].value

    @property
    def changes(self) -> dict[str, Any]:
        """The values that differ from the shipped profile's."""
        shipped = _shipped_items(self.name)
        return {key: item.value for key, item in self.items.items() if item.value != shipped[key].value}

    @property
    def own_env(self) -> dict[str, str]:
        """The variables that the user's profile file adds or changes."""
        return {name: value for name, value in self.env.items() if _shipped(self.name).env.get(name) != value}


def resolve_profile(
    agent: AgentConfig, checkout: Path | None, key: str = "agent", inherited: Mapping[str, str] | None = None
) -> AgentProfile:
    """`checkout` is the study's leaderboard folder, and `key` the agent's section as the user wrote it.

    `inherited` holds the variables that the agent's process gets from the caller.
    """
    own_file = _read_profile(Path(agent.profile)) if agent.profile and os.sep in agent.profile else None
    named = own_file.based_on if own_file else agent.profile
    file = BUILT_IN.get(agent.file) or Path(agent.file)
    own = find_own_evaluator(None if agent.file in BUILT_IN else file, agent.evaluator, checkout, named)
    name = named or (own.profile if own else "leaderboard")
    profiles = [_shipped("leaderboard"), _shipped(name), *filter(None, [own_file])]
    env = {variable: value for profile in profiles for variable, value in profile.env.items()}

    sections: dict[str, ProfileItems] = {f"{agent.profile}: ": own_file} if own_file else {}
    sections[f"the config's {key}."] = agent
    readings = list(_from_its_place(own, file)) if own else []
    has_save_path = _items(name, readings, sections)["save_path"].value
    variables = _variables(agent, {**(inherited or {}), **env}, has_save_path)
    readings += _from_its_source(own.source, own.profile, variables) if own else []
    items = _items(name, readings, sections)

    notes = [
        *departures(items, readings, key),
        *unread_attributes(items, readings, list(sections.values()), key),
    ]
    if own:
        notes += rival_evaluators(own, readings, variables, key)
    if checkout and agent.file not in BUILT_IN:
        notes += other_checkout(file, checkout, own, items, named, key)
    return AgentProfile(
        name=name,
        chosen_by=f"from `{key}.profile`"
        if named
        else "by its evaluator"
        if name != "leaderboard"
        else "the default",
        rules=next(profile.rules for profile in reversed(profiles) if profile.rules),
        env=env,
        items=items,
        evaluator=own.source.folder if own else None,
        repository=own.repository if own else None,
        notes=tuple(notes),
    )


def _items(name: str, readings: list[Reading], sections: Mapping[str, ProfileItems]) -> dict[str, Item]:
    """The shipped profile's, overridden by the readings and then by each section, which is keyed by its source."""
    items = _shipped_items(name)
    for key, value, place in readings:
        if value is not UNKNOWN:
            items[key] = Item(completed(value, items[key].value), place, True)
    for source, section in sections.items():
        items = _with_given(items, section, source)
    return items


def _read_profile(file: Path) -> ProfileFile:
    if not (content := yaml_file.read_mapping(file)):
        raise InputError(f"{file} is empty; write the profile's keys in it, or remove `agent.profile`")
    profile = yaml_file.validate(ProfileFile, content, str(file), file.parent)
    for name, value in profile.env.items():
        if is_secret(name, value):
            raise InputError(
                f"{file}: env.{name} is a secret, and a study stores a profile's variables; move it to `agent.env`"
            )
    return profile


@cache
def _shipped(name: str) -> ProfileFile:
    return _read_profile(PROFILES_FOLDER / f"{name}.yaml")


def _shipped_items(name: str) -> dict[str, Item]:
    items = {}
    for type_id, kind in KINDS.items():
        items[f"sensor_limits.{type_id}"] = Item(kind.limit, "")
        items[f"qualifier_limits.{type_id}"] = Item(kind.qualifier_limit, "")
        items[f"sensor_attributes.{type_id}"] = Item(kind.attributes, "")
    for each in ("leaderboard", name):
        items = _with_given(items, _shipped(each), "")
    return {key: replace(item, source=f"the {name} profile") for key, item in items.items()}


def _with_given(items: Mapping[str, Item], given: ProfileItems, source: str) -> dict[str, Item]:
    """The items, overridden by those that `given` sets. Each one's source is `source` followed by its key."""
    plain = {key: getattr(given, key) for key in ProfileItems.model_fields}
    new = {
        key: Item(value, source + key) for key, value in plain.items() if not isinstance(value, dict | None)
    }
    for type_id, limit in given.sensor_limits.items():
        for key in ("sensor_limits", "qualifier_limits"):
            new[f"{key}.{type_id}"] = Item(limit, f"{source}sensor_limits")
    for type_id, changed in given.sensor_attributes.items():
        key = f"sensor_attributes.{type_id}"
        merged = {name: text for name, text in {**items[key].value, **changed}.items() if text is not None}
        new[key] = Item(merged, f"{source}sensor_attributes")
    return {**items, **new}


def _from_its_place(own: OwnEvaluator, file: Path) -> Iterator[Reading]:
    """The items that an evaluator decides by lying in the agent's repository.

    An agent that tests for SAVE_PATH may collect data, so it gets one only if the evaluator's scripts set it.
    """
    if own.repository is None:
        return
    yield Reading("import_from_repository", True, f"its evaluator is in {own.repository}")
    if script := own.source.exported_variables.get("SAVE_PATH"):
        yield Reading("save_path", True, str(script))
    elif only_asks_for_save_path(file):
        yield Reading("save_path", False, f"{own.source.folder}, whose scripts do not set it")


def _variables(agent: AgentConfig, others: Mapping[str, str], has_save_path: bool) -> dict[str, Any]:
    """The agent's environment. Secrets are unknown, so that none can reach an item, which a study stores."""
    variables: dict[str, str | None] = {name: value for name, value in others.items() if name != "SAVE_PATH"}
    variables |= {"SAVE_PATH": "set"} if has_save_path else {}
    variables |= agent.env
    return {name: UNKNOWN if is_secret(name, value) else value for name, value in variables.items()}


def _from_its_source(source: EvaluatorSource, profile: str, variables: Mapping[str, Any]) -> list[Reading]:
    """An evaluator made for another profile does not decide the config's suffix."""
    readings = source.read(profile, variables)
    return [
        checked_reading(each)
        for each in readings
        if each.key != "config_suffix" or profile in source.profiles
    ]
