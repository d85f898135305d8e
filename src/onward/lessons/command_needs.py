"""Whether a project still has what a command needs: its folder, its files and its task."""

import os
import re

import msgspec

from onward.base.paths import upwards
from onward.lessons.model import Present

_PACKAGE = ("package.json",)
_MAKEFILES = ("GNUmakefile", "Makefile", "makefile")
_MANIFESTS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _PACKAGE),
    **dict.fromkeys(("make", "gmake"), _MAKEFILES),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "Taskfile.dist.yml"),
    "mise": ("mise.toml", ".mise.toml", "mise-tasks", ".mise", ".config", "mise"),
    "cargo": ("Cargo.toml",),
    "go": ("go.mod", "go.work"),
    "mvn": ("pom.xml",),
    "gradle": ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    "mix": ("mix.exs",),
    "composer": ("composer.json",),
}
_LOCKS = {
    "npm": ("package-lock.json",),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
}
# The task may be defined in another file.
_DELEGATES = r"^-?(?:includes?|import|mod)\b|^[^#\t\n=]*[%$][^=\n]*:(?!=)"
_TURNS_ELSEWHERE = r" (?:-[CFfrw]|--(?:prefix|cwd|dir|filter|workspace|manifest-path|recursive))"


class _Package(msgspec.Struct):
    scripts: dict[str, object] = {}


def is_gone(present: Present, command: str, folder: str, runner: str, task: str) -> bool:
    if not (root := present.root):
        return False
    # What is installed or built is missing from a fresh checkout, and comes back.
    files = re.findall(r"(?<!\S)(?:\./)?(?:[\w.-]+/)*[\w-][\w.-]*(?!\S)", command)
    files = [each for each in files if re.search(r"/|\.(?:sh|py|[jt]s|rb)$", each)]
    files = [each for each in files if not re.search(r"env/|node_modules/|vendor/|build/", each)]
    if any(present.lacks(os.path.join(folder, each)) for each in ("", *files)):
        return True
    if runner not in _MANIFESTS or re.search(_TURNS_ELSEWHERE, command):
        return False
    if not (manifest := _nearest(root, folder, _MANIFESTS[runner])):
        return True
    if runner in _LOCKS and not _nearest(root, folder, _LOCKS[runner]):
        others = [name for names in _LOCKS.values() for name in names]
        if _nearest(root, folder, tuple(others)):
            return True
    try:
        with open(manifest, encoding="utf-8-sig") as file:
            text = file.read()
        if runner in _LOCKS:
            scripts = msgspec.json.decode(text, type=_Package).scripts
            is_built_in = f"bun {task}" in command or f"{runner} exec" in command
            return not is_built_in and not any(name in scripts for name in command.split())
    except (OSError, ValueError):
        return False
    if runner == "mise":
        has_files = _nearest(root, folder, _MANIFESTS[runner][2:]) or "includes" in text
        return "[tasks" in text and task not in text and not has_files
    if runner not in ("make", "gmake", "just", "task") or task not in command.split():
        return False
    defined = rf"(?m)^(?![\t#.])[^:=\n]*(?<![\w-]){re.escape(task)}(?![\w-])[^:\n]*:"
    return not re.search(f"{defined}|{_DELEGATES}", text)


def _nearest(root: str, folder: str, names: tuple[str, ...]) -> str | None:
    folders = (each for each in upwards(os.path.join(root, folder).rstrip("/")) if root in each)
    paths = (os.path.join(each, name) for each in folders for name in names)
    return next(filter(os.path.exists, paths), None)
