"""The three forms in which Docker can be asked for a GPU, and which of them this machine serves."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def served_forms(docker_info: Mapping[str, Any]) -> list[str]:
    """The forms that this machine supports, best first. `gpus` is last, as it mounts less of the graphics driver."""
    cdi_folders = map(Path, docker_info.get("CDISpecDirs") or ())  # none unless the daemon has CDI enabled
    served = {
        "runtime": "nvidia" in docker_info["Runtimes"],
        "cdi": any(any(folder.glob("*nvidia*")) for folder in cdi_folders),
        "gpus": bool(shutil.which("nvidia-container-runtime-hook")),
    }
    return [form for form, present in served.items() if present]


def chosen_form(gpu_request: str, docker_info: Mapping[str, Any]) -> str:
    return next(iter(served_forms(docker_info)), "gpus") if gpu_request == "auto" else gpu_request
