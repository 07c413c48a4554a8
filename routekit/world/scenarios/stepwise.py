"""Runs code that waits for ticks, such as a scenario's constructor, in step with the loop that makes them."""

from __future__ import annotations

import threading
from typing import Any, Callable

import carla

from routekit.world.scenarios.replacing import replaced


class StepwiseCall:
    """Each `resume` runs the call up to its next `World.wait_for_tick`, while the caller waits.

    The call has a thread only to keep its stack. The two never run at once, so wall time decides nothing.
    """

    def __init__(self, call: Callable[[], None]) -> None:
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self._error: BaseException | None = None
        self.done = False
        threading.Thread(target=self._run, args=(call,), daemon=True).start()

    def resume(self) -> None:
        """Raises what the call raised."""
        with replaced([(carla.World, "wait_for_tick", lambda world, *_: self._pause(world))]):
            self._go.release()
            self._paused.acquire()
        if self._error is not None:
            raise self._error

    def _run(self, call: Callable[[], None]) -> None:
        self._go.acquire()
        try:
            call()
        except BaseException as error:
            self._error = error
        self.done = True
        self._paused.release()

    def _pause(self, world: carla.World) -> Any:
        self._paused.release()
        self._go.acquire()
        return world.get_snapshot()
