"""What each agent will get, and where each value came from."""

from collections.abc import Iterator

from orchestrator.config.agent_items import Item, shown
from orchestrator.config.agent_profile import AgentProfile
from orchestrator.config.arms import Arm
from orchestrator.workflows.doctor.check import Check
from routekit.episode.sensor_specs import KINDS


def agent_checks(arm: Arm, label: str) -> Iterator[Check]:
    """`label` starts each check's name; it tells several agents apart."""
    profile = arm.profile
    own = (
        f"its own evaluator is {profile.evaluator}" if profile.evaluator else "it has no evaluator of its own"
    )
    yield Check(f"{label}profile", "ok", f"{profile.name}, {profile.chosen_by}; {own}")
    for key, item in profile.items.items():
        if "." not in key:
            yield Check(label + key, "ok", _with_source(profile, item))
    for type_id in KINDS:
        limit, attributes = (
            profile.items[f"{key}.{type_id}"] for key in ("sensor_limits", "sensor_attributes")
        )
        if limit.value != 0:
            detail = f"{'any number' if limit.value is None else f'up to {limit.value}'} ({_source(profile, limit)})"
            with_attributes = f", with {_with_source(profile, attributes)}" if attributes.value else ""
            yield Check(label + type_id.removeprefix("sensor."), "ok", detail + with_attributes)
    interface = arm.setup.agent.interface
    # The user's own variables are only named, since these lines go into the bug report.
    own_variables = {
        **dict.fromkeys(profile.own_env, "profile file"),
        **dict.fromkeys(arm.agent.env, "config"),
    }
    variables = [
        *(
            f"{name}={value}"
            for name, value in interface.variables.items()
            if value is not None and name not in own_variables
        ),
        *(f"{name} (from the {source})" for name, source in own_variables.items()),
    ]
    yield Check(f"{label}variables", "ok", ", ".join(variables).replace("{folder}", "ATTEMPT/agent"))
    yield Check(
        f"{label}folders",
        "ok",
        f"runs in {interface.workdir or arm.agent.workdir}"
        + "".join(
            f"; imports from {folder}" for folder in (*arm.agent.python_path, *interface.import_folders)
        ),
    )
    yield from (Check(f"{label}profile", "note", note) for note in profile.notes)


def _with_source(profile: AgentProfile, item: Item) -> str:
    is_other_plan = item.value is None and item is profile.items["plan_spacing_m"]
    return (
        f"{'as its base class makes it' if is_other_plan else shown(item.value)} ({_source(profile, item)})"
    )


def _source(profile: AgentProfile, item: Item) -> str:
    return item.source.removeprefix(f"{profile.evaluator}/")
