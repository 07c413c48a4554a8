"""Keeps the secrets in agents' and servers' environments out of everything that a study stores."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeVar

from routekit.episode.secrets import MASK as MASK
from routekit.episode.secrets import NAMES_VARIABLE, URL_PASSWORD, mask, pieces
from routekit.episode.secrets import is_secret as is_secret
from routekit.errors import InputError

SHORTEST_UNDECLARED = 16  # a caller's AUTH_USER may well be part of a path; a token is longer

Value = TypeVar("Value", bound=str | None)


def declaration(agent_env: Mapping[str, str | None]) -> dict[str, str]:
    """The variable that tells a harness which others to mask."""
    names = [name for name, value in agent_env.items() if value in (None, MASK)]
    return {NAMES_VARIABLE: " ".join(names)} if names else {}


def with_secrets(environment: Mapping[str, str | None], key: str) -> dict[str, str]:
    """The variables, with the caller's value for each that has none or is masked.

    `key` names the section in errors.
    """
    given = {name: value for name, value in environment.items() if value is not None and value != MASK}
    for name, value in environment.items():
        if name not in given and name not in os.environ:
            cause = "is a secret, which a study does not store," if value else "has no value there"
            raise InputError(f"{key}: {name} {cause} and is not set in your environment; set it")
    return {name: given[name] if name in given else os.environ[name] for name in environment}


def masked(environment: Mapping[str, Value]) -> dict[str, Value | str]:
    """The variables as a study stores them, with secrets masked. `with_secrets` puts the values back."""
    return {name: MASK if value and is_secret(name, value) else value for name, value in environment.items()}


def secret_values(environments: Iterable[Mapping[str, str | None]]) -> dict[str, str]:
    """The secrets of several sections in one environment, which is how they reach Slurm jobs and Compose services."""
    values: dict[str, str] = {}
    for environment in environments:
        for name, given in environment.items():
            value = os.environ.get(name) if given in (None, MASK) else given
            if value and is_secret(name, given) and values.setdefault(name, value) != value:
                raise InputError(
                    f"the secret {name} has two values in the config, and Slurm and Compose can pass on only one; "
                    "give them one value, or two names"
                )
    return values


class Secrets:
    """The secret values in the caller's environment, and in the config's `env` and `server_env` sections."""

    def __init__(self, *environments: Mapping[str, str | None]) -> None:
        declared = [item for environment in environments for item in environment.items()]
        self._declared = {name for name, _ in declared}
        self._named = [
            (name, value if value and value != MASK else os.environ.get(name, ""))
            for name, value in [*os.environ.items(), *declared]
            if is_secret(name, value)
        ]
        self._pieces = pieces(value for _, value in self._named)

    def mask(self, text: str, *, cut_at_start: bool = False, cut_at_end: bool = False) -> str:
        """The text with every secret masked.

        At an end that was cut, as much is dropped as could be part of a secret.
        """
        text = mask(text, self._pieces)
        margin = 2 * len(self._pieces[0]) if self._pieces else 0  # twice, as masks can lengthen that part
        return text[margin * cut_at_start : max(0, len(text) - margin * cut_at_end)]

    def refuse_in_agent_config(self, text: str) -> None:
        """Refuse a secret in the agent's config text, which a study must store unmasked."""
        for name, value in self._named:
            least = 0 if name in self._declared else SHORTEST_UNDECLARED
            if any(piece in text for piece in pieces([value]) if len(piece) >= least):
                raise InputError(
                    f"agent.config: holds the value of the secret {name}, and a study stores that text; "
                    f"list {name} under `agent.env`, and let the agent read it from its environment"
                )
        if URL_PASSWORD.search(text):
            raise InputError(
                "agent.config: holds a URL with a password, and a study stores that text; "
                "give the URL in `agent.env`, and let the agent read it from its environment"
            )
