"""Counts the writes of a study's agents to each path. What an agent wrote is not held against it."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from pathlib import Path
from typing import Iterable

from routekit.episode import inputs

MANY_WRITES = 32  # no more are counted: such a file is output, and no cache
_MANY_FILES = 100  # after these, a folder that the agent made counts as its own, whatever else appears in it


class Writes:
    def __init__(self, shared: Path) -> None:
        self._shared, self._offset = shared, 0
        self._counts: Counter[str] = Counter()
        self._latest: dict[str, int] = {}  # by name: the offset at which its last line ends
        self._own_lines: set[int] = set()
        self._files_in_new_folders: Counter[str] = Counter()
        self._catch_up()

    def covers(self, *names: str) -> bool:
        return inputs.is_written(names, self._counts)

    def count(self, *names: str) -> int:
        """Of the writes to a path with those names, by every slot so far."""
        if self._total(names) < MANY_WRITES:
            self._catch_up()
        return self._total(names)

    def is_latest_ours(self, *names: str) -> bool:
        return max(self._latest.get(each, 0) for each in _with_trees(names)) in self._own_lines

    def made_folder(self, path: str) -> None:
        self._files_in_new_folders[path] = 0

    def add(self, name: str, path: str, whole_tree: bool) -> list[str]:
        """Shared at once: another slot may read the file before this attempt ends. Gives the names that were."""
        if self._total([name]) >= MANY_WRITES:
            return []
        names, folder = [name, path], path.rpartition("/")[0]
        if folder in self._files_in_new_folders:
            self._files_in_new_folders[folder] += 1
        if trees := [tree for each in names for tree in inputs.trees_of(each) if tree in self._counts]:
            names = trees
        elif self._files_in_new_folders[folder] > _MANY_FILES:
            names = [each.rpartition("/")[0] + "/" for each in names]
        elif whole_tree:
            names += [f"{each}/" for each in names]
        self._own_lines.add(inputs.add_written(self._shared, [names]))
        self._catch_up()
        return names

    def _total(self, names: Iterable[str]) -> int:
        return sum(self._counts[each] for each in _with_trees(names))

    def _catch_up(self) -> None:
        with contextlib.suppress(FileNotFoundError), (self._shared / inputs.WRITTEN_FILE).open("rb") as file:
            file.seek(self._offset)
            for line in file.read().split(b"\n")[:-1]:
                self._offset += len(line) + 1
                with contextlib.suppress(ValueError):  # its writer was killed
                    for name in set(json.loads(line)) if line.startswith(b"[") else ():
                        self._counts[name] += 1
                        self._latest[name] = self._offset


def _with_trees(names: Iterable[str]) -> set[str]:
    return {each for name in names for each in (*inputs.trees_of(name), name)}
