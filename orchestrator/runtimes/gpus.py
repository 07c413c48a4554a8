"""The node's NVIDIA cards: which ones we may use, how many slots fit, and where a process landed."""

import itertools
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from defusedxml import ElementTree

from routekit.errors import InputError

ANSWER_S = 60.0
LEAST_SERVER_MIB = 1000  # a town takes several GB; Vulkan leaves a few MiB on every card that it lists
HEADROOM = 0.9  # CARLA's use spikes, and it corrupts images before it crashes


@dataclass(frozen=True)
class Card:
    index: int
    uuid: str
    name: str
    driver: str
    free_gb: float


def _nvidia_smi(*options: str) -> str:
    """The output of nvidia-smi; empty on a node with no working driver."""
    if not shutil.which("nvidia-smi"):
        return ""
    try:
        answer = subprocess.run(["nvidia-smi", *options], capture_output=True, text=True, timeout=ANSWER_S)
    except subprocess.TimeoutExpired:  # as it does once a card has fallen off the bus
        return ""
    return answer.stdout if answer.returncode == 0 else ""


def cards() -> list[Card]:
    table = _nvidia_smi(
        "--query-gpu=index,uuid,name,driver_version,memory.free", "--format=csv,noheader,nounits"
    )
    rows = (line.split(", ") for line in table.splitlines())
    # A card that is split into MIG slices gives no figure.
    return [
        Card(int(i), uuid, name, driver, int(mib) / 1024 if mib.isdigit() else 0)
        for i, uuid, name, driver, mib in rows
    ]


def allowed(chosen: Sequence[str] | None) -> list[Card]:
    """The cards that the config names, within those that CUDA_VISIBLE_DEVICES and so Slurm allow."""
    usable = cards()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None:
        names = itertools.takewhile(lambda name: _find(usable, name), visible.split(","))  # as CUDA reads it
        usable = [card for name in list(names) for card in _find(usable, name)]
    elif "SLURM_JOB_ID" in os.environ and chosen is None:
        return []  # Slurm sets the variable for every job that was given a GPU
    for name in chosen or ():
        if not _find(usable, name):
            there = ", ".join(f"{card.index} ({card.uuid})" for card in usable) or "none"
            raise InputError(f"gpus: no card {name} may be used here; the usable ones are: {there}")
    if chosen is None:
        return usable
    return [card for card in usable if any(_find([card], name) for name in chosen)]


def _find(among: Sequence[Card], name: str) -> list[Card]:
    name = name.strip()
    return [
        card
        for card in among
        if name == str(card.index) or (name.startswith("GPU-") and card.uuid.startswith(name))
    ][:1]


def share(usable: Sequence[Card], slot_gb: float) -> list[Card]:
    """A card for each slot that fits in free memory, spread evenly."""
    room = [[card] * int(card.free_gb * HEADROOM // slot_gb) for card in usable]
    return [card for turn in itertools.zip_longest(*room) for card in turn if card]


def cards_of(pids: set[int]) -> set[str] | None:
    """The cards that these processes render on, if any. None if the driver does not tell.

    Only the XML report lists graphics processes.
    """
    report = _nvidia_smi("-q", "-x")
    held = [
        (int(memory[0]), gpu.findtext("uuid", ""))
        for gpu in (ElementTree.fromstring(report).iter("gpu") if report else ())
        for process in gpu.iter("process_info")
        for memory in [process.findtext("used_memory", "N/A").split()]
        if int(process.findtext("pid", "0")) in pids and memory[0].isdigit()
    ]
    return {uuid for mib, uuid in held if mib == max(held)[0] >= LEAST_SERVER_MIB} if held else None


def index_of(uuid: str) -> int:
    return next((card.index for card in cards() if card.uuid == uuid), 0)
