"""What an agent will get, item by item: from the config, else its own evaluator, else its profile."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.agent_section import PROFILES_FOLDER, AgentConfig, ProfileFile, ProfileItems
from orchestrator.config.evaluator_source import EvaluatorSource, Reading, source_of
from orchestrator.config.own_evaluator import OwnEvaluator, find_own_evaluator, suggested_profile
from orchestrator.config.python_source import UNKNOWN
from routekit.agents import BUILT_IN
from routekit.episode.sensor_specs import KINDS
from routekit.errors import InputError

_ASKS_FOR_SAVE_PATH = (
    rb"""(get|getenv)\(\s*["']SAVE_PATH["'][^)]*\)(?!\s*\+)|["']SAVE_PATH["']\s+(not\s+)?in\b"""
)


@dataclass(frozen=True)
class Item:
    value: Any
    source: str  # a config key, a line of the evaluator, or a profile
    is_read: bool = False  # from the evaluator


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


def resolve_profile(agent: AgentConfig, checkout: Path | None, key: str = "agent") -> AgentProfile:
    """`checkout` is the study's leaderboard folder, and `key` the agent's section as the user wrote it."""
    own_file = _read_profile(Path(agent.profile)) if agent.profile and os.sep in agent.profile else None
    named = own_file.based_on if own_file else agent.profile
    file = BUILT_IN.get(agent.file) or Path(agent.file)
    own = find_own_evaluator(None if agent.file in BUILT_IN else file, agent.evaluator, checkout, named)
    name = named or (own.profile if own else "leaderboard")
    profiles = [_shipped("leaderboard"), _shipped(name), *filter(None, [own_file])]
    env = {variable: value for profile in profiles for variable, value in profile.env.items()}

    items = _shipped_items(name)
    readings = list(_readings(own, agent, env)) if own else []
    items |= {each.key: Item(each.value, each.place, True) for each in readings if each.value is not UNKNOWN}
    if own_file:
        items = _with_given(items, own_file, f"{agent.profile}: ")
    items = _with_given(items, agent, f"the config's {key}.")
    notes = list(_departures(items, readings, key))
    if checkout and agent.file not in BUILT_IN:
        notes += _other_checkout(file, checkout, own, items, named, key)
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


def shown(value: Any) -> str:
    """An item's value, as it is written in a config."""
    if isinstance(value, dict):
        return ", ".join(f"{name}={text}" for name, text in value.items()) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return "no limit" if value is None else f'"{value}"' if isinstance(value, str) else f"{value:g}"


def _read_profile(file: Path) -> ProfileFile:
    return yaml_file.validate(ProfileFile, yaml_file.read_mapping(file), str(file), file.parent)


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


def _readings(own: OwnEvaluator, agent: AgentConfig, env: Mapping[str, str]) -> Iterator[Reading]:
    """The items that the agent's evaluator decides.

    One made for another profile does not decide the config's suffix.
    """
    save_path = _save_path(own, Path(agent.file))
    yield from filter(None, [save_path])
    if own.repository:
        yield Reading("import_from_repository", True, f"its evaluator is in {own.repository}")
    is_set = agent.save_path if agent.save_path is not None else not save_path or save_path.value
    variables = {**env, **({"SAVE_PATH": "set"} if is_set else {})}
    variables |= {name: value for name, value in agent.env.items() if value is not None}
    for reading in own.source.read(own.profile, variables):
        if reading.key != "config_suffix" or own.profile in own.source.profiles:
            yield _checked(reading)


def _save_path(own: OwnEvaluator, file: Path) -> Reading | None:
    """Whether to set SAVE_PATH. An agent that tests for it may collect data, so it is set only if its scripts do."""
    if own.repository is None:
        return None
    if script := own.source.script_with_save_path():
        return Reading("save_path", True, str(script))
    sources = [source_of(each) for each in (file, file.with_name("autopilot.py"))]
    if re.search(_ASKS_FOR_SAVE_PATH, sources[0] + sources[1] * (b"AutoPilot" in sources[0])):
        return Reading("save_path", False, f"{own.source.folder}, whose scripts do not set it")
    return None


def _checked(reading: Reading) -> Reading:
    """A value from an evaluator must pass the checks of its config key, or it counts as unknown."""
    key, _, type_id = reading.key.replace("qualifier_limits", "sensor_limits").partition(".")
    if reading.value is None or reading.value is UNKNOWN:
        return reading
    try:
        given = {key: {type_id: reading.value} if type_id else reading.value}
        checked = getattr(ProfileItems.model_validate(given), key)
    except ValueError:
        if key == "tick_hz":  # the same check again, for its message
            yaml_file.validate(ProfileItems, {key: reading.value}, reading.place, Path())
        return reading._replace(value=UNKNOWN)
    return reading._replace(value=checked[type_id] if type_id else checked)


def _departures(items: Mapping[str, Item], readings: list[Reading], key: str) -> Iterator[str]:
    for reading in readings:
        item = items[reading.key]
        if reading.key.startswith("qualifier_limits") or item.value == reading.value:
            continue
        gets = f"{reading.key} is {shown(item.value)}, from {item.source}"
        if reading.value is not UNKNOWN:
            theirs = shown(reading.value) if reading.value is not None else "another"
            yield f"The agent's {gets}, where its own evaluator gives {theirs} ({reading.place})."
        elif item.source.endswith(" profile"):
            if reading.key == "tick_hz":
                raise InputError(
                    f"{reading.place}: the tick rate of the agent's evaluator is known only when it runs; "
                    f"set `{key}.tick_hz` to the rate that the agent is made for"
                )
            yield f"The agent's {gets}, because its own evaluator's could not be read ({reading.place})."


def _other_checkout(
    file: Path,
    checkout: Path,
    own: OwnEvaluator | None,
    items: Mapping[str, Item],
    named: str | None,
    key: str,
) -> Iterator[str]:
    """Say so where the study's checkout would treat the agent otherwise, and was not taken for its own."""
    suggested = suggested_profile(file, checkout)
    if own is None:
        for reading in map(_checked, EvaluatorSource(checkout).read(suggested, {})):
            is_physical = reading.key in ("tick_hz", "plan_spacing_m") and isinstance(reading.value, float)
            if is_physical and (item := items[reading.key]).value != reading.value:
                yield (
                    f"The agent's {reading.key} is {shown(item.value)}, from {item.source}. The checkout has "
                    f"{shown(reading.value)} ({reading.place}), but is made for the agents of the {suggested} "
                    f"profile; set `{key}.evaluator` to it if it is this agent's."
                )
    elif own.repository is None and not named and suggested != own.profile:
        yield (
            f"The agent is called as the official leaderboard calls agents, though {checkout} calls them "
            f"otherwise; set `{key}.profile` to {suggested} if the agent is made for it, or to leaderboard."
        )
