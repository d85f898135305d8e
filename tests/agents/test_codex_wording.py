"""Which of a Codex log's words are the person's, and how its replies read."""

import json

import pytest

from support.logs import CodexLog
from support.looking import found, handoff, said

CANNED = (
    "Review the code changes against the base branch 'main'. The merge base commit for this"
    " comparison is abc. Provide prioritized, actionable findings."
)
PLACE = {"absolute_file_path": "a.py", "line_range": {"start": 5, "end": 6}}
REVIEW = {
    "findings": [{"title": "[P1] Leak", "body": "Close it.", "code_location": PLACE}],
    "overall_correctness": "patch is incorrect",
    "overall_explanation": "One leak.",
}
FINDINGS = "One leak.\n\n[P1] Leak (a.py:5)\nClose it.\n\nVerdict: patch is incorrect"


@pytest.fixture(params=[True, False], ids=["paginated", "events"])
def log(request, repo):
    return CodexLog(repo, paginated=request.param)


def test_a_goal_is_one_prompt_however_often_it_is_repeated(onward, log):
    for turn, objective in enumerate(["Port it", "Port it", "Port it", "Ship it"]):
        log.event("thread_goal_updated", goal={"objective": objective, "updatedAt": turn})
        wrapped = f'<codex_internal_context source="goal">{objective}</codex_internal_context>'
        log.event("task_started").message("user", wrapped).assistant(f"Step {turn}")
        onward.ingest()
    assert handoff(onward, log).prompts == ["Port it", "Ship it"]


def test_a_goal_that_the_model_set_is_no_prompt(onward, log):
    log.user("Port all of it").call("create_goal", {"objective": "Port"})
    log.event("thread_goal_updated", goal={"objective": "Port"})
    assert handoff(onward, log).prompts == ["Port all of it"]


@pytest.mark.parametrize(
    ("attached", "kept"),
    [
        ("# Review findings:\n\n## Finding 1\nwalrus\n\n## My request for Codex:", ""),
        ("\n# Files mentioned by the user:\n\n## a.png: /walrus.png\n\n## My request:", ""),
        ("# In app browser:\n- walrus\n\n# Selected text:\nx\n## My request for Codex:", ""),
        (
            "# Diff comments:\nToo slow\n\n# In app browser:\nwalrus\n## My request:",
            "\n\n# Diff comments:\nToo slow",
        ),
    ],
)
def test_a_prompt_starts_with_the_request_not_with_what_was_attached(onward, log, attached, kept):
    log.turn(f"{attached}\nFix it\n", "Fixed")
    assert handoff(onward, log).prompts == [f"Fix it{kept}"]
    assert onward.session(log.ref).title.startswith("Fix it")
    assert found(onward, "walrus") == []


def test_a_heartbeat_is_no_prompt(onward, log):
    log.turn("Watch CI", "Watching")
    log.turn("<heartbeat>\n<instructions>Look again</instructions>\n</heartbeat>", "Green")
    assert handoff(onward, log).prompts == ["Watch CI"]


@pytest.mark.parametrize(
    ("logged", "read"),
    [
        ('Done.\n\n::git-stage{cwd="/a"}\n::git-push{cwd="/a" branch="b"}', "Done."),
        ('::git-create-pr{url="https://example.com/1" isDraft=false}', "https://example.com/1"),
        (
            '::code-comment{title="Leak" body="In \\"f{}\\"" file="a" start=5}',
            'Leak (a:5)\nIn "f{}"',
        ),
        ("Done.\n<oai-mem-citation>\nMEMORY.md:1\n</oai-mem-citation>", "Done."),
        (json.dumps(REVIEW), FINDINGS),
        ('```\n::git-stage{cwd="/a"}\n```', None),
        ('Use ::before{content:""} and std::vector{}', None),
        ('{"findings": 3}', None),
    ],
)
def test_a_reply_is_its_words_without_the_markup(onward, log, logged, read):
    log.turn("Go", logged)
    assert said(onward, log.ref) == [("user", "Go"), ("assistant", read or logged)]


@pytest.mark.parametrize("has_events", [True, False])
def test_a_review_is_the_typed_command_and_its_findings_once(onward, log, has_events):
    if has_events:
        log.event("entered_review_mode", target={"type": "baseBranch"}, user_facing_hint="main")
    log.user(CANNED).assistant(json.dumps(REVIEW))
    if has_events:
        log.event("exited_review_mode", review_output=REVIEW).assistant("One leak.\n\nComments:")
    assert said(onward, log.ref) == [("user", "/review"), ("assistant", FINDINGS)]


def test_a_form_and_its_answers_read_as_words(onward, log):
    question = {"id": "db", "question": "Which store?", "options": [{"label": "SQLite"}]}
    answer = json.dumps({"answers": {"db": {"answers": ["SQLite", "user_note: one file"]}}})
    log.user("Go").call("request_user_input", {"questions": [question]}, answer)
    assert [text for _, text in said(onward, log.ref, tools=True)][-2:] == [
        "Which store?\n- SQLite",
        "Which store? SQLite; one file",
    ]


def test_typing_exit_leaves_a_finished_session_finished(onward, log):
    log.turn("Go", "Done").user("exit").event("turn_aborted")
    assert onward.session(log.ref).ended == "completed"
    assert onward.session(log.user("More").event("turn_aborted").ref).ended == "unfinished"


def continued(log, name, offset, base=None):
    path = log.path.parents[1] / f"02/rollout-2026-03-02T10-00-0{name}-{log.id}_{name}.jsonl"
    history = {"thread_id": base or log.id, "end_byte_offset": offset}
    options = {"start": log.clock, "paginated": log.paginated, "history_base": history}
    return CodexLog(log.cwd, id=log.id, path=path, **options)


@pytest.mark.parametrize("was_read", [True, False])
def test_a_thread_that_goes_on_in_new_rollouts_is_one_session(onward, log, was_read):
    log.turn("A heron", "One").turn("A stork", "Two")
    if was_read:
        onward.ingest()
    second = continued(log, "1", log.path.stat().st_size).turn("A crane", "Three")
    if was_read:
        onward.ingest()
    third = continued(log, "2", second.path.stat().st_size, "1").turn("An ibis", "Four")
    onward.ingest()
    third.turn("An egret", "Five")

    assert [each.ref for each in onward.sessions().items] == [log.ref]
    replies = [text for role, text in said(onward, log.ref) if role == "assistant"]
    assert replies == ["One", "Two", "Three", "Four", "Five"]
    assert [len(found(onward, word)) for word in ("heron", "crane", "egret")] == [1, 1, 1]


def test_a_new_reader_keeps_the_turns_of_a_rollout_that_is_gone(onward, log, monkeypatch):
    log.turn("A heron", "One")
    second = continued(log, "1", log.path.stat().st_size).turn("A crane", "Two")
    continued(log, "2", second.path.stat().st_size, "1").turn("An ibis", "Three")
    onward.ingest()
    second.path.unlink()
    monkeypatch.setattr("onward.agents.codex.Codex.version", 1000)
    onward.ingest()
    assert handoff(onward, log).prompts == ["A heron", "A crane", "An ibis"]


def test_turns_beyond_where_a_thread_goes_on_from_were_taken_back(onward, log):
    offset = log.turn("Tidy up", "Shall I?").path.stat().st_size
    continued(log.turn("Drop the table", "Dropped"), "1", offset).turn("Keep it", "Kept")
    assert handoff(onward, log).prompts == ["Tidy up", "Keep it"]


def test_a_thread_whose_first_rollout_is_gone_keeps_both_parts(onward, log):
    log.turn("A heron", "One").turn("A stork", "Two")
    onward.ingest()
    continued(log, "1", log.path.stat().st_size).turn("A crane", "Three")
    log.path.unlink()
    own = onward.context().handoff
    assert (own.earlier_prompts, own.last_reply) == (["A heron", "A stork"], "Three")


def test_a_long_first_rollout_does_not_displace_the_one_that_goes_on(onward, log, monkeypatch):
    monkeypatch.setattr("onward.agents.jsonl.BATCH_BYTES", 300)
    log.turn("A heron", "One").turn("A stork", "Two")
    second = continued(log, "1", log.path.stat().st_size).turn("A crane", "Three")
    onward.ingest()
    log.event("token_count")
    onward.ingest()
    second.turn("An ibis", "Four")
    assert handoff(onward, log).prompts == ["A heron", "A stork", "A crane", "An ibis"]
    assert [each.ref for each in onward.sessions().items] == [log.ref]
