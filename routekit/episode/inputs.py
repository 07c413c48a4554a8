"""The record of what an agent used in one attempt, and the rule for when two records disagree.

An item is a kind and a name: `file <agent>/model.py`, `folder <config 1>`, `variable SPEED`, `module model`,
`package torch` or `python version`. Paths are named from a root, so that they survive a move.
"""

from __future__ import annotations

import contextlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Iterator, NamedTuple

from routekit.errors import InputError
from routekit.files import read_versioned, write_json

FORMAT = 1
FILE_NAME = (
    "inputs.jsonl"  # in an attempt: a line with the format, then [item, value, path] at each first use
)
PROBE_FILE = "probe.json"  # in an attempt under way: today's values of the items that earlier attempts used
PENDING_FILE = "pending.json"  # in an attempt under way: the agent's record that it must agree with
STUDY_FOLDER = "inputs"
WRITTEN_FILE = (
    "written.jsonl"  # in that folder: the paths that agents wrote; a final slash means a whole tree
)
ABSENT = "absent"
REWRITTEN = "rewritten while the agent read it"
PACKAGES_ROOT = "<packages>"
PARTIAL_FLAG = "files read by native code were not checked for changes: that needs seccomp and Linux 5.5"
_OF_ONE_ENGINE = ("package ", "python ", f"file {PACKAGES_ROOT}/")
_LINES_SHOWN = 10


@dataclass
class Inputs:
    values: dict[str, str] = field(default_factory=dict)  # by item; a folder's is its entries, joined by "/"
    paths: dict[str, str] = field(default_factory=dict)  # by item: where it was found

    def add(self, item: str, value: str, path: str | None = None) -> None:
        self.values[item] = value
        if path:
            self.paths[item] = path

    def update(self, other: Inputs) -> None:
        self.values.update(other.values)
        self.paths.update(other.paths)

    @classmethod
    def read(cls, attempt: Path) -> Inputs:
        """Empty if nothing was recorded. A folder counts as first listed; a file must not change at all."""
        inputs, lines = cls(), json_lines(attempt / FILE_NAME)
        if next(lines, {"format": FORMAT})["format"] > FORMAT:
            raise InputError(f"{attempt / FILE_NAME}: a later release wrote this; upgrade carla-orchestrator")
        for item, value, path in lines:
            if item not in inputs.values:
                inputs.add(item, value, path)
            elif item.startswith("file ") and inputs.values[item] != value:
                inputs.add(item, REWRITTEN)
        return inputs


class Change(NamedTuple):
    subject: str  # "the file /data/model.pth"
    detail: str


@dataclass
class AgentRecord:
    """All that one agent used in a study's attempts so far."""

    source: str = (
        ""  # this and `config` are the set-up's of the latest run, by which a harness finds the record
    )
    config: str = ""
    engines: dict[str, Inputs] = field(default_factory=dict)

    def changes(self, engine: str, used: Inputs, probed: Inputs, written: set[str]) -> list[Change]:
        """On another engine only what was really used counts, and Python and its packages may differ."""
        here = Inputs({**probed.values, **used.values}, {**probed.paths, **used.paths})
        anywhere = {item: value for item, value in used.values.items() if not item.startswith(_OF_ONE_ENGINE)}
        found = changes(self.engines.get(engine, Inputs()), here, written)
        for other, before in self.engines.items():
            if other != engine:
                found += changes(before, Inputs(anywhere, used.paths), written)
        return list({change.subject: change for change in found}.values())

    def write(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, **self.to_json()}, indent=None)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "engines": {name: vars(inputs) for name, inputs in self.engines.items()}}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> AgentRecord:
        engines = {name: Inputs(**inputs) for name, inputs in data["engines"].items()}
        return cls(data["source"], data["config"], engines)

    @classmethod
    def read(cls, path: Path) -> AgentRecord:
        try:
            return cls.from_json(read_versioned(path, FORMAT))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{path}: damaged; restore it from a copy, or start a new study") from error


def changes(before: Inputs, now: Inputs, written: set[str]) -> list[Change]:
    """The items that both have with different values, apart from what the agent wrote itself."""
    found = []
    for item, value in now.values.items():
        earlier = before.values.get(item, value)
        if earlier == value != REWRITTEN:
            continue
        kind, _, name = item.partition(" ")
        place = now.paths.get(item, name) if kind in ("file", "folder") else name
        if kind == "folder":
            detail = _listing_change(item, before, now, written)
        elif kind == "file" and is_written((name, place), written):
            continue
        else:
            detail = (
                f"was {value}" if value == REWRITTEN else f"was {_short(earlier)}, is now {_short(value)}"
            )
        if detail:
            found.append(Change(f"the {kind} {place}", detail))
    return found


def _listing_change(item: str, before: Inputs, now: Inputs, written: set[str]) -> str:
    """Where the agent read some entries, only those with their extensions count; else every name does."""
    wanted = {
        _extension(path[len(inputs.paths[item]) + 1 :].partition("/")[0])
        for inputs in (before, now)
        for path in inputs.paths.values()
        if path.startswith(inputs.paths[item] + "/")
    }
    folders = (item.partition(" ")[2], before.paths[item], now.paths[item])
    old, new = (
        {
            entry
            for entry in inputs.values[item].split("/")
            if entry
            and (not wanted or _extension(entry) in wanted)
            and not is_written([f"{folder}/{entry}" for folder in folders], written)
        }
        for inputs in (before, now)
    )
    parts = (("now holds", new - old), ("no longer holds", old - new))
    return " and ".join(f"{verb} {', '.join(sorted(names)[:5])}" for verb, names in parts if names)


def _extension(name: str) -> str:
    return re.sub(r"\d+", "0", Path(name).suffix)


def _short(value: str) -> str:
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1", value)


def is_written(names: Iterable[str], written: set[str]) -> bool:
    return any(
        name in written or any(name[: slash.end()] in written for slash in re.finditer("/", name))
        for name in names
    )


def listing(found: list[Change]) -> str:
    """An indented line for each."""
    lines = [f"  {subject}: {detail}" for subject, detail in found[:_LINES_SHOWN]]
    return "\n".join(lines + [f"  and {len(found) - _LINES_SHOWN} more"] * (len(found) > _LINES_SHOWN))


def refusal(found: list[Change]) -> str:
    """The reason of an attempt by a changed agent, in one line."""
    what = "; ".join(line.strip() for line in listing(found).splitlines())
    return (
        f"the agent changed while the study ran ({what}). "
        "Undo that and repeat the command, or give another --out to start a new study"
    )


def shared_folder(attempt: Path) -> Path:
    """What a study's attempts share. One that is driven outside a study shares with nobody."""
    return (attempt.parents[1] if attempt.parent.name == "running" else attempt) / STUDY_FOLDER


def read_written(shared: Path) -> set[str]:
    return {name for names in json_lines(shared / WRITTEN_FILE) if isinstance(names, list) for name in names}


def read_probe(attempt: Path) -> Inputs:
    try:
        return Inputs(**json.loads((attempt / PROBE_FILE).read_bytes()))
    except FileNotFoundError:
        return Inputs()


def pending_changes(attempt: Path, probed: Inputs | None = None) -> list[Change]:
    """How an attempt under way differs from the earlier ones of its agent."""
    if not (attempt / PENDING_FILE).exists():
        return []
    name, engine = json.loads((attempt / PENDING_FILE).read_bytes())
    shared = shared_folder(attempt)
    record = AgentRecord.read(shared / name)
    return record.changes(engine, Inputs.read(attempt), probed or Inputs(), read_written(shared))


def json_lines(path: Path) -> Iterator[Any]:
    """Without a line that its writer did not live to finish."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):
                yield json.loads(line)
