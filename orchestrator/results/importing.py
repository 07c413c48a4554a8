"""A file, a folder or a pattern of result files as one arm of a comparison."""

import glob
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orchestrator.results.comparison import ArmResults, EpisodeResult, Facts, FailedAttempt, RouteInfo
from orchestrator.results.penalties import MODIFIED
from orchestrator.results.provenance import ArmOrigin
from orchestrator.results.records import Record
from orchestrator.results.result_file import FileRecord, NotResultsError, ResultFile, read_result_file
from orchestrator.results.rules_followed import possible_rules
from routekit.errors import InputError

# Records with these statuses hold a score, but not one that the agent earned.
BROKEN = ("Simulation crashed", "couldn't be set up", "sensors were invalid")
UNFINISHED = "Started"
MAX_NAMED_FILES = 3
ROUND_NAME = re.compile(r"seed-([0-9]{1,4})(?:-rerun-([0-9]{1,4}))?")  # as a study names its files


@dataclass(frozen=True)
class Source:
    """One arm as it was read, before it is known to match another."""

    arm: ArmResults
    rules: Sequence[str]  # those that its scores fit, likeliest first
    routes: Sequence[RouteInfo]
    origin: ArmOrigin | None  # None for another evaluator's files
    maps: Mapping[str, Path] = field(default_factory=dict)
    notes: Sequence[str] = ()
    files: Sequence[Path] = ()  # the result files that it was read from


def read_results(location: Path, name: str) -> Source:
    """Repeats of a route count as seeds, but for a study's reruns. A record found twice counts once."""
    files, skipped = _read_files(location)
    found = _distinct_records(files)
    by_route = defaultdict(list)
    for entry in found:
        by_route[route_id_of(entry.record)].append(entry)
    route_ids = sorted(by_route, key=_natural)
    origin = _one_origin(location, found)
    usual = _usual_repeats(found)
    drives = {route_id: _with_retries(by_route[route_id], usual) for route_id in route_ids}
    episodes = [
        episode for route_id in route_ids for episode in _episodes(location, route_id, drives[route_id])
    ]
    counted = {route_id: [attempts[-1] for attempts in drives[route_id]] for route_id in route_ids}
    unrecorded = sum(file.unrecorded for file in files)
    if not any(episode.score for episode in episodes):
        raise InputError(
            f"{location} holds no score: {_why_no_score(episodes, unrecorded)}. Run those routes again."
        )
    facts: Facts = {"source": str(location), "result files": len(files)}
    return Source(
        arm=ArmResults(
            name, name, None, "imported", episodes, facts=facts, unrecorded=unrecorded, has_seeds=False
        ),
        rules=[origin.rules] if origin else _common_rules([e for e in found if not _is_broken(e.record)]),
        routes=[_route(route_id, by_route[route_id]) for route_id in route_ids],
        origin=origin,
        notes=[f"{name}: {note}" for note in _notes(files, skipped, counted, len(found))],
        files=[file.path for file in files],
    )


def not_one_arm(location: Path, first: Path, second: Path) -> InputError:
    return InputError(
        f"{location}: {first} and {second} are not episodes of one arm, and would be averaged. "
        "Give a study's folder, or each results/ARM folder as a source of its own."
    )


def _one_origin(location: Path, found: Sequence[FileRecord]) -> ArmOrigin | None:
    origins = [entry.provenance.arm if entry.provenance else None for entry in found]
    for entry, origin in zip(found, origins, strict=True):
        if origin != origins[0]:
            raise not_one_arm(location, found[0].path, entry.path)
    return origins[0] if origins else None


def _read_files(location: Path) -> tuple[list[ResultFile], list[Path]]:
    """The result files, and the JSON files of other kinds that lie among them."""
    matches = [location] if location.exists() else [Path(path) for path in glob.glob(str(location))]  # noqa: PTH207
    if not matches or (matches == [location] and not location.is_dir()):
        return [read_result_file(location)], []
    paths = [path for match in matches for path in (_json_files(match) if match.is_dir() else [match])]
    files, skipped = [], []
    for path in sorted(paths, key=lambda path: _natural(str(path))):
        try:
            files.append(read_result_file(path))
        except NotResultsError:
            skipped.append(path)
    if not files:
        others = f" ({_named(skipped)}: JSON of another kind)" if skipped else ""
        raise InputError(
            f"{location} holds no result file{others}. Give the folder that the evaluator wrote to."
        )
    return files, skipped


def _json_files(folder: Path) -> list[Path]:
    """The folder's JSON files, except hidden ones, which are editors' checkpoints and macOS's `._` files."""
    return [
        path
        for path in folder.rglob("*.[jJ][sS][oO][nN]")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _distinct_records(files: Sequence[ResultFile]) -> list[FileRecord]:
    """Without duplicates. Two drives hardly ever share their wall time, so equal records are one drive."""
    distinct: dict[object, FileRecord] = {}
    in_rounds = all(ROUND_NAME.fullmatch(file.path.stem) for file in files)  # short drives may share it
    for entry in (entry for file in files for entry in file.records):
        record, ours = entry.record, entry.provenance
        key = (record["route_id"], record["status"], *record["scores"].values(), *record["meta"].values())
        episode = (
            (ours.arm.agent, ours.arm.engine, *round_of(entry)) if ours else in_rounds and entry.path.stem
        )
        distinct.setdefault((key, episode), entry)
    return list(distinct.values())


def route_id_of(record: Record) -> str:
    return re.sub(r"^RouteScenario_|_rep\d+$", "", record["route_id"])


def _natural(text: str) -> list[str]:
    """Sorts 2 before 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _is_broken(record: Record) -> bool:
    return record["status"] == UNFINISHED or any(cause in record["status"] for cause in BROKEN)


def round_of(entry: FileRecord) -> tuple[int, ...]:
    """The record's seed and repeat, from itself or from its file's name; empty if neither tells."""
    if entry.provenance:
        return entry.provenance.seed, entry.provenance.repeat
    name = ROUND_NAME.fullmatch(entry.path.stem)
    return (int(name[1]), int(name[2] or 0)) if name else ()


def _known_rounds(found: Sequence[FileRecord]) -> bool:
    """Whether a route's records all tell their seed and repeat, and those tell them apart."""
    return len(set(map(round_of, found)) - {()}) == len(found)


def _usual_repeats(found: Sequence[FileRecord]) -> int:
    """How many records most routes have, of those that never broke."""
    broke = {entry.record["route_id"] for entry in found if _is_broken(entry.record)}
    counts = Counter(entry.record["route_id"] for entry in found if entry.record["route_id"] not in broke)
    return max(statistics.multimode(counts.values()), default=1)


def _with_retries(found: Sequence[FileRecord], usual: int) -> list[list[FileRecord]]:
    """A route's episodes, each as its attempts with the one that counts last.

    Broken records beyond the usual number of a route's repetition were driven again, and are no seeds of their own.
    """
    if _known_rounds(found):
        return [[entry] for entry in found]
    by_repetition: dict[str, list[int]] = defaultdict(list)
    for position, entry in enumerate(found):
        by_repetition[entry.record["route_id"]].append(position)
    attempts = {position: [entry] for position, entry in enumerate(found)}
    for positions in by_repetition.values():
        broken = [position for position in positions if _is_broken(found[position].record)]
        for position in broken[: max(0, len(positions) - usual)]:
            failed = attempts.pop(position)
            left = [other for other in positions if other in attempts]
            attempts[next((other for other in left if other > position), left[-1])][:0] = failed
    return list(attempts.values())


def _episodes(location: Path, route_id: str, drives: Sequence[Sequence[FileRecord]]) -> list[EpisodeResult]:
    found = [attempts[-1] for attempts in drives]
    first_with: dict[tuple[int, ...], FileRecord] = {}
    for entry in filter(round_of, found):  # an arm drives a route once with each seed and repeat
        first = first_with.setdefault(round_of(entry), entry)
        if first is not entry and (entry.provenance or first.path != entry.path):
            raise not_one_arm(location, first.path, entry.path)
    rounds = map(round_of, found) if _known_rounds(found) else [(seed, 0) for seed in range(len(found))]
    episodes = []
    for (seed, repeat), (*earlier, last) in zip(rounds, drives, strict=True):
        episode = episode_of(last, route_id, seed, repeat)
        episodes.append(
            replace(episode, failures=[*map(_failure, earlier), *episode.failures]) if earlier else episode
        )
    return episodes


def _failure(entry: FileRecord) -> FailedAttempt:
    return FailedAttempt(entry.score.status, entry.score.ds if entry.score.game_s else None)


def episode_of(entry: FileRecord, route_id: str, seed: int, repeat: int) -> EpisodeResult:
    if entry.provenance:
        return entry.provenance.episode(entry.record)
    score = entry.score
    if _is_broken(entry.record):
        return EpisodeResult(route_id, seed, repeat, None, [_failure(entry)])
    return EpisodeResult(route_id, seed, repeat, score, slot_s=score.wall_s)


def _route(route_id: str, found: Sequence[FileRecord]) -> RouteInfo:
    """The route as its records describe it; one that crashed early has no length."""

    def describe(entry: FileRecord) -> RouteInfo:
        if entry.provenance:
            return entry.provenance.route
        scenario, town = _scenario(entry.record), entry.record["town_name"]
        length_m = entry.score.route_length_m or None
        return RouteInfo(route_id, scenario, length_m, town, scenarios=(scenario,) if scenario else ())

    described = [(entry.path, describe(entry)) for entry in found]
    first_path, first = max(described, key=lambda entry: entry[1].length_m is not None)
    for path, route in described:
        if difference := first.differs_from(route):
            raise InputError(
                f"{first_path} and {path} have different routes with the id {route_id!r:.60} ({difference}). "
                "Give the files of one benchmark at a time."
            )
    return first


def _scenario(record: Record) -> str | None:
    return re.sub(r"_\d+$", "", record["scenario_name"] or "") or None


def _common_rules(found: Sequence[FileRecord]) -> list[str]:
    possible = [(entry.path, possible_rules(entry.record, entry.score)) for entry in found]
    common = [name for name in possible[0][1] if all(name in names for _, names in possible)]
    # Records that each follow known rules, but not the same ones, are a mixture and not a fork's work.
    unknown = any(len(names) == 1 for _, names in possible)
    if common and (unknown or not common[0].endswith(MODIFIED)):
        return common
    strictest_path, strictest = min(possible, key=lambda entry: len(entry[1]))
    path, other = next(entry for entry in possible if strictest[0] not in entry[1])
    raise InputError(
        f"{strictest_path} was scored under {strictest[0]} and {path} under {other[0]}. "
        "Give the files of one set of rules at a time."
    )


def _why_no_score(episodes: Sequence[EpisodeResult], unrecorded: int) -> str:
    statuses = Counter(episode.why_missing for episode in episodes)
    causes = [f"{count} with the status {status!r:.80}" for status, count in statuses.items()]
    if unrecorded:
        causes.append(f"{unrecorded} planned, but the evaluator stopped before it wrote a record")
    return f"of its routes, {' and '.join(causes)}" if causes else "its list of records is empty"


def _notes(
    files: Sequence[ResultFile], skipped: Sequence[Path], by_route: dict[str, list[FileRecord]], distinct: int
) -> list[str]:
    notes = []
    if twice := sum(len(file.records) for file in files) - distinct:
        notes.append(f"records found twice and counted once: {twice}.")
    most = max(by_route.values(), key=len)
    if len(sources := list(dict.fromkeys(entry.path for entry in most))) > 1 and not _known_rounds(most):
        notes.append(f"repeats of a route in {_named(sources)} count as seeds of one agent.")
    if unfinished := [file for file in files if file.unrecorded]:
        absent = sum(file.unrecorded for file in unfinished)
        notes.append(
            f"planned routes with no record: {absent}, in {_named([file.path for file in unfinished])}."
        )
    if skipped:
        notes.append(f"skipped, as JSON of another kind: {_named(skipped)}.")
    return notes


def _named(paths: Sequence[Path]) -> str:
    names = ", ".join(str(Path(*path.parts[-2:])) for path in paths[:MAX_NAMED_FILES])
    return names + f" and {len(paths) - MAX_NAMED_FILES} more" * (len(paths) > MAX_NAMED_FILES)
