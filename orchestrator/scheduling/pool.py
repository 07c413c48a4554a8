"""A node's workers: as many on each card as its share of slots and spare servers says."""

import time
from collections import Counter
from collections.abc import Callable, Collection

from orchestrator.runtimes.gpus import HEADROOM
from orchestrator.scheduling.capacity import spare_gb, worker_cards
from orchestrator.scheduling.fitting import CardId, Fitting, Share, spares_for
from orchestrator.scheduling.load import LoadMeter, RunningAttempt
from orchestrator.scheduling.turns import Turns
from orchestrator.scheduling.worker import Worker
from orchestrator.supervision.context import RunContext

SAMPLE_S = 2.0
LAST_RESERVE = (1 - HEADROOM) / 3  # with less of its memory free, a card cannot wait for an episode to end


class WorkerPool:
    def __init__(self, context: RunContext) -> None:
        self._context, execution, arms = context, context.execution, list(context.arms.values())
        self.slot_names = list(dict.fromkeys(arm.slot for arm in arms))
        self.workers: list[Worker] = []
        self.gpus: list[str] = []  # their models and drivers
        self._shares: dict[CardId, Share] = {}
        self._fitting: Fitting | None = None
        self._sampled = time.monotonic()
        if execution.runtime == "compose":  # its services are fixed: one slot for each agent and engine
            self.slots = len(self.slot_names)
            turns = Turns(self.slots)
            self.workers = [Worker(context, n, None, {name}, turns) for n, name in enumerate(self.slot_names)]
            return
        cards = worker_cards(arms, execution)
        self.slots = len(cards)  # at the start
        self.gpus = sorted({f"{card.name}, driver {card.driver}" for card in cards if card})
        uuids = [card.uuid if card else None for card in cards]
        for uuid, slots in Counter(uuids).items():
            self._shares[uuid] = Share(slots, spares_for(slots) if execution.spare_server is True else 0)
        self._turns = {uuid: Turns(share.slots) for uuid, share in self._shares.items()}
        for uuid in uuids:
            self._add_worker(uuid)
        if self.gpus or any(arm.engine.real for arm in arms):
            self._meter = LoadMeter(self._shares)
            self._fitting = Fitting(
                self._shares,
                self._meter.sample(),
                len(self._meter.cores),
                fit_slots=execution.slots is None,
                spare_gb=spare_gb(arms) if execution.spare_server == "auto" else None,
            )

    @property
    def may_grow(self) -> bool:
        """Whether the number of slots is still being tried out."""
        return bool(self._fitting and self._fitting.measuring and self._context.execution.slots is None)

    def adjust(self, arms: Callable[[], Collection[str]]) -> None:
        """Sample the load now and then, and add or dismiss workers. `arms` gives those with episodes to come."""
        if self._fitting and time.monotonic() - self._sampled >= SAMPLE_S:
            self._observe(self._fitting, arms())
            self._sampled = time.monotonic()
        for card, share in self._shares.items():
            self._turns[card].limit = share.slots
            staying = [worker for worker in self.workers if worker.gpu == card and not worker.dismissed]
            for _ in range(share.workers - len(staying)):
                self._add_worker(card)
            if len(staying) > share.workers:
                self._dismiss_one(staying)

    def _observe(self, fitting: Fitting, arms: Collection[str]) -> None:
        drives = [RunningAttempt(worker.gpu, *drive) for worker in self.workers if (drive := worker.driving)]
        load = self._meter.sample(drives)
        leaving = [worker for worker in self.workers if worker.dismissed and worker.working]
        for worker in leaving:
            worker.interrupted |= worker.gpu in fitting.short_cards(load, LAST_RESERVE)
        fitting.observe(load, arms, bool(leaving))

    def _dismiss_one(self, workers: list[Worker]) -> None:
        """Dismiss a worker, an idle one if possible, but never the last that can drive some arm."""
        for worker in sorted(workers, key=lambda worker: (worker.driving is not None, -worker.number)):
            others = [other.slot_names for other in self.workers if other is not worker]
            if worker.slot_names <= set().union(*others):
                worker.dismiss()
                return

    def _add_worker(self, card: CardId) -> None:
        """Add a worker on the card. It leaves out the slots that all the card's other workers have given up."""
        peers = [worker.slot_names for worker in self.workers if worker.gpu == card and not worker.dismissed]
        names = set().union(*peers) if peers else set(self.slot_names)
        self.workers.append(Worker(self._context, len(self.workers), card, names, self._turns[card]))
