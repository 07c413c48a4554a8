"""Writes a route set: routes.xml, mapping.json and a picture. Other files are replaced only with `--force`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.routes import mapping
from orchestrator.routes.measure import PlannedRoute
from routekit.errors import InputError
from routekit.files import write_atomically
from routekit.routes.lane_graph import LaneGraph
from routekit.routes.route import Route
from routekit.routes.route_xml import routes_xml


@dataclass(frozen=True)
class RouteSet:
    routes: Sequence[Route]
    record: dict[str, Any]  # the content of mapping.json
    drawing: tuple[Sequence[PlannedRoute], LaneGraph] | None  # None without a map, or with several
    summary: Sequence[str] = ()  # lines to print in place of the quota's table

    @property
    def xml(self) -> bytes:
        return routes_xml(self.routes).encode()

    def write(self, folder: Path, inputs: Sequence[Path], force: bool) -> list[str]:
        """Writes the files, and returns lines for the user with the routes wanted and found of each type."""
        files = {
            folder / "routes.xml": self.xml,
            folder / mapping.FILE_NAME: (json.dumps(self.record, indent=2) + "\n").encode(),
        }
        if self.drawing:
            from orchestrator.routes.picture import picture_png  # Matplotlib is slow to import

            files[folder / "routes.png"] = picture_png(*self.drawing)
        write_files(files, inputs, force)
        names = ", ".join(path.name for path in files)
        summary = self.summary or _quota_table(self.record["quota"])
        return [*summary, f"{len(self.routes)} routes in {folder}: {names}"]


def _quota_table(quota: Mapping[str, Mapping[str, int]]) -> list[str]:
    lines = [f"{'type':<12}{'wanted':>7}{'got':>7}"]
    lines += [f"{kind:<12}{row['wanted']:>7}{row['got']:>7}" for kind, row in quota.items()]
    if short := [kind for kind, row in quota.items() if row["got"] < row["wanted"]]:
        filled = sum(row["got"] - row["wanted"] for row in quota.values()) == 0
        rest = "the other types fill in, in proportion" if filled else "the set is smaller than asked"
        lines.append(f"The map has too few drivable routes of type {', '.join(short)}; {rest}.")
    return lines


def write_files(files: Mapping[Path, bytes], inputs: Sequence[Path], force: bool) -> None:
    """Write the files, after checking them all. An input is never replaced, and another file only with `force`."""
    contents = {path.expanduser(): content for path, content in files.items()}
    try:
        for path in filter(Path.exists, contents):
            if any(path.samefile(source.expanduser()) for source in inputs):
                raise InputError(f"{path} is an input, which is never overwritten; choose another place")
            if not force and path.read_bytes() != contents[path]:
                raise InputError(f"{path} exists with other content; choose another place, or add --force")
        for path, content in contents.items():
            write_atomically(path, content)
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be written ({error.strerror}); choose another place"
        ) from None
