"""Keeps a study to one version of each agent: an attempt counts only if its inputs agree with all earlier ones."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.config.arms import Arm
from orchestrator.study import MANIFEST
from orchestrator.study.locks import LOCK, wait_for_lock
from orchestrator.study.manifest import ArmRecord
from routekit.agents import BUILT_IN
from routekit.episode import inputs
from routekit.episode.inputs import PROVIDED_ROOTS, SECRET, AgentRecord, Change, Inputs
from routekit.episode.result import AttemptResult
from routekit.files import text_hash, write_json

_CALIBRATION = "calibration.json"
_REUSE = "reuse.json"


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
        """Write each arm's current agent path and config into its record, by which its harness finds that record."""
        _restore(self._folder)
        for arm in arms:
            if (path := self._folder / _record_name(arm)).exists():
                with _locked(self._folder):
                    _addressed(AgentRecord.read(path), arm).write(path)

    def also_probe(self, arm: Arm, record: AgentRecord) -> None:
        """Have the arm's harness also hash the inputs in this record of another study.

        Attempts need not match them.
        """
        _addressed(record, arm).write(self._folder / f"{text_hash(arm.agent_name)[:12]}-{_CALIBRATION}")

    def probe_for_reuse(self, arm: Arm, stored: Sequence[Inputs]) -> None:
        """Have the arm's harness also hash these inputs of reusable arms, until `end_probing_for_reuse`."""
        if stored:
            record = AgentRecord(engines={str(number): each for number, each in enumerate(stored)})
            _addressed(record, arm).write(self._folder / f"{text_hash(arm.agent_name)[:12]}-{_REUSE}")

    def end_probing_for_reuse(self) -> None:
        for path in self._folder.glob(f"*-{_REUSE}"):
            path.unlink()

    def adopt(self, arm: Arm, used: Inputs, written: set[str]) -> None:
        """Add the inputs that reused attempts used and wrote to this study's record."""
        if not used.values:
            return
        with _locked(self._folder):
            if new := sorted(written - self.written):
                inputs.add_written(self._folder, [new])
            record = _addressed(self.record(arm), arm)
            record.engines.setdefault(arm.engine.name, Inputs()).update(used)
            record.write(self._folder / _record_name(arm))

    def changes(self, arm: Arm, found: FoundInputs) -> list[Change]:
        return self.record(arm).changes(arm.engine.name, found.used, found.probed, self.written)

    def expect(self, arm: Arm, running_folder: Path) -> list[Change]:
        """Note which record an attempt must agree with, before it drives. Returns the changes that show already."""
        if not (running_folder / inputs.FILE_NAME).exists():  # only our own code runs
            return []
        if not (path := self._folder / _record_name(arm)).exists():
            _restore(self._folder)
            with _locked(self._folder):
                _addressed(AgentRecord.read(path), arm).write(path)
        write_json(running_folder / inputs.PENDING_FILE, [path.name, arm.engine.name])
        return inputs.pending_changes(running_folder, inputs.read_probe(running_folder))

    def forget(self) -> None:
        for path in self._folder.glob("*.json"):
            path.unlink()


def record_inputs(running_folder: Path) -> None:
    """Add a finished attempt's inputs to its agent's record or, if they disagree, make its result a refusal.

    No attempt is filed without this, not even one whose host was killed. It can be repeated.
    """
    pending, shared = running_folder / inputs.PENDING_FILE, inputs.shared_folder(running_folder)
    result = AttemptResult.read(running_folder) if pending.exists() else None
    if result:
        name, engine = json.loads(pending.read_bytes())
        if not (shared / name).exists():
            _restore(shared)
        with _locked(shared):
            if found := inputs.pending_changes(running_folder, finished=result.outcome == "scored"):
                AttemptResult("refused", inputs.refusal(found), slot_s=result.slot_s).write(running_folder)
            elif result.outcome != "refused":
                record, used = AgentRecord.read(shared / name), Inputs.read(running_folder)
                known = record.engines.setdefault(engine, Inputs())
                if not (
                    used.values.items() <= known.values.items() and used.paths.items() <= known.paths.items()
                ):
                    known.update(used)
                    record.write(shared / name)
    for path in (pending, running_folder / inputs.PROBE_FILE):
        path.unlink(missing_ok=True)


def stored_inputs(study: Path, agent_name: str) -> tuple[AgentRecord, set[str]]:
    """The record of the agent's inputs, and the files that the study's agents wrote.

    If the record is gone it is rebuilt from the attempts. Nothing is written.
    """
    arms, shared = (
        [arm for arm in _stored_arms(study) if arm.agent == agent_name],
        study / inputs.STUDY_FOLDER,
    )
    record, written = AgentRecord.read(shared / _stored_record_name(arms[0])), inputs.read_written(shared)
    if not record.engines:
        record = _rebuilt(study, arms)
        written.update(name for names in _writes(study) for name in names)
    return record, written


def agent_digests(study: Path, agent_name: str) -> dict[str, str]:
    """A short digest of each file, module and variable of the agent's own, by item, such as `file <config 1>`.

    Secrets, packages, checkouts and what it wrote are left out. Empty for a format-1 study or a built-in agent.
    """
    if not any(arm.agent == agent_name and arm.facts["agent"] not in BUILT_IN for arm in _stored_arms(study)):
        return {}
    record, written = stored_inputs(study, agent_name)
    digests = {}
    for _, used in sorted(record.engines.items()):
        for item, value in used.values.items():
            kind, _, name = item.partition(" ")
            is_own = not (value if kind == "module" else name).startswith(PROVIDED_ROOTS) and value != SECRET
            if kind in ("file", "module", "variable") and is_own and not inputs.is_written([name], written):
                digests[item] = (value if kind == "file" else text_hash(ascii(value)))[:12]
    return dict(sorted(digests.items()))


def _restore(shared: Path) -> None:
    """Rebuild from the attempts whatever has been removed from the study's `inputs` folder."""
    study = shared.parent
    if not any(study.glob(f"episodes/**/{inputs.FILE_NAME}")):
        return
    arms = _stored_arms(study)
    with _locked(shared):
        missing = {name for name in map(_stored_record_name, arms) if not (shared / name).exists()}
        rebuilt = {
            name: record
            for name in missing
            if (record := _rebuilt(study, [arm for arm in arms if _stored_record_name(arm) == name])).engines
        }
        if rebuilt or not (shared / inputs.WRITTEN_FILE).exists():
            inputs.add_written(shared, _writes(study))
        for name, record in rebuilt.items():
            record.write(shared / name)


def _rebuilt(study: Path, arms: Iterable[ArmRecord]) -> AgentRecord:
    record = AgentRecord()
    for arm in arms:
        for file in sorted((study / "episodes" / arm.name).glob(f"*/*/*/{inputs.FILE_NAME}")):
            if (result := AttemptResult.read(file.parent)) and result.outcome == "scored":
                record.engines.setdefault(arm.engine, Inputs()).update(Inputs.read(file.parent))
    return record


def _writes(study: Path) -> list[list[str]]:
    files = study.glob(f"episodes/**/{inputs.FILE_NAME}")
    return [names for file in files for names in inputs.writes_of(file.parent)]


def _stored_arms(study: Path) -> list[ArmRecord]:
    """The manifest's arms. Empty before the first episode, and for format 1, which recorded no inputs."""
    try:
        manifest = json.loads((study / MANIFEST).read_bytes())
    except FileNotFoundError:
        return []
    return [] if manifest["format"] == 1 else [ArmRecord.model_validate(arm) for arm in manifest["arms"]]


def _record_name(arm: Arm) -> str:
    """The name of the arm's record.

    It includes the agent's file, as `explain` drives others under the agent's name.
    """
    return _file_name(arm.agent_name, Path(arm.setup.agent.source).name)


def _stored_record_name(arm: ArmRecord) -> str:
    return _file_name(arm.agent, str(arm.facts["agent"]))


def _file_name(agent_name: str, agent_file: str) -> str:
    return text_hash(json.dumps([agent_name, agent_file]))[:12] + ".json"


def _addressed(record: AgentRecord, arm: Arm) -> AgentRecord:
    return AgentRecord(arm.setup.agent.source, arm.setup.agent.config, record.engines)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    with wait_for_lock(folder / LOCK):
        yield
