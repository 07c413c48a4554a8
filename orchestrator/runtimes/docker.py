"""A client container with no network, and the slot's other containers, which share its loopback."""

import contextlib
import getpass
import os
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, ContainerError, DockerException, ImageNotFound, NotFound
from docker.models.containers import Container
from docker.types import DeviceRequest, Mount

from orchestrator.runtimes.gpu_request import chosen_form
from orchestrator.runtimes.job_runner import SCRIPT, ContainerEnded
from orchestrator.runtimes.roles import CLIENT, SERVERS, Role
from orchestrator.runtimes.scratch import CALLER_FOLDERS, Scratch, writable_mounts
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec
from routekit.errors import InputError

STUDY_LABEL = "carla-orchestrator.study"
SHM_SIZE = "8g"  # a ceiling, not a reservation; PyTorch outgrows Docker's 64 MB
FIREWALL = "code/routekit/world/firewall.py"  # in the client's folder


def connect() -> docker.DockerClient:
    try:
        return docker.from_env(max_pool_size=64)
    except DockerException as error:
        raise InputError(
            f"Docker does not answer ({error}). Start it and join the `docker` group, or use `--runtime process`"
        ) from error


def gpu_options(gpu: str | None, form: str) -> dict[str, Any]:
    """One card by UUID, in the form that the node's container toolkit takes. Vulkan needs `graphics`."""
    if gpu is None:
        return {"environment": {"NVIDIA_VISIBLE_DEVICES": "void"}}  # CUDA images ask for every card
    environment = {"NVIDIA_DRIVER_CAPABILITIES": "all", "NVIDIA_VISIBLE_DEVICES": gpu}
    if form == "runtime":
        return {"environment": environment, "runtime": "nvidia"}
    if form == "cdi":
        request = DeviceRequest(driver="cdi", device_ids=[f"nvidia.com/gpu={gpu}"])
    else:
        request = DeviceRequest(device_ids=[gpu], capabilities=[["gpu"]])
    return {"environment": environment, "device_requests": [request]}


@dataclass(frozen=True)
class DockerContainers:
    by_role: dict[Role, Container]
    private_network: bool = True

    def failure(self) -> str | None:
        for container in self.by_role.values():
            if not _state(container).get("Running"):
                return f"the container {container.name} ended; its image needs bash and sleep"
        return None

    def pids(self, role: Role) -> set[int]:
        top: Any = self.by_role[role].top()
        return {int(row[top["Titles"].index("PID")]) for row in top["Processes"]}

    def out_of_memory(self) -> bool:
        return any(_state(container).get("OOMKilled") for container in self.by_role.values())


def _state(container: Container) -> dict[str, Any]:
    try:
        container.reload()
    except NotFound:
        return {}
    return dict(container.attrs["State"])


class DockerRuntime(Scratch):
    def __init__(self, label: str) -> None:
        super().__init__(label)
        self._docker = connect()

    def digests(self, spec: SlotSpec) -> dict[str, str]:
        return {f"{role}_image": self._digest(container.image) for role, container in spec.containers.items()}

    def _digest(self, image: str) -> str:
        try:
            return str(self._docker.images.get(image).id)
        except (ImageNotFound, APIError) as error:
            ours = image.startswith("carla-orchestrator/")
            remedy = "orchestrator images build" if ours else f"docker pull {image}"
            raise InputError(f"Docker has no image {image}; get it with `{remedy}`") from error

    @contextlib.contextmanager
    def open(self, slot: SlotSpec, folder: Path) -> Iterator[DockerContainers]:
        name = f"carla-{self.label}-{slot.name}-{uuid.uuid4().hex[:6]}"
        owner = {
            "user": f"{os.getuid()}:{os.getgid()}",
            "group_add": [str(group) for group in os.getgroups()],
        }
        network = "bridge" if slot.outbound else "none"
        containers: dict[Role, Container] = {}
        client_first: dict[Role, ContainerSpec] = {CLIENT: slot.client, **slot.containers}
        with contextlib.ExitStack() as stack:
            for role, spec in client_first.items():
                is_server = role in SERVERS
                env = {} if is_server else {"USER": _user_name(), **CALLER_FOLDERS}
                folders = {} if is_server else writable_mounts(spec, folder / role)
                user = {} if is_server and slot.real else owner
                options = {"name": f"{name}-{role}", "network_mode": network, **user}
                started = self._container(spec, folder / role, env, folders, **options)
                containers[role] = stack.enter_context(started)
                network = f"container:{containers[CLIENT].id}"
            if slot.outbound:
                self._close_ports(slot.client, folder / CLIENT, network)
            yield DockerContainers(containers)

    def _close_ports(self, client: ContainerSpec, folder: Path, network: str) -> None:
        """Run the firewall script in a container of its own, so that the agent's container cannot undo it."""
        try:
            self._docker.containers.run(
                client.image,
                entrypoint=["bash", "-c", '"${BOX_PYTHON:-python3}" -IS /firewall.py'],
                environment={"NVIDIA_VISIBLE_DEVICES": "void", **_python(client)},
                mounts=[Mount("/firewall.py", str(folder / FIREWALL), "bind", read_only=True)],
                network_mode=network,
                user="root",
                cap_add=["NET_ADMIN"],
                labels={STUDY_LABEL: self.label},
                remove=True,
            )
        except (APIError, ContainerError) as error:
            raise ContainerEnded(
                f"Docker could not close the server's ports to its bridge ({str(error)[-300:]}); "
                "allow containers the NET_ADMIN capability, or do without `agent.network`"
            ) from error

    @contextlib.contextmanager
    def _container(
        self,
        spec: ContainerSpec,
        folder: Path,
        env: dict[str, str],
        folders: dict[Path, Path],
        **options: Any,
    ) -> Iterator[Container]:
        form = chosen_form(spec.gpu_request, self._docker.info()) if spec.gpu else spec.gpu_request
        gpu = gpu_options(spec.gpu, form)
        same_path = {**dict.fromkeys(spec.read_only, True), **dict.fromkeys((*spec.writable, folder), False)}
        mounts = [Mount(str(path), str(path), "bind", read_only) for path, read_only in same_path.items()]
        mounts += [Mount(str(target), str(source), "bind") for target, source in folders.items()]
        with contextlib.ExitStack() as stack:
            try:
                container = self._docker.containers.create(
                    spec.image,
                    entrypoint=["bash"],
                    command=[str(folder / SCRIPT)],
                    environment={**gpu.pop("environment"), **env, **_python(spec), **spec.env},
                    mounts=mounts,
                    working_dir=str(spec.workdir) if spec.workdir else None,
                    labels={STUDY_LABEL: self.label},
                    auto_remove=True,  # the job runner ends when the host does, even after kill -9
                    init=True,
                    shm_size=SHM_SIZE,
                    security_opt=["no-new-privileges"],
                    **gpu,
                    **options,
                )
                stack.callback(_remove, container)
                container.start()
            except APIError as error:
                raise ContainerEnded(f"Docker could not start {spec.image}: {error.explanation}") from error
            yield container

    def clean(self) -> list[str]:
        left = self._docker.containers.list(
            True, filters={"label": f"{STUDY_LABEL}={self.label}"}, ignore_removed=True
        )
        for container in left:
            _remove(container)
        return [f"container {container.name}" for container in left] + super().clean()


def _python(spec: ContainerSpec) -> dict[str, str]:
    return {"BOX_PYTHON": spec.python} if spec.python else {}


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a user id with no account
        return "agent"


def _remove(container: Container) -> None:
    with contextlib.suppress(NotFound):
        try:
            container.remove(force=True, v=True)
        except APIError as error:
            if error.status_code != 409:  # Docker is removing it already
                raise
            container.wait(condition="removed")
