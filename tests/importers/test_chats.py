import json
import zipfile

import pytest

from onward import OnwardError

from support.command import ask, run
from support.looking import SHARED, files_holding, found, needs_samples, said


def node(parent, role, text, at, **fields):
    content = {"content_type": "text", "parts": [text, {"asset_pointer": "file://x"}]}
    message = {"author": {"role": role}, "content": content, "create_time": at, **fields}
    return {"parent": parent, "message": message}


def chatgpt(id="c1", leaf="new-answer"):
    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {
        "root": {"parent": None, "message": None},
        "rules": node("root", "user", "Call me captain", 1.7e9, metadata=hidden),
        "old": node("rules", "user", "Which glue for oak?", 1.7e9 + 1),
        "old-answer": node("old", "assistant", "Hide glue.", 1.7e9 + 2),
        "new": node("rules", "user", "Which glue for teak?", 1.7e9 + 3),
        "look": node("new", "assistant", "search teak", 1.7e9 + 4, recipient="web"),
        "new-answer": node("look", "assistant", "Epoxy.\ue200cite\ue202turn0\ue201", 1.7e9 + 5),
    }
    return {"id": id, "title": None, "mapping": mapping, "current_node": leaf}


def claude_ai(id="a1", padding=""):
    def message(uuid, parent, sender, text):
        content = [{"type": "thinking", "thinking": padding}, {"type": "text", "text": text}]
        return {
            "uuid": uuid,
            "parent_message_uuid": parent,
            "sender": sender,
            "text": "",
            "content": content,
            "created_at": f"2026-01-01T10:0{uuid}:00Z",
        }

    listed = [
        message("1", "none", "human", "Name my boat"),
        message("4", "1", "assistant", "Petrel"),
        message("2", "1", "assistant", "Barnacle"),
    ]
    return {"uuid": id, "name": "Boats", "chat_messages": listed}


def saved(folder, content, name="anything.dat"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


@pytest.mark.parametrize("leaf", ["new-answer", None, "gone"])
def test_only_the_active_branch_of_a_chatgpt_conversation_is_taken(onward, user_home, leaf):
    report = onward.import_file(saved(user_home, [chatgpt(leaf=leaf)]))
    assert said(onward, "chatgpt:c1") == [("user", "Which glue for teak?"), ("assistant", "Epoxy.")]
    assert report.skipped == {"message on an abandoned branch": 2}
    assert found(onward, "oak captain", all_projects=True) == []
    assert onward.context("chatgpt:c1").handoff.prompts == ["Which glue for teak?"]


def test_a_large_claude_export_with_its_words_in_blocks_is_taken_whole(onward, user_home):
    chats = [claude_ai(f"a{n}", padding="x" * 40_000) for n in range(100)]
    report = onward.import_file(saved(user_home, chats, "conversations.json"))
    assert (report.kind, report.sessions, report.messages) == ("claude-ai", 100, 200)
    assert said(onward, "claude-ai:a99") == [("user", "Name my boat"), ("assistant", "Petrel")]


def test_an_archive_gives_its_numbered_files_and_not_the_account(onward, user_home):
    with zipfile.ZipFile(user_home / "download", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x/conversations-000.json", json.dumps([chatgpt("one")]))
        archive.writestr(
            "x/conversations-001.json", json.dumps({"conversations": [chatgpt("two")]})
        )
        archive.writestr("x/user.json", '{"phone": "555-0100"}')
    assert onward.import_file(user_home / "download").sessions == 2
    assert not onward.import_file(user_home / "download").changed
    assert files_holding(onward.home, "555-0100") == []


def test_numbered_archives_are_read_from_their_folder_or_from_one_around_them(onward, user_home):
    (folder := user_home / "download").mkdir()
    with zipfile.ZipFile(user_home / "all.zip", "w") as outer:
        for number in range(2):
            part = folder / f"conversations-00{number}.zip"
            with zipfile.ZipFile(part, "w") as archive:
                archive.writestr("conversations.json", json.dumps([claude_ai(f"a{number}")]))
            outer.write(part, part.name)
    assert onward.import_file(user_home / "all.zip").sessions == 2
    assert not onward.import_file(folder).changed


@pytest.mark.parametrize(
    ("parents", "shown"),
    [([None, "0", None, "2"], ["2", "3"]), ([None, None, None, "2"], ["0", "1", "2", "3"])],
    ids=["first prompt edited", "begun before parents were named"],
)
def test_a_prompt_without_a_parent_starts_a_branch_only_in_a_tree(
    onward, user_home, parents, shown
):
    listed = [
        {"uuid": str(n), "text": str(n), "sender": "assistant" if n % 2 else "human"}
        | {"parent_message_uuid": parent}
        for n, parent in enumerate(parents)
    ]
    onward.import_file(saved(user_home, [{"uuid": "a", "chat_messages": listed}]))
    assert [text for _, text in said(onward, "claude-ai:a")] == shown


def test_times_written_as_text_are_kept(onward, user_home):
    chat = {"id": "c", "mapping": {"a": node(None, "user", "Hello", "1700000000.5")}}
    onward.import_file(saved(user_home, [chat]))
    assert onward.session("chatgpt:c").started_at == "2023-11-14T22:13:20.500Z"


def test_a_conversation_that_was_edited_between_exports_keeps_both_ways(onward, user_home):
    earlier = saved(user_home, [chatgpt(leaf="old-answer"), chatgpt("other")], "may.json")
    onward.import_file(earlier)
    assert onward.import_file(saved(user_home, [chatgpt()], "june.json")).sessions == 1
    assert not onward.import_file(earlier).changed
    listed = onward.sessions(all_projects=True).items
    (side,) = (each.ref for each in listed if each.forked_from == "chatgpt:c1")
    assert said(onward, "chatgpt:c1")[-1] == ("assistant", "Hide glue.")
    assert (said(onward, side)[-1], len(listed)) == (("assistant", "Epoxy."), 3)


def test_chats_can_be_filed_under_a_project_afterwards(repo, user_home):
    export = saved(user_home, [claude_ai()])
    assert "--as-project" in run("import", export).stderr
    assert ask("search", "petrel")["items"] == []
    run("import", export, "--as-project", ".")
    assert ask("search", "petrel")["items"][0]["session"] == "claude-ai:a1"


def test_one_odd_conversation_is_counted_and_the_rest_are_taken(onward, user_home):
    odd = [{"id": "x", "mapping": 3}, 7, {"id": "y", "mapping": {}}]
    report = onward.import_file(saved(user_home, [chatgpt(), *odd]))
    assert report.sessions == 1
    assert report.skipped["conversation of an unexpected shape"] == 2
    assert onward.sources().items[0].skipped == report.skipped


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b'[{"mapping": {}}]', b'{"a": 1}', b"hello", b'[{"mapping"']
)
def test_no_sessions_or_an_unknown_shape_is_an_error_that_lists_the_kinds(
    onward, user_home, content
):
    (user_home / "file").write_bytes(content)
    with pytest.raises(OnwardError, match=r"Codex.*ChatGPT.*Snapshot v1"):
        onward.import_file(user_home / "file")
    assert onward.sources().items == []


def test_a_broken_archive_imports_nothing(onward, user_home):
    with zipfile.ZipFile(user_home / "export.zip", "w") as archive:
        archive.writestr("conversations-000.json", json.dumps([chatgpt()]))
        archive.writestr("conversations-001.json", json.dumps([chatgpt("two")])[:-9])
    with pytest.raises(OnwardError, match="Nothing was imported"):
        onward.import_file(user_home / "export.zip")
    assert onward.sessions(all_projects=True).items == []


@needs_samples
def test_every_public_export_is_read(onward):
    for kind in ("chatgpt", "claude-ai"):
        for file in (SHARED / "logs/public" / kind).rglob("*.json"):
            assert onward.import_file(file).kind == kind
    # Two of the files give one id to different conversations.
    assert len(onward.sessions(all_projects=True).items) == 7


def test_chatgpts_entities_and_research_reports_read_as_on_its_page(onward, tmp_path):
    named = 'Use \ue200entity\ue202["software","Valkey","store"]\ue201.\ue200i\ue202{}\ue201'
    state = json.dumps({"report_message": node(None, "assistant", named, 1.7e9)["message"]})
    mapping = {
        "ask": node(None, "user", "Which cache?", 1.7e9),
        "tool": node("ask", "tool", "", 1.7e9, metadata={"chatgpt_sdk": {"widget_state": state}}),
        "end": node("tool", "assistant", "", 1.7e9),
    }
    onward.import_file(saved(tmp_path, [{"id": "c", "mapping": mapping}]))
    assert [each.text for each in onward.show("chatgpt:c").items] == ["Which cache?", "Use Valkey."]


@pytest.mark.parametrize("name", ["", "paste.txt", "notes.pdf"])
def test_what_was_pasted_or_attached_in_claude_ai_is_found(onward, tmp_path, name):
    attached = [{"file_name": name, "extracted_content": "The walrus ledger"}]
    chat = {
        "uuid": "a",
        "chat_messages": [{"sender": "human", "text": "", "attachments": attached}],
    }
    onward.import_file(saved(tmp_path, [chat]))
    assert len(onward.search("walrus", all_projects=True).items) == 1


def test_a_folder_of_archives_is_imported_whatever_their_names(onward, tmp_path):
    (tmp_path / "downloads").mkdir()
    for name, member in (("a", "conversations-000.json"), ("b", "conversations.json"), ("c", "x")):
        with zipfile.ZipFile(tmp_path / f"downloads/9f3{name}-part.ZIP", "w") as archive:
            archive.writestr(member, json.dumps([chatgpt(name)]))
    onward.import_file(tmp_path / "downloads")
    assert {each.native_id for each in onward.sessions(all_projects=True).items} == {"a", "b"}
