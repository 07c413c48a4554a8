"""Whether an agent is still the one that drove an arm of another study."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.config.agent import expand_homes
from orchestrator.config.arms import Arm
from orchestrator.study.inputs import FoundInputs
from routekit.episode.inputs import ABSENT, CACHE, Change, Inputs, changes, is_written

_PROBED = ("file", "folder", "path", "variable", "package")


@dataclass(frozen=True)
class StoredAgent:
    """What an agent used in all attempts of one arm, at its imports or in the middle of a drive."""

    used: Inputs
    written: set[str]  # by any agent of its study
    section: Mapping[str, Any]  # of its study's config

    @property
    def to_probe(self) -> Inputs:
        """The inputs to hash today: all that it used, and the files that it wrote once, such as downloaded weights."""
        probed = Inputs(dict(self.used.values), dict(self.used.paths))
        probed.update(self._downloads)
        return probed

    @property
    def _downloads(self) -> Inputs:
        """The files that it wrote and then always read with the same content, as ordinary file inputs."""
        caches = {item: item.partition(" ")[2] for item in self.used.values if item.startswith(CACHE)}
        versions = Counter(name for name, _ in {(name, self.used.values[i]) for i, name in caches.items()})
        downloads = Inputs()
        for item, name in caches.items():
            if versions[name] == 1:
                downloads.add(f"file {name}", self.used.values[item], self.used.paths.get(item))
        return downloads

    def changes(self, arm: Arm, found: FoundInputs) -> list[Change]:
        """How the arm's agent differs from this one.

        An input that cannot be checked counts as changed. A resume is more lenient, as its next drive checks it.
        """
        if found.used.values and not self.used.values:
            return [Change("the agent's inputs", "were not recorded")]
        now = Inputs({**found.probed.values, **found.used.values}, {**found.probed.paths, **found.used.paths})
        gone = {item for item, value in now.values.items() if value == ABSENT}
        caches = {item for item in now.values if item.startswith(CACHE)}
        return [
            *changes(self.used, now.without(caches), self.written),
            *changes(self._downloads, now.without(gone), set()),
            *self._unchecked(arm, found),
        ]

    def _unchecked(self, arm: Arm, found: FoundInputs) -> Iterator[Change]:
        """The stored inputs that were not probed, or were found only in the agent's old folder."""
        before, now = _folders(self.section), _folders(arm.agent.model_dump(mode="json"))
        for item, value in self.used.values.items():
            kind, _, name = item.partition(" ")
            path = self.used.paths.get(item, name)
            if kind not in _PROBED or item in found.used.values or is_written((name, path), self.written):
                continue
            root = name.partition("/")[0]
            has_moved = kind != "variable" and before.get(root) != now.get(root)
            if item not in found.probed.values:
                yield Change(f"the {kind} {name}", "cannot be checked before a drive")
            elif has_moved and value not in (ABSENT, "") and found.probed.paths.get(item) == path:
                yield Change(f"the {kind} {path}", "is not in the folder that the agent has now")

    def as_inputs_today(self, found: FoundInputs) -> Inputs:
        """The inputs with today's paths, for the new study's record.

        Files that the agent wrote get a prefix, since each study numbers their versions from the start.
        """
        today = Inputs()
        for item, value in self.used.values.items():
            path = found.probed.paths.get(item, self.used.paths.get(item))
            today.add(item.replace(CACHE, f"{CACHE}earlier-", item.startswith(CACHE)), value, path)
        return today


def _folders(section: Mapping[str, Any]) -> dict[str, Any]:
    """The folder that each placeholder in an input's name, such as `<agent>`, stands for under this config section."""
    file, workdir = Path(section["file"]), Path(section["workdir"])
    configs = enumerate(expand_homes(section["config"]).split("+"), 1)
    return {
        "<agent>": file.parent,
        "<above agent>": file.parent.parent,
        "<workdir>": workdir,
        **{f"<config {number}>": workdir / part for number, part in configs if part},
        **{f"<python_path {number}>": path for number, path in enumerate(section["python_path"], 1)},
    }
