"""Samples a node's free memory, its busy cores and the ticks of its episodes."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from orchestrator.runtimes import gpus
from orchestrator.scheduling.fitting import CardId, Load
from routekit.episode.heartbeat import Beat, Phase, last_beat

CGROUPS = Path("/sys/fs/cgroup")


class RunningAttempt(NamedTuple):
    """An attempt that is under way."""

    card: CardId
    arm: str
    folder: Path


class LoadMeter:
    def __init__(self, cards: Collection[CardId]) -> None:
        self._cards = cards
        self._beats: dict[Path, Beat] = {}
        self.cores = sorted(os.sched_getaffinity(0))

    def sample(self, drives: Sequence[RunningAttempt] = ()) -> Load:
        """The load now. An episode's ticks count only if the previous sample also saw it drive."""
        before, self._beats = self._beats, {drive.folder: last_beat(drive.folder) for drive in drives}
        driving: Counter[CardId] = Counter()
        ticks: Counter[str] = Counter()
        driving_s: dict[str, float] = {}
        for card, arm, folder in drives:
            now = self._beats[folder]
            driving[card] += now.phase in (Phase.SIMULATOR, Phase.AGENT)
            if (earlier := before.get(folder)) and 0 < earlier.ticks < now.ticks:
                ticks[arm] += now.ticks - earlier.ticks
                driving_s[arm] = driving_s.get(arm, 0.0) + now.driving_s - earlier.driving_s
        cards = gpus.cards() if any(self._cards) else []
        busy = psutil.cpu_percent(percpu=True)
        return Load(
            {card.uuid: card.free_gb for card in cards if card.uuid in self._cards},
            free_ram_gb(),
            sum(busy[core] for core in self.cores if core < len(busy)) / 100,
            driving,
            ticks,
            driving_s,
        )


def free_ram_gb() -> float:
    """The free RAM of the node, or of this process's control groups if Slurm or Docker has limited it to less."""
    free = [psutil.virtual_memory().available]
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):  # version 2, version 1
            own = Path(group.lstrip("/"))
            for folder in (CGROUPS / controllers / each for each in (own, *own.parents)):
                name = "memory.limit_in_bytes" if controllers else "memory.max"
                with contextlib.suppress(OSError, ValueError):  # "max" is no limit
                    free.append(int((folder / name).read_text()) - _held_bytes(folder))
    return float(min(free)) / 2**30


def _held_bytes(group: Path) -> int:
    """What the kernel cannot take back from a control group, so not its cache of files."""
    stat = (group / "memory.stat").read_text() if (group / "memory.stat").exists() else ""
    return sum(map(int, re.findall(r"^(?:anon|shmem|total_rss|total_shmem) (\d+)$", stat, re.MULTILINE)))
