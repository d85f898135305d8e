"""Docs travel as git branches, of which each machine has its own."""

from functools import cached_property
from urllib.parse import unquote

from onward.base.errors import OnwardError
from onward.base.redaction import find_secrets
from onward.docs.arrivals import own_branches, place
from onward.docs.clone import in_step
from onward.docs.documents import Documents
from onward.docs.names import name_from
from onward.docs.new_set import making
from onward.docs.sets import DocSet, all_sets
from onward.git.hash_kinds import carry
from onward.git.repository import Repository
from onward.home.ledger import key_of
from onward.home.places import Place
from onward.sync.exchange import Exchange
from onward.sync.layout import DOCS_BRANCHES, SetOfDocs
from onward.sync.mirror import Mirror
from onward.sync.parts import is_too_large

# In a set's repository: each remote branch as last seen.
_SEEN = "refs/synced"


def travelling_sets(exchange: Exchange) -> dict[str, DocSet]:
    found = all_sets(exchange.caller.home.path)
    return {key_of(each.key): each for each in found if exchange.scope.covers(each.record.project)}


class DocsExchange:
    def __init__(self, exchange: Exchange, mirror: Mirror) -> None:
        self._exchange = exchange
        self._caller = exchange.caller
        self._mirror = mirror
        self._carried: dict[tuple[str, str], str] = {}
        self.sent = 0
        self._heads: dict[str, dict[str, str]] = {}
        """By set, and then by `machine/branch`."""
        for name, commit in sorted(mirror.refs(f"refs/heads/{DOCS_BRANCHES}").items()):
            key, _, rest = name.partition("/")
            self._heads.setdefault(key, {})[rest] = commit

    def receive(self, described: dict[str, SetOfDocs], names: dict[str, str]) -> int:
        """Returns how many branches moved or came."""
        moved = 0
        for key, record in described.items():
            try:
                if docs := self._set_for(key, record):
                    with in_step(docs):
                        moved += self._take(docs, key, names)
            except OnwardError as error:
                self._caller.warn(f"Skipped the docs {record.name}: {error.message}")
        return moved

    def _set_for(self, key: str, record: SetOfDocs) -> DocSet | None:
        project, name = self._caller.home.projects.canonical(record.project), name_from(record.name)
        documents = Documents.of(self._caller, Place("", project, "", ""))
        found = [each for each in documents.sets if key_of(each.key) == key]
        if found := found or [each for each in documents.sets if each.name == name]:
            return found[0]
        for remote_name, commit in self._heads.get(key, {}).items():
            if unquote(remote_name.partition("/")[2]) == record.trunk:
                with making(
                    documents, self._caller.home.path, name, record.trunk, record.key
                ) as docs:
                    docs.record.checkout = "elsewhere"
                    here = self._named_here(docs, commit)
                    self._fetch(docs, here)
                    docs.shared.set_ref(f"refs/heads/{record.trunk}", here)
                return docs
        return None

    @cached_property
    def _has_other_hash(self) -> bool:
        """Docs are always kept with SHA-1."""
        return self._mirror.hash_kind != "sha1"

    def _named_in(self, target: Repository, source: Repository, commit: str) -> str:
        if not self._has_other_hash:
            return commit
        if (target.path, commit) not in self._carried:
            there = self._carried[target.path, commit] = carry(source, target, commit)
            self._carried[source.path, there] = commit
        return self._carried[target.path, commit]

    def _named_here(self, docs: DocSet, commit: str) -> str:
        return self._named_in(docs.shared, self._mirror, commit)

    @property
    def other_names(self) -> set[str]:
        """What the remote's commits are called here, where that differs."""
        on_remote = set(self._mirror.refs().values())
        return {here for (_, there), here in self._carried.items() if there in on_remote}

    def _fetch(self, docs: DocSet, commit: str) -> None:
        if self._has_other_hash:
            return  # Naming it has brought it.
        options = ("-q", "--no-tags", "--no-write-fetch-head")
        docs.shared.run(
            "-c", "fetch.fsckObjects=true", "fetch", *options, self._mirror.path, commit
        )

    def _take(self, docs: DocSet, key: str, names: dict[str, str]) -> int:
        shared, moved = docs.shared, 0
        seen = shared.refs(f"{_SEEN}/{key}")
        is_new = not shared.refs(_SEEN)
        for remote_name, there in self._heads.get(key, {}).items():
            machine, _, branch = remote_name.partition("/")
            commit = self._named_here(docs, there)
            if seen.get(remote_name) != commit and not branch.startswith("-"):
                self._fetch(docs, commit)
                moved += (
                    place(self._caller, docs, unquote(branch), commit, names.get(machine, machine))
                    or is_new
                )
                is_new = False
                shared.set_ref(f"{_SEEN}/{key}/{remote_name}", commit)
        own = own_branches(docs)
        for name, commit in shared.refs().items():
            if name not in own and any(shared.contains(each, commit) for each in own.values()):
                shared.set_ref(f"refs/heads/{name}", None)  # It has been integrated.
        return moved

    def outgoing(self) -> dict[str, str | None]:
        """Where this machine's remote branches should be. None deletes one."""
        wanted: dict[str, str | None] = {}
        machine = self._exchange.machine
        for key, docs in travelling_sets(self._exchange).items():
            heads = self._heads.get(key, {})
            with in_step(docs):
                branches = own_branches(docs)
            quoted = {
                name.replace("%", "%25").replace("/", "%2F"): self._named_in(
                    self._mirror, docs.shared, at
                )
                for name, at in branches.items()
            }
            present = {(name.partition("/")[2], commit) for name, commit in heads.items()}
            for name, commit in quoted.items():
                if (name, commit) not in present and self._may_leave(docs, name, commit):
                    wanted[f"{DOCS_BRANCHES}/{key}/{machine}/{name}"] = commit
            for name in heads:
                if name.startswith(machine) and name.partition("/")[2] not in quoted:
                    wanted.setdefault(f"{DOCS_BRANCHES}/{key}/{name}", None)
        return wanted

    def _may_leave(self, docs: DocSet, branch: str, commit: str) -> bool:
        """Commits made by hand, and imported ones, have not been checked yet."""
        if not self._has_other_hash:
            self._mirror.fetch(docs.shared, commit)
        there = (f"^{each}" for heads in self._heads.values() for each in heads.values())
        listed = self._mirror.run(
            "rev-list", "--objects", "--stdin", data="\n".join([commit, *there]).encode()
        )
        with self._mirror.reading() as read:
            for name, _, path in (line.partition(" ") for line in listed.split("\n") if line):
                try:
                    text = read(name).decode(errors="replace")
                    fault = next((f"a credential ({rule})" for _, rule in find_secrets(text)), None)
                except ValueError:
                    fault = "too much"
                if fault:
                    self._caller.warn(
                        f"The branch {unquote(branch)} of the docs {docs.name} was not sent:"
                        f" {path or 'a message'} holds {fault}, now or in an earlier commit."
                        " In the folder of `onward docs path`, take it out, `git reset --soft` to"
                        " the commit before it came, and save again."
                    )
                    return False
        return True

    def push(self, branches: dict[str, str | None]) -> str | None:
        """Returns git's complaint, if any. A branch that is too large holds back no other."""
        if not branches:
            return None
        if not (complaint := self._mirror.push(branches)):
            self._note_sent(branches)
            return None
        if not is_too_large(complaint):
            return complaint
        if len(branches) > 1:
            complaints = [self.push({name: commit}) for name, commit in branches.items()]
            return next(filter(None, complaints), None)
        _, key, _, branch = next(iter(branches)).split("/", 3)
        self._caller.warn(
            f"The branch {unquote(branch)} of the docs {travelling_sets(self._exchange)[key].name}"
            " was not sent: it is more than the host takes in one push."
        )
        return None

    def _note_sent(self, pushed: dict[str, str | None]) -> None:
        self.sent += len(pushed)
        sets = travelling_sets(self._exchange)
        for name, there in pushed.items():
            if docs := sets.get(name.split("/")[1]):
                commit = there and self._named_here(docs, there)
                docs.shared.set_ref(_SEEN + name.removeprefix(DOCS_BRANCHES), commit)
