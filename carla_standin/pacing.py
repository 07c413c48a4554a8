"""Delays a frame slightly, so that an unpatched client does not hit one of the Traffic Manager's lost wake-ups.

The Traffic Manager's worker ends a cycle with `get_episode_settings` and then sleeps on a condition variable, which
`world.tick()` signals without holding the mutex. If the two coincide, the client hangs for good. So a tick waits
until that call is answered and the worker has had time to fall asleep.

A cycle is recognised by its first two calls together, since the client's own thread may make either alone.
"""

import time

FIRST_CALL, LAST_CALL = "get_vehicle_light_states", "get_episode_settings"
SECOND_CALLS = ("get_weather_parameters", "is_weather_enabled")  # by release
LONGEST_WAIT_S = 0.25  # a Traffic Manager that was stopped never makes its last call
FALLING_ASLEEP_S = 0.0002


class Pacing:
    def __init__(self) -> None:
        self._cycle_deadline = 0.0
        self._asleep_at = 0.0
        self._previous = ""

    def answered(self, name: str) -> None:
        """Note a call from a client that runs a Traffic Manager."""
        previous, self._previous = self._previous, name
        if previous == FIRST_CALL and name in SECOND_CALLS:
            self._cycle_deadline = time.monotonic() + LONGEST_WAIT_S
        elif name == LAST_CALL and self._cycle_deadline:
            self._cycle_deadline, self._asleep_at = 0.0, time.monotonic() + FALLING_ASLEEP_S

    def cycle_left_s(self) -> float:
        """How much longer to wait for the worker's last call."""
        return max(self._cycle_deadline - time.monotonic(), 0.0)

    def let_worker_fall_asleep(self) -> None:
        if (left_s := self._asleep_at - time.monotonic()) > 0:
            time.sleep(left_s)
