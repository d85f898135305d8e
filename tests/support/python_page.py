"""The Python reference, written from the signatures and docstrings of the documented methods."""

import inspect
import types
import typing
from collections import Counter

from msgspec import Struct

from onward import Onward
from onward.base.paging import Page
from onward.docs.operations import Docs

_WIDTH = 100


def _structs(hint, found):
    """Adds to `found` each result class that a hint leads to, with the types of its attributes."""
    for each in hint if isinstance(hint, list) else typing.get_args(hint):
        _structs(each, found)
    kind = typing.get_origin(hint) or hint
    if isinstance(kind, type) and issubclass(kind, Struct) and kind not in found:
        found[kind] = typing.get_type_hints(kind)
        for base in getattr(kind, "__orig_bases__", ()):
            if typing.get_origin(base) is Page:
                found[kind]["items"] = list[typing.get_args(base)[0]]
        _structs(list(found[kind].values()), found)
    return found


def _labels(kinds):
    """Classes that share a name are told apart by their module."""
    count = Counter(kind.__name__ for kind in kinds)
    return {
        kind: f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"
        for kind in kinds
        if count[kind.__name__] > 1
    }


def _spelt(hint, labels):
    """The same text in every version of Python, which `repr` does not give."""
    if isinstance(hint, list):
        return f"[{', '.join(_spelt(each, labels) for each in hint)}]"
    origin, arguments = typing.get_origin(hint), list(typing.get_args(hint))
    if origin in (typing.Union, types.UnionType):
        return " | ".join(_spelt(each, labels) for each in arguments)
    if origin:
        return _spelt(origin, labels) + _spelt(arguments, labels)
    if hint is type(None):
        return "None"
    return "..." if hint is ... else labels.get(hint) or getattr(hint, "__name__", repr(hint))


def _signature(name, method, hints, labels):
    parts = []
    for each in list(inspect.signature(method).parameters.values())[1:]:
        if each.kind is each.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        parts.append(f"{each.name}: {_spelt(hints[each.name], labels)}")
        if each.default is not each.empty:
            parts[-1] += f" = {'...' if callable(each.default) else repr(each.default)}"
    result = "" if name == "Onward" else f" -> {_spelt(hints['return'], labels)}"
    line = f"{name}({', '.join(parts)}){result}"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {each}," for each in parts), f"){result}"])


def _sections(methods):
    """Each module of the interface is a section, and the first line of its docstring the title."""
    order = [inspect.getmodule(each) for each in (Onward.__init__, *Onward.__mro__[1:], Docs)]
    sections = {module: [] for module in order}
    for path, method in sorted(methods.items(), key=lambda it: it[1].__code__.co_firstlineno):
        module = order[-1] if path == "Onward.docs" else inspect.getmodule(method)
        sections[module].append(path)
    for module, paths in sections.items():
        title, _, about = (inspect.getdoc(module) or "").partition("\n\n")
        if module is order[0]:
            about = inspect.getdoc(Onward)
        elif module is order[-1]:
            title, about = "Docs", inspect.getdoc(Docs)
        if paths:
            yield title.removesuffix("."), about, paths


def write(notice, methods, names):
    hints = {path: typing.get_type_hints(each, localns=names) for path, each in methods.items()}
    results = _structs([each["return"] for each in hints.values()], {})
    labels = _labels(results)
    blocks = [
        "# Python reference",
        f"{notice} [Python and JSON](interfaces.md) has an example,\n"
        "and says which method stands for which command. A method's arguments mean what the\n"
        "[command's options](commands.md) do. The attributes of all [results](#results) are at"
        " the end.",
    ]
    for title, about, paths in _sections(methods):
        blocks += [f"## {title}", about]
        for path in paths:
            name = path.replace("Onward.", "onward.").replace("Docs.", "onward.docs.")
            name = name.replace("onward.__init__", "Onward")
            if isinstance(getattr(Onward, path.removeprefix("Onward."), None), property):
                code = f"{name}: {_spelt(hints[path]['return'], labels)}"
            else:
                code = _signature(name, methods[path], hints[path], labels)
            blocks += [f"### {name}", f"```python\n{code}\n```", inspect.getdoc(methods[path])]
    rows = []
    for kind, attributes in results.items():
        listed = ", ".join(f"`{name}: {_spelt(it, labels)}`" for name, it in attributes.items())
        listed = listed.replace("|", "\\|")
        rows.append(f"| `{_spelt(kind, labels)}` | {listed} |")
    blocks += [
        "## Results",
        "A result's attributes are the fields that the command prints with `--json`. The names of"
        " these\nclasses, and the modules that hold them, can change.",
        "\n".join(["| Result | Attributes |", "|---|---|", *sorted(rows, key=str.lower)]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
