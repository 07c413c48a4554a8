"""Counts the writes of a study's agents to each path, so that an agent's own output is not taken for a change."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from pathlib import Path
from typing import Iterable

from routekit.episode import inputs

MANY_WRITES = 32  # a file written this often is output and not a cache, so counting stops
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
        """Whether an agent has written the path with these names, or a folder above it."""
        return inputs.is_written(names, self._counts)

    def count(self, *names: str) -> int:
        """How often the path with these names has been written so far, in all slots."""
        if self._total(names) < MANY_WRITES:
            self._catch_up()
        return self._total(names)

    def is_latest_ours(self, *names: str) -> bool:
        return max(self._latest.get(each, 0) for each in _with_trees(names)) in self._own_lines

    def made_folder(self, path: str) -> None:
        self._files_in_new_folders[path] = 0

    def add(self, name: str, path: str, whole_tree: bool) -> list[str]:
        """Record a write in the study's shared file at once, since another slot may read the path next.

        Returns the names that were recorded, which is none after MANY_WRITES.
        """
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
