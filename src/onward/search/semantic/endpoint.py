"""A model behind Ollama's `/api/embed` or an OpenAI-compatible `/v1/embeddings`."""

import http.client
import ipaddress
import os
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.home.config import EmbeddingSettings

if TYPE_CHECKING:
    from onward.search.semantic.vectors import Floats

_OLLAMA_URL, _OLLAMA_MODEL = "http://127.0.0.1:11434", "nomic-embed-text"
_BUSY = (429, 500, 502, 503, 504)
_PAUSES_IN_BULK = (0.5, 2, 8)
_LONGEST_PAUSE = 60
_LARGEST_REPLY = 64 * 1024 * 1024


class _Entry(Struct):
    embedding: list[float]
    index: int = 0


class _Reply(Struct):
    embeddings: list[list[float]] = []
    data: list[_Entry] = []


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The text and the key go to the address that was set, and to no other."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def address(settings: EmbeddingSettings) -> str:
    is_ollama = settings.provider == "ollama"
    given = settings.url.strip().rstrip("/") or (_OLLAMA_URL if is_ollama else "")
    given = given if "://" in given else f"http://{given}"
    try:
        parts = urlsplit(given)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.username or not (settings.model or is_ollama):
        message = "[embedding] in config.toml needs a model, and an http(s) url without a login."
        raise OnwardError("bad_endpoint", message)
    if is_ollama:
        path = parts.path.removesuffix("/embeddings").removesuffix("/embed").removesuffix("/api")
        path = path.removesuffix("/v1") + "/api/embed"
    else:
        path = (parts.path.removesuffix("/embeddings") or "/v1") + "/embeddings"
    return parts._replace(path=path).geturl()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Endpoint:
    # Far below OpenAI's 2,048 inputs and 300,000 tokens, and quick enough on a laptop's Ollama.
    batch = 32

    def __init__(self, settings: EmbeddingSettings, is_bulk: bool) -> None:
        self._url = address(settings)
        is_local = is_loopback(self._url)
        if not (is_local or settings.allow_remote):
            raise OnwardError(
                "bad_endpoint",
                f"{self._url} is not on this machine. To send your text there, set"
                " allow_remote = true under [embedding] in config.toml.",
            )
        self._model = settings.model or _OLLAMA_MODEL
        self.name = f"{settings.provider}:{self._model}"
        self._is_bulk = is_bulk
        self._headers = {"Content-Type": "application/json"}
        if key := os.environ.get(settings.api_key_env, "").strip():
            self._headers["Authorization"] = f"Bearer {key}"
        proxies = urllib.request.ProxyHandler({} if is_local else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def embed(self, texts: Sequence[str]) -> "Floats":
        import numpy

        # OpenAI refuses an empty string.
        body = {"model": self._model, "input": [text.strip() or "-" for text in texts]}
        try:
            reply = msgspec.json.decode(self._post(msgspec.json.encode(body)), type=_Reply)
            ordered = sorted(reply.data, key=lambda entry: entry.index)
            rows = reply.embeddings or [entry.embedding for entry in ordered]
            vectors = numpy.array(rows).clip(-1e15, 1e15).astype(numpy.float32)
        except (ValueError, RecursionError):
            vectors = numpy.zeros(0, numpy.float32)
        if len(vectors) != len(texts) or not vectors.size:
            raise self._failure("did not answer with one vector for each text")
        return vectors

    def _post(self, body: bytes) -> bytes:
        pauses = list(_PAUSES_IN_BULK if self._is_bulk else ())
        request = urllib.request.Request(self._url, body, self._headers)
        while True:
            try:
                with self._opener.open(request, timeout=120 if self._is_bulk else 5) as response:
                    return bytes(response.read(_LARGEST_REPLY))
            except urllib.error.HTTPError as error:
                with error:
                    if error.code not in _BUSY or not pauses:
                        said = error.read(2_000).decode(errors="replace")
                        raise self._failure(f"answered {error.code}: {said}") from None
                asked, pause = error.headers.get("Retry-After", ""), pauses.pop(0)
                time.sleep(min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)
            except (OSError, http.client.HTTPException) as error:
                cause = getattr(error, "reason", error)
                raise self._failure(f"cannot be reached ({cause})") from None

    def _failure(self, what: str) -> OnwardError:
        return OnwardError("endpoint_error", one_line(clean(f"{self._url} {what}"), 300) + ".")
