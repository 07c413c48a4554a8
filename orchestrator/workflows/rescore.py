"""A finished study under other rules, from its traces alone."""

import functools
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

from orchestrator.analysis.looks import look_that_stopped
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import read_comparison
from routekit.errors import InputError
from routekit.results import Record
from routekit.rules import RULES, Limits
from routekit.scorer import rescore


def rescored(study: StudyFolder, rules: str) -> Comparison:
    """A limit that the study set for itself stays; the others follow the new rules."""
    rules = rules.strip().lower()
    if rules not in RULES:
        raise InputError(f"--rules {rules}: should be one of {', '.join(RULES)}")
    comparison = read_comparison(study)
    defaults = asdict(RULES[comparison.rules].limits)
    own = {name: value for name, value in comparison.settings["limits"].items() if value != defaults[name]}
    limits = replace(RULES[rules].limits, **own)
    folders = [run.folder for side in comparison.sides for run in side.runs if run.folder]
    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), 1 + len(folders) // 20)) as pool:
        scored = pool.map(functools.partial(_record, rules, limits), folders, chunksize=8)
        records = dict(zip(folders, scored, strict=True))

    def rejudged(run: EpisodeResult) -> EpisodeResult:
        failures = [replace(failure, score_so_far=None) for failure in run.failures]
        return replace(run, record=records[run.folder] if run.folder else None, failures=failures)

    def judged(side: ArmResults) -> ArmResults:
        return replace(side, runs=list(map(rejudged, side.runs)), calibration_scores={})

    return replace(
        comparison,
        rules=rules,
        stopped_at_look=look_that_stopped(comparison),
        baseline=judged(comparison.baseline),
        candidate=comparison.candidate and judged(comparison.candidate),
        settings={**comparison.settings, "limits": asdict(limits)},
        notes=[*comparison.notes, f"Driven under {comparison.rules}, and re-scored from the traces."],
    )


def _record(rules: str, limits: Limits, folder: Path) -> Record:
    return rescore(folder, RULES[rules], limits)
