"""A config's paired job as a Compose file: a service for each box, and one for the orchestrator."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from orchestrator.config import Config, config_file_in_use, load_config, named_paths
from orchestrator.runtimes.compose import SLOTS
from orchestrator.runtimes.description import STANDIN_IMAGE, Box, Pair, describe
from orchestrator.runtimes.docker import SHM_SIZE
from orchestrator.runtimes.keeper import SCRIPT
from orchestrator.secrets import is_secret
from orchestrator.sides import Side, resolve_sides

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


def compose_file(config_file: Path | None, command: str) -> str:
    """`command` is `run` or `calibrate`."""
    file = config_file_in_use(config_file)
    config = load_config(file, {"runtime": "docker"})
    sides = list(resolve_sides(config).values())
    withheld = {name: "" for name, value in config.agent.env.items() if is_secret(name, value)}
    pairs = [_pair(config, side, withheld) for side in sides]
    named = (file.resolve(), *named_paths(config)) if file else ()
    env = _checkout_variables(sides[0]) | withheld
    inputs = Box(STANDIN_IMAGE, (), env=env, read_only=(*named, *pairs[0].agent_box.read_only))
    return _document(pairs, ["--config", str(file.resolve())] if file else [], inputs, command)


def _pair(config: Config, side: Side, withheld: dict[str, str]) -> Pair:
    pair = describe(config, side, STUDIES)
    pair = pair.with_agent_box(replace(pair.agent_box, env={**pair.agent_box.env, **withheld}))
    gpu = f"${{{side.engine.upper()}_GPU:-0}}" if config.real and config.rendering else None
    return pair.on_gpu(gpu, config.rendering)


def _checkout_variables(side: Side) -> dict[str, str]:
    if not (roots := side.setup.checkouts):
        return {}
    return {
        "LEADERBOARD_ROOT": roots.leaderboard,
        "SCENARIO_RUNNER_ROOT": roots.scenario_runner,
        "CARLA_ROOT": roots.agents,
    }


def _document(pairs: Sequence[Pair], run_options: Sequence[str], inputs: Box, command: str) -> str:
    """`inputs` is what the orchestrator's own service needs to read the config."""
    folder, outcome = JOBS[command]
    services = {name: service for pair in pairs for name, service in _pair_services(pair).items()}
    program = f'"$BOX_PYTHON" -m orchestrator {command} --runtime compose --out "{STUDIES}/$STUDY"'
    run = f"{program} {shlex.join(run_options)}".strip()
    orchestrator = _service(inputs, f"{AS_OWNER} {run}; status=$?; touch {DONE}; exit $status", study=True)
    orchestrator["environment"] |= {"STUDY": f"${{STUDY:-{folder}}}", "HOME": "/tmp", "COLUMNS": "100"}
    services["orchestrator"] = {**orchestrator, "network_mode": "none", "depends_on": list(services)}
    volumes = {"slots": {"driver_opts": {"type": "tmpfs", "device": "tmpfs"}}}
    document = yaml.safe_dump({"services": services, "volumes": volumes}, sort_keys=False, width=200)
    return HEADER + outcome + document


def _pair_services(pair: Pair) -> dict[str, Any]:
    shared = {"network_mode": f"service:{pair.engine}-client"}
    client = _caller_service(pair.client, pair.engine, "client", "bridge" if pair.outbound else "none")
    server = _service(pair.server, _keep(pair.engine, "server", ""), study=False) | shared
    services = {"client": client, "server": server}
    if pair.agent:
        services["agent"] = _caller_service(pair.agent, pair.engine, "agent", shared["network_mode"])
    return {f"{pair.engine}-{role}": service for role, service in services.items()}


def _caller_service(box: Box, engine: str, role: str, network: str) -> dict[str, Any]:
    service = _service(box, _keep(engine, role, f"{AS_OWNER} "), study=True)
    service["environment"] = {"HOME": str(SLOTS / engine / "home"), "USER": "agent", **service["environment"]}
    return {**service, "network_mode": network, "shm_size": SHM_SIZE}


def _keep(engine: str, role: str, prefix: str) -> str:
    script = SLOTS / engine / role / SCRIPT
    return f"until [ -e {DONE} ]; do [ -e {script} ] && {prefix}bash {script}; sleep 0.1; done"


def _service(box: Box, command: str, *, study: bool) -> dict[str, Any]:
    """A value of "" in the box's environment is taken from the caller's when the services start."""
    environment = {name: _literal(value) or f"${{{name}:-}}" for name, value in box.env.items()}
    environment |= {"BOX_PYTHON": box.python} if box.python else {}
    environment |= {"NVIDIA_DRIVER_CAPABILITIES": "all"} if box.gpu else {}
    mounts = [_literal(str(path)) for path in dict.fromkeys(box.read_only)]
    service: dict[str, Any] = {
        "image": box.image,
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
        **({"working_dir": _literal(str(box.workdir))} if box.workdir else {}),
    }
    if box.gpu:
        request = {"driver": "nvidia", "device_ids": [box.gpu], "capabilities": ["gpu"]}
        service["deploy"] = {"resources": {"reservations": {"devices": [request]}}}
    return service


def _literal(text: str) -> str:
    return text.replace("$", "$$")
