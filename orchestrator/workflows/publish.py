"""A comparison's findings: analysed, written to a folder, and turned into an exit status. It prints nothing."""

import contextlib
import errno
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.summary import summarise
from orchestrator.report.outputs import write_outputs
from orchestrator.results.comparison import Comparison
from orchestrator.results.episode_rows import EpisodeRow, episode_rows
from orchestrator.results.summary import FILE_NAME, Summary
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison, write_leaderboard_files
from orchestrator.workflows.rescore import rescored
from routekit.errors import InputError


@dataclass(frozen=True)
class Results:
    """What a study or a comparison found."""

    comparison: Comparison
    summary: Summary
    folder: Path | None  # where its report belongs

    @classmethod
    def of(cls, comparison: Comparison, folder: Path | None, rule: DecisionRule | None = None) -> "Results":
        return cls(comparison, summarise(comparison, rule), folder)

    @cached_property
    def episodes(self) -> list[EpisodeRow]:
        """The rows of episodes.csv."""
        return episode_rows(self.comparison, self.folder)

    @property
    def exit_status(self) -> int:
        """1 if an episode is missing or our scorer and the official one disagree on one, else 0."""
        flawed = any(not one.score or one.disagreements for one in self.comparison.episodes)
        return int(flawed or any(arm.unrecorded for arm in self.comparison.arms))


def study_results(study: StudyFolder, rules: str | None = None) -> Results:
    """Read and analyse a study, re-scored if `rules` are given. It writes nothing."""
    if rules is None:
        return Results.of(read_comparison(study), study.folder)
    comparison = rescored(study, rules)
    return Results.of(comparison, study.folder / "rescored" / comparison.rules)


def write_study_results(study: StudyFolder, results: Results) -> None:
    """Write the leaderboard's result files, the summary, the tables and the report."""
    folder = results.folder or study.folder
    if (stored := _scored_episodes(folder)) > (now := results.summary.scored_episodes):
        raise InputError(
            f"{folder}: its {FILE_NAME} rests on {stored} scored episodes, and only {now} are left, so it stays "
            f"as it is. Restore `episodes` from a copy, or move {FILE_NAME} away to report on what is left."
        )
    try:
        write_leaderboard_files(study.manifest(), results.comparison, folder)
        write_outputs(results.comparison, results.summary, folder)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(
            f"{folder}: cannot hold the report ({error.strerror}); "
            f"`orchestrator compare STUDY --rules {results.summary.rules} --out DIR` writes it elsewhere"
        ) from error


def publish_study(study: StudyFolder, rules: str | None = None) -> Results:
    results = study_results(study, rules)
    write_study_results(study, results)
    return results


def write_comparison(results: Results) -> None:
    """Write the outputs of `compare`, if it was given a folder for them."""
    if (folder := results.folder) is None:
        return
    if StudyFolder(folder).exists:
        raise InputError(f"{folder} is a study, and its own report would be lost. Choose another --out.")
    try:
        write_outputs(results.comparison, results.summary, folder)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold the report ({error.strerror}). Choose another --out."
        ) from error


def _scored_episodes(folder: Path) -> int:
    """As the stored summary counts them; 0 without a readable one. Release 0.1 has only each arm's count."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads((folder / FILE_NAME).read_bytes())
        if "scored_episodes" in stored:
            return int(stored["scored_episodes"])
        return sum(totals["scored"] for totals in stored["totals"].values() if totals)
    return 0
