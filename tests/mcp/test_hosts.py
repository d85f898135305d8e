"""Where hosts start a server, and what they ask of it."""

from mcp import types

from support.server import server


def test_a_server_started_in_the_home_folder_saves_only_where_it_is_told(onward, user_home):
    with server(cwd=user_home) as connection:
        assert "started in no project" in connection.call("remember", content="Cents", fails=True)
        assert "Saved" in connection.call("remember", content="Dotfiles", project="~")
        (user_home / ".onward/config.toml").write_text("[mcp]\nall_projects = true\n")
        assert "Say which" in connection.call("handoff", content="Refunds", fails=True)
        assert "Saved" in connection.call("remember", content="Tabs", **{"global": True})
    assert [each.content for each in onward.memories().items] == ["Tabs"]


def test_the_hosts_only_root_is_the_project(onward, repo, user_home):
    folders = [repo]

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=it.as_uri()) for it in folders])

    with server(cwd=user_home, mode="legacy", list_roots_callback=roots) as connection:
        connection.call("remember", content="Cents", type="decision")
        assert "Cents" in connection.resource("onward://project/decisions")
        folders.append(repo.parent)
        assert "no project" in connection.call("remember", content="Floats", fails=True)
    assert [each.content for each in onward.memories().items] == ["Cents"]


def test_an_unknown_argument_is_named_in_the_reply(repo):
    with server() as connection:
        reply = connection.call("search", query="cents", after="tuesday", before="")
        assert "no such argument: after. " in reply
        assert "since" in reply
        assert "argument: text" in connection.call("remember", text="Cents", fails=True)
        assert "ignored" not in connection.call("remember", content="Cents", tag="money")


def test_hosts_learn_what_can_overwrite_and_that_there_are_no_templates(repo):
    with server() as connection:
        hints = {each.name: each.annotations for each in connection.tools()}
        listed = connection.portal.call(connection.client.list_resource_templates)
    assert listed.resource_templates == []
    assert {each.open_world_hint for each in hints.values()} == {False}
    destructive = {name for name, each in hints.items() if each.destructive_hint}
    assert destructive == {"update_memory", "forget", "docs_write"}
