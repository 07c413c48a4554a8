"""Notices when another client ticks the server during a drive. The agent would miss those frames."""

from __future__ import annotations

import functools
from typing import Any, Callable

import carla

from routekit.errors import InputError


class ForeignTicks:
    """Compares the frames that pass with the ticks that this process asks for, by patching the client library.

    Create it once the drive has begun: loading a world sends ticks that nobody can count.
    """

    def __init__(self, world: carla.World) -> None:
        self._frame: int | None = world.get_snapshot().frame
        self._noticed = False
        carla.World.tick = self._counting(carla.World.tick)
        for name in ("apply_batch", "apply_batch_sync"):
            setattr(carla.Client, name, self._forgetting_after_a_tick(getattr(carla.Client, name)))

    def check(self) -> None:
        if self._noticed:
            raise InputError(
                "another client ticked the server during the drive, so the drive does not count; "
                "stop that client, and repeat the command"
            )

    def _counting(self, native: Callable[..., int]) -> Callable[..., int]:
        @functools.wraps(native)
        def tick(*arguments: Any, **options: Any) -> int:
            frame = native(*arguments, **options)
            self._noticed |= self._frame is not None and frame > self._frame + 1
            self._frame = frame
            return frame

        return tick

    def _forgetting_after_a_tick(self, native: Callable[..., Any]) -> Callable[..., Any]:
        """A batch can tick too, and does not say which frame that made."""

        @functools.wraps(native)
        def apply(client: carla.Client, commands: Any, do_tick: bool = False) -> Any:
            if do_tick:
                self._frame = None
            return native(client, commands, do_tick)

        return apply
