"""What a study commits to before its first episode. Its hash shows that none of it changed afterwards."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from orchestrator.config.design import Assumptions, Estimand, StudyShape
from routekit.errors import InputError
from routekit.files import text_hash, write_json

FILE_NAME = "registration.json"
FORMAT = 2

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
    alpha: float  # each contrast or interaction is different at this two-sided p or below
    futility_t: float = 0.0  # it gives up below this |t|


@dataclass(frozen=True)
class EarlierData:
    """The episodes that a study reused. Their scores could be seen before it was registered."""

    study: str  # the other's folder at that time
    registration_sha256: str | None  # the other's
    scored: dict[str, tuple[RouteSeed, ...]]  # by this study's arm
    unscored: dict[str, tuple[RouteSeed, ...]]  # of these it took only attempts that broke
    routes_left_out: int  # that those arms drove there, and that this study lacks
    gpus: tuple[str, ...]  # the other's


@dataclass(frozen=True)
class EarlierResults:
    """What the reused episodes had already shown, which may have shaped the study's design."""

    analyses: int = 0  # the studies in a row that held both arms of one of its contrasts
    agents: int = 1  # of the studies of which only some were taken, perhaps those that scored best

    @property
    def alpha_divisor(self) -> int:
        """A first analysis has the 5%, and later ones 0.5%, 0.25% and so on: under 6% in all.

        The better of two agents makes a fair baseline; the best of more was too often just lucky.
        """
        return (10 * 2 ** (self.analyses - 1) if self.analyses else 1) * math.ceil(self.agents / 2)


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
    shape: StudyShape = field(default_factory=StudyShape)  # format 1 had one contrast at most
    route_sites: tuple[str, ...] = ()  # the site of each route of the pool; empty if no two share one
    earlier_data: tuple[EarlierData, ...] = ()  # an entry for each study in `reuse`
    earlier_results: EarlierResults = field(default_factory=EarlierResults)
    stored_hash: str | None = field(default=None, compare=False)  # of the file that it was read from

    @property
    def sha256(self) -> str:
        """Of the JSON as it is stored, so that a field that a later release adds changes no earlier hash."""
        return self.stored_hash or _hash(self._content())

    def _content(self) -> dict[str, Any]:
        left_out = ("stored_hash", *(() if self.earlier_data else ("earlier_data", "earlier_results")))
        return {
            "format": FORMAT,
            **{key: value for key, value in asdict(self).items() if key not in left_out},
        }

    def route_seeds(self, look: Look) -> list[RouteSeed]:
        """All that a look needs, seed by seed, so that an interrupted study has covered most routes."""
        routes = self.route_pool[: look.routes]
        rounds = [RouteSeed(route, seed, 0) for seed in range(look.seeds) for route in routes]
        repeats = range(1, self.reruns + 1)
        return rounds + [
            RouteSeed(route, 0, repeat) for repeat in repeats for route in routes[: self.rerun_routes]
        ]

    def write(self, study: Path) -> None:
        write_json(study / FILE_NAME, {**self._content(), "sha256": _hash(self._content())})

    @classmethod
    def read(cls, study: Path) -> "Registration | None":
        """The study's registration, or None before it has one."""
        path = study / FILE_NAME
        try:
            data = json.loads(path.read_bytes())
            stored_hash = data.pop("sha256")
            if data.get("format", 1) > FORMAT:
                raise InputError(f"{path}: a later release wrote this file; upgrade carla-orchestrator")
            registration = TypeAdapter(cls).validate_python({**data, "stored_hash": stored_hash})
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{path} is damaged. Restore it, or start a new study.") from error
        if _hash(data) != stored_hash:
            raise InputError(f"{path} was edited after it was hashed. Restore it, or start a new study.")
        return registration


def _hash(content: Mapping[str, Any]) -> str:
    return text_hash(json.dumps(content, sort_keys=True))
