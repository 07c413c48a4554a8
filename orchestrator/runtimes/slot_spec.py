"""A slot: its servers, their clients and a bridged agent, described once. Each runtime translates this."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.config.agent import agent_config_paths, agent_environment, agent_folders
from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine
from orchestrator.config.secrets import declaration, with_secrets
from orchestrator.config.sections import Execution
from orchestrator.runtimes.agent_home import HOMES, AgentHome, model_caches
from orchestrator.runtimes.job_runner import PYTHON
from orchestrator.runtimes.roles import AGENT, CLIENT, RENDER_CLIENT, RENDER_SERVER, SERVER, Role
from routekit import CLIENT_PACKAGES
from routekit.errors import InputError

STANDIN_IMAGE = "carla-orchestrator/standin"


@dataclass(frozen=True)
class ContainerSpec:
    """A place where jobs run: a container, or a group of processes. Mounts keep their host paths."""

    image: str
    packages: tuple[str, ...]  # ours, copied in
    python: str | None = None  # None: the container's own
    env: Mapping[str, str] = field(default_factory=dict)
    read_only: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    workdir: Path | None = None
    behind_workdir: Path | None = None  # a writable folder of the host's, mounted there
    gpu: str | None = None  # a UUID
    gpu_request: str = "auto"  # the form in which Docker is asked for it
    home: AgentHome | None = None  # where a user's agent runs in an image


@dataclass(frozen=True)
class SimulatorSpec:
    """A server, and the container with the client library that speaks to it."""

    engine: Engine  # a plain one
    title: str  # what messages call the server
    server_role: Role
    client_role: Role
    # A real server runs as its image's user: Unreal refuses root, and its home may be private.
    server: ContainerSpec
    client: ContainerSpec  # runs as the caller, who owns the results
    launcher: tuple[str, ...]
    renders: bool  # the server is real, and needs a GPU

    @property
    def attached(self) -> bool:
        """Whether the user has started the server. The slot then has no container for it."""
        return self.engine.server_address is not None

    @property
    def containers(self) -> dict[Role, ContainerSpec]:
        client = {self.client_role: self.client}
        return client if self.attached else {self.server_role: self.server, **client}

    def server_command(self, port: int, adapter: int | None = None) -> list[str]:
        ports = [f"-carla-rpc-port={port}"] if self.engine.real else ["--port", str(port)]
        graphics = [] if adapter is None else [f"-graphicsadapter={adapter}"]
        return [*self.launcher, *ports, *graphics, *self.engine.settings.server_args]


@dataclass(frozen=True)
class SlotSpec:
    """The containers of a slot. They share one loopback, and by default have no other network."""

    name: str  # unique in the study, and fit for folders and containers
    world: SimulatorSpec  # its client is the harness's
    sensors: SimulatorSpec | None  # a crossed engine's second server
    agent: ContainerSpec | None  # behind the bridge; it runs as the caller too
    outbound: bool  # the agent may reach other machines
    host_ports: bool  # a real server may listen on the host's network

    @property
    def real(self) -> bool:
        """Whether it launches a real server."""
        return any(each.engine.real and not each.attached for each in self.simulators)

    @property
    def client(self) -> ContainerSpec:
        return self.world.client

    @property
    def simulators(self) -> list[SimulatorSpec]:
        """In the order of `Engine.parts`."""
        return [self.world, *filter(None, [self.sensors])]

    @property
    def containers(self) -> dict[Role, ContainerSpec]:
        containers = self.world.containers | (self.sensors.containers if self.sensors else {})
        return {**containers, AGENT: self.agent} if self.agent else containers

    @property
    def agent_role(self) -> Role:
        """Where the agent's code runs."""
        return AGENT if self.agent else CLIENT

    @property
    def agent_container(self) -> ContainerSpec:
        return self.containers[self.agent_role]

    def with_containers(self, changed: Mapping[Role, ContainerSpec]) -> "SlotSpec":
        containers = {**self.containers, **changed}

        def updated(each: SimulatorSpec) -> SimulatorSpec:
            server = containers.get(each.server_role, each.server)
            return replace(each, server=server, client=containers[each.client_role])

        sensors = self.sensors and updated(self.sensors)
        return replace(self, world=updated(self.world), sensors=sensors, agent=containers.get(AGENT))

    def on_gpu(self, uuid: str | None) -> "SlotSpec":
        users = [
            *(each.server_role for each in self.simulators if each.renders and not each.attached),
            self.agent_role,
        ]
        return self.with_containers({role: replace(self.containers[role], gpu=uuid) for role in users})


def slot_spec(arm: Arm, execution: Execution, study: Path) -> SlotSpec:
    engine, sensors = arm.engine, None
    client, agent = _client_and_agent(arm, execution, study)
    world = SimulatorSpec(
        engine.world,
        f"the simulating server ({engine.world.name})" if engine.crossed else "the server",
        SERVER,
        CLIENT,
        _server(engine.world, execution),
        client,
        _launcher(engine.world, arm.world_renders, execution.runtime),
        arm.world_renders,
    )
    if engine.crossed:
        sensors = SimulatorSpec(
            engine.sensors,
            f"the rendering server ({engine.sensors.name})",
            RENDER_SERVER,
            RENDER_CLIENT,
            _server(engine.sensors, execution),
            replace(_client(engine.sensors, execution, study), packages=("routekit",)),
            _launcher(engine.sensors, arm.renders, execution.runtime),
            arm.renders,
        )
    return SlotSpec(arm.slot, world, sensors, agent, arm.agent.network, execution.host_ports)


def _server(engine: Engine, execution: Execution) -> ContainerSpec:
    settings = engine.settings
    return ContainerSpec(
        image=settings.server_image or (engine.profile.image if engine.real else STANDIN_IMAGE),
        packages=() if engine.real else ("carla_standin",),
        env=with_secrets(settings.server_env, f"engines.{engine.name}.server_env"),
        read_only=(*engine.added_maps, *settings.server_mounts),
        gpu_request=execution.gpu_request,
    )


def _client(engine: Engine, execution: Execution, study: Path) -> ContainerSpec:
    return ContainerSpec(
        image=engine.settings.client_image or engine.profile.client_image,
        packages=CLIENT_PACKAGES,
        python=engine.settings.python,
        writable=(study,),
        gpu_request=execution.gpu_request,
    )


def _client_and_agent(
    arm: Arm, execution: Execution, study: Path
) -> tuple[ContainerSpec, ContainerSpec | None]:
    """All that is the agent's goes to the client's container, unless the agent has its own."""
    agent, checkouts = arm.agent, arm.setup.checkouts
    roots = (checkouts.leaderboard, checkouts.scenario_runner, checkouts.agents) if checkouts else ()
    client = replace(_client(arm.engine.world, execution, study), read_only=tuple(map(Path, roots)))
    own_code = agent_folders(arm.setup.agent)
    code = (*own_code, *client.read_only)
    in_image = own_code and execution.runtime != "process"
    hosting = replace(
        client,
        home=AgentHome(study / HOMES / arm.slot, model_caches()) if in_image else None,
        env=agent_environment(agent) | declaration(agent.env) | _python_path(agent.python_path),
        read_only=(*code, *agent.python_path, *agent.mounts, *agent_config_paths(agent)),
        workdir=Path(arm.setup.agent.interface.workdir or agent.workdir) if code else None,
    )
    if agent.bridge is None:
        return hosting, None
    needed = "python" if execution.runtime == "process" else "image"
    if not getattr(agent.bridge, needed):
        raise InputError(
            f"agent.bridge of {arm.agent_name}: the {execution.runtime} runtime needs the agent's `{needed}`; "
            "set it there"
        )
    return client, replace(
        hosting, image=agent.bridge.image or "", python=agent.bridge.python, packages=("routekit",)
    )


def _python_path(folders: list[Path]) -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))} if folders else {}


def _launcher(engine: Engine, renders: bool, runtime: str) -> tuple[str, ...]:
    profile, root = engine.profile, engine.profile.image_root
    if engine.server_address:
        return ()
    if not engine.real:
        maps = (f"--map={path}" for path in engine.added_maps)
        return (PYTHON, "-m", "carla_standin", "--profile", profile.version, *maps)
    if runtime == "process":
        release = engine.settings.release
        if not release or not (release / profile.launcher).is_file():
            raise InputError(
                f"engines.{engine.name}.release: the process runtime needs the folder of an unpacked CARLA "
                f"{profile.version}, which holds {profile.launcher}; set it, or use `runtime: docker`"
            )
        root = release
    graphics = ("-RenderOffScreen", "-quality-level=Epic") if renders else ("-nullrhi",)
    return ("bash", str(root / profile.launcher), *graphics, "-nosound")
