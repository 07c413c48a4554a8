"""Where leaderboard 1.0's rules differ from 2.0's, worked by hand on a straight road."""

import json

import pytest

from routekit.errors import InputError
from routekit.results import results_json, route_record
from routekit.rules import LEADERBOARD_1_0, LEADERBOARD_2_0, Limits
from routekit.scorer import rescore, score
from routekit.trace import Cause, Mark, ScenarioSite, Switch, read_trace
from tests.routekit.ticks import (
    EAST,
    FIRST_FRAME,
    RED,
    WEST,
    at,
    cruise,
    header,
    hit,
    judged,
    lane_at,
    light_at,
    numbered,
    oncoming_at,
    record,
    sign_at,
    stand,
    write_trace,
)

OLD, NEW = LEADERBOARD_1_0.name, LEADERBOARD_2_0.name


def counts(kind, ticks, **options):
    """Under 1.0 and under 2.0."""
    return tuple(len(record(ticks, rules=rules, **options)["infractions"][kind]) for rules in (OLD, NEW))


def test_a_clean_drive_is_completed_and_slowness_is_free():
    found = record(cruise(traffic_mps=20.0), rules=OLD)
    assert (found["status"], found["route_id"]) == ("Completed", "RouteScenario_7")
    assert found["scores"] == {"score_composed": 100.0, "score_penalty": 1.0, "score_route": 100.0}
    assert "min_speed_infractions" not in found["infractions"]


def test_completion_is_not_rounded():
    options = {"road": header(300), "cause": Cause.AGENT_CRASHED}
    assert record(cruise(0, 101), rules=OLD, **options)["scores"]["score_route"] == 100 / 3
    assert record(cruise(0, 101), rules=NEW, **options)["scores"]["score_route"] == 33.33


def test_route_points_face_along_the_nearest_lane():
    """Three in a row that face the other way are never passed, so the count stays at 49 m."""
    road = header()._replace(lane_forwards=(EAST,) * 50 + (WEST,) * 3 + (EAST,) * 148)
    leap = [*cruise(0, 48), at(49.25), at(53.25), *cruise(54, 60)]
    assert judged(leap, road, rules=OLD).completion == 24.5
    assert judged(leap, road, rules=NEW).completion == 29.5


def test_passing_the_last_point_far_from_it_is_no_arrival():
    wide = cruise(0, 190) + cruise(190, 205, y=12.0, lane_gap_m=0.0) + stand(204.75, 200, y=12.0)
    old, new = (record(wide, rules=rules, limits=Limits(blocked_s=5.0)) for rules in (OLD, NEW))
    assert (old["scores"]["score_route"], old["status"]) == (100.0, "Failed - Agent got blocked")
    assert new["status"] == "Completed"


def test_the_length_is_that_of_the_lines_between_the_keypoints():
    road = header()._replace(keypoints=((0.0, 0.0, 0.0), (30.0, 40.0, 0.0), (30.0, 40.0, 2.0)))
    assert record(cruise(), road=road, rules=OLD)["meta"]["route_length"] == 52.0


@pytest.mark.parametrize(("length_m", "allowed_s"), [(10, 13), (11, 13), (12, 14)])
def test_the_time_allowed_is_5_s_and_0_8_s_a_metre_in_whole_seconds(length_m, allowed_s):
    road = header(length_m)
    first, *later = road.route
    raised = road._replace(route=(first._replace(location=(0.0, 0.0, 0.5)), *later))
    found = judged(cruise(0, 5) + stand(4.75, 400), raised, rules=OLD)
    assert (found.ticks, route_record(found)["status"]) == (20 * allowed_s + 1, "Failed - Agent timed out")


def test_the_time_allowed_is_measured_before_the_first_point_is_raised():
    """11.2 m earn 13.96 s; with the first point raised the route is 11.32 m long, which would earn 14.05 s."""
    road = header(11)
    first, *between, last = road.route
    route = first._replace(location=(0.0, 0.0, 0.5)), *between, last._replace(location=(11.2, 0.0, 0.0))
    assert judged(stand(0.0, 400), road._replace(route=route), rules=OLD).ticks == 20 * 13 + 1


def test_being_hit_at_a_standstill_counts():
    drive = cruise(0, 50) + stand(49.75, 20) + cruise(50)
    assert counts("collisions_vehicle", drive, contacts=[hit(110)]) == (1, 0)


@pytest.mark.parametrize(("gap_m", "expected"), [(3.0, (1, 1)), (3.5, (2, 1)), (5.5, (2, 2))])
def test_a_second_collision_is_free_within_3_m(gap_m, expected):
    contacts = [hit(100), hit(100 + int(2 * gap_m), id=10)]
    assert counts("collisions_vehicle", cruise(), contacts=contacts) == expected


@pytest.mark.parametrize(("farthest_m", "expected"), [(55.25, 2), (55.75, 3)])
def test_every_collision_is_remembered_until_the_ego_is_5_m_from_it(farthest_m, expected):
    """Hits at 50.25 m and 54.25 m, and a third back at 50.25 m."""
    drive = [*cruise(0, 51)[:101], at(54.25), at(farthest_m), at(50.25), at(50.25)]
    contacts = [hit(100), hit(101, id=10), hit(103, id=11)]
    assert counts("collisions_vehicle", drive, contacts=contacts)[0] == expected


def test_a_kerb_hides_no_collision():
    contacts = [hit(100, "static.sidewalk", id=0), hit(102)]
    assert counts("collisions_vehicle", cruise(), contacts=contacts) == (1, 0)


@pytest.mark.parametrize(("aside_m", "expected"), [(1.3, (1, 1)), (1.5, (0, 1)), (2.2, (0, 0))])
def test_a_stop_line_reaches_1_4_m_to_each_side_of_a_lane_of_3_5_m(aside_m, expected):
    assert (
        counts("red_light", cruise(y=aside_m, lights=RED), road=header(lights=[light_at(50.0)])) == expected
    )


def test_the_lane_behind_the_ego_is_the_one_found_at_twice_its_height():
    under_a_bridge = cruise(lights=RED, raised_tail_lane=(8, -1))
    assert counts("red_light", under_a_bridge, road=header(lights=[light_at(50.0)])) == (0, 1)


@pytest.mark.parametrize(("aside_m", "expected"), [(2.3, (0, 1)), (3.0, (0, 1)), (3.1, (1, 1))])
def test_the_ego_is_off_its_lane_1_3_m_beyond_the_edge(aside_m, expected):
    assert counts("outside_route_lanes", cruise(0, 50) + cruise(50, 60, y=aside_m) + cruise(60)) == expected


def test_a_second_oncoming_lane_clears_the_wrong_way():
    """10 m on the first oncoming lane and 20 m on the second, of 60 m."""
    first, second = oncoming_at(0.0), oncoming_at(0.0)._replace(lane_id=2)
    drive = cruise(0, 31) + cruise(31, 41, lane=first) + cruise(41, 61, lane=second)
    old, new = (judged(drive, rules=rules).events[0].percentage for rules in (OLD, NEW))
    assert (old, new) == pytest.approx((100 / 6, 50))


def looking_ahead(ticks):
    return [
        tick._replace(far_look_ahead=tuple((tick.location[0] + step, 0.0) for step in range(1, 21)))
        for tick in ticks
    ]


PAINTED = sign_at(50.0)._replace(location=(50.0, 0.0, 0.0))


@pytest.mark.parametrize(
    ("stop_at_m", "expected"), [(None, (1, 1)), (28, (1, 1)), (31, (0, 1)), (48, (0, 0))]
)
def test_a_stop_counts_from_20_m_before_the_box(stop_at_m, expected):
    drive = cruise(0, stop_at_m) + stand(stop_at_m - 0.25, 1) + cruise(stop_at_m) if stop_at_m else cruise()
    assert counts("stop_infraction", looking_ahead(drive), road=header(signs=[PAINTED])) == expected


@pytest.mark.parametrize(("widened_m", "expected"), [(0.0, (0, 1)), (3.5, (1, 1))])
def test_a_sign_counts_only_if_the_ego_enters_a_box_around_the_sign_itself(widened_m, expected):
    road, limits = header(signs=[sign_at(50.0)]), Limits(min_stop_extent_m=widened_m)  # it stands 3 m aside
    assert counts("stop_infraction", looking_ahead(cruise()), road=road, limits=limits) == expected


def test_the_same_sign_counts_again():
    twice = looking_ahead(cruise(0, 55) + cruise(44))
    assert counts("stop_infraction", twice, road=header(signs=[PAINTED])) == (2, 1)


def test_a_sign_is_not_seen_against_the_lanes_direction():
    against = looking_ahead(cruise(lane=lane_at(50.0, forward=WEST)))
    assert counts("stop_infraction", against, road=header(signs=[PAINTED])) == (0, 0)


def test_scenarios_neither_cost_points_nor_switch_criteria_off():
    road = header()._replace(scenarios=(ScenarioSite("a", "Accident", EAST),))
    marks = [Mark(FIRST_FRAME, Switch.TIMED_OUT, True, 0), Mark(FIRST_FRAME, Switch.BLOCKED_TEST, False)]
    drive, limits = stand(0.0, 100) + cruise(), Limits(blocked_s=2.0)
    old, new = (record(drive, road=road, marks=marks, limits=limits, rules=rules) for rules in (OLD, NEW))
    assert (old["status"], old["scores"]["score_penalty"]) == ("Failed - Agent got blocked", 1.0)
    assert (new["status"], new["scores"]["score_penalty"]) == ("Completed", 0.7)


def test_a_trace_keeps_what_only_1_0_reads(tmp_path):
    ticks = [at(1.0), at(2.0, far_look_ahead=((3.0, 0.5),)), at(3.0, raised_tail_lane=(8, -1)), at(4.0)]
    trace = read_trace(write_trace(tmp_path, ticks))
    assert (trace.header, list(trace.ticks())) == (header(), list(numbered(ticks)))


def test_a_trace_of_an_earlier_release_is_refused(tmp_path):
    write_trace(tmp_path, cruise(), header()._replace(keypoints=(), lane_forwards=()))
    with pytest.raises(InputError, match=r"an earlier release wrote this trace.*Drive it again"):
        rescore(tmp_path, LEADERBOARD_1_0, Limits())


def test_a_drive_that_1_0_timed_out_cannot_be_scored_under_2_0(tmp_path):
    write_trace(tmp_path, stand(0.0, 261), header(10))
    assert rescore(tmp_path, LEADERBOARD_1_0, Limits())["status"] == "Failed - Agent timed out"
    with pytest.raises(InputError, match="too early to score it"):
        rescore(tmp_path, LEADERBOARD_2_0, Limits())


def test_other_rules_can_judge_a_drive_past_their_own_time_limit(tmp_path):
    """400 m earn 325 s under 1.0, and a drive that gets nowhere has 300 s under 2.0."""
    trace = read_trace(write_trace(tmp_path, [at(-1.0)] * 6600, header(400)))
    found = score(trace, LEADERBOARD_2_0, Limits(), ended_by=LEADERBOARD_1_0)
    assert (found.ticks, found.decided, found.events) == (20 * 325 + 1, True, ())


def test_the_totals_sum_each_routes_count_per_kilometre():
    crash = record(cruise(), contacts=[hit(100)], rules=OLD)  # one in 200 m
    half = record(cruise(0, 101), contacts=[hit(100)], rules=OLD, cause=Cause.AGENT_CRASHED)  # one in 100 m
    results = json.loads(json.dumps(results_json([crash, half], [], 2, LEADERBOARD_1_0)))
    values = dict(zip(results["labels"], results["values"], strict=True))
    assert (values["Avg. driving score"], values["Collisions with vehicles"]) == ("45.000", "15.000")
    assert results["entry_status"] == "Finished with agent errors" and len(values) == 12
