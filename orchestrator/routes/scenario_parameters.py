"""Whether a scenario's child elements are ones that its class can read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from orchestrator.routes.findings import Finding
from orchestrator.routes.scenario_kinds import Form, ScenarioKind, near_spelling
from routekit.routes.route import Scenario
from routekit.routes.route_xml import MAX_NUMBER

TYPO_SIMILARITY = 0.8


@dataclass(frozen=True)
class _Rule:
    example: dict[str, str]  # its keys are the attributes that the element needs
    wanted: str
    accepts: Callable[[str], bool]

    def element(self, tag: str) -> str:
        attributes = " ".join(f'{name}="{value}"' for name, value in self.example.items())
        return f"<{tag} {attributes}/>"


def _between(low: float, high: float) -> Callable[[str], bool]:
    def accepts(text: str) -> bool:
        try:
            return low <= float(text) <= high
        except ValueError:
            return False

    return accepts


_ANY_NUMBER = _between(-MAX_NUMBER, MAX_NUMBER)
_SIDE = _Rule({"value": "right"}, "left or right", lambda text: text in ("left", "right"))
_RULES: dict[Form, _Rule] = {
    "number": _Rule({"value": "0.25"}, "a number", _ANY_NUMBER),
    "positive": _Rule({"value": "40"}, "a number above 0", _between(1e-6, MAX_NUMBER)),
    "angle": _Rule({"value": "10"}, "a number from -90 to 90", _between(-90, 90)),
    "range": _Rule({"from": "20", "to": "50"}, "a number, 0 or more", _between(0, MAX_NUMBER)),
    "place": _Rule({"x": "-12.5", "y": "40", "z": "0"}, "a number", _ANY_NUMBER),
    "side": _SIDE,
    "side_or_right": _SIDE,  # its class takes any other text for `right`, and published routes have some
    "arm": _Rule(
        {"value": "left"}, "left, right or opposite", lambda text: text in ("left", "right", "opposite")
    ),
    "blueprint": _Rule(
        {"value": "static.prop.foodcart"}, "a blueprint's id", lambda text: bool(text.strip())
    ),
}


def check_parameters(route_id: str, scenario: Scenario, kind: ScenarioKind) -> Iterator[Finding]:
    for message, refuses in _faults(scenario, kind):
        yield Finding(route_id, message, refuses, scenario=scenario.name)


def _faults(scenario: Scenario, kind: ScenarioKind) -> Iterator[tuple[str, bool]]:
    """Each message, and whether it refuses the route."""
    absent = [tag for tag in kind.parameters if tag not in scenario.parameters]
    for tag in absent:
        if kind.parameters[tag] == "place":
            yield f"it lacks <{tag}>, which has no default; add one like {_RULES['place'].element(tag)}", True
    for tag, attributes in scenario.parameters.items():
        if tag in kind.parameters:
            yield from _value_faults(tag, attributes, kind.parameters[tag])
        elif meant := near_spelling(tag, absent, TYPO_SIMILARITY):
            yield f"{scenario.kind} does not read <{tag:.60}>; did you mean <{meant}>?", True
        elif tag != "other_actor":
            yield f"{scenario.kind} does not read <{tag:.60}>, so it is ignored", False


def _value_faults(tag: str, attributes: dict[str, str], form: Form) -> Iterator[tuple[str, bool]]:
    rule = _RULES[form]
    if lacking := [name for name in rule.example if name not in attributes]:
        yield f"<{tag}> lacks the attribute {', '.join(lacking)}; write it like {rule.element(tag)}", True
        return
    for name in rule.example:
        if not rule.accepts(attributes[name]):
            cause = f"<{tag}> has {name}={attributes[name][:40]!r}"
            if form == "side_or_right":
                yield f"{cause}, which is taken as right", False
            else:
                yield f"{cause}; make it {rule.wanted}", True
