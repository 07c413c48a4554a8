import struct

import pytest

from routekit.episode.heartbeat import FILE_NAME, Beat, Heartbeat, Phase, last_beat
from routekit.rules import LEADERBOARD_2_0, Limits
from routekit.scorer import Scorer
from tests.routekit.ticks import cruise, header, judged, numbered, stand


def test_a_heartbeat_without_progress_reads_with_defaults(tmp_path):
    Heartbeat(tmp_path)
    assert last_beat(tmp_path) == Beat(0, Phase.IMPORTING, 0.0, 0.0, None)
    (tmp_path / FILE_NAME).write_bytes(struct.pack("<QB", 7, Phase.AGENT))  # an earlier release's
    assert last_beat(tmp_path) == Beat(7, Phase.AGENT, 0.0, 0.0, None)


@pytest.mark.parametrize("limits", [Limits(blocked_s=5.0), Limits(max_ticks=150), Limits(blocked_s=1e6)])
def test_an_ego_that_stops_ends_when_the_heartbeat_said(tmp_path, limits):
    scorer, heartbeat = Scorer(header(), LEADERBOARD_2_0, limits), Heartbeat(tmp_path)
    for tick in numbered(cruise(0, 21)):
        scorer.see(tick)
    heartbeat.progress = scorer.progress()
    heartbeat.enter(Phase.AGENT)
    beat, ended = last_beat(tmp_path), judged(cruise(0, 21) + stand(20.75, 7000), limits=limits)
    assert (beat.completion, beat.simulated_s) == pytest.approx((0.1, 2.1))
    assert ended.decided and beat.ends_by_s == pytest.approx(ended.ticks / 20, abs=0.051)
