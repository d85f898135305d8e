from starlette.responses import Response

from onward.web.visit import Visit


def show(visit: Visit) -> Response:
    onward, branch = visit.onward, visit.get("branch")
    sets = onward.docs.sets().items
    if not sets:
        return visit.page("docs", sets=sets)
    name, _, path = visit.ref.removeprefix("doc:").partition("/")
    docs = onward.docs.using(name or visit.get("set"))
    status = docs.status()
    files = docs.files(branch=branch)
    document = diff = None
    if (compared := visit.get("diff")) == "unsaved":
        diff = docs.diff().diff
    elif compared == "trunk":
        diff = docs.diff(status.trunk, branch or status.branch).diff
    elif compared:
        diff = docs.saved_in(compared).diff
    elif path or files:
        document = docs.read(path or files[0], branch=branch)
    return visit.page(
        "docs",
        sets=sets,
        chosen=status,
        branch=branch or status.branch,
        files=files,
        document=document,
        diff=diff,
        recent=docs.recent(branch=branch, limit=8).items,
    )
