"""A study beside a calibration history: whether they share their conditions, and the scores that it borrows."""

from pathlib import Path

from orchestrator.results.calibration import CalibrationHistory, Conditions, route_key, scores_by_route
from orchestrator.study.manifest import Manifest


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


def with_borrowed_bands(manifest: Manifest, calibration: Path) -> Manifest:
    """The manifest with the history's scores, or with a note on why they do not apply."""
    history, terms = CalibrationHistory.read(calibration), conditions_of(manifest)
    obstacle = _obstacle(history, terms) if history and history.ordinary else "it holds no night yet"
    if obstacle or history is None:
        note = f"No bands are borrowed from the calibration, because {obstacle}."
        return manifest.model_copy(update={"notes": [*manifest.notes, note]})
    arms = [
        arm.model_copy(update={"calibration_scores": _earlier_scores(history, terms, arm.name)})
        for arm in manifest.arms
    ]
    note = f"The bands draw on the calibration's nights ({len(history.ordinary)} of them)."
    return manifest.model_copy(update={"arms": arms, "notes": [*manifest.notes, note]})


def _obstacle(history: CalibrationHistory, terms: Conditions) -> str | None:
    if changed := terms.changed_since(history.terms):
        return f"these differ: {', '.join(changed)}"
    alike = [night for night in history.nights if not night.changed and night.status != "untested"]
    return "its last night raised the alarm" if alike and alike[-1].status == "alarm" else None


def _earlier_scores(history: CalibrationHistory, terms: Conditions, arm: str) -> dict[str, list[float]]:
    """A panel route that the study does not drive still shows how noisy the side's routes are."""
    earlier = {}
    for route_id, scores in scores_by_route(history.ordinary, arm).items():
        key = route_key(arm, route_id)
        same_route = terms.panel.get(key) == history.terms.panel[key]
        earlier[route_id if same_route else f"panel {route_id}"] = scores
    return earlier
