"""Carrying commits between SHA-1 and SHA-256 repositories, which git cannot do itself.

Only the names of objects change, so a commit that is carried there and back is the same commit.
"""

import hashlib
import re
import struct
import zlib

from onward.base.errors import OnwardError
from onward.git.repository import Repository

_PACK_TYPES = {"commit": 1, "tree": 2, "blob": 3}


def carry(source: Repository, target: Repository, commit: str) -> str:
    """Copy a commit with its history. Returns its name in the target."""
    listed = source.run("rev-list", "--objects", "--no-object-names", commit)
    typed = source.run("cat-file", "--batch-check", data=listed.encode()).splitlines()
    kinds = {name: kind for name, kind, _ in map(str.split, typed)}
    contents = dict(zip(kinds, source.blobs(kinds), strict=True))
    entry = re.compile(rb"(\d+ [^\0]*\0)(.{%d})" % (len(commit) // 2), re.DOTALL)
    algorithm = target.hash_kind
    names: dict[str, bytes] = {}
    packed: list[bytes] = []

    def renamed(name: str) -> bytes:
        if name not in kinds:
            raise OnwardError("git_error", f"{source.path} holds a nested repository.")
        if name not in names:
            kind, data = kinds[name], contents[name]
            if kind == "tree":
                data = entry.sub(lambda found: found[1] + renamed(found[2].hex()), data)
            elif kind == "commit":
                header, gap, message = data.partition(b"\n\n")
                header = re.sub(rb"(?m)^(tree|parent) (\w+)$", link, header)
                data = header + gap + message
            names[name] = hashlib.new(algorithm, f"{kind} {len(data)}\0".encode() + data).digest()
            packed.append(_packed(kind, data))
        return names[name]

    def link(found: re.Match[bytes]) -> bytes:
        return b"%s %s" % (found[1], renamed(found[2].decode()).hex().encode())

    # Parents first, so that a long history is no deep recursion.
    for each in source.run("rev-list", "--topo-order", "--reverse", commit).split():
        renamed(each)
    pack = struct.pack(">4sII", b"PACK", 2, len(packed)) + b"".join(packed)
    target.run(
        "unpack-objects", "-q", "--strict", data=pack + hashlib.new(algorithm, pack).digest()
    )
    return names[commit].hex()


def _packed(kind: str, data: bytes) -> bytes:
    """An entry of a pack, as `git help format-pack` describes it."""
    header, size = [_PACK_TYPES[kind] << 4 | len(data) & 0x0F], len(data) >> 4
    while size:
        header[-1] |= 0x80
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header) + zlib.compress(data, 1)
