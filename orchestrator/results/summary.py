"""Everything that the analysis found: summary.json as a typed value."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from orchestrator.config.design import Assumptions, Estimand, StudyShape
from orchestrator.results.comparison import BrokenDrive, Simulator
from orchestrator.results.contrasts import Contrast, Difference, Interaction, ResultModel, Totals
from orchestrator.results.metrics import Bench2DriveResult, Metrics
from orchestrator.results.registration import EarlierData, EarlierResults, Look
from orchestrator.results.settings import StudySettings

FILE_NAME = "summary.json"

Stop = Literal["difference", "equivalence", "futility", "all settled", "last look", "earlier rules"]


class ScenarioKind(ResultModel):
    """One arm on the routes that have a scenario of this kind."""

    kind: str
    routes: int  # of those that the arm's mean is over
    mean: float | None
    success_rate: float | None  # 0 to 1
    planned: int  # such scenarios in its scored episodes, with reruns; 0 for another evaluator's files
    triggered: int


class ArmSummary(ResultModel):
    """Its means are over the routes and seeds that every arm scored on, so that they can be compared."""

    name: str
    agent: str
    engine: str | None  # None for another evaluator's files, as is the harness
    harness: str | None
    simulator: Simulator
    mean: float | None
    mean_with_broken_drives: float | None  # the second reading: stalled or penalised attempts count
    low: float | None  # the mean's 95% interval for routes like these, under both readings
    high: float | None
    routes: dict[str, float]  # each route's mean, by id
    sites: int  # of those routes; fewer than they if some share one
    scenario_kinds: list[ScenarioKind]
    totals: Totals
    facts: dict[str, JsonValue]  # what it was found to be: server, client, ego, weather, images


class Incident(ResultModel):
    """An episode that needs a look."""

    side: str  # its arm
    route: str
    seed: int
    repeat: int
    reason: str


class Untriggered(Incident):
    """A scenario of a scored episode that never started."""

    name: str
    kind: str
    route_completed: bool  # true: the score is that of a road without it. False: the drive failed first.


class FailedAttemptNote(Incident):
    score_so_far: float | None  # the Driving Score earned when the machinery broke


class Retry(Incident):
    """An episode that took several attempts. `reason` is why the first one broke."""

    attempts: int
    ds: float | None  # of the attempt that counts; None if none finished
    broken_drive: BrokenDrive | None


class Expansion(ResultModel):
    """The cheapest larger study that would reach the target."""

    routes: int
    seeds: int
    added_episodes: int
    added_gpu_hours: float


class Power(ResultModel):
    mde: float  # what the whole design detects in the noise that it met, in its noisiest contrast
    adequate: bool  # that is within the target
    expansion: Expansion | None


class RegistrationStatus(ResultModel):
    """The registered design (see `Registration`), and how far the study got with it."""

    question: str
    estimand: Estimand
    margin_ds: float
    target_ds: float | None
    stopping: Literal["fixed", "sequential"]
    looks: list[Look]
    reruns: int
    rerun_routes: int
    retry_rule: str
    assumptions: Assumptions
    shape: StudyShape
    earlier_data: tuple[EarlierData, ...] = ()
    earlier_results: EarlierResults = EarlierResults()
    sha256: str
    look: int  # the one that was reached, from 1
    stop: Stop | None  # None while the study is unfinished
    power: Power | None  # of a finished study with a target


class Summary(ResultModel):
    format: int = 1
    simulator: Simulator
    rules: str
    stall_s: float | None = None  # the stall limit; with one, the scores are not the official ones
    arms: list[ArmSummary]  # the first is the baseline
    contrasts: list[Contrast]  # each agent across engines, then each engine across agents
    interactions: list[Interaction]
    arm_metrics: list[Metrics]  # the paper's table: each arm that has a score ...
    difference_metrics: list[Metrics]  # ... and each contrast, then each interaction, that has a whole pair
    bench2drive_results: list[Bench2DriveResult]  # empty unless the routes have Bench2Drive's scenarios
    tests: int  # the contrasts and interactions that share the 5% false-positive rate
    scored_episodes: int  # with reruns and exploratory ones
    reused: dict[str, int] = Field(default_factory=dict)  # by arm: those that an earlier study drove
    missing: list[Incident]
    retried: list[Retry]
    failed_attempts: list[FailedAttemptNote]
    disagreements: list[Incident]  # between our scorer and the official one
    episode_flags: list[Incident]  # scored, but worth a look
    untriggered: list[Untriggered]
    registration: RegistrationStatus | None
    settings: StudySettings | None  # what the arms of a study shared
    notes: list[str]  # sentences that belong with the table
    # The only contrast of two arms, or a single arm in the same shape. None with more arms.
    main: Annotated[Contrast | None, Field(exclude=True, repr=False)]

    @property
    def difference(self) -> Difference | None:
        """That of a study with two arms."""
        return self.main.difference if self.main else None

    @property
    def sections(self) -> list[Contrast]:
        """What is shown route by route: the contrasts, or the single arm."""
        return [self.main] if self.main else self.contrasts

    def as_json(self) -> dict[str, JsonValue]:
        """The content of summary.json. With one or two arms, the keys of `main` stand at the top level too."""
        data = self.model_dump(mode="json")
        main = self.main.model_dump(mode="json") if self.main else {}
        head = {key: data[key] for key in ("format", "simulator", "rules", "stall_s")}
        return {**head, **main, **data, "settings": data["settings"] or {}}
