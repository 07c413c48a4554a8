"""The scenarios' behaviour trees, built and ticked as the evaluator's `RouteScenario` does."""

from __future__ import annotations

from typing import Any

import carla

from routekit.episode.file import EpisodeFile
from routekit.world.scenarios.draws import BEHAVIOURS
from routekit.world.scenarios.marks import blackboard, clear_route_test_switches
from routekit.world.scenarios.player import ScenarioPlayer, variable_of
from routekit.world.upstream import import_from_checkout

_TRIGGER_RADIUS_M = 2.0
_TIMEOUT_S = 10_000


class ScenarioTrees:
    """Building one builds the scenarios that are in range. A route without any needs no checkout."""

    def __init__(
        self,
        player: ScenarioPlayer,
        world: carla.World,
        ego: carla.Vehicle,
        plan: list[Any],
        episode: EpisodeFile,
    ) -> None:
        self._player, self._world, self._ego, self._plan = player, world, ego, plan
        self._scenarios, self._classes = episode.route.scenarios, player.classes()
        self._built: list[Any] = []
        if self._scenarios:
            self._triggerer = import_from_checkout(BEHAVIOURS).ScenarioTriggerer(
                ego, plan, [], _TRIGGER_RADIUS_M
            )
            self._configs = import_from_checkout("srunner.scenarioconfigs.scenario_configuration")
            self._ego_data = self._configs.ActorConfigurationData(ego.type_id, ego.get_transform(), "hero")
        player.start(ego, self._build)

    def trigger(self, control: carla.VehicleControl | None) -> None:
        """Call before the traffic's step. ControlLoss adds its noise to `control`."""
        self._player.step()
        if self._scenarios:
            clear_route_test_switches()
            blackboard().set("AV_control", control, overwrite=True)
            self._triggerer.tick_once()

    def step(self) -> None:
        """Call after the traffic's step."""
        for scenario in self._built:
            scenario.behavior_tree.tick_once()

    def close(self) -> None:
        for scenario in self._built:
            scenario.terminate()
            scenario.remove_all_actors()

    def _build(self, index: int) -> None:
        name, kind, trigger, parameters = self._scenarios[index]
        assert trigger
        place = carla.Location(*trigger[:3])
        config = self._configs.ScenarioConfiguration()
        config.name, config.type, config.other_parameters = name, kind, parameters
        config.trigger_points = [carla.Transform(place, carla.Rotation(yaw=trigger.yaw))]
        config.route, config.route_var_name, config.ego_vehicles = (
            self._plan,
            variable_of(index),
            [self._ego_data],
        )
        self._built.append(self._classes[kind](self._world, [self._ego], config, timeout=_TIMEOUT_S))
        self._triggerer.add_blackboard([config.route_var_name, config.trigger_points[0].location])
