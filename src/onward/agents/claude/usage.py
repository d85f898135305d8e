"""Tokens and cost in Claude Code's logs."""

from onward.agents.claude.records import Body, Record
from onward.agents.metering import amount
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript, digest


def record_tokens(transcript: Transcript, record: Record, body: Body) -> None:
    """Each block of a reply has a line that repeats the figures, while the output grows."""
    if used := as_object(body.usage):
        transcript.usage(
            f"{body.id} {record.request_id}" if body.id or record.request_id else record.uuid,
            body.model,
            input=used.get("input_tokens"),
            output=used.get("output_tokens"),
            cache_read=used.get("cache_read_input_tokens"),
            cache_write=used.get("cache_creation_input_tokens"),
            cost=record.cost,
        )


def record_cost(transcript: Transcript, record: Record, spent: dict[int, float]) -> None:
    """What was added to the running totals in `spent`, dated as the work before it."""
    session = transcript.session
    # A fork's first total includes its original's, and does not say how much that was.
    is_inherited = bool(session.forked_from) and not spent
    transcript.at = session.updated_at
    for model, used in as_object(record.model_usage).items():
        if (total := amount(as_object(used).get("costUSD"))) is None:
            continue
        counter = digest(f"{record.start_time} {model}")
        before = spent.get(counter, 0)
        spent[counter] = max(before, total)
        if total > before and not is_inherited:
            # The total marks a long context, as in `claude-opus-4-6[1m]`. The calls do not.
            transcript.usage(f"{counter} {total}", model.partition("[")[0], cost=total - before)
