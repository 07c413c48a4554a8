"""Which drives a study consists of."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # they bring NumPy, which `status` has no time for
    from orchestrator.routes.exam import Exam
    from orchestrator.sides import Side
    from routekit.route import DensePoint, Route


class Episode(NamedTuple):
    side: str
    route_id: str
    seed: int
    repeat: int = 0  # from 1: a rerun of that seed
    injection: str | None = None

    @property
    def run_name(self) -> str:
        rerun = f"-rerun-{self.repeat}" if self.repeat else ""
        return f"seed-{self.seed}{rerun}" + (f"-{self.injection}" if self.injection else "")

    @property
    def path(self) -> Path:
        return Path(self.side, f"route-{self.route_id}", self.run_name)

    @property
    def traffic_seed(self) -> int:
        """The same on every side and in every rerun, and unrelated between routes."""
        return zlib.crc32(f"{self.seed}/{self.route_id}".encode()) >> 1

    def __str__(self) -> str:
        return f"{self.side} route {self.route_id} {self.run_name.replace('-', ' ')}"


@dataclass(frozen=True)
class Task:
    """An episode with the route that its side drives."""

    episode: Episode
    route: "Route"
    dense_route: "tuple[DensePoint, ...]"
    stop_after_s: float | None = None


def paired(drives: Iterable[tuple[str, int, int]], sides: Sequence[str]) -> list[Episode]:
    """Both sides of each drive next to each other, so that they run close in time."""
    return [Episode(side, *drive) for drive in drives for side in sides]


def tasks_for(exam: "Exam", sides: Mapping[str, "Side"], episodes: Sequence[Episode]) -> list[Task]:
    plans = {(name, pair.id): pair.driven(side.engine) for name, side in sides.items() for pair in exam.pairs}
    return [Task(episode, plans[episode[:2]].route, plans[episode[:2]].dense) for episode in episodes]
