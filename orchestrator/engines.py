"""Engine profiles: what differs between CARLA releases, kept as data."""

from pathlib import Path

from orchestrator import yaml_file

PROFILES = Path(__file__).parent / "data" / "engines"


class EngineProfile(yaml_file.Section):
    version: str
    image: str
    image_root: Path  # where the release lies in that image
    launcher: str
    binary: str
    official_evaluator: bool  # whether the leaderboard runs on it
    weather: bool
    reuse_server: bool  # after a clean episode
    launch_s: float
    vram_gb: float
    towns: list[str]
    town_names: dict[str, str]  # a route file's town to this engine's name for it
    ego: str
    traffic: list[str]

    def map_name(self, town: str) -> str:
        return self.town_names.get(town, town)


def load_profile(engine: str, path: Path | None = None) -> EngineProfile:
    """The profile at `path`, else the built-in one of `ue4` or `ue5`."""
    path = path or PROFILES / f"{engine}.yaml"
    return yaml_file.validate(EngineProfile, yaml_file.read_mapping(path), str(path), path.parent)
