"""The logic of benchmarks/node_hours, on workloads whose cost can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.node_hours import agreement, cases, peer, simulation, workloads
from benchmarks.node_hours.cases import Case, Outcome, busy_share
from benchmarks.node_hours.sampling import Sampling
from benchmarks.node_hours.verdicts import Verdict
from benchmarks.node_hours.workloads import DIFFERENCE_SD, Drive, Workload
from orchestrator.results.episodes import Episode

LOAD_S, DRIVE_S, START_S, IMPORT_S = 20, 80, 30, 10
EPISODE_S = LOAD_S + DRIVE_S
LOOK_EPISODES = (32, 62, 94, 124)
RERUNS = 20


def drive(ds, seconds=DRIVE_S, status="Completed", completion=100):
    record = {
        "status": status,
        "town_name": "Town01",
        "infractions": {},
        "scores": {"score_route": completion, "score_penalty": ds / completion, "score_composed": ds},
        "meta": {"route_length": 100, "duration_game": seconds / 4, "duration_system": seconds},
    }
    return Drive.of(record, LOAD_S)


EVEN = Workload("even", tuple(drive(ds) for ds in range(5, 101, 5)))
UNEVEN = Workload("uneven", tuple(drive(ds, 1000 if ds <= 15 else DRIVE_S) for ds in range(5, 101, 5)))


@pytest.fixture(autouse=True)
def own_workloads(monkeypatch):
    monkeypatch.setattr(cases, "_workload", lambda name, _: {"even": EVEN, "uneven": UNEVEN}[name])


@pytest.fixture
def no_crashes(monkeypatch):
    monkeypatch.setattr(workloads, "CRASH_SHARE", 1e-12)


def seconds(outcome):
    return outcome.node_hours * 3600


def episodes_in(outcome):
    """That one slot has time for, after the pre-flight check and its first server."""
    return round((seconds(outcome) - IMPORT_S - START_S) / EPISODE_S, 6)


def test_draws_have_the_planned_difference_and_crash_once_in_twenty():
    gaps, crashes = [], []
    for draw in map(Case("even", 1).draw, range(100)):
        for route in workloads.route_ids():
            first, second = (Episode(arm, route, 0) for arm in cases.ENGINES)
            gaps.append(draw.score(second).ds - draw.score(first).ds)
            crashes.append(draw.crash_at(first, 0) is not None)
    assert (np.mean(gaps), np.std(gaps)) == pytest.approx((-10, DIFFERENCE_SD), abs=0.8)
    assert np.mean(crashes) == pytest.approx(0.05, abs=0.007)


@pytest.mark.parametrize(("slots", "rounds"), [(1, 110), (8, 14), (32, 4)])
def test_the_peer_waits_for_each_server_and_pays_for_idle_slots(no_crashes, slots, rounds):
    hours = peer.node_hours(Case("even", slots).draw(0), cases.ENGINES, slots)
    assert hours * 3600 == pytest.approx(slots * rounds * (60 + IMPORT_S + EPISODE_S))


@pytest.mark.parametrize("number", range(3))
def test_with_a_spare_one_slot_waits_only_for_its_first_server(no_crashes, number):
    [outcome] = simulation.run(Case("even", 1), number)
    needed = LOOK_EPISODES[outcome.verdict.look - 1] + RERUNS
    assert episodes_in(outcome) in (needed, needed + 1)  # the spare may have the next look's engine


def test_without_a_spare_each_episode_on_the_new_engine_waits_for_a_server(no_crashes):
    [outcome] = simulation.run(Case("even", 1, sequential=False, reruns=0, spare_server=False), 0)
    launches = (seconds(outcome) - IMPORT_S - 110 * EPISODE_S) / START_S
    assert 55 < launches < 70


def test_a_crashed_attempt_is_paid_for_and_driven_again():
    case = Case("even", 1, sequential=False, reruns=0)
    draw, [outcome] = case.draw(0), simulation.run(case, 0)
    jobs = [peer.job(draw, Episode(arm, route, 0)) for arm in case.arms for route in workloads.route_ids(55)]
    driven_s = sum(job.seconds for job in jobs) - outcome.attempts * (60 + IMPORT_S)
    assert outcome.attempts > 110
    assert 0 <= seconds(outcome) - IMPORT_S - START_S - driven_s <= (outcome.attempts - 110) * START_S


@pytest.mark.parametrize("slurm", [False, True])
def test_running_ahead_keeps_slots_busy_and_the_verdict(slurm):
    case = Case("uneven", 12, slurm)
    [ahead], [waiting] = (simulation.run(replace(case, run_ahead=each), 0) for each in (True, False))
    assert ahead.verdict == waiting.verdict
    assert waiting.busy < 0.8 < 0.95 < ahead.busy
    assert ahead.node_hours < waiting.node_hours


def test_a_second_checkpoint_drives_the_baseline_only_where_the_first_did_not(no_crashes):
    for number in range(4):
        first, second = simulation.run(Case("even", 1, checkpoints=True), number)
        stored, needed = (LOOK_EPISODES[each.verdict.look - 1] // 2 for each in (first, second))
        episodes = needed + max(needed - stored, 0) + RERUNS // 2
        assert episodes_in(second) in (episodes - 1, episodes, episodes + 1)  # either may drive one ahead


def test_the_stall_limit_cuts_only_stuck_drives_and_changes_no_score():
    stuck = drive(25, 800, "Failed - TickRuntime", completion=25)
    limited = Workload("", (drive(100), stuck)).with_stall_limit(50)
    assert [each.score.wall_s for each in limited.drives] == pytest.approx([DRIVE_S, DRIVE_S / 4 + 4 * 50])
    assert list(limited.scores) == [100, 25]


def test_the_sample_stops_as_often_at_each_look_as_all_draws_do():
    sampling, case = Sampling(100, 20), Case("even", 1)
    looks = {stop.number: stop.verdict.look for stop in sampling.stops(case)}
    sampled = np.bincount([looks[number] for number in sampling.numbers(case)], minlength=5)
    assert sampled == pytest.approx(np.bincount(list(looks.values()), minlength=5) / 5, abs=1)


def test_busy_time_ends_with_the_last_start():
    assert busy_share([(0, 10), (0, 4), (8, 100)], slots=2) == (8 + 4) / 16


@pytest.mark.parametrize(
    ("hours", "look", "agrees"), [(10.5, 2, True), (12, 2, False), (8, 2, False), (10, 3, False)]
)
def test_a_replay_disagrees_by_its_cost_or_its_stop(hours, look, agrees):
    simulated, replayed = Outcome(10, Verdict(2, True), 0, 1), Outcome(hours, Verdict(look, True), 0, 1)
    assert agreement.Check(None, 0, simulated, replayed).agrees == agrees
