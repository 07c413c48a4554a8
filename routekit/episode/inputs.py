"""The record of what an agent used in one attempt, and the rule for when two records disagree.

An item is a kind and a name: `file <agent>/model.py`, `folder <config 1>`, `path <agent>/lora` (a test of what is
there), `variable SPEED`, `variable MODEL_*`, `module model`, `package torch` or `python version`. A file that the
agent wrote and then reads has the kind `cache:VERSION`, where the version changes with each write. Paths are named
from a root such as `<agent>`, so that moving the agent's folder changes nothing.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Container, Iterable, Iterator, NamedTuple, Sequence

from routekit.errors import InputError
from routekit.files import read_versioned, write_json

FORMAT = 1
# In an attempt: a line with the format, then [item, value, path] at each first use, and {"wrote": names}.
FILE_NAME = "inputs.jsonl"
PROBE_FILE = "probe.json"  # in an attempt under way: today's values of the items that earlier attempts used
PENDING_FILE = "pending.json"  # in an attempt under way: the agent's record that it must agree with
STUDY_FOLDER = "inputs"
# In that folder: the paths that agents wrote. A final slash means a whole tree.
WRITTEN_FILE = "written.jsonl"
ABSENT = "absent"
REWRITTEN = "rewritten while the agent read it"
WITHDRAWN = "withdrawn"  # the item turned out to be no input of this attempt
SECRET = "a secret"
CACHE = "cache:"
PACKAGES_ROOT = "<packages>"
PROVIDED_ROOTS = (PACKAGES_ROOT, "<leaderboard>", "<scenario_runner>", "<agents>")  # not the agent's own
PARTIAL_FLAG = "files read by native code were not checked for changes: that needs seccomp and Linux 5.5"
_OF_ONE_ENGINE = ("package ", "python ", f"file {PACKAGES_ROOT}/")
_SERIAL = re.compile(r"(?<=^tmp)\w{8}|[0-9a-f]{8}[0-9a-f-]*|\d+")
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
        """An attempt's inputs; empty if none were recorded.

        A folder keeps its first listing. A file that had two values is marked as REWRITTEN.
        """
        inputs, lines = cls(), json_lines(attempt / FILE_NAME)
        if next(lines, {"format": FORMAT})["format"] > FORMAT:
            raise InputError(f"{attempt / FILE_NAME}: a later release wrote this; upgrade carla-orchestrator")
        for item, value, path in (line for line in lines if isinstance(line, list)):
            if item not in inputs.values or value == WITHDRAWN:
                inputs.add(item, value, path)
            elif item.startswith(("file ", "path ")) and inputs.values[item] != value:
                inputs.add(item, REWRITTEN)
        return inputs.without({item for item, value in inputs.values.items() if value == WITHDRAWN})

    def without(self, items: set[str]) -> Inputs:
        return Inputs(
            {item: value for item, value in self.values.items() if item not in items},
            {item: path for item, path in self.paths.items() if item not in items},
        )


class Change(NamedTuple):
    subject: str  # "the file /data/model.pth"
    detail: str


@dataclass
class AgentRecord:
    """All that one agent used in a study's attempts so far."""

    # The agent's file and config in the latest run. A harness finds its record by these.
    source: str = ""
    config: str = ""
    engines: dict[str, Inputs] = field(default_factory=dict)

    def changes(
        self, engine: str, used: Inputs, probed: Inputs, written: set[str], *, finished: bool = False
    ) -> list[Change]:
        """How an attempt's inputs differ from those recorded.

        Against other engines' records only `used` is compared, and Python and its packages may differ. Files that
        the agent wrote are compared only once the attempt has `finished`, as it may still write them again.
        """
        if not finished:
            used = used.without({item for item in used.values if item.startswith(CACHE)})
        here = Inputs({**probed.values, **used.values}, {**probed.paths, **used.paths})
        found = changes(self.engines.get(engine, Inputs()), here, written)
        for other, before in self.engines.items():
            if other != engine:
                free = {item for item in used.values if _may_differ_between_engines(item, before, used)}
                found += changes(before, used.without(free), written)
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
            raise InputError(f"{path} is damaged; restore it from a copy, or start a new study") from error


def _may_differ_between_engines(item: str, before: Inputs, now: Inputs) -> bool:
    if not item.startswith("module "):
        return item.startswith(_OF_ONE_ENGINE)
    files = before.values.get(item, ""), now.values[item]
    built_for_each_python = all(file.endswith(".so") for file in files)
    return built_for_each_python or any(file.startswith(PROVIDED_ROOTS) for file in files)


def changes(before: Inputs, now: Inputs, written: set[str]) -> list[Change]:
    """The items that both have with different values, apart from what the agent wrote itself."""
    found = []
    for item, value in now.values.items():
        earlier = before.values.get(item, value)
        if earlier == value != REWRITTEN:
            continue
        kind, _, name = item.partition(" ")
        place = name if kind in ("variable", "package") else now.paths.get(item, name)
        if kind == "folder":
            detail = _listing_change(item, before, now, written)
        elif _is_the_agents_doing(kind, name, place, value, written):
            continue
        elif kind.startswith(CACHE):
            kind, detail = "file", f"the agent wrote it as {_short(earlier)}, and it is now {_short(value)}"
        else:
            detail = (
                f"was {value}" if value == REWRITTEN else f"was {_short(earlier)}, is now {_short(value)}"
            )
        if detail:
            found.append(Change(f"the {kind} {place}", detail))
    return found


def _is_the_agents_doing(kind: str, name: str, place: str, value: str, written: set[str]) -> bool:
    """Whether the change comes from the agent's own output.

    That is a path that it wrote, an output folder that was cleared since, or a name like those that it writes.
    """
    if kind in ("file", "path") and is_written((name, place), written):
        return True
    if kind != "path":
        return False
    folder, _, entry = name.rpartition("/")
    is_cleared = value == ABSENT and any(each.startswith(f"{name}/") for each in written)
    return is_cleared or _without_serials(entry) in map(
        _without_serials, _entries_under([folder], written) - {entry}
    )


def _listing_change(item: str, before: Inputs, now: Inputs, written: set[str]) -> str:
    """How a folder's listing has changed, in words; empty if it has not.

    If the agent read some of its entries, only names with those extensions count. Names like those that it wrote
    there are taken for another study's output, unless it reads such files.
    """
    folders = (item.partition(" ")[2], before.paths[item], now.paths[item])
    paths = [*before.paths.items(), *now.paths.items()]
    files, listed = (
        _entries_under(folders, (path for each, path in paths if each.startswith(kind)))
        for kind in ("file ", "folder ")
    )
    wanted, own = set(map(_extension, files | listed)), _entries_under(folders, written)
    output = set(map(_without_serials, own)) - set(map(_without_serials, files - own))
    old, new = (
        {
            entry
            for entry in inputs.values[item].split("/")
            if entry
            and (not wanted or _extension(entry) in wanted)
            and (entry in own or _without_serials(entry) not in output)
            and not is_written([f"{folder}/{entry}" for folder in folders], written)
        }
        for inputs in (before, now)
    )
    parts = (("now holds", new - old), ("no longer holds", old - new))
    return " and ".join(f"{verb} {', '.join(sorted(names)[:5])}" for verb, names in parts if names)


def _entries_under(folders: Sequence[str], paths: Iterable[str]) -> set[str]:
    """The folders' entries that are, or hold, one of the paths."""
    return {
        path[len(folder) + 1 :].partition("/")[0]
        for path in paths
        for folder in folders
        if path.startswith(f"{folder}/")
    }


def _without_serials(name: str) -> str:
    """The name with each number, hash or temporary suffix replaced by 0."""
    return _SERIAL.sub("0", name)


def _extension(name: str) -> str:
    return re.sub(r"\d+", "0", Path(name).suffix)


def _short(value: str) -> str:
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{52}\b", r"\1", value)


def is_written(names: Iterable[str], written: Container[str]) -> bool:
    return any(each in written for name in names for each in (*trees_of(name), name))


def trees_of(name: str) -> list[str]:
    """The folders above a path, each with the final slash that marks a whole tree among the written paths."""
    return [name[: slash.end()] for slash in re.finditer("/", name)]


def listing(found: list[Change]) -> str:
    """An indented line for each change."""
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
    """The study's `inputs` folder. An attempt that is driven outside a study has its own."""
    return (attempt.parents[1] if attempt.parent.name == "running" else attempt) / STUDY_FOLDER


def read_written(shared: Path) -> set[str]:
    return {name for names in json_lines(shared / WRITTEN_FILE) if isinstance(names, list) for name in names}


def add_written(shared: Path, writes: Iterable[list[str]]) -> int:
    """Append a line with the path's names for each write. Returns the file's new length."""
    shared.mkdir(exist_ok=True)
    with (shared / WRITTEN_FILE).open("a") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)  # appending is not atomic on NFS
        header = [] if file.seek(0, os.SEEK_END) else [{"format": FORMAT}]
        file.writelines(json.dumps(line) + "\n" for line in (*header, *writes))
        return file.tell()


def writes_of(attempt: Path) -> list[list[str]]:
    return [
        line["wrote"]
        for line in json_lines(attempt / FILE_NAME)
        if isinstance(line, dict) and "wrote" in line
    ]


def read_probe(attempt: Path) -> Inputs:
    try:
        return Inputs(**json.loads((attempt / PROBE_FILE).read_bytes()))
    except FileNotFoundError:
        return Inputs()


def pending_changes(attempt: Path, probed: Inputs | None = None, *, finished: bool = False) -> list[Change]:
    """How an attempt under way differs from the earlier ones of its agent."""
    if not (attempt / PENDING_FILE).exists():
        return []
    name, engine = json.loads((attempt / PENDING_FILE).read_bytes())
    shared = shared_folder(attempt)
    record = AgentRecord.read(shared / name)
    return record.changes(
        engine, Inputs.read(attempt), probed or Inputs(), read_written(shared), finished=finished
    )


def json_lines(path: Path) -> Iterator[Any]:
    """The values in a JSON Lines file. A line that was cut off by a kill is skipped."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError):
                yield json.loads(line)
