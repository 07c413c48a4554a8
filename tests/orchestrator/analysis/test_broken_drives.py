"""Which broken attempts had already gone badly, by their traces."""

import pytest

from orchestrator.analysis.broken_drives import first_broken_drive
from orchestrator.results.comparison import BrokenDrive
from routekit.rules import LEADERBOARD_2_0
from routekit.trace import LightState, Pose
from tests.routekit.ticks import EGO, cruise, header, hit, light_at, stand, write_trace

RED, GREEN = bytes([LightState.RED]), bytes([LightState.GREEN])


def judged(folder, ticks, final_ds=100.0, **scene):
    return first_broken_drive(
        [write_trace(folder, ticks, **scene)], final_ds, LEADERBOARD_2_0, LEADERBOARD_2_0.limits
    )


def test_a_clean_drive_does_not_count_even_if_it_was_slow_or_had_just_stopped(tmp_path):
    assert judged(tmp_path, cruise(0, 50, traffic_mps=30.0) + stand(50, 200)) is None


def test_a_stalled_drive_counts_with_its_score_then(tmp_path):
    assert judged(tmp_path, cruise(0, 50) + stand(50, 400)) == BrokenDrive(
        pytest.approx(25, abs=1), "stalled"
    )


@pytest.mark.parametrize(
    ("then", "stalled"),
    [
        ([tick for step in range(60) for tick in stand(50 + step / 5, 20)], True),
        (stand(50, 900) + cruise(50, 55) + stand(55, 100), True),
        (stand(50, 900) + cruise(50, 150), False),
    ],
    ids=["crawls", "creeps once", "recovers"],
)
def test_a_crawl_or_a_creep_does_not_hide_a_stall(tmp_path, then, stalled):
    assert bool(judged(tmp_path, cruise(0, 50) + then)) == stalled


@pytest.mark.parametrize(
    ("line_m", "queue", "green_ticks", "stalled"),
    [(55, False, 40, False), (55, False, 200, True), (80, True, 40, False), (80, False, 0, True)],
)
def test_waiting_at_a_red_light_or_in_its_queue_is_no_stall(tmp_path, line_m, queue, green_ticks, stalled):
    ticks = cruise(0, 50, lights=RED) + stand(50, 800, lights=RED) + stand(50, green_ticks, lights=GREEN)
    others = [Pose(EGO._replace(id=9), 57.0, 0.0, 0.0)] * queue
    assert bool(judged(tmp_path, ticks, road=header(lights=(light_at(line_m),)), others=others)) == stalled


def test_a_cone_ahead_is_no_queue(tmp_path):
    ticks = cruise(0, 50, lights=RED) + stand(50, 800, lights=RED)
    cone = Pose(EGO._replace(id=9, type_id="static.prop.constructioncone"), 57.0, 0.0, 0.0)
    assert judged(tmp_path, ticks, road=header(lights=(light_at(80),)), others=[cone]).state == "stalled"


@pytest.mark.parametrize(("final_ds", "expected"), [(100, BrokenDrive(60, "penalised")), (60, None)])
def test_a_penalty_counts_unless_the_retry_did_no_better(tmp_path, final_ds, expected):
    assert judged(tmp_path, cruise(0, 50), final_ds, contacts=[hit(20)]) == expected


def test_an_attempt_without_a_trace_does_not_count(tmp_path):
    assert first_broken_drive([tmp_path], 100, LEADERBOARD_2_0, LEADERBOARD_2_0.limits) is None
