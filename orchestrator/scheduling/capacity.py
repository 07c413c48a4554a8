"""How many slots this node starts with, and on which GPUs."""

import itertools
import json
import logging
import os
from collections.abc import Sequence

from orchestrator import cache
from orchestrator.config.arms import Arm
from orchestrator.config.sections import Execution
from orchestrator.errors import Unavailable
from orchestrator.runtimes import gpus
from orchestrator.runtimes.gpus import Card
from orchestrator.scheduling.load import free_ram_gb
from routekit.agents import BUILT_IN
from routekit.files import write_json

CORES_PER_REAL_SLOT = 4
MOST_STANDIN_SLOTS = 8
# By whether the server renders. A 0.10.0 server is reported to take 11.4 and 3.9 GB; the rest is its client's.
RAM_GB_PER_REAL_SERVER = {True: 14.0, False: 6.0}
IMPORTED_AGENT_GB = 1.0  # a spare's agent has not loaded its weights, but may have started CUDA

log = logging.getLogger(__name__)


def worker_cards(arms: Sequence[Arm], execution: Execution) -> list[Card | None]:
    """A card for each slot. Unless `slots` gives their number, there are no more than free RAM holds."""
    cards = _by_cores_and_gpu_memory(arms, execution)
    if not (any(arm.engine.real for arm in arms) and (slot_gb := _servers_ram_gb(arms))):
        return cards
    free_gb = free_ram_gb()
    fitting = max(1, int(free_gb // slot_gb))
    if fitting >= len(cards):
        return cards
    cause = f"each takes about {slot_gb:g} GB of RAM, and {free_gb:.0f} GB are free"
    if execution.slots:
        log.warning(f"{len(cards)} slots may run out of memory: {cause}.")
        return cards
    log.warning(f"Using {fitting} of {len(cards)} slots: {cause}. `slots` overrides this.")
    return cards[:fitting]


def spare_gb(arms: Sequence[Arm]) -> tuple[float, float] | None:
    """The GPU memory and RAM of a spare server. None if no slot would often wait for a server without one."""
    restarts = any(not engine.profile.reuse_server for arm in arms for engine in arm.engine.parts)
    if not any(arm.engine.real for arm in arms) or not (restarts or len({arm.slot for arm in arms}) > 1):
        return None
    return _servers_gb(arms) + IMPORTED_AGENT_GB, _servers_ram_gb(arms)


def _servers_gb(arms: Sequence[Arm]) -> float:
    return max(sum(engine.profile.vram_gb for engine, draws in arm.launched_servers if draws) for arm in arms)


def _servers_ram_gb(arms: Sequence[Arm]) -> float:
    return max(sum(RAM_GB_PER_REAL_SERVER[renders] for _, renders in arm.launched_servers) for arm in arms)


def _by_cores_and_gpu_memory(arms: Sequence[Arm], execution: Execution) -> list[Card | None]:
    """A card for each slot that the cores and the GPU memory allow. Every slot has room for the largest arm."""
    renders, real = (
        any(draws for arm in arms for _, draws in arm.launched_servers),
        any(arm.engine.real for arm in arms),
    )
    own_agent = any(arm.agent.file not in BUILT_IN for arm in arms)
    usable = gpus.allowed(execution.gpus) if renders or own_agent else []
    cores = len(os.sched_getaffinity(0))
    most = max(1, cores // CORES_PER_REAL_SLOT) if real else min(cores, MOST_STANDIN_SLOTS)
    if not usable:
        if renders:
            raise Unavailable(
                "CARLA needs an NVIDIA GPU to render, and nvidia-smi shows none that this job may use. "
                "Check the driver and CUDA_VISIBLE_DEVICES; an agent without cameras can use `rendering: false`"
            )
        return [None] * (execution.slots or most)
    server_gb = _servers_gb(arms)
    declared = [arm.agent.vram_gb for arm in arms if arm.agent.vram_gb is not None]
    if len(declared) == len(arms):
        slot_gb: float | None = server_gb + max(declared)
    else:
        slot_gb = _remembered_peak(arms) or (None if own_agent else server_gb)
    if slot_gb is None:  # the agent's GPU memory is unknown, so cards are shared only if `slots` asks
        roomy = [card for card in usable if card.free_gb > server_gb] or usable
        return list(itertools.islice(itertools.cycle(roomy), execution.slots or len(roomy)))
    fitting = gpus.share(usable, max(slot_gb, 0.5))
    if not fitting:
        card = max(usable, key=lambda card: card.free_gb)
        log.warning(
            f"A slot needs {slot_gb:.1f} GB of GPU memory, and the emptiest card has {card.free_gb:.1f} GB "
            "free. Trying one slot there; CARLA may corrupt its images before it runs out."
        )
        return [card]
    if execution.slots and execution.slots > len(fitting):
        log.warning(
            f"Using {len(fitting)} of {execution.slots} slots: each needs {slot_gb:.1f} GB of free GPU memory."
        )
    return list(fitting[: execution.slots or max(most, len(usable))])


def remember_peak(arms: Sequence[Arm], slot_gb: float) -> None:
    """Keep the GPU memory that a smoke test saw one slot use."""
    write_json(cache.path("vram", _peak_key(arms)), slot_gb)


def _remembered_peak(arms: Sequence[Arm]) -> float | None:
    path = cache.path("vram", _peak_key(arms))
    return float(json.loads(path.read_bytes())) if path.exists() else None


def _peak_key(arms: Sequence[Arm]) -> object:
    return [
        [arm.agent.file, arm.agent.config, renders, engine.profile.version]
        for arm in arms
        for engine, renders in arm.launched_servers
    ]
