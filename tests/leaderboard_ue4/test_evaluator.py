"""The leaderboard harness against the stand-in. These need the upstream checkouts."""

import json
import shutil
from dataclasses import asdict, replace

import pytest

from routekit.episode.file import Checkouts
from routekit.episode.heartbeat import last_beat
from routekit.files import write_json
from routekit.routes.route import Point, Weather
from routekit.rules import Limits
from routekit.trace import read_trace
from tests.executor_ue5.drives import (
    agent_file,
    drive,
    episode_of,
    finish,
    official_checkouts,
    seen_by_agent,
    setup_of,
    start,
    with_server,
)
from tests.support import ROOT, checkout, standin

HARNESS = "leaderboard_ue4"
FORKS = {
    "2.0": ("leaderboard", "scenario_runner"),
    "2.1": ("leaderboard21", "scenario_runner"),
    "bench2drive": ("b2d/leaderboard", "b2d/scenario_runner"),
    "carla_garage": ("garage/leaderboard", "garage/scenario_runner"),
}
RAMMING = {
    "agent": ROOT / "benchmarks/rogue_agent.py",
    "config": "3,ram,rush",
    "limits": Limits(max_ticks=350),
}
FULL_THROTTLE = """
    def sensors(self):
        return [{"type": "sensor.other.gnss", "id": "gps", "x": 0, "y": 0, "z": 0}]
    def run_step(self, *_):
        return carla.VehicleControl(throttle=1.0)
"""


@pytest.fixture(scope="module")
def port():
    official_checkouts()
    with standin() as port:
        yield port


def fork(name):
    return Checkouts(*(str(checkout(folder)) for folder in (*FORKS[name], "carla/PythonAPI/carla")))


def episode(port, agent="reference", name="2.0", stop_after_s=None, rules="leaderboard-2.0", **settings):
    setup = replace(setup_of(agent, checkouts=fork(name), **settings), rules=rules)
    return episode_of(port, setup, stop_after_s=stop_after_s)


def official(episode, folder):
    return drive(episode, folder / "attempt", harness=HARNESS)


def alone(folder, agent="reference", fault=None, change=lambda episode: episode, **settings):
    """On a server of its own, for attempts that leave it unfit for another."""
    with standin(*(["--fault", fault] if fault else [])) as port:
        return official(change(episode(port, agent, **settings)), folder)


def checked(setup, folder):
    write_json(folder / "setup.json", asdict(setup))
    finish(start(folder, "--check", harness=HARNESS))
    return json.loads((folder / "check.json").read_text())


def test_both_harnesses_give_the_same_record_and_the_official_one_agrees(port, tmp_path):
    planned = episode(port, traffic="seeded", **RAMMING)
    ours, theirs = drive(planned, tmp_path / "executor"), official(planned, tmp_path)
    assert theirs.disagreements == []
    assert theirs.record["scores"] == ours.record["scores"] and ours.record["scores"]["score_penalty"] < 0.7
    assert list(theirs.record) == list(theirs.official_record)
    assert theirs.ticks == ours.ticks == len(read_trace(tmp_path / "attempt"))
    assert theirs.facts == {key: ours.facts[key] for key in theirs.facts}
    so_far = ours.record["scores"]["score_route"] / 100, ours.ticks / 20, 350 / 20
    for folder in ("executor", "attempt"):
        assert last_beat(tmp_path / folder)[2:5] == pytest.approx(so_far)


@pytest.mark.parametrize("name", ["2.0", "carla_garage"])
def test_each_control_acts_on_the_very_next_tick(port, tmp_path, name):
    """carla_garage has no street lights, whose weather query makes the other forks wait by chance."""
    body = """
        sent = 0
        def run_step(self, *_):
            self.sent += 1
            return carla.VehicleControl(throttle=self.sent / 128)
    """
    official(episode(port, agent_file(tmp_path, body), name, stop_after_s=3.0), tmp_path)
    assert [tick.control.throttle * 128 for tick in read_trace(tmp_path / "attempt").ticks()] == list(
        range(60)
    )


@pytest.mark.parametrize("harness", [HARNESS, "executor_ue5"])
def test_an_agent_can_use_the_providers_planner_on_a_route_without_scenarios(port, tmp_path, harness):
    body = """
        def setup(self, _):
            start = self._global_plan_world_coord[0][0].location
            goal = provider.get_map().get_waypoint(start).next(30)[0].transform.location
            keep(points=len(provider.get_global_route_planner().trace_route(start, goal)))
    """
    head = "from srunner.scenariomanager.carla_data_provider import CarlaDataProvider as provider"
    drive(episode(port, agent_file(tmp_path, body, head), stop_after_s=0.2), tmp_path / "a", harness=harness)
    assert seen_by_agent(tmp_path / "a")["points"] >= 14  # one every 2 m


@pytest.mark.parametrize("name", FORKS)
def test_every_fork_is_held_to_the_studys_limits(port, tmp_path, name):
    result = official(episode(port, agent_file(tmp_path, ""), name, limits=Limits(blocked_s=2.0)), tmp_path)
    assert result.official_record["status"] == "Failed - Agent got blocked"
    assert (result.official_record["meta"]["duration_game"], result.disagreements) == (2.05, [])


@pytest.mark.parametrize(
    ("body", "name", "status"),
    [("", "2.0", "Failed - Agent timed out"), (FULL_THROTTLE, "bench2drive", "Completed")],
)
def test_both_harnesses_end_a_drive_where_leaderboard_1_0_would(port, tmp_path, body, name, status):
    """This route earns 12 s. The checkout's own 300 s, which a long route would outlast, are cut to 2."""
    head = "from srunner.scenariomanager import timer; timer.RouteTimeoutBehavior.MIN_TIMEOUT = 2"
    planned = episode(port, agent_file(tmp_path, body, head), name, rules="leaderboard-1.0")
    ends = tuple(Point(*planned.dense_route[index][:3]) for index in (0, 10))
    planned = episode_of(port, planned.setup, replace(planned.route, keypoints=ends))
    ours, theirs = drive(planned, tmp_path / "executor"), official(planned, tmp_path)
    assert (theirs.record["status"], theirs.disagreements) == (status, [])
    assert (theirs.record["scores"], theirs.ticks) == (ours.record["scores"], ours.ticks)
    assert (ours.ticks == 12 * 20 + 1) == (not body) and theirs.ticks == len(read_trace(tmp_path / "attempt"))


def test_the_official_record_is_checked_under_the_evaluators_own_formula(port, tmp_path):
    result = official(episode(port, name="2.1", **RAMMING), tmp_path)
    assert result.disagreements == []
    assert result.record["scores"]["score_penalty"] < result.official_record["scores"]["score_penalty"]


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ({"limits": Limits(max_ticks=40)}, "Failed - TickRuntime"),
        ({"stop_after_s": 2.0}, "Failed - Stopped early"),
    ],
)
def test_a_tick_cap_or_a_smoke_test_ends_the_drive(port, tmp_path, ending, status):
    result = official(episode(port, **ending), tmp_path)
    assert (result.ticks, result.record["status"], result.disagreements) == (40, status, [])


@pytest.mark.parametrize(("name", "profile"), [("2.0", "leaderboard"), ("carla_garage", "carla_garage")])
def test_an_agents_bug_is_a_score_and_the_evaluator_does_not_hang(port, tmp_path, name, profile):
    base = "from leaderboard.autoagents.autonomous_agent_local import *" if profile == "carla_garage" else ""
    body = """
        def setup(self, *_): pass
        def run_step(self, *_): return 1 / 0
    """
    agent = agent_file(tmp_path, body, base)
    (agent.parent / "torch.py").write_text("def manual_seed(seed): pass")  # all that the fork wants of it
    result = official(episode(port, agent, name, profile=profile), tmp_path)
    assert (result.official_record["status"], result.disagreements) == ("Failed - Agent crashed", [])
    assert f"{agent}:9: ZeroDivisionError" in result.reason


@pytest.mark.parametrize(
    ("body", "outcome", "reason"),
    [
        ("def setup(self, _): open('weights.pt')", "refused", "my_agent.py:8: FileNotFoundError"),
        ("def run_step(self, *_): return None", "refused", "my_agent.py:8: run_step() returned NoneType"),
        ("def run_step(self, *_): raise RuntimeError('CUDA out of memory')", "missing", "out of memory"),
        (
            "def sensors(self): return self.late\ndef setup(self, _): self.late = [{'type': 'sonar', 'id': 'a'}]",
            "refused",
            "my_agent.py:8: invalid sensors()",
        ),
    ],
    ids=["set-up", "return value", "GPU", "sensors"],
)
def test_a_broken_set_up_or_machine_is_never_a_score(tmp_path, body, outcome, reason):
    result = alone(tmp_path, agent_file(tmp_path, body))
    assert (result.outcome, result.record) == (outcome, None)
    assert reason in result.reason


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("fall-through", "fell through the map"), ("gnss-sign", "first GNSS"), ("dropped-frame", "never came")],
)
def test_a_faulty_simulator_makes_the_attempt_missing(tmp_path, fault, reason):
    impatient = "    def setup(self, _): self.sensor_interface._queue_timeout = 3"
    result = alone(tmp_path, agent_file(tmp_path, FULL_THROTTLE + impatient), fault)
    assert (result.outcome, result.record) == ("missing", None)
    assert reason in result.reason


@pytest.mark.parametrize("name", ["bench2drive", "carla_garage"])
def test_on_a_shared_network_no_fork_opens_a_port_or_starts_a_process(port, tmp_path, name):
    body = """
        def setup(self, *_): pass
        def run_step(self, *_):
            me = psutil.Process()
            ports = [s.laddr.port for s in me.net_connections() if s.status == "LISTEN"]
            keep(ports=ports, children=len(me.children()))
            return carla.VehicleControl()
    """
    planned = episode(port, agent_file(tmp_path, body, "import psutil"), name, stop_after_s=0.05)
    official(with_server(planned, private_network=False), tmp_path)
    assert seen_by_agent(tmp_path / "attempt") == {"ports": [], "children": 0}


def test_the_evaluator_drives_the_ue5_profile_into_the_night(tmp_path):
    weathers = (Weather(0, {"sun_altitude_angle": -20}), Weather(100, {"sun_altitude_angle": -90}))
    setup = setup_of(checkouts=fork("2.0"), traffic="official")
    with standin("--profile", "0.10.0") as port:
        planned = episode_of(port, setup, engine="ue5", stop_after_s=3.0)
        result = official(replace(planned, route=replace(planned.route, weathers=weathers)), tmp_path)
    assert (result.ticks, result.disagreements, result.facts["ego"]) == (60, [], "vehicle.lincoln.mkz")


def test_a_physics_stall_is_missing(tmp_path):
    body = """
        def run_step(self, _, time_s):
            return carla.VehicleControl(throttle=float(time_s > 16), brake=float(time_s <= 16))
    """
    result = alone(tmp_path, agent_file(tmp_path, body), "physics-sleep", limits=Limits(blocked_s=23.0))
    assert result.outcome == "missing" and "physics stall" in result.reason


def test_another_dense_route_than_the_studys_is_missing(tmp_path):
    result = alone(tmp_path, change=lambda planned: replace(planned, dense_route=planned.dense_route[:-1]))
    assert result.outcome == "missing" and "dense routes differ" in result.reason


def test_a_missing_ego_is_refused_and_not_replaced(tmp_path):
    result = alone(tmp_path, change=lambda planned: with_server(planned, ego_blueprint="vehicle.unicorn"))
    assert result.outcome == "refused" and "vehicle.unicorn" in result.reason


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("2.0", ("leaderboard", "leaderboard-2.0")),
        ("2.1", ("leaderboard", "leaderboard-2.1")),
        ("bench2drive", ("bench2drive", "bench2drive")),
        ("carla_garage", ("carla_garage", "leaderboard-2.0")),
    ],
)
def test_the_check_says_which_fork_and_formula_it_found(tmp_path, name, expected):
    found = checked(setup_of(checkouts=fork(name)), tmp_path)["facts"]["evaluator"]
    assert (found["fork"], found["rules"]) == expected


def test_a_fork_that_ends_routes_early_is_refused_before_launch(tmp_path, monkeypatch):
    monkeypatch.setenv("DATAGEN", "1")
    assert "ends a route at 85%" in checked(setup_of(checkouts=fork("carla_garage")), tmp_path)["error"]


def test_without_a_checkout_the_harness_says_what_to_set(tmp_path):
    assert "LEADERBOARD_ROOT" in checked(setup_of(), tmp_path)["error"]


def edited_copy(copy, file, old, new):
    shutil.copytree(
        checkout("leaderboard/leaderboard"),
        copy / "leaderboard",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    source = copy / "leaderboard" / file
    source.write_text(source.read_text().replace(old, new))
    return copy


def driven_by(copy, planned):
    checkouts = replace(planned.setup.checkouts, leaderboard=str(copy))
    return replace(planned, setup=replace(planned.setup, checkouts=checkouts))


def test_a_fork_that_steps_the_agent_on_every_second_tick_is_refused(tmp_path):
    step = "ego_action = self._agent_wrapper()"
    skipping = "ego_action = self.held = self.held if GameTime.get_frame() % 2 and self.held else self._agent_wrapper()"
    copy = edited_copy(
        tmp_path / "fork", "scenarios/scenario_manager.py", step, f"vars(self).setdefault('held'); {skipping}"
    )
    result = alone(tmp_path, change=lambda planned: driven_by(copy, planned), stop_after_s=1.0)
    assert result.outcome == "refused"
    assert "scenario_manager.py: it does not step the agent once on every tick" in result.reason


def test_an_edited_evaluator_shows_as_a_disagreement_and_its_folder_stays_as_it_was(port, tmp_path):
    copy = edited_copy(
        tmp_path / "my fork é", "utils/statistics_manager.py", "score_penalty = 1.0", "score_penalty = 0.5"
    )
    files = sorted(copy.rglob("*"))
    planned = episode(port, stop_after_s=3.0)
    edited = driven_by(copy, planned).setup
    result = official(replace(planned, setup=edited), tmp_path)
    assert "score_penalty: ours 1.0, official 0.5" in result.disagreements
    assert sorted(copy.rglob("*")) == files
    before, after = (checked(setup, tmp_path)["facts"]["evaluator"] for setup in (planned.setup, edited))
    assert before["leaderboard"]["source"] != after["leaderboard"]["source"]
