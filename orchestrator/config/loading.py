"""A config file and the options that override it, as one validated config."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.config import yaml_file
from orchestrator.config.overrides import with_overrides
from orchestrator.config.own_evaluator import evaluator_around_link
from orchestrator.config.schema import MAX_NAME, Config
from orchestrator.config.server_address import ServerAddress
from orchestrator.config.yaml_file import expand_home
from routekit.agents import BUILT_IN
from routekit.errors import InputError

DEFAULT_FILE = Path("orchestrator.yaml")

RawSection = dict[str, Any]  # as YAML gives it, before validation

log = logging.getLogger(__name__)


def config_file_in_use(named: Path | str | None) -> Path | None:
    return expand_home(named) if named else DEFAULT_FILE if DEFAULT_FILE.exists() else None


def load_config(file: Path | str | None, options: Mapping[str, Any] | None = None) -> Config:
    """The config in `file` (else ./orchestrator.yaml, if present), overridden by the options that are set.

    Options have the config's keys, and their paths start at the working folder. `agent` and `agent_config` are one
    text or several, as `--agent` and `--agent-config` take them; `overrides` are the texts of `--set`, and `server`
    those of `--server`.
    """
    file = config_file_in_use(file)
    return make_config(yaml_file.read_mapping(file) if file else {}, file, options or {})


def load_config_to_drive(file: Path | str | None, options: Mapping[str, Any]) -> Config:
    """As `load_config`, but says so if the default agent will drive, as it does when the folder is the wrong one."""
    config, file = load_config(file, options), config_file_in_use(file)
    for agent in config.agents.values():
        if "file" not in agent.model_fields_set:
            cause = f"{file} names no agent" if file else f"There is no {DEFAULT_FILE} in {Path.cwd()}"
            log.warning(f"{cause}, so the built-in agent `{agent.file}` drives. Name your own with --agent.")
            break
    return config


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None and value != []}


def make_config(data: RawSection, file: Path | None, options: Mapping[str, Any]) -> Config:
    """`data` is what `file` holds."""
    base, given = file.resolve().parent if file else Path.cwd(), given_options(options)
    source = f"{file} with the options" if file and given.keys() - {"out"} else str(file or "options")
    overrides = _texts(given.pop("overrides", []))
    servers = _texts(given.pop("server", []))
    if twice := given.keys() & {assignment.partition("=")[0].strip() for assignment in overrides}:
        raise InputError(f"--set {min(twice)} is also given by its own option; keep one")
    data = with_overrides(data, overrides)
    if "agents" in given or isinstance(given.get("agent"), dict):  # whole sections, from Python
        sections: RawSection = {key: given.pop(key) for key in ("agents", "agent") if key in given}
        declared = _declared_agents(sections, Path.cwd(), source)
    else:
        declared = _declared_agents(data, base, source)
    agents = _chosen_agents(declared, _texts(given.pop("agent", [])), _texts(given.pop("agent_config", [])))
    given = _with_absolute_paths(given)
    settings = {key: value for key, value in {**data, **given}.items() if key != "agent"}
    try:
        config = yaml_file.validate(Config, {**settings, "agents": agents}, source, base)
    except InputError as error:
        if None not in declared:
            raise
        keys = "|".join(re.escape(f"agents.{name}") for name in agents)
        raise InputError(re.sub(keys, "agent", str(error))) from None  # the key that the user wrote
    return with_server_options(config, servers)


def with_server_options(config: Config, servers: Sequence[str]) -> Config:
    """The config with the running servers that these texts of `--server` name."""
    try:
        return config.with_servers(_addresses(servers, config.plain_engines)) if servers else config
    except ValueError as error:
        raise InputError(f"--server: {error}") from None


def _addresses(servers: Sequence[str], engines: Sequence[str]) -> dict[str, ServerAddress]:
    """By engine, from the texts of `--server`."""
    addresses: dict[str, ServerAddress] = {}
    for text in servers:
        name, named, address = text.rpartition("=")
        if not named and len(engines) > 1:
            raise InputError(
                f"--server {text}: the engines are {', '.join(engines)}; say whose it is, as in "
                f"--server {engines[0]}={text}, or choose one with --engine"
            )
        if (name := name.strip().lower() if named else engines[0]) not in engines:
            raise InputError(f"--server {text}: {name} has no server here; choose from {', '.join(engines)}")
        if name in addresses:
            raise InputError(f"--server: is given twice for {name}; keep one")
        addresses[name] = ServerAddress.parse(address)
    return addresses


def _with_absolute_paths(options: RawSection) -> RawSection:
    """Options' paths start at the working folder, and not at the config file's."""
    located = dict(options)
    for key in options.keys() & Config.model_fields.keys():
        located[key] = yaml_file.validate_key(Config, key, options[key], "options", Path.cwd())
    return located


def _texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _declared_agents(data: RawSection, base: Path, source: str) -> dict[str | None, RawSection]:
    """The sections under `agents` by name, or that of `agent` under None."""
    if data.get("agents") is None:
        return {None: _agent_section(data.get("agent"), base, f"{source}: agent")}
    if data.get("agent") is not None:
        raise InputError(f"{source} has both `agent` and `agents`; move the one under `agents`, with a name")
    if not isinstance(data["agents"], dict):
        raise InputError(f"{source}: agents: should hold a line for each, such as `a: {{file: a/agent.py}}`")
    sections = {
        str(name): _agent_section(value, base, f"{source}: agents.{name}")
        for name, value in data["agents"].items()
    }
    if nameless := next((name for name, section in sections.items() if "file" not in section), None):
        raise InputError(f"{source}: agents.{nameless}: needs a `file`, or one of {', '.join(BUILT_IN)}")
    return dict(sections.items())


def _agent_section(value: Any, base: Path, where: str) -> RawSection:
    section = {"file": value} if isinstance(value, str | Path) else value or {}
    if not isinstance(section, dict):
        raise InputError(f"{where}: should be a file, or hold keys such as file and config")
    if section.get("file") is None:
        return {key: value for key, value in section.items() if key != "file"}
    return {**section, "file": _agent_source(str(section["file"]), base)}


def _agent_source(text: str, base: Path, names: Sequence[str] = ()) -> str:
    if text.lower() in BUILT_IN:
        return text.lower()
    written = base / expand_home(text)
    if not (path := written.resolve()).is_file():
        choices = ", ".join([*names, *BUILT_IN])
        raise InputError(f"{path}: no such agent file; give a Python file, or one of {choices}")
    return str(written)


def _without_links(section: RawSection) -> RawSection:
    """With the file's links resolved, and with any evaluator that only such a link ties to the agent."""
    if "file" not in section or section["file"] in BUILT_IN:
        return section
    written = Path(section["file"])
    evaluator = section.get("evaluator") or evaluator_around_link(written)
    return {**section, "file": str(written.resolve()), "evaluator": evaluator}


def _chosen_agents(
    declared: Mapping[str | None, RawSection], files: Sequence[str], configs: Sequence[str]
) -> dict[str, RawSection]:
    """`--agent` picks a declared agent or names a file. One agent with several configs is an agent for each."""
    names = [name for name in declared if name]
    chosen: list[tuple[str | None, RawSection]] = [
        (text, declared[text])
        if text in names
        else (None, {**declared.get(None, {}), "file": _agent_source(text, Path.cwd(), names)})
        for text in files
    ] or list(declared.items())
    chosen = [(name, _without_links(section)) for name, section in chosen]
    if len(chosen) == 1 and len(configs) > 1:
        chosen = [(None, chosen[0][1])] * len(configs)
    if len(configs) not in (0, 1, len(chosen)):
        raise InputError(
            f"--agent-config: is given {len(configs)} times for {len(chosen)} agents; give it once, or once for each"
        )
    if configs:
        chosen = [
            (name, {"workdir": Path.cwd(), **section, "config": configs[number % len(configs)]})
            for number, (name, section) in enumerate(chosen)
        ]
    made_up = iter(agent_names([section for name, section in chosen if name is None]))
    named = [(name or next(made_up), section) for name, section in chosen]
    if len(agents := dict(named)) < len(named):
        taken = [name for name, _ in named]
        raise InputError(
            f"--agent: two arms would have the name {max(taken, key=taken.count)}; give each agent once, "
            "or name them under `agents` in the config"
        )
    return agents


def agent_names(sections: Sequence[RawSection]) -> list[str]:
    """A name for each agent: its file's, or else the last part of the files' or configs' paths that tells them
    apart.
    """
    files = [Path(section.get("file", "noisy")).with_suffix("").parts[::-1] for section in sections]
    configs = [_parts(str(section.get("config") or "default")) for section in sections]
    by_file, by_config = list(zip(*files, strict=False)), list(zip(*configs, strict=False))
    combined = [[f"{a}-{b}" for a, b in zip(by_file[0], parts, strict=True)] for parts in by_config]
    candidates = [[_tidy(part) for part in parts] for parts in (*by_file, *by_config, *combined)]
    distinct = (names for names in candidates if len({name.lower() for name in names}) == len(names))
    return next(distinct, candidates[0]) if sections else []


def _parts(config: str) -> list[str]:
    """Of the paths in a config text, last first, and without the last file's extension."""
    return re.split(r"[/+]", re.sub(r"\.[A-Za-z]\w*$", "", config).strip("/"))[::-1]


def _tidy(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", text)[-MAX_NAME:].strip("_.-")
    return name if name.lower() not in ("", "both", "controls") else f"agent-{name}".rstrip("-")
