"""The part of a prompt that its author typed, without what was pasted or quoted into it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.base.hashes import stable_id
from onward.words.sentences import sentences_of

_PLAN = r"(?i)\s*(?:please )?implement (?:the following|this) plan\b"
_PLAN_FEEDBACK = r"(?im)^.{0,30}\bfeedback on (?:this|the) plan\b[^:\n]{0,20}:"
_ROLE = r"(?i)\s*(?:you are (?:an?|the) |your (?:task|job|role) is )"
_TAGGED = r"(?s)<([a-zA-Z][\w-]{2,40})(?: [^<>\n]{0,200})?>.{0,8000}?</\1>"
# Headings, bold labels, tables and front matter are how documents and agents write.
_DOCUMENT = r"(?m)^(?:#{1,6} \S|---+\s*$|\|.*\|\s*$|\s*(?:[-*]|\d+\.)? ?\*\*\S)"
_PASTE_FOLLOWS = (
    r"(?i)\b(?:here(?:['’]s| is| are)|says?|said|wrote|writes|reads|review\w*|output|logs?|errors?"
    r"|feedback|comments?|findings|message|e-?mail|ticket|issue|text|translate|summari[sz]e|got"
    r"|prints?|warnings?)\b[^:\n.]{0,60}(?<!\bto):(?:\s|$)"
)
_QUOTATION = r"\"[^\"]{1,2000}\"|“[^”]{1,2000}”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,400}'(?!\w)"
_LOG_LINE = r"(?i)\W*(?:warn(?:ing)?|error|hint|info|debug|fatal|help|npm \w+)\b[:!\]]|\S+:\d+"
_AFTERWORD = r"(?i)(?:also|and|then|can you|could you|please fix|fix (?:it|this|that))\b"
_READ_AT_EACH_END = 5_000
_LONGEST_TYPED = 1_500
_LONGEST_SENTENCE = 300
_LONG_PASSAGE = 160
_MANY_SENTENCES = 4
OMITTED = "…"


class Typed(NamedTuple):
    sentence: str
    passage: str
    """A digest of its paragraph, if that is too long for anyone to type twice in the same words."""


def typed_sentences(prompt: str) -> Iterator[Typed]:
    for paragraph in re.split(r"\n\s*\n", _own_part(prompt)):
        squeezed = " ".join(paragraph.split())
        sentences = sentences_of(paragraph)
        is_long = len(squeezed) >= _LONG_PASSAGE or len(sentences) >= _MANY_SENTENCES
        passage = stable_id(squeezed)[:12] if is_long else ""
        for text, is_prose in sentences:
            if is_prose and len(text) <= _LONGEST_SENTENCE and not re.match(_LOG_LINE, text):
                # People who type fast start a sentence in lower case.
                for part in re.split(r"(?<=\w\w[.!?])\s+|\.{2,}\s*(?![./])", text.strip()):
                    yield Typed(part, passage)


def _own_part(prompt: str) -> str:
    if len(prompt) > 2 * _READ_AT_EACH_END:
        prompt = f"{prompt[:_READ_AT_EACH_END]}\n{prompt[-_READ_AT_EACH_END:]}"
    text = prompt.replace("\r\n", "\n")
    if re.match(_PLAN, text):
        _, *feedback = re.split(_PLAN_FEEDBACK, text, maxsplit=1)
        text = "".join(feedback)
    if re.match(_ROLE, text):
        return ""
    text = re.sub(r"^/[\w:-]+(?:\s+|$)", "", text)
    text = re.sub(r"(?s):?\s{0,4}```.*?(?:```|\Z)", "\n\n", re.sub(_TAGGED, "\n\n", text))
    text = re.sub(_QUOTATION, lambda it: it[0] if len(it[0].split()) < 4 else OMITTED, text)
    whole = text = text.strip()
    if len(text) > _LONGEST_TYPED:
        text = text.partition("\n")[0][:_LONGEST_TYPED]
    if document := re.search(_DOCUMENT, text):
        text = text[: document.start()]
    if introduction := re.search(_PASTE_FOLLOWS, text):
        text = text[: introduction.end()]
    last = whole[len(text) :].rpartition("\n")[2]
    return f"{text}\n\n{last}" if re.match(_AFTERWORD, last) and not document else text
