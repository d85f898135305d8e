"""One text that an endpoint refuses must not turn search by meaning off."""

import pytest

from onward import OnwardError

from support.command import run
from support.logs import ClaudeLog

FILLER = "and then some other matter came up " * 14


def refuse(endpoint, status, is_refused):
    error = (status, {"error": "input is too large to process"})
    endpoint.script = lambda body: error if any(map(is_refused, body["input"])) else None


@pytest.mark.parametrize("status", [400, 422, 500])
def test_a_text_that_is_too_long_is_embedded_in_halves(endpoint, onward, repo, status):
    refuse(endpoint, status, lambda text: len(text) > 200)
    ClaudeLog(repo).turn(f"{FILLER} the invoice is charged twice", "I will look into that now")
    memory = onward.remember(f"{FILLER} the signin rejects every password")
    done = onward.embed()
    assert (done.remaining, done.skipped) == (0, [])
    assert [hit.kind for hit in onward.search("billing money").items] == ["history"]
    assert [hit.ref for hit in onward.search("login credentials").items] == [memory.ref]
    assert onward.search(f"{FILLER} login").mode == "hybrid"


def test_a_text_that_is_never_taken_is_named_once_and_found_by_its_words(endpoint, onward, repo):
    refuse(endpoint, 400, lambda text: "gremlin" in text)
    ClaudeLog(repo).turn("Each invoice is charged twice", "A gremlin did all of that")
    memory = onward.remember("The gremlin lives in the cellar")
    said = run("embed").stdout
    (reply,) = [hit for hit in onward.search("gremlin", keyword=True).items if hit.session]
    assert said.endswith(f"by its words alone: {memory.ref}, {reply.ref}\n")

    endpoint.requests.clear()
    assert onward.embed().skipped == []
    results = onward.search("billing cellar")
    assert (results.mode, results.notice) == ("hybrid", None)
    assert sorted(hit.kind for hit in results.items) == ["history", "memory"]
    assert not [text for text in endpoint.texts if "gremlin" in text]
    assert len(onward.search("the gremlin").items) == 2


def test_an_endpoint_that_breaks_midway_has_nothing_skipped(endpoint, onward, repo):
    ClaudeLog(repo).turn("Each invoice is charged twice", "I will look into that now")
    refuse(endpoint, 500, lambda _: len(endpoint.requests) > 2)
    with pytest.raises(OnwardError, match="answered 500"):
        onward.embed()
    endpoint.script = lambda _: None
    assert onward.embed().embedded == 2
    assert onward.search("billing money").items
