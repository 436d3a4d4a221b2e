import re
import shlex
from pathlib import Path

import pytest

from docs.cli_reference import PAGE, commands, reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/**/*.md")]
COMMANDS = {context.command_path: command for command, context in commands()}


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run docs/cli_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_has_help(name):
    assert COMMANDS[name].help
    assert [each.name for each in COMMANDS[name].params if not each.help] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_commands_shown_exist_with_their_options():
    blocks = [b for p in PAGES for b in re.findall(r"```sh\n(.*?)```", p.read_text("utf-8"), re.S)]
    shown = re.findall(r"^(?:uv run )?(emberwatch [^\"'\\\n]*)", "".join(blocks), re.MULTILINE)
    assert shown
    for line in shown:
        words = shlex.split(line, comments=True)
        command = COMMANDS.get(" ".join(words[:3])) or COMMANDS[" ".join(words[:2])]
        known = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("-")} <= known, line
