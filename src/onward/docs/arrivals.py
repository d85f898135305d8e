"""Branches that come from another home."""

from onward.docs.names import slug
from onward.docs.sets import DocSet
from onward.home.caller import Caller

# Each branch that was made for a divergence.
_ARRIVED = "refs/arrived"


def own_branches(docs: DocSet) -> dict[str, str]:
    arrived = docs.shared.refs(_ARRIVED)
    return {name: at for name, at in docs.shared.refs().items() if arrived.get(name) != at}


def place(caller: Caller, docs: DocSet, branch: str, commit: str, machine: str) -> bool:
    """Forward if it can go there, else beside it. True if anything moved."""
    shared = docs.shared
    branches, own = shared.refs(), own_branches(docs)
    if branch not in branches or shared.contains(commit, branches[branch]):
        shared.set_ref(f"refs/heads/{branch}", commit)
        return commit != branches.get(branch)
    holders = [branch, *(branches.keys() - own.keys())]
    if any(shared.contains(branches[name], commit) for name in holders):
        return False
    aside = f"{branch}-from-{slug(machine) or 'elsewhere'}"
    if aside in branches and not shared.contains(commit, branches[aside]):
        aside += f"-{commit[:7]}"
    for kind in (_ARRIVED, "refs/heads"):
        shared.set_ref(f"{kind}/{aside}", commit)
    where = "in the export" if machine == "export" else f"on {machine}"
    caller.warn(
        f"In the docs {docs.name} of {docs.record.project}, {branch} also changed {where}."
        f" In that project, run `onward docs integrate {aside} --target {branch}`."
    )
    return True
