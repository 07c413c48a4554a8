"""Slots' temporary folders. They are on the node's own disk, since pipes do not work across NFS."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.runtimes.agent_home import HOME_IN_CONTAINER
from orchestrator.runtimes.slot_spec import ContainerSpec, SlotSpec

# Short, because programs make Unix sockets there, whose paths end at 107 bytes.
TMPDIR_IN_CONTAINER = Path("/slot-tmp")
CALLER_FOLDERS = {"HOME": str(HOME_IN_CONTAINER), "TMPDIR": str(TMPDIR_IN_CONTAINER)}


class Scratch:
    def __init__(self, label: str) -> None:
        self.label = label
        self._parent, self._prefix = Path(tempfile.gettempdir()).resolve(), f"carla-{label}-"
        self.stem = str(self._parent / self._prefix)  # how the paths of this study's folders begin

    @contextmanager
    def folder(self, spec: SlotSpec) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(
            prefix=f"{self._prefix}{spec.name}-", dir=self._parent, ignore_cleanup_errors=True
        ) as name:
            yield Path(name)

    def clean(self) -> list[str]:
        left = list(self._parent.glob(f"{self._prefix}*"))
        for folder in left:
            shutil.rmtree(folder, ignore_errors=True)
        return [f"folder {folder}" for folder in left]


def writable_mounts(container: ContainerSpec, folder: Path) -> dict[Path, Path]:
    """The host's folders behind CALLER_FOLDERS and the working folder, by their paths in the container."""
    for name in ("home", "tmp"):
        (folder / name).mkdir(exist_ok=True)
    home = container.home.make() if container.home else {HOME_IN_CONTAINER: folder / "home"}
    work = (
        {container.workdir: container.behind_workdir}
        if container.workdir and container.behind_workdir
        else {}
    )
    return {**home, **work, TMPDIR_IN_CONTAINER: folder / "tmp"}
