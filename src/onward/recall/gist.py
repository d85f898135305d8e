"""Shortening a message to its most useful sentences, in the writer's own words."""

import re

GAP = "[…]"
_SENTENCE = r"[^\n]{1,600}?(?:[.!?](?= +\S)|[。！？]|$)|[^\n]{1,600}"
_RULE = (
    r"(?i)\b(?:don['’]?t|do not|never|must|always|only|avoid|instead|rather|without|keep|leave"
    r"|make sure|ensure|shouldn['’]?t|should not|no need|stop|actually|wait|wrong|prefer|no new"
    r"|important|can['’]?t|cannot|not allowed)\b|^\W*no\b|不要|不能|必须|别|禁止|只"
)
_OUTLOOK = (
    r"(?i)\b(?:next|remain(?:s|ing)?|still|not yet|todo|left|because|cause|problem|issue"
    r"|however|caveat|fail(?:s|ed|ing)?|blocked|decided|recommend|want me to)\b|\?\W*$|下一步"
)
_PASTED = r"\s{4}|\t|\s*(?:[$>|{}<+#│⎿]|at \S+ ?\(|File \"|\d\d:\d\d|\d{4}-\d\d|\[\w)|.*[;{}]$"


def size(text: str) -> int:
    return len(text.encode())


def states_a_rule(text: str) -> bool:
    """Whether a prompt seems to correct the agent or to set it a limit."""
    return any(re.search(_RULE, sentence) for sentence, is_prose in _sentences(text) if is_prose)


def _sentences(text: str) -> list[tuple[str, bool]]:
    """Each sentence, ending in a line break where it did, and whether it is prose."""
    found = []
    in_code = False
    if len(text) > 40_000:
        text = f"{text[:20_000]}\n{text[-20_000:]}"
    for line in text.splitlines():
        if line.lstrip().startswith("```"):
            in_code = not in_code
        elif line.strip():
            is_prose = not in_code and not re.match(_PASTED, line[:400])
            squeezed = " ".join(line.split())
            parts = [part.strip() for part in re.findall(_SENTENCE, squeezed)]
            found += [(part + " ", is_prose) for part in parts[:-1]] + [
                (parts[-1] + "\n", is_prose)
            ]
    return found


def gist(text: str, room: int, *, is_reply: bool = False) -> str:
    """At most about `room` bytes of the text: its opening, its rules or outlook, and its end."""
    text = re.sub(r"[ \t]+\n", "\n", text) if len(text) <= 4 * room else text
    if size(compact := re.sub(r"\n{2,}", "\n", text.strip())) <= room:
        return compact
    sentences = _sentences(text)
    if not sentences:
        return _start_of(compact, room)
    prose = [index for index, (_, is_prose) in enumerate(sentences) if is_prose] or [0]

    def worth(index: int) -> float:
        sentence, is_prose = sentences[index]
        marked = is_prose and re.search(_OUTLOOK if is_reply else _RULE, sentence)
        bonus = 4 if index == prose[0] else 2.5 if index == prose[-1] else 2 if marked else 0
        return bonus + is_prose - index / len(sentences)

    chosen: dict[int, str] = {}
    left = room
    for index in sorted(range(len(sentences)), key=worth, reverse=True):
        sentence = sentences[index][0]
        if not chosen and size(sentence) > room * 3 // 4 and len(sentences) > 1:
            sentence = _start_of(sentence, room * 3 // 4) + "\n"
        cost = size(sentence) + (0 if index - 1 in chosen else size(GAP) + 1)
        if cost <= left:
            chosen[index] = sentence
            left -= cost
        elif worth(index) < 2:
            break
    if not chosen:
        return _start_of(compact, room)
    pieces = []
    for index in range(len(sentences)):
        if index in chosen:
            pieces.append(chosen[index])
        elif not pieces or not pieces[-1].rstrip().endswith(GAP):
            before = pieces.pop() if pieces else ""
            pieces.append(
                f"{before.rstrip()} {GAP}".lstrip() + ("\n" if before.endswith("\n") else " ")
            )
    return "".join(pieces).strip()


def _start_of(text: str, room: int) -> str:
    start = text.encode()[: max(0, room - size(GAP) - 1)].decode(errors="ignore")
    at_word = start.rpartition(" ")[0]
    return f"{at_word if len(at_word) > len(start) * 0.7 else start} {GAP}"
