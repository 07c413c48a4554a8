"""The harness's connection to the agent's process. It validates every reply."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np

from routekit.agents.bridge.channel import Channel, Message, ProtocolError, accept
from routekit.agents.bridge.shared_memory import SharedMemoryPool
from routekit.agents.hosting.faults import AgentCrashed
from routekit.errors import BrokenAttempt, InputError

FAILURES: dict[str, type[Exception]] = {
    "refused": InputError,
    "missing": BrokenAttempt,
    "crashed": AgentCrashed,
}
CONTROL_FIELDS = {
    **dict.fromkeys(("throttle", "steer", "brake"), float),
    **dict.fromkeys(("hand_brake", "reverse", "manual_gear_shift"), bool),
    "gear": int,
}
_MAX_GEAR = 2**31 - 1


class Link:
    """Building one waits until the agent is imported. Every call raises what the agent's process raised."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._arena = channel, SharedMemoryPool()
        hello = checked_reply(self._channel, facts=dict)
        self.facts: dict[str, str] = hello["facts"]
        channel.send_descriptor(self._arena.descriptor)

    def construct(self, hero: Message, plan: list[Any]) -> None:
        self._channel.send({"call": "construct", "hero": hero, "plan": plan})
        checked_reply(self._channel)

    def setup(self) -> tuple[str, list[Any]]:
        """The agent's track and sensors."""
        self._channel.send({"call": "setup"})
        reply = checked_reply(self._channel, track=str, sensors=list)
        return reply["track"], reply["sensors"]

    def step(self, timestamp: Message, motion: Message, readings: dict[str, Any]) -> Message:
        """The fields of the agent's control. `readings` has a payload for each sensor id."""
        packed = {
            name: {"block": self._arena.lend(payload)} if isinstance(payload, np.ndarray) else payload
            for name, payload in readings.items()
        }
        self._channel.send({"call": "step", "timestamp": timestamp, "motion": motion, "readings": packed})
        reply = checked_reply(self._channel, released=list, **CONTROL_FIELDS)
        self._arena.take_back(reply["released"])
        if abs(reply["gear"]) > _MAX_GEAR:
            raise ProtocolError("a gear that no car has")
        return {name: reply[name] for name in CONTROL_FIELDS}

    def destroy(self) -> None:
        self._channel.send({"call": "destroy"})
        checked_reply(self._channel)


def checked_reply(channel: Channel, **fields: type) -> Message:
    """The next message, which must have fields of these types. Raises the failure that it reports."""
    reply = channel.receive()
    for name, failure in FAILURES.items():
        if isinstance(reply.get(name), str):
            raise failure(reply[name])
    for name, kind in fields.items():
        if type(reply.get(name)) is not kind:
            raise ProtocolError(f"a reply with no {kind.__name__} under {name!r}")
    return reply


@functools.lru_cache(maxsize=None)
def link_of(folder: Path) -> Link:
    """The one link of the attempt in that folder."""
    return Link(accept(folder))
