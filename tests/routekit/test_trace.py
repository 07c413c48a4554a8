import gzip
import json
import random
import struct
import subprocess
import sys

import pytest

from routekit.errors import InputError
from routekit.rules import BENCH2DRIVE, LEADERBOARD_2_0, LEADERBOARD_2_1, Limits
from routekit.scorer import rescore, score_so_far
from routekit.trace import FILE_NAME, Body, Cause, Pose, TraceWriter, codec, read_trace, reader
from tests.routekit.ticks import RED, cruise, header, hit, light_at, numbered, sign_at, stand, write_trace

CAR = Pose(Body(9, "vehicle.mini.cooper", (2.0, 1.0, 0.75)), 12.5, -3.5, 180.0)
RULES_AND_LIMITS = LEADERBOARD_2_0, Limits()


def eventful_trace(folder):
    road = header(20, [light_at(5.0)], [sign_at(12.0)])
    ticks = cruise(0, 22, lights=RED, traffic_mps=20.0, parking=(3.0, 2.5))
    write_trace(folder, ticks, road, [hit(10)], others=[CAR])
    return road, ticks


def test_a_trace_reads_back_as_it_was_written(tmp_path):
    road, ticks = eventful_trace(tmp_path)
    trace = read_trace(tmp_path)
    assert (trace.header, list(trace.ticks())) == (road, list(numbered(ticks)))
    assert (trace.contacts, trace.others(7)) == ([hit(10)], [CAR])


def rewrite(folder, change):
    """Replace each record by those that `change` makes of its tag and payload."""
    with gzip.open(folder / FILE_NAME) as file:
        content = [file.readline()]
        for record in reader._records(folder, file):
            content += [codec.RECORD.pack(tag, len(payload)) + payload for tag, payload in change(*record)]
    (folder / FILE_NAME).write_bytes(gzip.compress(b"".join(content)))


def test_fields_and_optional_records_of_a_later_release_change_nothing(tmp_path):
    road, ticks = eventful_trace(tmp_path)

    def extended(tag, payload):
        if tag == codec.TICK:  # one more field before the tick's own, and one after the only pose
            return [(b"x", b"remark"), (tag, struct.pack("<2d", 7, 8) + payload + struct.pack("<f", 9))]
        record = {"new": 1, **json.loads(payload)}
        if tag == codec.HEADER:
            record["tick_fields"].insert(0, ["wheel_angles", "2d"])
            record["pose_fields"].append(["speed_mps", "f"])
        return [(tag, json.dumps(record).encode())]

    rewrite(tmp_path, extended)
    trace = read_trace(tmp_path)
    assert (trace.header, list(trace.ticks())) == (road, list(numbered(ticks)))
    assert (trace.contacts, trace.others(7)) == ([hit(10)], [CAR])


def test_a_record_that_a_later_release_needs_for_the_score_is_not_skipped(tmp_path):
    eventful_trace(tmp_path)
    rewrite(tmp_path, lambda tag, payload: [(tag, payload), *[(b"X", b"")] * (tag == codec.HEADER)])
    with pytest.raises(InputError, match="unknown kind"):
        read_trace(tmp_path)


def test_a_contact_that_arrived_late_is_judged_at_its_own_frame(tmp_path):
    write_trace(tmp_path, cruise(), contacts=[hit(50)])
    assert rescore(tmp_path, *RULES_AND_LIMITS)["scores"]["score_composed"] == 60.0
    assert rescore(tmp_path, LEADERBOARD_2_1, Limits())["scores"]["score_composed"] == 58.823529


def test_stricter_limits_cut_a_drive_short(tmp_path):
    write_trace(tmp_path, cruise(0, 51) + stand(50.75, 1300) + cruise(51))
    assert rescore(tmp_path, *RULES_AND_LIMITS)["status"] == "Perfect"
    strict = rescore(tmp_path, BENCH2DRIVE, BENCH2DRIVE.limits)
    assert (strict["status"], strict["scores"]["score_composed"]) == ("Failed - Agent got blocked", 25.0)


@pytest.mark.parametrize("cause", [None, Cause.STOPPED])
def test_a_drive_that_ended_too_early_to_tell_is_refused(tmp_path, cause):
    write_trace(tmp_path, stand(0.0, 1201), cause=cause)
    with pytest.raises(InputError, match=r"trace\.gz: .* 1201 ticks, too early"):
        rescore(tmp_path, *RULES_AND_LIMITS)


def test_an_agents_crash_stands_under_any_limits(tmp_path):
    write_trace(tmp_path, cruise(0, 51), cause=Cause.AGENT_CRASHED)
    assert rescore(tmp_path, BENCH2DRIVE, BENCH2DRIVE.limits)["status"] == "Failed - Agent crashed"


def test_a_killed_attempt_leaves_its_score_so_far_but_no_score(tmp_path):
    assert score_so_far(tmp_path, *RULES_AND_LIMITS) is None
    writer = TraceWriter(tmp_path, header())
    writer.contact(hit(10))
    for tick in numbered(cruise(0, 55)):
        writer.tick(tick)
    assert score_so_far(tmp_path, *RULES_AND_LIMITS) == 24.5 * 0.6  # the last half second was not flushed
    with pytest.raises(InputError, match=r"trace\.gz: the trace is truncated"):
        rescore(tmp_path, *RULES_AND_LIMITS)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "truncated"),
        (b'{"_checkpoint": {}}', "not a trace"),
        (gzip.compress(b"some other file\n"), "not a trace"),
        (gzip.compress(codec.MAGIC + b"3\n"), "a later release"),
        (gzip.compress(codec.MAGIC + codec.FORMAT + codec.RECORD.pack(b"H", 2**31)), "too large"),
        (
            gzip.compress(codec.MAGIC + codec.FORMAT + codec.RECORD.pack(b"H", 10**5) + b"[" * 10**5),
            "damaged",
        ),
        (None, "No such file"),
    ],
    ids=["empty", "json", "gzip", "newer", "huge", "nested", "absent"],
)
def test_a_foreign_file_is_refused_by_name(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / FILE_NAME).write_bytes(content)
    with pytest.raises(InputError, match=complaint) as refusal:
        read_trace(tmp_path)
    assert str(tmp_path / FILE_NAME) in str(refusal.value)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_RECORDS"])
def test_a_trace_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    eventful_trace(tmp_path)
    monkeypatch.setattr(reader, limit, 30)
    with pytest.raises(InputError, match="too large"):
        read_trace(tmp_path)


def test_no_truncation_or_flipped_bit_changes_a_score_unnoticed(tmp_path):
    eventful_trace(tmp_path)
    file, expected, rng = tmp_path / FILE_NAME, rescore(tmp_path, *RULES_AND_LIMITS), random.Random(0)
    whole = file.read_bytes()
    for size in range(0, len(whole), 7):
        file.write_bytes(whole[:size])
        with pytest.raises(InputError, match=FILE_NAME):
            rescore(tmp_path, *RULES_AND_LIMITS)
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        file.write_bytes(damaged)
        try:
            assert rescore(tmp_path, *RULES_AND_LIMITS) == expected
        except InputError as refusal:
            assert FILE_NAME in str(refusal)


def test_fuzzed_content_gives_a_score_or_a_refusal_and_nothing_else(tmp_path):
    eventful_trace(tmp_path)
    file, rng, refused = tmp_path / FILE_NAME, random.Random(0), 0
    content = gzip.decompress(file.read_bytes())
    pieces = [b"NaN", b"1e999", b"null", b"[]", b"-", b"\xff\xff\xff\x7f", b"\0\0\0\0", b'""', b"{}", b"9e9"]
    for _ in range(1000):
        piece = rng.choice([*pieces, rng.randbytes(1), rng.randbytes(4)])
        place = rng.randrange(rng.choice((1200, len(content))))
        file.write_bytes(gzip.compress(content[:place] + piece + content[place + len(piece) :], 1))
        try:
            rescore(tmp_path, *RULES_AND_LIMITS)
            trace = read_trace(tmp_path)
            for tick in range(len(trace)):
                trace.others(tick)
        except InputError as refusal:
            assert FILE_NAME in str(refusal)
            refused += 1
    assert 200 < refused < 1000


def test_scoring_needs_no_client_library():
    modules = "routekit.scorer, routekit.bench2drive, routekit.episode.validity, leaderboard_ue4.parity"
    code = f"import sys, {modules}; sys.exit('carla' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
