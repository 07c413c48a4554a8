"""What a study commits to before its first episode. Its hash shows that none of it changed afterwards."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from orchestrator.config.design import Assumptions, Estimand
from routekit.errors import InputError
from routekit.files import text_hash, write_json

FILE_NAME = "registration.json"

ESTIMANDS = {"like": "routes like these", "these": "these routes"}


class RouteSeed(NamedTuple):
    """A route with a seed and a repeat. Every arm drives it, as one episode."""

    route_id: str
    seed: int
    repeat: int


@dataclass(frozen=True)
class Look:
    """An analysis of the first `routes` routes and `seeds` seeds. A fixed design has only one."""

    routes: int
    seeds: int
    alpha: float  # it finds a difference at this two-sided p or below
    futility_t: float = 0.0  # it gives up below this |t|


@dataclass(frozen=True)
class Registration:
    question: str
    estimand: Estimand
    margin_ds: float
    target_ds: float | None
    stopping: Literal["fixed", "sequential"]
    looks: tuple[Look, ...]
    route_pool: tuple[str, ...]  # ids, in the order in which they are used
    route_hashes: tuple[str, ...]
    reruns: int  # repeats of seed 0 ...
    rerun_routes: int  # ... on this many routes, from the start of the pool
    retry_rule: str
    assumptions: Assumptions

    @property
    def sha256(self) -> str:
        return text_hash(json.dumps(asdict(self), sort_keys=True))

    def drives(self, look: Look) -> list[RouteSeed]:
        """All that a look needs, seed by seed, so that an interrupted study has covered most routes."""
        routes = self.route_pool[: look.routes]
        rounds = [RouteSeed(route, seed, 0) for seed in range(look.seeds) for route in routes]
        repeats = range(1, self.reruns + 1)
        return rounds + [
            RouteSeed(route, 0, repeat) for repeat in repeats for route in routes[: self.rerun_routes]
        ]

    def write(self, study: Path) -> None:
        write_json(study / FILE_NAME, {**asdict(self), "sha256": self.sha256})

    @classmethod
    def read(cls, study: Path) -> "Registration | None":
        """The study's registration, or None before it has one."""
        path = study / FILE_NAME
        try:
            data = json.loads(path.read_bytes())
            stored_hash = data.pop("sha256")
            nested = {
                "looks": tuple(Look(**look) for look in data["looks"]),
                "route_pool": tuple(data["route_pool"]),
                "route_hashes": tuple(data["route_hashes"]),
                "assumptions": Assumptions(**data["assumptions"]),
            }
            registration = cls(**{**data, **nested})
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({error}). Restore it, or start a new study.") from error
        if registration.sha256 != stored_hash:
            raise InputError(f"{path} was edited after it was hashed. Restore it, or start a new study.")
        return registration
