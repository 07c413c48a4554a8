"""A first config, from what this node has."""

import os
import shutil
from pathlib import Path

from orchestrator.config.engines import DEFAULT_ENGINES, load_profile, shipped_versions
from orchestrator.runtimes import gpus
from orchestrator.workflows.init_agent import agent_lines, quoted
from routekit.errors import InputError

READY_MADE_ROUTES = "town10hd-20"


def starter_config(agent: str | None, routes: Path | None, agent_config: str | None = None) -> str:
    """The text of a first config. It names real servers only if this node has some."""
    images, release = _official_images(), _release()
    of_agent = agent_lines(agent or "noisy", agent_config, "ue4" in images)
    has_checkouts = any(line.startswith("checkouts:") for line in of_agent)
    if images or release:
        lines = [
            *_real_servers(images, release),
            f"routes: {quoted(routes or READY_MADE_ROUTES)}",
            *_real_options(has_checkouts),
        ]
    else:
        own_routes = [
            f"routes: {quoted(routes)}",
            "# map: Town10HD.xodr  # the stand-in needs their town's road network",
        ]
        lines = [*_standin(), *(own_routes if routes else [])]
    return "\n".join(
        [
            "# Written by `orchestrator init`. Next: orchestrator doctor, then smoke, then run.",
            *lines,
            *of_agent,
            "seeds: 2",
            "reruns: 1  # repeats of seed 0, for the noise bands",
            "",
        ]
    )


def _real_servers(images: list[str], release: tuple[str, Path] | None) -> list[str]:
    if release and not images:
        engine, folder = release
        return [
            "simulator: carla",
            "runtime: process",
            f"engine: [{engine}]  # add each further engine here and below",
            "engines:",
            f"  # Add `python:` if the {load_profile(engine).version} client is elsewhere.",
            f"  {engine}: {{release: {quoted(folder)}}}",
        ]
    build = " ".join(f"--engine {engine}" for engine in images)
    absent = [load_profile(engine).image for engine in DEFAULT_ENGINES if engine not in images]
    return [
        "simulator: carla",
        f"runtime: docker  # build the clients' images with `orchestrator images build {build}`",
        f"engine: [{', '.join(images)}]"
        + (f"  # to compare, `docker pull {absent[0]}`" if len(images) < 2 else ""),
    ]


def _real_options(has_checkouts: bool) -> list[str]:
    cards = ", ".join(f"{card.index} ({card.name})" for card in gpus.allowed(None))
    return [
        f"# gpus: [0]  # default: all of {cards}"
        if cards
        else "rendering: false  # no GPU was found, so the servers run with -nullrhi, and agents get no camera",
        "# Your checkout of the evaluator drives the engines that it runs on."
        if has_checkouts or os.environ.get("LEADERBOARD_ROOT")
        else "harness: executor  # leaderboard, once LEADERBOARD_ROOT and SCENARIO_RUNNER_ROOT are set",
    ]


def _standin() -> list[str]:
    images = " and ".join(load_profile(engine).image for engine in DEFAULT_ENGINES)
    return [
        "# The CPU stand-in tries an agent and the pipeline, and says nothing of UE4 or UE5.",
        f"# For CARLA, pull {images}, and run `orchestrator init --force`.",
        "simulator: standin",
    ]


def _official_images() -> list[str]:
    """The engines whose image Docker has."""
    if not shutil.which("docker"):
        return []
    from orchestrator.runtimes.docker import connect

    try:
        docker = connect()
    except InputError:
        return []
    return [engine for engine in _engines() if docker.images.list(load_profile(engine).image)]


def _engines() -> list[str]:
    """A name for each shipped profile."""
    return [
        *DEFAULT_ENGINES,
        *(version for version in shipped_versions() if version not in DEFAULT_ENGINES.values()),
    ]


def _release() -> tuple[str, Path] | None:
    """The engine in $CARLA_ROOT. Releases that share a launcher are told apart by their client's file name."""
    if not os.environ.get("CARLA_ROOT"):
        return None
    root = Path(os.environ["CARLA_ROOT"]).resolve()
    engines = [engine for engine in _engines() if (root / load_profile(engine).launcher).is_file()]
    named = [
        name
        for name in engines
        if any(root.glob(f"PythonAPI/carla/dist/carla-{load_profile(name).version}*"))
    ]
    return ([*named, *engines][0], root) if engines else None
