"""The files that an agent's config names. Every episode loads them anew, so they must stay as they were."""

from collections.abc import Iterable
from pathlib import Path

from orchestrator.config.agent import agent_config_paths
from orchestrator.config.sections import AgentConfig

LOG_SUFFIXES = (".log", ".out", ".err")
WEIGHT_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".onnx")

Stamps = dict[Path, tuple[int, int] | None]


def named_files(agent: AgentConfig) -> dict[str, Path]:
    """By name, numbered if that is taken. A folder counts by the files directly in it, but for logs."""
    named: dict[str, Path] = {}
    for path in agent_config_paths(agent):
        for file in sorted(filter(_counts, path.iterdir())) if path.is_dir() else [path]:
            named[f"{file.name} ({len(named) + 1})" if file.name in named else file.name] = file
    return named


def _counts(file: Path) -> bool:
    return file.is_file() and not file.name.startswith(".") and file.suffix not in LOG_SUFFIXES


def weight_stamps(agent: AgentConfig) -> Stamps:
    """Size and time of writing, since weights are too large to hash before every episode."""
    return _stamps(file for file in named_files(agent).values() if file.suffix in WEIGHT_SUFFIXES)


def rewritten(at_start: Stamps) -> list[str]:
    return [file.name for file, stamp in _stamps(at_start).items() if stamp != at_start[file]]


def _stamps(files: Iterable[Path]) -> Stamps:
    return {
        file: (file.stat().st_size, int(file.stat().st_mtime)) if file.exists() else None for file in files
    }
