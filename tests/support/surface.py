"""Onward's public surface, read from the code. `make reference` writes it out."""

import ast
import inspect
import pkgutil
import re
import typing
from importlib import import_module
from pathlib import Path

import click
from msgspec import Struct

import onward
from onward.base.paging import Page
from onward.cli.main import root
from onward.docs.operations import Docs
from onward.home.config import Config
from onward.mcp.offer import RESOURCES, TOOLS

from support import python_page

PINNED = Path(__file__).parents[1] / "trust/surface.txt"
DOCS = Path(__file__).parents[2] / "docs"
EVERYWHERE = ("--home", "--project")
ALIASES = ("summary", "brief", "resume", "mcp")
NOTICE = "`make reference` writes this page from the code."


def commands(group=root, path="onward"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def manual(page):
    return (DOCS / page).read_text(encoding="utf-8")


def method_table():
    """The code spans in each row of the manual's table: its commands, and their methods."""
    table = manual("interfaces.md").partition("| Command | Method |\n|---|---|\n")[2]
    for row in table.partition("\n\n")[0].splitlines():
        yield [re.findall("`([^`]+)`", cell) for cell in row.split("|")[1:3]]


def documented_members():
    """Those named as a command is, in the table, or as `onward.name` in the manual's text."""
    names = {
        path.removeprefix("onward ").replace(" ", ".")
        for path, command in commands()
        if not isinstance(command, click.Group) or command.invoke_without_command
    }
    names |= {name for _, listed in method_table() for name in listed}
    names |= {"__init__", *re.findall(r"`onward\.(\w+)", manual("interfaces.md"))}
    return {
        name.replace("docs.", "Docs.") if name.startswith("docs.") else f"Onward.{name}"
        for name in names
    }


def methods():
    documented = documented_members()
    for owner in (onward.Onward, Docs):
        for name, member in inspect.getmembers(owner):
            if (path := f"{owner.__name__}.{name}") in documented:
                yield path, getattr(member, "fget", member)


def _required(function):
    parameters = inspect.signature(function).parameters.values()
    return [it.name for it in parameters if it.default is it.empty and it.name != "self"]


def plugin_names():
    """What the manual's plugin imports, and the members that it uses, with their arity."""
    source = re.search(r"(?s)```python\n(.*?)```", manual("new-agent.md"))[1]
    used = set(re.findall(r"\.(\w+)", source))
    overridden = set(re.findall(r"\n    (?:def )?([a-z]\w*)(?:\(self| =)", source))
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("onward"):
            for name in (each.name for each in node.names):
                value = getattr(__import__(node.module, fromlist=[name]), name)
                shown_members = overridden if f"({name}):" in source else used
                members = shown_members & {*dir(value), *getattr(value, "__annotations__", ())}
                shown = {name: value}
                if not inspect.isfunction(value):
                    shown |= {f"{name}.{each}": getattr(value, each, None) for each in members}
                for path, each in shown.items():
                    call = f"({len(_required(each))})" if inspect.isroutine(each) else ""
                    yield f"plugin {node.module}.{path}{call}"


def _names_for_annotations():
    """The interface imports most of its result types only for type checkers."""
    names = {"Docs": Docs}
    for module in pkgutil.iter_modules(onward.api.__path__, "onward.api."):
        source = inspect.getsource(import_module(module.name))
        for origin, listed in re.findall(r"from ([\w.]+) import ([\w, ]+)", source):
            names |= {
                each: getattr(import_module(origin), each, None) for each in listed.split(", ")
            }
    return names


def fields(kind, seen=()):
    """Dotted paths, as they are in JSON."""
    for each in typing.get_args(kind):
        prefix = "items." * (typing.get_origin(kind) is Page)
        yield from (prefix + path for path in fields(each, seen))
    kind = typing.get_origin(kind) or kind
    if isinstance(kind, type) and issubclass(kind, Struct) and kind not in seen:
        for base in getattr(kind, "__orig_bases__", ()):
            yield from fields(base, (*seen, kind))
        for name, hint in typing.get_type_hints(kind).items():
            yield name
            yield from (f"{name}.{path}" for path in fields(hint, (*seen, kind)))


def surface():
    """A line for each promise. A required argument has none, so requiring one breaks a line."""
    found = {f"python onward.{name}" for name in onward.__all__}
    for path, command in [("onward", root), *commands()]:
        found.add(f"command {path}")
        for each in command.params:
            if isinstance(each, click.Option):
                found |= {f"command {path} {flag}" for flag in each.opts}
    found |= {f"command onward {name}" for name in ALIASES if root.get_command(None, name)}
    for tool in TOOLS:
        schema = tool.schema()
        found.add(f"mcp {tool.name}({', '.join(schema.get('required', ()))})")
        found |= {f"mcp {tool.name} {name}" for name in schema["properties"]}
    found |= {f"mcp {uri}" for uri in RESOURCES}
    found |= {f"config {path}" for path in fields(Config)}
    found |= set(plugin_names())
    names = _names_for_annotations()
    for name, method in methods():
        parameters = list(inspect.signature(method).parameters.values())[1:]
        found.add(f"python {name}({', '.join(_required(method))})")
        for place, each in enumerate(parameters):
            found.add(
                f"python {name} {each.name}" + f" at {place}" * (each.kind != each.KEYWORD_ONLY)
            )
        result = typing.get_type_hints(method, localns=names).get("return")
        found |= {f"json {name} {path}" for path in fields(result)}
    return found


def _cell(text):
    return " ".join(str(text).split()).replace("|", "\\|")


def command_reference():
    lines = [
        "# Commands",
        "",
        f"{NOTICE} `summary`, `brief` and `resume` stand for `context`, and `mcp` for `serve`.",
        "Commands that open the home also take `--home DIR` and `--project NAME|DIR`.",
        "`onward` alone shows where the project stands and what to run next. `onward --help` lists"
        " the everyday commands, and `onward --help-all` lists them all.",
    ]
    for path, command in commands():
        context = click.Context(command)
        usage = " ".join(command.collect_usage_pieces(context)[1:]).replace(" [ARGS]...", "")
        lines += ["", f"## {path}", "", f"`{f'{path} {usage}'.strip()}`", ""]
        lines.append(inspect.cleandoc(command.help).replace("\b\n", ""))
        records = filter(None, (each.get_help_record(context) for each in command.params))
        if rows := [each for each in records if not each[0].startswith(EVERYWHERE)]:
            lines += ["", "| Option | What |", "|---|---|"]
            lines += [f"| `{_cell(flags)}` | {_cell(what)} |" for flags, what in rows]
    return "\n".join(lines) + "\n"


def mcp_reference():
    lines = [
        "# MCP tools",
        "",
        f"{NOTICE} [Setup](setup.md) says how the server is started.",
        "Every tool also takes `project`, a name or a folder.",
    ]
    for tool in TOOLS:
        schema = tool.schema()
        lines += ["", f"## {tool.name}", "", tool.description() + " It writes." * tool.writes]
        lines += ["", "| Argument | Type | What |", "|---|---|---|"]
        for name, each in schema["properties"].items():
            notes = [
                name in schema.get("required", ()) and "Required",
                each.get("description"),
                ", ".join(each.get("enum", ())),
                "default" in each and f"Default: {each['default']}",
            ]
            if name != "project":
                lines.append(
                    f"| `{name}` | {each['type']} | {_cell('. '.join(filter(None, notes)))} |"
                )
    lines += ["", "## Resources", ""]
    lines += [f"- `{uri}`: {title}" for uri, (title, _) in RESOURCES.items()]
    return "\n".join(lines) + "\n"


def python_reference():
    return python_page.write(NOTICE, dict(methods()), _names_for_annotations())


PAGES = {
    DOCS / "commands.md": command_reference,
    DOCS / "mcp.md": mcp_reference,
    DOCS / "python.md": python_reference,
}

if __name__ == "__main__":
    for page, make in PAGES.items():
        page.write_text(make(), encoding="utf-8")
    PINNED.write_text("\n".join(sorted(surface())) + "\n", encoding="utf-8")
