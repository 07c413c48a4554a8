"""`orchestrator compare`: studies and result files as one comparison, if their routes and rules agree."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.analysis.looks import DecisionRule
from orchestrator.config.design import DEFAULT_MARGIN_DS, Estimand
from orchestrator.config.engines import DEFAULT_ENGINES
from orchestrator.config.yaml_file import expand_home
from orchestrator.results.comparable import (
    other_differences,
    refuse_other_tests,
    shared_routes,
    shared_rules,
    shared_stall_limit,
)
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.importing import Source, not_one_arm, read_results
from orchestrator.results.penalties import MODIFIED
from orchestrator.results.provenance import ArmOrigin
from orchestrator.results.registration import ESTIMANDS
from orchestrator.results.shared_drives import without_shared_drives
from orchestrator.study import MANIFEST
from orchestrator.study.folder import StudyFolder
from orchestrator.study.leaderboard_files import STAND_IN_NOTE, arm_origin
from orchestrator.study.results import read_comparison
from orchestrator.workflows.imported_sites import SITES_ARE_KNOWN, with_sites
from orchestrator.workflows.publish import Results, write_comparison
from orchestrator.workflows.rescore import StallLimit, rescored, stall_limit
from routekit.errors import InputError
from routekit.rules import RULES


def compare(
    *sources: str | os.PathLike[str],
    engine: str | None = None,
    rules: str | None = None,
    estimand: Estimand | None = None,
    margin: float | None = None,
    out: str | os.PathLike[str] | None = None,
    stall_s: StallLimit = None,
    names: Sequence[str] | None = None,
    routes: str | os.PathLike[str] | None = None,
) -> Results:
    """Compare each later source with the first, and write the report to `out` if that is given.

    A source is a study, a result file, a folder of them or a pattern. `engine` is the one to take from
    studies that have several, and `rules` and `stall_s` re-score studies first. The verdicts are about
    `estimand` (default: like) with a `margin` of equivalence (default: 5 DS). `names` has one for each
    source, to stand in the tables in place of its path. `routes` is the route file that other evaluators'
    results came from, and tells which routes share a site.
    """
    if not sources:
        raise InputError("nothing to compare; give studies, result files or folders of them")
    if estimand not in (None, *ESTIMANDS):
        raise InputError(f"estimand {estimand!r}: should be one of {', '.join(ESTIMANDS)}")
    if margin is not None and not 0 <= margin <= 100:
        raise InputError(f"margin {margin}: should be from 0 to 100 DS")
    if names and (
        isinstance(names, str) or not len(sources) == len(names) == len({*map(str.strip, names)} - {""})
    ):
        raise InputError(f"--name: give each of the {len(sources)} sources a name of its own, in their order")
    comparison = compare_sources(
        list(map(Path, sources)),
        engine and engine.lower(),
        rules and rules.lower(),
        stall_s,
        names,
        None if routes is None else Path(routes),
    )
    if (own := comparison.registration) and (
        estimand not in (None, own.estimand) or margin not in (None, own.margin_ds)
    ):
        raise InputError(
            f"{sources[0]} registered its own margin and estimand. To ask another question of its episodes, "
            "compare its results/ARM folders."
        )
    rule = DecisionRule(estimand or "like", DEFAULT_MARGIN_DS if margin is None else margin)
    results = Results.of(comparison, None if out is None else expand_home(Path(out)), rule)
    write_comparison(results)
    return results


def compare_sources(
    locations: Sequence[Path],
    engine: str | None = None,
    rules: str | None = None,
    stall_s: StallLimit = None,
    names: Sequence[str] | None = None,
    route_file: Path | None = None,
) -> Comparison:
    """One comparison of all the locations, of which the first is the baseline.

    A single study keeps its own arms and registration. With `rules` or `stall_s`, studies are re-scored from their
    traces; result files have to match already.
    """
    locations = [expand_home(location) for location in locations]
    studies = [
        _read_study(study, rules, stall_s) if (study := StudyFolder(path)).exists else None
        for path in locations
    ]
    if len(studies) == 1 and studies[0] and not engine:
        if names:
            raise InputError(
                f"--name: {locations[0]} by itself keeps the names of its own arms; leave --name out"
            )
        if route_file:
            raise InputError(SITES_ARE_KNOWN)
        return studies[0]
    engine = engine or _shared_engine([study for study in studies if study])
    sources = [
        source
        for location, name, study in zip(locations, names or _names(locations), studies, strict=True)
        for source in (_from_study(study, location, name, engine) if study else [_from_files(location, name)])
    ]
    if len({source.arm.name for source in sources}) < len(sources):
        raise InputError("two sources would give arms of one name; give each study or folder once")
    rules, routes = shared_rules(sources, rules), shared_routes(sources)
    limit_s = shared_stall_limit(sources)
    if stall_s is not None and limit_s != stall_limit(stall_s):
        raise InputError(
            f"--stall-s {stall_s}: result files have no traces, and only a study can be re-scored."
        )
    refuse_other_tests(sources)
    notes = [*dict.fromkeys(note for source in sources for note in source.notes), *other_differences(sources)]
    if rules.endswith(MODIFIED):
        notes.append("These penalties follow no known formula, so their split is approximate.")
    arms, shared = without_shared_drives([_with_absent_routes(source, routes) for source in sources])
    comparison = Comparison(
        rules=rules,
        stall_s=limit_s,
        routes=routes,
        arms=arms,
        maps={town: path for source in sources for town, path in source.maps.items()},
        notes=[*notes, *shared],
    )
    return with_sites(comparison, sources, route_file)


def _read_study(study: StudyFolder, rules: str | None, stall_s: StallLimit) -> Comparison:
    manifest = study.manifest()
    same_limit = stall_s is None or stall_limit(stall_s) == manifest.settings.limits.stall_s
    if same_limit and (not rules or rules == manifest.rules):
        return read_comparison(study)
    return rescored(study, rules, stall_s)


def _names(locations: Sequence[Path]) -> list[str]:
    """The shortest endings of the paths that tell them apart."""
    parts = [Path(os.path.abspath(location)).parts for location in locations]  # noqa: PTH100 (links keep their name)
    for depth in range(1, max(map(len, parts)) + 1):
        names = [re.sub(r"(?i)\.json$", "", str(Path(*path[-depth:]))) for path in parts]
        if len(set(names)) == len(names):
            return names
    return ["baseline", "candidate"] if len(parts) == 2 else [f"source {n}" for n in range(1, len(parts) + 1)]


def _shared_engine(studies: Sequence[Comparison]) -> str | None:
    """The first engine that every study ran, by its name or else by its server's version."""
    names = [*(arm.engine for arm in studies[0].arms), *map(_version, studies[0].arms)] if studies else []
    return next(
        (name for name in names if name and all(_engine_called(name, each) for each in studies)), None
    )


def _engine_called(name: str, study: Comparison) -> str | None:
    """The study's engine of that name, or else its first one of that release."""
    by_release = (arm for arm in study.arms if _version(arm) == DEFAULT_ENGINES.get(name, name))
    return next(
        (arm.engine for arm in (*(arm for arm in study.arms if arm.engine == name), *by_release)), None
    )


def _version(arm: ArmResults) -> str:
    return str(arm.facts.get("server", "")).partition("-")[0]


def _from_study(study: Comparison, location: Path, name: str, engine: str | None) -> list[Source]:
    """A source for each of the study's agents on one engine."""
    manifest = StudyFolder(location).manifest()
    engines = list(dict.fromkeys(arm.engine for arm in manifest.arms))
    if not (engine := _engine_called(engine or engines[0], study)):
        raise InputError(f"{location} ran only {' and '.join(engines)}. Correct --engine.")
    notes = list(study.notes)
    if len(engines) > 1:
        notes.append(f"Of a study with several engines, this compares {engine}; --engine chooses.")
    sources = []
    for described, arm in zip(manifest.arms, study.arms, strict=True):
        if arm.engine == engine:
            label = name if len(study.arms) == len(engines) else f"{name}/{arm.agent}"
            named = replace(arm, name=label, agent=label, facts={"source": str(location), **arm.facts})
            source = Source(named, [study.rules], study.routes, None, study.maps, notes)
            sources.append(_with_origin(source, arm_origin(StudyFolder(location), described, study)))
    return sources


def _from_files(location: Path, name: str) -> Source:
    """Result files as one source.

    Its origin comes from the records or, for release 0.1, from the study around them.
    """
    source = read_results(location, name)
    if source.origin:
        return _with_origin(source, source.origin)
    folders = sorted({file.parent.resolve() for file in source.files})
    found = [(_origin_of_folder(folder), (folder / STAND_IN_NOTE).exists()) for folder in folders]
    if other := next((folder for folder, own in zip(folders, found, strict=True) if own != found[0]), None):
        raise not_one_arm(location, folders[0], other)
    origin, standin = found[0]
    if origin:
        return _with_origin(source, origin)
    return replace(source, arm=replace(source.arm, simulator="standin")) if standin else source


def _origin_of_folder(folder: Path) -> ArmOrigin | None:
    study = next((StudyFolder(parent) for parent in folder.parents if (parent / MANIFEST).exists()), None)
    if study is None:
        return None
    manifest, within = study.manifest(), folder.relative_to(study.folder).parts
    arm = next((arm for arm in manifest.arms if arm.name == folder.name), None)
    rules = next((part for part in within if part in RULES), manifest.rules)
    return arm_origin(study, arm).model_copy(update={"rules": rules}) if arm else None


def _with_origin(source: Source, origin: ArmOrigin) -> Source:
    facts = {
        "engine": origin.engine,
        **origin.settings.model_dump(mode="json"),
        **origin.facts,
        **source.arm.facts,
    }
    arm = replace(
        source.arm,
        engine=origin.engine,
        simulator=origin.simulator,
        harness=origin.harness,
        facts=facts,
        has_seeds=True,
    )
    return replace(source, arm=arm, rules=[origin.rules], origin=origin, notes=[*origin.notes, *source.notes])


def _with_absent_routes(source: Source, routes: Sequence[RouteInfo]) -> ArmResults:
    """The source's arm, with a missing episode for each route that only other arms have.

    A scenario study's folder is exempt: it often drives part of a published set, and lists what it is missing.
    """
    arm = source.arm
    if not source.files and any(route.scenarios for route in source.routes):
        return arm
    absent = [EpisodeResult(route.id, 0, 0, None) for route in routes if route.id not in arm.by_route]
    return replace(arm, episodes=[*arm.episodes, *absent], unrecorded=max(arm.unrecorded - len(absent), 0))
