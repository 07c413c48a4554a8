"""The parts of the scenario player that need no checkout."""

import threading

import carla
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.engines import load_profile, shipped_versions
from routekit.routes.route import DensePoint, RoadOption
from routekit.world.scenarios.draws import model_groups
from routekit.world.scenarios.parked_cars import spaces_along
from routekit.world.scenarios.stepwise import StepwiseCall


class World:
    def get_snapshot(self):
        return "snapshot"


def test_a_call_that_waits_for_ticks_advances_one_wait_at_each_resume():
    waits, native = [], carla.World.wait_for_tick
    call = StepwiseCall(lambda: [waits.append(carla.World.wait_for_tick(World())) for _ in range(2)])
    states = []
    while not call.done:
        call.resume()
        states.append(len(waits))
    assert (states, waits, carla.World.wait_for_tick) == ([0, 1, 2], ["snapshot"] * 2, native)


def test_its_error_is_raised_in_the_caller_and_its_thread_ends():
    before = set(threading.enumerate())
    call = StepwiseCall(lambda: 1 / 0)
    (thread,) = set(threading.enumerate()) - before
    with pytest.raises(ZeroDivisionError):
        call.resume()
    thread.join()
    assert call.done


@pytest.mark.parametrize(
    ("model", "wanted", "groups"),
    [
        ("vehicle.*", {"base_type": "car", "generation": 2}, ("car", "taxi")),
        ("vehicle.*.*", {"base_type": "car", "special_type": ""}, ("car",)),
        ("vehicle.nissan.patrol_2021", {}, ("car", "taxi")),
        ("vehicle.dodge.charger_police_2020", {}, ("police",)),
        ("vehicle.*", {"special_type": "emergency"}, ("emergency",)),
        ("vehicle.*", {"base_type": "bicycle"}, ("bicycle",)),
        ("vehicle.diamondback.century", {}, ("bicycle",)),
        ("walker.*", {}, ("walker",)),
        ("walker.pedestrian.0016", {}, ()),
        ("static.prop.container", {}, ("static.prop.container",)),
        ("*constructioncone*", {}, ()),
    ],
)
def test_every_release_answers_a_scenarios_request_from_the_same_groups(model, wanted, groups):
    tables = [load_profile(version).substitutions for version in shipped_versions()]
    assert {model_groups(model, wanted, table) for table in tables} == {groups}
    assert all(len({len(table[group]) for table in tables} - {0}) == 1 for group in groups)


@given(st.lists(st.integers(-300, 300), unique=True))
def test_the_parking_spaces_are_those_left_by_removing_from_a_list_while_looping_over_it(xs):
    spaces = [{"location": (x, 0.0, 0.0)} for x in xs]
    left = list(spaces)
    for space in left:
        if abs(space["location"][0]) >= 100:
            left.remove(space)
    assert spaces_along(spaces, [DensePoint(0, 0, 0, 0, 0, 0, RoadOption.LANEFOLLOW)]) == left
