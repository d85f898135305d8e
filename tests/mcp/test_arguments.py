"""Arguments as models and hosts really send them."""

from support.server import server

BLANKS = {"string": "", "array": [], "integer": 0, "boolean": False}


def test_a_blank_changes_nothing_and_clearing_is_asked_for(onward):
    ref = onward.remember("Use cents", title="Money", tags=["ledger"], files=["README.md"]).ref
    with server() as connection:
        connection.call("update_memory", ref=ref, importance=5, title=" ", tags=[""], files="[]")
        kept = onward.memory(ref)
        assert (kept.title, kept.tags, len(kept.files), kept.importance) == (
            "Money",
            ["ledger"],
            1,
            5,
        )
        assert "Only these" in connection.call("update_memory", ref=ref, clear="type", fails=True)
        connection.call("update_memory", ref=ref, clear=["title", "tags", "files"])
    cleared = onward.memory(ref)
    assert cleared.title != "Money"
    assert not cleared.tags
    assert not cleared.files


def test_every_tool_takes_blanks_for_its_optional_arguments(onward):
    ref = onward.remember("Use cents").ref
    calls = {
        "docs_write": {"path": "plan.md", "content": "Count in cents"},
        "remember": {"content": "Round half up"},
        "update_memory": {"ref": ref, "importance": 4},
        "search": {"query": "cents"},
        "explain_file": {"path": "README.md"},
        **{name: {} for name in ("context", "list", "docs_read", "replay")},
        **{name: {"ref": ref} for name in ("read", "forget")},
    }
    with server() as connection:
        schemas = {each.name: each.input_schema["properties"] for each in connection.tools()}
        for name, needed in calls.items():
            blanks = {key: BLANKS[about["type"]] for key, about in schemas[name].items()}
            assert connection.call(name, **blanks | needed)
        assert "force" in connection.call("docs_write", path="plan.md", content="", fails=True)
        assert "Count in cents" in connection.call("docs_read")
        connection.call("docs_write", path="plan.md", force=True)
        assert "Count in cents" not in connection.call("docs_read")


def test_a_list_may_come_as_json_text(onward):
    with server() as connection:
        connection.call(
            "remember", content="Cents", tags='["money", "ledger"]', files='["README.md"]'
        )
    (memory,) = onward.memories().items
    assert sorted(memory.tags) == ["ledger", "money"]
