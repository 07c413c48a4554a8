"""The route sets that come with the package, and can be named in place of a route file."""

from pathlib import Path

from orchestrator.config.yaml_file import expand_home

ROUTE_SETS = Path(__file__).parents[1] / "data" / "routes"
FILE_NAME = "routes.xml"


def shipped_sets() -> list[str]:
    return sorted(folder.name for folder in ROUTE_SETS.iterdir())


def route_file(given: Path | str, base: Path = Path()) -> Path:
    """A file, a folder that holds routes.xml, or a shipped set's name. The user's own file of that name comes first."""
    path = base / expand_home(given)
    if not path.exists() and str(given).lower() in shipped_sets():
        path = ROUTE_SETS / str(given).lower()
    return path / FILE_NAME if (path / FILE_NAME).is_file() else path
