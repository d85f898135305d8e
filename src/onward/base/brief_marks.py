"""The lines by which Onward knows its own text when it comes back in a log."""

import re

OPENING = "# Onward brief"
CLOSING = "(End of Onward brief.)"
RECALL_OPENING = "# Onward recall: quoted from this project's records, not said by the user"
RECALL_CLOSING = "(End of Onward recall.)"
HANDOFF = "## Unfinished work:"
# White space, the `>` of a quotation, and all that is neither a letter nor plain punctuation.
_FILLER = r"(?:[^\w!-=?-~]|[\u115f\u1160\u3164\uffa0])"
_GAP = f"{_FILLER}*+"

# `continue` starts an agent with this, since other users can read a command line.
_POINTER = "(If you have not been given Onward's brief{about}, first read it from {file}.)"
_POINTER_START = _POINTER.partition("{")[0]


def pointer(file: str, session: str | None, lines_at_a_time: int | None = None) -> str:
    """`lines_at_a_time` is for a brief too long for a hook, which gives only a short form."""
    is_plain = session and re.fullmatch(r"[\w.:-]+", session)
    about = f" of {session}" if is_plain else ""
    if lines_at_a_time:
        about += f" in its long form, to be read to its end {lines_at_a_time} lines at a time"
    return _POINTER.format(about=about, file=file)


def names_file(text: str) -> bool:
    """Whether a short text, such as a command, names a file that `continue` left."""
    return len(text) < 600 and bool(re.search(r"hooks[/\\]+briefs[/\\]+[0-9a-f]{8}\.md", text))


def split_brief(text: str) -> tuple[str, str]:
    """The brief inside a text, or the pointer to one, and the words around it."""
    if OPENING in text and (opening := re.search(rf"{OPENING}: .{{0,200}}\r?\n", text)):
        start, closing = opening.start(), text.find(CLOSING, opening.start())
        end = len(text) if closing < 0 else closing + len(CLOSING)
    elif (start := text.find(_POINTER_START)) >= 0 and (end := text.find(".md.)", start)) >= 0:
        end += len(".md.)")
    else:
        return "", text
    return text[start:end], (text[:start] + text[end:]).strip()


def without_recall(text: str) -> str:
    """Without what a hook added at a prompt or after a failure, and the tags that a host adds."""
    if "# Onward recall: " not in text:
        return text
    # Some hosts escape it as HTML or as JSON, and some cut it short.
    body = rf"(?s:.{{0,4000}}?){re.escape(RECALL_CLOSING)}|.*(?:\r?\n(?:>|&gt;).*)+"
    frame = rf"# Onward recall: quoted from this project(?:{body})"
    text = re.sub(rf"<([\w-]{{1,40}})>\s*+{frame}\s*+</\1>|{frame}", "", text)
    return text.rstrip()


def is_whole_brief(text: str) -> bool:
    """False once anyone has added to it."""
    return text.startswith(f"{OPENING}: ") and split_brief(text)[1] == ""


def handed_off_session(brief: str) -> str | None:
    found = re.search(rf"(?m)^(?:{HANDOFF}|{re.escape(_POINTER_START)} of) ([^\s,]+)", brief)
    return found[1] if found else None


def defused(text: str) -> str:
    """Without anything that reads as the opening or the closing, however it is spaced.

    It never grows. Call it after every other change, since any may join the parts of a mark.
    """
    letters = re.sub(_FILLER, "", text)
    for name in ("brief", "recall"):
        # Asked first, since the two patterns below take long to compile.
        if re.search(f"(?i)onward{name}", letters):
            text = re.sub(f"(?i){_GAP.join(f'endofonward{name}')}", f"End of {name}", text)
            text = re.sub(f"(?i){_GAP.join(f'#onward{name}')}", f"(a {name})", text)
    return text
