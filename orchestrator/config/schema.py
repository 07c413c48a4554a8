"""The config file's shape. docs/reference/config.md explains each key."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from orchestrator.config.agent_section import AgentConfig, RulesName
from orchestrator.config.design import Design
from orchestrator.config.engines import DEFAULT_ENGINES, plain_town, shipped_versions
from orchestrator.config.sections import (
    CheckoutsConfig,
    EngineConfig,
    Execution,
    Harness,
    LimitsConfig,
    RouteFile,
    RouteSelection,
    SlurmConfig,
    TimeoutsConfig,
)
from orchestrator.config.server_address import ServerAddress
from orchestrator.config.yaml_file import AnyCase, ExistingPath, Section, UserPath

MAX_ARMS = 32
MAX_NAME = 40
_RESERVED_NAMES = ("both", "controls")  # a value of `engine`, and the folder of `explain`'s episodes
_KEYS_OF_A_CROSSED_ENGINE = {"world", "sensors", "routes", "harness", "weather", "linear_steering"}


def _usable_name(name: str) -> str:
    """A name becomes part of folders' and containers' names."""
    if not re.fullmatch(rf"[A-Za-z0-9][A-Za-z0-9_.-]{{0,{MAX_NAME - 1}}}", name):
        raise ValueError(
            f"a name has up to {MAX_NAME} letters, digits and `_.-`, and starts with a letter or digit"
        )
    if name.lower() in _RESERVED_NAMES:
        raise ValueError("that name is reserved; choose another")
    return name


def _engine_names(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        return value
    names = [str(name).strip().lower() for name in ([value] if isinstance(value, str) else value)]
    return [each for name in names for each in (DEFAULT_ENGINES if name == "both" else [name])]


def _blank_sections(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if len({str(name).lower() for name in value}) < len(value):
        raise ValueError("two engines have one name, as letter case does not count; rename one")
    return {name: {} if section is None else section for name, section in value.items()}


def _one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _split_at_commas(texts: list[str]) -> list[str]:
    words = [word.strip() for text in texts for word in text.split(",") if word.strip()]
    if texts and not words:
        raise ValueError("is blank; give a name, or remove it")
    return list(dict.fromkeys(words))


def _one_for_each_town(files: list[Path]) -> list[Path]:
    files = list(dict.fromkeys(files))
    for first, second in combinations(files, 2):
        if plain_town(first.stem) == plain_town(second.stem):
            raise ValueError(f"{first} and {second} are named after one town; give one")
    return files


Name = Annotated[str, AfterValidator(_usable_name)]
Words = Annotated[list[str], BeforeValidator(_one_or_several), AfterValidator(_split_at_commas)]
MapFiles = Annotated[list[ExistingPath], BeforeValidator(_one_or_several), AfterValidator(_one_for_each_town)]


class Config(Section):
    simulator: Annotated[Literal["standin", "carla"] | None, AnyCase] = None
    # The first is the baseline.
    engine: Annotated[list[str], BeforeValidator(_engine_names)] = list(DEFAULT_ENGINES)
    routes: RouteFile | None = None
    route_ids: list[str] = []
    towns: Words = []
    drop_scenarios: bool = False
    drop_kinds: Words = []
    drop_weather: bool = False
    allow_flaws: bool = False
    map: MapFiles = []
    agents: dict[Name, AgentConfig] = Field(default={"noisy": {}}, validate_default=True)  # `agent` gives one
    seeds: Annotated[int, Field(ge=1, le=1000)] = 2
    reruns: Annotated[int, Field(ge=0, le=1000)] = 1
    design: Design = Design()
    traffic: Annotated[Literal["seeded", "none", "official"] | None, AnyCase] = None  # None: by the routes
    matching_models: bool | None = None  # None: if the engines' models require it
    rules: RulesName | None = None
    limits: LimitsConfig = LimitsConfig()
    harness: Harness = None
    checkouts: CheckoutsConfig = CheckoutsConfig()
    engines: Annotated[dict[Annotated[Name, AnyCase], EngineConfig], BeforeValidator(_blank_sections)] = {}
    rendering: bool = True
    record: bool = False
    runtime: Annotated[Literal["process", "docker", "apptainer", "compose"], AnyCase] = "process"
    slurm: SlurmConfig | None = None
    host_ports: bool = False
    slots: Annotated[int, Field(ge=1, le=256)] | None = None
    spare_server: bool | Annotated[Literal["auto"], AnyCase] = "auto"
    gpus: list[str] | None = None
    gpu_request: Literal["auto", "gpus", "runtime", "cdi"] = "auto"
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    timeouts: TimeoutsConfig = TimeoutsConfig()
    reuse: Annotated[list[UserPath], BeforeValidator(_one_or_several)] = []  # they may be gone at a resume
    out: UserPath | None = None

    @property
    def known_engines(self) -> list[str]:
        """The names that `engine` may list. A shipped profile's version is an engine without being declared."""
        return list(dict.fromkeys([*DEFAULT_ENGINES, *self.engines, *shipped_versions()]))

    def engine_config(self, name: str) -> EngineConfig:
        """What only a launch would use is left out for a server that is already running."""
        engine = self.engines.get(name, EngineConfig())
        if not engine.server:
            return engine
        return engine.model_copy(update={"server_args": [], "server_env": {}, "server_mounts": []})

    @property
    def plain_engines(self) -> list[str]:
        """Those whose servers the study needs: the engines that it drives, with each crossed one's two parts."""
        sections = ((name, self.engine_config(name)) for name in self.engine)
        return list(
            dict.fromkeys(part or name for name, each in sections for part in (each.world, each.sensors))
        )

    @property
    def running_servers(self) -> dict[str, ServerAddress]:
        """By plain engine: those that the user has started."""
        texts = {name: self.engine_config(name).server for name in self.plain_engines}
        return {name: ServerAddress.parse(text) for name, text in texts.items() if text}

    def route_file(self, name: str) -> Path | None:
        """An engine's own, else its world's, else the config's."""
        engine = self.engine_config(name)
        return engine.routes or self.engine_config(engine.world or name).routes or self.routes

    @property
    def real(self) -> bool:
        """Whether the servers are CARLA's. A config that names one never falls back to the stand-in."""
        names_a_server = self._names_a_release or bool(self.running_servers)
        return self.simulator == "carla" or (self.simulator is None and names_a_server)

    @property
    def launches_real_servers(self) -> bool:
        return self.real and len(self.running_servers) < len(self.plain_engines)

    @property
    def _names_a_release(self) -> bool:
        return any(engine.release or engine.server_image for engine in self.engines.values())

    @property
    def servers_decide_simulator(self) -> bool:
        """Whether only the running servers can tell if this is for the stand-in or for CARLA."""
        return self.simulator is None and not self._names_a_release and bool(self.running_servers)

    def with_simulator(self, simulator: Literal["standin", "carla"]) -> "Config":
        """Raises ValueError if the other keys do not suit it."""
        return self.model_copy(update={"simulator": simulator})._with_suitable_servers()

    def with_servers(self, addresses: Mapping[str, ServerAddress]) -> "Config":
        """With these engines on servers that are already running. Raises ValueError likewise."""
        changed = {
            name: self.engines.get(name, EngineConfig()).model_copy(update={"server": str(address)})
            for name, address in addresses.items()
        }
        return self.model_copy(update={"engines": self.engines | changed})._with_suitable_servers()

    @property
    def execution(self) -> Execution:
        """A server that is already running takes one episode at a time, from this machine."""
        execution = Execution(
            self.runtime,
            self.slurm,
            self.host_ports,
            self.slots,
            self.spare_server,
            self.gpus,
            self.gpu_request,
            self.attempts,
            self.timeouts,
        )
        return (
            replace(execution, slurm=None, slots=1, spare_server=False) if self.running_servers else execution
        )

    @property
    def route_selection(self) -> RouteSelection:
        return RouteSelection(
            tuple(self.route_ids),
            self.drop_scenarios,
            self.drop_weather,
            tuple(self.towns),
            tuple(self.drop_kinds),
            self.allow_flaws,
        )

    def with_executor(self) -> "Config":
        """The same config with every engine driven by the executor."""
        engines = {name: each.model_copy(update={"harness": None}) for name, each in self.engines.items()}
        return self.model_copy(update={"harness": "executor", "engines": engines})

    @model_validator(mode="after")
    def _check_arms(self) -> "Config":
        for name in self.engine:
            if name not in self.known_engines:
                raise ValueError(
                    f"engine: there is no engine {name!r:.60}; choose from {', '.join(self.known_engines)}, "
                    "or describe it under `engines`"
                )
        for name, engine in self.engines.items():
            if engine.crossed:
                self._check_crossed(name, engine)
            elif not engine.profile and name not in (*DEFAULT_ENGINES, *shipped_versions()):
                raise ValueError(
                    f"engines.{name}: needs a `profile`: one of {', '.join(shipped_versions())}, or a file"
                )
        for key, names in (("engine", self.engine), ("agents", [name.lower() for name in self.agents])):
            if not names:
                raise ValueError(f"{key}: is empty; name at least one")
            if len(set(names)) < len(names):
                twice = max(names, key=names.count)
                raise ValueError(
                    f"{key}: two arms would have the name {twice}; give each once, or rename one"
                )
        if len(self.agents) * len(self.engine) > MAX_ARMS:
            raise ValueError(f"the study has over {MAX_ARMS} arms (agents times engines); split it")
        return self

    def _check_crossed(self, name: str, engine: EngineConfig) -> None:
        if name in (*DEFAULT_ENGINES, *shipped_versions()):
            raise ValueError(f"engines.{name}: that name is a release's; give the crossed engine another")
        plain = [each for each in self.known_engines if not self.engine_config(each).crossed]
        for key, part in (("world", engine.world), ("sensors", engine.sensors)):
            if part is None:
                raise ValueError(
                    f"engines.{name}: a crossed engine needs `{key}` too: one of {', '.join(plain)}"
                )
            if part not in plain:
                fault = (
                    f"{part} is crossed itself"
                    if part in self.engines
                    else f"there is no engine {part!r:.60}"
                )
                raise ValueError(f"engines.{name}.{key}: {fault}; choose from {', '.join(plain)}")
        for key in engine.model_dump(exclude_defaults=True, exclude=_KEYS_OF_A_CROSSED_ENGINE):
            parts = " or ".join(dict.fromkeys(f"`engines.{part}`" for part in (engine.world, engine.sensors)))
            raise ValueError(
                f"engines.{name}.{key}: a crossed engine has no server or client of its own; set it under {parts}"
            )

    @model_validator(mode="after")
    def _check_simulator(self) -> "Config":
        return self._with_suitable_servers()

    def _with_suitable_servers(self) -> "Config":
        if self.runtime == "compose" and self.running_servers:
            raise ValueError("Compose starts its own servers; remove `server`, or use `runtime: docker`")
        if self.servers_decide_simulator:
            return self
        if self.real and self.map:
            raise ValueError(
                "`map` gives the stand-in a road network, and a real server has its own; remove it"
            )
        if self.real and not all(map(self.route_file, self.engine)):
            raise ValueError(
                "a real server needs `routes`; give a file, or a ready-made set such as town10hd-20"
            )
        return self


def named_paths(value: Any) -> Iterator[Path]:
    """Every input file and folder that a config names."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from named_paths(item)
    elif isinstance(value, Section):
        yield from named_paths([item for key, item in value if key != "out"])
        if isinstance(value, EngineConfig) and value.profile and Path(value.profile).is_absolute():
            yield Path(value.profile)
