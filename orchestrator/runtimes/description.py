"""A server, its client and a bridged agent, described once. Each runtime translates this."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.config import Config
from orchestrator.engines import EngineProfile
from orchestrator.runtimes.keeper import PYTHON
from orchestrator.secrets import declaration
from orchestrator.sides import Side, agent_config_paths, agent_environment, agent_folder
from routekit.errors import InputError

STANDIN_IMAGE = "carla-orchestrator/standin"
CLIENT_PACKAGES = ("routekit", "executor_ue5", "leaderboard_ue4")


def client_image(engine: str) -> str:
    return f"carla-orchestrator/client-{engine}"


@dataclass(frozen=True)
class Box:
    """A place where jobs run: a container, or a group of processes. Mounts keep their host paths."""

    image: str
    packages: tuple[str, ...]  # ours, copied in
    python: str | None = None  # None: the box's own
    env: Mapping[str, str] = field(default_factory=dict)
    read_only: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    workdir: Path | None = None
    gpu: str | None = None  # a UUID
    gpu_request: str = "gpus"  # the form in which Docker is asked for it


@dataclass(frozen=True)
class Pair:
    """The boxes of a slot. They share one loopback, and by default have no other network."""

    engine: str
    server: Box  # a real one runs as its image's user: Unreal refuses root, and its home may be private
    client: Box  # runs as the caller, who owns the results
    launcher: tuple[str, ...]
    server_args: tuple[str, ...]
    real: bool
    outbound: bool  # the agent may reach other machines
    host_ports: bool  # a real server may listen on the host's network
    agent: Box | None = None  # behind the bridge; it runs as the caller too

    @property
    def boxes(self) -> dict[str, Box]:
        """By role, which is also the name of each one's folder."""
        return {"server": self.server, "client": self.client} | ({"agent": self.agent} if self.agent else {})

    @property
    def agent_box(self) -> Box:
        """Where the agent's code runs."""
        return self.agent or self.client

    def with_agent_box(self, box: Box) -> "Pair":
        return replace(self, agent=box) if self.agent else replace(self, client=box)

    def server_command(self, port: int, adapter: int | None = None) -> list[str]:
        ports = [f"-carla-rpc-port={port}"] if self.real else ["--port", str(port)]
        graphics = [] if adapter is None else [f"-graphicsadapter={adapter}"]
        return [*self.launcher, *ports, *graphics, *self.server_args]

    def on_gpu(self, uuid: str | None, rendering: bool) -> "Pair":
        server = replace(self.server, gpu=uuid if rendering and self.real else None)
        return replace(self, server=server).with_agent_box(replace(self.agent_box, gpu=uuid))


def describe(config: Config, side: Side, study: Path) -> Pair:
    engine = config.engines[side.engine]
    client, agent = _client_and_agent(config, side, study)
    maps = (config.map,) if config.map else ()
    server = Box(
        image=engine.server_image or (side.profile.image if config.real else STANDIN_IMAGE),
        packages=() if config.real else ("carla_standin",),
        env=engine.server_env,
        read_only=(*maps, *engine.server_mounts),
        gpu_request=config.gpu_request,
    )
    launcher = _real_launcher(config, side) if config.real else _standin_launcher(side.profile, maps)
    return Pair(
        side.engine,
        server,
        client,
        launcher,
        tuple(engine.server_args),
        config.real,
        config.agent.network,
        config.host_ports,
        agent,
    )


def _client_and_agent(config: Config, side: Side, study: Path) -> tuple[Box, Box | None]:
    """All that is the agent's goes to the client's box, unless the agent has its own."""
    engine, agent, checkouts = config.engines[side.engine], config.agent, side.setup.checkouts
    roots = (checkouts.leaderboard, checkouts.scenario_runner, checkouts.agents) if checkouts else ()
    client = Box(
        image=engine.client_image or client_image(side.engine),
        packages=CLIENT_PACKAGES,
        python=engine.python,
        read_only=tuple(map(Path, roots)),
        writable=(study,),
        gpu_request=config.gpu_request,
    )
    code = (*filter(None, [agent_folder(agent)]), *client.read_only)
    hosting = replace(
        client,
        env=agent_environment(agent) | declaration(agent.env) | _python_path(agent.python_path),
        read_only=(*code, *agent.python_path, *agent.mounts, *agent_config_paths(agent)),
        workdir=agent.workdir if code else None,
    )
    if agent.bridge is None:
        return hosting, None
    needed = "python" if config.runtime == "process" else "image"
    if not getattr(agent.bridge, needed):
        raise InputError(
            f"agent.bridge: the {config.runtime} runtime needs the agent's `{needed}`; set it there"
        )
    return client, replace(
        hosting, image=agent.bridge.image or "", python=agent.bridge.python, packages=("routekit",)
    )


def _python_path(folders: list[Path]) -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))} if folders else {}


def _standin_launcher(profile: EngineProfile, maps: tuple[Path, ...]) -> tuple[str, ...]:
    return (PYTHON, "-m", "carla_standin", "--profile", profile.version, *(f"--map={path}" for path in maps))


def _real_launcher(config: Config, side: Side) -> tuple[str, ...]:
    root = side.profile.image_root
    if config.runtime == "process":
        release = config.engines[side.engine].release
        if not release or not (release / side.profile.launcher).is_file():
            raise InputError(
                f"engines.{side.engine}.release: the process runtime needs the folder of an unpacked CARLA "
                f"{side.profile.version}, which holds {side.profile.launcher}; set it, or use `runtime: docker`"
            )
        root = release
    graphics = ("-RenderOffScreen", "-quality-level=Epic") if config.rendering else ("-nullrhi",)
    return ("bash", str(root / side.profile.launcher), *graphics, "-nosound")
