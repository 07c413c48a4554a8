"""Long waits and the speed along a route, on drives made tick by tick along a straight road."""

from dataclasses import replace

import pytest
from PIL import ImageColor

from orchestrator.analysis.summary import summarise
from orchestrator.report import speeds
from orchestrator.report.clip_frame import SOFT, View
from orchestrator.report.html import report_html
from orchestrator.report.playback import read_playback
from orchestrator.results.records import EpisodeScore
from routekit.agents.hosting.recording import Recording
from routekit.episode.result import AttemptResult
from routekit.results import route_record
from routekit.trace import Body, Control, Pose, RoutePoint
from tests.orchestrator.made_up import comparison, episode
from tests.routekit.ticks import (
    EAST,
    GREEN,
    RED,
    WEST,
    at,
    cruise,
    header,
    hit,
    judged,
    light_at,
    sign_at,
    stand,
    write_trace,
)

PER_S = 20
THROTTLE = Control(0.8, 0.0, 0.0, False, False)


def driven(folder, ticks, road=None, others=(), contacts=()):
    found = judged(ticks, road, contacts)
    write_trace(folder, ticks, road, contacts, others=others)
    record = route_record(found)
    AttemptResult("scored", record=record, ending=found.ending, events=list(found.events)).write(folder)
    score = EpisodeScore.of(record, found.ending, found.events)
    return replace(episode("0", 0, 0, 100), score=score, folder=folder)


def stop_at_50(seconds, lights=b"", **standing):
    """The half-second samples see exactly that many seconds of it."""
    waiting = stand(50, PER_S * seconds + 1, lights=lights, **standing)
    return [*cruise(0, 50, lights=lights), *waiting, *cruise(50, 205, lights=lights and GREEN)]


def actor(type_id, x):
    return Pose(Body(9, type_id, (1.0, 1.0, 1.0)), x, 0.0, 0.0)


def waits(folder, *drive, **surroundings):
    return [wait.words for wait in read_playback(driven(folder, *drive, **surroundings)).waits]


CAR = actor("vehicle.mini.cooper", 57)


@pytest.mark.parametrize(
    ("road", "light", "others", "words"),
    [
        (header(lights=[light_at(55)]), RED, [], "at a red light"),
        (header(lights=[light_at(80)]), RED, [CAR], "behind a vehicle at a red light"),
        (header(lights=[light_at(80)]), RED, [], "with nothing in the way"),
        (header(lights=[light_at(55)]), GREEN, [], "with nothing in the way"),
        (header(lights=[light_at(40)]), RED, [], "with nothing in the way"),
        (header(signs=[sign_at(52)]), b"", [], "at a stop sign"),
        (header(), b"", [CAR], "behind a vehicle"),
        (header(), b"", [CAR._replace(yaw=90)], "with a vehicle in the way"),
        (header(), b"", [CAR._replace(y=3.5)], "with vehicles, pedestrians or props nearby"),
        (header(), b"", [CAR._replace(x=40)], "with nothing in the way"),
        (header(), b"", [actor("walker.pedestrian.0001", 55)], "waiting for a pedestrian"),
        (header(), b"", [actor("walker.pedestrian.0001", 49)], "with vehicles, pedestrians or props nearby"),
        (header(), b"", [actor("static.prop.constructioncone", 55)], "behind an obstacle"),
    ],
)
def test_a_wait_is_named_for_what_was_ahead(tmp_path, road, light, others, words):
    assert waits(tmp_path, stop_at_50(34, light), road, others) == [f"34 s {words}"]


def test_a_car_that_the_scenery_holds_is_not_said_to_have_nothing_in_the_way(tmp_path):
    assert waits(tmp_path, stop_at_50(12, control=THROTTLE)) == ["12 s on the throttle without moving"]
    touching = [hit(tick, "static.wall", 0) for tick in range(100, 341, 5)]
    assert waits(tmp_path, stop_at_50(12), contacts=touching) == ["12 s in contact with something"]


def test_a_brief_stop_is_no_wait_and_creeping_does_not_end_one(tmp_path):
    assert waits(tmp_path, stop_at_50(9)) == []
    creeping = [*stand(50, 140), *[at(50.2, mps=0.4)] * 20, *stand(50.4, 141)]
    assert waits(tmp_path, [*cruise(0, 50), *creeping, *cruise(51)]) == ["15 s with nothing in the way"]


def test_standing_on_at_green_is_not_put_down_to_the_red_light(tmp_path):
    ticks = [*cruise(0, 50, lights=RED), *stand(50, 200, lights=RED), *stand(50, 601, lights=GREEN)]
    found = waits(tmp_path, [*ticks, *cruise(50, lights=GREEN)], header(lights=[light_at(55)]))
    assert found == ["30 s with nothing in the way and 10 s at a red light"]


def test_a_drive_that_never_moves_again_is_one_moment_with_its_wait(tmp_path):
    playback = read_playback(driven(tmp_path, [*cruise(0, 50), *stand(50, 3700)], others=[CAR]))
    [moment] = playback.moments
    assert (moment.what, moment.tick) == ("Stopped for good", 100)
    assert moment.aftermath == ", then 180 s behind a vehicle"


def test_a_wait_of_a_clean_drive_is_a_moment_in_the_report_and_a_caption_in_the_clip(tmp_path):
    waited = driven(tmp_path, stop_at_50(34, RED), header(lights=[light_at(55)]))
    study = comparison([[100]]).with_episodes(lambda _: [waited])
    page = report_html(study, summarise(study))
    assert waited.ds == 100 and "<b>34 s at a red light</b>, from 5." in page
    assert '<a href="#moment-1">34 s at a red light</a> (50&nbsp;m)' in page
    view = View("", "blue", [], read_playback(waited), Recording(tmp_path))
    captioned = [view.draw(s, False).getpixel((10, 50)) == ImageColor.getrgb(SOFT) for s in (4, 20, 41)]
    assert captioned == [False, True, False]


def curve(found):
    return speeds.speed_curve("ue4", found, read_playback(found))


def test_speed_is_given_over_the_distance_along_the_route_with_infractions_where_they_happened(tmp_path):
    found = curve(driven(tmp_path, stop_at_50(12), contacts=[hit(46)]))
    assert [(round(mark.along_m), mark.words) for mark in found.marks] == [
        (23, "Collision with a vehicle"),
        (50, "12 s with nothing in the way"),
    ]
    assert found.length_m == 200 and (50, 0) in found.points
    assert {kmh for along_m, kmh in found.points if along_m != 50} == {36}


def test_driving_off_the_lane_is_marked_where_the_car_was_furthest_from_the_route(tmp_path):
    wide = [*cruise(50, 70, y=3.0), *cruise(70, 75, y=4.0), *cruise(75, 90, y=3.0)]
    [mark] = curve(driven(tmp_path, [*cruise(0, 50), *wide, *cruise(90)])).marks
    assert (round(mark.along_m), mark.words) == (70, "Off the lane")


def test_a_route_that_doubles_back_makes_no_jump_along_it(tmp_path):
    out = [RoutePoint((float(x), 0.0, 0.0), EAST) for x in range(101)]
    back = [RoutePoint((float(x), 3.0, 0.0), WEST) for x in range(100, -1, -1)]
    road = header(201)._replace(route=(*out, *back))
    nearer_the_way_back = [at(step / 2, y=2.0) for step in range(160)]
    found = curve(driven(tmp_path, nearer_the_way_back, road))
    assert [along_m for along_m, _ in found.points] == list(range(0, 80, 5))


def test_a_long_route_has_no_more_points_or_marks_than_a_short_one_and_keeps_every_stop(tmp_path):
    legs = [[*cruise(m, m + 200), *stand(m + 200, 11 * PER_S)] for m in range(0, 2000, 200)]
    found = curve(driven(tmp_path, [tick for leg in legs for tick in leg] + cruise(2000, 2105), header(2100)))
    assert len(found.points) <= 2 * speeds.COLUMNS + 4
    assert {along_m for along_m, kmh in found.points if not kmh} == set(range(200, 2001, 200))
    assert (len(found.marks), found.marks_left_out) == (speeds.MAX_MARKS, 10 - speeds.MAX_MARKS)


def test_the_infractions_on_a_drive_from_above_are_numbered_in_the_order_of_time(tmp_path):
    drive = driven(tmp_path, cruise(lights=RED), header(lights=[light_at(55)]), contacts=[hit(300)])
    page = report_html(study := comparison([[100]]).with_episodes(lambda _: [drive]), summarise(study))
    above = page[page.index("The drives from above") :]
    assert above.index("Red light at") < above.index("Collision with a vehicle at")
