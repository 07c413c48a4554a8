"""The finished study and the two engines that `explain` compares, and the writing of explain.json."""

import contextlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.analysis.attribution import engine_contrasts, explanation_of
from orchestrator.config.schema import Config
from orchestrator.results.cross import Cross
from orchestrator.results.explanation import (
    FACTORS,
    Controls,
    Engines,
    Explanation,
    NotRun,
    file_names,
    read_crosses,
)
from orchestrator.results.summary import Summary
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.workflows.publish import Results, load, write_report
from routekit.errors import InputError
from routekit.files import write_json

NOT_DRIVEN = NotRun(reason="`orchestrator explain` drives the controls when it is run without --cross")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subject:
    study: StudyFolder
    manifest: Manifest
    results: Results
    sides: Engines
    file: Path  # explain.json, or that of a later engine

    @classmethod
    def of(cls, study: StudyFolder, engine: str | None) -> "Subject":
        """Open the study. Raises InputError unless it is finished, with scores on both the baseline and `engine`."""
        manifest, results = study.manifest(), load(study.folder)
        engines = list(dict.fromkeys(arm.engine for arm in manifest.arms))
        candidate = _candidate(study, engines, engine)
        _refuse_without_a_result(study, manifest, results.summary, candidate)
        sides = Engines(baseline=engines[0], candidate=candidate)
        return cls(study, manifest, results, sides, study.folder / file_names(engines)[candidate])

    def refuse_crossed_engines(self, config: Config) -> None:
        for name in (self.sides.baseline, self.sides.candidate):
            if config.engine_config(name).crossed:
                raise InputError(
                    f"{self.study.folder}: {name} is a crossed engine, and `explain` compares only uncrossed ones. "
                    "Run a study of the two engines that it is made of, and explain that."
                )

    @property
    def running_servers(self) -> dict[str, str]:
        """Those of the two engines that the study drove on a server of the user's, with its address."""
        used = self.manifest.running_servers
        return {name: used[name] for name in (self.sides.baseline, self.sides.candidate) if name in used}

    def require_running_servers(self, config: Config) -> None:
        """Raises InputError unless the config names those servers, since a launched one may be another build."""
        if self.running_servers.keys() - config.running_servers.keys():
            options = " ".join(f"--server {name}={address}" for name, address in self.running_servers.items())
            raise InputError(
                f"{self.study.folder} was driven on a server that you had started, and the controls need the same; "
                f"start it as you did then, and give its address, as in {options}"
            )

    def publish(
        self, controls: Controls | None = None, crosses: Mapping[str, Cross] | None = None
    ) -> Explanation:
        """Write explain.json and the report. If `controls` or `crosses` is None, the stored one is kept."""
        with contextlib.suppress(FileNotFoundError, InputError):  # a damaged file is replaced
            controls = controls or Controls.read(self.file)
            crosses = crosses or read_crosses(self.file)
        if controls is None:
            not_driven = dict.fromkeys(FACTORS, NOT_DRIVEN)
            controls = Controls.model_validate(
                {"simulator": self.manifest.simulator, "sides": self.sides, "missing": [], **not_driven}
            )
        explanation = explanation_of(controls, self.results.summary, crosses)
        write_json(self.file, explanation.as_json())
        write_report(self.study.folder)
        return explanation


def _candidate(study: StudyFolder, engines: list[str], chosen: str | None) -> str:
    baseline, *others = engines
    if not others:
        raise InputError(
            f"{study.folder} has one engine, so there is no gap to explain; run a study with --engine both"
        )
    if chosen is None and len(others) > 1:
        log.info(f"Explaining {others[0]} against {baseline}; --engine picks {' or '.join(others[1:])}.")
    candidate = others[0] if chosen is None else chosen.strip().lower()
    if candidate not in others:
        raise InputError(
            f"--engine: {study.folder} does not compare {chosen!r:.60} with its baseline, {baseline}; "
            f"choose from {', '.join(others)}"
        )
    return candidate


def _refuse_without_a_result(
    study: StudyFolder, manifest: Manifest, summary: Summary, candidate: str
) -> None:
    if not all(
        study.attempts.history(episode).is_settled(manifest.attempts) for episode in manifest.episodes
    ):
        raise InputError(
            f"{study.folder} is unfinished; let its run end, or repeat that command to resume it"
        )
    if not any(contrast.difference for contrast in engine_contrasts(summary, candidate).values()):
        raise InputError(
            f"{study.folder} has no route with a score on both engines; repeat its run with --retry-missing"
        )
