"""Builds the scenarios of many episodes in one world, and drives none: `python -m executor_ue5.build_only FOLDER`.

Each subfolder holds an episode file, and gets a result file if its scenarios cannot be built. The episodes share
their server, town and set-up. `routes generate --scenarios` runs this.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import Iterator

import carla

from executor_ue5.scenarios import ScenarioTrees
from executor_ue5.world_setup import WorldSetup, set_up_world
from routekit.episode.file import EpisodeFile
from routekit.episode.result import AttemptResult
from routekit.errors import BrokenAttempt, InputError
from routekit.world.scenarios.player import ScenarioPlayer
from routekit.world.upstream import data_provider, provide_modules, world_plan

BUILD_CPU_S = 60.0  # a build takes a fraction of a second; some classes never return on a road that is a ring


def build_all(folders: list[Path]) -> None:
    first = EpisodeFile.read(folders[0])
    provide_modules(first.setup.checkouts)
    world_setup = set_up_world(first, world_plan(first.dense_route)[0][0], with_traffic_manager=True)
    for folder in folders:
        try:
            with cpu_limit(BUILD_CPU_S):
                _build(EpisodeFile.read(folder), world_setup)
        except BrokenAttempt as error:
            AttemptResult("missing", repr(error.__cause__ or error)).write(folder)
        _remove_leftovers(world_setup)


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise BrokenAttempt in the block once it has computed for that long. A busy machine does not shorten that."""

    def give_up(*_: object) -> None:
        raise BrokenAttempt(f"it was still being built after {seconds:g} s of computing")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _remove_leftovers(world_setup: WorldSetup) -> None:
    """Destroy the actors that a failed constructor left. The provider also lists some that are already destroyed."""
    pool = data_provider()._carla_actor_pool
    others = [pool.pop(actor_id) for actor_id in list(pool) if actor_id != world_setup.ego.id]
    world_setup.client.apply_batch_sync([carla.command.DestroyActor(actor.id) for actor in others])


def _build(episode: EpisodeFile, world_setup: WorldSetup) -> None:
    world, ego, plan = world_setup.world, world_setup.ego, world_plan(episode.dense_route)
    ego.set_transform(plan[0][0])
    ego.set_target_velocity(carla.Vector3D())
    world.tick()
    ScenarioTrees(ScenarioPlayer(episode, globals_are_seeded=False), world, ego, plan, episode).close()


if __name__ == "__main__":
    try:
        build_all(sorted(path for path in Path(sys.argv[1]).iterdir() if path.is_dir()))
    except InputError as refusal:
        print(refusal, file=sys.stderr, flush=True)
        os._exit(2)
    os._exit(0)  # both clients can abort or hang while the interpreter shuts down
