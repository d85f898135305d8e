"""Each agent's tokens are counted once, in the same four kinds."""

import json
from pathlib import Path

import pytest

from onward.agents.registry import agent_named

from support.logs import CodexLog, Log

PARENT, FORK = "019d7d08-46c9-7000-8000-000000000001", "019d7e2f-0041-7000-8000-000000000002"
OLD_TURN, NEW_TURN = "019d7d08-f1d2-7000-8000-000000000003", "019d7e2f-006a-7000-8000-000000000004"


def used(agent, *paths, step=None):
    """Input, output, cache reads, cache writes and cost by model, with each key counted once."""
    calls = {}
    for path in paths:
        data, bookmark = path.read_bytes(), None
        for end in [*(range(step, len(data), step) if step else ()), len(data)]:
            path.write_bytes(data[:end])
            for batch in agent_named(agent).read(str(path), bookmark):
                bookmark = batch.bookmark
                calls |= {it.key: it for update in batch.updates for it in update.usage}
    totals = {}
    for it in calls.values():
        figures = it.input, it.output, it.cache_read, it.cache_write, it.cost or 0
        before = totals.get(it.model, [0] * 5)
        totals[it.model] = [a + b for a, b in zip(before, figures, strict=True)]
    return totals


def lines(path, *records):
    log = Log(path, "/app", None)
    for record in records:
        log.write({"timestamp": log.tick()} | record)
    return path


def codex_usage(calls=1):
    return {
        "input_tokens": 100 * calls,
        "cached_input_tokens": 60 * calls,
        "output_tokens": 10 * calls,
        "reasoning_output_tokens": 4 * calls,
    }


def counted(log, calls):
    info = {"total_token_usage": codex_usage(calls), "last_token_usage": codex_usage()}
    return log.event("token_count", info=info)


def codex_turn(log, turn=None, model="gpt"):
    return log.record("turn_context", turn_id=turn, model=model).turn("Go", "Done")


@pytest.mark.parametrize("step", [None, 97])
def test_codex_repeats_its_total_changes_model_and_starts_counting_again(repo, step):
    log = codex_turn(CodexLog(repo), "one").event("token_count", info=None)
    counted(counted(counted(log, 1), 1), 2)
    counted(counted(codex_turn(log, "two", "mini"), 2), 3)
    counted(codex_turn(log, "three", "mini"), 1)

    assert used("codex", log.path, step=step) == {
        "gpt": [80, 20, 120, 0, 0],
        "mini": [80, 20, 120, 0, 0],
    }


@pytest.mark.parametrize("step", [None, 97])
def test_codex_logs_a_call_as_a_record_and_in_its_total(repo, step):
    log = counted(codex_turn(CodexLog(repo), "before an upgrade"), 1)
    codex_turn(log, "after it")
    counted(log.record("token_usage_record", response_id="a", usage=codex_usage()), 2)
    log.record("token_usage_record", response_id="b", usage=codex_usage(), model="mini")

    assert used("codex", log.path, step=step) == {
        "gpt": [80, 20, 120, 0, 0],
        "mini": [40, 10, 60, 0, 0],
    }


def test_a_codex_fork_does_not_count_the_turns_that_it_copied(repo):
    fork = CodexLog(repo, id=FORK, forked_from_id=PARENT).record("session_meta", id=PARENT)
    counted(codex_turn(fork, OLD_TURN), 1)
    counted(counted(codex_turn(fork, NEW_TURN), 1), 2)

    assert used("codex", fork.path, step=97) == {"gpt": [40, 10, 60, 0, 0]}


def test_a_codex_copy_without_ids_for_its_turns_counts_once_with_its_parent(repo):
    parent = counted(codex_turn(CodexLog(repo)), 1)
    fork = CodexLog(repo, forked_from_id=parent.id).record("session_meta", id=parent.id)
    counted(codex_turn(counted(codex_turn(fork), 1)), 2)

    assert used("codex", parent.path, fork.path) == {"gpt": [80, 20, 120, 0, 0]}


def test_a_codex_fork_that_copies_nothing_counts_on_from_its_parents_total(repo):
    fork = CodexLog(repo, forked_from_id=PARENT, history_base={"thread_id": PARENT})
    fork.record("turn_context", model="gpt").user("Go")
    counted(counted(fork, 7).assistant("Done"), 8)

    assert used("codex", fork.path) == {"gpt": [40, 10, 60, 0, 0]}


def test_gemini_logs_a_message_again_and_its_thoughts_apart(tmp_path):
    tokens = {"input": 100, "output": 10, "cached": 60, "thoughts": 5, "tool": 2}
    reply = {"id": "2", "type": "gemini", "content": "Done", "model": "pro"}
    path = lines(
        tmp_path / "session-1.jsonl",
        {"sessionId": "s"},
        {"id": "1", "type": "user", "content": "Go"},
        reply,
        reply | {"tokens": tokens},
        {"$set": {"messages": [reply | {"tokens": tokens}]}},
    )

    assert used("gemini", path, step=97) == {"pro": [42, 15, 60, 0, 0]}


def test_copilot_totals_run_on_across_resumes_or_start_again(tmp_path):
    def closed(calls):
        each = {
            "inputTokens": 100,
            "outputTokens": 10,
            "cacheReadTokens": 60,
            "cacheWriteTokens": 5,
        }
        metrics = {"usage": {k: v * calls for k, v in each.items()}, "requests": {"cost": 1}}
        return {"type": "session.shutdown", "data": {"modelMetrics": {"gpt": metrics}}}

    prompt = {"type": "user.message", "data": {"content": "Go"}}
    path = lines(tmp_path / "s.jsonl", prompt, closed(1), closed(3), closed(3), closed(1))

    assert used("copilot", path, step=97) == {"gpt": [140, 40, 240, 20, 0]}


def test_pi_counts_compactions_but_not_what_a_fork_copied(tmp_path):
    usage = {"input": 1, "output": 2, "cacheRead": 3, "cacheWrite": 4, "cost": {"total": 0.25}}
    message = {"role": "assistant", "content": "Done", "model": "m", "usage": usage}
    path = lines(
        tmp_path / "1_s.jsonl",
        {"type": "session", "id": "s", "parentSession": "/1_p.jsonl"},
        {"type": "message", "id": "a", "message": message, "timestamp": "2020-01-01T00:00:00Z"},
        {"type": "message", "id": "b", "message": message},
        {"type": "compaction", "id": "c", "summary": "So far", "usage": usage},
    )

    assert used("pi", path) == {"m": [2, 4, 6, 8, 0.5]}


@pytest.mark.parametrize(("total", "output"), [(None, 10), (160, 10), (164, 14)])
def test_opencode_counts_a_message_or_its_steps_and_its_reasoning_once(tmp_path, total, output):
    tokens = {"input": 100, "output": 10, "reasoning": 4, "cache": {"read": 30, "write": 20}}
    spent = {"tokens": tokens | {"total": total}, "cost": 0.25}
    info = {"role": "assistant", "modelID": "m", "time": {"created": 1767225600000}} | spent
    parts = [{"type": "text", "text": "Done"}, *[{"type": "step-finish"} | spent] * 2]
    paths = [tmp_path / "parent.json", tmp_path / "fork.json"]
    for path in paths:
        messages = [{"info": info | {"id": path.stem}, "parts": parts}]
        path.write_text(json.dumps({"info": {"id": path.stem}, "messages": messages}))

    assert used("opencode", *paths) == {"m": [200, 2 * output, 60, 40, 0.5]}


def test_a_cline_task_is_counted_from_its_panel_or_else_from_its_history(tmp_path):
    (task := tmp_path / "tasks/1767225600000").mkdir(parents=True)
    metrics = {"tokens": {"prompt": 1, "completion": 2, "cached": 7}, "cost": 0.25}
    reply = {"role": "assistant", "content": "Done", "modelInfo": {"modelId": "m"}}
    (path := task / "api_conversation_history.json").write_text(
        json.dumps([{"role": "user", "content": "<task>Go</task>"}, reply | {"metrics": metrics}])
    )
    assert used("cline", path) == {"m": [1, 2, 7, 0, 0.25]}

    spent = {"tokensIn": 1, "tokensOut": 2, "cacheReads": 3, "cacheWrites": 4, "cost": 0.25}
    shown = {"ts": 1767225601000, "say": "api_req_started", "text": json.dumps(spent)}
    (task / "ui_messages.json").write_text(json.dumps([shown]))
    assert used("cline", path) == {"m": [1, 2, 3, 4, 0.25]}


def test_a_cline_sessions_input_includes_what_was_cached(tmp_path):
    metrics = {"inputTokens": 10, "outputTokens": 2, "cacheReadTokens": 3, "cacheWriteTokens": 4}
    reply = {"role": "assistant", "content": "Done", "modelInfo": {"id": "m"}, "metrics": metrics}
    (path := tmp_path / "s.messages.json").write_text(json.dumps({"messages": [reply]}))

    assert used("cline", path) == {"m": [3, 2, 3, 4, 0]}


def test_aiders_reports_give_each_calls_tokens_and_cost(repo):
    (path := Path(repo) / ".aider.chat.history.md").write_text(
        "# aider chat started at 2026-01-01 10:00:00\n\n> Model: m with diff edit format  \n\n"
        "#### Go  \n\nDone\n\n> Tokens: 770 sent, 95 received.  \n\n"
        "#### Again  \n\nDone\n\n"
        "> Tokens: 12k sent, 2.5k cache write, 9.0k cache hit, 5 received.\n"
        "Cost: $0.25 message, $0.75 session.  \n"
    )

    assert used("aider", path) == {"m": [1270, 100, 9000, 2500, 0.25]}
