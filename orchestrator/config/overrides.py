"""`--set key=value`: any key of the config, from the command line."""

import copy
import shlex
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from orchestrator.config import yaml_file
from orchestrator.config.agent_section import AgentConfig
from orchestrator.config.schema import Config
from routekit.errors import InputError


def with_overrides(data: dict[str, Any], assignments: Sequence[str]) -> dict[str, Any]:
    """A copy of the config's content. `agent.KEY` is set for every agent, and paths start at the working folder."""
    data, seen = copy.deepcopy(data), set()
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not (equals and (name := name.strip())):
            raise InputError("--set: takes KEY=VALUE, as in --set limits.max_ticks=4000")
        if name in seen:
            raise InputError(f"--set {name} is given twice; keep one")
        seen.add(name)
        keys, section = _keys(name.split("."))
        value = _value(text, section, keys[-1], name)
        agents = data.get("agents") if keys[0] == "agent" else None
        places = [["agents", each, *keys[1:]] for each in agents] if isinstance(agents, dict) else [keys]
        for place in places:
            _assign(data, place, value)
    return data


def _keys(parts: list[str]) -> tuple[list[str], type[BaseModel] | None]:
    """The keys that the parts spell, since a name such as 0.9.16 has dots too; and the section of the last one."""
    if parts[0] == "agent":
        keys, section = _keys_within(AgentConfig, parts[1:] or ["file"])
        return ["agent", *keys], section
    return _keys_within(Config, parts)


def _keys_within(model: type[BaseModel], parts: list[str]) -> tuple[list[str], type[BaseModel] | None]:
    key, *rest = parts
    if key not in model.model_fields:  # the config's validation names it
        return parts, None
    if not rest:
        return [key], model
    annotation = model.model_fields[key].annotation
    inner = yaml_file.section_of(annotation)
    if inner is None:
        return [key, ".".join(rest)], None
    keys = [key]
    if typing.get_origin(annotation) is dict:
        end = next((n for n in range(1, len(rest)) if rest[n] in inner.model_fields), len(rest) - 1) or 1
        keys, rest = [key, ".".join(rest[:end])], rest[end:]
    if not rest and inner is not AgentConfig:
        whole, example = ".".join(keys), next(iter(inner.model_fields))
        raise InputError(
            f"--set {whole}: is a section; set one of its keys, as in --set {whole}.{example}=VALUE"
        )
    inner_keys, section = _keys_within(inner, rest or ["file"])
    return [*keys, *inner_keys], section


def _value(text: str, section: type[BaseModel] | None, key: str, name: str) -> Any:
    """`name` is the whole dotted key."""
    source = f"--set {name}"
    if section is AgentConfig and key == "file":
        return text if not text.endswith(".py") else str(yaml_file.expand_home(text).absolute())
    if section is None:  # an entry of a mapping, such as a variable or a sensor's attribute
        return None if text == "null" else text
    if section.model_fields[key].annotation is str or key == "config_suffix":
        return text
    value = yaml_file.parse(text.encode(), source) if text.startswith("[") or text in ("", "null") else text
    try:
        checked = yaml_file.validate_key(section, key, value, source, Path.cwd())
    except InputError as error:
        cause = str(error).removeprefix(f"{source}: {key}: ")
        if cause == "should be a valid list":
            cause = f"takes a list in brackets, as in --set {shlex.quote(f'{name}=[{text}]')}"
        elif cause.startswith("should hold"):
            cause = f"is a section; set one of its keys, as in {source}.KEY=VALUE"
        raise InputError(cause if cause.startswith(source) else f"{source}: {cause}") from None
    may_be_located = any(
        isinstance(each, Path | str) for each in (checked if isinstance(checked, list) else [checked])
    )
    return checked if may_be_located else value


def _assign(data: dict[str, Any], keys: Sequence[str], value: Any) -> None:
    for key in keys[:-1]:
        inner = data.get(key)
        is_agent_file = isinstance(inner, str) and keys[0] in ("agent", "agents")
        data[key] = dict(inner) if isinstance(inner, dict) else {"file": inner} if is_agent_file else {}
        data = data[key]  # a copy, as YAML's aliases may share it with another section
    data[keys[-1]] = value
