"""What `explain --cross` found for one agent: `cross` in explain.json.

In a crossed arm one engine simulates the world and the other renders it for the agent's sensors. Every part is
the candidate's minus the baseline's, in Driving Score points.
"""

from typing import Literal

from orchestrator.results.contrasts import Difference, ResultModel

PARTS = ("total", "rendering", "world", "interaction")


class Part(Difference):
    shown: bool  # the verdict is `different` or, with too few routes for one, the interval excludes 0


class Parts(ResultModel):
    total: Part
    rendering: Part  # the mean over both worlds
    world: Part  # the mean over both renderers; with `rendering` it adds up to `total`
    interaction: Part  # the effect of rendering in the candidate's world, minus that in the baseline's


class TypeParts(Parts):
    type: str  # of the routes


class ArmScores(ResultModel):
    """The four arms' mean Driving Scores, over the routes and seeds that all four scored on."""

    baseline: float
    other_rendering: float  # the baseline's world, rendered by the candidate
    other_world: float  # the candidate's world, rendered by the baseline
    candidate: float


class RouteScores(ArmScores):
    id: str
    type: str | None
    rendering: float
    world: float


class Steering(ResultModel):
    """How much of the world's effect is one engine's steering curve. Both are with the baseline's rendering."""

    engine: str  # the one that has the curve
    world: Part
    curve: Part  # the part of that effect that `linear_steering` removes


class ShamRoute(ResultModel):
    """The Driving Scores of one route and seed on one engine."""

    engine: str
    id: str
    plain: float
    rerun: float
    sham: float


class ShamScores(ResultModel):
    gap: float  # the mean absolute difference between a sham episode and the two plain ones
    floor: float  # the same between those two
    p: float  # the chance of so large a gap if the sham episode were just another rerun
    # unclear: the reruns agree and the sham does not, but on so few routes that it could be chance
    outcome: Literal["same", "unclear", "moves"]
    routes: list[ShamRoute]


class FramePair(ResultModel):
    """One moment of a route, drawn by two servers. The frames are files within the study's folder."""

    route: str
    tick: int
    first: str
    second: str


class ShamPictures(ResultModel):
    engine: str
    pairs: int  # ticks that both servers drew
    gap: float  # their mean absolute difference, in levels of 255
    floor: float  # the same between the first frames of a plain episode and of its rerun
    moves: bool
    sample: FramePair | None  # the most different pair: the simulating server's frame, then the mirror's


class Sham(ResultModel):
    """The control for the mirror itself: each engine is rendered by a second server of the same engine."""

    moves: bool  # whether that changes the scores or the pictures; if so, the mirror itself causes a gap
    scores: ShamScores | None  # None if no sham episode has both plain ones
    pictures: list[ShamPictures]  # by engine; empty for an agent without a camera


class Split(Parts):
    ran: Literal[True] = True
    sham: Sham
    arms: ArmScores
    types: list[TypeParts]
    routes: list[RouteScores]
    steering: Steering | None  # None unless the agent met a steering curve on exactly one of the engines
    frames: list[FramePair]  # in the baseline's world: as the baseline drew it, then the candidate
    lost: list[str]  # how the mirrored actors look different from their originals
    missing: list[str]  # a line for each added episode that was given up
    flags: list[str]  # a line for each warning about a scored added episode
    retried: int  # added episodes that took more than one attempt


class NoSplit(ResultModel):
    ran: Literal[False] = False
    reason: str
    missing: list[str]


Cross = Split | NoSplit
