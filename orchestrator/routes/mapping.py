"""mapping.json: which route of each engine was matched with which, on which maps, and how the quota was met."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from orchestrator.routes.matching import TOLERANCE_M, MatchedRoute
from orchestrator.routes.quota import TYPES
from routekit.files import text_hash
from routekit.routes.route import Route

FILE_NAME = "mapping.json"


def mapping_json(
    pairs: Sequence[MatchedRoute],
    maps: Mapping[str, Mapping[str, str]],
    wanted: Mapping[str, int] | None = None,
    mismatches: Sequence[str] = (),
) -> dict[str, Any]:
    """The content of mapping.json. `maps` holds OpenDRIVE text by engine and town, and `wanted` is the quota."""
    return {
        "format": 1,
        "tolerance_m": TOLERANCE_M,
        "maps": {
            engine: {town: text_hash(text) for town, text in towns.items()} for engine, towns in maps.items()
        },
        "quota": quota_counts([pair.type for pair in pairs], wanted),
        "mismatches": list(mismatches),
        "routes": [_row(pair) for pair in pairs],
    }


def quota_counts(types: Sequence[str], wanted: Mapping[str, int] | None) -> dict[str, dict[str, int | None]]:
    got = Counter(types)
    return {kind: {"wanted": wanted.get(kind, 0) if wanted else None, "got": got[kind]} for kind in TYPES}


def keypoints_hash(route: Route) -> str:
    """A hash of the keypoints, which shows without a map whether a row still describes the route."""
    return text_hash(repr([tuple(point) for point in route.keypoints]))[:16]


def _row(pair: MatchedRoute) -> dict[str, Any]:
    return {
        "id": pair.id,
        "town": pair.baseline.route.town,
        "type": pair.type,
        "length_m": pair.length_m,
        "keypoints_hash": keypoints_hash(pair.baseline.route),
        "approximate": pair.approximate,
        "engines": {
            engine: {"id": plan.route.id, "type": plan.type, "length_m": plan.length_m, "hash": plan.hash}
            for engine, plan in pair.measured.items()
        },
    }
