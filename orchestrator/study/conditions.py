"""One arm's part of a study's identity, without the names that the study gave its agents, engines and arms."""

import re
from collections.abc import Iterator

from pydantic import JsonValue

from orchestrator.config.agent_section import ProfileItems
from orchestrator.study.manifest import ArmRecord, Identity, Manifest

_LISTS = ("engines", "agents", "routes")
_ITEMS = "|".join([*ProfileItems.model_fields, "qualifier_limits"])
_OF_AN_AGENT = rf"(\.(?:config|profile|track|env\.\w+|(?:{_ITEMS})(?:\.sensor\.[\w.]+)?))?"
_OF_A_ROUTE = ("route ", "map ", "rendering map ")
_CROSSING = "world and sensors"


def arm_conditions(manifest: Manifest, arm: ArmRecord) -> Identity:
    """What all of the arm's episodes share. An entry that belongs to no agent, engine or arm is everyone's."""
    conditions = {key: value for key, value in _entries(manifest, arm) if not key.startswith(_OF_A_ROUTE)}
    if isinstance(parts := conditions.get(_CROSSING), list):
        conditions[_CROSSING] = "one engine" if parts[0] == parts[1] else "two engines"
    return conditions


def route_conditions(manifest: Manifest, arm: ArmRecord) -> Identity:
    """The hashes of its routes and maps, by `route ID`, `map TOWN` and `rendering map TOWN`."""
    return {key: value for key, value in _entries(manifest, arm) if key.startswith(_OF_A_ROUTE)}


def _entries(manifest: Manifest, arm: ArmRecord) -> Iterator[tuple[str, JsonValue]]:
    """The arm's own come last, in case another arm has the name of its engine."""
    names = {name for each in manifest.arms for name in (each.name, each.engine)}
    own_agent = re.compile(rf"(?:agent|agents\.{re.escape(arm.agent)}){_OF_AN_AGENT}")
    for key, value in manifest.identity.items():
        first, space, _ = key.partition(" ")
        if match := own_agent.fullmatch(key):
            yield f"agent{match[1] or ''}", value
        elif not (key in _LISTS or key.startswith("agents.") or (space and first in names)):
            yield key, value
    for prefix in (f"{arm.engine} ", f"{arm.name} "):
        for key, value in manifest.identity.items():
            if key.startswith(prefix):
                yield key.removeprefix(prefix), value
