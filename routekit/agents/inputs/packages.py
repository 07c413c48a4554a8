"""An installed package as one value: its version, and a digest that also moves when a file in it is edited."""

# ruff: noqa: PTH116 (paths stay text, for speed and so that links are not followed)
from __future__ import annotations

import base64
import contextlib
import functools
import os
import re
from pathlib import Path

from routekit.files import file_hash, text_hash

# A line of RECORD, for what pip did not generate: scripts name the interpreter, and metadata the installer.
_INSTALLED = re.compile(r"^(?!\.\./|[^/\n]*-info/)(.+),sha256=([\w-]+)=*,(\d+)\s*$", re.MULTILINE)
_TOP_LEVEL = re.compile(r"^[^/,\n]+", re.MULTILINE)


@functools.lru_cache(maxsize=None)
def installed(folder: str) -> dict[str, Path]:
    """The RECORD file of each package in a site-packages folder, by the package's name."""
    records = sorted(Path(folder).glob("*.dist-info/RECORD"))
    return {record.parent.name.partition("-")[0].lower(): record for record in records}


@functools.lru_cache(maxsize=None)
def owners(folder: str, top_level: str) -> list[str]:
    """The packages that installed this top-level entry of the folder. Empty if it was copied there by hand."""
    records = installed(folder)
    if top_level.lower() in records and top_level in _top_levels(records[top_level.lower()]):
        return [top_level.lower()]
    return [name for name, record in records.items() if top_level in _top_levels(record)]


@functools.lru_cache(maxsize=None)
def version(record: Path) -> str:
    """The package's version and a digest of its files. Python files that were edited since are hashed again."""
    folder, installed_ns, files = str(record.parents[1]), record.stat().st_mtime_ns, []
    for name, digest, size in _INSTALLED.findall(record.read_text(errors="replace")):
        if name.endswith(".py"):
            with contextlib.suppress(OSError):
                status = os.stat(f"{folder}/{name}")
                if status.st_mtime_ns > installed_ns or status.st_size != int(size):
                    content = bytes.fromhex(file_hash(Path(folder, name)))
                    digest = base64.urlsafe_b64encode(content).decode().rstrip("=")
        if not name.endswith(".pyc"):
            files.append(f"{name} {digest}")
    return f"{record.parent.stem.partition('-')[2]} (files {text_hash(ascii(sorted(files)))[:12]})"


@functools.lru_cache(maxsize=None)
def _top_levels(record: Path) -> set[str]:
    return set(_TOP_LEVEL.findall(record.read_text(errors="replace")))
