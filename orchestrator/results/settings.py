"""The conditions that all arms of a study shared."""

from pydantic import BaseModel, ConfigDict

from routekit.rules import Limits

STALL_KEY = "limits.stall_s"  # in a study's identity, which has it only if the limit is on


class StudySettings(BaseModel):
    """The part of a study's config that belongs in its report: `settings` in summary.json."""

    model_config = ConfigDict(frozen=True)

    agent: str | None = None  # the file's name; this and the next two are None where the arms differ in them
    agent_config: str | None = None
    agent_profile: str | None = None
    traffic: str
    matching_models: bool = False  # scenarios and official traffic kept to the profiles' models
    limits: Limits
    dropped_scenarios: bool = False  # whether any route was driven without the scenarios that its file lists
    dropped_weather: bool = False  # the same for its weather
    dropped_kinds: list[str] = []  # the scenario kinds that were left out of every arm
    runtime: str
    slots: int | None = None  # episodes at a time on a node
    gpus: list[str] = []  # their models and drivers
    slurm_jobs: int | None = None
    carla_orchestrator: str  # the version that drove it


def stall_note(stall_s: float | None) -> str:
    """Goes wherever scores with a stall limit go. Empty without one."""
    if stall_s is None:
        return ""
    return f"A stall limit ends an episode after {stall_s:g} s without progress, so these are not official scores."
