"""A config's paired job as a Compose file: a service for each container, and one for the orchestrator."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from orchestrator.config.arms import Arm
from orchestrator.config.secrets import is_secret
from orchestrator.config.sections import Execution
from orchestrator.runtimes.compose import SLOTS
from orchestrator.runtimes.docker import SHM_SIZE
from orchestrator.runtimes.job_runner import SCRIPT
from orchestrator.runtimes.slot_spec import STANDIN_IMAGE, ContainerSpec, SlotSpec, slot_spec

STUDIES = Path("/studies")
DONE = SLOTS / "done"
# Whoever owns ./studies owns the results.
AS_OWNER = f'chroot --skip-chdir --userspec="$(stat -c %u:%g {STUDIES})" /'
HEADER = """\
# Written by `orchestrator compose`. Build the images, make a folder `studies` beside this file, then:
#     docker compose up
"""
JOBS = {  # by command: its default folder, and the header's last line
    "run": (
        "compose",
        "# The study lands in studies/$STUDY (default: compose); starting again resumes it.\n",
    ),
    "calibrate": ("calibration", "# Each start adds a night to studies/$STUDY (default: calibration).\n"),
}


def compose_file(
    arms: Sequence[Arm], execution: Execution, config_file: Path | None, inputs: Sequence[Path], command: str
) -> str:
    """`command` is `run` or `calibrate`. `inputs` are the files and folders that the config names."""
    specs = [_spec(arm, execution) for arm in arms]
    env = _checkout_variables(arms[0]) | {name: "" for arm in arms for name in _withheld(arm)}
    mounts = (*inputs, *(path for spec in specs for path in spec.agent_container.read_only))
    host = ContainerSpec(STANDIN_IMAGE, (), env=env, read_only=mounts)
    return _document(specs, ["--config", str(config_file)] if config_file else [], host, command)


def _withheld(arm: Arm) -> dict[str, str]:
    return {name: "" for name, value in arm.agent.env.items() if is_secret(name, value)}


def _spec(arm: Arm, execution: Execution) -> SlotSpec:
    spec = slot_spec(arm, execution, STUDIES)
    spec = spec.with_agent_container(
        replace(spec.agent_container, env={**spec.agent_container.env, **_withheld(arm)})
    )
    variable = re.sub(r"\W|^(?=\d)", "_", arm.slot.upper()) + "_GPU"
    return spec.on_gpu(f"${{{variable}:-0}}" if arm.renders else None)


def _checkout_variables(arm: Arm) -> dict[str, str]:
    if not (roots := arm.setup.checkouts):
        return {}
    return {
        "LEADERBOARD_ROOT": roots.leaderboard,
        "SCENARIO_RUNNER_ROOT": roots.scenario_runner,
        "CARLA_ROOT": roots.agents,
    }


def _document(
    specs: Sequence[SlotSpec], run_options: Sequence[str], inputs: ContainerSpec, command: str
) -> str:
    """`inputs` is what the orchestrator's own service needs to read the config."""
    folder, outcome = JOBS[command]
    services = {name: service for spec in specs for name, service in _spec_services(spec).items()}
    program = f'"$BOX_PYTHON" -m orchestrator {command} --runtime compose --out "{STUDIES}/$STUDY"'
    run = f"{program} {shlex.join(run_options)}".strip()
    orchestrator = _service(inputs, f"{AS_OWNER} {run}; status=$?; touch {DONE}; exit $status", study=True)
    orchestrator["environment"] |= {"STUDY": f"${{STUDY:-{folder}}}", "HOME": "/tmp", "COLUMNS": "100"}
    services["orchestrator"] = {**orchestrator, "network_mode": "none", "depends_on": list(services)}
    volumes = {"slots": {"driver_opts": {"type": "tmpfs", "device": "tmpfs"}}}
    document = yaml.safe_dump({"services": services, "volumes": volumes}, sort_keys=False, width=200)
    return HEADER + outcome + document


def _spec_services(spec: SlotSpec) -> dict[str, Any]:
    shared = {"network_mode": f"service:{spec.name}-client"}
    client = _caller_service(spec.client, spec.name, "client", "bridge" if spec.outbound else "none")
    server = _service(spec.server, _run_jobs(spec.name, "server", ""), study=False) | shared
    services = {"client": client, "server": server}
    if spec.agent:
        services["agent"] = _caller_service(spec.agent, spec.name, "agent", shared["network_mode"])
    return {f"{spec.name}-{role}": service for role, service in services.items()}


def _caller_service(container: ContainerSpec, slot: str, role: str, network: str) -> dict[str, Any]:
    service = _service(container, _run_jobs(slot, role, f"{AS_OWNER} "), study=True)
    service["environment"] = {"HOME": str(SLOTS / slot / "home"), "USER": "agent", **service["environment"]}
    return {**service, "network_mode": network, "shm_size": SHM_SIZE}


def _run_jobs(slot: str, role: str, prefix: str) -> str:
    script = SLOTS / slot / role / SCRIPT
    return f"until [ -e {DONE} ]; do [ -e {script} ] && {prefix}bash {script}; sleep 0.1; done"


def _service(container: ContainerSpec, command: str, *, study: bool) -> dict[str, Any]:
    """A value of "" in the container's environment is taken from the caller's when the services start."""
    environment = {name: _literal(value) or f"${{{name}:-}}" for name, value in container.env.items()}
    environment |= {"BOX_PYTHON": container.python} if container.python else {}
    environment |= {"NVIDIA_DRIVER_CAPABILITIES": "all"} if container.gpu else {}
    mounts = [_literal(str(path)) for path in dict.fromkeys(container.read_only)]
    service: dict[str, Any] = {
        "image": container.image,
        "entrypoint": ["bash", "-c", _literal(command)],
        "init": True,
        "security_opt": ["no-new-privileges"],
        "environment": environment,
        "volumes": [
            f"slots:{SLOTS}",
            *([f"./studies:{STUDIES}"] if study else []),
            *({"type": "bind", "source": path, "target": path, "read_only": True} for path in mounts),
        ],
        **({"user": "root"} if study else {}),
        **({"working_dir": _literal(str(container.workdir))} if container.workdir else {}),
    }
    if container.gpu:
        request = {"driver": "nvidia", "device_ids": [container.gpu], "capabilities": ["gpu"]}
        service["deploy"] = {"resources": {"reservations": {"devices": [request]}}}
    return service


def _literal(text: str) -> str:
    return text.replace("$", "$$")
