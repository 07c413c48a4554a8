"""Tells a harness that has hung from one that is only slow."""

import time
from pathlib import Path

from orchestrator.supervision.context import Timeouts
from routekit.episode.heartbeat import Phase, last_beat


class Watchdog:
    def __init__(self, folder: Path, timeouts: Timeouts) -> None:
        self._folder, self._tick_s = folder, timeouts.tick_s
        self._doubts = 0
        self._limits = {
            Phase.IMPORTING: (timeouts.agent_s, "the agent's imports did not finish", "agent_s"),
            Phase.WAITING: (timeouts.load_s, "the harness did not take its episode", "load_s"),
            Phase.LOADING: (timeouts.load_s, "the world did not load", "load_s"),
            Phase.AGENT_SETUP: (timeouts.agent_s, "the agent's set-up did not finish", "agent_s"),
            Phase.SIMULATOR: (
                timeouts.tick_s,
                "the simulator or the Traffic Manager hung: no tick",
                "tick_s",
            ),
            Phase.AGENT: (timeouts.agent_s, "the agent returned no control", "agent_s"),
            Phase.CLEANUP: (
                min(timeouts.cleanup_s, timeouts.tick_s),
                "the clean-up did not finish",
                "tick_s",
            ),
        }
        self.beat, self._since = last_beat(folder), time.monotonic()

    def should_ping_server(self) -> bool:
        """True at growing intervals during a long step of the agent, which may be waiting for a hung server."""
        waited_s = time.monotonic() - self._since
        due = self.beat.phase is Phase.AGENT and waited_s > self._tick_s * 2**self._doubts
        self._doubts += due
        return due

    def heartbeat_unchanged(self) -> bool:
        return last_beat(self._folder) == self.beat

    def stall(self) -> str | None:
        """What has hung, if the heartbeat has stood still for longer than its phase allows."""
        beat, now = last_beat(self._folder), time.monotonic()
        if beat != self.beat:
            self.beat, self._since, self._doubts = beat, now, 0
        limit_s, what, key = self._limits[beat.phase]
        return f"{what} in {limit_s:g} s (timeouts.{key})" if now - self._since > limit_s else None
