"""What a fork of the leaderboard gives its agents, read from its source."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.config.python_source import UNKNOWN, Constant, SourceReader
from routekit.episode.sensor_specs import DEPTH, KINDS, SEMANTIC
from routekit.errors import InputError

EVALUATOR_FILE = "leaderboard/leaderboard_evaluator.py"
MAX_SOURCE_BYTES = 1 << 20
_NAMES_OF_THE_EPISODE = ("save_name", "route_date_string")
_STEPS_THE_AGENT = ("self._agent", "self._agent_wrapper")
# As PDM-Lite's wrapper has it: the qualifier tracks get the full limits, and the others the qualifiers'.
_SWAPS_LIMITS = rb"(?m)^\s*if \w+ in [^#\n]*QUALIFIER[^#\n]*:\s+\w+ = SENSORS_LIMITS\b"
_SEEDS_GENERATORS = rb"(?im)^[^#\n]*random\.seed\(.*traffic_?manager_?seed"


class Reading(NamedTuple):
    key: str  # of an agent profile
    value: Any  # or UNKNOWN; among a sensor's attributes, each may be
    place: str  # file:line


class _Spec(dict[str, str]):
    """A sensor's spec in which each key but `type` reads as `{key}`."""

    def __missing__(self, key: str) -> str:
        return f"{{{key}}}"

    def __contains__(self, key: object) -> bool:
        raise LookupError  # only the agent knows which keys its sensors have


@dataclass(frozen=True)
class EvaluatorSource:
    """`folder` holds the `leaderboard` package."""

    folder: Path

    @property
    def is_version_1(self) -> bool:
        """Whether it is leaderboard 1.0, which shows in a base class whose constructor calls `setup`."""
        return self._has("leaderboard/autoagents/autonomous_agent.py", r"^\s+self\.setup\(")

    @property
    def is_bench2drive(self) -> bool:
        """Whether it is Bench2Drive's, which shows in a minimum-speed penalty that is marked unused."""
        pattern = r"^[^#\n]*MIN_SPEED_INFRACTION\s*:[^#\n]*unused"
        return self._has("leaderboard/utils/statistics_manager.py", pattern)

    @property
    def profiles(self) -> list[str]:
        """The profiles of the agents that it runs. carla_garage's forks have a second evaluator for their own
        agents.
        """
        if self.is_version_1:
            return ["leaderboard-1.0"]
        return ["bench2drive" if self.is_bench2drive else "leaderboard", *["carla_garage"] * self.has_second]

    @property
    def has_second(self) -> bool:
        return (self.folder / "leaderboard/leaderboard_evaluator_local.py").is_file()

    @property
    def scenario_runner(self) -> Path | None:
        """The scenario_runner checkout beside it, if there is one."""
        folder = self.folder.with_name(self.folder.name.replace("leaderboard", "scenario_runner"))
        return folder if (folder / "srunner").is_dir() else None

    def in_launch_scripts(self, pattern: str) -> dict[str, Path]:
        """Each match of the pattern's group outside a comment, with a script that has it.

        Scripts that collect training data are left out.
        """
        found = [*self.folder.glob("*.sh"), *self.folder.glob("scripts/*.sh")]
        return {
            match: file
            for file in sorted(found, reverse=True)
            if not re.search("collect|data", file.name)
            for match in re.findall(pattern, re.sub("#.*", "", source_of(file).decode(errors="replace")))
        }

    @property
    def exported_variables(self) -> dict[str, Path]:
        return self.in_launch_scripts(r"\bexport +(\w+)")

    def read(self, profile: str, environment: Mapping[str, Any]) -> list[Reading]:
        """`environment` holds the agent's variables, on which some forks' settings depend.

        A setting is unknown if it depends on an option that a launch script passes, or on a variable that only a
        launch script sets.
        """
        passed = {_option_name(option) for option in self.in_launch_scripts(r"\s(--[\w-]+)")}
        environment = {
            **dict.fromkeys(self.exported_variables.keys() - {"SAVE_PATH"}, UNKNOWN),
            **environment,
        }

        def file(name: str) -> Path:
            local = self.folder / f"leaderboard/{name}_local.py"
            return (
                local if profile == "carla_garage" and local.is_file() else local.with_stem(Path(name).name)
            )

        try:
            checks_sensors = self._has(
                file("leaderboard_evaluator"), r"^[^#\n]*validate_sensor_configuration\("
            )
            readings = [
                *_from_evaluator(file("leaderboard_evaluator"), environment, passed, checks_sensors),
                *_from_base_class(file("autoagents/autonomous_agent"), environment),
                *_from_wrapper(file("autoagents/agent_wrapper"), environment, checks_sensors),
            ]
            if place := _conditional_step(file("scenarios/scenario_manager")):
                others = [reading for reading in readings if reading.key != "tick_hz"]
                return [Reading("tick_hz", UNKNOWN, place), *others]
            return readings
        except RecursionError:
            raise InputError(
                f"{self.folder}: its source is nested too deeply to be read; simplify it"
            ) from None

    def _has(self, file: Path | str, pattern: str) -> bool:
        return re.search(pattern.encode(), source_of(self.folder / file), re.MULTILINE) is not None


def source_of(file: Path) -> bytes:
    """The file's bytes, up to just past the size limit; empty if there is no such file."""
    if not file.is_file():
        return b""
    try:
        with file.open("rb") as opened:
            return opened.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; make it readable") from error


def _parse(file: Path) -> ast.Module:
    source = source_of(file)
    if len(source) > MAX_SOURCE_BYTES:
        raise InputError(f"{file} is larger than 1 MiB, which no evaluator's source is; restore it")
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, MemoryError) as error:
        raise InputError(f"{file} is not valid Python: {error}; correct it there") from error


def _follow(module: ast.Module, reader: SourceReader, class_name: str | None = None) -> SourceReader:
    """The module's own statements, then that class; without a name, every class and function."""
    reader.follow(module.body)
    for node in module.body:
        if isinstance(node, ast.ClassDef) and class_name in (None, node.name):
            reader.follow_class(node)
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and not class_name:
            reader.follow(node.body)
    return reader


def _from_evaluator(
    file: Path, environment: Mapping[str, Any], passed: set[str], checks_sensors: bool
) -> Iterator[Reading]:
    module = _parse(file)
    reader = SourceReader(environment, dict.fromkeys(_NAMES_OF_THE_EPISODE, "{name}"))
    passed = passed - {"args.gpu_rank"}  # its default of 0 is right, as each agent sees only its own card
    defaults = {name: default for name, default in _option_defaults(module).items() if name not in passed}
    reader.names = {**defaults, "args.agent_config": Constant("{config}", 0)}
    _follow(module, reader)
    if module.body:
        rate = _tick_rate(reader)
        yield Reading("tick_hz", rate.value, f"{file}:{rate.line}")
    if seeds := re.search(_SEEDS_GENERATORS, source := source_of(file)):
        yield Reading("seed_generators", True, f"{file}:{len(source[: seeds.end()].splitlines())}")
    for call in [call for call in reader.called("setup") if call.arguments][:1]:
        config = call.arguments[0]
        is_appended = isinstance(config, str) and config.startswith("{config}")
        suffix = config.removeprefix("{config}") if is_appended else UNKNOWN
        yield Reading("config_suffix", suffix, f"{file}:{call.line}")
    if reader.called("sensors") and not checks_sensors:
        place = f"{file}, which checks no sensor"
        yield Reading("sensor_radius_m", None, place)
        for type_id in KINDS:
            yield Reading(f"sensor_limits.{type_id}", None, place)
            yield Reading(f"qualifier_limits.{type_id}", None, place)


def _option_defaults(module: ast.Module) -> dict[str, Constant]:
    reader = SourceReader({})
    for function in module.body:
        if isinstance(function, ast.FunctionDef):
            reader.follow(function.body)
    return {
        _option_name(str(call.arguments[-1])): Constant(call.keywords["default"], call.line)
        for call in reader.called("add_argument")
        if call.arguments and "default" in call.keywords
    }


def _option_name(option: str) -> str:
    return "args." + option.lstrip("-").replace("-", "_")


def _tick_rate(reader: SourceReader) -> Constant:
    """From the step that the world is given; unknown if two places disagree.

    The line is that of `frame_rate`, where that decides it.
    """
    steps = [
        *(found for name, found in reader.assignments if name.endswith(".fixed_delta_seconds")),
        *(Constant(call.keywords.get("fixed_delta_seconds"), call.line) for call in reader.calls),
    ]
    rates = [
        Constant(round(1 / step.value, 9) if isinstance(step.value, int | float) else UNKNOWN, step.line)
        for step in steps
        if step.value
    ]
    declared = reader.names.get("self.frame_rate", Constant(UNKNOWN, 1))
    rates = rates or [declared]
    rates += [found for name, found in reader.assignments if name.endswith(".frame_rate")]
    if other := next((rate for rate in rates if rate.value != rates[0].value), None):
        return Constant(UNKNOWN, other.line)
    return declared if declared.value == rates[0].value is not UNKNOWN else rates[0]


def _conditional_step(file: Path) -> str | None:
    """Where a scenario manager may skip the agent's step. The official one has a single condition: a new tick."""
    unseen: list[tuple[ast.AST, int]] = [(_parse(file), 0)]
    while unseen:
        node, conditions = unseen.pop()
        if conditions > 1 and isinstance(node, ast.Call) and ast.unparse(node.func) in _STEPS_THE_AGENT:
            return f"{file}:{node.lineno}"
        conditions += isinstance(node, ast.If | ast.IfExp)
        unseen += [(child, conditions) for child in ast.iter_child_nodes(node)]
    return None


def _from_base_class(file: Path, environment: Mapping[str, Any]) -> Iterator[Reading]:
    """The spacing is None where the class makes its plan in some other way."""
    if file.is_file():
        reader = _follow(_parse(file), SourceReader(environment), "AutonomousAgent")
        calls = [call for call in reader.called("downsample_route") if len(call.arguments) == 2]
        is_known = calls and isinstance(calls[0].arguments[1], int | float)
        place = f"{file}:{calls[0].line}" if calls else str(file)
        yield Reading("plan_spacing_m", calls[0].arguments[1] if is_known else None, place)


def _from_wrapper(file: Path, environment: Mapping[str, Any], checks_sensors: bool) -> Iterator[Reading]:
    module = _parse(file)
    if checks_sensors:
        constants = SourceReader(environment)
        constants.follow(module.body)
        yield from _sensor_limits(file, constants)
    by_type = {}
    for type_id in KINDS:
        reader = SourceReader(environment, {"sensor_spec": _Spec(type=type_id), "type_": type_id})
        by_type[type_id] = _attributes(_follow(module, reader, "AgentWrapper"))
    texts = {node.value for node in ast.walk(module) if isinstance(node, ast.Constant)}
    for type_id, attributes in by_type.items():
        key, official = f"sensor_attributes.{type_id}", KINDS[type_id].attributes
        if attributes:
            values = {name: found.value for name, found in attributes.items()}
            place = f"{file}:{min(found.line for found in attributes.values())}"
            yield Reading(key, UNKNOWN if UNKNOWN in values else values, place)
        elif module.body and official and type_id not in (DEPTH, SEMANTIC):
            is_removed = any(by_type.values()) and texts.isdisjoint(official)
            yield Reading(key, {} if is_removed else UNKNOWN, str(file))


def _sensor_limits(file: Path, reader: SourceReader) -> Iterator[Reading]:
    if radius := reader.names.get("MAX_ALLOWED_RADIUS_SENSOR"):
        yield Reading("sensor_radius_m", radius.value, f"{file}:{radius.line}")
    tables = ["SENSORS_LIMITS", "QUALIFIER_SENSORS_LIMITS"]
    if re.search(_SWAPS_LIMITS, source_of(file)):
        tables.reverse()
    for key, name in zip(("sensor_limits", "qualifier_limits"), tables, strict=True):
        if whole := reader.names.get(name):
            limits = reader.entries(name)
            for type_id in KINDS:
                limit = limits.get(UNKNOWN) or limits.get(type_id, Constant(0, whole.line))
                yield Reading(f"{key}.{type_id}", limit.value, f"{file}:{limit.line}")


def _attributes(reader: SourceReader) -> dict[Any, Constant]:
    """Leaderboard 1.0 sets them on the blueprint, and later ones collect them in a dict first.

    The key UNKNOWN stands for attributes whose names could not be read.
    """
    attributes = dict(reader.entries("attributes"))
    for call in reader.called("set_attribute"):
        name, value = [*call.arguments, UNKNOWN, UNKNOWN][:2]
        if isinstance(name, str):
            attributes[name] = Constant(value, call.line)
        elif "attributes" not in reader.names:  # else it is the loop that passes that dict on
            attributes[UNKNOWN] = Constant(UNKNOWN, call.line)
    attributes.pop("reading_frequency", None)
    return attributes
