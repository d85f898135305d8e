import json
import os
import pty
import shlex
import subprocess
import tomllib

import pytest

from support.command import ONWARD, ask, run
from support.logs import ClaudeLog
from support.looking import tree
from support.repos import git
from support.server import server

FOLDERS = (".claude", ".codex", ".gemini", ".copilot", ".cursor", ".pi/agent")
THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send done"}]}


@pytest.fixture
def hosts(user_home):
    for folder in (*FOLDERS, ".config/opencode", ".config/Claude"):
        (user_home / folder).mkdir(parents=True)
    (user_home / ".claude/settings.json").write_bytes(
        b'\xef\xbb\xbf{\r\n\t// mine\r\n\t"hooks": { },\r\n\t"model": "x" /* why */\r\n}'
    )
    (user_home / ".codex/hooks.json").write_text(json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}))
    (user_home / ".codex/config.toml").write_text('[mcp_servers.a]\ncommand = "a"\n\n# b\n[b]\nx=1')
    (user_home / ".gemini/settings.json").write_text("")
    (user_home / ".config/opencode/opencode.jsonc").write_text('{"mcp": {"a": {},},}')
    return user_home


def test_setup_twice_changes_nothing_and_remove_restores_every_byte(hosts, repo):
    before = tree(hosts)
    assert {each["action"] for each in ask("setup", "--dry-run")["changes"]} == {"create", "edit"}
    assert tree(hosts) == before
    assert len(ask("setup", "--yes", "--no-model")["agents"]) == 8
    installed = tree(hosts)
    assert {each["action"] for each in ask("setup", "--no-model")["changes"]} == {"unchanged"}
    assert tree(hosts) == installed
    assert git(repo, "status", "--porcelain", "--ignored") == ""
    run("setup", "--remove", "--yes")
    assert tree(hosts) == before


def all_projects(home):
    return tomllib.loads((home / ".onward/config.toml").read_text())["mcp"]["all_projects"]


def setup_on_a_terminal(typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [*ONWARD, "setup", "--no-model"]
    done = subprocess.run(command, stdin=theirs, capture_output=True, check=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    return done.stderr.decode()


def test_setup_asks_once_about_other_projects_and_yes_keeps_the_answer(hosts):
    assert "other projects" in setup_on_a_terminal(b"y\ny\ny\n")
    assert "other projects" not in setup_on_a_terminal(b"n\n")
    left = ask("setup", "--yes", "--no-model")["left_to_you"]
    assert all_projects(hosts) is True
    assert "--project" not in left["claude-desktop"]


def test_yes_takes_the_safe_answer_and_a_host_with_no_folder_is_given_a_project(hosts, repo):
    run("remember", "Cents, not floats")
    assert "--project DIR" in ask("setup", "--yes", "--no-model")["left_to_you"]["claude-desktop"]
    assert all_projects(hosts) is False
    run("setup", "--yes", "--no-model", "--project", "app")
    again = ask("setup", "--no-model")
    assert "--project" not in again["left_to_you"]["claude-desktop"]
    assert str(repo) not in (hosts / ".claude.json").read_text()
    settings = json.loads((hosts / ".config/Claude/claude_desktop_config.json").read_text())
    entry = settings["mcpServers"]["onward"]
    with server(command=[entry["command"], *entry["args"]], cwd="/") as connection:
        assert "Cents" in connection.call("context")


def test_nothing_changes_without_consent(hosts):
    before = tree(hosts)
    assert "--yes" in run("setup", status=2).stderr
    assert tree(hosts) == before


def test_hooks_are_appended_and_the_user_is_told_to_trust_them(hosts, onward):
    done = onward.setup(["codex"])
    groups = json.loads((hosts / ".codex/hooks.json").read_text())["hooks"]["Stop"]
    assert (groups[0], len(groups)) == (THEIR_HOOK, 2)
    assert "trust" in done.left_to_you["codex"]
    assert "trusted_hash" not in (hosts / ".codex/config.toml").read_text()


def test_remove_keeps_what_the_user_changed_since(hosts, onward):
    onward.setup()
    file = hosts / ".codex/config.toml"
    file.write_text(file.read_text() + "\n# about c\n[c]\ny = 2\n")
    (hosts / ".claude.json").write_text(
        (hosts / ".claude.json").read_text().replace("{", '{\n  "n": 1,', 1)
    )
    onward.setup(remove=True)
    assert (
        file.read_text()
        == '[mcp_servers.a]\ncommand = "a"\n\n# b\n[b]\nx=1\n\n# about c\n[c]\ny = 2\n'
    )
    assert (hosts / ".claude.json").read_text() == '{\n  "n": 1\n}\n'


def test_an_old_command_is_updated_in_place(hosts, onward):
    file = hosts / ".codex/hooks.json"
    old = {"hooks": [{"command": "/old/onward hook codex", "timeout": 99}]}
    file.write_text(json.dumps({"hooks": {"Stop": [old, THEIR_HOOK]}}))
    assert not onward.doctor().ok
    onward.setup(["codex"])
    ours, theirs = json.loads(file.read_text())["hooks"]["Stop"]
    assert (ours["hooks"][0]["timeout"], theirs) == (99, THEIR_HOOK)
    assert "/old/" not in ours["hooks"][0]["command"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".claude/settings.json", b'{"a": 1 "b": 2}', "line 1 column 9"),
        (".claude/settings.json", b'{"hooks": []}', "hooks is not an object"),
        (".claude/settings.json", "{}".encode("utf-16"), "utf-8"),
        (".codex/config.toml", b"model = ", "Invalid value"),
        (".claude/skills/onward/SKILL.md", b"My own skill", "not written by Onward"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_the_rest_go_on(hosts, name, content, cause):
    (hosts / name).parent.mkdir(parents=True, exist_ok=True)
    (hosts / name).write_bytes(content)
    complaint = run("setup", "--yes", "--no-model", status=1).stderr
    assert name in complaint
    assert cause in complaint
    assert (hosts / name).read_bytes() == content
    assert (hosts / ".cursor/mcp.json").exists()


def test_a_linked_config_stays_a_link_and_is_backed_up(hosts, onward):
    target = hosts / "dotfiles.json"
    target.write_text('{"theme": "dark"}')
    target.chmod(0o640)
    (hosts / ".cursor/mcp.json").symlink_to(target)
    change = next(each for each in onward.setup(["cursor"]).changes if each.backup)
    assert (hosts / ".cursor/mcp.json").is_symlink()
    assert "onward" in json.loads(target.read_text())["mcpServers"]
    assert target.stat().st_mode & 0o777 == 0o640
    assert (hosts / change.backup).read_text() == '{"theme": "dark"}'


def test_the_shared_skill_stays_while_any_agent_uses_it(hosts, onward):
    onward.setup(["codex", "pi"])
    onward.setup(["codex"], remove=True)
    assert (hosts / ".agents/skills/onward/SKILL.md").exists()
    onward.setup(["pi"], remove=True)
    assert not (hosts / ".agents").exists()


def test_hooks_install_is_the_hooks_alone(hosts):
    changes = ask("hooks", "install", "--agent", "claude", "--yes")["changes"]
    assert [each["parts"] for each in changes] == [["hooks"]]


def test_what_was_written_works_with_no_path_and_names_the_home(hosts, repo):
    home = hosts / "odd home's"
    ClaudeLog(repo).user("Rotate the signing keys").limit()
    query = ask("setup", "--yes", "--no-model", "--home", home)["sample_query"]
    assert ask("search", query, "--all-projects", "--home", home)["items"]
    entry = tomllib.loads((hosts / ".codex/config.toml").read_text())["mcp_servers"]["onward"]
    with server(command=[entry["command"], *entry["args"]]) as connection:
        connection.call("remember", content="Keys last a month")
    line = json.loads((hosts / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0][
        "hooks"
    ][0]["command"]
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(repo)})

    def through_shell(line):
        shell = ["/bin/sh", "-c", line]
        return subprocess.run(
            shell, input=payload, env={"HOME": hosts}, capture_output=True, text=True, check=True
        )

    assert "Keys last a month" in through_shell(line).stdout
    assert through_shell(line.replace(shlex.split(line)[0], "/uninstalled/python")).stdout == ""


def test_doctor_shakes_hands_and_names_the_command_that_mends(hosts, repo):
    run("setup", "--yes", "--no-model", "--agent", "claude")
    run("hook", "claude", input="not JSON")
    checks = {each["name"]: each for each in ask("doctor")["checks"]}
    assert (checks["MCP server"]["status"], checks["Claude Code"]["status"]) == ("ok", "ok")
    assert checks["Codex"]["fix"] == "onward setup --agent codex"
    assert "JSON object" in checks["Hooks"]["detail"]
    (hosts / ".onward/memory.db").write_bytes(b"not a database" * 100)
    checks = {each["name"]: each for each in ask("doctor", status=1)["checks"]}
    assert checks["memory.db"]["detail"].startswith("Damaged, and left as it is")


@pytest.mark.parametrize(("agent", "file"), [("cursor", "mcp.json"), ("codex", "config.toml")])
def test_a_server_that_was_made_read_only_stays_so(onward, user_home, agent, file):
    onward.setup([agent])
    settings = user_home / f".{agent}" / file
    settings.write_text(settings.read_text().replace('"serve",', '"serve", "--read-only",'))
    assert {each.action for each in onward.setup([agent]).changes} == {"unchanged"}
    assert "--read-only" in settings.read_text()


def test_setup_says_when_claude_code_has_hooks_turned_off(onward, user_home):
    (user_home / ".claude").mkdir()
    (user_home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in onward.setup(["claude"]).left_to_you["claude"]


def test_a_skill_that_two_agents_share_through_a_link_goes_with_the_last(hosts):
    (hosts / ".agents/skills").mkdir(parents=True)
    (hosts / ".claude/skills").symlink_to(hosts / ".agents/skills")
    run("setup", "--yes", "--no-model", "--agent", "claude", "--agent", "codex")
    run("setup", "--remove", "--yes", "--agent", "claude")
    assert (hosts / ".agents/skills/onward/SKILL.md").exists()
    run("setup", "--remove", "--yes", "--agent", "codex")
    assert not (hosts / ".agents/skills/onward/SKILL.md").exists()
