"""Compares a study's conditions with a calibration history's, and borrows the history's scores for noise bands."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.results.calibration import CalibrationHistory, Conditions, route_key, scores_by_route
from orchestrator.study.identity import CODE_KEY, VERSION_KEY
from orchestrator.study.inputs import FoundInputs, StudyInputs
from orchestrator.study.manifest import Manifest
from routekit.episode.inputs import AgentRecord

INPUTS_KEY = "inputs"  # among a history's conditions: what the agent used and wrote in the first night
_HASHED_BY_0_1_0 = re.compile(r"the agent's (?P<code>.+)|the file (?P<named>.+?)( \(\d+\))?")


def conditions_of(manifest: Manifest) -> Conditions:
    keys = {route_key(arm.engine, route.id) for arm in manifest.arms for route in manifest.routes}
    rest = {
        key: value
        for key, value in manifest.identity.items()
        if key not in {*keys, "routes", "engines", "agents"}
    }
    return Conditions(
        simulator=manifest.simulator,
        rules=manifest.rules,
        harnesses={arm.name: arm.harness for arm in manifest.arms},
        panel={key: str(manifest.identity[key]) for key in sorted(keys)},
        conditions=rest | manifest.settings.model_dump(include={"slots", "gpus"}),
    )


def first_conditions(manifest: Manifest, record: AgentRecord, written: set[str]) -> Conditions:
    """The conditions of a history's first night, with the agent's inputs. Later nights are compared with these."""
    conditions = conditions_of(manifest)
    conditions.conditions[INPUTS_KEY] = {**record.to_json(), "written": sorted(written)}
    return conditions


def probe_baseline(history: CalibrationHistory | None, arms: Mapping[str, Arm], inputs: StudyInputs) -> None:
    """Have the harnesses hash every input that the history's agent used, before any server starts."""
    if history and (stored := history.terms.conditions.get(INPUTS_KEY)):
        for arm in arms.values():
            inputs.also_probe(arm, AgentRecord.from_json(stored))


def changed_conditions(
    history: CalibrationHistory, manifest: Manifest, found: Mapping[str, FoundInputs], written: set[str]
) -> list[str]:
    """The settings, and the agent's inputs on each arm, that differ from the history's first night."""
    before = history.terms.conditions
    changed = conditions_of(manifest).changed_since(history.terms)
    if INPUTS_KEY not in before:  # 0.1.0 wrote this history, and did not record these entries
        changed = [key for key in changed if key != CODE_KEY and not key.endswith(" traits")]
        return [*changed, *_changed_since_0_1_0(before, found)]
    record, written = AgentRecord.from_json(before[INPUTS_KEY]), {*written, *before[INPUTS_KEY]["written"]}
    for arm in manifest.arms:
        inputs = found[arm.name]
        changed += [
            change.subject for change in record.changes(arm.engine, inputs.used, inputs.probed, written)
        ]
    return list(dict.fromkeys(changed))


def is_only_the_upgrade(history: CalibrationHistory, changed: list[str]) -> bool:
    return VERSION_KEY not in history.terms.conditions and changed == [VERSION_KEY]


def _changed_since_0_1_0(before: Mapping[str, Any], found: Mapping[str, FoundInputs]) -> Iterator[str]:
    """The keys of the files that 0.1.0 hashed and that have changed.

    It named code by its path in the agent's folder, and the files in the config by their base name.
    """
    files = [
        (item, Path(path).name, each.used.values[item])
        for each in found.values()
        for item, path in each.used.paths.items()
        if item.startswith("file ")
    ]
    for key, digest in before.items():
        if match := _HASHED_BY_0_1_0.fullmatch(key):
            code = f"file <agent>/{match['code']}"
            now = {value for item, name, value in files if item == code or name == match["named"]}
            if now and digest not in now:
                yield key


def with_borrowed_bands(
    manifest: Manifest, history: CalibrationHistory | None, changed: list[str]
) -> Manifest:
    """The manifest with the history's scores, or with a note on why they do not apply."""
    now = conditions_of(manifest)
    obstacle = _obstacle(history, changed) if history and history.ordinary else "it holds no night yet"
    if obstacle or history is None:
        note = f"No bands are borrowed from the calibration, because {obstacle}."
        return manifest.model_copy(update={"notes": [*manifest.notes, note]})
    arms = [
        arm.model_copy(update={"calibration_scores": _earlier_scores(history, now, arm.name)})
        for arm in manifest.arms
    ]
    note = f"The bands draw on the calibration's nights ({len(history.ordinary)} of them)."
    return manifest.model_copy(update={"arms": arms, "notes": [*manifest.notes, note]})


def _obstacle(history: CalibrationHistory, changed: list[str]) -> str | None:
    if changed:
        return f"these differ: {', '.join(changed)}"
    alike = [night for night in history.nights if not night.changed and night.status != "untested"]
    return "its last night raised the alarm" if alike and alike[-1].status == "alarm" else None


def _earlier_scores(history: CalibrationHistory, now: Conditions, arm: str) -> dict[str, list[float]]:
    """The history's scores of one arm, by route id.

    A route that the study does not drive is kept as `panel ID`, since it still shows how noisy the arm is.
    """
    earlier = {}
    for route_id, scores in scores_by_route(history.ordinary, arm).items():
        key = route_key(arm, route_id)
        same_route = now.panel.get(key) == history.terms.panel[key]
        earlier[route_id if same_route else f"panel {route_id}"] = scores
    return earlier
