"""A study's identity: the settings and versions that must stay the same for its episodes to be comparable."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from orchestrator.config.arms import Arm
from orchestrator.config.engines import Engine, package_folder
from orchestrator.config.secrets import is_secret
from orchestrator.results.settings import STALL_KEY
from orchestrator.study.manifest import Identity, Manifest
from orchestrator.version import __version__
from routekit import CLIENT_PACKAGES
from routekit.errors import InputError
from routekit.files import file_hash, text_hash

UNSET = "not set"
VERSION_KEY, CODE_KEY = "carla_orchestrator", "carla_orchestrator's client code"


def settings_identity(arms: Sequence[Arm]) -> Identity:
    """The part of the identity that the config decides. Paths and the number of slots are not in it."""
    setup, agents = arms[0].setup, {arm.agent_name: arm for arm in arms}
    identity: Identity = {
        "engines": list(dict.fromkeys(arm.engine.name for arm in arms)),
        "agents": list(agents) if len(agents) > 1 else "one",
        VERSION_KEY: __version__,
        CODE_KEY: client_code_digest(),
        "traffic": setup.traffic,
        **({"matching_models": True} if setup.match_models else {}),
        "rules": setup.rules,
        **{f"limits.{name}": value for name, value in asdict(setup.limits).items() if name != "stall_s"},
        **({STALL_KEY: setup.limits.stall_s} if setup.limits.stall_s else {}),
        "rendering": setup.rendering,
        "simulator": "carla" if arms[0].engine.real else "standin",
    }
    for name, arm in agents.items():
        agent, key = arm.agent, "agent" if len(agents) == 1 else f"agents.{name}"
        identity |= {
            key: Path(agent.file).name,
            f"{key}.config": agent.config,
            f"{key}.profile": arm.profile.name,
            **{f"{key}.{item}": value for item, value in arm.profile.changes.items()},
            f"{key}.track": agent.track,
            **{f"{key}.env.{name}": value for name, value in arm.profile.own_env.items()},
            **{f"{key}.env.{name}": value for name, value in agent.env.items() if not is_secret(name, value)},
        }
    for arm in arms:
        identity |= {f"{arm.engine.name} harness": arm.harness, **engine_identity(arm.engine)}
    return identity


def client_code_digest() -> str:
    """A hash of our code that drives and scores. In a git checkout it can change while the version does not."""
    folders = map(package_folder, CLIENT_PACKAGES)
    files = sorted(
        (file.relative_to(folder.parent), file) for folder in folders for file in folder.rglob("*.py")
    )
    return text_hash("".join(f"{name} {file_hash(file)}\n" for name, file in files))


def engine_identity(engine: Engine) -> Identity:
    """The part that one engine's profiles and settings decide."""
    settings = engine.settings
    entries: Identity = {
        **_server_entries(engine),
        **{f"weather.{name}": value for name, value in (settings.weather or {}).items()},
        **({"linear_steering": True} if settings.linear_steering else {}),
    }
    identity = {f"{engine.name} {key}": value for key, value in entries.items()}
    if engine.crossed:
        identity[f"{engine.name} world and sensors"] = [part.name for part in engine.parts]
        label = sensors_label(engine.name)
        identity |= {f"{label} {key}": value for key, value in _server_entries(engine.sensors).items()}
    return identity


def sensors_label(engine: str) -> str:
    """The prefix of the identity's keys for a crossed engine's rendering server."""
    return f"{engine} rendering"


def _server_entries(engine: Engine) -> Identity:
    settings, profile = engine.settings, engine.profile
    return {
        "server_args": list(settings.server_args),
        "vehicles": [profile.ego, *profile.traffic],
        "traits": asdict(profile.traits),
        **{
            f"server_env.{name}": value
            for name, value in settings.server_env.items()
            if not is_secret(name, value)
        },
    }


def shipped_profile_keys(manifest: Manifest) -> set[str]:
    """The entries of a format-1 study that differ today only because our own profiles have changed since."""
    return {f"{arm.engine} vehicles" for arm in manifest.arms if manifest.format == 1}


def changed_settings(before: Identity, arms: Sequence[Arm]) -> str:
    """A line for each setting that differs from a study's whole identity.

    An agent's item is listed only where it departs from its profile, so one that has gone has changed.
    """
    gone = {key: UNSET for key in before if key.startswith(("agent.", "agents."))}
    return changes(before, gone | settings_identity(arms), whole=False)


def refuse_changes(study: Path, before: Mapping[str, Any], now: Mapping[str, Any], *, whole: bool) -> None:
    if listing := changes(before, now, whole=whole):
        other_routes = "routes" in now and before.get("routes") != now["routes"]
        raise not_comparable(
            study, listing, f" With --reuse {study}, it keeps the routes that are the same." * other_routes
        )


def not_comparable(study: Path, listing: str, hint: str = "") -> InputError:
    return InputError(
        f"{study} cannot be resumed, because its episodes would not be comparable:\n{listing}\n"
        f"Undo that to resume, or give another --out to start a new study.{hint}"
    )


def changes(before: Mapping[str, Any], now: Mapping[str, Any], *, whole: bool) -> str:
    """A line for each entry that differs. With `whole`, an entry that has gone is a change too."""
    keys = {**before, **now} if whole else now
    lines = [
        f"  {key}: was {_short(before.get(key, UNSET))}, is now {_short(now.get(key, UNSET))}"
        for key in keys
        if before.get(key, UNSET) != now.get(key, UNSET)
    ]
    return "\n".join(lines[:10] + ([f"  and {len(lines) - 10} more"] if len(lines) > 10 else []))


def _short(value: Any) -> str:
    text = str(value)
    return text[:12] if len(text) == 64 and " " not in text else text[:80] or '""'
