"""What a harness without an agent needs: an empty town with the ego in it, and a sign of life."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from executor_ue5.stage import Stage, set_stage
from routekit.attempt import AttemptResult
from routekit.client import client_version
from routekit.episode import EpisodeFile, Setup
from routekit.harness import Attempt
from routekit.heartbeat import Phase
from routekit.hosting.modules import provide_modules, world_plan


class Driverless:
    """Its results are `scored` and have no record: what they measured is in their facts."""

    def __init__(self, setup: Setup, folder: Path) -> None:
        provide_modules(None)

    def facts(self) -> dict[str, Any]:
        return {"client": client_version()}

    def drive(self, episode: EpisodeFile, attempt: Attempt) -> None:
        stage = set_stage(episode, start=world_plan(episode.dense_route)[0][0])
        attempt.finish(AttemptResult("scored", facts=self.measure(stage, episode, attempt)))
        stage.close()

    def measure(self, stage: Stage, episode: EpisodeFile, attempt: Attempt) -> dict[str, Any]:
        raise NotImplementedError


def tick(stage: Stage, attempt: Attempt) -> int:
    """Advance the world by one frame, and give its number."""
    attempt.heartbeat.ticks += 1
    attempt.heartbeat.enter(Phase.SIMULATOR)
    return int(stage.world.tick())
