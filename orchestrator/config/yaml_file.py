"""Reads a YAML file into a validated model. Each error names the key and says what to write."""

import difflib
import os
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    create_model,
    model_validator,
)

from routekit.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 100_000  # counted with aliases expanded


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, data: Any) -> Any:
        """Such as `env:` with all its lines commented out. Where the default is null, null is a value."""
        if not isinstance(data, dict):
            return data
        defaulted = {name for name, field in cls.model_fields.items() if field.default is not None}
        return {key: value for key, value in data.items() if value is not None or key not in defaulted}


class _TextLoader(yaml.SafeLoader):
    """Leaves each value as it is written, for the model to convert. YAML would read 010 as 8, and 1.10 as 1.1."""


_TextLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


def expand_home(path: Path | str) -> Path:
    """A `~name` that is no user's stays as it is, to be reported as a path that does not exist."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)


def locate(path: Path, info: ValidationInfo) -> Path:
    base: Path = (info.context or {}).get("base", Path.cwd())
    return (base / expand_home(path)).resolve()


def existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist; correct the path")
    return path


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
UserPath = Annotated[Path, AfterValidator(locate)]  # `~` expanded; relative to the file that names it
ExistingPath = Annotated[UserPath, AfterValidator(existing)]
Model = TypeVar("Model", bound=BaseModel)


def parse(content: bytes, source: Path | str) -> Any:
    try:
        _check_shape(source, content)
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        # An unfinished key or bracket is noticed only later; the context marks where it began.
        marks = (mark for mark in (error.context_mark, error.problem_mark) if mark)
        lines = " or ".join(dict.fromkeys(str(mark.line + 1) for mark in marks))
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(
            f"{source} is not valid YAML at line {lines} ({cause}); check its indentation, brackets and quotes, "
            "and that a space follows each colon"
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(f"{source} is not valid UTF-8 YAML: {cause}; correct it there") from error


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give the path of a YAML file") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES // 1024} KiB; is this the right file?")
    data = parse(content, path)
    if not isinstance(data or {}, dict):
        raise InputError(f"{path} holds no `key: value` lines; `orchestrator init` writes an example")
    return data or {}


def _check_shape(path: Path | str, content: bytes) -> None:
    """Refuse what would be slow to load, and repeated keys, of which YAML silently keeps the last."""
    depth = 0
    for event in yaml.parse(content, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{path}: nested more than {MAX_DEPTH} deep; is this the right file?")
    unseen = [yaml.compose(content, yaml.SafeLoader)]
    count = 0
    while unseen:
        children = list(_children(path, unseen.pop()))
        unseen += children
        count += len(children)
        if count > MAX_VALUES:
            raise InputError(f"{path} holds over {MAX_VALUES:,} values once its aliases expand; use fewer")


def _children(path: Path | str, node: yaml.Node | None) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.SequenceNode):
        yield from node.value
    elif isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{path}: line {line}: a key must be a plain word")
            if key.value in keys:
                raise InputError(f'{path}: line {line}: "{key.value}" is set twice; keep one')
            keys.add(key.value)
            yield value


def validate(model: type[Model], data: dict[str, Any], source: str, base: Path) -> Model:
    try:
        return model.model_validate(data, context={"base": base})
    except ValidationError as error:
        raise InputError(
            "\n".join(f"{source}: {_advice(model, fault)}" for fault in error.errors())
        ) from None


def validate_key(model: type[BaseModel], key: str, value: Any, source: str, base: Path) -> Any:
    """One key's value by itself, without the checks that span several keys."""
    field = model.model_fields[key]
    fields: dict[str, Any] = {key: (field.annotation, field)}
    return getattr(validate(create_model("Key", __base__=Section, **fields), {key: value}, source, base), key)


def _advice(model: type[BaseModel], fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = _keys(model, fault["loc"][:-1])
        close = difflib.get_close_matches(fault["loc"][-1].lower(), known, n=1)
        remedy = f'did you mean "{close[0]}"?' if close else f"the keys here are {', '.join(known)}"
        return f'unknown key "{key}"; {remedy}'
    message = (
        fault["msg"].removeprefix("Value error, ").replace("Input should", "should").split(", unable")[0]
    )
    if fault["type"] == "dict_type":
        message = "should hold `name: value` lines"
    if fault["type"] == "model_type":
        message = f"should hold keys such as {', '.join(_keys(model, fault['loc'])[:3])}"
    return f"{key}: {message}" if key else str(message)


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The section that a key holds, alone or under names."""
    kinds: tuple[Any, ...] = (annotation, *typing.get_args(annotation))
    return next((kind for kind in kinds if hasattr(kind, "model_fields")), None)


def _keys(model: type[BaseModel], location: tuple[str, ...]) -> list[str]:
    """The keys of the section at that location, which may pass through names that the user chose."""
    steps = iter(location)
    for key in steps:
        annotation = model.model_fields[key].annotation
        if typing.get_origin(annotation) is dict:
            next(steps, None)
        model = section_of(annotation) or model
    return list(model.model_fields)
