"""Slots' temporary folders. They are on the node's own disk, since pipes do not work across NFS."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.runtimes.slot_spec import SlotSpec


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


def private_home(container_folder: Path) -> dict[str, str]:
    """Variables that give a client a home of its own: the library caches map files there, without locks."""
    home = container_folder / "home"
    home.mkdir(exist_ok=True)
    return {"HOME": str(home), "TMPDIR": str(home)}
