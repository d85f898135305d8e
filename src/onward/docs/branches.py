"""Saving, exploring and integrating. Call these while the clone is held."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from onward.base.errors import OnwardError, UsageError
from onward.base.text import clean, plain
from onward.docs import authorship, files, guard, merges, views
from onward.docs.clone import Clone
from onward.docs.edits import drop, keep_copy
from onward.docs.names import name_from, name_of, slug
from onward.docs.sets import DocSet
from onward.git.checkout import read_text
from onward.git.repository import Repository

RESOLUTIONS = ("mark", "edited", "source", "target")
# Where the checkout was when a conflict was first reported, to tell what has been edited since.
_DISPUTE = "onward-dispute"


class Saved(Struct):
    branch: str
    commit: str
    files: list[str]
    """Empty if there was nothing to save."""


class Integration(Struct):
    source: str
    target: str
    files: list[str]
    conflicts: list[str]
    integrated: bool
    diff: str | None = None


def find_branch(docs: DocSet, branches: dict[str, str], typed: str) -> str | None:
    name, slugged = name_of(typed), docs.slugged_branches()
    meant = (
        typed,
        name,
        *(each for each in branches if name and name_of(each) == name),
        *(each for each in slugged if slugged[each] in ("", name) and slug(each) == slug(typed)),
    )
    return next((each for each in meant if each in branches), None)


def branch_named(docs: DocSet, branches: dict[str, str], typed: str) -> str:
    if name := find_branch(docs, branches, typed):
        return name
    raise OnwardError(
        "not_found", f"No branch is called {typed}. There are: {', '.join(sorted(branches))}."
    )


def _keep_wording(clone: Clone, branch: str | None, topic: str) -> None:
    """A branch from 0.1.0 belongs to the first wording that leads to it."""
    slugged = dict(clone.set.slugged_branches())
    if branch and slugged.get(branch) == "" and name_of(topic) != name_of(branch):
        slugged[branch] = name_of(topic)
        clone.warnings.append(f"Taking the existing branch {branch} to be {plain(topic)}.")
    if slugged and slugged != clone.set.record.slugged:
        clone.set.record.slugged = slugged
        clone.set.save()


def ensure_branch(clone: Clone, topic: str, start: str) -> str:
    """The branch that a wording means, made if it is new."""
    found = find_branch(clone.set, clone.refs(), topic)
    _keep_wording(clone, found, topic)
    if found:
        return found
    name = name_from(topic)
    if name == "head" or any(each.startswith(f"{name}/") for each in clone.refs()):
        return ensure_branch(clone, f"{name}-idea", start)
    clone.run("branch", "--no-track", name, start)
    clone.publish(name, clone.refs()[name])
    return name


def explore(clone: Clone, topic: str) -> None:
    name = ensure_branch(clone, topic, "HEAD")
    if clone.attempt("switch", "-q", "--no-overwrite-ignore", name)[0]:
        unsaved = ", ".join(views.changes(clone))
        raise OnwardError(
            "unsaved_changes", f"{name} would overwrite unsaved edits. Save or discard: {unsaved}."
        )
    clone.settle()


def save(
    clone: Clone, message: str, resolve: str | None = None, sparing: Sequence[str] = ()
) -> Saved:
    """The files in `sparing` stay unsaved."""
    if not message.strip():
        raise UsageError("Give a message that says what changed.")
    branch = clone.current
    head, on_disk = clone.refs()[branch], clone.as_it_stands(sparing)
    parents = [head, *read_text(f"{clone.git_dir}/MERGE_HEAD").split()]
    if sparing and parents[1:]:
        message = f"Written, but not saved: a merge is being finished by hand in {clone.path}."
        raise OnwardError("unsaved_changes", message)
    changed = views.changed_between(clone, head, on_disk)
    guard.check(clone, parents, on_disk)
    commit = clone.commit(on_disk, parents, message) if changed or parents[1:] else head
    shared = clone.set.shared.refs()[branch]
    if commit == shared:
        return Saved(branch, commit, [])
    if shared != head and not clone.contains(commit, shared):
        merged = merges.merge(clone, shared, commit)
        sides = ("what others saved", "your edits")
        tree = _resolved(clone, merged, resolve, sides, "save MESSAGE")
        guard.check(clone, [shared, commit], tree)
        commit = clone.commit(tree, [shared, commit], message)
        clone.put_on_disk(on_disk, tree)
    # Here first: after a kill, the next command shares a commit that it finds here.
    clone.run("reset", "-q", commit)
    clone.publish(branch, commit)
    clone.warnings.clear()
    if os.path.exists(f"{clone.git_dir}/{_DISPUTE}"):
        clone.warnings.append(
            "If that settles the conflict, finish with `onward docs integrate --resolve edited`."
        )
    clone.tell_others()
    return Saved(branch, commit, changed)


def integrate(
    clone: Clone, source: str | None, target: str | None, preview: bool, resolve: str | None
) -> Integration:
    branches = clone.set.shared.refs()
    source = branch_named(clone.set, branches, source or clone.current)
    target = branch_named(clone.set, branches, target or clone.set.trunk)
    if source == target:
        others = ", ".join(sorted(branches.keys() - {target})) or "none; explore one first"
        raise OnwardError(
            "same_branch", f"Name a branch to integrate into {target}. There are: {others}."
        )
    into, taken = branches[target], branches[source]
    merged = merges.merge(clone, into, taken)
    changed = views.changed_between(clone, into, merged.tree)
    result = Integration(source, target, changed, list(merged.conflicts), False)
    if preview:
        diff = merges.labelled(clone.output(*views.DIFF, into, merged.tree), target, source)
        result.diff = clean(diff.decode(errors="replace"))
        return result
    is_here = clone.branch == source
    unsaved = set(views.changes(clone)) - (merged.conflicts.keys() if resolve else set())
    if is_here and unsaved:
        raise OnwardError(
            "unsaved_changes", f"Save or discard these first: {', '.join(sorted(unsaved))}."
        )
    dispute = Path(clone.git_dir, _DISPUTE)
    if merged.conflicts and not dispute.exists():
        dispute.write_text(clone.run("rev-parse", "HEAD"))
    if merged.conflicts and resolve == "edited":
        edited = views.changed_between(clone, dispute.read_text(), clone.as_it_stands())
        if untouched := merged.conflicts.keys() - edited:
            message = f"{min(untouched)} has not been edited here. Edit it, or let a side win."
            raise OnwardError("conflict", message)
    tree = _resolved(clone, merged, resolve, (target, source), f"integrate {source}")
    guard.check(clone, [into, taken], tree)
    if merged.conflicts or not clone.contains(taken, into):
        is_new = not clone.contains(into, taken)
        taken = (
            clone.commit(tree, [into, taken], f"Integrate {source} into {target}")
            if is_new
            else into
        )
    _finish(clone, target, taken, list(merged.conflicts) if resolve else [], switch=is_here)
    dispute.unlink(missing_ok=True)
    result.files = views.changed_between(clone, into, taken)
    result.conflicts, result.integrated = [], True
    return result


def _finish(clone: Clone, target: str, commit: str, resolved: list[str], switch: bool) -> None:
    clone.share(target, commit)
    drop(clone, [name for name in views.changes(clone) if name in resolved])
    clone.settle()
    if switch:
        clone.run("switch", "-q", target)
    clone.tell_others()


def _resolved(
    clone: Clone, merged: merges.Merge, resolve: str | None, sides: tuple[str, str], again: str
) -> str:
    """The merged tree, or a failure that says how to get one."""
    if resolve not in (None, *RESOLUTIONS):
        raise UsageError(
            f"Unknown way to resolve {resolve!r}. Choose from: {', '.join(RESOLUTIONS)}."
        )
    if not merged.conflicts:
        return merged.tree
    names = ", ".join(merged.conflicts)
    if resolve is None:
        raise OnwardError(
            "conflict",
            f"Both {sides[0]} and {sides[1]} changed {names}. Nothing was changed. Run `onward docs"
            f" {again}` again with `--resolve mark` to write both versions into the files here,"
            f" edit them, and finish with `--resolve edited`. Or let one side win the disputed"
            f" lines: `--resolve target` ({sides[0]}) or `--resolve source` ({sides[1]}).",
        )
    if resolve == "mark":
        _write_markers(clone, merged, sides)
        message = f"Both versions are now in {names}, in {clone.path}."
        raise OnwardError(
            "conflict", f"{message} Edit, then `onward docs {again} --resolve edited`."
        )
    chosen: dict[str, bytes | None] = {}
    for name, stages in merged.conflicts.items():
        if resolve != "edited":
            chosen[name] = merges.favouring(clone, stages, resolve)
        else:
            is_kept = os.path.exists(files.inside(clone.path, name))
            chosen[name] = files.content(clone.path, name) if is_kept else None
    return merges.with_files(clone, merged.tree, chosen)


def _write_markers(clone: Clone, merged: merges.Merge, sides: tuple[str, str]) -> None:
    keep_copy(clone, [name for name in views.changes(clone) if name in merged.conflicts])
    marked = {
        name: found for name, found in clone.tree(merged.tree).items() if name in merged.conflicts
    }
    for name, data in zip(marked, clone.blobs(marked.values()), strict=True):
        files.write(clone.path, name, merges.labelled(data, *sides))
    authorship.note_written(clone, marked)


def commit_named(docs: DocSet, repository: Repository, typed: str) -> str:
    """A branch in any wording, or whatever else git takes for a commit."""
    status, output, _ = repository.attempt(
        "rev-parse", "--verify", "--end-of-options", f"{plain(typed)}^{{commit}}"
    )
    return (
        repository.refs()[branch_named(docs, repository.refs(), typed)]
        if status
        else output.decode().strip()
    )


@contextmanager
def on_branch(clone: Clone, branch: str) -> Iterator[Clone]:
    """The clone itself or, for another branch, one that lasts as long as the change."""
    if branch == clone.branch:
        yield clone
        return
    with tempfile.TemporaryDirectory() as folder:
        passing = Clone(clone.set, folder)
        passing.create(branch)
        yield passing
