"""Where the user's leaderboard, scenario_runner and CARLA `agents` package are."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from orchestrator.config.engines import Engine
from orchestrator.config.evaluator_source import EVALUATOR_FILE, EvaluatorSource
from orchestrator.config.sections import CheckoutsConfig
from routekit.episode.file import Checkouts
from routekit.errors import InputError

AGENTS_IN_RELEASE = Path("PythonAPI", "carla")
HOW_TO_NAME_CHECKOUTS = (
    "Set LEADERBOARD_ROOT, SCENARIO_RUNNER_ROOT and CARLA_ROOT, or `checkouts` in the config, to leaderboard 2.0 "
    "or later"
)

CopyFromImage = Callable[[str, Path], Path]  # from an image and a folder in it, to a copy of that folder


def find_checkouts(
    given: CheckoutsConfig, engines: Sequence[Engine], copy_from_image: CopyFromImage | None
) -> Checkouts | None:
    """From the config, else the environment. `agents` may also come from an engine that the leaderboard runs on."""
    leaderboard = find_leaderboard(given)
    if not leaderboard or EvaluatorSource(leaderboard).is_version_1:  # which only says what its agents get
        return None
    scenario_runner = find_scenario_runner(given)
    donors = [engine for engine in engines if engine.profile.official_evaluator]
    release = next((engine.settings.release for engine in donors if engine.settings.release), None)
    carla = given.carla or _from_environment("CARLA_ROOT") or release
    if not carla and copy_from_image and donors:
        profile, image = donors[0].profile, donors[0].settings.server_image
        carla = copy_from_image(image or profile.image, profile.image_root / AGENTS_IN_RELEASE)
    agents = carla / AGENTS_IN_RELEASE if carla and (carla / AGENTS_IN_RELEASE).is_dir() else carla
    return Checkouts(
        _holding(leaderboard, EVALUATOR_FILE, "LEADERBOARD_ROOT", "leaderboard"),
        _holding(scenario_runner, "srunner/scenariomanager", "SCENARIO_RUNNER_ROOT", "scenario_runner"),
        _holding(agents, "agents/navigation", "CARLA_ROOT", "carla"),
    )


def find_leaderboard(given: CheckoutsConfig) -> Path | None:
    return given.leaderboard or _from_environment("LEADERBOARD_ROOT")


def find_scenario_runner(given: CheckoutsConfig) -> Path | None:
    return given.scenario_runner or _from_environment("SCENARIO_RUNNER_ROOT")


def _from_environment(variable: str) -> Path | None:
    return Path(os.environ[variable]).expanduser().resolve() if os.environ.get(variable) else None


def _holding(folder: Path | None, member: str, variable: str, key: str) -> str:
    if folder and (folder / member).exists():
        return str(folder)
    cause = f"{folder} has no {member}" if folder else f"the evaluator also needs {member}"
    raise InputError(f"{cause}; point {variable} or `checkouts.{key}` at the right folder")
