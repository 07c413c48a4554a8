"""Runs episodes on this machine, a thread per lane."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from orchestrator.episodes import Episode, Task
from orchestrator.errors import Paused, Unavailable
from orchestrator.scheduling.capacity import lane_cards
from orchestrator.scheduling.context import Context, Stopped
from orchestrator.scheduling.lane import Lane
from orchestrator.scheduling.queue import Queue
from orchestrator.scheduling.server import LaunchFailed, Survey
from orchestrator.sides import Side
from routekit.attempt import AttemptResult
from routekit.errors import InputError

CRASH_STREAK = 5
T = TypeVar("T")


@contextlib.contextmanager
def local_scheduler(context: Context) -> Iterator["LocalScheduler"]:
    """For a study that nobody else works on, so whatever is found running is a leftover."""
    context.attempts.recover()
    context.runtime.clean()
    try:
        with contextlib.closing(LocalScheduler(context)) as scheduler:
            yield scheduler
    finally:
        context.attempts.recover()


class LocalScheduler:
    def __init__(self, context: Context) -> None:
        self._context = context
        engines = list(dict.fromkeys(side.engine for side in context.sides.values()))
        if context.config.runtime == "compose":  # its services are fixed: one pair for each engine
            self._lanes = [Lane(context, number, None, {engine}) for number, engine in enumerate(engines)]
            gpus = []
        else:
            cards = lane_cards(context)
            self._lanes = [
                Lane(context, n, card.uuid if card else None, set(engines)) for n, card in enumerate(cards)
            ]
            gpus = sorted({f"{card.name}, driver {card.driver}" for card in cards if card})
        self._homes = {engine: self._lanes[n % len(self._lanes)] for n, engine in enumerate(engines)}
        self._streaks: dict[str, int] = {}
        self._counting = threading.Lock()
        self.hardware: dict[str, Any] = {"slots": len(self._lanes), "gpus": gpus}

    def check(self) -> dict[str, dict[str, Any]]:
        return self._on_home_lanes(list(self._context.sides.values()), Lane.check)

    def survey(self, towns: Mapping[str, tuple[str, ...]]) -> dict[str, Survey]:
        found: dict[str, Survey] = {}

        def ask(lane: Lane, side: Side) -> None:
            try:
                found[side.name] = lane.survey(side, towns[side.name])
            except LaunchFailed as error:
                lane.retire(side.engine)
                able = [other for other in self._lanes if side.engine in other.engines]
                if not able:
                    raise Unavailable(f"the {side.engine} server does not start: {error}") from error
                self._context.say(f"{lane.name(side.engine)} is retired: its server does not start: {error}")
                self._homes[side.engine] = able[0]

        while unasked := [self._context.sides[name] for name in towns if name not in found]:
            self._on_home_lanes(unasked, ask)
        return found

    def inspect(self, towns: Mapping[str, str]) -> dict[str, dict[str, Any]]:
        sides = [self._context.sides[name] for name in towns]
        return self._on_home_lanes(sides, lambda lane, side: lane.inspect(side, towns[side.name]))

    def drive(
        self, tasks: Sequence[Task], caps: dict[Episode, int], on_settled: Callable[[Episode], None]
    ) -> None:
        lanes = [lane for lane in self._lanes if lane.engines]
        queue = Queue(self._context, tasks, caps, {lane.number: lane.engines for lane in lanes})

        def on_result(episode: Episode, result: AttemptResult, settled: bool) -> None:
            if settled:
                on_settled(episode)
            self._judge(episode, result, settled)

        self._together([functools.partial(lane.work, queue, on_result) for lane in lanes])

    def close(self) -> None:
        self._together([lane.close for lane in self._lanes])

    def _judge(self, episode: Episode, result: AttemptResult, settled: bool) -> None:
        if result.outcome == "refused":
            raise InputError(f"{episode}: {result.reason}")
        if result.outcome == "missing":
            self._context.say(f"{episode}: {result.reason}; {'giving up' if settled else 'trying again'}")
            return
        with self._counting:
            streak = self._streaks.get(episode.side, 0) + 1 if result.reason else 0
            self._streaks[episode.side] = streak
        if streak >= CRASH_STREAK:
            raise Paused(
                f"the study is paused: the agent crashed in {streak} episodes in a row on {episode.side}, last with "
                f"{result.reason}. Mend it and start a new study, or repeat the command to go on"
            )

    def _on_home_lanes(self, sides: list[Side], act: Callable[[Lane, Side], T]) -> dict[str, T]:
        found: dict[str, T] = {}
        homes = dict(self._homes)

        def visit(lane: Lane) -> None:
            found.update((side.name, act(lane, side)) for side in sides if homes[side.engine] is lane)

        self._together([functools.partial(visit, lane) for lane in set(homes.values())])
        return {side.name: found[side.name] for side in sides}

    def _together(self, jobs: Sequence[Callable[[], None]]) -> None:
        """Run the jobs at once. The first failure, or Ctrl-C, stops them all."""
        with ThreadPoolExecutor(max(1, len(jobs))) as pool:
            futures = [pool.submit(job) for job in jobs]
            try:
                if wait(futures, return_when=FIRST_EXCEPTION).not_done:
                    self._context.stop.set()
            except BaseException:
                self._context.stop.set()
                while not all(future.done() for future in futures):
                    with contextlib.suppress(KeyboardInterrupt):  # a second must not cut the tidying short
                        wait(futures)
                raise
        for future in futures:
            if (error := future.exception()) and not isinstance(error, Stopped):
                raise error
