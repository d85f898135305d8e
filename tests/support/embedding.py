"""A server that speaks Ollama's and OpenAI's embedding protocols, with a model of a few topics."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOPICS = (
    {"login", "password", "authentication", "credentials", "signin"},
    {"invoice", "billing", "payment", "charged", "money"},
    {"slow", "latency", "sluggish", "performance"},
)


def vector(text, length):
    found = [0.0] * length
    for word in re.findall(r"\w+", text.lower()):
        topic = next((at for at, words in enumerate(TOPICS) if word in words), None)
        if topic is None:
            found[len(TOPICS) + zlib.crc32(word.encode()) % (length - len(TOPICS))] += 0.1
        else:
            found[topic] += 1
    return found


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, dict(self.headers), body))
        vectors = [vector(text, server.length) for text in body["input"]]
        data = [{"index": at, "embedding": each} for at, each in enumerate(vectors)][::-1]
        usual = {"embeddings": vectors} if self.path == "/api/embed" else {"data": data}
        status, reply = server.script(body) or (200, usual)
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    length = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []
        self.script = lambda body: None
        self.url = f"http://127.0.0.1:{self.server_port}"

    @property
    def texts(self):
        return [text for _, _, body in self.requests for text in body["input"]]

    def use(self, provider="ollama", **settings):
        configure(provider=provider, **{"url": self.url, "model": "topics"} | settings)


def configure(**settings):
    home = Path.home() / ".onward"
    home.mkdir(mode=0o700, exist_ok=True)
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    (home / "config.toml").write_text("\n".join(["[embedding]", *lines]))


@contextmanager
def running_endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.use()
        yield server
        server.shutdown()
