"""The error that a bridged agent gets when it uses the world, the map or another object that needs a server."""

from __future__ import annotations

from typing import Any, NoReturn


class LiveWorldWanted(BaseException):
    """A `BaseException`, so that an agent's `except Exception` cannot hide it and drive on in a changed way."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"the agent uses {name}, which needs the live world. The bridge serves only sensors, the plans, "
            "GameTime and the hero's own state; run this agent without `agent.bridge`"
        )


class LiveObjectStub:
    """Replaces an object that needs a server. Calling it or reading an attribute raises LiveWorldWanted."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # `copy` and NumPy look for such attributes
            raise AttributeError(attribute)
        raise LiveWorldWanted(f"{self._name}.{attribute}")

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise LiveWorldWanted(self._name)
