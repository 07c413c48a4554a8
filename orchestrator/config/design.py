"""The config's `design` section: the question that a study asks, and what it may spend on the answer."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field, model_validator

from orchestrator.config.yaml_file import AnyCase, ExistingPath, Section, UserPath

DEFAULT_MARGIN_DS = 5.0

Estimand = Literal["like", "these"]
Points = Annotated[float, Field(gt=0, le=100)]
Spread = Annotated[float, Field(ge=0, le=100)]
Positive = Annotated[float, Field(gt=0)]


@dataclass(frozen=True)
class Assumptions:
    """The noise and episode time that planning assumes. The defaults are those of a typical neural agent."""

    run_sd: float = 15.0  # sigma: the SD of one run's DS
    effect_sd: float = 15.0  # tau: the SD over routes of the true difference
    episode_minutes: float = 10.0
    site_share: float = 0.5  # the share of effect_sd's variance that routes at one site have in common


@dataclass(frozen=True)
class StudyShape:
    """How many agents a study drives on how many engines."""

    agents: int = 1
    engines: int = 2

    @property
    def arms(self) -> int:
        return self.agents * self.engines

    @property
    def interactions(self) -> int:
        return (self.agents - 1) * (self.engines - 1)

    @property
    def tests(self) -> int:
        """Its contrasts and interactions, which share the false-positive rate. At least 1."""
        contrasts = self.agents * (self.engines - 1) + self.engines * (self.agents - 1)
        return max(contrasts + self.interactions, 1)

    @property
    def question(self) -> str:
        if self.interactions:
            return "Do the scores depend on the agent, on the engine, or on their combination?"
        if self.agents > 1:
            return "Do the agents score differently?"
        if self.engines > 1:
            return f"Does the agent score differently on the {'two ' * (self.engines == 2)}engines?"
        return "What does the agent score?"


class Design(Section):
    question: str | None = None  # by default, the one that fits the study's arms
    estimand: Annotated[Estimand, AnyCase] = "like"
    margin_ds: Points = DEFAULT_MARGIN_DS
    target_ds: Points | None = None  # the smallest true difference that must be found 80% of the time
    stopping: Annotated[Literal["fixed", "sequential"], AnyCase] = "fixed"
    stop_for_futility: bool = True
    budget_gpu_hours: Positive | None = None
    pilot: ExistingPath | None = None  # a study that gives whichever of the next three are not set
    run_sd: Spread | None = None
    effect_sd: Spread | None = None
    episode_minutes: Positive | None = None
    site_share: Annotated[float, Field(ge=0, le=1)] | None = None
    calibration: UserPath | None = None  # a history to borrow bands from

    @model_validator(mode="after")
    def _sequential_needs_a_target(self) -> "Design":
        if self.stopping == "sequential" and self.target_ds is None:
            raise ValueError("a sequential design is sized for a target; set target_ds, for example to 10")
        return self

    def assumptions(self, otherwise: Assumptions) -> Assumptions:
        stated = self.model_dump(
            include={"run_sd", "effect_sd", "episode_minutes", "site_share"}, exclude_none=True
        )
        return replace(otherwise, **stated)
