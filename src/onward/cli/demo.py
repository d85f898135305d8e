import click

from onward.cli import output
from onward.cli.options import reporting, use
from onward.cli.search import print_hits
from onward.demo import demo_home

_QUESTION = "why did we drop Redis"


@click.command()
@reporting
def demo() -> None:
    """See a handoff and a search, on sample logs in a temporary home."""
    onward = use(demo_home())
    brief, hits = onward.context(), onward.search(_QUESTION)

    def as_text(_: object) -> None:
        _step("Claude Code has just hit its usage limit. For the next agent:", "onward context")
        output.line(brief.text)
        _step("And what did Codex settle last week?", f'onward search "{_QUESTION}"')
        print_hits(onward, hits, all_projects=False)
        output.line("Now run `onward context` in a project of your own.")

    output.report({"context": brief, "search": hits}, as_text)


def _step(story: str, command: str) -> None:
    output.line(output.dim(story))
    output.line(output.styled(f"$ {command}\n", bold=True))
