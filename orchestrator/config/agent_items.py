"""One item of what an agent gets: its value and source, how it is shown, and the check of one that was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.agent_section import ProfileItems
from orchestrator.config.evaluator_source import Reading
from orchestrator.config.python_source import UNKNOWN


@dataclass(frozen=True)
class Item:
    value: Any
    source: str  # a config key, a line of the evaluator, or a profile
    is_read: bool = False  # from the evaluator


def shown(value: Any) -> str:
    """An item's value, as it is written in a config."""
    if isinstance(value, dict):
        return ", ".join(f"{name}={text}" for name, text in value.items()) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return "no limit" if value is None else f'"{value}"' if isinstance(value, str) else f"{value:g}"


def checked_reading(reading: Reading) -> Reading:
    """A value from an evaluator must pass the checks of its config key, or it counts as unknown."""
    key, _, type_id = reading.key.replace("qualifier_limits", "sensor_limits").partition(".")

    def checked(value: Any) -> Any:
        try:
            valid = getattr(ProfileItems.model_validate({key: {type_id: value} if type_id else value}), key)
        except ValueError:
            if key == "tick_hz":  # the same check again, for its message
                yaml_file.validate(ProfileItems, {key: value}, reading.place, Path())
            return UNKNOWN
        return valid[type_id] if type_id else valid

    if reading.value is None or reading.value is UNKNOWN:
        return reading
    if key != "sensor_attributes":
        return reading._replace(value=checked(reading.value))
    attributes: dict[str, Any] = {}
    for name, text in reading.value.items():
        valid: Any = checked({name: text}) if isinstance(text, str) else UNKNOWN
        attributes |= {name: UNKNOWN} if valid is UNKNOWN else valid
    return reading._replace(value=attributes)


def completed(value: Any, fallback: Any) -> Any:
    """A sensor's attributes, with the fallback's in place of those that could not be read. Other values as they are."""
    if not isinstance(value, dict):
        return value
    filled = {name: fallback.get(name) if text is UNKNOWN else text for name, text in value.items()}
    return {name: text for name, text in filled.items() if text is not None}
