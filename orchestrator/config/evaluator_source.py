"""What a fork of the leaderboard gives its agents, read from its source."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.config.python_source import UNKNOWN, Constant, SourceReader
from routekit.episode.sensor_specs import KINDS
from routekit.errors import InputError

EVALUATOR_FILE = "leaderboard/leaderboard_evaluator.py"
MAX_SOURCE_BYTES = 1 << 20
_NAMES_OF_THE_EPISODE = ("save_name", "route_date_string")


class Reading(NamedTuple):
    key: str  # of an agent profile
    value: Any  # or UNKNOWN
    place: str  # file:line


class _Spec(dict[str, str]):
    """A sensor's spec in which each key but `type` reads as `{key}`."""

    def __missing__(self, key: str) -> str:
        return f"{{{key}}}"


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
        has_second = (self.folder / "leaderboard/leaderboard_evaluator_local.py").is_file()
        return ["bench2drive" if self.is_bench2drive else "leaderboard", *["carla_garage"] * has_second]

    @property
    def scenario_runner(self) -> Path | None:
        """The scenario_runner checkout beside it, if there is one."""
        folder = self.folder.with_name(self.folder.name.replace("leaderboard", "scenario_runner"))
        return folder if (folder / "srunner").is_dir() else None

    def script_with_save_path(self) -> Path | None:
        """One of its launch scripts that exports SAVE_PATH, other than those that collect training data."""
        found = [*self.folder.glob("*.sh"), *self.folder.glob("scripts/*.sh")]
        scripts = sorted(file for file in found if not re.search("collect|data", file.name))
        return next((file for file in scripts if self._has(file, r"^[ \t]*export +SAVE_PATH\b")), None)

    def read(self, profile: str, environment: Mapping[str, str]) -> list[Reading]:
        """`environment` holds the agent's variables, on which some forks' settings depend."""

        def file(name: str) -> Path:
            local = self.folder / f"leaderboard/{name}_local.py"
            return (
                local if profile == "carla_garage" and local.is_file() else local.with_stem(Path(name).name)
            )

        try:
            checks_sensors = self._has(
                file("leaderboard_evaluator"), r"^[^#\n]*validate_sensor_configuration\("
            )
            return [
                *_from_evaluator(file("leaderboard_evaluator"), environment, checks_sensors),
                *_from_base_class(file("autoagents/autonomous_agent"), environment),
                *_from_wrapper(file("autoagents/agent_wrapper"), environment, checks_sensors),
            ]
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


def _follow(module: ast.Module, class_name: str, reader: SourceReader) -> SourceReader:
    reader.follow(module.body)
    for node in module.body:
        if isinstance(node, ast.ClassDef) and node.name == class_name:
            reader.follow_class(node)
    return reader


def _from_evaluator(file: Path, environment: Mapping[str, str], checks_sensors: bool) -> Iterator[Reading]:
    module = _parse(file)
    reader = SourceReader(environment, dict.fromkeys(_NAMES_OF_THE_EPISODE, "{name}"))
    reader.names = {**_option_defaults(module), "args.agent_config": Constant("{config}", 0)}
    _follow(module, "LeaderboardEvaluator", reader)
    if rate := _tick_rate(reader):
        yield Reading("tick_hz", rate.value, f"{file}:{rate.line}")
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
    """Such as `args.gpu_rank`, whose default of 0 is right where each agent sees only its own card."""
    reader = SourceReader({})
    for function in module.body:
        if isinstance(function, ast.FunctionDef):
            reader.follow(function.body)
    return {
        "args." + str(call.arguments[-1]).lstrip("-").replace("-", "_"): Constant(
            call.keywords["default"], call.line
        )
        for call in reader.called("add_argument")
        if call.arguments and "default" in call.keywords
    }


def _tick_rate(reader: SourceReader) -> Constant | None:
    """From the step that the world is given. The line is that of `frame_rate`, where that decides it."""
    steps = [
        *(
            found
            for name, found in reader.names.items()
            if name.endswith(".fixed_delta_seconds") and found.value
        ),
        *(
            Constant(call.keywords["fixed_delta_seconds"], call.line)
            for call in reader.calls
            if call.keywords.get("fixed_delta_seconds")
        ),
    ]
    declared = reader.names.get("self.frame_rate")
    if not steps:
        return declared
    step = steps[0]
    rate = round(1 / step.value, 9) if isinstance(step.value, int | float) else UNKNOWN
    return Constant(rate, declared.line if declared and declared.value == rate else step.line)


def _from_base_class(file: Path, environment: Mapping[str, str]) -> Iterator[Reading]:
    """The spacing is None where the class makes its plan in some other way."""
    if file.is_file():
        reader = _follow(_parse(file), "AutonomousAgent", SourceReader(environment))
        calls = [call for call in reader.called("downsample_route") if len(call.arguments) == 2]
        is_known = calls and isinstance(calls[0].arguments[1], int | float)
        place = f"{file}:{calls[0].line}" if calls else str(file)
        yield Reading("plan_spacing_m", calls[0].arguments[1] if is_known else None, place)


def _from_wrapper(file: Path, environment: Mapping[str, str], checks_sensors: bool) -> Iterator[Reading]:
    module = _parse(file)
    constants = SourceReader(environment)
    constants.follow(module.body)
    if checks_sensors:
        yield from _sensor_limits(file, constants.names)
    for type_id in KINDS:
        given = {"sensor_spec": _Spec(type=type_id), "type_": type_id}
        if attributes := _attributes(_follow(module, "AgentWrapper", SourceReader(environment, given))):
            is_known = all(isinstance(found.value, str) for found in attributes.values())
            values = {name: found.value for name, found in attributes.items()} if is_known else UNKNOWN
            yield Reading(
                f"sensor_attributes.{type_id}", values, f"{file}:{min(f.line for f in attributes.values())}"
            )


def _sensor_limits(file: Path, names: Mapping[str, Constant]) -> Iterator[Reading]:
    if radius := names.get("MAX_ALLOWED_RADIUS_SENSOR"):
        yield Reading("sensor_radius_m", radius.value, f"{file}:{radius.line}")
    for key, name in (("sensor_limits", "SENSORS_LIMITS"), ("qualifier_limits", "QUALIFIER_SENSORS_LIMITS")):
        if limits := names.get(name):
            for type_id in KINDS:
                limit = limits.value.get(type_id, 0) if isinstance(limits.value, dict) else UNKNOWN
                yield Reading(f"{key}.{type_id}", limit, f"{file}:{limits.line}")


def _attributes(reader: SourceReader) -> dict[str, Constant]:
    """Leaderboard 1.0 sets them on the blueprint, and later ones collect them in a dict first."""
    collected = {
        match[1]: found
        for name, found in reader.names.items()
        if (match := re.fullmatch(r"attributes\['(?!reading_frequency)(\w+)'\]", name))
    }
    return collected | {
        call.arguments[0]: Constant(call.arguments[1], call.line)
        for call in reader.called("set_attribute")
        if len(call.arguments) == 2 and isinstance(call.arguments[0], str)
    }
