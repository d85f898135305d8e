"""The tools for docs."""

from typing import Annotated, ClassVar

from onward.base import times
from onward.base.errors import UsageError
from onward.brief.layout import listed
from onward.docs.branches import RESOLUTIONS
from onward.docs.operations import Changed, Docs, DocsStatus
from onward.mcp.replies import facts, lines
from onward.mcp.tool import Call, TextPage, Tool, about, one_of
from onward.memory.vocabulary import choice

_READS = ("load", "read", "list", "status", "diff", "recent", "preview", "sets")
_WRITES = (
    "write",
    "save",
    "explore",
    "integrate",
    "mv",
    "rm",
    "discard",
    "recover",
    "new",
    "switch",
)
_OTHER_NAMES = {
    **dict.fromkeys(("files", "ls"), "list"),
    **dict.fromkeys(("history", "log"), "recent"),
    **dict.fromkeys(("remove", "delete"), "rm"),
    "branches": "status",
    "show_all": "load",
    "move": "mv",
    "commit": "save",
}
_LOAD_BUDGET = 2_900


def _status(status: DocsStatus) -> str:
    return lines(
        facts(status.name, f"on branch {status.branch}", f"trunk {status.trunk}"),
        f"Branches: {', '.join(status.branches)}",
        f"Unsaved: {listed(status.changes, 50) or 'nothing'}",
    )


class DocsRead(Tool, kw_only=True):
    """Read the project's docs: goals, plans and research, with git branches. load: every file, or
    one path. diff: unsaved edits, or a branch against target. preview: what integrate would do.
    """

    name: ClassVar = "docs_read"
    action: Annotated[str, one_of(_READS)] = ""
    path: str = ""
    branch: str = ""
    target: str = ""
    pattern: Annotated[str, about("A glob")] = ""
    set: str = ""
    cursor: str = ""

    def page(self, call: Call, cursor: str | None) -> TextPage:
        docs = call.onward.docs.using(self.set)
        action = choice("action", self.action or "load", _READS, _OTHER_NAMES)
        branch, target = self.branch or None, self.target or None
        match action:
            case "load":
                loaded = docs.load(
                    self.path,
                    branch=branch,
                    pattern=self.pattern,
                    budget=_LOAD_BUDGET,
                    cursor=cursor,
                )
                skipped = loaded.skipped and f"Not text: {listed(loaded.skipped, 5)}"
                return lines(loaded.text or "No file matches.", skipped), loaded.next_cursor
            case "read":
                return docs.read(self.path, branch=branch).content or "(The file is empty.)", None
            case "list":
                return lines(
                    *docs.files(self.path, branch=branch, pattern=self.pattern)
                ) or "No file matches.", None
            case "diff":
                sides = (target or docs.status().trunk, branch) if branch else (target,)
                return docs.diff(*sides).diff or "No difference.", None
            case "recent":
                page = docs.recent(branch=branch, cursor=cursor)
                rows = (
                    facts(each.hash[:7], times.local(each.at), each.subject, listed(each.files, 8))
                    for each in page.items
                )
                return lines(*rows), page.next_cursor
            case "preview":
                merge = docs.integrate(branch, target=target, preview=True)
                return lines(
                    f"Conflicts: {listed(merge.conflicts, 50) or 'none'}", merge.diff
                ), None
            case "sets":
                sets = (facts(each.name, each.active and "in use") for each in docs.sets().items)
                return lines(*sets) or 'None. docs_write(action="new") starts one.', None
        return _status(docs.status()), None


class DocsWrite(Tool, kw_only=True):
    """Change the docs. write replaces a file, and saves too if given a message. explore switches
    branch; integrate merges it into the main one. Edits to another branch are saved at once.
    """

    name: ClassVar = "docs_write"
    writes: ClassVar = True
    destroys: ClassVar = True
    action: Annotated[str, one_of(_WRITES)] = ""
    path: str = ""
    content: str = ""
    message: str = ""
    branch: str = ""
    target: Annotated[str, about("integrate: a branch; mv: a path")] = ""
    resolve: Annotated[str, one_of(RESOLUTIONS)] = ""
    force: bool = False
    set: str = ""

    def run(self, call: Call) -> str:
        action = choice("action", self.action or "write", _WRITES, _OTHER_NAMES)
        docs = call.onward.docs
        if action == "new":
            return _status(docs.new(self.set or None))
        if action == "switch":
            return _status(docs.switch(self.set))
        if action == "write" and not docs.sets().items:
            docs.new(self.set or None)
        return self._change(docs.using(self.set).for_agent(), action)

    def _change(self, docs: Docs, action: str) -> str:
        branch, message = self.branch or None, self.message or None
        changed: Changed
        match action:
            case "explore":
                return _status(docs.explore(self.branch))
            case "integrate":
                merge = docs.integrate(
                    branch, target=self.target or None, resolve=self.resolve or None
                )
                return f"Integrated into {merge.target}: {listed(merge.files, 50) or 'no change'}."
            case "save" | "discard" | "recover" if branch and not docs.is_on(branch):
                return (
                    f"Nothing to {action}: edits to {branch} from here are saved as they are made."
                )
            case "save":
                saved = docs.save(self.message, resolve=self.resolve or None)
                return (
                    f"Saved on {saved.branch}: {listed(saved.files, 50) or 'nothing had changed'}."
                )
            case "mv":
                changed = docs.move(self.path, self.target, branch=branch, message=message)
            case "rm":
                changed = docs.remove(self.path, force=self.force, branch=branch, message=message)
            case "discard":
                return f"Discarded {listed(docs.discard(force=self.force).files, 50) or 'nothing'}."
            case "recover":
                changed = docs.recover(self.path or None)
            case _ if not (self.content or self.force):
                raise UsageError("Give the file's whole new `content`, or `force` to empty it.")
            case _:
                changed = docs.write(self.path, self.content, branch=branch, message=message)
        state = (
            "saved" if changed.saved else 'not saved yet: docs_write(action="save", message=...)'
        )
        return f"{listed(changed.files, 50)} on {changed.branch}, {state}."
