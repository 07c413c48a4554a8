"""`orchestrator compose`: a config's job as a Compose file."""

from pathlib import Path

from orchestrator.config.loading import config_file_in_use, load_config
from orchestrator.config.schema import named_paths
from orchestrator.runtimes.compose_file import compose_file
from orchestrator.workflows.runner import arms_of


def compose_job(config_file: Path | None, command: str) -> str:
    """`command` is `run` or `calibrate`."""
    file = config_file_in_use(config_file)
    config = load_config(file, {"runtime": "docker"})
    inputs = [file.resolve(), *named_paths(config)] if file else []
    return compose_file(
        list(arms_of(config).values()), config.execution, file and file.resolve(), inputs, command
    )
