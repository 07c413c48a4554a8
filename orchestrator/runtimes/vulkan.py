"""How a server finds NVIDIA's Vulkan driver, and which of Vulkan's adapters is its card."""

import json
from collections import Counter
from pathlib import Path

from orchestrator.runtimes import gpus

MANIFEST_VARIABLES = ("VK_ICD_FILENAMES", "VK_DRIVER_FILES")  # the second is the newer name
HOST_MANIFESTS = [
    Path(root, "vulkan/icd.d", name)
    for root in ("/usr/share", "/etc")
    for name in ("nvidia_icd.json", "nvidia_icd.x86_64.json")  # RPM packages use the second
]


def write_manifest(folder: Path) -> Path:
    """A Vulkan ICD manifest for a container: every way of passing a GPU mounts the driver, but not all mount this.

    It names no path, since the host's is not the container's. As the only one, it also hides Mesa's devices.
    """
    driver = {"library_path": "libGLX_nvidia.so.0", "api_version": "1.3.0"}
    manifest = folder / "nvidia_icd.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    manifest.chmod(0o644)
    return manifest


class AdapterSearch:
    """Finds a card's `-graphicsadapter`. Vulkan's numbers are often nvidia-smi's, shifted by a software device."""

    def __init__(self, card: str) -> None:
        self._index = self.current = gpus.index_of(card)
        self._candidates = list(range(len(gpus.cards()) + 1))
        self._failures: Counter[int] = Counter()

    @property
    def exhausted(self) -> bool:
        """Whether a launch has failed on every adapter that could be the card."""
        return all(self._failures[adapter] for adapter in self._candidates)

    def launch_failed(self) -> None:
        """Try another adapter next. The failure may have been chance, so this one stays a candidate."""
        self._failures[self.current] += 1
        self._move_near(self.current + 1)

    def landed_on(self, card: str | None) -> None:
        """The server runs, but on another card, or on none."""
        self._candidates = [each for each in self._candidates if each != self.current] or [self._index]
        shifted = self.current + (self._index - gpus.index_of(card) if card else 1)
        if card and shifted in self._candidates:
            self.current = shifted
        else:
            self._move_near(shifted)

    def confirm(self) -> None:
        self._candidates = [self.current]

    def cannot_verify(self) -> bool:
        """Fall back to the first guess, as the driver does not show its processes.

        True if the server used that one.
        """
        trusted, self.current = self.current == self._index, self._index
        self.confirm()
        return trusted

    def _move_near(self, guess: int) -> None:
        self.current = min(self._candidates, key=lambda each: (self._failures[each], abs(each - guess)))
