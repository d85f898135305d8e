"""What can be told from the text of a shell command and its output."""

import re
from itertools import pairwise

from onward.shell.parser import SHELLS, Command, commands_in, program_name

_SAVES_TEXT = r"onward(?:\.exe)?[\"']? (remember|handoff|update|todo add|memory save) +\S"
_PRINTERS = ("cat", "nl", "head", "tail")
# Most lines are never parsed: these tell at a glance that one cannot matter.
_MAY_READ = r"(?<!\| )\b(?:cat|nl|head|tail|sed -n) "
_MAY_WRITE = r"cat [<>]|sed -i"
_PLAIN_PATH = re.compile(r"[\w./~@+][\w./~@+-]{0,299}")


def script_of(command: object) -> str:
    """The command as a person would type it, from a string or an argument list."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    if len(words) > 2 and program_name(words[0]).lower() in SHELLS:
        return words[-1]
    import shlex

    return shlex.join(words)


def exit_status(logged: object) -> int | None:
    return logged if isinstance(logged, int) and not isinstance(logged, bool) else None


def _is_onward(command: Command) -> bool:
    texts = (*command.assignments, *command.words)
    substituted = (text.partition("$(")[2].rpartition(")")[0] for text in texts)
    inner = [each for text in substituted if "onward" in text for each in commands_in(text)]
    return any(_starts_onward(each.words) for each in (command, *inner))


def _starts_onward(words: tuple[str, ...]) -> bool:
    return any(
        program_name(word) == "onward"
        and (at == 0 or words[at - 1] in ("uvx", "run", "-m"))
        and re.match("[a-z-]", following)
        for at, (word, following) in enumerate(pairwise(words))
    )


def _unpiped(line: str) -> list[Command]:
    """The commands that begin a pipeline."""
    found = commands_in(line)
    return [each for at, each in enumerate(found) if not at or found[at - 1].then != "|"]


def runs_onward(line: str) -> bool:
    return "onward" in line and any(map(_is_onward, commands_in(line)))


def runs_only_onward(line: str) -> bool:
    """Whether each pipeline has Onward in it, or only prepares for one that does."""
    if not runs_onward(line):
        return False
    is_own = False
    for command in commands_in(line):
        is_own = is_own or _is_onward(command) or command.program in ("cd", "echo")
        if command.then != "|":
            if not is_own:
                return False
            is_own = False
    return True


def without_saved_text(own_command: str) -> str:
    """A copy of a memory's text would outlive its being forgotten."""
    saving = re.search(_SAVES_TEXT, own_command)
    return f"onward {saving[1]} …" if saving else own_command


def files_written(line: str) -> list[str]:
    """Files that `cat > FILE` or `sed -i` writes, outside the system's temporary folders."""
    found: list[str] = []
    for command in _unpiped(line) if re.search(_MAY_WRITE, line) else ():
        if command.program in ("cd", "pushd"):
            break
        if command.words == ("cat",):
            found += [path for operator, path in command.redirections if operator in (">", ">>")]
        elif command.words[:2] == ("sed", "-i"):
            operands = [word for word in command.words[2:] if word not in ("", "-E", "-e")]
            found += operands[1:] if len(operands) == 2 else []
    plain = filter(_PLAIN_PATH.fullmatch, found)
    return [name for name in plain if not name.startswith(("/dev/", "/tmp/", "~"))]


def is_lone_search(line: str) -> bool:
    """Whether it is one `grep` or `rg` that would print whatever it found."""
    if not line.startswith(("grep ", "rg ")) or len(found := commands_in(line)) != 1:
        return False
    is_quiet = any(re.match(r"-\w*q|--quiet", word) for word in found[0].words)
    return (
        not is_quiet
        and found[0].then != "&"
        and set(found[0].redirections) <= {("2>", "/dev/null")}
    )


def files_read(line: str) -> list[str]:
    """Files that the plainest uses of `cat` and its kin print. After a `cd` it does not guess."""
    if len(line) > 2_000 or "cd " in line or "<<" in line or not re.search(_MAY_READ, line):
        return []
    found = []
    for command in _unpiped(line):
        is_sed = command.words[:2] == ("sed", "-n")
        if (is_sed or command.program in _PRINTERS) and not command.redirections:
            names = [
                word
                for before, word in pairwise(command.words[2 if is_sed else 0 :])
                if word[:1] != "-" and not (before[:1] == "-" and word.lstrip("+").isdigit())
            ]
            found += names if all(map(_PLAIN_PATH.fullmatch, names)) else []
    return found
