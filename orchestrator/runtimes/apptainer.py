"""The process runtime, with each keeper inside an Apptainer image."""

import hashlib
import shutil
from pathlib import Path

from orchestrator.runtimes.description import Box, Pair
from orchestrator.runtimes.process import ProcessRuntime, namespaces_allowed
from orchestrator.runtimes.scratch import private_home
from routekit.errors import InputError

SIF_HEADER_BYTES = 4096  # they hold the image's own UUID and the time of its making
# --nv brings the driver's libraries, but older releases leave out the manifest that Vulkan finds them by.
VULKAN_MANIFESTS = [Path(root, "vulkan/icd.d/nvidia_icd.json") for root in ("/usr/share", "/etc")]


class ApptainerRuntime(ProcessRuntime):
    def digests(self, pair: Pair) -> dict[str, str]:
        images = {f"{role}_image": box.image for role, box in pair.boxes.items()}
        for key, image in images.items():
            if not image.endswith(".sif") or not Path(image).is_file():
                setting = "agent.bridge.image" if key == "agent_image" else f"engines.{pair.engine}.{key}"
                raise InputError(
                    f"{setting}: {image} is not an Apptainer image file. Make one with "
                    "`apptainer build NAME.sif docker-daemon://IMAGE:TAG`, and name it there"
                )
        return {key: _digest(Path(image)) for key, image in images.items()}

    def _keeper_command(self, box: Box, folder: Path) -> list[str]:
        if not shutil.which("apptainer"):
            raise InputError("apptainer is not on the PATH; load its module, or choose another runtime")
        manifests = [path for path in VULKAN_MANIFESTS if box.gpu and path.exists()]
        mounts = {
            **dict.fromkeys((*box.read_only, *manifests), ",ro"),
            **dict.fromkeys((*box.writable, folder), ""),
        }
        binds = [
            f"--mount=type=bind,{_field('src', path)},{_field('dst', path)}{mode}"
            for path, mode in sorted(mounts.items())
        ]
        home = private_home(folder)["HOME"]
        return [
            *("apptainer", "--silent", "exec", "--cleanenv", "--no-eval", "--pid", "--writable-tmpfs"),
            *("--no-mount", "cwd,tmp", "--home", home, "--pwd", str(box.workdir or folder)),
            *binds,
            *(["--userns"] if namespaces_allowed() else []),  # else only a setuid installation can run
            *(["--nv"] if box.gpu else []),
            box.image,
            *super()._keeper_command(box, folder),
        ]

    def _server_env(self, box: Box) -> dict[str, str]:
        return _for_the_image(dict(box.env))

    def _caller_env(self, box: Box, folder: Path) -> dict[str, str]:
        variables = {
            "TMPDIR": private_home(folder)["TMPDIR"],
            **({"BOX_PYTHON": box.python} if box.python else {}),
            **({"CUDA_VISIBLE_DEVICES": box.gpu} if box.gpu else {}),
            **box.env,
        }
        return _for_the_image(variables)


def _for_the_image(variables: dict[str, str]) -> dict[str, str]:
    return {f"APPTAINERENV_{name}": value for name, value in variables.items()}


def _field(key: str, path: Path) -> str:
    """`--mount` takes a line of CSV, so quotes let a path hold commas."""
    return '"' + f"{key}={path}".replace('"', '""') + '"'


def _digest(image: Path) -> str:
    with image.open("rb") as file:
        return f"sif:{hashlib.sha256(file.read(SIF_HEADER_BYTES)).hexdigest()}"
