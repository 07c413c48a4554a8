"""The file that a user can attach to a bug report: what `doctor` found, with no secret and no home folder."""

import platform
import re
from pathlib import Path
from typing import Any

from orchestrator.config.schema import Config
from orchestrator.config.secrets import Secrets
from orchestrator.version import __version__
from routekit.errors import InputError
from routekit.files import write_json

FILE_NAME = "doctor.json"
FORMAT = 1
# Not the agent's config text or any variable: those are the user's own.
_SETTINGS = {"runtime", "rendering", "traffic", "harness", "gpu_request", "slots", "timeouts"}
_ENGINE_SETTINGS = {"profile", "server_image", "client_image", "server_args", "world", "sensors"}
_OTHER_HOMES = r"/home/[^/\s]+"


def write_bug_report(config: Config, found: dict[str, Any], folder: Path) -> Path:
    content = {
        "format": FORMAT,
        "carla_orchestrator": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "settings": config.model_dump(mode="json", include=_SETTINGS),
        "engines": {
            name: config.engine_config(name).model_dump(mode="json", include=_ENGINE_SETTINGS)
            for name in (*config.engine, *config.engines)
        },
        **found,
    }
    secrets = Secrets(
        *(agent.env for agent in config.agents.values()),
        *(engine.server_env for engine in config.engines.values()),
    )
    homes = [re.escape(str(home)) for home in (Path.home(), Path.home().resolve()) if home.name]
    home_pattern = re.compile("|".join([*(rf"{home}(?![\w.-])" for home in homes), _OTHER_HOMES]))

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [cleaned(item) for item in value]
        return home_pattern.sub("~", secrets.mask(value)) if isinstance(value, str) else value

    try:
        write_json(folder / FILE_NAME, cleaned(content))
    except OSError as error:
        raise InputError(
            f"{folder} cannot hold {FILE_NAME} ({error.strerror}); give another --out"
        ) from error
    return folder / FILE_NAME
