"""Run a fork of leaderboard 1.0 with CARLA 0.9.15's client: `python -m THIS LEADERBOARD SRUNNER AGENTS [OPTIONS]`."""

import sys
import time

from benchmarks.leaderboard_1_0.evaluator import import_evaluator, wrap
from routekit.episode.file import Checkouts


def main():
    evaluator = import_evaluator(Checkouts(*sys.argv[1:4]))
    del sys.argv[1:4]
    provider = evaluator.CarlaDataProvider
    wrap(
        provider, "request_new_actor", lambda new, _, *a, **k: new("vehicle.lincoln.mkz_2020", *a, **k), True
    )
    provider.request_new_batch_actors = staticmethod(lambda *_, **__: [])

    def setup_sensors(spawn, *arguments):
        """It makes its one tick at once after spawning them, when their streams may not be open."""
        spawn(*arguments)
        time.sleep(3)
        provider.get_world().tick()

    wrap(evaluator.AgentWrapper, "setup_sensors", setup_sensors)
    evaluator.main()


if __name__ == "__main__":
    main()
