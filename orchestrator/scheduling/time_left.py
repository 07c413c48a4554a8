"""Estimates when a study's waiting and running episodes will have ended."""

import heapq
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from routekit.episode.heartbeat import Beat

# In simulated time. An ego that has stood for longer than a red light lasts is taken to be stuck.
LONGEST_WAIT_S = 45.0


@dataclass(frozen=True)
class Running:
    """An attempt that is under way."""

    beat: Beat
    elapsed_s: float  # since it took its slot
    standing_s: float  # simulated time since its route completion last rose
    expected_s: float | None  # for the whole episode, from those that have ended

    def at_own_pace_s(self) -> float | None:
        """The wall time that the rest of the route takes at the pace of its part so far."""
        beat = self.beat
        moving_s = beat.simulated_s - self.standing_s
        if beat.completion < 0.05 or not beat.speed or moving_s <= 0:
            return None
        return moving_s / beat.speed * (1 - beat.completion) / beat.completion

    def left_s(self) -> float | None:
        """The longer the ego has stood, the nearer this gets to the limit that will end a stuck drive."""
        beat, own_s = self.beat, self.at_own_pace_s()
        usual_s = self.expected_s and max(
            self.expected_s - self.elapsed_s, self.expected_s * (1 - beat.completion)
        )
        if own_s is not None and usual_s:
            own_s = beat.completion * own_s + (1 - beat.completion) * usual_s
        driving_on_s = usual_s if own_s is None else own_s
        if not (beat.speed and beat.ends_by_s):
            return driving_on_s
        stuck_s = max(0.0, beat.ends_by_s - beat.simulated_s) / beat.speed
        stuck = min(1.0, self.standing_s / LONGEST_WAIT_S) ** 2
        if driving_on_s is None:
            return stuck_s if stuck == 1 else None
        return stuck * stuck_s + (1 - stuck) * driving_on_s


def typical_s(running: Sequence[Running]) -> float | None:
    """An episode's length as the running ones suggest it, for use before any has ended."""
    lengths = [each.elapsed_s + left_s for each in running if (left_s := each.at_own_pace_s()) is not None]
    return statistics.mean(lengths) if lengths else None


def ends_after_s(running_s: Iterable[float], waiting_s: Iterable[float], slots: int) -> float:
    """When the last ends, if each waiting episode in turn takes the slot that is free first."""
    free = list(running_s)
    free += [0.0] * (max(slots, 1) - len(free))
    heapq.heapify(free)
    for length_s in waiting_s:
        heapq.heapreplace(free, free[0] + length_s)
    return max(free)
