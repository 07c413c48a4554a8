"""A first config, from what this node has."""

import json
import os
import shutil
from pathlib import Path

from orchestrator.config.engines import DEFAULT_ENGINES, load_profile
from orchestrator.runtimes import gpus
from routekit.errors import InputError

READY_MADE_ROUTES = "town10hd-20"


def starter_config(agent: str | None, routes: Path | None) -> str:
    """It names real servers only if some are here."""
    images, release = _official_images(), _release()
    if images or release:
        lines = [
            *_real_servers(images, release),
            f"routes: {_quoted(routes or READY_MADE_ROUTES)}",
            *_real_options(),
        ]
    else:
        lines = [*_standin(), *([f"routes: {_quoted(routes)}"] if routes else [])]
    return "\n".join(
        [
            "# Written by `orchestrator init`. Next: orchestrator doctor, then smoke, then run.",
            *lines,
            "agent:",
            f"  file: {_quoted(agent or 'noisy')}  # a leaderboard agent file, or the built-in reference or noisy",
            "  # config: weights/model.pt  # what its setup() is given",
            "  # env: {HF_TOKEN: null}  # null: a secret, taken from your environment and never stored",
            "seeds: 2",
            "reruns: 1  # repeats of seed 0, for the noise bands",
            "",
        ]
    )


def _real_servers(images: list[str], release: Path | None) -> list[str]:
    if not images:
        return [
            "simulator: carla",
            "runtime: process",
            "engine: ue4  # both, once ue5 has a release too",
            "engines:",
            f"  ue4: {{release: {_quoted(release)}}}  # add `python:` if the 0.9.15 client is elsewhere",
            "  # ue5: {release: /opt/carla-0.10.0, python: /opt/ue5-env/bin/python}",
        ]
    absent = [load_profile(engine).image for engine in DEFAULT_ENGINES if engine not in images]
    return [
        "simulator: carla",
        "runtime: docker  # build the clients' images with `orchestrator images build`",
        f"engine: {images[0]}  # both, after `docker pull {absent[0]}`" if absent else "engine: both",
    ]


def _real_options() -> list[str]:
    cards = ", ".join(f"{card.index} ({card.name})" for card in gpus.allowed(None))
    return [
        f"# gpus: [0]  # default: all of {cards}"
        if cards
        else "rendering: false  # no GPU was found, so the servers run with -nullrhi, and agents get no camera",
        "# The official evaluator in $LEADERBOARD_ROOT drives the UE4 side."
        if os.environ.get("LEADERBOARD_ROOT")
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
    return [engine for engine in DEFAULT_ENGINES if docker.images.list(load_profile(engine).image)]


def _release() -> Path | None:
    root = os.environ.get("CARLA_ROOT")
    return Path(root).resolve() if root and Path(root, load_profile("ue4").launcher).is_file() else None


def _quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)  # which YAML reads too
