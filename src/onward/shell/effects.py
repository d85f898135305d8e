"""What can be told from the text of a shell command and its output."""

import os
import re

_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd")
_ONWARD = re.compile(
    r"(?:^|[;&|(\n] *|\b(?:uvx|run|-m) +)[\"']?(?:[\w.~:/\\-]{0,300}[/\\])?onward(?:\.exe)?[\"']?"
    r" +[a-z-]"
)
_SAVES_TEXT = r"onward(?:\.exe)?[\"']? (remember|handoff|update|todo add|memory save) +\S"
_READ = re.compile(
    r"(?:^|[;&\n] *)(?:cat|nl|head|tail|sed -n +\S{1,40})(?: +-\w{1,9}(?: +\d{1,9})?){0,4}"
    r"((?: +[\w./~@+-]{1,300}){1,20})(?= *(?:$|[;&|\n]))"
)
_QUOTED = "'[^']*'|\"[^\"]*\""
_WRITE = re.compile(
    r"(?:^|[;&] *)(?:cat (?:<<\S{1,40} )?>>? ?([\w./@+-]{1,300})"
    rf"|sed -i(?: '')?(?: -[Ee])? (?:{_QUOTED}|\S+) ([\w./@+-]{{1,300}})(?= *(?:$|[;&])))"
)
_COMMIT = re.compile(r"(?m)^\[(\S{1,200}) (?:\(root-commit\) )?([0-9a-f]{7,40})\] ")


def script_of(command: object) -> str:
    """The command as a person would type it, from a string or an argument list."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    program = os.path.basename(words[0].replace("\\", "/")).removesuffix(".exe") if words else ""
    if program.lower() in _SHELLS and len(words) > 2:
        return words[-1]
    import shlex

    return shlex.join(words)


def exit_status(logged: object) -> int | None:
    return logged if isinstance(logged, int) and not isinstance(logged, bool) else None


def runs_onward(command: str) -> bool:
    return "onward" in command and bool(_ONWARD.search(command))


def runs_only_onward(command: str) -> bool:
    if not runs_onward(command):
        return False
    unquoted = re.sub(f"(?<= )(?:{_QUOTED})", "", command.partition("<<")[0])
    steps = (step.strip() for step in re.split(r"&&|\|\||[;\n]", unquoted))
    return all(not step or step.startswith(("cd ", "echo ")) or runs_onward(step) for step in steps)


def without_saved_text(own_command: str) -> str:
    """A copy of a memory's text would outlive its being forgotten."""
    saving = re.search(_SAVES_TEXT, own_command)
    return f"onward {saving[1]} …" if saving else own_command


def files_written(command: str) -> list[str]:
    """Files that `cat > FILE` or `sed -i` writes, outside the system's temporary folders."""
    start = command.partition("\n")[0][:2_000]
    found = [] if "cd " in start else [file or edited for file, edited in _WRITE.findall(start)]
    return [name for name in found if not name.startswith(("/dev/", "/tmp/"))]


def is_lone_search(command: str) -> bool:
    """Whether it is one `grep` or `rg` that would print whatever it found."""
    if not command.startswith(("grep ", "rg ")):
        return False
    unquoted = re.sub(_QUOTED, "", command.replace("2>/dev/null", ""))
    return not re.search(r"[|;&>\n]| -\w*q| --quiet", unquoted)


def files_read(command: str) -> list[str]:
    """Files that the plainest uses of `cat` and its kin print. After a `cd` it does not guess."""
    if len(command) > 2_000 or "cd " in command or "<<" in command:
        return []
    return [name for names in _READ.findall(command) for name in names.split() if name[0] != "-"]


def commit_made(output: str) -> tuple[str, str] | None:
    """The branch and hash that `git commit` last reported."""
    found = _COMMIT.findall(output)
    return found[-1] if found else None
