"""Keeps a study to one version of each agent: an attempt counts only if it agrees with all before it."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from orchestrator.config.arms import Arm
from orchestrator.study.locks import LOCK, wait_for_lock
from routekit.episode import inputs
from routekit.episode.inputs import AgentRecord, Change, Inputs
from routekit.episode.result import AttemptResult
from routekit.files import text_hash, write_json

_CALIBRATION = "calibration.json"


@dataclass(frozen=True)
class FoundInputs:
    """What an arm's harness found before any server started."""

    used: Inputs  # by the agent's imports
    probed: Inputs  # today's values of what earlier attempts used


class StudyInputs:
    def __init__(self, study: Path) -> None:
        self._folder = study / inputs.STUDY_FOLDER

    @property
    def written(self) -> set[str]:
        return inputs.read_written(self._folder)

    def record(self, arm: Arm) -> AgentRecord:
        return AgentRecord.read(self._folder / _record_name(arm))

    def announce(self, arms: Iterable[Arm]) -> None:
        """Let each arm's harness find its agent's record, wherever that agent lies now."""
        for arm in arms:
            if (path := self._folder / _record_name(arm)).exists():
                with _locked(self._folder):
                    _addressed(AgentRecord.read(path), arm).write(path)

    def also_probe(self, arm: Arm, record: AgentRecord) -> None:
        """Have the arm's harness look at another study's inputs too. Attempts need not agree with those."""
        _addressed(record, arm).write(self._folder / f"{text_hash(arm.agent_name)[:12]}-{_CALIBRATION}")

    def changes(self, arm: Arm, found: FoundInputs) -> list[Change]:
        return self.record(arm).changes(arm.engine.name, found.used, found.probed, self.written)

    def expect(self, arm: Arm, workplace: Path) -> list[Change]:
        """Bind an attempt to its agent's record, before it drives. Gives what has changed already."""
        if not (workplace / inputs.FILE_NAME).exists():  # only our own code runs
            return []
        if not (path := self._folder / _record_name(arm)).exists():
            with _locked(self._folder):
                _addressed(AgentRecord.read(path), arm).write(path)
        write_json(workplace / inputs.PENDING_FILE, [path.name, arm.engine.name])
        return inputs.pending_changes(workplace, inputs.read_probe(workplace))

    def forget(self) -> None:
        for path in self._folder.glob("*.json"):
            path.unlink()


def admit(workplace: Path) -> None:
    """Add a finished attempt's inputs to its agent's record or, if they disagree, make its result a refusal.

    No attempt is filed without this, not even one whose host was killed. It can be repeated.
    """
    pending, shared = workplace / inputs.PENDING_FILE, inputs.shared_folder(workplace)
    result = AttemptResult.read(workplace) if pending.exists() else None
    if result:
        name, engine = json.loads(pending.read_bytes())
        with _locked(shared):
            if found := inputs.pending_changes(workplace):
                AttemptResult("refused", inputs.refusal(found), slot_s=result.slot_s).write(workplace)
            elif result.outcome != "refused":
                record, used = AgentRecord.read(shared / name), Inputs.read(workplace)
                known = record.engines.setdefault(engine, Inputs())
                if not (
                    used.values.items() <= known.values.items() and used.paths.items() <= known.paths.items()
                ):
                    known.update(used)
                    record.write(shared / name)
    for path in (pending, workplace / inputs.PROBE_FILE):
        path.unlink(missing_ok=True)


def _record_name(arm: Arm) -> str:
    """The controls of `explain` put other drivers under the agent's name."""
    return text_hash(json.dumps([arm.agent_name, Path(arm.setup.agent.source).name]))[:12] + ".json"


def _addressed(record: AgentRecord, arm: Arm) -> AgentRecord:
    return AgentRecord(arm.setup.agent.source, arm.setup.agent.config, record.engines)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    with wait_for_lock(folder / LOCK):
        yield
