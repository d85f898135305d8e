"""Sources and settings."""

from collections import Counter

from starlette.responses import Response

from onward.base.errors import OnwardError, UsageError
from onward.home.config import EmbeddingSettings
from onward.search.semantic import endpoint
from onward.setup.settings import Settings
from onward.web.edited import Edited, Fields, as_seen, edited, in_turn
from onward.web.visit import Visit

_SOURCES_SHOWN = 200


def sources(visit: Visit) -> Response:
    page = visit.onward.sources()
    every = page.items
    while page.next_cursor:
        page = visit.onward.sources(cursor=page.next_cursor)
        every += page.items
    totals: dict[str, Counter[str]] = {}
    for each in every:
        skipped = sum(each.skipped.values())
        counts = {"sessions": each.sessions, "messages": each.messages, "skipped": skipped}
        totals.setdefault(each.agent, Counter()).update(counts, sources=1)
    chosen = [each for each in every if visit.get("agent") in (None, each.agent)]
    chosen.sort(key=lambda each: (not (each.warning or each.skipped), each.state == "ok"))
    start = visit.number("from") or 0
    end = start + _SOURCES_SHOWN
    more = end if len(chosen) > end else None
    return visit.page("sources", totals=totals, sources=chosen[start:end], more=more)


def _ticked(is_on: bool) -> str:
    return "1" if is_on else ""


def _agent_fields(settings: Settings) -> dict[str, str]:
    return {each.name: _ticked(each.enabled) for each in settings.agents}


def _model_fields(settings: Settings) -> dict[str, str]:
    chosen = settings.config.embedding
    texts = {name: getattr(chosen, name).strip() for name in ("provider", "model", "url")}
    return texts | {"allow_remote": _ticked(chosen.allow_remote)}


def show(visit: Visit, error: str | None = None, unsaved: Edited | None = None) -> Response:
    onward, settings = visit.onward, visit.onward.settings()
    model, (changes, conflicts) = _model_fields(settings), unsaved or Edited({}, [])
    return visit.page(
        "settings",
        400 if error else 409 if conflicts else 200,
        settings=settings,
        seen={"agents": as_seen(_agent_fields(settings)), "embedding": as_seen(model)},
        embedding=model | changes,
        conflicts=conflicts,
        wiring=onward.wiring(),
        described=onward.projects().items,
        missing_model=onward.missing_model(),
        error=error,
    )


def _choose_agents(visit: Visit) -> None:
    saved = _agent_fields(visit.onward.settings())
    typed = {name: _ticked(name in visit.form.get("enabled", [])) for name in saved}
    changes = edited(visit, typed, saved).changes
    visit.onward.configure({f"agents.{name}.enabled": bool(on) for name, on in changes.items()})


def _check_model(fields: Fields) -> None:
    if fields["provider"] in ("ollama", "openai"):
        chosen = EmbeddingSettings(
            "ollama" if fields["provider"] == "ollama" else "openai", fields["model"], fields["url"]
        )
        try:
            url = endpoint.address(chosen)
        except OnwardError:
            raise UsageError(
                "An endpoint needs a model, and an http(s) URL without a login."
            ) from None
        if not (endpoint.is_loopback(url) or fields["allow_remote"]):
            raise UsageError(
                "That endpoint is on another machine. Tick the box to send text there."
            )


def _choose_model(visit: Visit) -> Edited | None:
    """The edit, if a conflict keeps it from being saved."""
    saved = _model_fields(visit.onward.settings())
    typed = {name: visit.get(name) or "" for name in saved}
    if (found := edited(visit, typed, saved)).conflicts:
        return found
    after = saved | found.changes
    # Leave to send text to one machine, given in another tab, is not leave for this one.
    is_allowed = after["allow_remote"] and (typed["allow_remote"] or "url" not in found.changes)
    _check_model(after | {"allow_remote": _ticked(bool(is_allowed))})
    values = after | {"allow_remote": bool(after["allow_remote"])}
    visit.onward.configure({f"embedding.{name}": values[name] or None for name in found.changes})
    return None


@in_turn
def save(visit: Visit) -> Response:
    onward = visit.onward
    try:
        match visit.get("part"):
            case "agents":
                _choose_agents(visit)
            case "embedding":
                if unsaved := _choose_model(visit):
                    return show(visit, unsaved=unsaved)
            case "projects" if name := visit.get("exclude"):
                onward.exclude_project(name)
            case "projects" if name := visit.get("include"):
                onward.include_project(name)
            case _:
                raise UsageError("There is no such setting.")
    except OnwardError as error:
        return show(visit, error.message)
    return visit.done(visit.url("/settings"))
