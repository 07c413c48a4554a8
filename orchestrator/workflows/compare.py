"""Any two studies or sets of result files as one comparison, unless they sat different exams."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from orchestrator.analysis.summary import Summary
from orchestrator.config.yaml_file import expand_home
from orchestrator.report.outputs import write_outputs
from orchestrator.results.comparison import (
    ArmResults,
    Comparison,
    EpisodeResult,
    RouteInfo,
    Simulator,
    Source,
)
from orchestrator.results.importing import read_results
from orchestrator.results.penalties import MODIFIED
from orchestrator.study import MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.results import STAND_IN_NOTE, read_comparison
from orchestrator.workflows.rescore import rescored
from routekit.errors import InputError
from routekit.rules import RULES

SAME_EXAM = "Compare results from the same route file."


def compare_sources(
    locations: Sequence[Path], engine: str | None = None, rules: str | None = None
) -> Comparison:
    """The baseline's location, then the candidate's. One study by itself keeps its own two sides.

    With `rules`, studies are re-scored under them from their traces; result files have to follow them already.
    """
    locations = [expand_home(location) for location in locations]
    studies = [
        _read_study(study, rules) if (study := StudyFolder(path)).exists else None for path in locations
    ]
    if len(studies) == 1 and studies[0] and not engine:
        return studies[0]
    engine = engine or _shared_engine([study for study in studies if study])
    sources = [
        _from_study(study, location, name, engine) if study else _from_files(location, name)
        for location, name, study in zip(locations, _names(locations), studies, strict=True)
    ]
    rules, routes = _rules(sources, rules), _routes(sources)
    _refuse_other_limits(sources[0].side, sources[-1].side)
    baseline, *candidate = (_with_absent_routes(source, routes) for source in sources)
    notes = list(dict.fromkeys(note for source in sources for note in source.notes))
    if rules.endswith(MODIFIED):
        notes.append("These penalties follow no known formula, so their split is approximate.")
    return Comparison(
        simulator=_simulator({source.simulator for source in sources}),
        rules=rules,
        routes=routes,
        baseline=baseline,
        candidate=candidate[0] if candidate else None,
        maps={town: path for source in sources for town, path in source.maps.items()},
        notes=notes,
    )


def write_comparison(comparison: Comparison, summary: Summary, folder: Path) -> None:
    if StudyFolder(folder).exists:
        raise InputError(f"{folder} is a study, and its own report would be lost. Choose another --out.")
    try:
        write_outputs(comparison, summary, folder)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold the report ({error.strerror}). Choose another --out."
        ) from error


def _read_study(study: StudyFolder, rules: str | None) -> Comparison:
    return rescored(study, rules) if rules and rules != study.manifest().rules else read_comparison(study)


def _names(locations: Sequence[Path]) -> list[str]:
    """The shortest endings of the paths that tell them apart."""
    parts = [Path(os.path.abspath(location)).parts for location in locations]  # noqa: PTH100 (links keep their name)
    for depth in range(1, max(map(len, parts)) + 1):
        names = [re.sub(r"(?i)\.json$", "", str(Path(*path[-depth:]))) for path in parts]
        if len(set(names)) == len(names):
            return names
    return ["baseline", "candidate"]


def _shared_engine(studies: Sequence[Comparison]) -> str | None:
    """Where a study has two engines, the first that every study ran."""
    ran = [[side.name for side in study.sides] for study in studies]
    return next((name for names in ran for name in names if all(name in other for other in ran)), None)


def _from_study(study: Comparison, location: Path, name: str, engine: str | None) -> Source:
    side = next((side for side in study.sides if side.name == engine or not engine), None)
    if side is None:
        raise InputError(
            f"{location} ran only {' and '.join(s.name for s in study.sides)}. Correct --engine."
        )
    notes = list(study.notes)
    if len(study.sides) > 1:
        notes.append(f"Of a study with two engines, this compares {side.name}; --engine chooses.")
    facts = {"source": str(location), "engine": side.name, **study.settings, **side.facts}
    named = replace(side, name=name, facts=facts)
    return Source(study.simulator, [study.rules], study.routes, named, study.maps, notes)


def _from_files(location: Path, name: str) -> Source:
    """A study's own result files still come from its simulator, under its rules or those of a re-scoring."""
    source = read_results(location, name)
    folders = sorted({file.parent.resolve() for file in source.files})
    first, *others = [_origin(folder) for folder in folders]
    if other := next((f for f, origin in zip(folders[1:], others, strict=True) if origin != first), None):
        raise InputError(
            f"{location}: {folders[0]} and {other} are not runs of one side, and would be averaged. "
            "Give a study's folder, or one of its results/ENGINE folders."
        )
    if first is None:
        marked = any((folder / STAND_IN_NOTE).exists() for folder in folders)
        return replace(source, simulator="standin") if marked else source
    side = replace(source.side, harness=first.harness)
    return replace(source, simulator=first.simulator, rules=[first.rules], side=side)


class _Origin(NamedTuple):
    simulator: Simulator
    rules: str
    harness: str | None
    within: tuple[str, ...]


def _origin(folder: Path) -> _Origin | None:
    """What the study around a folder of result files says of them, if there is one."""
    study = next((StudyFolder(parent) for parent in folder.parents if (parent / MANIFEST).exists()), None)
    if study is None:
        return None
    manifest, within = study.manifest(), folder.relative_to(study.folder).parts
    harness = next((side.harness for side in manifest.arms if side.name in within), None)
    rules = next((part for part in within if part in RULES), manifest.rules)
    return _Origin(manifest.simulator, rules, harness, within)


def _simulator(simulators: set[Simulator]) -> Simulator:
    return "standin" if "standin" in simulators else "imported" if "imported" in simulators else "carla"


def _rules(sources: Sequence[Source], asked: str | None) -> str:
    first, last = sources[0], sources[-1]
    if asked and (misfit := next((source for source in sources if asked not in source.rules), None)):
        raise InputError(
            f"{misfit.side.name} was scored under {misfit.rules[0]}, and only a study can be re-scored."
        )
    shared = (name for name in first.rules if _follows(first, name) and _follows(last, name))
    if rules := asked or next(shared, None):
        return rules
    fork = next((source.rules[0] for source in sources if source.rules[0].endswith(MODIFIED)), None)
    remedy = (
        f"If one fork scored both, give --rules '{fork}'."
        if fork
        else "--rules NAME re-scores studies first."
    )
    raise InputError(
        f"{first.side.name} was scored under {first.rules[0]} and {last.side.name} under {last.rules[0]}, "
        f"so their scores cannot be paired. {remedy}"
    )


def _follows(source: Source, rules: str) -> bool:
    """Penalties that fit a known formula are not taken for a fork's; a side with none fits any."""
    if rules.endswith(MODIFIED) and rules in source.rules[1:]:
        return all(run.record["scores"]["score_penalty"] == 1 for run in source.side.runs if run.record)
    return rules in source.rules


def _refuse_other_limits(first: ArmResults, last: ArmResults) -> None:
    """Only studies record theirs."""
    limits = first.facts.get("limits"), last.facts.get("limits")
    if all(limits) and limits[0] != limits[1]:
        raise InputError(
            f"{first.name} was driven within the limits {limits[0]} and {last.name} within {limits[1]}, "
            "so their scores cannot be paired. Run both with the same `limits`."
        )


def _routes(sources: Sequence[Source]) -> list[RouteInfo]:
    first, last = sources[0], sources[-1]
    both = f"{first.side.name} and {last.side.name}"
    routes = {route.id: route for route in first.routes}
    if not any(route.id in routes for route in last.routes):
        raise InputError(f"{both} have no route id in common. {SAME_EXAM}")
    same_engine = first.side.facts.get("engine") == last.side.facts.get("engine")
    for route in last.routes:
        known = routes.setdefault(route.id, route)
        replanned = len({known.geometry_hash, route.geometry_hash} - {None}) > 1
        if difference := known.differs_from(route) or (replanned and same_engine and "their points differ"):
            raise InputError(
                f"{both} drove different routes with the id {route.id!r:.60} ({difference}). {SAME_EXAM}"
            )
        routes[route.id] = replace(known, approximate=known.approximate or replanned)
    return list(routes.values())


def _with_absent_routes(source: Source, routes: Sequence[RouteInfo]) -> ArmResults:
    """A route that only the other side has is a missing episode on this one."""
    side, driven = source.side, {run.route_id for run in source.side.runs}
    absent = [EpisodeResult(route.id, 0, 0, None) for route in routes if route.id not in driven]
    return replace(side, runs=[*side.runs, *absent], unrecorded=max(side.unrecorded - len(absent), 0))
