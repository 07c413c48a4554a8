import contextlib
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.analysis.summary import summarise
from orchestrator.report.html import report_html
from orchestrator.results.result_file import MAX_BYTES
from orchestrator.workflows.compare import compare_sources
from routekit.errors import InputError
from tests.orchestrator.made_up import record, result_file, summary_json

HIT = {"collisions_vehicle": ["hit"]}


def summary_of(*locations):
    return summary_json(compare_sources(locations))


def runs_of(*locations):
    return {row["id"]: row["baseline"]["runs"] for row in summary_of(*locations)["routes"]}


def test_shards_beside_their_merge_count_once_and_repeats_count_as_seeds(tmp_path):
    first, second, repeat = record(80, route="10"), record(60, route="2"), record(80, route="10", wall_s=2)
    result_file(tmp_path / "shard_0.json", [{**first, "index": 0}])
    result_file(tmp_path / "shard_1.json", [{**second, "index": 0}])
    result_file(tmp_path / "merged.json", [first, second])
    result_file(tmp_path / "again" / "RESULT.JSON", [repeat])
    (tmp_path / "ability.json").write_text('{"mean": 0.5}')
    (tmp_path / "._merged.json").write_bytes(b"\0\5\26\7")
    assert list(runs_of(tmp_path).items()) == [("2", [60]), ("10", [80, 80])]


def test_a_crash_is_missing_and_an_agents_own_crash_is_a_result(tmp_path):
    records = [
        record(100, route="0"),
        record(0, route="1", status="Failed - Simulation crashed", length_m=0),
        record(40, route="2", status="Failed - Agent crashed"),
    ]
    total = summary_of(result_file(tmp_path / "a.json", records, progress=[3, 4]))["totals"]["baseline"]
    assert (total["mean"], total["missing"], total["bounds"]) == (70, 2, [35, 85])


@pytest.mark.parametrize(
    ("drives", "runs", "missing"),
    [("x7", [70], 0), ("7x", [70], 0), ("xx7", [70], 0), ("xx", [], 1), ("x78", [70, 80], 0)],
)
@pytest.mark.parametrize("seeds", [1, 3])
def test_a_crash_that_was_driven_again_is_a_failed_attempt(tmp_path, drives, runs, missing, seeds):
    for seed in range(seeds):
        others = [record(90, route="1", wall_s=seed + 1), *[record(50, route="2", wall_s=seed)] * (seed > 0)]
        result_file(tmp_path / f"others-{seed}.json", others)
    for number, drive in enumerate(drives):
        crash = {"completion": 0, "status": "Failed - Simulation crashed"}
        outcome = crash if drive == "x" else {"completion": 10 * int(drive)}
        result_file(tmp_path / f"{number}.json", [record(**outcome, route="2", wall_s=9 + number)])
    episodes = [each for each in compare_sources([tmp_path]).arms[0].episodes if each.route_id == "2"]
    assert [each.score.ds for each in episodes if each.score] == runs + [50] * (seeds - 1)
    assert sum(each.score is None for each in episodes) == missing
    assert sum(len(each.failures) for each in episodes) == drives.count("x")


def test_a_crash_in_one_of_three_seeds_stays_missing(tmp_path):
    for seed, status in enumerate([None, "Failed - Simulation crashed", None]):
        records = [record(route="1", wall_s=seed + 1), record(route="2", status=status, wall_s=seed + 1)]
        result_file(tmp_path / f"{seed}.json", records)
    assert summary_of(tmp_path)["totals"]["baseline"]["missing"] == 1


def test_a_route_on_one_arm_only_is_unpaired(tmp_path):
    a = result_file(tmp_path / "a" / "eval.json", [record(route="0")], progress=[1, 2])
    b = result_file(tmp_path / "b" / "eval.json", [record(70, route="0"), record(10, route="1")])
    summary = summary_of(a, b)
    assert summary["unpaired"] == [{"id": "1", "reason": "a/eval: no result"}]
    assert (summary["difference"]["mean"], summary["totals"]["baseline"]["missing"]) == (-30, 1)


@pytest.mark.parametrize(
    ("penalty", "rules"),
    [(0.6, "leaderboard-2.0"), (1 / 1.7, "leaderboard-2.1"), (0.3, "leaderboard-2.0 (modified)")],
)
def test_the_numbers_tell_the_rules_and_a_clean_file_fits_any(tmp_path, penalty, rules):
    clean = result_file(tmp_path / "clean.json", [record()])
    hit = result_file(tmp_path / "hit.json", [record(100, penalty, **HIT)])
    assert summary_of(clean, hit)["rules"] == summary_of(hit, clean)["rules"] == rules


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (record(100, 1 / 1.7, **HIT), r"under leaderboard-2\.0 and b under leaderboard-2\.1"),
        (record(100, 0.3, **HIT), r"b under leaderboard-2\.0 \(modified\)"),
        ({**record(), "town_name": "Town12"}, "b under bench2drive"),
        (record(length_m=900), r"different routes with the id '0' \(150 m and 900 m long\)"),
        (record(route="7"), "no route id in common"),
    ],
)
def test_different_tests_are_never_paired(tmp_path, other, cause):
    with pytest.raises(InputError, match=cause):
        summary_of(
            result_file(tmp_path / "a.json", [record(100, 0.6, **HIT)]),
            result_file(tmp_path / "b.json", [other]),
        )


def test_a_folder_that_mixes_rules_is_refused(tmp_path):
    result_file(tmp_path / "a.json", [record(100, 0.6, **HIT)])
    result_file(tmp_path / "b.json", [record(100, 1 / 1.7, route="1", **HIT)])
    with pytest.raises(InputError, match=r"a\.json was scored under leaderboard-2\.0 and .*b\.json under"):
        summary_of(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (b'{"_checkpoint": {"records": [{"route_id": "Rou', "cut off"),
        (b"route,ds\n1,100\n", "not JSON"),
        (b"\x1f\x8b\x08\x08\xff\xfe", "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"_checkpoint": {"records": []}}', "list of records is empty"),
        (json.dumps({"_checkpoint": {"records": [record(float("nan"))]}}).encode(), r"records\.0\.scores"),
        (json.dumps({"_checkpoint": {"records": [record(140)]}}).encode(), "less than or equal to 100"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "broken.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"broken\.json.*{cause}"):
        summary_of(tmp_path / "broken.json")


def test_a_cut_off_shard_is_not_passed_over(tmp_path):
    whole = result_file(tmp_path / "a.json", [record()])
    (tmp_path / "b.json").write_text(whole.read_text()[:200])
    with pytest.raises(InputError, match=r"b\.json is cut off"):
        summary_of(tmp_path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 64 MiB"):
        summary_of(tmp_path / "huge.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = result_file(tmp_path / "résultats [v2]" / "a b.json", [record(80)])
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding=encoding, newline="\r\n")
    assert runs_of(path) == runs_of(path.parent) == {"0": [80]}


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner)
)
places = st.sampled_from(
    [(key, None) for key in record()] + [(k, i) for k in ("scores", "meta") for i in record()[k]]
)


@given(place=places, value=values)
def test_any_value_anywhere_in_a_record_gives_a_report_or_a_message(tmp_path_factory, place, value):
    odd, (key, inner) = record(50, 0.6, **HIT), place
    odd[key] = {**odd[key], inner: value} if inner else value
    path = result_file(tmp_path_factory.mktemp("odd") / "odd.json", [odd, record(route="1")])
    with contextlib.suppress(InputError):
        comparison = compare_sources([path, path])
        summary = summarise(comparison)
        assert json.dumps(summary.as_json(), allow_nan=False) and report_html(comparison, summary).encode()


def test_compare_needs_no_carla(tmp_path):
    for name, score in (("a", 60), ("b", 90)):
        result_file(tmp_path / f"{name}.json", [record(score, route=str(route)) for route in range(12)])
    script = "import sys; sys.modules['carla'] = None; from orchestrator.cli import main; main()"
    command = [sys.executable, "-c", script, "compare", "a.json", "b.json", "--out", "both"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Different: b scores 30.0 DS higher than a" in done.stdout
    assert (tmp_path / "both" / "report.html").exists()


def test_a_file_of_millions_of_empty_records_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / "wide.json").write_text('{"_checkpoint": {"records": [' + "{}," * 3_000_000 + "{}]}}")
    with pytest.raises(InputError, match="over 4,000,000 values"):
        compare_sources([tmp_path / "wide.json"])
