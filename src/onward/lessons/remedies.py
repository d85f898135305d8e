"""Which of the commands between a failure and a pass can have helped, and how to say them."""

import re
import shlex
from itertools import takewhile

from onward.base import paths
from onward.base.text import one_line
from onward.shell import verbs
from onward.shell.folders import TEMPORARY, resolved
from onward.shell.steps import Step

_WIDTH = 140
_TITLE_WIDTH = 70
_SETTING = r"[A-Za-z_]\w*=.*"
# Where a tool keeps its scraps is moved only to get round a sandbox.
_SCRAPS = (
    rf"(?i)[\w-]*(?:cache|te?mp)[\w-]*=|(?:\w*(?:HOME|PATH|DIR|prefix)=|--[\w-]+=)?(?:{TEMPORARY}|\$\{{?TMP|\$\(mktemp)"
    r"|no:cacheprovider"
)
_MOVES_CACHE = r"--cache-(?:dir|folder|location)"
_SETS_UP = (
    r"(?i)(?:^|[\W_])(?:up|(?:re)?start|\w*migrat\w*|upgrade|seed|\w*gen|(?:re)?generate\w*|setup"
    r"|prepare|(?:re)?install|rebuild|clean|protoc?|configure|update|deps|db|init)(?:$|[\W_])"
    r"|^(?:ci|i|sync|get|download|vendor|trust|createdb|chmod|mkdir|lock|use|activate|p?kill|pull"
    r"|restore|bundle|cmake|psql|mysql|sqlite3|\S*bootstrap\.sh)$"
)
_FORMATS = rf"(?:^|[\s:_-])(?:fmt|format|fix|write|{verbs.FORMATTER}|rubocop|spotless\w*)\b"
_ONLY_SHOWS = r"-[qvxs]+$|-count|--(?:tb|verbose|quiet|silent|reporter|no-?colou?r|color|nocapture)"
_GIT_REMEDIES = ("submodule", "lfs", "config", "pull", "fetch", "clean", "rebase", "merge")
_NO_REMEDIES = ("gh", "curl", "wget", "open", "sed", "perl", "cat", "tee", "apply_patch", "onward")


def _parts(step: Step) -> tuple[list[str], list[str]]:
    """Its settings and its words, without what only suits one sandbox."""
    command = step.command
    kept: list[str] = []
    for word in (*command.assignments, *command.words):
        if kept and re.fullmatch(_MOVES_CACHE, kept[-1]):
            kept.pop()
        elif not re.match(_SCRAPS, word):
            kept.append(word)
        elif "=" not in word and kept and re.fullmatch(r"--[\w-]+|-[op]", kept[-1]):
            kept.pop()
    lead = list(takewhile(lambda word: re.fullmatch(f"{_SETTING}|env|sudo|time", word), kept))
    words = kept[len(lead) :]
    rest = [it for at, it in enumerate(words) if it != "env" or words[at - 1] != "--"]
    return [word for word in lead if "=" in word], rest


def _said(words: list[str], root: str) -> str:
    def quoted(word: str) -> str:
        name, equals, value = word.partition("=")
        if not re.search(r"[\s|;&<>()]|^$", word):
            return word
        return (
            f"{name}={shlex.quote(value)}" if equals and name.isidentifier() else shlex.quote(word)
        )

    line = " ".join(map(quoted, words))
    return one_line(line.replace(f"{root}/", "") if root else line, _WIDTH)


def _inside(step: Step, root: str) -> str:
    folder = paths.relative(step.folder, root) if root and step.folder != root else ""
    return "" if paths.is_absolute(folder) or folder == "." else folder


def shown(step: Step, root: str) -> str:
    settings, words = _parts(step)
    written = [f"{op} {path}" for op, path in step.command.redirections if op in (">", ">>", "<")]
    kept = [it for it in written if not re.search(r" (?:/dev/|/tmp/|\d$)|\.log$", it)]
    line = " ".join([_said([*settings, *words], root), *kept, *["&"] * (step.then == "&")])
    return f"cd {folder} && {line}" if (folder := _inside(step, root)) else line


def title(step: Step, root: str) -> str:
    if verbs.git_verb(step.command) == "commit":
        return "git commit"
    settings, words = _parts(step)
    if len(line := _said([*settings, *words], root)) > _TITLE_WIDTH:
        plain = takewhile(lambda word: not re.fullmatch(r"--?\w.*", word), words)
        line = f"{_said([*plain], root)} …"
    return one_line(line, _TITLE_WIDTH)


def scripts(step: Step, root: str) -> list[str]:
    """The project's own scripts and lists of requirements that it runs on."""
    words = _parts(step)[1]
    if not root or verbs.takes_data("".join(words[:1]), is_first=True):
        return []
    named = [it for it in words if re.fullmatch(r"[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb|txt)", it)]
    runs = [it for it in named if it in words[:3] or it.endswith(".txt")]
    found = (paths.relative(resolved(it, step.folder) or "/", root) for it in runs)
    return [path for path in found if not paths.is_absolute(path)]


def among(steps: list[Step], is_style: bool, has_other_fix: bool) -> list[Step]:
    """Those known to change something. Failing any fix, whatever else did more than look."""
    able = [each for each in steps if _may_help(each)]
    formatting = [each for each in able if re.search(_FORMATS, " ".join(each.command.words))]
    if is_style:
        return formatting[-1:] or ([] if has_other_fix else [it for it in able if it.changes_files])
    known = [each for each in able if each not in formatting and _sets_up(each)]
    if known or has_other_fix:
        return known
    return [it for it in able if all(c.kind == "build" for c in it.checks) or it.changes_files][-2:]


def _may_help(step: Step) -> bool:
    command, words = step.command, _parts(step)[1]
    if not words or command.program in _NO_REMEDIES:
        return False
    if command.program in ("export", "unset", "source", "."):
        return len(words) > 1
    if words[1:2] == ["env"] and "-w" not in words:
        return False
    if verb := verbs.git_verb(command):
        return verb in _GIT_REMEDIES and (verb != "config" or len(words) > 3)
    is_inline = any("<<" in op for op, _ in command.redirections) or any(
        "\n" in word or (word in ("-c", "-e", "--eval") and "install" not in words)
        for word in words
    )
    if command.program in ("psql", "mysql", "sqlite3"):
        return bool(re.search(r"(?i)\b(?:create|alter|drop|grant) |\.sql\b", command.text))
    is_scrap = any(re.match(TEMPORARY, word) for word in command.words[1:]) or (
        len(words) < 2 and (verbs.takes_data(words[0], is_first=True))
    )
    return not (step.is_idle or is_inline or is_scrap)


def _sets_up(step: Step) -> bool:
    if step.command.program in ("export", "unset", "source", ".") or step.then == "&":
        return True
    if step.checks:
        return False
    words = [word for word in _parts(step)[1] if word[:1] != "-"][:4]
    is_git = bool(verbs.git_verb(step.command))
    return step.changes_files or is_git or any(re.search(_SETS_UP, word) for word in words)


def is_confined(step: Step) -> bool:
    words = (*step.command.assignments, *step.command.words)
    return any("=" in word and re.match(_SCRAPS, word) for word in words)


def may_lose_work(step: Step, root: str) -> bool:
    """Whether it deletes git's own files, untracked work, or what is not the project's."""
    command = step.command
    if command.program != "rm":
        return verbs.git_verb(command) == "clean"
    named = (word for word in command.words[1:] if word[:1] != "-")
    removed = (paths.relative(resolved(word, step.folder) or "/", root) for word in named)
    return any(
        (root and paths.is_absolute(path)) or re.search(r"(?:^|/)\.git(?:/|$)|^[.*]*$", path)
        for path in removed
    )


def leftover(steps: list[Step], error: str, root: str) -> str:
    """The folder in which the error arose, if removing that was all it took."""
    if len(steps) != 1 or steps[0].command.program != "rm":
        return ""
    folder = paths.relative(resolved(steps[0].command.words[-1], steps[0].folder) or "/", root)
    if paths.is_absolute(folder) or f"{folder}/" not in error:
        return ""
    # The next one will have another random name.
    parent = re.sub(r"(?<=/)[^/]*(?:\d|[a-z][A-Z])[^/]*$", "", folder)
    return parent if parent != folder else ""


def change_in(hunk: str) -> str:
    def lines(mark: str) -> list[str]:
        marked = (line[1:].strip() for line in hunk.splitlines()[1:] if line[:1] == mark)
        return [line for line in marked if line]

    old, new = lines("-"), lines("+")
    old, new = [it for it in old if it not in new], [it for it in new if it not in old]
    if len(new) > 1 or not (old or new):
        return ""
    before, after = (f"`{one_line(''.join(it[:1]), 90)}`" for it in (old, new))
    if new and len(old) > 1:
        return f"the code became {after}"
    if old and new:
        return f"{before} became {after}" if before != after else ""
    return f"{before} was removed" if old else f"{after} was added"


def is_same_command(new: Step, old: Step) -> bool:
    """Also behind another launcher, or with options added."""
    if verbs.git_verb(new.command) == verbs.git_verb(old.command) == "commit":
        return not {"-n", "--no-verify"}.intersection(new.command.words)
    short, long = sorted((_parts(new)[1], _parts(old)[1]), key=len)
    if not short or new.is_idle:
        return False
    added = [word for word in long if word not in short]
    return long[-len(short) :] == short or (
        len(added) == len(long) - len(short)
        and long == _parts(new)[1]
        and all(word[:1] == "-" and word not in ("-h", "--dry-run") for word in added)
    )


def adds_settings(old: Step, new: Step) -> bool:
    return bool(set(_parts(new)[0]) - set(_parts(old)[0]))


def other_form(old: Step, new: Step, root: str) -> str:
    """How the command was run the second time, if that differs in a way that can matter."""
    before, after = _parts(old)[1], _parts(new)[1]
    is_other_check = old.checks and new.checks and old.checks[0][:3:2] != new.checks[0][:3:2]
    if is_other_check and before[:1] == after[:1]:
        return ""
    if adds_settings(old, new):
        return f"when run as `{shown(new, root)}`"
    if len(before) > len(after) and before[-len(after) :] == after:
        return f"without `{' '.join(before[: -len(after)])}`, as `{shown(new, root)}`"
    if before == after:
        if old.folder == new.folder:
            return ""
        folder = _inside(new, root)
        return f"when run in {f'`{folder}`' if folder else 'the top folder'}"
    if verbs.git_verb(new.command) == "commit":
        return ""
    if before and after[-len(before) :] == before and len(shown(new, root)) > _TITLE_WIDTH:
        return f"with `{_said(after[: -len(before)], root)}` in front"
    added = [word for word in after if word not in before]
    is_relaunched = before[:1] != after[:1]
    has_option = any(word[:1] == "-" and not re.match(_ONLY_SHOWS, word) for word in added)
    if is_relaunched or (has_option and set(before) <= set(after)):
        return f"when run as `{shown(new, root)}`"
    return ""
