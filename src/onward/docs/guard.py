"""What must never be saved."""

import re

from onward.base.errors import OnwardError
from onward.base.redaction import find_secrets
from onward.docs.files import MAX_BYTES
from onward.git.repository import Repository


def check(repository: Repository, earlier: list[str], tree: str) -> None:
    """Only new lines count, so that what an import brought cannot stop every later save."""
    trees = [repository.tree(commit) for commit in earlier]
    for path, name in repository.tree(tree).items():
        before = {each[path] for each in trees if path in each}
        if name not in before:
            data, *old = repository.blobs([name, *before])
            _check_file(path, data, {line for each in old for line in _text(each).split("\n")})


def _text(data: bytes) -> str:
    # Without its NULs, a key in UTF-16 is seen too.
    return data.replace(b"\0", b"").decode(errors="replace").replace("\r\n", "\n")


def _check_file(path: str, data: bytes, old_lines: set[str]) -> None:
    if len(data) > MAX_BYTES:
        raise OnwardError(
            "too_large", f"{path} is over {MAX_BYTES // 10**6} MB. Nothing was saved."
        )
    text = _text(data)
    lines = text.split("\n")
    for (start, _), rule in find_secrets(text):
        if lines[number := text.count("\n", 0, start)] not in old_lines:
            message = f"{path}:{number + 1} looks like it holds a credential ({rule})."
            raise OnwardError(
                "secret", f"{message} Nothing was saved. Say where it is kept instead."
            )
    for number, line in enumerate(lines, 1):
        if re.match(r"(?:<{7}|>{7})(?: |$)", line) and line not in old_lines:
            message = f"{path}:{number} is a conflict marker. Nothing was saved."
            raise OnwardError("conflict_markers", message)
