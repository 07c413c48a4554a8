"""The reference pages leave out no config key, command or column."""

import dataclasses
import re

import pytest
import typer.main

from orchestrator.cli import app
from orchestrator.config import sections
from orchestrator.config.agent_section import AgentConfig, BridgeConfig, ProfileFile
from orchestrator.config.design import Design
from orchestrator.config.engines import EngineProfile
from orchestrator.config.schema import Config
from orchestrator.results.episode_rows import EpisodeRow
from routekit.events import Kind
from tests.support import ROOT


def code_words(page):
    """The words that the page sets in backticks, outside its examples."""
    prose = re.sub(r"```.*?```", "", (ROOT / f"docs/reference/{page}.md").read_text(), flags=re.DOTALL)
    return {word for code in re.findall(r"`([^`]+)`", prose) for word in re.findall(r"\w+", code)}


@pytest.mark.parametrize(
    ("section", "page"),
    [
        (Config, "config"),
        (AgentConfig, "config"),
        (BridgeConfig, "config"),
        (sections.CheckoutsConfig, "config"),
        (sections.EngineConfig, "config"),
        (sections.LimitsConfig, "config"),
        (sections.TimeoutsConfig, "config"),
        (sections.SlurmConfig, "runtimes"),
        (Design, "planning"),
        (ProfileFile, "agents"),
        (EngineProfile, "engines"),
    ],
)
def test_every_config_key_is_on_its_page(section, page):
    assert set(section.model_fields) - code_words(page) == set()


def test_every_command_has_a_row():
    rows = re.findall(r"^\| \[?`([a-z ]+)", (ROOT / "docs/reference/commands.md").read_text(), re.MULTILINE)
    commands = {
        f"{name} {inner}".strip()
        for name, command in typer.main.get_command(app).commands.items()
        for inner in getattr(command, "commands", [""])
    }
    assert commands - {row.strip() for row in rows} == set()


def test_every_column_of_the_episodes_is_described():
    columns = {field.name for field in dataclasses.fields(EpisodeRow)} - {kind.value for kind in Kind}
    assert columns - code_words("outputs") == set()
