import click

from onward.cli import output
from onward.cli.explain import print_explanation
from onward.cli.options import reporting, use
from onward.cli.search import print_hits
from onward.demo import demo_home

_ERROR = "sqlite3.OperationalError: no such table: rides"
_LINE = "bikes/fares.py:1"
_QUESTION = "why did we drop Redis"


@click.command()
@reporting
def demo() -> None:
    """See a handoff, a lesson and a traced line, on sample logs."""
    onward = use(demo_home())
    brief, recall = onward.context(), onward.context_for(_ERROR)
    origin, hits = onward.explain(_LINE), onward.search(_QUESTION)

    def as_text(_: object) -> None:
        _step("Claude Code has just hit its usage limit. The next agent starts with:", "context")
        output.line(brief.text)
        _step("You paste an error that Codex met before. A hook adds:", f'context --for "{_ERROR}"')
        output.line(recall.text)
        _step("Why does the code say FREE_MINUTES = 32?", f"explain {_LINE}")
        print_explanation(origin)
        _step("And what did Codex settle last week?", f'search "{_QUESTION}"')
        print_hits(onward, hits, all_projects=False)
        output.line("Now run `onward context` in a project of your own.")

    output.report({"context": brief, "recall": recall, "explain": origin, "search": hits}, as_text)


def _step(story: str, arguments: str) -> None:
    output.line(output.dim(story))
    output.line(output.styled(f"$ onward {arguments}\n", bold=True))
