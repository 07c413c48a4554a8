"""What names an episode, and where a study keeps it."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Episode(NamedTuple):
    """One drive of a route by one arm."""

    arm: str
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
        return Path(self.arm, f"route-{self.route_id}", self.run_name)

    @property
    def traffic_seed(self) -> int:
        """The same on every arm and in every rerun, and unrelated between routes."""
        return zlib.crc32(f"{self.seed}/{self.route_id}".encode()) >> 1

    def __str__(self) -> str:
        return f"{self.arm} route {self.route_id} {self.run_name.replace('-', ' ')}"


def episodes_of(route_seeds: Iterable[tuple[str, int, int]], arms: Sequence[str]) -> list[Episode]:
    """Every arm's episode of one route and seed next to each other, so that they run close in time."""
    return [Episode(arm, *route_seed) for route_seed in route_seeds for arm in arms]
