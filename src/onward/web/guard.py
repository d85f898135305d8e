"""Who may ask: any web page and any local user can reach a loopback port.

A browser sends a host's cookies to all of its ports, so a cookie alone admits nobody. Pages are
under a secret path, which no other server is told, and a request needs both.
"""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_READING = ("GET", "HEAD")


def _is_same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


class Keys:
    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.cookie = secrets.token_urlsafe(24)
        self.prefix = f"/{secrets.token_hex(16)}"
        self._ticket: str | None = None
        self._ticket_file: str | None = None

    def new_ticket(self, start: str) -> str:
        """The address of a private file that leads a browser in, once.

        All users can read a browser's command line, so no secret may be on it.
        """
        self._ticket = secrets.token_urlsafe(24)
        descriptor, self._ticket_file = tempfile.mkstemp(".html", "onward-")
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(f'<meta http-equiv="refresh" content="0;url={start}{self._ticket}">')
        return Path(self._ticket_file).as_uri()

    def withdraw_ticket(self) -> None:
        file, self._ticket, self._ticket_file = self._ticket_file, None, None
        if file:
            with suppress(OSError):
                os.remove(file)

    def admit(self, given: str | None) -> bool:
        if _is_same(given, self._ticket):
            self.withdraw_ticket()
            return True
        return _is_same(given, self.token)


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, port: int, keys: Keys, read_only: bool) -> None:
        super().__init__(app)
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._keys = keys
        self._cookie = f"onward-{port}"
        self._read_only = read_only

    def _refusal(self, request: Request, is_admitted: bool) -> tuple[str, int] | None:
        host = request.headers.get("host", "")
        if host not in self._hosts:
            return "Onward answers only at the address that it printed.", 403
        is_reading = request.method in _READING
        is_visit = is_reading and request.headers.get("sec-fetch-dest") == "document"
        is_own = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if request.headers.get("origin") not in (None, f"http://{host}") or not (
            is_own or is_visit
        ):
            return "Other sites cannot use Onward.", 403
        if not is_admitted:
            return (
                "Open the address that `onward ui` printed. Its token changes with each run.",
                401,
            )
        if self._read_only and not is_reading:
            return "This was started with --read-only.", 403
        return None

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        brings_token = self._keys.admit(request.query_params.get("token"))
        scope, prefix = request.scope, self._keys.prefix
        if has_prefix := _is_same(scope["path"][: len(prefix)], prefix):
            scope["path"] = "/" + scope["path"][len(prefix) :].removeprefix("/")
        scope["prefix"] = prefix
        has_cookie = _is_same(request.cookies.get(self._cookie), self._keys.cookie)
        if refusal := self._refusal(request, brings_token or (has_prefix and has_cookie)):
            response: Response = PlainTextResponse(*refusal)
        else:
            response = await call_next(request)
            if brings_token:
                # A strict one would be held back on reloading a page that a file led to.
                response.set_cookie(
                    self._cookie, self._keys.cookie, path=prefix, httponly=True, samesite="lax"
                )
        response.headers.update(_HEADERS)
        return response
