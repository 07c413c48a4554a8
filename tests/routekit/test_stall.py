"""The stall limit, on drives along a straight road."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routekit.episode.validity import physics_stall
from routekit.results import route_record
from routekit.rules import LEADERBOARD_2_0, Limits
from routekit.scorer import Scorer, score
from routekit.trace import Control, Mark, Pose, Switch, read_trace
from tests.routekit.ticks import (
    EGO,
    FIRST_FRAME,
    GREEN,
    RED,
    YELLOW,
    at,
    cruise,
    header,
    hit,
    judged,
    light_at,
    numbered,
    stand,
    write_trace,
)

LIMITS = Limits(stall_s=10.0)
APPROACH_TICKS = 101  # the last of them passes the route's point at 50 m
CAR = Pose(EGO._replace(id=9), 57.0, 0.0, 0.0)
WALKER = CAR._replace(body=EGO._replace(id=9, type_id="walker.pedestrian.0001"))
CONE = CAR._replace(body=EGO._replace(id=9, type_id="static.prop.constructioncone"))
SCENARIO = [Mark(FIRST_FRAME + 50, Switch.RUNNING, True)]
ENDED_SCENARIO = [*SCENARIO, Mark(FIRST_FRAME + 90, Switch.RUNNING, False)]


def approach(**changes):
    return cruise(0, 51, **changes)[:APPROACH_TICKS]


def test_a_standstill_ends_with_the_score_that_it_had_and_no_infraction():
    found = judged(approach() + stand(50.25, 400), limits=LIMITS, contacts=[hit(20)])
    record = route_record(found)
    assert (found.ticks, found.ending, found.decided) == (APPROACH_TICKS + 200, "stuck", True)
    assert (record["status"], record["num_infractions"]) == ("Failed - Stall limit", 1)
    assert (record["scores"]["score_composed"], record["meta"]["duration_game"]) == (15.0, 15.05)


def test_moving_without_progress_is_a_stall_though_it_is_never_blocked():
    rocking = approach() + [at(50.25 - step % 20 / 5, mps=4.0) for step in range(400)]
    assert judged(rocking, limits=LIMITS).ticks == APPROACH_TICKS + 200
    assert not judged(rocking, limits=Limits(blocked_s=10.0)).decided


@pytest.mark.parametrize(
    ("lights", "line_m", "others", "marks", "ends_after_s"),
    [
        pytest.param(GREEN, 55, [], [], 10, id="green"),
        pytest.param(RED, 55, [], [], 70, id="a light that never turns"),
        pytest.param(YELLOW, 55, [], [], 70, id="yellow"),
        pytest.param(RED, 80, [], [], 10, id="far from a red light"),
        pytest.param(RED, 40, [], [], 10, id="past a red light"),
        pytest.param(RED, 80, [CAR], [], 100, id="in a red light's queue"),
        pytest.param(GREEN, 80, [CAR], [], 40, id="gridlock"),
        pytest.param(GREEN, 150, [WALKER], [], 40, id="a walker"),
        pytest.param(GREEN, 150, [CONE], [], 10, id="a cone"),
        pytest.param(GREEN, 150, [CAR._replace(y=3.5)], [], 10, id="a car in the next lane"),
        pytest.param(GREEN, 150, [CAR._replace(x=44.0)], [], 10, id="a car behind"),
        pytest.param(GREEN, 150, [], SCENARIO, 40, id="a scenario"),
        pytest.param(GREEN, 150, [CAR], SCENARIO, 40, id="a scenario's obstacle"),
        pytest.param(GREEN, 150, [], ENDED_SCENARIO, 10, id="after a scenario"),
    ],
)
def test_waits_are_allowed_for_but_not_for_ever(tmp_path, lights, line_m, others, marks, ends_after_s):
    ticks = approach(lights=GREEN) + stand(50.25, 20 * ends_after_s + 20, lights=lights)
    write_trace(tmp_path, ticks, header(lights=[light_at(line_m)]), others=others, marks=marks)
    assert score(read_trace(tmp_path), LEADERBOARD_2_0, LIMITS).ticks == APPROACH_TICKS + 20 * ends_after_s


def test_every_stop_has_the_whole_allowance():
    first = approach(lights=RED) + stand(50.25, 1100, lights=RED) + stand(51.25, 1100, lights=RED)
    road = header(lights=[light_at(55)])
    found = judged(first + cruise(52, lights=GREEN), road=road, limits=LIMITS)
    assert route_record(found)["status"] == "Perfect"


@pytest.mark.parametrize(("braked", "ends_after"), [(0, 200), (180, 281)])
def test_a_car_that_the_physics_holds_is_not_ended_before_that_can_be_told(tmp_path, braked, ends_after):
    pushing = stand(50.25, 300, control=Control(1.0, 0.0, 0.0, False, False))
    ticks = approach() + stand(50.25, braked) + pushing
    ended = judged(ticks, limits=LIMITS).ticks
    assert ended == APPROACH_TICKS + ends_after
    assert "physics stall" in physics_stall(read_trace(write_trace(tmp_path, ticks[:ended])))


def test_an_official_ending_on_the_same_tick_names_the_status():
    found = judged(approach() + stand(50.25, 400), limits=Limits(blocked_s=9.98, stall_s=10.0))
    assert (found.ticks, route_record(found)["status"]) == (
        APPROACH_TICKS + 200,
        "Failed - Agent got blocked",
    )


@pytest.mark.parametrize("lights", [RED, GREEN])
def test_the_heartbeat_foretells_the_end(lights):
    road, ticks = header(lights=[light_at(55)]), approach(lights=lights) + stand(50.25, 1500, lights=lights)
    scorer = Scorer(road, LEADERBOARD_2_0, LIMITS)
    for tick in numbered(ticks[:150]):
        scorer.see(tick)
    assert scorer.progress()[2] == pytest.approx(judged(ticks, road, limits=LIMITS).duration_s)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 150)), max_size=5), st.integers(2, 7))
def test_a_drive_ends_in_its_first_long_stop_and_is_otherwise_scored_as_without_the_limit(stops, limit_s):
    ticks, x, ends_at = [], 0, None
    for metres, waited in stops:
        ticks += [at(x + step + 1.25) for step in range(metres)]
        x += metres
        if waited >= 20 * limit_s and ends_at is None:
            ends_at = len(ticks) + 20 * limit_s
        ticks += stand(x + 0.25, waited)
    ticks += cruise(x + 1, 65)
    limited = judged(ticks, header(60), limits=Limits(stall_s=limit_s))
    if ends_at is None:
        assert limited == judged(ticks, header(60))
    else:
        assert (limited.ticks, limited.ending) == (ends_at, "stuck")


def test_at_10_hz_the_limit_is_half_as_many_ticks():
    found = judged(approach() + stand(50.25, 300), header()._replace(tick_s=0.1), limits=LIMITS)
    assert found.ticks == APPROACH_TICKS + 100
