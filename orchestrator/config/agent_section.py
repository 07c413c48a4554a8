"""The config's `agent` section, and the profile files that share its keys."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from orchestrator.config import yaml_file
from orchestrator.config.evaluator_source import EVALUATOR_FILE
from orchestrator.config.sections import Image, Program, Variable
from orchestrator.config.yaml_file import AnyCase, ExistingPath, Section
from routekit.episode.sensor_specs import KINDS
from routekit.rules import RULES
from routekit.trace.model import HIGHEST_TICK_HZ, LOWEST_TICK_HZ

PROFILES_FOLDER = Path(__file__).parents[1] / "data" / "agents"


def shipped_profiles() -> list[str]:
    return sorted(file.stem for file in PROFILES_FOLDER.glob("*.yaml"))


def _shipped(name: str) -> str:
    if name not in shipped_profiles():
        raise ValueError(f"{name!r:.60} should be one of {', '.join(shipped_profiles())}")
    return name


def _locate_profile(name: str, info: ValidationInfo) -> str:
    if name.lower().endswith((".yaml", ".yml")):
        return str(yaml_file.existing(yaml_file.locate(Path(name), info)))
    return _shipped(name.strip().lower())


def _holds_evaluator(folder: Path) -> Path:
    """The folder that holds the evaluator. The repository may be given in place of its `leaderboard` folder."""
    for each in (folder, folder / "leaderboard"):
        if (each / EVALUATOR_FILE).is_file():
            return each.resolve()
    raise ValueError(f"{folder} has no {EVALUATOR_FILE}; name the folder that LEADERBOARD_ROOT would")


def _known_rules(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"should be one of {', '.join(RULES)}")
    return name


def _known_type(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"is no sensor type that can be served; those are {', '.join(KINDS)}")
    return name


def _nested(value: Any) -> Any:
    """`--set` gives `TYPE.ATTRIBUTE` as one key."""
    if not isinstance(value, dict):
        return value
    nested = {key: item for key, item in value.items() if str(key).rpartition(".")[0] not in KINDS}
    for key in value.keys() - nested.keys():
        type_id, _, attribute = key.rpartition(".")
        nested[type_id] = {**(nested.get(type_id) or {}), attribute: value[key]}
    return nested


def _attribute_value(text: str) -> str:
    """CARLA reads `1,5` as 1, and `fast` as 0."""
    if re.fullmatch(
        r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\{\w+\}|(?i:true|false|manual|histogram)", text.strip()
    ):
        return text.strip()
    raise ValueError('should be a number, true or false, or "{key}" for that key of the sensor')


def _suffix(text: str) -> str:
    if re.search("[{}]", text.replace("{name}", "")):
        raise ValueError('may hold only {name} in braces, as in "+{name}"')
    return text


RulesName = Annotated[str, AnyCase, AfterValidator(_known_rules)]
SensorType = Annotated[str, AnyCase, AfterValidator(_known_type)]
Attributes = dict[Annotated[Variable, AnyCase], Annotated[str, AfterValidator(_attribute_value)] | None]


class ProfileItems(Section):
    """What an evaluator does for its agents. None leaves an item to the agent's own evaluator, then its profile."""

    calls: Annotated[Literal["leaderboard", "leaderboard-1.0", "carla_garage"] | None, AnyCase] = None
    config_suffix: Annotated[str, AfterValidator(_suffix)] | None = None
    plan_spacing_m: Annotated[float, Field(gt=0)] | None = None
    tick_hz: Annotated[float, Field(ge=LOWEST_TICK_HZ, le=HIGHEST_TICK_HZ)] | None = None
    sensor_radius_m: Annotated[float, Field(gt=0)] | None = None
    sensor_limits: dict[SensorType, Annotated[int, Field(ge=0)]] = {}
    # A value of None removes an attribute.
    sensor_attributes: Annotated[dict[SensorType, Attributes], BeforeValidator(_nested)] = {}
    save_path: bool | None = None
    hero_access: bool | None = None
    seed_generators: bool | None = None
    import_from_repository: bool | None = None
    work_in_repository: bool | None = None


class ProfileFile(ProfileItems):
    based_on: Annotated[str, AnyCase, AfterValidator(_shipped)] = "leaderboard"
    rules: RulesName | None = None
    env: dict[Variable, str] = {}


class BridgeConfig(Section):
    """The agent's own environment, the same for every engine."""

    python: Program | None = None
    image: Image | None = None


class _Hosting(Section):
    file: str = "noisy"  # or the name of a built-in agent
    config: str = ""
    profile: Annotated[str, AfterValidator(_locate_profile)] | None = None  # None: by its own evaluator
    evaluator: Annotated[ExistingPath, AfterValidator(_holds_evaluator)] | None = None  # None: search for it
    track: str | None = None
    workdir: ExistingPath = Field(default=Path(), validate_default=True)
    python_path: list[ExistingPath] = []
    mounts: list[ExistingPath] = []
    env: dict[Variable, str | None] = {}  # None: a secret, taken from the caller's environment
    network: bool = False
    bridge: BridgeConfig | None = None
    vram_gb: Annotated[float, Field(ge=0)] | None = None


class AgentConfig(ProfileItems, _Hosting):
    """One agent: where it is and how it runs, and any item of its profile."""
