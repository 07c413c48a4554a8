"""Where a slot's servers and clients run. A runtime only starts a job runner in each container.

Under the `process` runtime, a "container" here and in `supervision` is a plain group of processes.
"""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from orchestrator.runtimes.roles import Role

if TYPE_CHECKING:
    from orchestrator.runtimes.slot_spec import SlotSpec


class Containers(Protocol):
    """The running containers of one slot."""

    @property
    def private_network(self) -> bool: ...

    def failure(self) -> str | None:
        """Why a container has ended, if one has."""

    def pids(self, role: Role) -> set[int]:
        """The processes in that container, as the host numbers them."""

    def out_of_memory(self) -> bool:
        """Whether the runtime knows that the kernel killed something here for lack of memory."""


class Runtime(Protocol):
    def folder(self, spec: "SlotSpec") -> AbstractContextManager[Path]:
        """A private folder for the slot's pipes and logs, with room for a folder per container."""

    def open(self, spec: "SlotSpec", folder: Path) -> AbstractContextManager[Containers]:
        """Run `folder/ROLE/job_runner.sh` in each of `spec.containers`, and leave nothing behind."""

    def digests(self, spec: "SlotSpec") -> dict[str, str]:
        """The identity of each image, by `ROLE_image`. InputError if one is absent."""

    def clean(self) -> list[str]:
        """Remove what an earlier run of this study left, and name it."""


def make_runtime(name: str, label: str) -> Runtime:
    """`label` marks all that the runtime makes as one study's."""
    if name == "docker":
        from orchestrator.runtimes.docker import DockerRuntime

        return DockerRuntime(label)
    if name == "apptainer":
        from orchestrator.runtimes.apptainer import ApptainerRuntime

        return ApptainerRuntime(label)
    if name == "compose":
        from orchestrator.runtimes.compose import ComposeRuntime

        return ComposeRuntime()
    from orchestrator.runtimes.process import ProcessRuntime

    return ProcessRuntime(label)
