import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.scheduling.time_left import Running, ends_after_s, typical_s
from routekit.episode.heartbeat import Beat, Phase


def running(completion, simulated_s, standing_s=0.0, expected_s=None):
    """At half of real time, under a limit of 180 s for standing."""
    ends_by_s = simulated_s - standing_s + 180
    beat = Beat(1, Phase.AGENT, completion, simulated_s, ends_by_s, 2 * simulated_s)
    return Running(beat, 2 * simulated_s, standing_s, expected_s)


def test_a_moving_drive_goes_on_at_its_pace():
    assert running(0.25, 10).left_s() == running(0.25, 10, expected_s=80).left_s() == pytest.approx(60)
    assert typical_s([running(0.25, 10), running(0.0, 1)]) == pytest.approx(80)
    assert running(0.0, 1).left_s() is None


@pytest.mark.parametrize("completion", [0.0, 0.9])
def test_a_stuck_drive_lasts_until_its_limit(completion):
    assert running(completion, 70, standing_s=60, expected_s=20).left_s() == 2 * 120


def test_a_short_wait_is_not_taken_for_being_stuck():
    assert running(0.5, 25, standing_s=5, expected_s=80).left_s() < 45


def test_waiting_episodes_take_the_slots_that_are_free_first():
    assert ends_after_s([100, 5], [10] * 4, slots=2) == 100
    assert ends_after_s([5], [10] * 4, slots=2) == 25


@given(st.lists(st.floats(0, 100), min_size=1), st.integers(1, 8))
def test_the_end_lies_within_one_episode_of_an_even_split(lengths, slots):
    even_s = sum(lengths) / slots
    assert max(even_s, *lengths) - 1e-6 <= ends_after_s([], lengths, slots) <= even_s + max(lengths) + 1e-6
