"""Finds the evaluator that an agent was written for: most repositories ship an edited copy."""

import os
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
    repository: Path | None  # None: the agent lies elsewhere
    is_only_the_checkout: bool = False  # nothing but the study's choice ties it to the agent
    rivals: tuple[tuple[EvaluatorSource, str], ...] = ()  # others that may be its own, each with a profile


def find_own_evaluator(
    file: Path | None, named: Path | None, checkout: Path | None, profile: str | None
) -> OwnEvaluator | None:
    """The `named` one; else one in the agent's repository; else the study's `checkout`.

    Of several in the repository, one that holds the agent's file comes first, and then that checkout. With a
    `profile`, only an evaluator that runs such agents counts. The `leaderboard` profile takes any of version 2, and
    is what an agent has with a checkout outside its repository. A built-in agent has no `file`.
    """
    hint = _profile_by_source(file) if file else "leaderboard"
    bundled = _bundled(file) if file else {}
    if named:
        source = EvaluatorSource(named)
        return OwnEvaluator(source, profile or _best(source, hint), bundled.get(named))
    sources = [source for source in map(EvaluatorSource, bundled) if _suits(source, profile)]
    if file and sources:
        sources = [each for each in sources if each.folder in file.parents] or sources
        source = min(sources, key=lambda each: (each.folder != checkout, hint not in each.profiles))
        wanted = profile or hint
        rivals = [(each, wanted) for each in sources if each != source and wanted in each.profiles]
        if source.is_version_1 and source.has_second:
            rivals.append((source, "carla_garage"))
        return OwnEvaluator(
            source, profile or _best(source, hint), bundled[source.folder], rivals=tuple(rivals)
        )
    if checkout and _suits(source := EvaluatorSource(checkout), profile):
        by_version = "leaderboard-1.0" if source.is_version_1 else "leaderboard"
        return OwnEvaluator(source, profile or by_version, None, is_only_the_checkout=True)
    return None


def evaluator_around_link(written: Path) -> Path | None:
    """The evaluator into whose repository the agent is linked, as Bench2DriveZoo's agents are into Bench2Drive.

    `written` is the absolute path with its links. None if the file that it leads to has an evaluator near it.
    """
    if _bundled(written.resolve()):
        return None
    own = find_own_evaluator(Path(os.path.normpath(written)), None, None, None)
    return own.source.folder if own else None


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
    """Each evaluator's folder in the agent's repository, with the nearest folder above it that holds both.

    An evaluator at the repository's root has none above it, and is given with itself.
    """
    found: dict[Path, Path] = {}
    for root in _repository_folders(file):
        for folder in ((root / place).resolve() for place in _PLACES):
            if (folder / EVALUATOR_FILE).is_file() and found.get(folder, folder) == folder:
                found[folder] = root
    return found


def _repository_folders(file: Path) -> list[Path]:
    """Nearest first, up to git's root. A download has none, so there only the usual layouts count."""
    above = [folder for folder in file.parents if folder not in (Path.home(), *Path.home().parents)]
    if roots := [number for number, folder in enumerate(above) if (folder / ".git").exists()]:
        return above[: roots[0] + 1]
    is_usual = file.parent.name.startswith(("team_code", "autoagents"))
    return above[: _LEVELS_WITHOUT_GIT + 1] if is_usual else []
