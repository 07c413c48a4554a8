"""A slot: a server, its client and a bridged agent, described once. Each runtime translates this."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.config.agent import agent_config_paths, agent_environment, agent_folder
from orchestrator.config.arms import Arm
from orchestrator.config.engines import EngineProfile
from orchestrator.config.secrets import declaration, with_secrets
from orchestrator.config.sections import Execution
from orchestrator.runtimes.agent_home import HOMES, AgentHome, model_caches
from orchestrator.runtimes.job_runner import PYTHON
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
    gpu: str | None = None  # a UUID
    gpu_request: str = "auto"  # the form in which Docker is asked for it
    home: AgentHome | None = None  # where a user's agent runs in an image


@dataclass(frozen=True)
class SlotSpec:
    """The containers of a slot. They share one loopback, and by default have no other network."""

    name: str  # unique in the study, and fit for folders and containers
    engine: str
    # A real server runs as its image's user: Unreal refuses root, and its home may be private.
    server: ContainerSpec
    client: ContainerSpec  # runs as the caller, who owns the results
    launcher: tuple[str, ...]
    server_args: tuple[str, ...]
    real: bool
    renders: bool  # the server is real, and needs a GPU
    outbound: bool  # the agent may reach other machines
    host_ports: bool  # a real server may listen on the host's network
    agent: ContainerSpec | None = None  # behind the bridge; it runs as the caller too

    @property
    def containers(self) -> dict[str, ContainerSpec]:
        """By role, which is also the name of each one's folder."""
        return {"server": self.server, "client": self.client} | ({"agent": self.agent} if self.agent else {})

    @property
    def agent_container(self) -> ContainerSpec:
        """Where the agent's code runs."""
        return self.agent or self.client

    def with_agent_container(self, container: ContainerSpec) -> "SlotSpec":
        return replace(self, agent=container) if self.agent else replace(self, client=container)

    def server_command(self, port: int, adapter: int | None = None) -> list[str]:
        ports = [f"-carla-rpc-port={port}"] if self.real else ["--port", str(port)]
        graphics = [] if adapter is None else [f"-graphicsadapter={adapter}"]
        return [*self.launcher, *ports, *graphics, *self.server_args]

    def on_gpu(self, uuid: str | None) -> "SlotSpec":
        server = replace(self.server, gpu=uuid if self.renders else None)
        return replace(self, server=server).with_agent_container(replace(self.agent_container, gpu=uuid))


def slot_spec(arm: Arm, execution: Execution, study: Path) -> SlotSpec:
    engine, settings = arm.engine, arm.engine.settings
    client, agent = _client_and_agent(arm, execution, study)
    maps = engine.added_maps
    server = ContainerSpec(
        image=settings.server_image or (engine.profile.image if engine.real else STANDIN_IMAGE),
        packages=() if engine.real else ("carla_standin",),
        env=with_secrets(settings.server_env, f"engines.{engine.name}.server_env"),
        read_only=(*maps, *settings.server_mounts),
        gpu_request=execution.gpu_request,
    )
    launcher = (
        _real_launcher(arm, execution.runtime) if engine.real else _standin_launcher(engine.profile, maps)
    )
    return SlotSpec(
        arm.slot,
        engine.name,
        server,
        client,
        launcher,
        tuple(settings.server_args),
        engine.real,
        arm.renders,
        arm.agent.network,
        execution.host_ports,
        agent,
    )


def _client_and_agent(
    arm: Arm, execution: Execution, study: Path
) -> tuple[ContainerSpec, ContainerSpec | None]:
    """All that is the agent's goes to the client's container, unless the agent has its own."""
    engine, agent, checkouts = arm.engine.settings, arm.agent, arm.setup.checkouts
    roots = (checkouts.leaderboard, checkouts.scenario_runner, checkouts.agents) if checkouts else ()
    client = ContainerSpec(
        image=engine.client_image or arm.engine.profile.client_image,
        packages=CLIENT_PACKAGES,
        python=engine.python,
        read_only=tuple(map(Path, roots)),
        writable=(study,),
        gpu_request=execution.gpu_request,
    )
    code = (*filter(None, [agent_folder(agent)]), *client.read_only)
    in_image = agent_folder(agent) and execution.runtime != "process"
    hosting = replace(
        client,
        home=AgentHome(study / HOMES / arm.slot, model_caches()) if in_image else None,
        env=agent_environment(agent) | declaration(agent.env) | _python_path(agent.python_path),
        read_only=(*code, *agent.python_path, *agent.mounts, *agent_config_paths(agent)),
        workdir=agent.workdir if code else None,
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


def _standin_launcher(profile: EngineProfile, maps: tuple[Path, ...]) -> tuple[str, ...]:
    return (PYTHON, "-m", "carla_standin", "--profile", profile.version, *(f"--map={path}" for path in maps))


def _real_launcher(arm: Arm, runtime: str) -> tuple[str, ...]:
    root = arm.engine.profile.image_root
    if runtime == "process":
        release = arm.engine.settings.release
        if not release or not (release / arm.engine.profile.launcher).is_file():
            raise InputError(
                f"engines.{arm.engine.name}.release: the process runtime needs the folder of an unpacked CARLA "
                f"{arm.engine.profile.version}, which holds {arm.engine.profile.launcher}; "
                "set it, or use `runtime: docker`"
            )
        root = release
    graphics = ("-RenderOffScreen", "-quality-level=Epic") if arm.setup.rendering else ("-nullrhi",)
    return ("bash", str(root / arm.engine.profile.launcher), *graphics, "-nosound")
