"""How many lanes this node runs, and on which GPUs."""

import itertools
import json
import os

from orchestrator import cache, gpus
from orchestrator.config import Config
from orchestrator.errors import Unavailable
from orchestrator.gpus import Card
from orchestrator.scheduling.context import Context
from routekit.agents import BUILT_IN
from routekit.files import write_json

CORES_PER_REAL_SLOT = 4
MOST_STANDIN_SLOTS = 8


def lane_cards(context: Context) -> list[Card | None]:
    config = context.config
    renders = config.real and config.rendering
    own_agent = config.agent.file not in BUILT_IN
    usable = gpus.allowed(config.gpus) if renders or own_agent else []
    cores = len(os.sched_getaffinity(0))
    most = max(1, cores // CORES_PER_REAL_SLOT) if config.real else min(cores, MOST_STANDIN_SLOTS)
    if not usable:
        if renders:
            raise Unavailable(
                "CARLA needs an NVIDIA GPU to render, and nvidia-smi shows none that this job may use. "
                "Check the driver and CUDA_VISIBLE_DEVICES; an agent without cameras can use `rendering: false`"
            )
        return [None] * (config.slots or most)
    server_gb = max(side.profile.vram_gb for side in context.sides.values()) if renders else 0.0
    if config.agent.vram_gb is not None:
        slot_gb: float | None = server_gb + config.agent.vram_gb
    else:
        slot_gb = _remembered_peak(config) or (None if own_agent else server_gb)
    if slot_gb is None:  # nothing is known of the agent's appetite, so the cards are shared only on request
        roomy = [card for card in usable if card.free_gb > server_gb] or usable
        return list(itertools.islice(itertools.cycle(roomy), config.slots or len(roomy)))
    fitting = gpus.share(usable, max(slot_gb, 0.5))
    if not fitting:
        card = max(usable, key=lambda card: card.free_gb)
        context.say(
            f"A slot needs {slot_gb:.1f} GB of GPU memory, and the emptiest card has {card.free_gb:.1f} GB "
            "free. Trying one slot there; CARLA may corrupt its images before it runs out."
        )
        return [card]
    if config.slots and config.slots > len(fitting):
        context.say(
            f"Using {len(fitting)} of {config.slots} slots: each needs {slot_gb:.1f} GB of free GPU memory."
        )
    return list(fitting[: config.slots or max(most, len(usable))])


def remember_peak(config: Config, slot_gb: float) -> None:
    """Keep the GPU memory that a smoke test saw one slot use."""
    write_json(cache.path("vram", _peak_key(config)), slot_gb)


def _remembered_peak(config: Config) -> float | None:
    path = cache.path("vram", _peak_key(config))
    return float(json.loads(path.read_bytes())) if path.exists() else None


def _peak_key(config: Config) -> object:
    return [config.agent.file, config.agent.config, config.real, config.rendering, config.engine]
