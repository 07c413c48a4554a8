"""The episode file: all that a harness is told. Paths in it are valid where the harness runs."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from routekit.episode.engine import EngineTraits
from routekit.episode.interface import AgentInterface
from routekit.files import read_versioned, write_json
from routekit.routes.route import DensePoint, Route, dense_route_from_json
from routekit.rules import Limits
from routekit.trace.model import TICK_S

FILE_NAME = "episode.json"
FORMAT = 2


@dataclass(frozen=True)
class ServerInfo:
    """How to reach the simulator on loopback, and what things are called there."""

    port: int
    traffic_manager_port: int
    private_network: bool  # false: the host's network, where the Traffic Manager must not listen
    map_name: str  # the route's town, as this engine names it
    ego_blueprint: str
    traffic_blueprints: list[str]  # equally long on every engine; similar cars share an index
    substitutions: dict[str, list[str]] = field(default_factory=dict)  # for scenarios; from the profile
    attached: bool = False  # the user started it, so other clients can reach it too


@dataclass(frozen=True)
class Agent:
    source: str  # the name of a built-in agent, or the path of a leaderboard agent file
    config: str = ""
    profile: str = "leaderboard"  # for the record; `interface` has its effects
    track: str | None = None  # None: the track that the agent declares
    bridged: bool = False  # it runs in a process of its own, and the harness loads a proxy
    interface: AgentInterface = field(default_factory=AgentInterface)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Agent:
        return cls(**{**data, "interface": AgentInterface.from_json(data.get("interface", {}))})


@dataclass(frozen=True)
class Checkouts:
    """The user's own evaluator."""

    leaderboard: str  # holds leaderboard/leaderboard_evaluator.py
    scenario_runner: str  # holds srunner/
    agents: str  # holds agents/navigation/


@dataclass(frozen=True)
class MirrorSetup:
    """In a crossed episode, a second server draws the world for the agent's cameras, lidars and radars."""

    engine: EngineTraits = field(default_factory=EngineTraits)  # the rendering engine's
    compares_frames: bool = False  # with the front camera's on the simulating server, which then draws too

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> MirrorSetup:
        return cls(**{**data, "engine": EngineTraits(**data["engine"])})


@dataclass(frozen=True)
class Setup:
    """What is the same in every episode of one arm, and all that a harness needs to check its imports."""

    agent: Agent
    checkouts: Checkouts | None
    traffic: str  # seeded, none or official
    rules: str
    limits: Limits
    rendering: bool = True  # false: the server has no renderer, so its cameras stay silent
    record: bool = False  # keep a small film of the agent's front camera
    engine: EngineTraits = field(default_factory=EngineTraits)
    linear_steering: bool = False  # undo the engine's steering curve for the agent's commands
    match_models: bool = False  # traffic and scenarios keep to models that all the study's engines have
    mirror: MirrorSetup | None = None  # only in a crossed episode; `engine` is then the simulating one's
    tick_s: float = TICK_S  # simulated seconds between two steps of the agent

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Setup:
        nested = {
            "agent": Agent.from_json(data["agent"]),
            "checkouts": data["checkouts"] and Checkouts(**data["checkouts"]),
            "limits": Limits(**data["limits"]),
            "engine": EngineTraits(**data.get("engine", {})),
            "mirror": MirrorSetup.from_json(data["mirror"]) if data.get("mirror") else None,
        }
        return cls(**{**data, **nested})


@dataclass(frozen=True)
class EpisodeFile:
    setup: Setup
    server: ServerInfo
    route: Route
    dense_route: tuple[DensePoint, ...]
    traffic_seed: int
    stop_after_s: float | None = None  # a smoke test's simulated seconds; such a drive has no Driving Score
    injection: str | None = None  # the violation that a self-test arranges
    renderer: ServerInfo | None = None  # the rendering server of a crossed episode

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, {"format": FORMAT, **asdict(self)}, indent=None)

    @classmethod
    def read(cls, folder: Path) -> EpisodeFile:
        data = read_versioned(folder / FILE_NAME, FORMAT)
        nested = {
            "setup": Setup.from_json(data["setup"]),
            "server": ServerInfo(**data["server"]),
            "renderer": ServerInfo(**data["renderer"]) if data.get("renderer") else None,
            "route": Route.from_json(data["route"]),
            "dense_route": dense_route_from_json(data["dense_route"]),
        }
        return cls(**{**data, **nested})
