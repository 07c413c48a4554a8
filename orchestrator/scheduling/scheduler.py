"""What a study asks of this machine, or of a cluster."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from orchestrator.scheduling.workload import Workload
from orchestrator.supervision.server import ServerFacts


class Scheduler(Protocol):
    hardware: dict[str, Any]  # `slots` at a time, and the `gpus` models

    def check(self) -> dict[str, dict[str, Any]]:
        """What each arm's harness imports. No server starts."""

    def query_facts(self, towns: Mapping[str, tuple[str, ...]]) -> dict[str, list[ServerFacts]]:
        """Ask the servers of each of these arms what they are, and for these towns. Lists follow `Engine.parts`."""

    def inspect(self, towns: Mapping[str, str]) -> dict[str, list[dict[str, Any]]]:
        """Try out the servers of each of these arms, on that town."""

    def drive(self, workload: Workload, on_change: Callable[[], None]) -> None:
        """Attempt each episode until it is settled or no longer wanted.

        `on_change` is called, by one thread at a time, whenever a look may have been judged.
        """
