import re
import shlex

import click
import pytest

from onward.cli.main import root
from onward.home.config import Config

from support import surface
from support.command import run

MANUAL = [*surface.DOCS.glob("*.md"), *surface.DOCS.parent.glob("*.md")]
RELEASES = sorted((surface.PINNED.parent / "releases").iterdir())


def pinned(file=surface.PINNED):
    return set(file.read_text(encoding="utf-8").splitlines())


def required_arguments(lines):
    parts = (line.partition("(") for line in lines)
    return {name: set(re.findall(r"\w+", arguments)) for name, _, arguments in parts}


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_nothing_that_was_released_is_gone(release):
    today = surface.surface()
    changed = pinned(release / "surface.txt") - today
    required = required_arguments(today - pinned(release / "surface.txt"))
    # An argument may become optional.
    assert [
        name
        for name, before in required_arguments(changed).items()
        if name not in required or not required[name] < before
    ] == []


def test_what_is_new_is_pinned_too():
    assert surface.surface() == pinned(), surface.NOTICE


def test_what_is_pinned_is_documented():
    pages = {"command": "commands.md", "mcp": "mcp.md", "config": "configuration.md"}
    pages |= {"plugin": "new-agent.md"}
    words = {kind: set(re.findall(r"[\w-]+", surface.manual(page))) for kind, page in pages.items()}
    words["command"] |= set(re.findall(r"--\w+", surface.manual("interfaces.md")))
    members = surface.documented_members() | set(
        re.findall(r"\w+", surface.manual("interfaces.md"))
    )

    def is_documented(line):
        kind, name = line.partition("(")[0].split(" ", 1)
        if kind in ("python", "json"):
            return name.split()[0].removeprefix("onward.") in members
        return set(re.findall(r"[\w-]+", name)) <= words[kind]

    assert sorted(line for line in pinned() if not is_documented(line)) == []


def test_the_manual_gives_every_command_a_method_that_exists():
    existing = {name for name, _ in surface.methods()}
    tabled = set()
    for commands, methods in surface.method_table():
        tabled |= {f"onward {each}" for each in commands}
        for name in methods:
            assert {f"Onward.{name}", name.replace("docs.", "Docs.")} & existing, name
    for path, command in surface.commands():
        name = path.replace("onward docs ", "Docs.").replace("onward ", "Onward.")
        assert name in existing or path in tabled or isinstance(command, click.Group), path


@pytest.mark.parametrize("page", surface.PAGES, ids=lambda page: page.name)
def test_the_reference_is_not_stale(page):
    assert page.read_text(encoding="utf-8") == surface.PAGES[page](), surface.NOTICE


def test_every_method_in_the_reference_has_a_docstring():
    assert [name for name, method in surface.methods() if not method.__doc__] == []


def test_the_manual_names_every_setting():
    text = (surface.DOCS / "configuration.md").read_text(encoding="utf-8")
    names = {each.rpartition(".")[2] for each in surface.fields(Config)}
    assert {name for name in names if not re.search(rf"\b{name}\b", text)} == set()


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manuals_links_commands_and_flags_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [each for each in links if not (page.parent / each).exists()] == []
    for line in re.findall(r"(?m)(?:^|^\$ |`)onward ([a-z][^`#\n]*)", text):
        command, words = root, shlex.split(line)
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(None, words.pop(0))
            assert command, line
        flags = {flag for each in command.params for flag in each.opts} | {"--help"}
        assert {word for word in words if word.startswith("--")} <= flags, line


def test_the_shell_completes_commands_and_flags():
    assert "_ONWARD_COMPLETE=zsh_complete" in run("completion", "zsh").stdout
    for typed, offered in (("onward docs integ", "integrate"), ("onward doctor --se", "--secrets")):
        asking = {"_ONWARD_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": "2"}
        assert run(env=asking).stdout == f"plain,{offered}\n"
