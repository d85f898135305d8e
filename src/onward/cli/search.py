from typing import Any

import click

from onward.api import Onward
from onward.base import times
from onward.base.paging import Page
from onward.cli import output
from onward.cli.options import (
    TAKES_ANY_TEXT,
    TEXT,
    history_filters,
    open_onward,
    paging,
    reporting,
    tag_option,
)
from onward.present import history
from onward.present.facts import project_name
from onward.search.hits import Hit
from onward.search.results import KINDS

_TRIED_ELSEWHERE = 5


@click.command(context_settings=TAKES_ANY_TEXT)
@click.argument("query", nargs=-1, required=True, type=TEXT)
@click.option("--exact", is_flag=True, help="Find the query as a substring, in any letter case.")
@click.option("--keyword", is_flag=True, help="Search by words only, not by meaning.")
@click.option(
    "--threshold",
    type=float,
    metavar="0-1",
    help="Drop hits by meaning that are less similar than this.",
)
@click.option(
    "--fusion", metavar="HOW", help="How to merge hits by words and by meaning: weighted or rrf."
)
@click.option(
    "--risk-aware",
    is_flag=True,
    help="Rank lower the hits that you marked as misleading with `feedback`.",
)
@click.option("--kind", metavar="KIND", help=f"Only one of: {', '.join(KINDS)}.")
@click.option("--type", metavar="TYPE", help="Only memories of this type.")
@click.option("--status", metavar="STATUS", help="Only memories with this status.")
@click.option(
    "--all", "everything", is_flag=True, help="Include resolved, superseded and archived memories."
)
@tag_option
@click.option(
    "--importance", type=int, metavar="1-5", help="Only memories at least this important."
)
@click.option("--session", metavar="REF", help="Only in this session and its subagents.")
@click.option("--team", is_flag=True, help="Include what colleagues have pushed to the hub.")
@history_filters
@paging(Onward.search)
@reporting
def search(query: tuple[str, ...], everything: bool, **options: Any) -> None:
    """Find what was remembered, said or run, in any agent.

    QUERY is any text: a question, a path, part of a name, an error. "Quoted phrases" must match.
    """
    onward = open_onward()
    if len(query) > 1 and (
        odd := [word for word in query if word.startswith("--") and " " not in word]
    ):
        output.note(f"Searching for {odd[0]} too, as it is not an option of this command.")
    options["status"] = options["status"] or ("all" if everything else None)
    page = onward.search(" ".join(query), **options)
    is_wide = options["all_projects"] or bool(options["session"])

    def show(page: Page[Hit]) -> None:
        is_poor = not (is_wide or options["cursor"]) and all(hit.weak for hit in page.items)
        others = _other_projects(onward, " ".join(query), options) if is_poor else []
        if page.items or not others:
            print_hits(onward, page, is_wide)
        if others:
            here = "Only weak matches" if page.items else "Nothing found"
            output.note(
                f"{here} in {onward.project}, but there are matches in {', '.join(others)}."
                " --all-projects shows them."
            )

    output.report(page, show)
    if page.notice:
        output.note(page.notice)


def _other_projects(onward: Onward, query: str, options: dict[str, Any]) -> list[str]:
    """The names of the first few that have more than a weak match."""
    wider: dict[str, Any] = {"all_projects": True, "keyword": True, "limit": _TRIED_ELSEWHERE}
    wider["team"] = False
    hits = onward.search(query, **options | wider).items
    projects = (hit.project for hit in hits if not hit.weak and hit.project != onward.project)
    return [project_name(each) for each in dict.fromkeys(projects) if each]


def print_hits(onward: Onward, page: Page[Hit], all_projects: bool) -> None:
    if not page.items:
        widen = "" if all_projects else f" in {onward.project}. --all-projects looks everywhere"
        output.note(f"Nothing found{widen}.")
    for hit in page.items:
        project = all_projects and hit.project and project_name(hit.project)
        about = (times.local(hit.at), history.hit_kind(hit), project, *history.hit_facts(hit, 60))
        output.line(output.short(hit.ref), output.remarks(*about))
        output.line(_marked(hit), indent=2)
        output.line()


def _marked(hit: Hit) -> output.Styled:
    parts: list[str] = []
    done = 0
    for start, end in hit.matches:
        parts += [
            hit.snippet[done:start],
            output.styled(hit.snippet[start:end], bold=True, fg="yellow"),
        ]
        done = end
    return output.joined(*parts, hit.snippet[done:], gap="")
