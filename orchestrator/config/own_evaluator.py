"""Finds the evaluator that an agent was written for: most repositories ship an edited copy."""

import re
from dataclasses import dataclass
from pathlib import Path

from orchestrator.config.evaluator_source import EVALUATOR_FILE, EvaluatorSource, source_of

_PLACES = (".", "leaderboard", "leaderboard_autopilot", "Bench2Drive/leaderboard")  # within a repository
_LEVELS_WITHOUT_GIT = 2


@dataclass(frozen=True)
class OwnEvaluator:
    source: EvaluatorSource
    profile: str  # the one that the agent has under it
    repository: Path | None  # None: it is only the study's checkout, and the agent lies elsewhere


def find_own_evaluator(
    file: Path | None, named: Path | None, checkout: Path | None, profile: str | None
) -> OwnEvaluator | None:
    """The `named` one; else one in the agent's repository, the study's `checkout` first; else that checkout.

    With a `profile`, only an evaluator that runs such agents counts. The `leaderboard` profile takes any of
    version 2, and is what an agent has with a checkout outside its repository. A built-in agent has no `file`.
    """
    hint = _profile_by_source(file) if file else "leaderboard"
    bundled = _bundled(file) if file else {}
    if named:
        source = EvaluatorSource(named)
        return OwnEvaluator(
            source, profile or _best(source, hint), bundled.get(named, file and file.parent.parent)
        )
    sources = [source for source in map(EvaluatorSource, bundled) if _suits(source, profile)]
    if sources:
        source = min(sources, key=lambda each: (each.folder != checkout, hint not in each.profiles))
        return OwnEvaluator(source, profile or _best(source, hint), bundled[source.folder])
    if checkout and _suits(source := EvaluatorSource(checkout), profile):
        return OwnEvaluator(
            source, profile or ("leaderboard-1.0" if source.is_version_1 else "leaderboard"), None
        )
    return None


def suggested_profile(file: Path, evaluator: Path) -> str:
    return _best(EvaluatorSource(evaluator), _profile_by_source(file))


def _suits(source: EvaluatorSource, profile: str | None) -> bool:
    return not profile or profile in source.profiles or (profile == "leaderboard" and not source.is_version_1)


def _best(source: EvaluatorSource, hint: str) -> str:
    return hint if hint in source.profiles else source.profiles[0]


def _profile_by_source(file: Path) -> str:
    """carla_garage's agents take a Traffic Manager, and Bench2Drive's split their config at `+`."""
    source = source_of(file)
    if re.search(rb"autonomous_agent_local|def setup\([^)]*traffic_manager", source):
        return "carla_garage"
    return "bench2drive" if re.search(rb"""split\(["']\+["']""", source) else "leaderboard"


def _bundled(file: Path) -> dict[Path, Path]:
    """Each evaluator's folder in the agent's repository, with the folder that holds both."""
    found: dict[Path, Path] = {}
    for root in _repository_folders(file):
        for folder in (root / place for place in _PLACES):
            if (folder / EVALUATOR_FILE).is_file():
                found[folder.resolve()] = root
    return found


def _repository_folders(file: Path) -> list[Path]:
    """Nearest first, up to git's root. A download has none, so there only the usual layouts count."""
    above = [folder for folder in file.parents if folder not in (Path.home(), *Path.home().parents)]
    if roots := [number for number, folder in enumerate(above) if (folder / ".git").exists()]:
        return above[: roots[0] + 1]
    is_usual = file.parent.name.startswith(("team_code", "autoagents"))
    return above[: _LEVELS_WITHOUT_GIT + 1] if is_usual else []
