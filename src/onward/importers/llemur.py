"""Reading a context-llemur workspace. Git only reads it, so nothing there runs or changes."""

import os
import shutil
import tomllib
from pathlib import Path

from onward.base.errors import OnwardError
from onward.base.files import remove_folder
from onward.base.text import decoded
from onward.docs import files
from onward.docs.clone import Clone
from onward.docs.documents import Documents
from onward.docs.names import name_from
from onward.docs.new_set import making
from onward.docs.sets import DocSet
from onward.git.checkout import find_checkout
from onward.git.repository import Repository
from onward.home.caller import Caller
from onward.home.places import Place
from onward.portable.bundle import Imported

_CONFIG_NAMES = ("ctx.config", ".ctx.config")


def config_of(path: Path) -> Path | None:
    candidates = [path] if path.name in _CONFIG_NAMES else [path / name for name in _CONFIG_NAMES]
    return next(filter(Path.is_file, candidates), None)


def take_in(caller: Caller, config: Path, report: Imported, place: Place | None) -> Imported:
    workspace = config.parent
    active, contexts = _contexts(config, report)
    if place is None:
        is_own = find_checkout(str(workspace)) or Path(caller.folder).is_relative_to(workspace)
        place = caller.home.projects.locate(str(workspace)) if is_own else caller.place
    if not caller.home.projects.may_hold(place.project):
        raise OnwardError("other_project", f"This local home is not {place.project}'s.")
    made: list[DocSet] = []
    try:
        for name, source in sorted(contexts.items(), key=lambda pair: pair[0] == active):
            if docs := _copy(caller, Documents.of(caller, place), name_from(name), source):
                made.append(docs)
    except BaseException:
        for docs in made:
            remove_folder(docs.folder)
        raise
    report.docs, report.changed, report.projects = len(made), bool(made), [place.project]
    return report


def _contexts(config: Path, report: Imported) -> tuple[object, dict[str, Repository]]:
    try:
        settings = tomllib.loads(decoded(config.read_bytes(), str(config)))
    except tomllib.TOMLDecodeError as error:
        raise OnwardError("invalid_import", f"{config}: {error}.") from error
    listed = settings.get("discovered_ctx")
    names = [*(listed if isinstance(listed, list) else []), settings.get("active_ctx")]
    names += [marker.parent.name for marker in config.parent.glob("*/.ctx") if marker.is_file()]
    contexts = {}
    for name in dict.fromkeys(each for each in names if isinstance(each, str)):
        source = Repository(os.path.normpath(config.parent / name.replace("\\", "/")))
        if source.exists and source.refs():
            contexts[name] = source
        else:
            report.skip("context that is missing or has no commit")
    if not contexts:
        raise OnwardError("invalid_import", f"{config} lists no context that is there.")
    return settings.get("active_ctx"), contexts


def _copy(caller: Caller, documents: Documents, name: str, source: Repository) -> DocSet | None:
    branches = source.refs()
    trunk = next(
        (each for each in ("main", "master", source.branch) if each in branches), min(branches)
    )
    origin = source.run("rev-list", "--max-parents=0", f"refs/heads/{trunk}").split()[-1]
    for each in documents.sets:
        if each.record.origin == origin and each.name in (name, f"{name}-llemur"):
            if any(
                each.shared.attempt("cat-file", "-e", commit)[0] for commit in branches.values()
            ):
                caller.warn(
                    f"{source.path} has commits since its import. Bring them with `git pull`."
                )
            return None
    if name in (each.name for each in documents.sets):
        name += "-llemur"
    with making(documents, caller.home.path, name, trunk) as docs:
        docs.record.origin = origin
        docs.shared.run("fetch", "-q", "--", source.path, "+refs/heads/*:refs/heads/*")
        clone = documents.clone_of(docs)
        with clone.locked(
            documents.place.worktree, source.branch if source.branch in branches else trunk
        ):
            _copy_unsaved(source, clone)
        docs.choose(documents.place.worktree)
    return docs


def _copy_unsaved(source: Repository, clone: Clone) -> None:
    theirs = set(files.names_in(source.path))
    for name in set(files.names_in(clone.path)) - theirs:
        os.remove(os.path.join(clone.path, name))
    for name in theirs:
        os.makedirs(os.path.dirname(path := files.inside(clone.path, name)), exist_ok=True)
        shutil.copyfile(os.path.join(source.path, name), path)
