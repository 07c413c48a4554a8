"""An agent that is built for another rate than 20 Hz is stepped at that rate, and scored as its evaluator would."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from orchestrator.analysis.broken_drives import first_broken_drive
from orchestrator.analysis.physics_gap import physics_gap
from orchestrator.analysis.summary import summarise
from orchestrator.workflows.compare import compare
from routekit import bench2drive
from routekit.agents.hosting.recording import Recording, record_frame
from routekit.criteria.waiting import PHYSICS_STALL_S
from routekit.episode.file import Checkouts
from routekit.episode.manoeuvres import MANOEUVRES
from routekit.episode.validity import physics_stall
from routekit.errors import InputError
from routekit.rules import LEADERBOARD_2_0, Limits
from routekit.trace import Control, Ending, TraceWriter, read_trace
from tests.executor_ue5.drives import drive, episode_of, setup_of
from tests.orchestrator import made_up
from tests.routekit.ticks import cruise, header, hit, numbered, stand, write_trace
from tests.support import ROOT, checkout, orchestrator, standin

TIMING_AGENT = """
import carla
from leaderboard.autoagents.autonomous_agent import AutonomousAgent

def get_entry_point():
    return "Agent"

class Agent(AutonomousAgent):
    def run_step(self, data, time_s):
        print(f"STEP at {time_s:.2f} s", flush=True)
        return carla.VehicleControl(throttle=0.4)
"""


@pytest.fixture(scope="module")
def port():
    with standin() as port:
        yield port


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    """Bench2Drive as SparseDriveV2 edits it: 10 Hz, and an option of its own in the agent's config."""
    copy = tmp_path_factory.mktemp("fork")
    shutil.copytree(checkout("b2d/leaderboard/leaderboard"), copy / "leaderboard")
    file = copy / "leaderboard/leaderboard_evaluator.py"
    source = file.read_text()
    for old, new in (("frame_rate = 20.0", "frame_rate = 10.0"), ("+ save_name", "+ str(args.gpu_rank + 1)")):
        assert old in source
        source = source.replace(old, new)
    file.write_text(source)
    return Checkouts(str(copy), str(checkout("b2d/scenario_runner")), str(checkout("carla/PythonAPI/carla")))


def rogue(port, fork, hz, **options):
    agent = {"agent": ROOT / "benchmarks/rogue_agent.py", "config": "3,ram,rush"}
    setup = setup_of(traffic="seeded", checkouts=fork, limits=Limits(max_ticks=150), **agent)
    return episode_of(port, replace(setup, rules="bench2drive", tick_s=1 / hz), **options)


def trace_at(hz, folder, ticks, contacts=()):
    writer = TraceWriter(folder, header()._replace(tick_s=1 / hz))
    for number, tick in enumerate(numbered(ticks), 1):
        writer.tick(tick._replace(time_s=number / hz))
    for contact in contacts:
        writer.contact(contact)
    writer.close(Ending(None, 1.0))
    return read_trace(folder)


def test_two_agents_of_one_study_are_each_stepped_at_their_own_rate_and_the_table_says_so(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/agent.py").write_text(TIMING_AGENT)
    config = {
        "agents": {"slow": {"file": "code/agent.py", "tick_hz": 10}, "usual": {"file": "code/agent.py"}},
        **{"engine": "ue5", "route_ids": [0], "seeds": 1, "reruns": 0, "slots": 1, "traffic": "none"},
        "limits": {"max_ticks": 3},
    }
    (tmp_path / "orchestrator.yaml").write_text(json.dumps(config))
    done = orchestrator("run", "--out", "s", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for name, times in {"slow": ["0.10", "0.20", "0.30"], "usual": ["0.05", "0.10", "0.15"]}.items():
        [log] = (tmp_path / "s/episodes" / name).rglob("harness.log")
        assert [line.split()[2] for line in log.read_text().splitlines() if "STEP" in line] == times
        assert read_trace(log.parent).header.tick_s == float(times[0])
    summary = json.loads(done.stdout)
    assert [arm["facts"]["tick_hz"] for arm in summary["arms"]] == [10, 20]
    differ = "The arms differ in their tick rate (slow: 10 Hz; usual: 20 Hz)"
    assert any(note.startswith(differ) for note in summary["notes"])
    assert "The cap of 3 ticks ends an episode after 0.3 s at 10 Hz and 0.15 s at 20 Hz." in summary["notes"]
    copies = [shutil.copytree(tmp_path / "s/results" / name, tmp_path / name) for name in ("slow", "usual")]
    assert any(note.startswith(differ) for note in compare(*copies).summary.notes)


def test_both_harnesses_give_the_record_of_a_fork_that_runs_at_10_hz(port, fork, tmp_path):
    planned = rogue(port, fork, 10)
    ours = drive(planned, tmp_path / "executor")
    theirs = drive(planned, tmp_path / "official", harness="leaderboard_ue4")
    assert theirs.disagreements == []
    assert theirs.official_record["scores"] == ours.record["scores"]
    assert ours.record["scores"]["score_penalty"] < 0.7
    assert (ours.ticks, theirs.official_record["meta"]["duration_game"]) == (150, 15.1)  # one tick more


def test_the_studys_rate_holds_whatever_the_checkouts_and_the_speedometer_keeps_up(port, fork, tmp_path):
    """In 32 bits 0.04 is a hair less, and upstream's speedometer would wait for the next tick for good."""
    result = drive(rogue(port, fork, 25, stop_after_s=0.3), tmp_path, harness="leaderboard_ue4")
    assert (result.outcome, result.ticks, result.disagreements) == ("scored", 8, [])


def test_a_rate_that_the_substeps_cannot_cover_is_refused(tmp_path):
    done = orchestrator("run", "--set", "agent.tick_hz=5", cwd=tmp_path)
    assert done.returncode == 2 and "tick_hz" in done.stderr and "10" in done.stderr


@pytest.mark.parametrize("tick_s", [0, -0.05, 1e-300, 0.2, 20, "0.05", None, True])
def test_a_trace_with_a_nonsensical_tick_is_refused(tmp_path, tick_s):
    write_trace(tmp_path, cruise(0, 2), header()._replace(tick_s=tick_s))
    with pytest.raises(InputError, match=r"trace\.gz: the trace is damaged"):
        read_trace(tmp_path)


@pytest.mark.parametrize(("hz", "stalled"), [(20, False), (10, True)])
def test_a_broken_drive_has_stalled_after_seconds_not_ticks(tmp_path, hz, stalled):
    trace_at(hz, tmp_path, cruise(0, 50) + stand(50, 200))
    assert bool(first_broken_drive([tmp_path], 100.0, LEADERBOARD_2_0, Limits())) == stalled


@pytest.mark.parametrize("hz", [10, 40])
@pytest.mark.parametrize(("beyond_s", "stalled"), [(0.8, False), (1.3, True)])
def test_a_contact_excuses_pushing_in_vain_for_a_second(tmp_path, hz, beyond_s, stalled):
    pushing = stand(
        3.0, round(hz * (PHYSICS_STALL_S + beyond_s)), control=Control(1.0, 0.0, 0.0, False, False)
    )
    assert bool(physics_stall(trace_at(hz, tmp_path, pushing, [hit(-1)]))) == stalled


@pytest.mark.parametrize("hz", [10, 20, 40])
def test_the_film_has_five_frames_a_second(tmp_path, hz):
    for tick in range(hz):
        record_frame(np.zeros((2, 2, 4), np.uint8), tick, tmp_path, 1 / hz)
    film = Recording(tmp_path, 1 / hz)
    assert len(film) == 5 and film.png_at(hz - 1) and not film.png_at(hz)


def test_metric_info_has_a_row_for_each_tick_of_the_drive(tmp_path):
    assert list(bench2drive.metric_info(trace_at(10, tmp_path, cruise(0, 50)), 3.0)) == list(range(30))


@pytest.mark.parametrize("hz", [10, 25, 40])
def test_the_physics_replay_measures_the_same_acceleration_at_any_rate(hz):
    def replay(mps2):
        ticks = {name: sum(round(step.seconds * hz) for step in steps) for name, steps in MANOEUVRES.items()}
        return {name: [(0, 0, 0, mps2 * (n + 1) / hz) for n in range(count)] for name, count in ticks.items()}

    rows = physics_gap(replay(2), replay(1), replay(2), 1 / hz).manoeuvres
    assert (rows[0].seconds, rows[0].baseline.acceleration_mps2, rows[0].speed_gap_mps) == (4.0, 2.0, 4.0)
    assert not any(row.cut_by_contact for row in rows)


def test_the_notes_name_a_shared_rate_only_if_it_is_not_20_hz():
    study = made_up.comparison([[50], [60]], [[55], [65]], rules="bench2drive")
    slow = replace(study, arms=[replace(arm, facts={"tick_hz": 10.0}) for arm in study.arms])
    assert summarise(study).notes == []
    rate, smoothness = summarise(slow).notes
    assert (
        rate == "The simulation ran at 10 Hz, not at the leaderboard's 20 Hz." and "smoothness" in smoothness
    )
