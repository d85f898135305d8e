import posixpath

from starlette.responses import Response

from onward.base.errors import OnwardError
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
    document = diff = problem = None
    if (compared := visit.get("diff")) == "unsaved":
        diff = docs.diff().diff
    elif compared == "trunk":
        diff = docs.diff(status.trunk, branch or status.branch).diff
    elif compared:
        diff = docs.saved_in(compared).diff
    elif path or files:
        try:
            document = docs.read(path or files[0], branch=branch)
        except OnwardError as failure:
            problem = failure.message

    def linker(target: str) -> str | None:
        folder = posixpath.dirname(document.path if document else "")
        file = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        return visit.link(f"doc:{status.name}/{file}", branch=branch) if file in files else None

    return visit.page(
        "docs",
        404 if problem and path and path not in files else 200,
        problem=problem,
        linker=linker,
        sets=sets,
        chosen=status,
        branch=branch or status.branch,
        files=files,
        document=document,
        diff=diff,
        recent=docs.recent(branch=branch, limit=8).items,
    )
