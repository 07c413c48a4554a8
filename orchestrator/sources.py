"""Any two studies or sets of result files as one comparison, unless they sat different exams."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.analysis.penalties import MODIFIED
from orchestrator.analysis.summary import Summary
from orchestrator.comparison import Comparison, RouteInfo, Run, Side, Simulator, Source
from orchestrator.report import write_outputs
from orchestrator.result_files.collection import read_results
from orchestrator.study.folder import Study
from orchestrator.study.results import read_comparison
from routekit.errors import InputError

SAME_EXAM = "Compare results from the same route file."


def compare_sources(locations: Sequence[Path], engine: str | None = None) -> Comparison:
    """The baseline's location, then the candidate's. One study by itself keeps its own two sides."""
    locations = [Path(os.path.expanduser(location)) for location in locations]  # noqa: PTH111 (never raises)
    studies = [read_comparison(study) if (study := Study(path)).exists else None for path in locations]
    if len(studies) == 1 and studies[0] and not engine:
        return studies[0]
    engine = engine or _shared_engine([study for study in studies if study])
    sources = [
        _from_study(study, location, name, engine) if study else _from_files(location, name)
        for location, name, study in zip(locations, _names(locations), studies, strict=True)
    ]
    rules, routes = _rules(sources), _routes(sources)
    baseline, *candidate = (_with_absent_routes(source, routes) for source in sources)
    forked = ["These penalties follow no known formula, so their split is approximate."] * rules.endswith(
        MODIFIED
    )
    return Comparison(
        simulator=_simulator({source.simulator for source in sources}),
        rules=rules,
        routes=routes,
        baseline=baseline,
        candidate=candidate[0] if candidate else None,
        maps={town: path for source in sources for town, path in source.maps.items()},
        notes=[*dict.fromkeys(note for source in sources for note in source.notes), *forked],
    )


def write_comparison(comparison: Comparison, summary: Summary, folder: Path) -> None:
    if Study(folder).exists:
        raise InputError(f"{folder} is a study, and its own report would be lost. Choose another --out.")
    try:
        write_outputs(comparison, summary, folder)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold the report ({error.strerror}). Choose another --out."
        ) from error


def _names(locations: Sequence[Path]) -> list[str]:
    """The shortest endings of the paths that tell them apart."""
    parts = [Path(os.path.abspath(location)).parts for location in locations]  # noqa: PTH100 (links keep their name)
    for depth in range(1, max(map(len, parts)) + 1):
        names = [str(Path(*path[-depth:])).removesuffix(".json") for path in parts]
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
    chosen = [f"Of a study with two engines, this compares {side.name}; --engine chooses."] * (
        len(study.sides) > 1
    )
    facts = {"source": str(location), "engine": side.name, **study.settings, **side.facts}
    named = replace(side, name=name, facts=facts)
    return Source(study.simulator, [study.rules], study.routes, named, study.maps, [*study.notes, *chosen])


def _from_files(location: Path, name: str) -> Source:
    """A study's own result files still come from its simulator, under its rules."""
    source = read_results(location, name)
    if study := next((study for study in map(Study, location.resolve().parents[:3]) if study.exists), None):
        manifest = study.manifest()
        harness = next((side.harness for side in manifest.sides if side.name in location.parts[-2:]), None)
        side = replace(source.side, harness=harness)
        return replace(source, simulator=manifest.simulator, rules=[manifest.rules], side=side)
    return source


def _simulator(simulators: set[Simulator]) -> Simulator:
    return "standin" if "standin" in simulators else "imported" if "imported" in simulators else "carla"


def _rules(sources: Sequence[Source]) -> str:
    first, last = sources[0], sources[-1]
    common = [name for name in first.rules if name in last.rules]
    # Sides that each follow known rules must follow the same ones.
    if not common or common[0] not in (first.rules[0], last.rules[0]):
        raise InputError(
            f"{first.side.name} was scored under {first.rules[0]} and "
            f"{last.side.name} under {last.rules[0]}, so "
            "their scores cannot be paired. `orchestrator rescore STUDY "
            "--rules NAME` puts a study under other rules."
        )
    limits = [source.side.facts["limits"] for source in sources if "limits" in source.side.facts]
    if limits and limits[0] != limits[-1]:
        raise InputError(
            f"{first.side.name} was driven within the limits {limits[0]} "
            f"and {last.side.name} within {limits[-1]}, "
            "so their scores cannot be paired. Run both with the same `limits`."
        )
    return common[0]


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


def _with_absent_routes(source: Source, routes: Sequence[RouteInfo]) -> Side:
    """A route that only the other side has is a missing episode on this one."""
    side, driven = source.side, {run.route_id for run in source.side.runs}
    absent = [Run(route.id, 0, 0, None) for route in routes if route.id not in driven]
    return replace(side, runs=[*side.runs, *absent], unrecorded=max(side.unrecorded - len(absent), 0))
