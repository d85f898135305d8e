"""Whether a colleague's session is found as well as one's own."""

from pathlib import Path

from benchmarks import datasets
from benchmarks.quality import LIMIT, Finder, Ranks, imported, report, score
from onward import Onward
from tests.support.postgres import Server


def _finder(onward: Onward, team: bool) -> Finder:
    def find(text: str) -> list[str | None]:
        hits = onward.search(text, keyword=True, team=team, limit=LIMIT).items
        return [hit.session for hit in hits]

    return find


def recall(data: Path, server: Server, project: Path) -> None:
    """Each conversation has a hub of its own, as it is searched alone in the local benchmark."""
    ranks: Ranks = {}
    project.mkdir()
    for haystack in datasets.locomo(data / "retrieval"):
        database = server.add_database("keeper")
        sessions = [each | {"project": str(project)} for each in haystack.sessions]
        with (
            imported(haystack._replace(sessions=sessions), project) as writer,
            Onward(project / f"{haystack.name}-reader", project, discover=False) as reader,
        ):
            writer.init_hub(owner := server.url("keeper", database))
            for role, member in (("writer", writer), ("reader", reader)):
                server.add_role(role)
                writer.grant_hub(role, url=owner)
                member.join_hub(server.url(role, database))
            writer.push_hub(agree=True)
            ways = {
                "local keywords": _finder(writer, team=False),
                "all on the hub": _finder(reader, team=True),
            }
            score(ranks, "LoCoMo", haystack.questions, ways)
    report(ranks)
