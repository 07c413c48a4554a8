"""Figures that were worked out independently from published runs, to the last digit given."""

import csv
import functools
import json

import pytest

from orchestrator.workflows.compare import compare_sources
from routekit.errors import InputError
from tests.orchestrator.made_up import KINDS, comparison, record, result_file, summary_json
from tests.support import orchestrator, shared


def to_the_digit(text):
    """Numbers as they were printed, each allowed half a unit of its last digit."""
    return [
        pytest.approx(float(word), abs=0.501 * 10.0 ** -len(word.partition(".")[2])) for word in text.split()
    ]


@functools.cache
def interfuser_rows():
    with shared("data/reruns/interfuser_132routes_14settings_10reps.csv").open() as file:
        return list(csv.DictReader(file))


def interfuser(fps, epic, routes=132, repetitions=range(10)):
    by_route = [[] for _ in range(routes)]
    for row in interfuser_rows():
        wanted = (int(row["fps"]), int(row["high_quality"])) == (fps, epic)
        if wanted and int(row["route"]) < routes and int(row["rep"]) in repetitions:
            counts = {kind: ["counted"] * int(row[kind]) for kind in KINDS if kind in row}
            one = record(float(row["rc"]), float(row["penalty"]), status=row["status"], **counts)
            one["scores"]["score_composed"] = float(row["ds"])
            by_route[int(row["route"])].append(one)
    return by_route


def analysed(baseline, candidate):
    return summary_json(comparison(baseline, candidate, rules="leaderboard-1.0"))


def figures(summary):
    difference, variance = summary["difference"], summary["variance"]
    intervals = [difference[name][key] for name in ("these", "like") for key in ("low", "high", "mde")]
    return [difference["mean"], *intervals, variance["route"], variance["route_by_side"], variance["run"]]


@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict", "expected"),
    [
        (
            (20, 1),
            (20, 0),
            "different",
            "-9.8941 -10.851 -8.937 1.368 -13.504 -6.284 5.150 21.143 20.207 12.504",
        ),
        (
            (20, 1, 10, range(3)),
            (20, 0, 10, range(3)),
            "different",
            "-18.6806 -30.167 -7.195 16.317 -31.901 -5.460 18.407 7.370 6.808 21.043",
        ),
        ((20, 1), (18, 1), "equivalent", "0.1295 -0.643 0.902 1.104 -1.714 1.973 2.630 22.903 9.715 10.068"),
        (
            (20, 1, 132, range(3)),
            (20, 1, 132, range(3, 6)),
            "equivalent",
            "-0.6155 -1.996 0.765 1.973 -1.878 0.647 1.802 24.039 0.000 9.729",
        ),
    ],
)
def test_interfuser_gives_the_golden_intervals(baseline, candidate, verdict, expected):
    summary = analysed(interfuser(*baseline), interfuser(*candidate))
    assert figures(summary) == to_the_digit(expected)
    assert summary["difference"]["verdict"] == verdict


def test_the_sign_flip_p_of_ten_routes_is_exact():
    summary = analysed(interfuser(20, 1, 10, range(3)), interfuser(20, 0, 10, range(3)))
    assert summary["difference"]["sign_flip_p"] == 0.015625


def test_the_cost_of_low_rendering_splits_by_cause_and_by_stratum():
    summary = analysed(interfuser(20, 1), interfuser(20, 0))
    parts = {part["name"]: part["contribution"] for part in summary["parts"]}
    names = ["collisions_vehicle", "red_light", "completion", "off_lane_and_other", "stop_infraction"]
    assert [parts[name] for name in names] == to_the_digit("-4.985 -2.153 -1.827 -0.601 -0.204")
    assert [parts["collisions_layout"], parts.get("collisions_pedestrian", 0)] == to_the_digit("-0.124 0.000")
    assert [stratum["routes"] for stratum in summary["strata"]] == [68, 41, 23]
    assert [stratum["contribution"] for stratum in summary["strata"]] == to_the_digit("-3.378 -5.716 -0.800")


def compared(*arguments, status=0):
    done = orchestrator("compare", *arguments, "--json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def six_files(repetitions):
    folder = shared("data/reruns/interfuser_20fps")
    return compared(folder / f"rep{repetitions}/*True.json", folder / f"rep{repetitions}/*False.json")


def test_the_six_interfuser_files_through_the_command():
    expected = "-10.5135 -12.395 -8.632 2.688 -14.328 -6.699 5.442 20.734 19.280 13.359"
    assert figures(six_files("?")) == to_the_digit(expected)


def test_flips_between_two_repetitions_through_the_command():
    epic, low = six_files("[01]")["noise"].values()
    assert [round(132 * arm["flip_rate"], 9) for arm in (epic, low)] == [3, 10]
    bounds = [100 * arm[end] for arm in (epic, low) for end in ("flip_low", "flip_high")]
    assert bounds == to_the_digit("0.47 6.50 3.69 13.49")


@pytest.mark.parametrize(
    ("baseline", "candidate", "status", "verdict", "expected"),
    [
        ("zoo/VAD.json", "zoo/UniAD-Base.json", 1, "inconclusive", "2.2232 -2.514 6.960 213"),
        ("tfpp", "pdm_lite", 0, "different", "12.8099 9.234 16.386 220"),
    ],
)
def test_bench2drive_agents_through_the_command(baseline, candidate, status, verdict, expected):
    folder = shared("data/results/bench2drive")
    found = compared(folder / baseline, folder / candidate, status=status)["difference"]
    assert [found["mean"], found["like"]["low"], found["like"]["high"], found["routes"]] == to_the_digit(
        expected
    )
    assert found["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("UniAD-Base", "46.2335 218 45.8132"),
        ("VAD", "43.7425 213 42.3507"),
        ("TCP-only-traj", "63.3523 208 59.8967"),
    ],
)
def test_the_mean_of_valid_runs_stands_apart_from_bench2drives_headline(name, expected):
    summary = compared(shared(f"data/results/bench2drive/zoo/{name}.json"), status=int("TCP" in name))
    total = summary["totals"]["baseline"]
    assert [total["mean"], total["scored"], summary["bench2drive_headline"]["baseline"]] == to_the_digit(
        expected
    )


def test_crashes_and_hangs_bound_the_mean(tmp_path):
    with shared("data/results/bench2drive/lead_220_per_route.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["agent"] == "tfv6"]
    for row in rows:
        records = (
            [record(float(row["ds"]), route=row["route"], status=row["status"])] if row["status"] else []
        )
        result_file(tmp_path / row["route"] / "checkpoint.json", records, progress=[len(records), 1])
    total = compared(tmp_path, status=1)["totals"]["baseline"]
    assert [total["mean"], total["scored"], *total["bounds"]] == to_the_digit("93.3635 202 85.725 93.906")


@pytest.mark.parametrize(
    ("path", "rules", "expected"),
    [
        ("results/lb10/autopilot_longest6.json", "longest6", "74.4871 36 0"),
        ("results/lb10/sample_result.json", "leaderboard-1.0", "50.7536 60 0"),
        ("results/lb20/polito_results.json", "leaderboard-2.0", "92.4288 1 0"),
        ("results/bench2drive/tfpp", "bench2drive", "84.2059 220 0"),
        ("results/bench2drive/pdm_lite", "bench2drive", "97.0158 220 0"),
        ("results/bench2drive/lead_per_route", "bench2drive", "53.8791 4 2"),
        ("reruns/determinism_check_5_repetitions.json", "leaderboard-1.0", "42.4699 50 0"),
    ],
)
def test_published_files_give_their_totals(path, rules, expected):
    summary = summary_json(compare_sources([shared(f"data/{path}")]))
    total = summary["totals"]["baseline"]
    assert [total["mean"], total["scored"], total["missing"]] == to_the_digit(expected)
    assert summary["rules"] == rules


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("lb10/crashed_transfuser_longest6.json", "Simulation crashed"),
        ("lb10", "different routes with the id '0'"),
        ("lb20/crashed_simulation_results.json", "Simulation crashed"),
        ("lb20/started_empty_results.json", "stopped before it wrote a record"),
        ("bench2drive/started_empty_eval.json", "220 planned"),
        ("bench2drive/tfpp/merged_ability.json", "not a result file"),
        ("bench2drive/lead_220_per_route.csv", "not JSON"),
        (".", "one set of rules at a time"),
    ],
)
def test_published_files_without_totals_name_the_cause(path, cause):
    with pytest.raises(InputError, match=cause):
        compare_sources([shared(f"data/results/{path}")])
