"""The runtime inside Compose. The file starts the containers; the orchestrator, a service too, uses them.

So no service needs Docker's socket. They meet in a shared in-memory volume.
"""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from orchestrator.runtimes.roles import Role
from orchestrator.runtimes.slot_spec import SlotSpec
from routekit.errors import InputError

SLOTS = Path("/slots")


class Services:
    private_network = True

    def failure(self) -> str | None:
        return None

    def pids(self, role: Role) -> set[int]:
        return set()

    def out_of_memory(self) -> bool:
        return False


class ComposeRuntime:
    @contextlib.contextmanager
    def folder(self, spec: SlotSpec) -> Iterator[Path]:
        if not SLOTS.is_mount():
            raise InputError(
                "the compose runtime works only inside the services that `orchestrator compose` writes"
            )
        folder = SLOTS / spec.name
        (folder / "home").mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)

    def open(self, spec: SlotSpec, folder: Path) -> contextlib.nullcontext[Services]:
        return contextlib.nullcontext(Services())

    def digests(self, spec: SlotSpec) -> dict[str, str]:
        return {}

    def clean(self) -> list[str]:
        return []
