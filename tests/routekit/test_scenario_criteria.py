"""What a scenario's marks do to the score."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.errors import InputError
from routekit.rules import RULES, Limits
from routekit.scorer import rescore
from routekit.trace import Mark, ScenarioSite, Switch, read_trace
from tests.routekit.ticks import FIRST_FRAME, at, cruise, header, hit, oncoming_at, record, stand, write_trace

TWO_SCENARIOS = header()._replace(scenarios=(ScenarioSite("a", "Accident", (5.0, 0.0, 0.0)),) * 2)


def mark(tick, switch, on=True, scenario=0):
    return Mark(FIRST_FRAME + tick, switch, on, scenario)


def penalty(ticks, marks, **options):
    return record(ticks, marks=marks, **options)["scores"]["score_penalty"]


@pytest.mark.parametrize("switch", [Switch.TIMED_OUT, Switch.NOT_YIELDED])
@pytest.mark.parametrize(
    ("rules", "price"), [("leaderboard-2.0", 0.7), ("leaderboard-2.1", 0.714286), ("bench2drive", 0.7)]
)
def test_a_time_out_or_a_failure_to_yield_has_its_price_when_rescored(tmp_path, switch, rules, price):
    write_trace(tmp_path, cruise(), TWO_SCENARIOS, marks=[mark(5, Switch.RUNNING), mark(9, switch)])
    assert rescore(tmp_path, RULES[rules], Limits())["scores"]["score_penalty"] == price


@given(st.lists(st.booleans(), min_size=1), st.booleans())
def test_yielding_is_judged_by_its_last_state_whether_the_scenario_or_the_route_ends(states, scenario_ends):
    marks = [mark(10 + tick, Switch.NOT_YIELDED, on) for tick, on in enumerate(states)]
    marks += [mark(300, Switch.RUNNING, False)] * scenario_ends
    assert penalty(cruise(), marks) == (0.7 if states[-1] else 1.0)


def test_each_scenario_can_time_out_once():
    first = [mark(10, Switch.TIMED_OUT), mark(10, Switch.RUNNING, False)]
    assert penalty(cruise(), [*first, mark(90, Switch.TIMED_OUT, scenario=1)]) == 0.49


def test_the_blocked_test_waits_while_it_is_off_and_then_starts_its_clock_anew():
    marks = [mark(5, Switch.BLOCKED_TEST, False, None), mark(200, Switch.BLOCKED_TEST, True, None)]
    ticks, limits = stand(0.0, 400), Limits(blocked_s=2.01)
    assert record(ticks, limits=limits)["meta"]["duration_game"] == 2.1
    assert record(ticks, limits=limits, marks=marks)["meta"]["duration_game"] == 12.1


def test_with_the_wrong_way_test_off_the_oncoming_lane_is_free_but_the_pavement_is_not():
    off = [mark(5, Switch.WRONG_WAY_TEST, False, None)]
    oncoming = [at(step / 2 + 0.25, lane=oncoming_at(step / 2)) for step in range(100, 200)]
    overtaking = cruise(0, 50) + oncoming + cruise(100)
    a_quarter_lost = pytest.approx(0.75, abs=0.005)
    assert (penalty(overtaking, []), penalty(overtaking, off)) == (a_quarter_lost, 1.0)
    assert penalty(cruise(0, 50) + cruise(50, 100, y=4.0) + cruise(100), off) == a_quarter_lost


@pytest.mark.parametrize(("after_tick", "price"), [(19, 0.5), (20, 0.25), (59, 0.25), (60, 0.5)])
def test_a_collision_counts_twice_while_the_scenarios_own_test_runs(after_tick, price):
    marks = [mark(20, Switch.COLLISION_TEST), mark(60, Switch.COLLISION_TEST, False)]
    assert penalty(cruise(), marks, contacts=[hit(after_tick, "walker.pedestrian.0015")]) == price


def test_a_trace_whose_mark_names_no_scenario_of_its_route_is_refused(tmp_path):
    write_trace(tmp_path, cruise(0, 5), TWO_SCENARIOS, marks=[mark(1, Switch.RUNNING, scenario=2)])
    with pytest.raises(InputError, match="names a scenario that the route lacks"):
        read_trace(tmp_path)
