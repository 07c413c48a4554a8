"""Analyses a comparison, writes its outputs to a folder, and gives its exit status. It prints nothing."""

import contextlib
import errno
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from orchestrator.analysis.looks import DecisionRule
from orchestrator.analysis.summary import summarise
from orchestrator.errors import Unavailable, disk_full
from orchestrator.report.outputs import write_outputs
from orchestrator.results.comparison import Comparison
from orchestrator.results.episode_rows import EpisodeRow, episode_rows
from orchestrator.results.metric_rows import MetricRow, metric_rows
from orchestrator.results.summary import FILE_NAME, Summary
from orchestrator.study.folder import StudyFolder
from orchestrator.study.leaderboard_files import write_leaderboard_files
from orchestrator.study.results import read_comparison
from orchestrator.workflows.rescore import StallLimit, rescored
from routekit.errors import InputError


@dataclass(frozen=True)
class Results:
    """What a study or a comparison found."""

    comparison: Comparison = field(repr=False)  # every episode, as the analysis took it
    summary: Summary = field(repr=False)  # what summary.json holds
    folder: Path | None  # where its report belongs

    @classmethod
    def of(cls, comparison: Comparison, folder: Path | None, rule: DecisionRule | None = None) -> "Results":
        return cls(comparison, summarise(comparison, rule), folder)

    @cached_property
    def episodes(self) -> list[EpisodeRow]:
        """The rows of episodes.csv."""
        return episode_rows(self.comparison, self.folder)

    @cached_property
    def metrics(self) -> list[MetricRow]:
        """The rows of paper/metrics.csv: each arm's metrics and their paired differences, with intervals."""
        return metric_rows(self.summary)

    @property
    def exit_status(self) -> int:
        """1 if an episode is missing or our scorer and the official one disagree on one, else 0."""
        flawed = any(not one.score or one.disagreements for one in self.comparison.episodes)
        return int(flawed or any(arm.unrecorded for arm in self.comparison.arms))


class Unfinished(Unavailable):
    """A study could not go on, or the disk filled up. `results` is what it has so far."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


class NotWritten(InputError):
    """The report of these `results` could not be written."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def load(folder: str | os.PathLike[str]) -> Results:
    """Read and analyse a study, finished or not, of this or any earlier release. It writes nothing."""
    study = StudyFolder(Path(folder))
    return Results.of(read_comparison(study), study.folder)


def write_report(folder: str | os.PathLike[str]) -> Results:
    """As `load`, and rebuild the study's result files, summary, tables and report."""
    return _written(StudyFolder(Path(folder)), load(folder))


def rescore(folder: str | os.PathLike[str], rules: str | None = None, stall_s: StallLimit = None) -> Results:
    """Score a study's traces under other rules, or with a stall limit of so many seconds or "off".

    Its own results stay; the new ones go to `rescored/RULES` in its folder, or `rescored/RULES-stall-LIMIT`.
    """
    if rules is None and stall_s is None:
        raise InputError("nothing to re-score with; give --rules NAME, --stall-s SECONDS or both")
    study = StudyFolder(Path(folder))
    comparison = rescored(study, rules, stall_s)
    name = comparison.rules + ("" if stall_s is None else f"-stall-{_limit_name(comparison.stall_s)}")
    return _written(study, Results.of(comparison, study.folder / "rescored" / name))


def _limit_name(stall_s: float | None) -> str:
    return "off" if stall_s is None else f"{stall_s:g}"


def _written(study: StudyFolder, results: Results) -> Results:
    folder = results.folder or study.folder
    if (stored := _scored_episodes(folder)) > (now := results.summary.scored_episodes):
        raise NotWritten(
            f"{folder}: its {FILE_NAME} rests on {stored} scored episodes, and only {now} are left, so it stays "
            f"as it is. Restore `episodes` from a copy, or move {FILE_NAME} away to report on what is left.",
            results,
        )
    try:
        write_leaderboard_files(study, results.comparison, folder)
        write_outputs(results.comparison, results.summary, folder)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unfinished(disk_full(error), results) from error
        stall_s, options = results.summary.stall_s, f"--rules {results.summary.rules}"
        if stall_s != study.manifest().settings.limits.stall_s:
            options += f" --stall-s {_limit_name(stall_s)}"
        raise NotWritten(
            f"{folder} cannot hold the report ({error.strerror}); "
            f"`orchestrator compare STUDY {options} --out DIR` writes it elsewhere",
            results,
        ) from error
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
            f"{folder} cannot hold the report ({error.strerror}). Choose another --out."
        ) from error


def _scored_episodes(folder: Path) -> int:
    """The number of scored episodes in the stored summary, or 0 without one. Release 0.1 counted only by arm."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads((folder / FILE_NAME).read_bytes())
        if "scored_episodes" in stored:
            return int(stored["scored_episodes"])
        return sum(totals["scored"] for totals in stored["totals"].values() if totals)
    return 0
