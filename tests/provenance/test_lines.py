from datetime import UTC, datetime, timedelta

import pytest

from onward import Onward, OnwardError

from support.command import ask, failure, run
from support.logs import ClaudeLog, CodexLog
from support.repos import commit, git
from support.server import server

BY_HAND = "function subtotal(items) {\n  return sum(items.map(price));\n}\n"
ADDED = "function shipping(weight) {\n  return Math.ceil(weight) * RATE;\n}\n"
TAXED = "function tax(amount) {\n  return roundToCents(amount * VAT);\n}\n"


class Shop:
    """A file that agents and a person change in turn, each ten minutes after the last."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.file, self._patch = folder, folder / "cart.js", monkeypatch
        self._clock = datetime.now(UTC) - timedelta(hours=9)

    def later(self):
        self._clock += timedelta(minutes=10)
        return self._clock

    def commit(self, **files):
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self._patch.setenv(name, self.later().isoformat(timespec="seconds"))
        return commit(self.folder, {f"{name}.js": text for name, text in files.items()})

    def session(self):
        log = ClaudeLog(self.folder, start=self.later())
        return log.user("Charge for shipping").assistant("Carriers bill by the kilo.", "tool_use")

    def edit(self, old, new, **outcome):
        arguments = {"file_path": str(self.file), "old_string": old, "new_string": new}
        self.type(old, new)
        return self.session().tool("Edit", arguments, **outcome).ref

    def write(self, text):
        log, path = self.session(), {"file_path": str(self.file)}
        if existed := self.file.exists():
            lines = enumerate(self.file.read_text().split("\n"), 1)
            log.tool("Read", path, "\n".join(f"{number:6}→{line}" for number, line in lines))
        self.file.write_text(text)
        result = "The file has been updated." if existed else "File created successfully"
        return log.tool("Write", path | {"content": text}, result).ref

    def type(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    def writers(self, name="cart.js"):
        with Onward(cwd=self.folder) as onward:
            runs = onward.attribute_lines(name).runs
        return [each.writer and each.writer.session for each in runs for _ in each.lines]


@pytest.fixture
def shop(repo, monkeypatch):
    return Shop(repo, monkeypatch)


def test_a_line_leads_to_the_message_the_request_and_the_reason(shop):
    shop.commit(cart=BY_HAND)
    session = shop.edit(BY_HAND, BY_HAND + ADDED)
    made = shop.commit()
    found = ask("explain", "cart.js:5")
    (item,) = found["items"]
    assert (item["ref"], item["prompt"]) == (f"{session}/3", "Charge for shipping")
    assert (item["reason"], found["commit"]["hash"]) == ("Carriers bill by the kilo.", made)
    assert ask("explain", "cart.js:2")["items"] == []
    shown = run("explain", "cart.js:2-99")
    assert "wrote the text of lines 4-6" in shown.stdout
    assert "No session is known to have written lines 2-3" in shown.stdout + shown.stderr
    with server() as client:
        assert "wrote the text of line 5" in client.call("explain_file", path="cart.js:5")
        assert "outside" in client.call("explain_file", path="../x:1", fails=True)


@pytest.mark.parametrize("place", ["committed", "uncommitted", "no git"])
def test_lines_that_an_agent_wrote_again_unchanged_keep_their_writer(shop, place, monkeypatch):
    if place == "no git":
        (plain := shop.folder.parent / "plain").mkdir()
        shop = Shop(plain, monkeypatch)
    shop.file.write_text(BY_HAND)
    if place == "committed":
        shop.commit()
    first = shop.write(BY_HAND + ADDED)
    second = shop.write(BY_HAND + ADDED + TAXED)
    assert shop.writers() == [None] * 3 + [first] * 3 + [second] * 3


def test_a_line_that_a_person_changed_or_extended_is_theirs(shop):
    shop.commit(cart=BY_HAND)
    session = shop.edit("}\n", "}\n" + ADDED + "const limit = maximumWeight")
    shop.type("ceil", "floor")
    shop.type("maximumWeight", "maximumWeight * 2")
    assert shop.writers()[:5] == [None, None, None, session, None]
    assert shop.writers()[-1] is None


def test_an_edit_within_a_line_wrote_that_line(shop):
    shop.commit(cart=BY_HAND)
    session = shop.edit("map(price)", "map(netPrice)")
    assert shop.writers() == [None, session, None]


def test_the_edit_that_put_a_line_back_wrote_it(shop):
    shop.write(BY_HAND + ADDED)
    shop.edit(ADDED, "")
    again = shop.edit(BY_HAND, BY_HAND + ADDED)
    assert shop.writers()[3:] == [again] * 3


def test_a_line_that_a_person_put_back_is_theirs(shop):
    session = shop.write(BY_HAND + ADDED)
    shop.commit()
    shop.commit(cart=BY_HAND)
    shop.commit(cart=BY_HAND + ADDED)
    assert shop.writers()[:2] + shop.writers()[3:5] == [session, session, None, None]


def test_a_refused_edit_wrote_nothing(shop):
    shop.commit(cart=BY_HAND)
    shop.edit(BY_HAND, BY_HAND + ADDED, result="The user doesn't want to proceed", error=True)
    assert shop.writers() == [None] * 6


def test_lines_are_followed_through_reformatting_and_a_rename(shop):
    shop.commit(cart=BY_HAND * 3)
    shop.file.write_text(BY_HAND * 3 + "// end\n")
    session = shop.edit("// end\n", "// end\n" + ADDED)
    shop.commit()
    git(shop.folder, "mv", "cart.js", "büy.js")
    shop.commit()
    wrapped = ADDED.replace("(weight) * RATE;", "(\n\t\tweight,\n\t) * RATE")
    text = "\ufeff" + (BY_HAND * 3 + "// end\n" + wrapped).replace("\n", "\r\n")
    shop.commit(büy=text)
    assert shop.writers("büy.js") == [None] * 10 + [session] * 5


def test_lines_that_were_moved_to_another_file_keep_their_writer(shop):
    shop.commit(cart=BY_HAND, fees=TAXED)
    session = shop.edit(BY_HAND, BY_HAND + ADDED)
    shop.commit()
    shop.commit(cart=BY_HAND, fees=TAXED + ADDED)
    assert shop.writers("fees.js")[:5] == [None, None, None, session, session]


def test_a_persons_lines_stay_theirs_when_an_agent_moves_them(shop):
    shop.file.write_text(BY_HAND + TAXED)
    shop.edit(BY_HAND + TAXED, TAXED + BY_HAND)
    assert shop.writers() == [None] * 6


def test_a_patch_wrote_only_what_it_added_to_this_file(shop):
    shop.file.write_text(BY_HAND + ADDED + TAXED)
    signed = [(" ", BY_HAND), ("+", ADDED), ("", "*** Add File: old/cart.js\n"), ("+", TAXED)]
    body = "".join(sign + line for sign, text in signed for line in text.splitlines(True))
    patch = f"*** Begin Patch\n*** Update File: cart.js\n@@\n{body}*** End Patch"
    log = CodexLog(shop.folder, start=shop.later()).user("Charge for shipping")
    log.model("custom_tool_call", name="apply_patch", call_id="one", input=patch)
    assert shop.writers() == [None] * 3 + [log.ref] * 3 + [None] * 3


def test_a_here_document_wrote_its_lines(shop):
    shop.file.write_text(BY_HAND + ADDED)
    log = shop.session().run(f"cat >> cart.js <<'EOF'\n{ADDED}EOF")
    assert shop.writers() == [None] * 3 + [log.ref] * 3


def test_a_secret_is_matched_but_not_shown(shop, onward):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    session = shop.write(f'const token = "{token}";\n')
    (only,) = onward.attribute_lines("cart.js").runs
    assert only.writer.session == session and token not in only.lines[0]


def test_lines_that_cannot_be_explained_say_why(shop, onward):
    shop.commit(cart=BY_HAND)
    (shop.folder / "logo.png").write_bytes(b"\x89PNG\0\0")
    assert "cart.js has 3 lines" in failure("explain", "cart.js:4")["message"]
    for target, words in {
        "logo.png:1": "binary",
        "gone.js:1": "no file",
        ".git:1": "folder",
    }.items():
        with pytest.raises(OnwardError, match=words):
            onward.explain(target)
    clone = shop.folder.parent / "clone"
    git(shop.folder, "clone", "--depth=1", shop.folder.as_uri(), clone)
    assert "shallow" in ask("explain", "cart.js:1", cwd=clone)["note"]


def test_a_bare_go_ahead_is_shown_after_the_request_that_it_meant(shop):
    shop.file.write_text(ADDED)
    log = shop.session().user("yes").assistant("Shall I?").user("Carry on.")
    log.tool("Write", {"file_path": str(shop.file), "content": ADDED}, "File created successfully")
    (item,) = ask("explain", "cart.js:2")["items"]
    assert item["prompt"] == "Charge for shipping → Carry on."


def test_a_session_that_took_work_over_is_explained_by_the_first_request(shop):
    first = shop.session().limit()
    shop.file.write_text(ADDED)
    brief = f"# Onward brief: app\n## Unfinished work: {first.ref}\n(End of Onward brief.)"
    log = ClaudeLog(shop.folder, start=shop.later()).injected(brief).user("Carry on.")
    log.tool("Write", {"file_path": str(shop.file), "content": ADDED}, "File created successfully")
    assert ask("explain", "cart.js:2")["items"][0]["prompt"] == "Charge for shipping → Carry on."
    run("forget", first.ref, "--yes")
    assert ask("explain", "cart.js:2")["items"][0]["prompt"] == "Carry on."
