"""What an agent behind the bridge is told when it reaches for the live world."""

from __future__ import annotations

from typing import Any, NoReturn


class LiveWorldWanted(BaseException):
    """Not an `Exception`: an agent that swallowed it would drive on, but not as it does in-process."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"the agent uses {name}, which needs the live world. The bridge serves only sensors, the plans, "
            "GameTime and the hero's own state; run this agent without `agent.bridge`"
        )


class LiveObjectStub:
    """Stands in for a live object. It can be kept and passed around, but not used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # as `copy` and NumPy probe for
            raise AttributeError(attribute)
        raise LiveWorldWanted(f"{self._name}.{attribute}")

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise LiveWorldWanted(self._name)
