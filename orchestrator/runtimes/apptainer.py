"""The process runtime, with each job runner inside an Apptainer image."""

import hashlib
import shutil
from pathlib import Path

from orchestrator.runtimes.process import ProcessRuntime, namespaces_allowed
from orchestrator.runtimes.roles import AGENT, SERVERS, Role
from orchestrator.runtimes.scratch import CALLER_FOLDERS, writable_mounts
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec
from routekit.errors import InputError

SIF_HEADER_BYTES = 4096  # they hold the image's own UUID and the time of its making
# --nv brings the host's libGLX and libEGL, which do not load under an older image's glibc. Apptainer puts its
# folder after this one, so the image's own copies win, and NVIDIA's libraries still come from the host.
IMAGE_LIBRARIES = {"LD_LIBRARY_PATH": "/usr/lib/x86_64-linux-gnu"}
# A site that binds /home would hide /home/carla, and with it the launcher.
SITE_MOUNTS = "home,bind-paths,hostfs"
SITE_MOUNT_VARIABLES = ("APPTAINER_BIND", "APPTAINER_BINDPATH", "SINGULARITY_BIND", "SINGULARITY_BINDPATH")


class ApptainerRuntime(ProcessRuntime):
    def digests(self, spec: SlotSpec) -> dict[str, str]:
        settings: dict[Role, str] = {AGENT: "agent.bridge.image"}
        for each in spec.simulators:
            settings[each.server_role] = f"engines.{each.engine.name}.server_image"
            settings[each.client_role] = f"engines.{each.engine.name}.client_image"
        images = {role: container.image for role, container in spec.containers.items()}
        for role, image in images.items():
            if not image.endswith(".sif") or not Path(image).is_file():
                raise InputError(
                    f"{settings[role]}: {image} is not an Apptainer image file. Make one with "
                    "`apptainer build NAME.sif docker-daemon://IMAGE:TAG`, and name it there"
                )
        return {f"{role}_image": _digest(Path(image)) for role, image in images.items()}

    def _runner_command(self, container: ContainerSpec, folder: Path) -> list[str]:
        if not shutil.which("apptainer"):
            raise InputError("apptainer is not on the PATH; load its module, or choose another runtime")
        is_server = folder.name in SERVERS
        mounts = {
            **{path: (path, ",ro") for path in container.read_only},
            **{path: (path, "") for path in (*container.writable, folder)},
            **{target: (source, "") for target, source in writable_mounts(container, folder).items()},
        }
        binds = [
            f"--mount=type=bind,{_field('src', source)},{_field('dst', target)}{mode}"
            for target, (source, mode) in sorted(mounts.items())
        ]
        # Apptainer takes no HOME from the environment.
        folders = [f"{name}={container.env.get(name, path)}" for name, path in CALLER_FOLDERS.items()]
        return [
            *(["env", *(f"--unset={name}" for name in SITE_MOUNT_VARIABLES)] if is_server else []),
            *("apptainer", "--silent", "exec", "--cleanenv", "--no-eval", "--pid", "--writable-tmpfs"),
            *("--no-mount", f"cwd,tmp,{SITE_MOUNTS if is_server else 'home'}"),
            *("--pwd", str(container.workdir or folder)),
            *binds,
            *(["--userns"] if namespaces_allowed() else []),  # else only a setuid installation can run
            *(["--nv"] if container.gpu else []),
            container.image,
            *("env", *folders),
            *super()._runner_command(container, folder),
        ]

    def _server_env(self, container: ContainerSpec) -> dict[str, str]:
        return _for_the_image({**(IMAGE_LIBRARIES if container.gpu else {}), **container.env})

    def _caller_env(self, container: ContainerSpec) -> dict[str, str]:
        variables = {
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
