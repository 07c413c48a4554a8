import pytest
from hypothesis import given
from hypothesis import strategies as st

from routekit.events import Event, Kind
from routekit.rules import RULES, Limits
from routekit.trace import Cause
from tests.routekit.ticks import (
    GREEN,
    RED,
    WEST,
    YELLOW,
    ZERO,
    at,
    cruise,
    driving_score,
    header,
    hit,
    judged,
    lane_at,
    light_at,
    oncoming_at,
    record,
    sign_at,
    stand,
)


def test_a_clean_drive_is_perfect_and_ends_one_tick_after_it_arrives():
    verdict = judged(cruise())
    assert verdict.ticks == 400  # tick 398 is the first past 99%, at x = 199.25
    assert record(cruise())["status"] == "Perfect"
    assert record(cruise())["scores"] == {"score_route": 100, "score_penalty": 1.0, "score_composed": 100.0}


def test_driving_in_circles_earns_only_the_ground_gained():
    assert driving_score((cruise(0, 10) + cruise(0, 10)[::-1]) * 20) == 4.5


def test_passing_the_end_12_m_to_the_side_does_not_end_the_route():
    assert not judged(cruise(y=12.0, lane_gap_m=0.0)).decided


@pytest.mark.parametrize(
    ("type_id", "expected"),
    [
        ("vehicle.mini.cooper", 60.0),
        ("walker.pedestrian.0001", 50.0),
        ("static.pole", 65.0),
        ("traffic.traffic_light", 65.0),
        ("static.sidewalk", 100.0),
    ],
)
def test_one_collision_costs_its_factor(type_id, expected):
    assert driving_score(cruise(), contacts=[hit(50, type_id)]) == expected


@pytest.mark.parametrize(
    ("rules", "expected"), [("leaderboard-2.0", 23.4), ("leaderboard-2.1", 33.333333), ("bench2drive", 23.4)]
)
def test_two_cars_and_a_wall_under_each_rule_set(rules, expected):
    contacts = [hit(50), hit(100, id=10), hit(150, "static.wall", 0)]
    assert driving_score(cruise(), contacts=contacts, rules=rules) == expected


def test_contact_with_one_car_counts_again_only_after_five_seconds():
    assert driving_score(cruise(), contacts=[hit(tick) for tick in range(50, 150)]) == 60.0
    assert driving_score(cruise(), contacts=[hit(tick) for tick in range(50, 151)]) == 36.0


def test_a_kerb_hides_a_collision_within_five_metres():
    kerb = hit(50, "static.sidewalk", 0)
    assert driving_score(cruise(), contacts=[kerb, hit(60)]) == 100.0
    assert driving_score(cruise(), contacts=[kerb, hit(61)]) == 60.0


def test_being_hit_while_standing_is_free_but_a_crash_that_stops_the_ego_is_not():
    ticks = cruise(0, 50) + stand(49.75, 20) + cruise(50)
    assert driving_score(ticks, contacts=[hit(110)]) == 100.0
    assert driving_score(ticks, contacts=[hit(99)]) == 60.0


def test_a_collision_is_reported_in_the_leaderboards_words_with_its_moment():
    (event,) = judged(cruise(), contacts=[hit(50)]).events
    assert event.message == (
        "Agent collided against object with type=vehicle.mini.cooper and id=9 at (x=25.25, y=0.0, z=0.0)"
    )
    assert (event.tick, round(event.time_s, 2), event.location) == (50, 2.55, (25.25, 0.0, 0.0))


def test_a_red_light_is_0_7_and_counted_once():
    scored = record(cruise(lights=RED), road=header(lights=[light_at(50.0)]))
    assert scored["scores"]["score_penalty"] == 0.7
    assert scored["infractions"]["red_light"] == ["Agent ran a red light 50 at (x=50.0, y=5.0, z=0.0)"]


@pytest.mark.parametrize(("red_from_m", "expected"), [(53, 70.0), (54, 100.0)])
def test_entering_on_yellow_is_penalised_if_red_comes_before_the_tail_is_through(red_from_m, expected):
    ticks = cruise(0, red_from_m, lights=YELLOW) + cruise(red_from_m, lights=RED)
    assert driving_score(ticks, road=header(lights=[light_at(50.0)])) == expected


@pytest.mark.parametrize(
    "changes", [{"lights": GREEN}, {"lights": RED, "tail_lane": (1, -2)}, {"lights": RED, "forward": WEST}]
)
def test_a_light_binds_only_its_own_lane_and_direction_and_only_when_red(changes):
    assert driving_score(cruise(**changes), road=header(lights=[light_at(50.0)])) == 100.0


def test_a_stop_sign_costs_0_8_unless_the_ego_stands_for_one_tick():
    road = header(signs=[sign_at(50.0)])
    assert driving_score(cruise(), road=road) == 80.0
    assert driving_score(cruise(0, 48) + stand(47.75, 1) + cruise(48), road=road) == 100.0


def test_stopping_short_of_a_signs_zone_does_not_count():
    assert (
        driving_score(cruise(0, 45) + stand(44.75, 40) + cruise(45), road=header(signs=[sign_at(50.0)]))
        == 80.0
    )


def test_a_tiny_stop_sign_is_missed_unless_the_limits_widen_it():
    road = header(signs=[sign_at(50.0, half_m=0.02)])
    assert driving_score(cruise(), road=road) == 100.0
    assert driving_score(cruise(), road=road, limits=Limits(min_stop_extent_m=0.5)) == 80.0


def test_metres_off_the_road_are_taken_off_the_score():
    scored = record(cruise(0, 50) + cruise(50, 70, y=2.3) + cruise(70))
    assert scored["scores"]["score_composed"] == 89.949749  # 20 of the 199 m before the route ended
    assert scored["infractions"]["outside_route_lanes"] == [
        "Agent went outside its route lanes for about 20.0 meters (10.05% of the completed route)"
    ]


@pytest.mark.parametrize("aside", [{"y": 2.25}, {"y": 3.0, "parking": (0.2, 2.5)}])
def test_the_lanes_margin_and_a_parking_lane_are_free(aside):
    assert driving_score(cruise(**aside)) == 100.0


def test_the_oncoming_lane_counts_until_the_ego_is_back_or_in_a_junction():
    against = [tick._replace(lane=oncoming_at(tick.location[0])) for tick in cruise(50, 60)]
    back = judged(cruise(0, 50) + against + cruise(60))
    junction = judged(cruise(0, 50) + against + cruise(60, lane=lane_at(0.0, in_junction=True)))
    assert [event.percentage for event in back.events + junction.events] == [10 / 199 * 100] * 2
    assert back.events[0].tick == 100


@pytest.mark.parametrize(("rules", "expected"), [("leaderboard-2.0", 44.370531), ("leaderboard-2.1", 50.0)])
def test_half_the_traffics_speed_is_penalised_five_times_for_four_checkpoints(rules, expected):
    scored = record(cruise(traffic_mps=20.0), rules=rules)
    assert (scored["num_infractions"], scored["scores"]["score_composed"]) == (5, expected)


def test_the_last_checkpoint_counts_once_after_an_agent_crash():
    assert len(judged(cruise(0, 195, traffic_mps=20.0), cause=Cause.AGENT_CRASHED).events) == 4


def test_bench2drive_lists_every_checkpoint_and_penalises_none():
    scored = record(cruise(traffic_mps=20.0), rules="bench2drive")
    assert (scored["status"], scored["scores"]["score_composed"]) == ("Completed", 100.0)


def test_thirty_metres_from_the_route_ends_it():
    scored = record(cruise(0, 50) + [at(49.75, y=float(y)) for y in range(40)])
    assert scored["status"] == "Failed - Agent deviated from the route"
    assert scored["infractions"]["route_dev"] == ["Agent deviated from the route at (x=49.75, y=30.0, z=0.0)"]


def test_fifteen_metres_from_the_route_for_30_percent_of_it_ends_it():
    assert judged(cruise(y=16.0)).events[-1].location[0] == 60.75


@pytest.mark.parametrize(
    ("rules", "ticks", "duration_s"), [("leaderboard-2.0", 3601, 180.05), ("bench2drive", 1201, 60.05)]
)
def test_an_ego_that_never_moves_is_blocked(rules, ticks, duration_s):
    scored = record(stand(0.0, 4000), rules=rules)
    assert (scored["status"], scored["meta"]["duration_game"]) == ("Failed - Agent got blocked", duration_s)
    assert judged(stand(0.0, 4000), rules=rules).ticks == ticks


def test_the_time_budget_is_300_s_and_1_2_s_a_metre():
    scored = record(cruise(0, 11) + [at(10.75, mps=0.2)] * 7000)
    assert (scored["status"], scored["meta"]["duration_game"]) == ("Failed - Agent timed out", 312.05)
    assert scored["scores"] == {"score_route": 5.0, "score_penalty": 1.0, "score_composed": 5.0}


def test_bench2drive_stops_at_its_tick_cap_with_no_infraction():
    scored = record([at(0.0, mps=0.2)] * 4100, rules="bench2drive")
    assert (scored["status"], scored["num_infractions"]) == ("Failed - TickRuntime", 0)
    assert scored["meta"]["duration_game"] == 200.05


def test_an_agent_that_crashes_keeps_what_it_had_earned():
    scored = record(cruise(0, 51), cause=Cause.AGENT_CRASHED)
    assert (scored["status"], scored["scores"]["score_composed"]) == ("Failed - Agent crashed", 25.0)
    assert record([], cause=Cause.AGENT_CRASHED)["meta"]["duration_game"] == 0.05


events = st.builds(
    lambda kind, percentage: Event(kind, "", 0, 0.0, ZERO, percentage),
    st.sampled_from(Kind),
    st.floats(0, 100),
)


@given(st.sampled_from(list(RULES.values())), st.lists(events), events)
def test_an_added_infraction_never_raises_the_penalty_factor(rules, earlier, added):
    assert 0 <= rules.penalty([*earlier, added]) <= rules.penalty(earlier) <= 1


@given(
    st.sampled_from(list(RULES)),
    st.lists(
        st.tuples(st.floats(-1, 3), st.floats(-4, 4), st.floats(0, 15), st.none() | st.floats(0, 15)),
        min_size=20,
    ),
    st.lists(st.builds(hit, st.integers(0, 40), id=st.integers(0, 3))),
)
def test_the_driving_score_of_any_drive_is_between_0_and_its_completion(rules, steps, contacts):
    ticks, x = [], 0.0
    for step_m, y, mps, traffic_mps in steps:
        x += step_m
        ticks.append(at(x, y, mps, traffic_mps=traffic_mps, lights=RED))
    road = header(20, [light_at(5.0)], [sign_at(12.0)])
    scores = record(ticks, road=road, contacts=contacts, rules=rules)["scores"]
    assert 0 <= scores["score_composed"] <= scores["score_route"] <= 100
