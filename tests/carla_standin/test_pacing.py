import pytest

from carla_standin.pacing import Pacing

LIGHTS, WEATHER, SETTINGS = "get_vehicle_light_states", "get_weather_parameters", "get_episode_settings"
CYCLE = [LIGHTS, WEATHER, "apply_batch"]


@pytest.mark.parametrize(
    ("calls", "is_held"),
    [
        (CYCLE, True),
        ([LIGHTS, "is_weather_enabled", "apply_batch"], True),
        ([*CYCLE, LIGHTS], True),
        ([*CYCLE, SETTINGS], False),
        ([*CYCLE, SETTINGS, LIGHTS], False),  # as a crossed episode's harness asks before each tick
        ([*CYCLE, SETTINGS, WEATHER], False),
    ],
)
def test_a_tick_is_held_only_during_a_cycle_of_the_traffic_manager(calls, is_held, monkeypatch):
    monkeypatch.setattr("carla_standin.pacing.LONGEST_WAIT_S", 3600)
    pacing = Pacing()
    for name in calls:
        pacing.answered(name)
    assert bool(pacing.cycle_left_s()) == is_held
