import importlib.util
import json
import math
import random

import numpy as np
import pytest

from orchestrator.analysis.summary import summarise
from orchestrator.report.remarks import remarks
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.records import parse_record
from routekit import bench2drive
from routekit.episode.result import AttemptResult
from routekit.events import Kind
from routekit.results import results_json, route_record
from routekit.rules import Limits
from routekit.trace import Cause, read_trace
from tests.routekit.ticks import at, cruise, hit, judged, record, stand, write_trace
from tests.support import checkout, shared


def test_totals_divide_all_infractions_by_all_kilometres():
    records = [record(cruise(), contacts=[hit(50)]), record(cruise(0, 101), cause=Cause.AGENT_CRASHED)]
    results = results_json(records, ["carla_gnss"], 2)
    totals = results["_checkpoint"]["global_record"]
    assert totals["infractions"]["collisions_vehicle"] == 3.333
    assert (totals["scores_mean"]["score_composed"], totals["scores_std_dev"]["score_composed"]) == (
        55.0,
        7.071,
    )
    assert totals["meta"]["exceptions"] == [["RouteScenario_7_rep0", 1, "Failed - Agent crashed"]]
    assert (results["entry_status"], results["eligible"], results["values"][0]) == ("Finished", True, "55.0")


def test_a_file_with_a_missing_route_has_no_totals():
    results = results_json([record(cruise())], [], 2)
    assert (results["entry_status"], results["eligible"], results["values"]) == ("Started", False, [])
    assert (results["_checkpoint"]["progress"], results["_checkpoint"]["global_record"]) == ([1, 2], {})


@pytest.mark.parametrize(
    "name", ["lb20/polito_results.json", "bench2drive/lead_per_route/11755/checkpoint_endpoint.json"]
)
def test_a_published_file_is_rebuilt_from_its_records_to_the_letter(name):
    published = json.loads(shared(f"data/results/{name}").read_text())
    records = published["_checkpoint"]["records"]
    assert json.dumps(results_json(records, published["sensors"], len(records))) == json.dumps(published)


def test_success_forgives_slowness_and_nothing_else():
    assert bench2drive.is_success("completed", [Kind.MIN_SPEED])
    assert not bench2drive.is_success("completed", [Kind.VEHICLE])
    assert not bench2drive.is_success("agent crashed", [])


def test_efficiency_is_the_mean_checkpoint_without_the_implausible_ones():
    ticks = cruise(0, 11, traffic_mps=0.01) + cruise(11, traffic_mps=8.0)
    assert (
        bench2drive.efficiency(event.percentage for event in judged(ticks, rules="bench2drive").events)
        == 125.0
    )
    assert bench2drive.efficiency([]) is None


@pytest.mark.parametrize(
    ("ticks", "scene", "ending"),
    [
        (cruise(traffic_mps=20.0), {"contacts": [hit(50)]}, "completed"),
        (cruise(0, 50), {"cause": Cause.AGENT_CRASHED}, "agent crashed"),
        (cruise(0, 50) + stand(50, 200), {"limits": Limits(blocked_s=5)}, "stuck"),
        (cruise(0, 50), {"limits": Limits(max_ticks=20)}, "stuck"),
        ([*cruise(0, 50), at(50, 40)], {}, "deviated"),
    ],
)
def test_the_stored_ending_and_events_are_what_the_parser_reads_from_the_record(
    tmp_path, ticks, scene, ending
):
    found = judged(ticks, **scene)
    AttemptResult("scored", record=route_record(found), ending=found.ending, events=list(found.events)).write(
        tmp_path
    )
    stored = AttemptResult.read(tmp_path)
    parsed = parse_record(stored.record)
    assert (stored.ending, parsed.ending, tuple(stored.events)) == (ending, ending, found.events)
    assert sorted(event.kind for event in stored.events) == sorted(one.kind for one in parsed.infractions)


def test_smoothness_is_the_share_of_whole_seconds_without_a_jolt(tmp_path):
    ticks = cruise(0, 10) + cruise(10, 20, acceleration=(-6.0, 0.0, 0.0)) + cruise(20, 45)
    trace = read_trace(write_trace(tmp_path, ticks))
    assert [bench2drive.smoothness(trace, count / 20) for count in (90, 40, 15, 3)] == [0.75, 0.5, 1.0, None]


def test_smoothness_equals_bench2drives_own_tool(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    spec = importlib.util.spec_from_file_location(
        "tool", checkout("b2d") / "tools/efficiency_smoothness_benchmark.py"
    )
    tool, rng, ticks = importlib.util.module_from_spec(spec), random.Random(0), []
    spec.loader.exec_module(tool)
    for number in range(4010):
        yaw = number / 100
        ticks.append(
            at(
                0.0,
                rotation=(0.0, math.degrees(yaw), 0.0),
                forward=(math.cos(yaw), math.sin(yaw), 0.0),
                acceleration=(3 * math.sin(number / 70) + rng.gauss(0, 0.4), 4 * math.sin(number / 95), 0.0),
                angular_velocity=(0.0, 0.0, rng.gauss(0, 0.5) + 2 * math.pi * (number % 150 == 9)),
            )
        )
    trace = read_trace(write_trace(tmp_path, ticks))
    signals = np.array([(tick.acceleration, tick.angular_velocity, tick.forward) for tick in trace.ticks()])
    acceleration, spin, forward = signals.transpose(1, 0, 2)
    right = forward[:, [1, 0, 2]] * (-1, 1, 0)
    expected = tool.seg_compute_comfort_metric(acceleration, spin, forward, right, forward, forward)
    assert 0.2 < bench2drive.smoothness(trace, len(trace) / 20) == expected < 0.8


def test_a_bench2drive_summary_has_each_arms_three_figures(tmp_path):
    ticks = cruise(traffic_mps=20.0)
    records = [record(ticks, contacts=contacts, rules="bench2drive") for contacts in ([], [hit(50)])]
    runs = [
        EpisodeResult("7", seed, 0, parse_record(one), folder=write_trace(tmp_path, ticks))
        for seed, one in enumerate(records)
    ]
    summary = summarise(
        Comparison("bench2drive", [RouteInfo("7")], [ArmResults("ue4", "a", "ue4", "standin", runs)])
    )
    assert summary.as_json()["bench2drive"]["baseline"] == {
        "success_rate": 0.5,
        "efficiency": 50.0,
        "smoothness": 1.0,
    }
    assert "On ue4, Bench2Drive's efficiency is 50.0% and its smoothness is 100.0%" in " ".join(
        remarks(summary)
    )
