"""Decides, from samples of a node's load, how many episodes each card drives at once and how many spare servers it has.

It doubles the slots while that raises the node's ticks a second and all fits, then adds spare servers in the memory
that is left. Whenever memory runs short it takes one away.
"""

import logging
import math
import statistics
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from orchestrator.runtimes.gpus import HEADROOM

MEASURE_S = 20.0  # of each arm's driving, for each slot
LEAST_GAIN = 1.1  # in ticks a second, for which more slots are kept
SLOTS_PER_SPARE = 3
MOST_SLOTS_PER_CARD = 32

CardId = str | None  # a UUID; None on a node that uses no GPU

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Load:
    """A node's load, now and since the sample before."""

    free_gb: Mapping[CardId, float]  # GPU memory
    free_ram_gb: float
    busy_cores: float = 0.0
    driving: Mapping[CardId, int] = field(default_factory=dict)  # episodes
    ticks: Mapping[str, int] = field(default_factory=dict)  # by arm
    driving_s: Mapping[str, float] = field(default_factory=dict)  # the wall time of those ticks


@dataclass
class Share:
    """How many episodes a card drives at once, and how many spare servers it keeps."""

    slots: int
    spares: int = 0

    @property
    def workers(self) -> int:
        return self.slots + self.spares


@dataclass
class _Trial:
    """The samples taken with one number of slots."""

    slots: dict[CardId, int]
    ticks: Counter[str] = field(default_factory=Counter)
    driving_s: dict[str, float] = field(default_factory=dict)
    busy_cores: list[float] = field(default_factory=list)
    driving: list[int] = field(default_factory=list)

    def add(self, load: Load) -> None:
        self.ticks.update(load.ticks)
        for arm, seconds in load.driving_s.items():
            self.driving_s[arm] = self.driving_s.get(arm, 0.0) + seconds
        self.busy_cores.append(load.busy_cores)
        self.driving.append(sum(load.driving.values()))

    def has_measured(self, arm: str) -> bool:
        return self.ticks[arm] > 0 and self.driving_s.get(arm, 0.0) >= MEASURE_S * sum(self.slots.values())

    def ticks_per_s(self, arms: Collection[str]) -> float:
        """The node's ticks a second if every arm had equally many to do, whichever arms happened to run."""
        speeds = [self.ticks[arm] / self.driving_s[arm] for arm in arms]
        return statistics.mean(self.driving) * statistics.harmonic_mean(speeds)


class Fitting:
    def __init__(
        self,
        shares: dict[CardId, Share],
        idle: Load,
        cores: int,
        *,
        fit_slots: bool,
        spare_gb: tuple[float, float] | None,
    ) -> None:
        """It changes `shares`. `idle` is from before any server started.

        `spare_gb` is a spare server's GPU memory and RAM, or None if none is to be added.
        """
        self.shares, self._idle, self._cores = shares, idle, cores
        self._fit_slots, self._spare_gb = fit_slots, spare_gb
        self._slot_gb = self._slot_ram_gb = 0.0  # the most that one slot was seen to take
        self._trial: _Trial | None = self._new_trial() if fit_slots or spare_gb else None
        self._previous: _Trial | None = None

    @property
    def measuring(self) -> bool:
        return self._trial is not None

    def observe(self, load: Load, arms: Collection[str], leaving: bool = False) -> None:
        """`arms` have episodes to come. `leaving` says that a worker that was taken away still holds its memory."""
        if short := self.short_cards(load):
            if not leaving:
                self._back_off(short, load)
            return
        if not (trial := self._trial) or leaving or not arms:
            return
        # Some slots are always between episodes, and just after a change the new ones are all still starting.
        driving, before = (
            sum(load.driving.values()),
            sum(self._previous.slots.values()) if self._previous else 0,
        )
        is_full = driving > before and driving >= 0.75 * sum(trial.slots.values())
        self._measure_memory(load, load.driving if is_full else trial.slots)
        if is_full:
            trial.add(load)
        if all(map(trial.has_measured, arms)):
            self._conclude(trial, arms)

    def short_cards(self, load: Load, reserve: float = 1 - HEADROOM) -> list[CardId]:
        """The cards with less than `reserve` of their memory free. If only RAM is short, the busiest card."""
        short = [
            card for card, gb in load.free_gb.items() if gb < reserve * self._idle.free_gb.get(card, 0.0)
        ]
        if not short and load.free_ram_gb < reserve * self._idle.free_ram_gb:
            return [max(self.shares, key=lambda card: self.shares[card].workers)]
        return short

    def _measure_memory(self, load: Load, slots: Mapping[CardId, int]) -> None:
        for card, free_gb in load.free_gb.items():
            used_gb = self._idle.free_gb.get(card, 0.0) - free_gb
            self._slot_gb = max(self._slot_gb, used_gb / (slots.get(card) or self.shares[card].slots))
        used_gb = self._idle.free_ram_gb - load.free_ram_gb
        self._slot_ram_gb = max(self._slot_ram_gb, used_gb / sum(slots.values()))

    def _conclude(self, trial: _Trial, arms: Collection[str]) -> None:
        previous = self._previous
        shared = [arm for arm in arms if previous and previous.has_measured(arm)]
        if previous and shared and trial.ticks_per_s(shared) < LEAST_GAIN * previous.ticks_per_s(shared):
            self._set_slots(previous.slots, "more gave no more ticks a second")
        elif self._fit_slots and (more := self._more_slots(trial)) != trial.slots:
            self._set_slots(more, f"one takes {self._slot_gb:.1f} GB of GPU memory, and there is room")
            self._previous, self._trial = trial, self._new_trial()
            return
        self._trial = None
        self._add_spares()

    def _more_slots(self, trial: _Trial) -> dict[CardId, int]:
        slots = dict(trial.slots)
        most = min(
            _how_many(self._idle.free_ram_gb * HEADROOM, self._slot_ram_gb),
            _how_many(self._cores, sum(trial.busy_cores) / sum(trial.driving)),
        )
        room = {
            card: min(2 * count, MOST_SLOTS_PER_CARD, self._room(card, 0, self._slot_gb))
            for card, count in slots.items()
        }
        while sum(slots.values()) + 1 <= most and (roomy := [c for c in slots if slots[c] + 1 <= room[c]]):
            slots[min(roomy, key=slots.__getitem__)] += 1
        return slots

    def _add_spares(self) -> None:
        if not self._spare_gb:
            return
        server_gb, server_ram_gb = self._spare_gb
        slots = sum(share.slots for share in self.shares.values())
        ram_gb = self._idle.free_ram_gb * HEADROOM - slots * self._slot_ram_gb
        for card, share in self.shares.items():
            fitting = min(
                self._room(card, share.slots, server_gb),
                _how_many(ram_gb, server_ram_gb),
            )
            share.spares = int(max(0, min(fitting, spares_for(share.slots))))
            ram_gb -= share.spares * server_ram_gb
        if spares := sum(share.spares for share in self.shares.values()):
            log.info(f"Spare servers, started while others drive: {spares}.")

    def _back_off(self, cards: Collection[CardId], load: Load) -> None:
        self._trial = None
        for card in cards:
            share = self.shares[card]
            if share.spares:
                share.spares -= 1
                what = "one spare server"
            elif share.slots > 1 and self._fit_slots:
                share.slots -= 1
                what = "one slot"
            else:
                continue
            left = f"{load.free_gb[card]:.1f} GB on {card} and " if card in load.free_gb else ""
            log.warning(f"Using {what} fewer: only {left}{load.free_ram_gb:.1f} GB of RAM are free.")

    def _set_slots(self, slots: Mapping[CardId, int], why: str) -> None:
        for card, count in slots.items():
            self.shares[card].slots = count
        log.info(f"Now {sum(slots.values())} at a time: {why}.")

    def _room(self, card: CardId, slots: int, each_gb: float) -> float:
        """How many of that size fit beside that many slots. None do on a card that reports no figure."""
        if card is None:
            return math.inf
        usable_gb = self._idle.free_gb.get(card, 0.0) * HEADROOM
        return usable_gb and _how_many(usable_gb - slots * self._slot_gb, each_gb)

    def _new_trial(self) -> _Trial:
        return _Trial({card: share.slots for card, share in self.shares.items()})


def spares_for(slots: int) -> int:
    return math.ceil(slots / SLOTS_PER_SPARE)


def _how_many(room: float, each: float) -> float:
    return room / each if each > 0 else math.inf
