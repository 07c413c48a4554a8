"""A study takes its bands from a calibration history, if that was driven on the same terms."""

from pathlib import Path

from orchestrator.calibration.history import History, Terms, route_key, scores_by_route
from orchestrator.study.folder import Manifest


def with_borrowed_bands(manifest: Manifest, calibration: Path) -> Manifest:
    """The manifest with the history's scores, or with a note on why they do not apply."""
    history, terms = History.read(calibration), Terms.of(manifest)
    obstacle = _obstacle(history, terms) if history and history.ordinary else "it holds no night yet"
    if obstacle or history is None:
        note = f"No bands are borrowed from the calibration, because {obstacle}."
        return manifest.model_copy(update={"notes": [*manifest.notes, note]})
    sides = [
        side.model_copy(update={"earlier": _earlier_scores(history, terms, side.name)})
        for side in manifest.sides
    ]
    note = f"The bands draw on the calibration's nights ({len(history.ordinary)} of them)."
    return manifest.model_copy(update={"sides": sides, "notes": [*manifest.notes, note]})


def _obstacle(history: History, terms: Terms) -> str | None:
    if changed := terms.changed_since(history.terms):
        return f"these differ: {', '.join(changed)}"
    alike = [night for night in history.nights if not night.changed and night.status != "untested"]
    return "its last night raised the alarm" if alike and alike[-1].status == "alarm" else None


def _earlier_scores(history: History, terms: Terms, side: str) -> dict[str, list[float]]:
    """A panel route that the study does not drive still shows how noisy the side's routes are."""
    earlier = {}
    for route_id, scores in scores_by_route(history.ordinary, side).items():
        key = route_key(side, route_id)
        same_route = terms.panel.get(key) == history.terms.panel[key]
        earlier[route_id if same_route else f"panel {route_id}"] = scores
    return earlier
