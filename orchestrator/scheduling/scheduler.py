"""What a study asks of this machine, or of a cluster."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from orchestrator.results.episodes import Episode
from orchestrator.supervision.server import ServerFacts
from orchestrator.supervision.task import Task


class Scheduler(Protocol):
    hardware: dict[str, Any]  # `slots` at a time, and the `gpus` models

    def check(self) -> dict[str, dict[str, Any]]:
        """What each arm's harness imports. No server starts."""

    def query_facts(self, towns: Mapping[str, tuple[str, ...]]) -> dict[str, list[ServerFacts]]:
        """Ask the servers of each of these arms what they are, and for these towns. Lists follow `Engine.parts`."""

    def inspect(self, towns: Mapping[str, str]) -> dict[str, list[dict[str, Any]]]:
        """Try out the servers of each of these arms, on that town."""

    def drive(
        self, tasks: Sequence[Task], caps: dict[Episode, int], on_settled: Callable[[Episode], None]
    ) -> None:
        """Attempt each episode until it is scored, or has failed as often as its cap."""
