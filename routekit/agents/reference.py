"""`reference`: a deterministic driver that has no sensors and reads the live world.

It steers linearly, and its host undoes the engine's steering curve for it.
"""

from __future__ import annotations

from typing import Any

import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent
from srunner.scenariomanager.carla_data_provider import CarlaDataProvider

from routekit.world.driving.driver import Driver


def get_entry_point() -> str:
    return "ReferenceAgent"


class ReferenceAgent(AutonomousAgent):  # type: ignore[misc]
    """Methods take and ignore the extra arguments of the evaluator's forks, so any profile will do."""

    _driver: Driver | None = None

    def set_global_plan(self, gps_plan: list[Any], world_plan: list[Any]) -> None:
        self._dense_plan = world_plan

    def setup(self, config: str, *_: Any) -> None:
        pass

    def new_driver(self) -> Driver:
        return Driver(CarlaDataProvider.get_world(), CarlaDataProvider.get_hero_actor(), self._dense_plan)

    def run_step(self, *_: Any) -> carla.VehicleControl:
        self._driver = self._driver or self.new_driver()
        return self._driver.control()

    def __call__(self, *_: Any) -> carla.VehicleControl:
        """Without the base class's line of output per tick."""
        return self.run_step({})

    def destroy(self, *_: Any) -> None:
        pass
