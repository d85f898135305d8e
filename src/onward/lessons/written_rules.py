"""What agents are told without Onward's lessons: their instruction files, and the memories."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from onward.agents.contract import configured_folder, walk
from onward.lessons.instructions import instructions_in, practice_in
from onward.lessons.model import Present
from onward.lessons.rule_terms import Topic, spellings_of, terms_of
from onward.memory.store import MemoryStore
from onward.words.sentences import sentences_of

_FILES = (
    *("AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"),
    *("QWEN.md", "CONVENTIONS.md", ".cursorrules", ".windsurfrules", ".clinerules", ".rules"),
    *(".claude/CLAUDE.md", ".github/copilot-instructions.md"),
)
_FOLDERS = (
    *(".claude/rules", ".cursor/rules", ".github/instructions", ".clinerules", ".windsurf/rules"),
)
_USERS_FILES = (
    ("CLAUDE_CONFIG_DIR", "~/.claude", "CLAUDE.md"),
    ("CODEX_HOME", "~/.codex", "AGENTS.md"),
)
_IMPORT = r"(?<!\S)@([\w./-]+\.md)\b"
_MOST_BYTES = 200_000
_MOST_FILES = 100
_DEEPEST = 5
_MOST_PARAGRAPHS = 200
_NEGATION = r"\b(?:never|not|no|\w+n['’]t|avoid|stop|instead of|rather than|over)\b"
_PROHIBITION = r"\b(?:forbidden|banned|prohibited|off.limits|read.only|not allowed|discouraged)\b"
_DOUBLE_NEGATION = r"\b(?:never|not|no|don['’]?t)\b(?: forget| skip|.*\bwithout\b)"
_LIGHT_VERBS = frozenset({"run", "edit", "answer"})


class WrittenRules:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = re.sub(r"\*\*|__", "", "\n\n".join(texts)).lower()
        self._paragraphs = re.split(r"\n\s*(?:\n|(?=[-*#] |\d+\. ))", self._text)

    @classmethod
    def of(cls, present: Present) -> "WrittenRules":
        home = present.caller.home
        names = home.projects.names(present.project)
        memories = [
            f"{each.title or ''}\n{each.content}"
            for store in MemoryStore.all_of(home)
            for each in store.current(names, ["active"])
        ]
        return cls([*memories, *_instruction_files(present)])

    def say(self, words: str, wanted: Topic | None, banned: Topic | None) -> bool:
        """Whether they give this instruction, in these words or in others."""
        return any(
            self._has(words, topic, is_ban)
            for topic, is_ban in ((wanted, False), (banned, True))
            if topic
        )

    def _has(self, words: str, topic: Topic, is_ban: bool) -> bool:
        # Reading every line of every memory would take too long for a hook.
        starts = spellings_of(topic.core[-1])
        near = [each for each in self._paragraphs if any(start in each for start in starts)]
        return any(
            sentence.text.strip().rstrip(".!") == words.lower().rstrip(".!")
            or _says(sentence.text.strip(), topic, is_ban)
            for paragraph in near[:_MOST_PARAGRAPHS]
            for sentence in sentences_of(paragraph)
            if any(start in sentence.text for start in starts)
        )


def _says(sentence: str, topic: Topic, is_ban: bool) -> bool:
    for told in instructions_in(sentence):
        if (side := told.banned if is_ban else told.wanted) and side.is_like(topic):
            return True
    for clause in re.split(r"[;:] |, (?=use\b|but\b)| [-–—] ", sentence):
        wish, *bans = re.split(_NEGATION, clause, maxsplit=1)
        if re.search(_PROHIBITION, clause) or (
            bans and re.search(r"(?:must|should|are|is) $", wish)
        ):
            wish, bans = "", [clause]
        part = "".join(bans) if is_ban else clause if re.search(_DOUBLE_NEGATION, clause) else wish
        if topic.core[0] == "add":
            practice = practice_in(re.sub(r"\bwithout\b", "with added", part))
            if practice and practice.core == topic.core:
                return True
        elif (topic.terms - _LIGHT_VERBS or topic.terms) <= set(terms_of(part)):
            return True
    return False


def _instruction_files(present: Present) -> Iterator[str]:
    paths = [os.path.join(configured_folder(*folder), name) for *folder, name in _USERS_FILES]
    if root := present.root:
        by_name = {name.lower(): name for name in os.listdir(root)}
        paths += [os.path.join(root, by_name.get(name.lower(), name)) for name in _FILES]
        for name in _FOLDERS:
            paths += sorted(walk(os.path.join(root, name), lambda it: ".md" in it, _DEEPEST))
    for path in islice(paths, _MOST_FILES):
        # A pipe of that name would never answer.
        if not os.path.isfile(path):
            continue
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            yield (text := file.read(_MOST_BYTES))
            names = (os.path.join(os.path.dirname(path), it) for it in re.findall(_IMPORT, text))
            imported = map(os.path.normpath, names)
            paths += [each for each in imported if each not in paths]
