"""A config's study as a Compose file: a service for each container, and one for the orchestrator."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from orchestrator.config.arms import Arm
from orchestrator.config.secrets import is_secret
from orchestrator.config.sections import Execution
from orchestrator.runtimes.agent_home import HOME_IN_CONTAINER, HOMES
from orchestrator.runtimes.compose import SLOTS
from orchestrator.runtimes.docker import FIREWALL, SHM_SIZE, gpu_options
from orchestrator.runtimes.job_runner import SCRIPT
from orchestrator.runtimes.roles import CLIENT, SERVERS
from orchestrator.runtimes.slot_spec import STANDIN_IMAGE, ContainerSpec, SlotSpec, slot_spec

STUDIES = Path("/studies")
DONE = SLOTS / "done"
# Whoever owns ./studies owns the results.
OWNER = f'"$(stat -c %u:%g {STUDIES})"'
AS_OWNER = f"chroot --skip-chdir --userspec={OWNER} /"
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
    arms: Sequence[Arm],
    execution: Execution,
    config_file: Path | None,
    inputs: Sequence[Path],
    spellings: Sequence[Path],
    command: str,
) -> str:
    """`command` is `run` or `calibrate`, and `execution.gpu_request` is not `auto`.

    `inputs` are the files and folders that the config names, and `spellings` whatever in its text may be a path.
    The orchestrator's service reads that text again, so it gets the host's home and symbolic links.
    """
    specs = [_spec(arm, execution) for arm in arms]
    env = _checkout_variables(arms[0]) | {name: "" for arm in arms for name in _withheld(arm.agent.env)}
    mounts = (*inputs, *(path for spec in specs for path in spec.agent_container.read_only))
    written = {path.expanduser(): path.expanduser().resolve() for path in spellings}
    links = {
        path: target
        for path, target in sorted(written.items())
        if path != target and any(map(target.is_relative_to, mounts))
    }
    if any(path.parts[0].startswith("~") for path in spellings):
        env |= {"HOME": str(Path.home()), "XDG_CACHE_HOME": "/tmp"}
    host = ContainerSpec(STANDIN_IMAGE, (), env=env, read_only=mounts)
    return _document(specs, ["--config", str(config_file)] if config_file else [], host, links, command)


def _withheld(env: Mapping[str, str | None]) -> dict[str, str]:
    return {name: "" for name, value in env.items() if is_secret(name, value)}


def _spec(arm: Arm, execution: Execution) -> SlotSpec:
    spec = slot_spec(arm, execution, STUDIES)
    sections = {
        spec.agent_role: arm.agent.env,
        **{each.server_role: each.server.env for each in spec.simulators},
    }
    without_secrets = {
        role: replace(container, env={**container.env, **_withheld(sections.get(role, {}))})
        for role, container in spec.containers.items()
    }
    variable = re.sub(r"\W|^(?=\d)", "_", arm.slot.upper()) + "_GPU"
    gpu = f"${{{variable}:-0}}" if arm.renders else None
    return spec.with_containers(without_secrets).on_gpu(gpu)


def _checkout_variables(arm: Arm) -> dict[str, str]:
    if not (roots := arm.setup.checkouts):
        return {}
    return {
        "LEADERBOARD_ROOT": roots.leaderboard,
        "SCENARIO_RUNNER_ROOT": roots.scenario_runner,
        "CARLA_ROOT": roots.agents,
    }


def _document(
    specs: Sequence[SlotSpec],
    run_options: Sequence[str],
    inputs: ContainerSpec,
    links: Mapping[Path, Path],
    command: str,
) -> str:
    """`inputs` is what the orchestrator's own service needs to read the config."""
    folder, outcome = JOBS[command]
    services = {name: service for spec in specs for name, service in _spec_services(spec).items()}
    program = f'"$BOX_PYTHON" -m orchestrator {command} --runtime compose --out "{STUDIES}/$STUDY"'
    run = f"{program} {shlex.join(run_options)}".strip()
    linking = "".join(_link(path, target) for path, target in links.items())
    script = f"{linking}{AS_OWNER} {run}; status=$?; touch {DONE}; exit $status"
    orchestrator = _service(inputs, script, study=True)
    defaults = {"STUDY": f"${{STUDY:-{folder}}}", "HOME": "/tmp", "COLUMNS": "100"}
    orchestrator["environment"] = defaults | orchestrator["environment"]
    services["orchestrator"] = {**orchestrator, "network_mode": "none", "depends_on": list(services)}
    volumes = {"slots": {"driver_opts": {"type": "tmpfs", "device": "tmpfs"}}}
    document = yaml.safe_dump({"services": services, "volumes": volumes}, sort_keys=False, width=200)
    return HEADER + outcome + document


def _link(path: Path, target: Path) -> str:
    link, parent, real = (shlex.quote(str(each)) for each in (path, path.parent, target))
    return f"[ -e {link} ] || {{ mkdir -p {parent} && ln -s {real} {link}; }}; "


def _spec_services(spec: SlotSpec) -> dict[str, Any]:
    shared = f"service:{spec.name}-{CLIENT}"
    services = {
        CLIENT: _caller_service(spec.client, spec.name, CLIENT, "bridge" if spec.outbound else "none")
    }
    for role, container in spec.containers.items():
        if role in SERVERS:
            server = _service(container, _run_jobs(spec.name, role, ""), study=False)
            services[role] = server | {"network_mode": shared}
        elif role != CLIENT:
            services[role] = _caller_service(container, spec.name, role, shared)
    return {f"{spec.name}-{role}": service for role, service in services.items()}


def _caller_service(container: ContainerSpec, slot: str, role: str, network: str) -> dict[str, Any]:
    """It starts as root, prepares what needs that, and runs its jobs as the owner of the results."""
    prepare, home, volumes, rights = "", SLOTS / slot / "home", [], {}
    if container.home:  # Docker makes the folder and the mount points as root
        home, caches = HOME_IN_CONTAINER, container.home.cache_mounts
        made = {home, *(folder for cache in caches for folder in cache.parents[:-1])}
        prepare = f"chown {OWNER} {shlex.join(sorted(map(str, made)))}; "
        volumes = [f"./studies/{HOMES}-{slot}:{home}", *(_bind(caches[path], path) for path in caches)]
    if network == "bridge":
        folder, rights = SLOTS / slot / role, {"cap_add": ["NET_ADMIN"]}
        prepare += f"until [ -e {folder / SCRIPT} ]; do [ -e {DONE} ] && exit; sleep 0.1; done; "
        prepare += f'"${{BOX_PYTHON:-python3}}" -IS {folder / FIREWALL} || exit; '
    service = _service(container, prepare + _run_jobs(slot, role, f"{AS_OWNER} "), study=True)
    service["environment"] = {"HOME": str(home), "USER": "agent", **service["environment"]}
    service["volumes"] += volumes
    return {**service, **rights, "network_mode": network, "shm_size": SHM_SIZE}


def _run_jobs(slot: str, role: str, prefix: str) -> str:
    script = SLOTS / slot / role / SCRIPT
    return f"until [ -e {DONE} ]; do [ -e {script} ] && {prefix}bash {script}; sleep 0.1; done"


def _service(container: ContainerSpec, command: str, *, study: bool) -> dict[str, Any]:
    """A value of "" in the container's environment is taken from the caller's when the services start."""
    environment = {name: _literal(value) or f"${{{name}:-}}" for name, value in container.env.items()}
    environment |= {"BOX_PYTHON": container.python} if container.python else {}
    gpu = gpu_options(container.gpu, container.gpu_request) if container.gpu else {}
    environment |= gpu.get("environment", {})
    service: dict[str, Any] = {
        "image": container.image,
        "entrypoint": ["bash", "-c", _literal(command)],
        "init": True,
        "security_opt": ["no-new-privileges"],
        "environment": environment,
        "volumes": [
            f"slots:{SLOTS}",
            *([f"./studies:{STUDIES}"] if study else []),
            *(_bind(path, path) | {"read_only": True} for path in dict.fromkeys(container.read_only)),
        ],
        **({"user": "root"} if study else {}),
        **({"working_dir": _literal(str(container.workdir))} if container.workdir else {}),
    }
    if "runtime" in gpu:
        service["runtime"] = gpu["runtime"]
    for request in gpu.get("device_requests", ()):
        device = {
            "driver": request.driver or "nvidia",
            "device_ids": request.device_ids,
            "capabilities": ["gpu"],
        }
        service["deploy"] = {"resources": {"reservations": {"devices": [device]}}}
    return service


def _bind(source: Path, target: Path) -> dict[str, object]:
    return {"type": "bind", "source": _literal(str(source)), "target": _literal(str(target))}


def _literal(text: str) -> str:
    return text.replace("$", "$$")
