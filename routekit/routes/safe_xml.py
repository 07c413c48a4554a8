"""XML from users, parsed within limits: no entities, and bounded size and nesting."""

from __future__ import annotations

from pathlib import Path
from typing import Container
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from routekit.errors import InputError

MAX_DEPTH = 32


def read_limited(path: Path, limit_mb: int) -> bytes:
    limit = limit_mb * 2**20
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit_mb} MB; is it the right file?")
    return content


def parse_xml(content: bytes | str, source: str, only: Container[str] | None = None) -> Element:
    """The root element, with attributes but no text. `source` names the document in errors.

    With `only`, elements of other tags are left out with all that they hold, which spares memory.
    """
    builder, parser, depth, kept_depth = TreeBuilder(), expat.ParserCreate(), 0, 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, kept_depth
        if depth == kept_depth and (only is None or tag in only or not depth):
            kept_depth += 1
            builder.start(tag, attributes)
        depth += 1
        if depth > MAX_DEPTH:
            raise InputError(f"{source}: elements nest more than {MAX_DEPTH} deep; is it the right file?")

    def end(tag: str) -> None:
        nonlocal depth, kept_depth
        if depth == kept_depth:
            kept_depth -= 1
            builder.end(tag)
        depth -= 1

    def refuse_declaration(*_: object) -> None:
        raise InputError(f"{source} declares XML entities or attribute defaults; remove its <!DOCTYPE>")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: an unusable encoding
        raise InputError(f"{source} is not well-formed XML ({error}); fix it and save it as UTF-8") from None
    return builder.close()
