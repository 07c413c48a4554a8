"""Whether the servers, maps and routes that `explain` finds are still those that the study recorded."""

from orchestrator.study.identity import changes, shipped_profile_keys
from orchestrator.study.manifest import Identity, Manifest
from orchestrator.workflows.runner import Readiness


def changes_since_study(
    manifest: Manifest, ready: Readiness, now: Identity, also_recorded: Identity | None = None
) -> str:
    """A line for each planned route, and each entry of `now`, that differs from the study's record.

    What it did not record is not compared: a study that Compose ran has no image digests.
    """
    before = manifest.identity | (also_recorded or {})
    before |= {f"route {route.id}": route.geometry_hash for route in manifest.routes}
    now = now | {f"route {route.id}": route.hash for route in ready.route_plan.routes}
    comparable = {
        key: value
        for key, value in sorted(now.items())
        if before.get(key) is not None and key not in shipped_profile_keys(manifest)
    }
    return changes(before, comparable, whole=False)
