"""The home of an agent in a container: a folder that outlasts the run, with the caller's model caches in it."""

import os
from dataclasses import dataclass
from pathlib import Path

HOMES = "agent-home"  # in the study's folder, with a folder for each slot name
HOME_IN_CONTAINER = Path("/agent-home")


@dataclass(frozen=True)
class AgentHome:
    folder: Path
    caches: dict[str, Path]  # by the place under a home where the library looks

    @property
    def cache_mounts(self) -> dict[Path, Path]:
        """By the path in the container."""
        return {HOME_IN_CONTAINER / place: cache for place, cache in self.caches.items()}

    def make(self) -> dict[Path, Path]:
        """Create the folder and its mount points, which Docker would create as root. Returns all its mounts."""
        for place in ("", *self.caches):
            (self.folder / place).mkdir(parents=True, exist_ok=True)
        return {HOME_IN_CONTAINER: self.folder, **self.cache_mounts}


def model_caches() -> dict[str, Path]:
    """The caller's model caches that exist, by their place under a home. Hugging Face's token is left out."""

    def setting(name: str, default: Path) -> Path:
        return Path(os.environ.get(name) or default).expanduser()

    home = Path.home()
    cache = setting("XDG_CACHE_HOME", home / ".cache")
    places = {
        ".cache/huggingface/hub": setting("HF_HUB_CACHE", setting("HF_HOME", cache / "huggingface") / "hub"),
        ".cache/torch": setting("TORCH_HOME", cache / "torch"),
        ".cache/clip": home / ".cache/clip",
        ".cache/modelscope/hub": home / ".cache/modelscope/hub",
        ".keras/models": setting("KERAS_HOME", home / ".keras") / "models",
    }
    return {place: folder.resolve() for place, folder in places.items() if os.path.isdir(folder)}  # noqa: PTH112 (never raises)
