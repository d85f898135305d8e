"""What people typed and should read, without what Codex and its apps put around it."""

import re
from typing import Any

from onward.agents import wrappers
from onward.agents.codex.script import unescaped
from onward.agents.shapes import as_list, as_object
from onward.agents.transcript import as_text

_INJECTED_TAGS = frozenset(
    {
        *("environment_context", "user_instructions", "user_shell_command", "turn_aborted"),
        *("session_context", "subagent_notification", "skill", "user_action", "hook_prompt"),
        *("heartbeat", "codex_internal_context", "goal_context", "recommended_plugins"),
        "in-app-browser-context",
    }
)
_INJECTED_OPENINGS = (
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "Another language model started to solve this problem",
)
_ATTACHED = r"# (?:Context from my IDE|[^\n]{1,80}:[ \t\r]*\n)"
_REQUEST = r"(?m)^## My request(?: for \w+)?:"
_OWN_COMMENTS = r"(?ms)^# (?:Diff|Browser) comments:.*?(?=^# [^\n]{1,80}:\s*$|\Z)"
_REVIEW_REQUEST = (
    r"Review the (?:current code changes \(staged|code changes (against the base branch '[^'\n]+'"
    r"|introduced by commit \w+))[^\n]*rovide prioritized(?:, actionable)? findings\."
)
_ATTRIBUTE = r'([\w-]+)=(?:"((?:[^"\\]|\\.)*+)"|([^\s"}]++))'
# Code comes first, so that a directive which a reply quotes is left alone.
_MARKUP = (
    r"(?ms)^ {0,3}```.*?(?:^ {0,3}```|\Z)|`[^`\n]*+`"
    rf"|(?<!\S)::[a-z][\w-]*+\{{(?P<attributes>(?:[ ,]*+{_ATTRIBUTE})*+) *\}}"
    r"|(?P<tag>^</?proposed_plan>$|^<oai-mem-citation>.*?(?:</oai-mem-citation>|\Z))"
)


def split_prompt(text: str) -> tuple[str, str]:
    """What was attached or injected, and what the person wrote."""
    if text.startswith(_INJECTED_OPENINGS):
        return text, ""
    wrapper, typed = wrappers.unwrap(text, _INJECTED_TAGS)
    if not re.match(_ATTACHED, typed) or not (marks := list(re.finditer(_REQUEST, typed))):
        return wrapper, typed
    attached, request = typed[: marks[-1].start()], typed[marks[-1].end() :]
    own = (each.strip() for each in (request, *re.findall(_OWN_COMMENTS, attached)))
    return f"{wrapper}\n{re.sub(_OWN_COMMENTS, '', attached)}", "\n\n".join(filter(None, own))


def review_subject(prompt: str) -> str | None:
    """What is to be reviewed, if this is the prompt that Codex writes for `/review`."""
    found = re.fullmatch(_REVIEW_REQUEST, prompt.strip())
    return found and f"changes {found[1] or 'not yet committed'}"


def reply(text: str) -> str:
    if text.startswith("{") and (words := review(as_object(text))):
        return words
    if not any(mark in text for mark in ("::", "<proposed_plan>", "<oai-mem-citation>")):
        return text
    return re.sub(_MARKUP, _without_markup, text)


def _without_markup(found: re.Match[str]) -> str:
    if found["attributes"] is None:
        return "" if found["tag"] else found[0]
    given = {
        name: unescaped(quoted) or bare
        for name, quoted, bare in re.findall(_ATTRIBUTE, found["attributes"])
    }
    if (url := given.get("url")) and found.string.count(url) == 1:
        return url
    body = given.get("body") or given.get("summary")
    return _finding(given.get("title"), given.get("file"), given.get("start"), body)


def _finding(title: object, file: object, line: object, body: object) -> str:
    place = f" ({file}:{line})" if file and line else f" ({file})" if file else ""
    return f"{as_text(title)}{place}\n{as_text(body)}".strip() if title or body else ""


def review(output: dict[str, Any]) -> str:
    """A reviewer's verdict and findings. Empty if the object is something else."""
    if not output.keys() >= {"findings", "overall_explanation"}:
        return ""
    parts = [as_text(output["overall_explanation"]).strip()]
    for each in map(as_object, as_list(output["findings"])):
        place = as_object(each.get("code_location"))
        line = as_object(place.get("line_range")).get("start")
        parts.append(
            _finding(each.get("title"), place.get("absolute_file_path"), line, each.get("body"))
        )
    if verdict := as_text(output.get("overall_correctness")):
        parts.append(f"Verdict: {verdict}")
    return "\n\n".join(filter(None, parts))


def questions(arguments: dict[str, Any]) -> str:
    lines = []
    for question in map(as_object, as_list(arguments.get("questions"))):
        lines.append(as_text(question.get("question") or question.get("title")))
        for option in as_list(question.get("options")):
            words = map(as_object(option).get, ("label", "description"))
            lines.append("- " + (": ".join(map(as_text, filter(None, words))) or as_text(option)))
    return "\n".join(filter(None, lines))


def answers(output: str, asked: dict[str, str]) -> str:
    """`asked` has the wording of each question by its id."""
    if "answers" not in (given := as_object(output)):
        return output
    lines = []
    for name, answer in as_object(given["answers"]).items():
        chosen = as_list(as_object(answer).get("answers"))
        if words := "; ".join(as_text(each).removeprefix("user_note: ") for each in chosen):
            lines.append(f"{asked.get(name) or name + ':'} {words}")
    return "\n".join(lines)
