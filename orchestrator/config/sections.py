"""The sections of the config file. Lower layers are given these, never the whole config."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo

from orchestrator.config import yaml_file
from orchestrator.config.route_sets import route_file, shipped_sets
from orchestrator.config.server_address import ServerAddress
from orchestrator.config.yaml_file import AnyCase, ExistingPath, Section, expand_home
from routekit.routes.route_xml import DEFAULT_WEATHER

Seconds = Annotated[float, Field(gt=0)]
STALL_RANGE_S = 2, 3600  # a car needs a second or two to pull away and pass the next point of its route
StallSeconds = Annotated[float, Field(ge=STALL_RANGE_S[0], le=STALL_RANGE_S[1])]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


def _locate_image(name: str, info: ValidationInfo) -> str:
    """An Apptainer image is a file; a Docker image is a name."""
    return str(yaml_file.locate(Path(name), info)) if name.endswith(".sif") else name


def _locate_program(name: str, info: ValidationInfo) -> str:
    """Not resolved: a virtual environment's interpreter is a link, and must stay one."""
    base = (info.context or {}).get("base", Path.cwd())
    return str(base / expand_home(name)) if "/" in name else name


def _locate_profile(name: str, info: ValidationInfo) -> str:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)+|ue[45]", name.lower()):
        return name.lower()
    return str(yaml_file.existing(yaml_file.locate(Path(name), info)))


def _locate_routes(given: Path, info: ValidationInfo) -> Path:
    path = route_file(given, (info.context or {}).get("base", Path.cwd())).resolve()
    if not path.exists():
        raise ValueError(
            f"{path} does not exist; correct the path, or name one of {', '.join(shipped_sets())}"
        )
    return path


def _known_weather(weather: dict[str, float]) -> dict[str, float]:
    if unknown := sorted(set(weather) - set(DEFAULT_WEATHER)):
        raise ValueError(f"has no field {unknown[0]}; the fields are {', '.join(DEFAULT_WEATHER)}")
    return weather


Harness = Annotated[Literal["leaderboard", "executor"] | None, AnyCase]
RouteFile = Annotated[Path, AfterValidator(_locate_routes)]
Image = Annotated[str, AfterValidator(_locate_image)]
Program = Annotated[str, AfterValidator(_locate_program)]
Address = Annotated[str, AfterValidator(lambda text: str(ServerAddress.parse(text)))]


class CheckoutsConfig(Section):
    leaderboard: ExistingPath | None = None
    scenario_runner: ExistingPath | None = None
    carla: ExistingPath | None = None


class EngineConfig(Section):
    profile: Annotated[str, AfterValidator(_locate_profile)] | None = None  # a shipped version, or a file
    routes: RouteFile | None = None
    harness: Harness = None  # comes before the config's own `harness`
    python: Program | None = None
    client_image: Image | None = None
    server: Address | None = None  # of one that is already running
    server_image: Image | None = None
    release: ExistingPath | None = None
    server_args: list[str] = []
    server_env: dict[Variable, str] = {}
    server_mounts: list[ExistingPath] = []
    weather: Annotated[dict[str, float], AfterValidator(_known_weather)] | None = None  # for every route
    linear_steering: bool = False  # undo the engine's steering curve for the agent's commands
    world: Annotated[str | None, AnyCase] = None  # of a crossed engine: the engine that simulates
    sensors: Annotated[str | None, AnyCase] = None  # and the one that draws what the agent sees

    @property
    def crossed(self) -> bool:
        return self.world is not None or self.sensors is not None


class LimitsConfig(Section):
    """Only the keys that are set replace the limits of the rules."""

    blocked_s: Seconds = 180.0
    max_ticks: Annotated[int, Field(gt=0)] | None = None
    min_stop_extent_m: Annotated[float, Field(ge=0)] = 0.0
    stall_s: StallSeconds | None = None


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


@dataclass(frozen=True)
class RouteSelection:
    """Which routes of the route file are driven, and what is left out of them."""

    ids: tuple[str, ...] = ()  # empty: all
    drop_scenarios: bool = False
    drop_weather: bool = False
    towns: tuple[str, ...] = ()  # empty: all
    drop_kinds: tuple[str, ...] = ()
    allow_flaws: bool = False


@dataclass(frozen=True)
class Execution:
    """Where episodes run, how many at a time, and when one is given up. None of it changes a score."""

    runtime: str
    slurm: SlurmConfig | None
    host_ports: bool
    slots: int | None
    spare_server: bool | Literal["auto"]
    gpus: list[str] | None
    gpu_request: str
    attempts: int
    timeouts: TimeoutsConfig
