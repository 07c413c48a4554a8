"""What a harness without an agent needs: an empty town with the ego in it, and a heartbeat."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from executor_ue5.world_setup import WorldSetup, set_up_world
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.heartbeat import Phase
from routekit.episode.result import AttemptResult
from routekit.world.client import client_version
from routekit.world.upstream import provide_modules, world_plan


class DriverlessHarness:
    """Its results are `scored` and have no record: what they measured is in their facts."""

    def __init__(self, setup: Setup, folder: Path) -> None:
        provide_modules(None)

    def facts(self) -> dict[str, Any]:
        return {"client": client_version()}

    def drive(self, episode: EpisodeFile, attempt: AttemptFolder) -> None:
        world_setup = set_up_world(
            episode, start=world_plan(episode.dense_route)[0][0], with_traffic_manager=False
        )
        attempt.finish(AttemptResult("scored", facts=self.measure(world_setup, episode, attempt)))
        world_setup.close()

    def measure(
        self, world_setup: WorldSetup, episode: EpisodeFile, attempt: AttemptFolder
    ) -> dict[str, Any]:
        raise NotImplementedError


def tick(world_setup: WorldSetup, attempt: AttemptFolder) -> int:
    """Advance the world by one frame, and give its number."""
    attempt.heartbeat.ticks += 1
    attempt.heartbeat.enter(Phase.SIMULATOR)
    return int(world_setup.world.tick())
