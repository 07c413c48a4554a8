"""A study's config for driving its routes again, rebuilt from its folder alone."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from routekit.episode.file import Checkouts


def stored_settings(study: StudyFolder, manifest: Manifest, checkouts: Checkouts | None) -> dict[str, Any]:
    """Not yet validated, with the study's own copies of routes and map, and with no running server.

    `checkouts` are those that an episode used: the config lacks any that the environment named.
    """
    stored: dict[str, Any] = manifest.config_without_servers
    maps, engines = study.folder / "maps", list(dict.fromkeys(arm.engine for arm in manifest.arms))
    given_maps = [stored["map"]] if isinstance(stored["map"], str) else stored["map"] or []
    copies = {file: maps / engines[0] / Path(file).name for file in given_maps}
    return {
        **stored,
        "engine": engines,
        "design": {},
        "routes": None,
        "route_ids": [],
        "towns": [],
        "drop_kinds": [],
        "engines": {
            **stored["engines"],
            **{
                name: {**stored["engines"].get(name, {}), "routes": maps / name / "routes.xml"}
                for name in engines
            },
        },
        "map": [
            copy if copy.exists() else file
            for file, copy in copies.items()
            if copy.exists() or Path(file).exists()
        ],
        "traffic": manifest.settings.traffic,
        "rules": manifest.rules,
        "limits": asdict(manifest.settings.limits),
        "checkouts": _existing(checkouts, stored),
    }


def _existing(used: Checkouts | None, stored: dict[str, Any]) -> dict[str, str]:
    """Where the episodes used none, the config may still name one of leaderboard 1.0."""
    paths = {"leaderboard": (stored.get("checkouts") or {}).get("leaderboard")}
    if used:
        paths = {
            "leaderboard": used.leaderboard,
            "scenario_runner": used.scenario_runner,
            "carla": used.agents,
        }
    return {key: path for key, path in paths.items() if path and Path(path).exists()}
