"""The notes on where an agent does not get what its own evaluator would give it, or may not."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.config.agent_items import Item, checked_reading, completed, shown
from orchestrator.config.agent_section import ProfileItems
from orchestrator.config.evaluator_source import EvaluatorSource, Reading
from orchestrator.config.own_evaluator import OwnEvaluator, suggested_profile
from orchestrator.config.python_source import UNKNOWN
from routekit.errors import InputError

_SHAPES_THE_DRIVE = ("tick_hz", "plan_spacing_m", "config_suffix", "sensor_attributes")


def departures(items: Mapping[str, Item], readings: list[Reading], key: str) -> Iterator[str]:
    for reading in readings:
        item, type_id = items[reading.key], reading.key.partition(".")[2]
        value = completed(reading.value, item.value)
        is_unused = reading.key.startswith("sensor_attributes") and not _is_allowed(items, type_id)
        if reading.key.startswith("qualifier_limits") or is_unused or item.value == value:
            continue
        gets = f"{reading.key} is {shown(item.value)}, from {item.source}"
        if value is not UNKNOWN:
            theirs = shown(value) if value is not None else "another"
            yield f"The agent's {gets}, where its own evaluator gives {theirs} ({reading.place})."
        elif item.source.endswith(" profile"):
            if reading.key == "tick_hz":
                raise InputError(
                    f"{reading.place}: the tick rate of the agent's evaluator is known only when it runs; "
                    f"set `{key}.tick_hz` to the rate that the agent is made for"
                )
            yield (
                f"The agent's {gets}, because its own evaluator's could not be read ({reading.place}); "
                f"set `{key}.{reading.key.partition('.')[0]}` to what the agent is made for."
            )


def _is_allowed(items: Mapping[str, Item], type_id: str) -> bool:
    return bool(items[f"sensor_limits.{type_id}"].value != 0)


def unread_attributes(
    items: Mapping[str, Item], readings: list[Reading], givens: Sequence[ProfileItems], key: str
) -> Iterator[str]:
    """A note for each sensor type with attributes that could not be read, until the user has set them all."""
    for reading in readings:
        type_id = reading.key.partition(".")[2]
        if not isinstance(reading.value, dict) or not _is_allowed(items, type_id):
            continue
        given = {name for each in givens for name in each.sensor_attributes.get(type_id, ())}
        if unread := [name for name, text in reading.value.items() if text is UNKNOWN and name not in given]:
            gets = shown({name: items[reading.key].value.get(name, "CARLA's default") for name in unread})
            yield (
                f"The agent's {type_id} has {gets}, because its own evaluator's could not be read ({reading.place}); "
                f"set them under `{key}.sensor_attributes`."
            )


def rival_evaluators(
    own: OwnEvaluator, readings: list[Reading], variables: Mapping[str, Any], key: str
) -> Iterator[str]:
    """Say so where another evaluator in the repository may be the agent's own, and would give it something else."""
    chosen = {each.key: each.value for each in readings}
    for source, profile in own.rivals:
        for reading in map(checked_reading, source.read(profile, variables)):
            if (
                reading.key.startswith(_SHAPES_THE_DRIVE)
                and chosen.get(reading.key, reading.value) != reading.value
            ):
                remedy = f"`{key}.evaluator`" if source != own.source else "the keys that differ"
                yield (
                    f"{own.source.folder} was taken for the agent's own evaluator, but its repository has another, "
                    f"with a different {reading.key} ({reading.place}); set {remedy} to choose."
                )
                break


def other_checkout(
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
        for reading in EvaluatorSource(checkout).read(suggested, {}):
            is_physical = reading.key in ("tick_hz", "plan_spacing_m") and isinstance(
                reading.value, int | float
            )
            if is_physical and (item := items[reading.key]).value != reading.value:
                yield (
                    f"The agent's {reading.key} is {shown(item.value)}, from {item.source}. The checkout has "
                    f"{shown(reading.value)} ({reading.place}), but is made for the agents of the {suggested} "
                    f"profile; set `{key}.evaluator` to it if it is this agent's."
                )
    elif own.repository and not named and own.profile not in EvaluatorSource(checkout).profiles:
        yield (
            f"The agent has the {own.profile} profile of {own.source.folder}, in its repository, though the "
            f"checkout is made for {suggested}; set `{key}.profile` to the one that the agent is made for."
        )
    elif own.is_only_the_checkout and not named and suggested != own.profile:
        yield (
            f"The agent is called as the official leaderboard calls agents, though {checkout} calls them "
            f"otherwise; set `{key}.profile` to {suggested} if the agent is made for it, or to leaderboard."
        )
