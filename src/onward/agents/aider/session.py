"""What was said and done in one run of Aider."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from onward.agents.aider.markdown import Passage
from onward.agents.metering import uncached
from onward.agents.transcript import Transcript, field

_THINKING = re.compile(r"(?ms)^<(thinking-content-\w{1,64}|think)>.*?(?:</\1>|\Z)")
_SLASH_COMMAND = re.compile(r"(?s)/([a-z-]+)(?:\s+(.*))?")
_PROMPT_COMMANDS = ("ask", "code", "architect", "context", "help")
_OWN_REQUESTS = ("# Fix any errors below", "I ran this command:")
_MODEL = re.compile(r"(?:Main model|Models?): (\S+)")
_FILE_ADDED = re.compile(r"Added (.+) to (?:the chat|read-only files\.)")
_OUTPUT_ADDED = re.compile(r"Added \d+ lines? of output to the chat")
_COMMIT = re.compile(r"Commit ([0-9a-f]{7,40}) ")
_TEST_OPTION = re.compile(r" --test-cmd[ =](.+?)(?= --\w|$)")
_FAILURE = re.compile(r"(?:litellm|openai)\.[\w.]+:|Model \S+ has hit a token limit")
_CARRIES_ON = re.compile(r"(?:Attempt to fix \w+ errors|Add file to the chat)\?.*: [ya]\w*$")
_TOKENS = re.compile(r"\b(\d[\d,]{0,12}(?:\.\d{1,3})?)(k?) (sent|received|cache hit|cache write)")
_COST = re.compile(r"Cost: \$(\d{1,9}\.\d{1,20}) (?:message|request)")
_COMMAND = "last command"


class SessionReader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._notices: list[str] = []
        self._has_begun = False
        self._calls = 0
        self._interrupted = False
        self._test_command: str | None = None
        self._is_testing = False
        self._echo: str | None = None
        """Text that Aider logs again as an input when it hands it to another of its modes."""

    def read(self, passages: list[Passage]) -> None:
        for speaker, text in passages:
            if speaker == "aider":
                self._notice(text)
                continue
            self._keep_notices()
            if speaker == "person":
                self._input(text.strip())
            else:
                self._echo = _THINKING.sub("", text).strip()
                self._transcript.reply(self._echo, final=not self._interrupted)
                self._note_interruption()
                self._echo = self._echo if "\n" in self._echo else None
        self._keep_notices()

    def _keep_notices(self) -> None:
        self._transcript.context("\n".join(self._notices))
        self._notices.clear()

    def _note_interruption(self) -> None:
        if self._interrupted and self._transcript.session.ended == "unfinished":
            self._transcript.end("unfinished", "interrupted")

    def _input(self, text: str) -> None:
        transcript = self._transcript
        echo, self._echo = self._echo, None
        self._has_begun, self._interrupted = True, False
        if self._is_testing:
            # `/test` adds its output to the chat when it fails, and is silent otherwise.
            transcript.result(_COMMAND, "", exit=0)
            self._is_testing = False
        if text == "<blank>" or (echo and text.split() == echo.split()):
            return
        if text.startswith(_OWN_REQUESTS):
            transcript.context(text)
        elif text.startswith("!"):
            self._run(text[1:].strip())
        elif command := _SLASH_COMMAND.fullmatch(text):
            self._slash_command(command[1], command[2] or "")
        else:
            transcript.prompt(text)

    def _slash_command(self, name: str, rest: str) -> None:
        if rest and name in _PROMPT_COMMANDS:
            self._transcript.prompt(rest)
            self._echo = rest
        elif name == "test" and (command := rest or self._test_command):
            self._run(command)
            self._is_testing = True
        elif rest and name in ("run", "git"):
            self._run(rest if name == "run" else f"git {rest}")
        else:
            self._transcript.context(f"/{name} {rest}")

    def _run(self, command: str) -> None:
        """Neither its output nor its status is logged."""
        with self._keeping_the_ending():
            self._transcript.command(_COMMAND, command)

    def _notice(self, text: str) -> None:
        transcript = self._transcript
        if _FAILURE.match(text):
            transcript.fail(text)
        elif text.startswith("^C"):
            self._interrupted = True
            self._note_interruption()
        elif model := _MODEL.match(text):
            transcript.session.model = field(model[1])
        elif text.startswith("Applied edit to "):
            self._edit(text.removeprefix("Applied edit to "))
        elif added := _FILE_ADDED.fullmatch(text):
            self._read(added[1])
        elif not self._has_begun:
            self._greeting(text)
        elif text.startswith("Tokens: "):
            self._usage(text)
        elif text.startswith("Running "):
            self._run(text.removeprefix("Running "))
        elif text and not text.startswith("Repo-map: "):
            self._notices.append(text)
            self._outcome(text)

    def _usage(self, report: str) -> None:
        """Aider rounds its counts from a thousand up."""
        counts = {
            name: round(float(number.replace(",", "")) * (1000 if thousands else 1))
            for number, thousands, name in _TOKENS.findall(report)
        }
        read, written, cost = (
            counts.get("cache hit"),
            counts.get("cache write"),
            _COST.search(report),
        )
        self._calls += 1
        self._transcript.usage(
            (self._transcript.session.native_id, self._calls),
            input=uncached(counts.get("sent"), read, written),
            output=counts.get("received"),
            cache_read=read,
            cache_write=written,
            cost=cost and float(cost[1]),
        )

    def _edit(self, path: str) -> None:
        with self._keeping_the_ending():
            self._transcript.edit(path, "edit", path, [path])

    def _read(self, path: str) -> None:
        """Files that are added to a chat do not make it a conversation."""
        with self._keeping_the_ending():
            self._transcript.read(path, "add", path, [path])
        self._transcript.session.spoken -= 1

    def _greeting(self, text: str) -> None:
        """None of it is kept: the launch command may hold keys, and the rest says nothing."""
        if option := _TEST_OPTION.search(text):
            self._test_command = option[1]
        elif text.startswith("Git working dir: ") and not self._transcript.session.cwd:
            self._transcript.working_in(text.partition(": ")[2])

    def _outcome(self, text: str) -> None:
        transcript = self._transcript
        if commit := _COMMIT.match(text):
            transcript.session.end_commit = commit[1]
        elif self._is_testing and _OUTPUT_ADDED.match(text):
            self._test_failed()
        elif text.startswith("Attempt to fix test errors?") and self._test_command:
            self._run(self._test_command)
            self._test_failed()
        if _CARRIES_ON.match(text):
            transcript.end("unfinished")

    def _test_failed(self) -> None:
        """Aider logs that the status was not 0, but not what it was."""
        self._transcript.result(_COMMAND, "", exit=1)
        self._is_testing = False

    @contextmanager
    def _keeping_the_ending(self) -> Iterator[None]:
        """Aider acts after the model's reply, so that acting leaves no turn open."""
        standing = self._transcript.standing()
        yield
        self._transcript.end(*standing)
