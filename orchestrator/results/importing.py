"""A file, a folder or a pattern of result files as one side of a comparison."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from orchestrator.results.comparison import ArmResults, EpisodeResult, FailedAttempt, RouteInfo, Source
from orchestrator.results.penalties import MODIFIED
from orchestrator.results.records import Record
from orchestrator.results.result_file import NotResultsError, ResultFile, read_result_file
from orchestrator.results.rules_followed import possible_rules
from routekit.errors import InputError

# Records with these statuses hold a score, but not one that the agent earned.
BROKEN = ("Simulation crashed", "couldn't be set up", "sensors were invalid")
UNFINISHED = "Started"
MAX_NAMED_FILES = 3
ROUND_NAME = re.compile(r"seed-([0-9]{1,4})(?:-rerun-([0-9]{1,4}))?")  # as a study names its files

Found = tuple[Path, Record]


def read_results(location: Path, name: str) -> Source:
    """Repeats of a route count as seeds, but for a study's reruns. A record found twice counts once."""
    files, skipped = _read_files(location)
    found = _distinct_records(files)
    by_route = defaultdict(list)
    for path, record in found:
        by_route[_route_id(record)].append((path, record))
    route_ids = sorted(by_route, key=_natural)
    runs = [run for route_id in route_ids for run in _runs(route_id, by_route[route_id])]
    unrecorded = sum(file.unrecorded for file in files)
    if not any(run.record for run in runs):
        raise InputError(
            f"{location}: holds no score: {_why_no_score(runs, unrecorded)}. Run those routes again."
        )
    rules = _common_rules([(path, record) for path, record in found if not _is_broken(record)])
    facts = {"source": str(location), "result files": len(files)}
    return Source(
        simulator="imported",
        rules=rules,
        routes=[_route(route_id, by_route[route_id]) for route_id in route_ids],
        side=ArmResults(name, runs, facts=facts, unrecorded=unrecorded),
        notes=[f"{name}: {note}" for note in _notes(files, skipped, by_route, len(found))],
        files=[file.path for file in files],
    )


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
            f"{location}: holds no result file{others}. Give the folder that the evaluator wrote to."
        )
    return files, skipped


def _json_files(folder: Path) -> list[Path]:
    """Hidden ones are editors' checkpoints and macOS's `._` companions."""
    return [
        path
        for path in folder.rglob("*.[jJ][sS][oO][nN]")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _distinct_records(files: Sequence[ResultFile]) -> list[Found]:
    """Two drives never share their wall time, so the same figures are the same drive."""
    distinct: dict[object, Found] = {}
    in_rounds = all(ROUND_NAME.fullmatch(file.path.stem) for file in files)  # short drives may share it
    for file in files:
        for record in file.records:
            key = (record["route_id"], record["status"], *record["scores"].values(), *record["meta"].values())
            distinct.setdefault((key, in_rounds and file.path.stem), (file.path, record))
    return list(distinct.values())


def _route_id(record: Record) -> str:
    return re.sub(r"^RouteScenario_|_rep\d+$", "", record["route_id"])


def _natural(text: str) -> list[str]:
    """Sorts 2 before 10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _is_broken(record: Record) -> bool:
    return record["status"] == UNFINISHED or any(cause in record["status"] for cause in BROKEN)


def _named_rounds(found: Sequence[Found]) -> list[tuple[int, int]]:
    """Each record's seed and repeat, if the files' names tell them all apart."""
    names = (ROUND_NAME.fullmatch(path.stem) for path, _ in found)
    rounds = [(int(name[1]), int(name[2] or 0)) for name in names if name]
    return rounds if len(set(rounds)) == len(found) else []


def _runs(route_id: str, found: Sequence[Found]) -> list[EpisodeResult]:
    rounds = _named_rounds(found) or [(seed, 0) for seed in range(len(found))]
    return [_run(route_id, *key, record) for key, (_, record) in zip(rounds, found, strict=True)]


def _run(route_id: str, seed: int, repeat: int, record: Record) -> EpisodeResult:
    if _is_broken(record):
        earned = record["scores"]["score_composed"] if record["meta"]["duration_game"] else None
        return EpisodeResult(
            route_id, seed, repeat, None, [FailedAttempt(record["status"], score_so_far=earned)]
        )
    return EpisodeResult(route_id, seed, repeat, record, slot_s=record["meta"]["duration_system"])


def _route(route_id: str, found: Sequence[Found]) -> RouteInfo:
    """The route as its records describe it; one that crashed early has no length."""

    def describe(record: Record) -> RouteInfo:
        length_m = record["meta"]["route_length"] or None
        return RouteInfo(route_id, _scenario(record), length_m, record["town_name"])

    described = [(path, describe(record)) for path, record in found]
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


def _common_rules(found: Sequence[Found]) -> list[str]:
    possible = [(path, possible_rules(record)) for path, record in found]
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


def _why_no_score(runs: Sequence[EpisodeResult], unrecorded: int) -> str:
    statuses = Counter(run.failures[0].reason for run in runs)
    causes = [f"{count} with the status {status!r:.80}" for status, count in statuses.items()]
    if unrecorded:
        causes.append(f"{unrecorded} planned, but the evaluator stopped before it wrote a record")
    return f"of its routes, {' and '.join(causes)}" if causes else "its list of records is empty"


def _notes(
    files: Sequence[ResultFile], skipped: Sequence[Path], by_route: dict[str, list[Found]], distinct: int
) -> list[str]:
    notes = []
    if twice := sum(len(file.records) for file in files) - distinct:
        notes.append(f"records found twice and counted once: {twice}.")
    most = max(by_route.values(), key=len)
    if len(sources := list(dict.fromkeys(path for path, _ in most))) > 1 and not _named_rounds(most):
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
