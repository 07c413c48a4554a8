"""Which map file belongs to which town of a route file."""

from collections.abc import Collection, Sequence
from pathlib import Path

from orchestrator.config.engines import plain_town
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.opendrive import read_opendrive


def planners_by_town(
    towns: Collection[str], files: Sequence[Path], known: Collection[str]
) -> dict[str, Planner]:
    """A planner for each town that has a file of its name, with or without `_Opt` and in any letter case.

    A single file serves a single town whatever its name, unless that name is another of the `known` towns.
    """
    by_name = {plain_town(file.stem): Planner(read_opendrive(file), str(file)) for file in files}
    if len(by_name) < len(files):
        raise InputError(f"--map: two of {', '.join(map(str, files))} are named after one town; give one")
    names = set(map(plain_town, towns))
    if len(names) == len(files) == 1 and by_name.keys().isdisjoint(map(plain_town, known)):
        return dict.fromkeys(towns, *by_name.values())
    return {town: by_name[plain_town(town)] for town in towns if plain_town(town) in by_name}
