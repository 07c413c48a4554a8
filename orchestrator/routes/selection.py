"""Selects a file's routes by id and town, and removes the scenario kinds that the config drops."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.config.engines import plain_town
from orchestrator.routes.findings import Finding
from orchestrator.routes.scenario_kinds import near_spelling, published_kinds
from routekit.errors import InputError
from routekit.routes.route import Route

LISTED = 20


@dataclass(frozen=True)
class Dropped:
    """What `drop_kinds` took from a route file."""

    kinds: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


def in_towns(routes: Sequence[Route], towns: Collection[str]) -> list[Route]:
    wanted = set(map(plain_town, towns))
    return [route for route in routes if not wanted or plain_town(route.town) in wanted]


def pick_routes(
    file: Path, routes: Sequence[Route], ids: Collection[str], towns: Collection[str]
) -> list[Route]:
    """The routes with these ids in these towns; an empty list means all.

    Raises InputError for an unknown id or town.
    """
    if unknown := [town for town in towns if not in_towns(routes, [town])]:
        known = _listed(sorted({route.town for route in routes}))
        raise InputError(f"{file} has no route in the town {unknown[0]!r:.60}; its towns are {known}")
    routes = in_towns(routes, towns)
    if unknown := sorted(set(ids) - {route.id for route in routes}):
        where = f" in {', '.join(towns)}" if towns else ""
        known = _listed([route.id for route in routes])
        raise InputError(f"{file} has no route {', '.join(unknown)}{where}; its ids{where} are {known}")
    return [route for route in routes if not ids or route.id in ids]


def spelled_kinds(names: Collection[str], routes: Sequence[Route]) -> set[str]:
    """The kinds that these names mean, in any letter case. Raises InputError for one that means none."""
    if not names:
        return set()
    known = {*published_kinds(), *(scenario.kind for route in routes for scenario in route.scenarios)}
    for name in names:
        if name.lower() not in map(str.lower, known):
            meant = near_spelling(name, known)
            remedy = f"did you mean {meant}?" if meant else "give the `type` of a <scenario>"
            raise InputError(f"--drop-kind: there is no scenario kind {name!r:.60}; {remedy}")
    return {kind for kind in known if kind.lower() in map(str.lower, names)}


def without_kinds(routes: Sequence[Route], kinds: Collection[str]) -> tuple[list[Route], Dropped]:
    """The routes without scenarios of these kinds, and what was dropped.

    A route that loses all its scenarios is dropped too, so that an empty road is not scored in their place.
    """
    found = sorted({scenario.kind for route in routes for scenario in route.scenarios} & set(kinds))
    kept, findings = [], []
    for route in routes:
        rest = tuple(scenario for scenario in route.scenarios if scenario.kind not in kinds)
        if rest or not route.scenarios:
            kept.append(replace(route, scenarios=rest))
        if rest != route.scenarios:
            what = "driven without" if rest else "left out of every arm, having no scenario but"
            findings.append(
                Finding(route.id, f"{what} the dropped kinds ({', '.join(found)})", refuses=False)
            )
    return kept, Dropped(tuple(found), tuple(findings))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:LISTED]) + (", ..." if len(names) > LISTED else "")
