"""The person's words in what Cursor sends to the model."""

import re
from contextlib import suppress

from onward.agents import wrappers
from onward.agents.transcript import Transcript
from onward.base import times
from onward.base.days import MONTHS

_QUERY, _END_OF_QUERY = "<user_query>", "</user_query>"
_INJECTED_TAGS = frozenset(
    {
        *("timestamp", "user_info", "rules", "attached_files", "additional_data", "git_status"),
        *("system_reminder", "system_notification", "open_and_recently_viewed_files"),
        *("project_layout", "cursor_commands", "agent_transcripts", "agent_skills", "image_files"),
        *("manually_attached_skills", "external_links", "code_selection", "terminal_selection"),
        *("uploaded_documents", "hooks_context", "mcp_instructions", "mcp_file_system"),
    }
)
_SUMMARY_OPENING = "[Previous conversation summary]"
# What Cursor asks in the person's name when a background task ends.
_OWN_QUERIES = (
    "Briefly inform the user about the task result",
    "The beginning of the above subagent result is already visible to the user",
)
_TIMESTAMP = re.compile(r"<timestamp>([^<]{0,100})</timestamp>")
_MOMENT = re.compile(
    r"([A-Z][a-z]{2})\w{0,6} (\d\d?), (\d{4}),? (?:at )?(\d\d?):(\d\d)(?::(\d\d))?\s?([AP]M)"
    r" \(UTC(?:([+-])(\d\d?)(?::?(\d\d))?)?\)"
)


def record_prompt(transcript: Transcript, text: str) -> None:
    if text.lstrip().startswith(_SUMMARY_OPENING):
        transcript.context(text, "summary")
        return
    injected, typed = _split(text)
    if stamp := _TIMESTAMP.search(injected):
        transcript.at = _moment(stamp[1]) or transcript.at
    transcript.context(_TIMESTAMP.sub("", injected))
    (transcript.context if typed.lstrip().startswith(_OWN_QUERIES) else transcript.prompt)(typed)


def _split(text: str) -> tuple[str, str]:
    injected, rest = wrappers.unwrap(text, _INJECTED_TAGS)
    before, opened, query = rest.partition(_QUERY)
    typed, closed, after = query.rpartition(_END_OF_QUERY)
    # A person may write the tag too, but Cursor puts it after its other tags or on a new line.
    if opened and closed and before[-1:] in ("", "\n", ">"):
        return "\n".join(filter(None, (injected, before, after))), typed
    return injected, rest


def _moment(text: str) -> int | None:
    if found := _MOMENT.search(text):
        name, day, year, hour, minute, second, half, sign, ahead, ahead_minutes = found.groups("0")
        with suppress(ValueError):
            month = [each[:3] for each in MONTHS].index(name.lower()) + 1
            clock = f"{int(hour) % 12 + 12 * (half == 'PM'):02}:{minute}:{second:0>2}"
            zone = f"{'-' if sign == '-' else '+'}{ahead:0>2}:{ahead_minutes:0>2}"
            return times.from_log(f"{year}-{month:02}-{day:0>2}T{clock}{zone}")
    return None
