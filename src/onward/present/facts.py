"""The short statements that stand beside a result."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple


class Fact(NamedTuple):
    words: str
    logged: list[str] | None = None
    """Text that Onward did not write. It stands for the `{}` in `words`."""
    tone: Literal["plain", "label", "state", "warning"] = "plain"
    """A state's words are its value in JSON."""

    def text(self, quote: Callable[[list[str]], str] = ", ".join) -> str:
        return self.words.format(quote(self.logged)) if self.logged else self.words

    def __str__(self) -> str:
        return spaced(self.words) if self.tone == "state" else self.text()


def stated(*parts: object) -> list[Fact]:
    """Those of the parts that say anything."""
    return [part if isinstance(part, Fact) else Fact(str(part)) for part in parts if part]


def logged(text: str | None, words: str = "{}") -> Fact | None:
    return Fact(words, [text]) if text else None


def spaced(name: str) -> str:
    return name.replace("_", " ")


def project_name(project: str, among: Iterable[str] = ()) -> str:
    """Its last part. What tells it from others of that name leads, since ends get cut off."""
    name, *parents = reversed(project.split("/"))
    rivals = [each.split("/")[::-1] for each in among if each != project]
    rivals = [each for each in rivals if each[0] == name]
    telling: list[str] = []
    for depth, part in enumerate(parents, 1):
        alike = [each for each in rivals if each[depth : depth + 1] == [part]]
        if len(alike) < len(rivals):
            telling.insert(0, part)
        rivals = alike
    return f"{'/'.join(telling) or '/'}: {name}" if name and telling else name or project
