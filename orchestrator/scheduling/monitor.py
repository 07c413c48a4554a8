"""Reports a workload's progress from the study folder, so alike for this machine's workers and for Slurm jobs."""

import contextlib
import threading
import time
from collections.abc import Iterator
from datetime import timedelta

from orchestrator import progress
from orchestrator.results.episodes import Episode
from orchestrator.scheduling.time_left import Running, ends_after_s, typical_s
from orchestrator.scheduling.workload import Workload
from orchestrator.study.attempts import Attempts
from orchestrator.study.status import RunningEpisode, drives_under_way, publish_time_left
from orchestrator.supervision.task import Task
from routekit.episode.heartbeat import Beat

REPORT_S = 1.0


@contextlib.contextmanager
def monitoring(label: str, attempts: Attempts, workload: Workload) -> Iterator[None]:
    monitor, ended = Monitor(workload), threading.Event()
    with progress.reporting(label, *monitor.counts()) as report:

        def keep_reporting() -> None:
            pause_s = REPORT_S
            while not ended.wait(pause_s):
                started = time.monotonic()
                drives = dict(drives_under_way(attempts))
                time_left = monitor.time_left(drives, started)
                lines = tuple(str(RunningEpisode.of(episode, beat)) for episode, beat in drives.items())
                report(*monitor.counts(), time_left, lines)
                with contextlib.suppress(OSError):  # the workers deal with a full disk
                    publish_time_left(attempts, time_left)
                pause_s = max(REPORT_S, 50 * (time.monotonic() - started))

        thread = threading.Thread(target=keep_reporting)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()
        report(*monitor.counts(), "", ())


class Monitor:
    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._started: dict[Episode, float] = {}
        self._last_progress: dict[Episode, Beat] = {}
        self._sampled: float | None = None
        self._slots = 0.0  # a moving average of the episodes under way while others wait

    def counts(self) -> tuple[int, int]:
        """The settled episodes, and all that the study may still want with them."""
        done = sum(map(self._workload.wants, list(self._workload.settled)))
        return done, done + len(self._workload.left())

    def time_left(self, drives: dict[Episode, Beat], now: float) -> str:
        """The time left, in words; empty until something is known of the episodes' pace."""
        left = self._workload.left()
        running = [
            (task, self._running(task, drives[task.episode], now)) for task in left if task.episode in drives
        ]
        waiting = [task for task in left if task.episode not in drives]
        for episode in self._started.keys() - drives.keys():
            del self._started[episode], self._last_progress[episode]
        durations = self._workload.durations
        first_guess_s = None if durations.known else typical_s([each for _, each in running])
        if not left or not (durations.known or first_guess_s):
            self._slots = len(running)
            return ""
        lengths = [(task, first_guess_s or durations.expected_s(task)) for task in waiting]
        if lengths:
            self._count_slots(len(running), lengths[0][1], now)
        slots = max(1, len(running), round(self._slots))
        busy = min(1.0, max(0.1, self._slots / slots))  # the rest of their time, slots wait for servers
        rests = [(task, each.left_s() or first_guess_s or 0.0) for task, each in running]

        def until_look(look: float) -> timedelta:
            seconds = ends_after_s(
                (seconds if task.look <= look else 0.0 for task, seconds in rests),
                (seconds / busy for task, seconds in lengths if task.look <= look),
                slots,
            )
            return timedelta(seconds=round(seconds))

        looks, last = self._workload.looks, max(task.look for task in left)
        if looks and looks.current < last:
            return (
                f"about {until_look(looks.current)} to look {looks.current + 1}, "
                f"and {until_look(last)} if no look stops the study"
            )
        return f"about {until_look(last)} left"

    def _count_slots(self, running: int, episode_s: float, now: float) -> None:
        """Update the moving average of running episodes, whose time constant is two episodes."""
        weight = min(1.0, (now - self._sampled) / (2 * episode_s)) if self._sampled and self._slots else 1.0
        self._slots += weight * (running - self._slots)
        self._sampled = now

    def _running(self, task: Task, beat: Beat, now: float) -> Running:
        moved = self._last_progress.setdefault(task.episode, beat)
        if beat.completion != moved.completion or beat.simulated_s < moved.simulated_s:
            moved = self._last_progress[task.episode] = beat
        durations = self._workload.durations
        return Running(
            beat,
            now - self._started.setdefault(task.episode, now - beat.driving_s),
            beat.simulated_s - moved.simulated_s,
            durations.expected_s(task) if durations.known else None,
        )
