"""`orchestrator compose`: a config's study as a Compose file."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from orchestrator.config.arms import environments_of
from orchestrator.config.loading import config_file_in_use, load_config
from orchestrator.config.schema import named_paths
from orchestrator.config.secrets import is_secret, secret_values
from orchestrator.config.yaml_file import expand_home, read_mapping
from orchestrator.routes.configured import read_engine_routes
from orchestrator.runtimes.compose_file import compose_file
from orchestrator.runtimes.docker import connect
from orchestrator.runtimes.gpu_request import chosen_form
from orchestrator.workflows.runner import arms_of
from routekit.errors import InputError

log = logging.getLogger(__name__)


def compose_job(config_file: Path | None, command: str) -> str:
    """The text of a Compose file that runs `command`, which is `run` or `calibrate`, with this config."""
    file = config_file_in_use(config_file)
    file = file and file.resolve()
    config = load_config(file, {"runtime": "docker"})
    if name := next(iter(config.running_servers), None):
        raise InputError(
            f"{file}: engines.{name}.server: Compose starts its own servers; remove the key, or use `orchestrator run`"
        )
    arms, execution = list(arms_of(config).values()), config.execution
    read_engine_routes(arms, config.route_selection)  # refuses now what the job would refuse
    if execution.gpu_request == "auto" and any(arm.renders for arm in arms):
        execution = replace(execution, gpu_request=_gpu_request_here())
    environments = environments_of(arms)
    secret_values(environments)  # refuses a name with two values
    if secrets := sorted(
        {name for env in environments for name, value in env.items() if is_secret(name, value)}
    ):
        log.warning(
            f"The file holds no secrets, so export these for `docker compose up`: {', '.join(secrets)}"
        )
    inputs = [file, *named_paths(config)] if file else []
    spellings = list(_paths_as_written(read_mapping(file), file.parent)) if file else []
    return compose_file(arms, execution, file, inputs, spellings, command)


def _gpu_request_here() -> str:
    try:
        return chosen_form("auto", connect().info())
    except InputError:  # the file is for another machine, and this is the form that CARLA documents
        return "runtime"


def _paths_as_written(value: object, base: Path) -> Iterator[Path]:
    """Each text in the config, or part of one between `+` signs, that names something which exists."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_as_written(item, base)
    elif isinstance(value, str):
        for text in {value, *value.split("+")}:
            if os.path.exists(base / expand_home(text)):  # noqa: PTH110 (never raises)
                yield Path(text) if expand_home(text) != Path(text) else base / text
