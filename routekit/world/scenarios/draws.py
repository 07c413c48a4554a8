"""A scenario's random draws: its actors' models, its gaps and speeds, its control noise and its cars' turns."""

from __future__ import annotations

import random
from types import SimpleNamespace
from typing import Any, ContextManager, Mapping

import carla
import numpy as np

from routekit.episode.file import EpisodeFile
from routekit.errors import BrokenAttempt
from routekit.world.client import find_blueprint
from routekit.world.scenarios.new_cars import DEFINED_CONTROL
from routekit.world.scenarios.replacing import Replacement, replaced
from routekit.world.traffic.plan import COLOURS
from routekit.world.upstream import data_provider, import_from_checkout

BEHAVIOURS = "srunner.scenariomanager.scenarioatomics.atomic_behaviors"
_NAMED_BICYCLES = ("crossbike", "diamondback", "gazelle")


class ScenarioDraws:
    """The generators of one scenario, which come from the episode's seed and the scenario's place in the route.

    Upstream draws control noise and turns from the process's global generators, which the agent uses too; those
    are replaced unless the evaluator seeds them. It draws all else from one seeded generator, in which one list
    of another length shifts every later draw; with matching models that is replaced too, as is the choice of model.
    """

    def __init__(self, episode: EpisodeFile, index: int, globals_are_seeded: bool) -> None:
        self._substitutions = episode.server.substitutions
        self._rng = rng = random.Random(f"{episode.traffic_seed} {index}")
        noise, shared = (np.random.RandomState(rng.getrandbits(32)) for _ in range(2))
        turns = random.Random(rng.getrandbits(32))
        self._replacements: list[Replacement] = [DEFINED_CONTROL]
        if episode.setup.match_models or not globals_are_seeded:
            numpy_random = SimpleNamespace(
                **{**vars(np.random), "normal": noise.normal, "choice": noise.choice}
            )
            self._replacements += [
                (import_from_checkout(BEHAVIOURS), "random", numpy_random),
                (import_from_checkout("agents.navigation.local_planner"), "random", turns),
            ]
        if episode.setup.match_models:
            provider = data_provider()
            self._replacements += [
                (provider, "_rng", shared),
                (provider, "create_blueprint", self._blueprint),
            ]

    def in_use(self) -> ContextManager[None]:
        """Wrap all of the scenario's own code in this: its constructor, and each tick of its behaviour."""
        return replaced(self._replacements)

    def _blueprint(
        self,
        model: str,
        rolename: str = "scenario",
        color: str | None = None,
        actor_category: str = "car",
        attribute_filter: Mapping[str, Any] | None = None,
    ) -> carla.ActorBlueprint:
        """Replaces `CarlaDataProvider.create_blueprint`.

        It reads no blueprint attribute, as those differ by release.
        """
        library = data_provider().get_world().get_blueprint_library()
        groups = model_groups(model, attribute_filter or {}, self._substitutions)
        models = [name for group in groups for name in self._substitutions.get(group, ())]
        if not groups:
            models = sorted(blueprint.id for blueprint in library.filter(model))
        if not models:
            raise BrokenAttempt(f"this engine has no {groups[0] if groups else model}")
        name, paint = self._rng.choice(models), self._rng.choice(COLOURS)
        is_car = name in self._substitutions.get("car", ())
        colour = {"color": color or paint} if color or is_car else {}
        return find_blueprint(library, name, role_name=rolename, is_invincible="false", **colour)


def model_groups(
    model: str, wanted: Mapping[str, Any], substitutions: Mapping[str, list[str]]
) -> tuple[str, ...]:
    """The entries of the substitution table that answer a request; none if the model itself is to be used."""
    if model in substitutions:
        return (model,)
    if "walker" in model:  # scenarios ask for a walker's own model again, to replace it with a copy
        return () if model in substitutions.get("walker", ()) else ("walker",)
    if wanted.get("base_type") == "bicycle" or any(name in model for name in _NAMED_BICYCLES):
        return ("bicycle",)
    if wanted.get("special_type") == "emergency":
        return ("emergency",)
    if "police" in model:
        return ("police",)
    if "vehicle" in model:
        return ("car",) if wanted.get("special_type") == "" else ("car", "taxi")
    return ()
