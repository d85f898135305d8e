import threading
from contextlib import closing

import apsw
import pytest

from onward import Onward, OnwardError

from support.command import ask, failure, run
from support.embedding import configure
from support.logs import ClaudeLog
from support.looking import eventually, found
from support.server import server

LOGIN = "The signin page rejects every password"
BILLING = "Each invoice is charged twice"


@pytest.fixture
def logs(endpoint, repo):
    first, second = ClaudeLog(repo), ClaudeLog(repo)
    first.turn(LOGIN, "I will look into that now")
    second.turn(BILLING, "I will look at this one too")
    return first, second


def stored(home, sql):
    with closing(apsw.Connection(str(home / ".onward/vectors.db"))) as db:
        return db.execute(sql).fetchall()


@pytest.mark.parametrize("provider", ["ollama", "openai"])
@pytest.mark.parametrize("fusion", ["weighted", "rrf"])
def test_history_memory_and_docs_are_found_in_other_words(logs, endpoint, onward, provider, fusion):
    endpoint.use(provider)
    onward.remember("Credentials live in the vault")
    onward.remember("Money is integer cents")
    onward.docs.new()
    onward.docs.write("plan.md", "Rework the login")
    onward.embed()
    results = onward.search("authentication trouble", fusion=fusion)
    assert (results.mode, results.notice) == ("hybrid", None)
    assert [(hit.kind, hit.snippet) for hit in results.items] == [
        ("memory", "Credentials live in the vault"),
        ("doc", "Rework the login"),
        ("history", LOGIN),
    ]


def test_an_unrelated_query_finds_nothing_unless_the_threshold_is_lowered(logs, onward):
    onward.embed()
    assert found(onward, "sluggish latency") == []
    assert LOGIN in found(onward, "sluggish latency", threshold=-1)


def test_keyword_phrase_and_name_searches_never_call_the_model(logs, endpoint, onward):
    onward.embed()
    endpoint.requests.clear()
    assert found(onward, "authentication", keyword=True) == []
    assert found(onward, '"authentication" login') == found(onward, "login_v2") == []
    assert endpoint.requests == []


def test_what_has_no_vector_yet_is_found_by_its_words_and_the_search_says_so(logs, repo, onward):
    onward.embed()
    ClaudeLog(repo).turn("The login button is the wrong colour", "Changed it to blue")
    results = onward.search("login button")
    assert results.items[0].snippet == "The login button is the wrong colour"
    assert "1 session" in results.notice


def test_tool_output_comes_before_what_is_meant_only_if_it_holds_most_of_the_query(
    logs, repo, onward
):
    log = ClaudeLog(repo)
    log.turn("Tidy the build folder please", "I will tidy it now")
    log.run("make", "trouble with the linker cache")
    onward.embed()
    assert found(onward, "authentication credentials trouble")[0] == LOGIN
    assert "linker" in found(onward, "authentication trouble linker cache")[0]


def test_a_memory_saved_a_moment_ago_needs_no_embed(endpoint, onward):
    ref = onward.remember("Money is integer cents").ref
    assert found(onward, "billing") == ["Money is integer cents"]
    onward.update(ref, content="Performance matters most")
    assert found(onward, "billing") == []


def test_embed_takes_memories_then_the_newest_and_carries_on_where_it_stopped(
    endpoint, repo, onward
):
    for day in (1, 3, 2):
        log = ClaudeLog(repo)
        log.user(f"The request of day {day}", timestamp=f"2026-03-0{day}T10:00:00Z")
    onward.remember("Money is integer cents")
    assert onward.embed(limit=2).remaining > 0
    assert onward.embed().remaining == 0
    assert [text for text in endpoint.texts if "day" in text or "Money" in text] == [
        "Money is integer cents",
        *(f"The request of day {day}" for day in (3, 2, 1)),
    ]
    assert onward.embed().embedded == 0


def test_a_session_that_grew_costs_only_its_new_messages(logs, onward):
    onward.embed()
    logs[0].user("And it is sluggish as well")
    assert onward.embed().embedded == 1
    assert found(onward, "latency") == ["And it is sluggish as well"]


def test_what_a_rewritten_log_held_is_still_found_by_its_meaning(logs, repo, onward):
    onward.embed()
    logs[0].path.unlink()
    ClaudeLog(repo, id=logs[0].id).user("Rename the changelog heading")
    assert found(onward, "authentication") == ["The signin page rejects every password"]


@pytest.mark.parametrize("change", ["name", "length"])
def test_two_models_never_mix(logs, endpoint, user_home, change):
    run("embed")
    if change == "name":
        endpoint.use(model="another")
    else:
        endpoint.length = 64
    before = ask("search", "authentication")
    assert before["items"] == [] and "2 sessions" in before["notice"]
    assert ask("embed")["embedded"] == 4
    assert ask("search", "authentication")["items"][0]["snippet"] == LOGIN
    assert len(stored(user_home, "SELECT DISTINCT model FROM sessions")) == 1


def test_forgetting_erases_the_vectors(logs, onward, user_home):
    memory = onward.remember("Money is integer cents")
    onward.embed()
    kept = [each for (each,) in stored(user_home, "SELECT vector FROM texts")]
    onward.forget(memory.ref)
    onward.forget(logs[0].ref)
    assert stored(user_home, "SELECT count(*) FROM sessions") == [(1,)]
    files = (user_home / ".onward").glob("vectors.db*")
    assert not any(kept[0] in file.read_bytes() for file in files)


def test_with_no_model_search_uses_keywords_says_so_and_fetches_nothing(repo, user_home):
    ClaudeLog(repo).user(LOGIN)
    done = run("search", "signin", "page")
    assert LOGIN in done.stdout and "keywords only" in done.stderr
    assert ask("search", "signin")["mode"] == "keyword"
    assert run("search", "--keyword", "signin").stderr == ""
    assert not (user_home / ".onward/models").exists()
    configure(provider="None")
    assert run("search", "signin").stderr == ""


@pytest.mark.parametrize(
    "reply",
    [
        (404, {"error": "model not found, try pulling it first"}),
        (503, {"error": {"message": "overloaded"}}),
        (302, {}),
        (200, {"embeddings": []}),
        (200, {"embeddings": [[]]}),
        (200, "no"),
    ],
)
def test_a_failing_endpoint_stops_embed_but_not_search(logs, endpoint, onward, reply):
    endpoint.script = lambda _: reply
    results = onward.search("signin")
    assert [hit.snippet for hit in results.items] == [LOGIN]
    assert results.mode == "keyword" and endpoint.url in results.notice
    with pytest.raises(OnwardError) as raised:
        onward.embed()
    assert raised.value.code == "endpoint_error"
    assert {path for path, _, _ in endpoint.requests} == {"/api/embed"}


def test_an_endpoint_that_is_down_leaves_keywords(logs, endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    assert "cannot be reached" in ask("search", "signin")["notice"]


def test_embed_waits_out_a_rate_limit_and_sends_batches_with_the_key(
    endpoint, repo, onward, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "k-1")
    endpoint.use("openai", url=f"{endpoint.url}/v1/", api_key_env="MY_KEY")
    log = ClaudeLog(repo)
    for number in range(70):
        log.user(f"Request number {number}")
    endpoint.script = lambda _: (429, {}) if len(endpoint.requests) == 3 else None
    assert onward.embed().embedded == 70
    assert [len(body["input"]) for _, _, body in endpoint.requests[2:]] == [32, 32, 32, 6]
    sent = {(path, headers["Authorization"]) for path, headers, _ in endpoint.requests}
    assert sent == {("/v1/embeddings", "Bearer k-1")}


def test_a_url_off_this_machine_must_be_allowed_and_doctor_says_what_it_means(repo):
    remote = {"provider": "openai", "model": "m", "url": "https://embeddings.invalid/v1"}
    configure(**remote)
    assert "allow_remote" in failure("embed")["message"]
    assert "allow_remote" in ask("search", "anything")["notice"]
    configure(**remote, allow_remote=True)
    assert "Text leaves the machine" in run("doctor").stdout


def test_a_folder_that_holds_no_working_model_is_named(repo, user_home):
    (folder := user_home / "model").mkdir()
    configure(model=str(folder))
    assert "needs a tokenizer.json" in failure("embed")["message"]
    for name in ("tokenizer.json", "model.onnx"):
        (folder / name).write_text("{}")
    assert "cannot be run" in ask("search", "anything")["notice"]


def test_hooks_never_call_the_model(logs, endpoint, repo):
    for event in ("SessionStart", "Stop"):
        payload = f'{{"hook_event_name": "{event}", "session_id": "s"}}'
        run("hook", "claude", "--wait", input=payload)
    assert ask("snapshot", "list")["items"]
    assert endpoint.requests == []


def test_background_work_embeds_once_and_then_leaves_the_model_alone(logs, endpoint):
    with Onward() as onward:
        onward.catch_up(threading.Event())
        assert LOGIN in endpoint.texts
        endpoint.requests.clear()
        onward.catch_up(threading.Event())
    assert endpoint.requests == []


def test_the_mcp_server_works_off_the_backlog(logs):
    with server() as connection:
        assert eventually(lambda: LOGIN in connection.call("search", query="authentication"))


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_proxy_is_used_only_for_another_machine(logs, endpoint, onward, monkeypatch, is_remote):
    monkeypatch.setenv("http_proxy", endpoint.url)
    monkeypatch.setenv("no_proxy", "")
    host = "http://embeddings.invalid" if is_remote else ""
    endpoint.use("ollama", url=host or endpoint.url, allow_remote=True)
    endpoint.script = lambda _: (404, {})
    with pytest.raises(OnwardError, match="answered 404"):
        onward.embed()
    assert {path for path, _, _ in endpoint.requests} == {f"{host}/api/embed"}


# So long that each of its pieces is more than an endpoint is given at once.
LONG_PASTE = "- " * 60_000 + LOGIN


def test_the_end_of_a_passage_too_long_for_the_model_is_found(endpoint, repo, onward):
    ClaudeLog(repo).turn(LONG_PASTE, "I will look into that now")
    onward.embed(batch=5)
    assert [hit.role for hit in onward.search("authentication trouble").items] == ["user"]
    assert max(map(len, endpoint.texts)) <= 2_000
    assert max(len(body["input"]) for _, _, body in endpoint.requests) == 5


def test_vectors_of_only_a_start_are_replaced_and_the_others_kept(
    logs, endpoint, repo, onward, monkeypatch
):
    log = ClaudeLog(repo)
    log.turn(LONG_PASTE, "I will look into that now")
    onward.remember("x" * 150 + " money")
    with monkeypatch.context() as before:
        before.setattr("onward.search.passages.VERSION", 1)
        before.setattr("onward.search.semantic.endpoint.Endpoint.reads_whole", lambda *_: True)
        onward.embed()
    assert LOGIN in found(onward, "authentication trouble")
    monkeypatch.setattr("onward.search.semantic.endpoint._LONGEST_TEXT", 150)
    endpoint.requests.clear()
    onward.embed()
    assert any(text.endswith(f"- {LOGIN}") for text in endpoint.texts)
    assert any(text.endswith("x money") for text in endpoint.texts)
    assert BILLING not in endpoint.texts
    log.turn(BILLING, "I will look into that now")
    assert onward.embed().embedded == 1
