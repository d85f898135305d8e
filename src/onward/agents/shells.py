"""Commands as text for a shell: PowerShell on Windows, and a POSIX shell elsewhere."""

import os
import re
import shlex

ON_WINDOWS = os.name == "nt"


def powershell_word(word: str) -> str:
    if re.fullmatch(r"-{0,2}[A-Za-z][A-Za-z0-9-]*", word):
        return word
    # PowerShell takes the typographic single quotes for the plain one.
    return "'{}'".format(re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word))


def powershell_line(arguments: list[str]) -> str:
    return " ".join(["&", *map(powershell_word, arguments)])


def line_to_paste(arguments: list[str], folder: str | None = None) -> str:
    """It runs in `folder`, or not at all."""
    if not ON_WINDOWS:
        return (f"cd {shlex.quote(folder)} && " if folder else "") + shlex.join(arguments)
    move = folder and f"cd -LiteralPath {powershell_word(folder)} -ErrorAction Stop; "
    return (move or "") + powershell_line(arguments)


def line_for_a_model(arguments: list[str]) -> str:
    """Which shell an agent's tool uses on Windows is not known."""
    if ON_WINDOWS:
        # Git Bash, cmd and PowerShell all read forward slashes and double quotes.
        words = (word.replace("\\", "/") for word in arguments)
        return " ".join(word if re.fullmatch(r"[\w./:-]+", word) else f'"{word}"' for word in words)
    return shlex.join(arguments)
