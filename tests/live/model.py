"""A model on loopback that answers from a script and keeps what it was sent."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import wire

ANSWER = "The scripted model has finished."
USAGE_LIMIT = object()


class Model(ThreadingHTTPServer):
    """A script yields one reply for each request: a `Call`, a text or `USAGE_LIMIT`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.follow(())
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def follow(self, script):
        self.script = iter(script)
        self.requests = []

    def reply_to(self, request):
        if not _offers_tools(request):  # A title or a summary: no part of the conversation.
            return "Untitled"
        self.requests.append("\n".join(_strings(request)))
        return next(self.script, ANSWER)


def _offers_tools(request):
    # Codex is the exception, with its tools among the input; headless, it asks for no titles.
    return bool(request.get("tools")) or "input" in request


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        dialect = next((d for end, d in wire.BY_ENDPOINT.items() if path.endswith(end)), None)
        if dialect is None:
            self._send(404, {}, "{}")
            return
        request = json.loads(body)
        reply = self.server.reply_to(request)
        if reply is USAGE_LIMIT:
            self._send(429, *wire.usage_limit(dialect))
        else:
            events = wire.stream(dialect, reply, request.get("model"))
            self._send(200, {"Content-Type": "text/event-stream"}, events)

    def _send(self, status, headers, text):
        body = text.encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        with contextlib.suppress(ConnectionError):  # The agent may have been killed.
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass
