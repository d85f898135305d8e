"""Sources and settings."""

from collections import Counter

from starlette.responses import Response

from onward.base.errors import OnwardError, UsageError
from onward.home.config import EmbeddingSettings
from onward.search.semantic import endpoint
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


def show(visit: Visit, error: str | None = None) -> Response:
    onward = visit.onward
    return visit.page(
        "settings",
        400 if error else 200,
        settings=onward.settings(),
        described=onward.projects().items,
        missing_model=onward.missing_model(),
        error=error,
    )


def _choose_model(visit: Visit) -> None:
    changes: dict[str, object] = {name: visit.get(name) for name in ("provider", "model", "url")}
    changes["allow_remote"] = bool(visit.get("allow_remote")) or None
    if (provider := visit.get("provider")) in ("ollama", "openai"):
        chosen = EmbeddingSettings(
            "ollama" if provider == "ollama" else "openai",
            visit.get("model") or "",
            visit.get("url") or "",
        )
        try:
            url = endpoint.address(chosen)
        except OnwardError:
            raise UsageError(
                "An endpoint needs a model, and an http(s) URL without a login."
            ) from None
        if not (endpoint.is_loopback(url) or changes["allow_remote"]):
            raise UsageError(
                "That endpoint is on another machine. Tick the box to send text there."
            )
    visit.onward.configure({f"embedding.{name}": value for name, value in changes.items()})


def save(visit: Visit) -> Response:
    onward = visit.onward
    try:
        match visit.get("part"):
            case "agents":
                chosen = visit.form.get("enabled", [])
                changed = [
                    each
                    for each in onward.settings().agents
                    if each.enabled != (each.name in chosen)
                ]
                onward.configure(
                    {f"agents.{each.name}.enabled": not each.enabled for each in changed}
                )
            case "embedding":
                _choose_model(visit)
            case "projects" if name := visit.get("exclude"):
                onward.exclude_project(name)
            case "projects" if name := visit.get("include"):
                onward.include_project(name)
            case _:
                raise UsageError("There is no such setting.")
    except OnwardError as error:
        return show(visit, error.message)
    return visit.done(visit.url("/settings"))
