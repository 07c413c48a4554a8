"""The line itself: what it carries, and what it refuses."""

import json
import os
import socket
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from routekit.agents.bridge import shared_memory
from routekit.agents.bridge.channel import MAX_REPLY_BYTES, Channel, ProtocolError
from routekit.agents.bridge.link import CONTROL_FIELDS, FAILURES, Link
from routekit.agents.bridge.shared_memory import DTYPES, SharedMemoryPool, SharedMemoryReader
from routekit.errors import BrokenAttempt

CONTROL = {name: kind() for name, kind in CONTROL_FIELDS.items()}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def framed(body):
    return struct.pack("<I", len(body)) + body


def step_answered_with(data):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(framed(b'{"facts": {}}') + data)
        theirs.shutdown(socket.SHUT_WR)
        return Link(Channel(ours, MAX_REPLY_BYTES)).step({}, {}, {"gps": np.zeros(3)})


@pytest.fixture
def ends():
    lender = SharedMemoryPool()
    return lender, SharedMemoryReader(lender.descriptor)


@given(arrays.arrays(st.sampled_from(DTYPES), arrays.array_shapes(max_dims=3, min_side=0)))
def test_an_array_arrives_as_it_left_and_is_writable(array):
    lender = SharedMemoryPool()
    arrived = SharedMemoryReader(lender.descriptor).borrow(
        json.loads(json.dumps(lender.lend(array[..., ::-1])))
    )
    np.testing.assert_array_equal(arrived, array[..., ::-1], strict=True)
    assert arrived.flags.writeable


def test_a_frame_that_the_agent_keeps_a_view_of_is_never_overwritten(ends):
    lender, borrower = ends
    kept = {}
    for tick in range(100):
        image = borrower.borrow(lender.lend(np.full((90, 160, 4), tick, np.uint8)))
        if tick % 25 == 0:
            kept[tick] = image[10:, :, :3].T
        del image
        lender.take_back(borrower.released())
    assert {tick: set(view.flat) for tick, view in kept.items()} == {tick: {tick} for tick in kept}
    assert lender.used_bytes == (len(kept) + 1) * 2**16


def test_an_agent_that_hoards_frames_makes_the_attempt_missing(monkeypatch):
    monkeypatch.setattr(shared_memory, "ADDRESS_SPACE_BYTES", 2**20)
    lender = SharedMemoryPool()
    with pytest.raises(BrokenAttempt, match="shared memory ran out"):
        for _ in range(20):
            lender.lend(np.zeros(60_000, np.uint8))


def test_shared_memory_has_no_name_that_could_be_left_behind(ends):
    assert os.fstat(ends[0].descriptor).st_nlink == 0


def test_an_array_of_objects_is_refused(ends):
    with pytest.raises(ProtocolError, match="plain numbers"):
        ends[1].borrow({"offset": 0, "dtype": "object", "shape": [1]})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (struct.pack("<I", MAX_REPLY_BYTES + 1), "its limit is"),
        (framed(b"[" * 100_000), "not a JSON object"),
        (framed(b"\x80\x04N."), "not a JSON object"),  # a pickle
        (framed(b"{}")[:-1], "process ended"),
        (framed(json.dumps({**CONTROL, "released": [0, 0]}).encode()), "was not in use"),
    ],
    ids=["too long", "too deep", "pickled", "cut off", "released twice"],
)
def test_a_broken_reply_is_broken_machinery(data, cause):
    with pytest.raises(BrokenAttempt, match=cause):
        step_answered_with(data)


@settings(max_examples=300)
@given(
    st.binary(max_size=20)
    | st.binary(max_size=20).map(framed)
    | st.dictionaries(st.sampled_from([*CONTROL, *FAILURES, "released"]), JSON, max_size=2).map(
        lambda changes: framed(json.dumps({**CONTROL, "released": [0], **changes}).encode())
    )
)
def test_any_reply_is_a_control_or_a_named_failure(data):
    import carla

    try:
        fields = step_answered_with(data)
    except tuple(FAILURES.values()):
        return
    assert carla.VehicleControl(**fields).gear == fields["gear"]
