"""What a request is about, in a line."""

import re
from collections.abc import Iterable, Iterator

from onward.base.text import one_line

TITLE_WIDTH = 100
_SCANNED = 20_000
_LEAD_IN_LINES = 2
_ATTACHMENT = r"(?i)\[(?:image|pasted|attachment|document|screenshot)\b[^\]\n]{0,200}\]"
_FENCED = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"
_BLOCK = r"(?ms)^[ \t]*<([A-Za-z][\w-]{0,60})(?: [^>\n]{0,300})?>.{0,4000}?</\1>"
_TAG = r"(?m)^[ \t]*</?[A-Za-z][\w-]{0,60}(?: [^>\n]{0,300})?>|</[\w-]{1,60}>[ \t]*$"
# Times, prompts, stack frames, places in files, levels and tags, errors, diffs and tables.
_PASTED = (
    r"\W{0,2}(?:\d{4}-\d\d-\d\d[T ]|\d\d:\d\d:\d\d)|[$❯➜>|{}\]] |[{}]|at \S+ ?\(|at \S+:\d"
    r"|File \"|Traceback \(|\S+\.\w+[:(]\d+\S*[:)] |\S+\.\w+:\d+ \w+:|\[[\w .:-]+\] [\[A-Z]"
    r"|(?:\w+ )?(?:ERR(?:OR)?|WARN(?:ING)?|INFO|DEBUG|FAIL(?:ED)?)\b|[\w.]*(?:Error|Exception): "
    r"|(?:error|warning|fatal|panic)(?:\[\w+\])?: |diff --git|@@ |[-+=_]{3}"
)
# Words that greet, agree or urge on. A request that has no others names no subject.
_EMPTY_WORDS = frozenset(
    """a above afternoon again agent ahead all an and are at back can carry claude codex complete
    continue copilot could cursor did do doing done earlier evening finish for from gemini go going
    good great handoff hello hey hi how i is it its job just keep last left let lets me morning
    next now of off oh ok okay on other our pick please previous proceed rest resume s session so
    start stopped sure task thank thanks that the then there this to today up us was we were what
    where with work working would yeah yes you your""".split()  # noqa: SIM905
)


def names_something(text: str) -> bool:
    return not _EMPTY_WORDS.issuperset(re.findall(r"[^\W_]+", text.lower()))


def _is_substantial(text: str) -> bool:
    """One word is too few in any language. Some scripts put no spaces between words."""
    is_long = len(text.split()) > 1 or len(re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]", text)) > 5
    return is_long and names_something(text)


def _heading(lines: list[str]) -> str | None:
    """One that opens the text, or that follows a lead-in such as "Do this:"."""
    for at, line in enumerate([line for line in lines if line.strip()][: _LEAD_IN_LINES + 1]):
        if not (found := re.match(r"#{1,3} +(.*\S)", line)):
            continue
        lead_in = "\n".join(lines[: lines.index(line)]).strip()
        if at and not (lead_in.endswith(":") and len(lead_in) < TITLE_WIDTH):
            break
        label, _, rest = found[1].partition(":")
        repeats_lead_in = label.strip().lower() in re.findall(r"\w+", lead_in.lower())
        heading = rest.strip() if repeats_lead_in else found[1]
        return heading if _is_substantial(heading) and not heading.endswith(":") else None
    return None


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """Those that a person wrote, without what was pasted between them."""
    paragraph: list[str] = []
    in_paste = False
    for at, line in enumerate([*lines, ""]):
        in_paste = bool(re.match(_PASTED, line.strip())) or (in_paste and line[:1].isspace())
        is_heading = bool(re.match(r"#{1,6} ", line))
        if line.strip() and not (in_paste or is_heading):
            paragraph.append(line.strip())
            continue
        following = next((each for each in lines[at : at + 3] if each.strip()), "")
        leads_in = paragraph and paragraph[-1].endswith(":") and following.startswith("#")
        if paragraph and not leads_in:
            yield " ".join(paragraph)
        paragraph = []


def _without_greeting(text: str) -> str:
    while (clause := re.match(r"(.{1,40}?)(?:[,.!?:]+| [-–—]) +(?=\S)", text)) and not (
        names_something(clause[1])
    ):
        text = text[clause.end() :]
    return text


def subject_of(request: str) -> str | None:
    """None for a request that names none, such as a greeting, "continue" or a bare paste."""
    text = re.sub(_FENCED, "", re.sub(_ATTACHMENT, "", request[:_SCANNED])).strip()
    if command := re.match(r"/[\w:-]+\s+(\S+\s+\S+\s+\S.*)", text, re.DOTALL):
        text = command[1]
    outside = re.sub(_BLOCK, "", text)
    for part in dict.fromkeys((outside, text)):
        lines = re.sub(_TAG, "", part).splitlines()
        if heading := _heading(lines):
            return one_line(heading, TITLE_WIDTH)
        paragraphs = filter(_is_substantial, map(_without_greeting, _paragraphs(lines)))
        if first := next(paragraphs, None):
            announced = next(paragraphs, "") if first.endswith(":") else ""
            return one_line(f"{first} {announced}", TITLE_WIDTH)
    return None


def title_of(requests: Iterable[str]) -> str:
    """The subject of the first that has one, or else the start of the first."""
    first = ""
    for request in requests:
        if subject := subject_of(request):
            return subject
        first = first or one_line(request, TITLE_WIDTH)
    return first
