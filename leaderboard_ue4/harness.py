"""One episode through the user's own evaluator, in this process."""

from __future__ import annotations

import platform
from pathlib import Path
from typing import Any

from leaderboard_ue4.checkout import import_checkout
from leaderboard_ue4.drive import EvaluatorDrive
from leaderboard_ue4.patches import patched_imports
from routekit.agents.loading import load_agent
from routekit.episode.entry_point import AttemptFolder
from routekit.episode.file import EpisodeFile, Setup
from routekit.episode.interface import GARAGE_CALLS
from routekit.errors import InputError
from routekit.mirror.crossing import open_mirror
from routekit.world.client import client_version


class OfficialEvaluator:
    def __init__(self, setup: Setup, folder: Path) -> None:
        if setup.checkouts is None:
            raise InputError(
                "the leaderboard harness runs your own evaluator; set LEADERBOARD_ROOT, SCENARIO_RUNNER_ROOT "
                "and CARLA_ROOT, or use `--harness executor`"
            )
        self._mirror = open_mirror(setup, folder)
        self._loaded = load_agent(setup, folder)
        with patched_imports():
            self._checkout = import_checkout(setup.checkouts, setup.agent.interface.calls == GARAGE_CALLS)

    def facts(self) -> dict[str, Any]:
        return {
            "client": client_version(),
            "python": platform.python_version(),
            "evaluator": self._checkout.facts(),
            **self._mirror.imported(),
            **self._loaded.facts,
        }

    def drive(self, episode: EpisodeFile, attempt: AttemptFolder) -> None:
        EvaluatorDrive(self._checkout, self._loaded, episode, attempt, self._mirror).run()
