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
    """Calls the agent in its own process, and re-raises the failures that it reports.

    The constructor waits until that process has imported the agent.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel, self._memory = channel, SharedMemoryPool()
        hello = checked_reply(self._channel, facts=dict)
        self.facts: dict[str, str] = hello["facts"]
        channel.send_descriptor(self._memory.descriptor)

    def construct(self, hero: Message, plan: list[Any]) -> None:
        self._channel.send({"call": "construct", "hero": hero, "plan": plan})
        checked_reply(self._channel)

    def setup(self) -> tuple[str, list[Any]]:
        """Run the agent's `setup`, and return its track and its sensor list."""
        self._channel.send({"call": "setup"})
        reply = checked_reply(self._channel, track=str, sensors=list)
        return reply["track"], reply["sensors"]

    def step(self, timestamp: Message, motion: Message, readings: dict[str, Any]) -> Message:
        """Run one step of the agent, and return the fields of its control. `readings` is by sensor id."""
        packed = {
            name: {"block": self._memory.lend(payload)} if isinstance(payload, np.ndarray) else payload
            for name, payload in readings.items()
        }
        self._channel.send({"call": "step", "timestamp": timestamp, "motion": motion, "readings": packed})
        reply = checked_reply(self._channel, released=list, **CONTROL_FIELDS)
        self._memory.take_back(reply["released"])
        if abs(reply["gear"]) > _MAX_GEAR:
            raise ProtocolError(f"a control whose gear, {reply['gear']!s:.20}, is out of range")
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
    """The link of the attempt in that folder. The first call waits for the agent's process to connect."""
    return Link(accept(folder))
