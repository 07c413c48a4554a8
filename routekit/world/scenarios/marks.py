"""Reads from upstream's blackboard what scenarios tell the criteria, as the trace's marks."""

from __future__ import annotations

from typing import Any, Iterator

from routekit.trace import Mark, Switch
from routekit.world.upstream import data_provider, game_time, import_from_checkout

_ROUTE_TESTS = {
    "AC_SwitchWrongDirectionTest": Switch.WRONG_WAY_TEST,
    "AC_SwitchActorBlockedTest": Switch.BLOCKED_TEST,
}


def blackboard() -> Any:
    return import_from_checkout("py_trees").blackboard.Blackboard()


def route_test_marks(frame: int) -> list[Mark]:
    """The switches that scenarios have set since the criteria last cleared them."""
    board = blackboard()
    values = ((switch, board.get(key)) for key, switch in _ROUTE_TESTS.items())
    return [Mark(frame, switch, bool(value)) for switch, value in values if value is not None]


def clear_route_test_switches() -> None:
    """What upstream's criteria do once they have read them."""
    for key in _ROUTE_TESTS:
        blackboard().set(key, None, overwrite=True)


class ScenarioWatcher:
    """Follows one built scenario from its trigger to its end, as its own criteria would."""

    def __init__(self, index: int, scenario: Any) -> None:
        self._index, self._variable, self._board = index, scenario.config.route_var_name, blackboard()
        self._time_out_variable = f"ScenarioTimeout_{scenario.config.name}"
        self._tests = {type(test).__name__: test for test in scenario.get_criteria()}
        self._on: set[Switch] = set()
        self.triggered_s: float | None = None
        self.ended_s: float | None = None

    def note_trigger(self) -> None:
        """Call before each tick of the scenario, which may end on the tick that triggers it."""
        if self.triggered_s is None and self._board.get(self._variable):
            self.triggered_s = game_time().get_time()
            self._board.set(self._time_out_variable, None, overwrite=True)  # an earlier scenario may share it

    def marks(self, frame: int) -> Iterator[Mark]:
        """The switches that changed on this frame. Call after the scenario's tick."""
        if self.triggered_s is None or self.ended_s is not None:
            return
        running = bool(self._board.get(self._variable))
        was_tested = running or Switch.RUNNING in self._on
        states = [(Switch.RUNNING, True), *(self._test_states(running) if was_tested else ())]
        if not running:
            self.ended_s = game_time().get_time()
            states.append((Switch.RUNNING, False))
        for switch, on in states:
            if on != (switch in self._on):
                self._on ^= {switch}
                yield Mark(frame, switch, on, self._index)

    def _test_states(self, running: bool) -> Iterator[tuple[Switch, bool]]:
        if "CollisionTest" in self._tests:
            yield Switch.COLLISION_TEST, running
        if "ScenarioTimeoutTest" in self._tests:
            yield Switch.TIMED_OUT, bool(self._board.get(self._time_out_variable))
        if test := self._tests.get("YieldToEmergencyVehicleTest"):
            ego, vehicle = data_provider().get_location(test.actor), data_provider().get_transform(test._ev)
            if ego and vehicle:
                yield Switch.NOT_YIELDED, vehicle.get_forward_vector().dot(ego - vehicle.location) > 0
