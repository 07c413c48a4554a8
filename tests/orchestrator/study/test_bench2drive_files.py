"""A study under Bench2Drive's rules writes what Bench2Drive's own tools read."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import carla
import pytest

from orchestrator.study.bench2drive_files import read_weather_table, weather_id
from orchestrator.workflows.compare import compare
from orchestrator.workflows.publish import write_report
from routekit.bench2drive import smoothness
from routekit.routes.route import Scenario, Trigger, Weather
from routekit.routes.route_xml import read_routes
from routekit.trace import read_trace
from tests import gridley
from tests.support import PRIVATE_NETWORK, ROOT, checkout, client_python, orchestrator, shared, standin

UNARMED = ROOT / "benchmarks/bench2drive_unarmed.py"
FOGGY = Weather(0.0, {"fog_density": 40.0})
ROUTES = [gridley.route(gridley.STRAIGHT, "1", weathers=(FOGGY,)), gridley.route(gridley.LEFT, "2")]
TABLE = '<weathers><case weather_id="7"><weather route_percentage="0" fog_density="40.0"/></case></weathers>'
RELEASES = pytest.mark.parametrize("release", ["b2d", "b2d004"])


def scenario(kind, name="a"):
    return Scenario(name, kind, Trigger(104.0, gridley.EAST_Y, 0.0, 0.0), {})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Route 1 is finished and route 2 meets the tick cap. The first is then given a scenario, without a drive."""
    folder = tmp_path_factory.mktemp("bench2drive")
    config = {"engine": "ue4", "routes": "routes.xml", "seeds": 1, "reruns": 0, "slots": 1, "traffic": "none"}
    config |= {"rules": "bench2drive", "limits": {"max_ticks": 150}, "agent": {"file": "reference"}}
    (folder / "orchestrator.yaml").write_text(json.dumps(config))
    short = replace(
        ROUTES[0], keypoints=gridley.route([(100, gridley.EAST_Y), (120, gridley.EAST_Y)]).keypoints
    )
    gridley.route_file(folder / "routes.xml", short, ROUTES[1])
    done = orchestrator("run", "--out", "study", cwd=folder)
    assert done.returncode == 0, done.stderr
    (folder / "checkout/data").mkdir(parents=True)
    (folder / "checkout/data/weather.xml").write_text(TABLE)
    [file] = folder.glob("study/episodes/ue4/route-1/*/*/episode.json")
    episode = json.loads(file.read_bytes())
    episode["route"]["scenarios"] = [scenario("ControlLoss", "../Control Loss")]
    episode["setup"]["checkouts"] = dict.fromkeys(
        ("leaderboard", "scenario_runner", "agents"), str(folder / "checkout")
    )
    file.write_text(json.dumps(episode))
    for _ in ("with the checkout", "without it"):
        write_report(folder / "study")
        shutil.rmtree(folder / "checkout", ignore_errors=True)
    return folder / "study"


def merged(study):
    return json.loads((study / "bench2drive/ue4/seed-0/merged.json").read_bytes())


def run_tool(release, name, *arguments, python=sys.executable, env=()):
    search = {"PYTHONPATH": str(checkout("carla") / "PythonAPI/carla"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [python, UNARMED, checkout(release) / "tools" / name, *arguments]
    done = subprocess.run(command, env={**os.environ, **search, **dict(env)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_records_are_named_as_the_evaluator_names_them_and_a_name_is_never_a_path(study):
    keys = ("scenario_name", "weather_id", "town_name", "save_name")
    assert [[record[key] for key in keys] for record in merged(study)["_checkpoint"]["records"]] == [
        [None, None, "Gridley", "RouteScenario_2_rep0_Gridley_None_None"],
        ["../Control Loss", "7", "Gridley", "RouteScenario_1_rep0_Gridley____Control_Loss_7"],
    ]
    assert (study / "bench2drive/ue4/STAND-IN.txt").exists()


def test_the_merged_file_has_the_studys_score_and_can_be_compared(study):
    [arm] = json.loads((study / "summary.json").read_bytes())["arms"]
    found = merged(study)
    assert (found["driving score"], found["success rate"], found["eval num"]) == (
        pytest.approx(arm["mean"]),
        0.5,
        2,
    )
    [imported] = compare(study / "bench2drive/ue4/seed-0/merged.json").summary.arms
    assert imported.mean == pytest.approx(arm["mean"])


def test_the_metric_file_has_each_tick_in_the_agents_form(study):
    [file] = study.glob("bench2drive/ue4/seed-0/metrics/RouteScenario_2_*/metric_info.json")
    steps = json.loads(file.read_bytes())
    roll, pitch, yaw = steps["149"]["rotation"]
    for name in ("forward_vector", "right_vector"):
        vector = getattr(carla.Rotation(pitch, yaw, roll), f"get_{name}")()
        assert steps["149"][name] == pytest.approx([vector.x, vector.y, vector.z], abs=1e-6)
    assert len(steps) == 150 and steps["149"]["location"][0] > steps["0"]["location"][0] + 10


def test_every_published_route_gets_its_published_weather_id():
    data = checkout("b2d") / "leaderboard/data"
    records = json.loads(shared("data/results/bench2drive/tfpp/merged.json").read_bytes())["_checkpoint"]
    table = read_weather_table(data / "weather.xml")
    ours = {route.id: weather_id(route, table) for route in read_routes(data / "bench2drive220.xml")}
    assert ours == {record["route_id"].split("_")[1]: record["weather_id"] for record in records["records"]}


@RELEASES
def test_its_merging_tool_makes_the_same_file_but_divides_by_220(study, tmp_path, release):
    shutil.copy(study / "results/ue4/seed-0.json", tmp_path)
    run_tool(release, "merge_route_json.py", "-f", tmp_path)
    ours = merged(study)
    scaled = {key: pytest.approx(ours[key] * 2 / 220) for key in ("driving score", "success rate")}
    assert json.loads((tmp_path / "merged.json").read_bytes()) == {**ours, **scaled}


@RELEASES
def test_its_smoothness_tool_agrees_with_ours(study, release):
    folder = study / "bench2drive/ue4/seed-0"
    printed = run_tool(
        release, "efficiency_smoothness_benchmark.py", "-f", folder / "merged.json", "-m", folder / "metrics"
    )
    traces = [read_trace(attempt) for attempt in study.glob("episodes/ue4/*/*/attempt-*")]
    ours = sum(smoothness(trace, len(trace) / 20) for trace in traces) / 2
    assert float(printed.rpartition("=")[2]) == pytest.approx(ours)


@RELEASES
def test_its_ability_tool_reads_the_merged_file(study, tmp_path, release):
    """It needs 220 routes and every ability, so the two drives stand for four kinds, and the rest is missing."""
    kinds = [(0, "Accident"), (0, "ParkingExit"), (0, "InvadingTurn"), (1, "BlockedIntersection")]
    kinds += [(0, "Accident")] * 216
    routes = [
        replace(ROUTES[index], id=str(index + 1 if number < 4 else 100 + number), scenarios=(scenario(kind),))
        for number, (index, kind) in enumerate(kinds)
    ]
    maps = tmp_path / "CarlaUE4/Content/Carla/Maps/OpenDrive"
    maps.mkdir(parents=True)
    shutil.copy(gridley.FILE, maps)
    arguments = ["-f", gridley.route_file(tmp_path / "routes.xml", *routes)]
    arguments += ["-r", shutil.copy(study / "bench2drive/ue4/seed-0/merged.json", tmp_path)]
    if release == "b2d" and not PRIVATE_NETWORK:
        pytest.skip("needs a private network, since this release's tool can reach only port 2000")
    with standin("--port", 2000) if release == "b2d" else contextlib.nullcontext():
        run_tool(
            release,
            "ability_benchmark.py",
            *arguments,
            python=client_python("0.9.15"),
            env={"CARLA_ROOT": tmp_path},
        )
    found = json.loads((tmp_path / "merged_ability.json").read_bytes())
    assert (found["Overtaking"], found["Emergency_Brake"], len(found["crashed"])) == (1, 0, 216)
