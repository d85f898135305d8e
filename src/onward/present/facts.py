"""The short statements that stand beside a result."""

from collections.abc import Callable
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


def project_name(project: str) -> str:
    return project.rpartition("/")[2] or project
