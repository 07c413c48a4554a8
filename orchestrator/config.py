"""The config file's shape. docs/config.md explains each key."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from orchestrator import yaml_file
from orchestrator.design import Design
from orchestrator.yaml_file import AnyCase, ExistingPath, Section, UserPath, expand_home
from routekit.agents import BUILT_IN
from routekit.errors import InputError
from routekit.rules import RULES

DEFAULT_FILE = Path("orchestrator.yaml")
ENGINES = ("ue4", "ue5")


def _known_rules(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"should be one of {', '.join(RULES)}")
    return name


Seconds = Annotated[float, Field(gt=0)]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


def _locate_image(name: str, info: ValidationInfo) -> str:
    """An Apptainer image is a file; a Docker image is a name."""
    return str(yaml_file.locate(Path(name), info)) if name.endswith(".sif") else name


def _locate_program(name: str, info: ValidationInfo) -> str:
    """Not resolved: a virtual environment's interpreter is a link, and must stay one."""
    base = (info.context or {}).get("base", Path.cwd())
    return str(base / expand_home(name)) if "/" in name else name


Image = Annotated[str, AfterValidator(_locate_image)]
Program = Annotated[str, AfterValidator(_locate_program)]


class BridgeConfig(Section):
    """The agent's own environment, the same for both engines."""

    python: Program | None = None
    image: Image | None = None


class AgentConfig(Section):
    file: str = "noisy"  # or the name of a built-in agent
    config: str = ""
    profile: Annotated[str, AnyCase] = "leaderboard"
    track: str | None = None
    workdir: ExistingPath = Field(default=Path(), validate_default=True)
    python_path: list[ExistingPath] = []
    mounts: list[ExistingPath] = []
    env: dict[Variable, str | None] = {}  # None: a secret, taken from the caller's environment
    network: bool = False
    bridge: BridgeConfig | None = None
    vram_gb: Annotated[float, Field(ge=0)] | None = None


class CheckoutsConfig(Section):
    leaderboard: ExistingPath | None = None
    scenario_runner: ExistingPath | None = None
    carla: ExistingPath | None = None


class EngineConfig(Section):
    profile: ExistingPath | None = None
    routes: ExistingPath | None = None
    python: Program | None = None
    client_image: Image | None = None
    server_image: Image | None = None
    release: ExistingPath | None = None
    server_args: list[str] = []
    server_env: dict[Variable, str] = {}
    server_mounts: list[ExistingPath] = []


class EnginesConfig(Section):
    ue4: EngineConfig = EngineConfig()
    ue5: EngineConfig = EngineConfig()

    def __getitem__(self, engine: str) -> EngineConfig:
        return {"ue4": self.ue4, "ue5": self.ue5}[engine]


class LimitsConfig(Section):
    """Only the keys that are set replace the limits of the rules."""

    blocked_s: Seconds = 180.0
    max_ticks: Annotated[int, Field(gt=0)] | None = None
    min_stop_extent_m: Annotated[float, Field(ge=0)] = 0.0


class TimeoutsConfig(Section):
    """Wall-clock seconds without progress. None: a default that suits the simulator."""

    launch_s: Seconds | None = None
    load_s: Seconds | None = None
    tick_s: Seconds | None = None
    agent_s: Seconds = 900.0


class SlurmConfig(Section):
    jobs: Annotated[int, Field(ge=1, le=1000)] = 4
    partition: str | None = None
    account: str | None = None
    minutes: Annotated[int, Field(ge=1)] = 240
    gpus: Annotated[int, Field(ge=0)] = 1
    cpus: Annotated[int, Field(ge=1)] = 8
    memory_gb: Annotated[float, Field(gt=0)] | None = None
    exclude: list[str] = []
    options: dict[str, str] = {}  # further sbatch options, such as constraint or qos


class Config(Section):
    simulator: Annotated[Literal["standin", "carla"] | None, AnyCase] = None
    engine: Annotated[Literal["both", "ue4", "ue5"], AnyCase] = "both"
    routes: ExistingPath | None = None
    route_ids: list[str] = []
    drop_scenarios: bool = False
    drop_weather: bool = False
    map: ExistingPath | None = None
    agent: AgentConfig = Field(default={}, validate_default=True)
    seeds: Annotated[int, Field(ge=1, le=1000)] = 2
    reruns: Annotated[int, Field(ge=0, le=1000)] = 1
    design: Design = Design()
    traffic: Annotated[Literal["seeded", "none", "official"], AnyCase] = "seeded"
    rules: Annotated[str, AnyCase, AfterValidator(_known_rules)] | None = None
    limits: LimitsConfig = LimitsConfig()
    harness: Annotated[Literal["leaderboard", "executor"] | None, AnyCase] = None
    checkouts: CheckoutsConfig = CheckoutsConfig()
    engines: EnginesConfig = EnginesConfig()
    rendering: bool = True
    record: bool = False
    runtime: Annotated[Literal["process", "docker", "apptainer", "compose"], AnyCase] = "process"
    slurm: SlurmConfig | None = None
    host_ports: bool = False
    slots: Annotated[int, Field(ge=1, le=256)] | None = None
    gpus: list[str] | None = None
    gpu_request: Literal["gpus", "runtime", "cdi"] = "gpus"
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    timeouts: TimeoutsConfig = TimeoutsConfig()
    out: UserPath | None = None

    @property
    def engine_names(self) -> tuple[str, ...]:
        return ENGINES if self.engine == "both" else (self.engine,)

    @property
    def names_a_real_server(self) -> bool:
        return any(self.engines[name].release or self.engines[name].server_image for name in ENGINES)

    @property
    def real(self) -> bool:
        """Whether the servers are CARLA's. A config that names one never falls back to the stand-in."""
        return self.simulator == "carla" or (self.simulator is None and self.names_a_real_server)

    @model_validator(mode="after")
    def _check_simulator(self) -> "Config":
        if self.real and self.map:
            raise ValueError(
                "`map` gives the stand-in a road network, and a real server has its own; remove it"
            )
        if self.real and not self.routes and not all(self.engines[e].routes for e in self.engine_names):
            raise ValueError("a real server needs `routes`; configs/ has ready-made sets for Town10HD")
        return self


def config_file_in_use(named: Path | None) -> Path | None:
    return expand_home(named) if named else DEFAULT_FILE if DEFAULT_FILE.exists() else None


def named_paths(value: Any) -> Iterator[Path]:
    """Every input file and folder that a config names."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from named_paths(item)
    elif isinstance(value, Section):
        yield from named_paths([item for key, item in value if key != "out"])


def load_config(file: Path | None, flags: dict[str, Any] | None = None) -> Config:
    """The config in `file` (else ./orchestrator.yaml, if present), overridden by the flags that are set.

    Flags have the config's keys, with `agent` and `agent_config` for the agent's file and config.
    """
    file = config_file_in_use(file)
    base = file.resolve().parent if file else Path.cwd()
    data = yaml_file.read_mapping(file) if file else {}
    given = {key: value for key, value in (flags or {}).items() if value is not None and value != []}

    agent = data.get("agent") or {}
    agent = {"file": agent} if isinstance(agent, str) else agent
    if not isinstance(agent, dict):
        raise InputError(f"{file}: agent: should be a file, or hold keys such as file and config")
    if agent.get("file") is not None:
        agent["file"] = _agent_source(str(agent["file"]), base)
    source = f"{file} with the options" if file and given else str(file or "options")
    if "agent" in given:
        agent["file"] = _agent_source(given.pop("agent"), Path.cwd())
    if "agent_config" in given:
        agent = {"workdir": Path.cwd(), **agent, "config": given.pop("agent_config")}
    given = {
        key: expand_home(value).resolve() if isinstance(value, Path) else value
        for key, value in given.items()
    }
    return yaml_file.validate(Config, {**data, **given, "agent": agent}, source, base)


def _agent_source(text: str, base: Path) -> str:
    if text.lower() in BUILT_IN:
        return text.lower()
    path = (base / expand_home(text)).resolve()
    if not path.is_file():
        raise InputError(f"{path}: no such agent file; give a Python file, or one of {', '.join(BUILT_IN)}")
    return str(path)
