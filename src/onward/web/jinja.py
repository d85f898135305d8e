"""The templates, and the filters that they use."""

import os
from functools import cache

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from onward.agents.registry import agents, label
from onward.base import paths, times
from onward.base.text import counted, ends, one_line, printable
from onward.present import changes, history, memories
from onward.present.facts import project_name, spaced
from onward.web import diffs, markup

_COLOURS = 10
_RECENT = 30 * times.DAY


def _shown(value: object) -> object:
    is_raw = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_raw else "" if value is None else value


def _colour(agent: str | None) -> str:
    names = list(agents())
    return f"agent-{names.index(agent) % _COLOURS if agent in names else _COLOURS - 1}"


def _age(at: str) -> str:
    is_old = times.now() - (times.from_log(at) or 0) > _RECENT
    return times.local(at).partition(" ")[0] if is_old else times.ago(at)


def _from_home(path: str) -> str:
    home = os.path.expanduser("~")
    return f"~{path.removeprefix(home)}" if path.startswith(home + os.sep) else path


@jinja2.pass_context
def _project_name(context: Context, project: str) -> str:
    return project_name(project, context.get("projects", ()))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "markdown": markup.markdown,
        "document": markup.document,
        "as_typed": markup.as_typed,
        "inline": markup.inline,
        "with_code": markup.with_code,
        "highlighted": markup.highlighted,
        "marked": markup.marked,
        "diff": diffs.as_html,
        "edit": diffs.edit,
        "within": diffs.within,
        "age": _age,
        "local": times.local,
        "counted": counted,
        "zip": zip,
        "one_line": one_line,
        "ends": ends,
        "label": label,
        "colour": _colour,
        "own_title": memories.own_title,
        "from_home": _from_home,
        "words": spaced,
        "as_option": lambda name: (name, spaced(name).capitalize()),
        "last_part": _project_name,
        "project_order": lambda project: project_name(project).lower(),
    }
    environment.globals |= {"says": {"changes": changes, "history": history, "memories": memories}}
    environment.tests["within_project"] = lambda path: not paths.is_absolute(path)
    return environment
