"""What `explain` found: explain.json as a typed value.

A control runs once on each of two engines, and `again` on the baseline. Its `gap` is between the engines, and its
`floor` is the same measure between the two runs on the baseline.
"""

from pathlib import Path
from typing import Annotated, Literal, TypeVar, get_args

from pydantic import Field, JsonValue, SerializerFunctionWrapHandler, model_serializer

from orchestrator.config.design import Estimand
from orchestrator.results.contrasts import ResultModel, Verdict
from orchestrator.results.cross import Cross
from routekit.errors import InputError
from routekit.files import read_versioned

FORMAT = 1

Factor = Literal["harness", "world", "physics", "rendering"]
FACTORS: tuple[Factor, ...] = get_args(Factor)
Model = TypeVar("Model", bound=ResultModel)


class NotRun(ResultModel):
    ran: Literal[False] = False
    differs: Literal[False] = False
    reason: str


class Measured(ResultModel):
    ran: Literal[True] = True
    differs: bool  # a gap is above its tolerance plus twice its floor
    reason: None = None


class HarnessRoute(ResultModel):
    id: str
    leaderboard: float  # the reference driver's DS under each harness
    executor: float
    outcome: Literal["same", "differs", "noisy"]  # noisy: two drives under the executor differ too
    detail: str


class HarnessControl(Measured):
    engine: str | None = None  # where both harnesses drove. Release 0.1 has none, and used the baseline.
    ds_gap: float  # executor minus evaluator
    routes: list[HarnessRoute]


class ReferenceDrive(ResultModel):
    ds: float
    duration_s: float  # simulated


class WorldRoute(ResultModel):
    id: str
    baseline: ReferenceDrive
    candidate: ReferenceDrive
    again: ReferenceDrive


class WorldGap(ResultModel):
    baseline: float  # each engine's mean over the routes
    candidate: float
    gap: float  # the mean absolute difference
    floor: float
    differs: bool


class WorldControl(Measured):
    ds: WorldGap
    duration_s: WorldGap
    routes: list[WorldRoute]


class ReplayGap(ResultModel):
    """The largest differences between two replays, at equal times."""

    speed_gap_mps: float
    path_gap_m: float


class Curves(ResultModel):
    """One engine's replay of a manoeuvre. Of the first three fields, only the manoeuvre's own is stored."""

    acceleration_mps2: float | None = None
    deceleration_mps2: float | None = None
    radius_m: float | None = None
    time_s: list[float]
    speed_mps: list[float]
    ahead_m: list[float]  # from where it began
    right_m: list[float]

    @model_serializer(mode="wrap")
    def _without_unset(self, serialise: SerializerFunctionWrapHandler) -> dict[str, JsonValue]:
        return {key: value for key, value in serialise(self).items() if key in self.model_fields_set}


class Manoeuvre(ReplayGap):
    name: str
    seconds: float  # that were compared
    cut_by_contact: bool
    floor: ReplayGap
    differs: bool
    baseline: Curves
    candidate: Curves


class PhysicsControl(ReplayGap, Measured):
    manoeuvres: list[Manoeuvre]


class KidEstimate(ResultModel):
    frames: int  # from each engine
    value: float
    low: float  # the 95% interval
    high: float
    floor: float


class TypeKid(KidEstimate):
    type: str  # of the routes


class RouteKid(TypeKid):
    id: str


class FeatureModelInfo(ResultModel):
    name: str
    sha256: str  # of its weights and preprocessing
    input: tuple[int, int]  # width and height
    device: str


class Kid(KidEstimate):
    """The kernel inception distance between the engines' frames."""

    model: FeatureModelInfo
    p: float | None  # from swapping the engines' labels of whole routes; None with too few
    types: list[TypeKid]
    routes: list[RouteKid]


class PixelGap(ResultModel):
    gap: float  # the mean absolute difference, in levels of 255
    floor: float


class SamplePose(ResultModel):
    route: str
    pose: int
    pixel_gap: float
    baseline: str  # each engine's frame, within the study's folder
    candidate: str


class RenderingControl(Measured):
    frames: int  # from each engine
    blank_poses: int  # left out
    pixels: PixelGap
    kid: Kid | None
    kid_reason: str | None  # why there is none
    samples: list[SamplePose]  # from the largest pixel gap to the smallest


class Engines(ResultModel):
    baseline: str
    candidate: str


class Controls(ResultModel):
    """What differs between two engines, whichever agent drives on them."""

    format: int = FORMAT
    simulator: Literal["standin", "carla"]
    sides: Engines
    harness: HarnessControl | NotRun
    world: WorldControl | NotRun
    physics: PhysicsControl | NotRun
    rendering: RenderingControl | NotRun
    missing: list[str]  # a line for each control episode that was given up

    @property
    def factors(self) -> dict[Factor, Measured | NotRun]:
        return {name: getattr(self, name) for name in FACTORS}

    @property
    def were_driven(self) -> bool:
        """Whether a plain `explain` has run, and not only `explain --cross`."""
        return bool(self.missing) or any(control.ran for control in self.factors.values())

    @staticmethod
    def read(path: Path) -> "Controls":
        return _read(path, Controls)


class AgentGap(ResultModel):
    """An agent's DS on the candidate minus that on the baseline. It has no figures without a paired route."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict | None = None
    shown: bool = False  # the study establishes that there is a gap
    estimand: Annotated[Estimand, Field(exclude=True)] = "like"  # the claim that the interval is for


class CorrelatedRoute(ResultModel):
    id: str
    kid: float
    delta: float  # in DS


class Correlation(ResultModel):
    """Spearman's rank correlation between the routes' KID and their differences in DS."""

    exploratory: Literal[True] = True
    rho: float | None
    p: float | None
    reason: str | None  # why there is none
    routes: list[CorrelatedRoute]
    # If the routes share sites: how many. The correlation is then that of the sites' means.
    sites: Annotated[int | None, Field(exclude=True)] = None


class Attribution(ResultModel):
    """What the controls mean for one agent."""

    agent: str
    gap: AgentGap
    ruled_out: list[Factor]  # those that cannot affect this agent's score
    suspects: list[Factor]  # the others that differ, if the gap is shown
    correlation: Correlation
    cross: Cross | None = None  # None until `--cross` has run


class Explanation(Controls):
    agents: list[Attribution]
    stall_s: float | None = None  # the study's stall limit, if it has one

    def as_json(self) -> dict[str, JsonValue]:
        """The content of explain.json. A single agent's attribution stands at the top level too."""
        data = self.model_dump(mode="json")
        for agent in data["agents"]:
            if agent["cross"] is None:
                del agent["cross"]
        if len(self.agents) == 1:
            [only], [dumped] = self.agents, data["agents"]
            data |= {key: dumped[key] for key in ("gap", "suspects", "correlation", "cross") if key in dumped}
            for name in FACTORS:
                data[name] |= {"reaches_agent": name not in only.ruled_out, "suspect": name in only.suspects}
        return data


class _StoredAgent(ResultModel):
    agent: str
    cross: Cross | None = None


class _StoredAgents(ResultModel):
    agents: tuple[_StoredAgent, ...] = ()  # release 0.1 has none


def read_crosses(path: Path) -> dict[str, Cross]:
    """By agent, what `--cross` has added to an explain.json."""
    return {each.agent: each.cross for each in _read(path, _StoredAgents).agents if each.cross}


def _read(path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(read_versioned(path, FORMAT))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged; delete it, or run `orchestrator explain` again") from error


def file_names(engines: list[str]) -> dict[str, str]:
    """The name of each candidate's explanation file, by engine. `engines` are the study's, baseline first."""
    return {name: "explain.json" if name == engines[1] else f"explain-{name}.json" for name in engines[1:]}
