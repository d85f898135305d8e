"""A line for each session that a brief mentions without describing it."""

from onward.brief import priorities
from onward.brief.choice import Chosen
from onward.brief.latest import may_be_running
from onward.brief.layout import Layout, code, inline
from onward.history.sessions import Sessions


def offer_other_sessions(sessions: Sessions, layout: Layout, chosen: Chosen) -> None:
    groups = (
        ("## Also cut off here", chosen.also_open, False),
        ("## Since then", (chosen.since,) if chosen.since else (), False),
        ("## On other branches", chosen.elsewhere, True),
    )
    for heading, group, names_branch in groups:
        section = layout.section(heading)
        for position, stored in enumerate(group):
            from onward.brief.handoff_text import why_it_stopped

            session = stored.session
            where = f", on branch {code(session.branch or '', 80)}" if names_branch else ""
            opener = f"`onward context --session {inline(sessions.short(session.ref))}`"
            why = why_it_stopped(stored, may_be_running(stored))
            line = f"- {code(session.title, 70)}: {why}{where}. {opener}"
            layout.offer(section, priorities.ALSO_CUT_OFF.nth(position).worded(line))
