"""The episode file: all that a harness is told. Paths in it are valid where the harness runs."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from routekit.files import write_json
from routekit.limits import Limits
from routekit.route import DensePoint, Route, dense_route_from_json

FILE_NAME = "episode.json"


@dataclass(frozen=True)
class Server:
    """How to reach the simulator on loopback, and what things are called there."""

    port: int
    traffic_manager_port: int
    private_network: bool  # false: the host's network, where the Traffic Manager must not listen
    map_name: str  # the route's town, as this engine names it
    ego_blueprint: str
    traffic_blueprints: list[str]  # equally long on every engine; similar cars share an index


@dataclass(frozen=True)
class Agent:
    source: str  # the name of a built-in agent, or the path of a leaderboard agent file
    config: str = ""
    profile: str = "leaderboard"
    track: str | None = None  # None: the track that the agent declares
    bridged: bool = False  # it runs in a process of its own, and the harness loads a proxy


@dataclass(frozen=True)
class Checkouts:
    """The user's own evaluator."""

    leaderboard: str  # holds leaderboard/leaderboard_evaluator.py
    scenario_runner: str  # holds srunner/
    agents: str  # holds agents/navigation/


@dataclass(frozen=True)
class Setup:
    """What is the same in every episode of one side, and all that a harness needs to check its imports."""

    agent: Agent
    checkouts: Checkouts | None
    traffic: str  # seeded, none or official
    rules: str
    limits: Limits
    rendering: bool = True  # false: the server has no renderer, so its cameras stay silent
    record: bool = False  # keep a small film of the agent's front camera

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Setup:
        nested = {
            "agent": Agent(**data["agent"]),
            "checkouts": data["checkouts"] and Checkouts(**data["checkouts"]),
            "limits": Limits(**data["limits"]),
        }
        return cls(**{**data, **nested})


@dataclass(frozen=True)
class EpisodeFile:
    setup: Setup
    server: Server
    route: Route
    dense_route: tuple[DensePoint, ...]
    traffic_seed: int
    stop_after_s: float | None = None  # a smoke test's simulated seconds; such a drive has no Driving Score
    injection: str | None = None  # the violation that a self-test arranges

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, asdict(self), indent=None)

    @classmethod
    def read(cls, folder: Path) -> EpisodeFile:
        data = json.loads((folder / FILE_NAME).read_bytes())
        nested = {
            "setup": Setup.from_json(data["setup"]),
            "server": Server(**data["server"]),
            "route": Route.from_json(data["route"]),
            "dense_route": dense_route_from_json(data["dense_route"]),
        }
        return cls(**{**data, **nested})
