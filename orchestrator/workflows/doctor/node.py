"""What a config needs of this machine, checked without starting anything."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from orchestrator.config.schema import Config
from orchestrator.runtimes import gpus
from orchestrator.runtimes.gpu_request import chosen_form, served_forms
from orchestrator.runtimes.process import namespaces_allowed
from orchestrator.runtimes.vulkan import HOST_MANIFESTS
from orchestrator.supervision.diagnosis import ROOT_USER
from orchestrator.workflows.doctor.check import Check, failure
from routekit.errors import InputError

LEAST_DISK_GB = 0.5
AMPLE_DISK_GB = 5.0
TOOLKIT = "install the NVIDIA Container Toolkit"
GPU_REMEDIES = {
    "auto": f"{TOOLKIT}, run `nvidia-ctk runtime configure`, and restart Docker",
    "runtime": f"{TOOLKIT}, run `nvidia-ctk runtime configure`, and restart Docker",
    "cdi": f"{TOOLKIT}, run `nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`, and enable CDI in Docker",
    "gpus": f"{TOOLKIT}, and restart Docker",
}


def node_checks(config: Config, out: Path) -> Iterator[Check]:
    yield _disk("disk", out)
    yield _disk("scratch disk", Path(tempfile.gettempdir()))
    if config.execution.slurm:  # the rest is up to the compute nodes, where the servers are then tried
        yield _program("sbatch", "run this on a login node, or remove the `slurm` section")
        return
    renders = config.launches_real_servers and config.rendering
    if config.runtime == "docker":
        yield from _docker(config, renders)
    else:
        if config.runtime == "apptainer":
            yield _program("apptainer", "load its module, or choose another runtime")
        yield _network(config)
        if config.launches_real_servers and os.geteuid() == 0:
            yield Check("user", "note", ROOT_USER.cause, ROOT_USER.remedy)
    if renders:
        yield _gpu(config)
        yield _vulkan()


def _disk(name: str, folder: Path) -> Check:
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    free_gb = shutil.disk_usage(existing).free / 1e9
    detail = f"{free_gb:.1f} GB free in {existing}"
    if free_gb >= AMPLE_DISK_GB:
        return Check(name, "ok", detail)
    return Check(name, "note" if free_gb >= LEAST_DISK_GB else "failed", detail, "free some space there")


def _program(name: str, remedy: str) -> Check:
    path = shutil.which(name)
    return Check(name, "ok", path) if path else Check(name, "failed", "not on the PATH", remedy)


def _network(config: Config) -> Check:
    if namespaces_allowed() and not any(agent.network for agent in config.agents.values()):
        return Check("network", "ok", "each slot gets a private one")
    if config.running_servers and not config.launches_real_servers:
        return Check("network", "ok", "the host's; no server is launched on it")
    if not config.real:
        return Check("network", "ok", "the host's; the stand-in listens on loopback only")
    return Check(
        "network",
        "note" if config.host_ports else "failed",
        "CARLA would listen on every interface of this host, and it has no authentication",
        "use `runtime: docker`, or `host_ports: true` on a node that a firewall protects",
    )


def _docker(config: Config, renders: bool) -> Iterator[Check]:
    from orchestrator.runtimes.docker import connect

    try:
        info = connect().info()
    except InputError as error:
        yield failure("Docker", error, "see whether `docker info` works for this user")
        return
    yield Check("Docker", "ok", f"version {info['ServerVersion']}")
    if not renders:
        return
    if (form := chosen_form(config.gpu_request, info)) in served_forms(info):
        yield Check("GPU runtime", "ok", f"Docker can serve `gpu_request: {form}`")
    else:
        detail = f"nothing here serves `gpu_request: {config.gpu_request}`"
        yield Check("GPU runtime", "failed", detail, GPU_REMEDIES[config.gpu_request])


def _gpu(config: Config) -> Check:
    try:
        cards = gpus.allowed(config.gpus)
    except InputError as error:
        return failure("GPU", error, "correct `gpus` in the config")
    if not cards:
        remedy = (
            "check the driver and CUDA_VISIBLE_DEVICES; an agent without cameras can use `rendering: false`"
        )
        return Check("GPU", "failed", "nvidia-smi shows no card that this job may use", remedy)
    listed = (
        f"{card.index}: {card.name}, {card.free_gb:.0f} GB free, driver {card.driver}" for card in cards
    )
    return Check("GPU", "ok", "; ".join(listed))


def _vulkan() -> Check:
    """Only a hint: manifests can lie elsewhere, and the server's first picture is the proof."""
    if manifest := next((path for path in HOST_MANIFESTS if path.exists()), None):
        return Check("Vulkan", "ok", f"the driver's manifest is {manifest}")
    return Check(
        "Vulkan",
        "note",
        f"no {HOST_MANIFESTS[0].name} in the usual places, and CARLA quits silently without that driver",
        "install the driver's graphics libraries (libnvidia-gl on Ubuntu); compute-only drivers lack them",
    )
