"""The manual's links lead somewhere, and the commands, options and config keys that it shows exist."""

import re
import shlex
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import typer.main
import yaml
from markdown_it import MarkdownIt

from orchestrator.cli import app
from orchestrator.config.loading import make_config
from routekit.errors import InputError
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
COMMAND = re.compile(r"(?:^|\$ |&& |nohup |/bin/)orchestrator +([^\n|;&<>]*)", re.MULTILINE)
ORCHESTRATOR = typer.main.get_command(app)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens(page):
    """The page's blocks, each followed by what it holds."""
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """The ids that GitHub gives the page's headings."""
    found = []
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {
        f"{name}-{earlier}" if (earlier := found[:place].count(name)) else name
        for place, name in enumerate(found)
    }


def relative_links(page):
    """Each link's file, and its anchor."""
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            url = urlsplit(token.attrs.get("href") or token.attrs["src"])
            if not url.scheme:
                yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def broken_links(page):
    return [
        f"{file}#{anchor}"
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def options_of(command):
    return {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}


def all_options(command):
    return options_of(command).union(*map(all_options, getattr(command, "commands", {}).values()))


def unknown_words(arguments):
    """The subcommand or the options of a command line that `orchestrator` does not have."""
    command, words = ORCHESTRATOR, shlex.split(arguments, comments=True)
    while hasattr(command, "commands") and words and words[0][0].islower():
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    if command.context_settings.get("ignore_unknown_options"):  # `standin` passes them on
        return []
    return [name for name in re.findall(r"--[\w-]+", " ".join(words)) if name not in options_of(command)]


def faulty_commands(page):
    code = [
        token.content.replace("\\\n", " ")
        for token in tokens(page)
        if token.type == "code_inline" or (token.type == "fence" and token.info in ("", "sh", "console"))
    ]
    lines = [line for text in code for line in COMMAND.findall(text)]
    return {line: unknown_words(line) for line in lines if unknown_words(line)}


@each(PAGES)
def test_links_resolve(page):
    assert broken_links(page) == []


@each(PAGES)
def test_commands_and_their_options_exist(page):
    assert faulty_commands(page) == {}


@each([ROOT / "README.md", *GUIDES])
def test_options_named_in_the_text_exist(page):
    code = [token.content for token in tokens(page) if token.type == "code_inline"]
    named = {name for text in code if text.startswith("--") for name in re.findall(r"--[\w-]+", text)}
    assert named - all_options(ORCHESTRATOR) == set()


@each(GUIDES)
def test_the_guides_configs_have_no_unknown_key(page):
    for config in (yaml.safe_load(token.content) for token in tokens(page) if token.info == "yaml"):
        if "agent" in config:
            section = config["agent"] if isinstance(config["agent"], dict) else {}
            config["agent"] = {**section, "file": "reference"}
        try:
            make_config(config, None, {})
        except InputError as error:  # the reader's own files are not here
            assert "unknown key" not in str(error)


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {file for file, _ in relative_links(index)}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {index}


def test_faults_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# Step 1: `run`\n# Twice\n# Twice\n"
        "[a](#step-1-run) [b](page.md#twice-1) [c](#twice-2) ![d](gone.png) [e](https://carla.org)\n"
        "`orchestrator routes mend`\n"
        "```sh\norchestrator run --seeds 2 \\\n  --seed 1  # --comment\norchestrator clip STUDY --seed 1\n```\n"
    )
    assert broken_links(page) == [f"{page}#twice-2", f"{tmp_path}/gone.png#"]
    assert list(faulty_commands(page).values()) == [["mend"], ["--seed"]]
