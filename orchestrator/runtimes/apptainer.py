"""The process runtime, with each job runner inside an Apptainer image."""

import hashlib
import shutil
from pathlib import Path

from orchestrator.runtimes.process import ProcessRuntime, namespaces_allowed
from orchestrator.runtimes.scratch import private_home
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec
from routekit.errors import InputError

SIF_HEADER_BYTES = 4096  # they hold the image's own UUID and the time of its making
# --nv brings the driver's libraries, but older releases leave out the manifest that Vulkan finds them by.
VULKAN_MANIFESTS = [Path(root, "vulkan/icd.d/nvidia_icd.json") for root in ("/usr/share", "/etc")]


class ApptainerRuntime(ProcessRuntime):
    def digests(self, spec: SlotSpec) -> dict[str, str]:
        images = {f"{role}_image": container.image for role, container in spec.containers.items()}
        for key, image in images.items():
            if not image.endswith(".sif") or not Path(image).is_file():
                setting = "agent.bridge.image" if key == "agent_image" else f"engines.{spec.engine}.{key}"
                raise InputError(
                    f"{setting}: {image} is not an Apptainer image file. Make one with "
                    "`apptainer build NAME.sif docker-daemon://IMAGE:TAG`, and name it there"
                )
        return {key: _digest(Path(image)) for key, image in images.items()}

    def _runner_command(self, container: ContainerSpec, folder: Path) -> list[str]:
        if not shutil.which("apptainer"):
            raise InputError("apptainer is not on the PATH; load its module, or choose another runtime")
        manifests = [path for path in VULKAN_MANIFESTS if container.gpu and path.exists()]
        mounts = {
            **dict.fromkeys((*container.read_only, *manifests), ",ro"),
            **dict.fromkeys((*container.writable, folder), ""),
        }
        binds = [
            f"--mount=type=bind,{_field('src', path)},{_field('dst', path)}{mode}"
            for path, mode in sorted(mounts.items())
        ]
        home = private_home(folder)["HOME"]
        return [
            *("apptainer", "--silent", "exec", "--cleanenv", "--no-eval", "--pid", "--writable-tmpfs"),
            *("--no-mount", "cwd,tmp", "--home", home, "--pwd", str(container.workdir or folder)),
            *binds,
            *(["--userns"] if namespaces_allowed() else []),  # else only a setuid installation can run
            *(["--nv"] if container.gpu else []),
            container.image,
            *super()._runner_command(container, folder),
        ]

    def _server_env(self, container: ContainerSpec) -> dict[str, str]:
        return _for_the_image(dict(container.env))

    def _caller_env(self, container: ContainerSpec, folder: Path) -> dict[str, str]:
        variables = {
            "TMPDIR": private_home(folder)["TMPDIR"],
            **({"BOX_PYTHON": container.python} if container.python else {}),
            **({"CUDA_VISIBLE_DEVICES": container.gpu} if container.gpu else {}),
            **container.env,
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
