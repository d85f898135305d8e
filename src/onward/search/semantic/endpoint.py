"""A model behind Ollama's `/api/embed` or an OpenAI-compatible `/v1/embeddings`."""

import ipaddress
import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.home.config import EmbeddingSettings
from onward.search.semantic.model import RefusedError

if TYPE_CHECKING:
    import urllib3

    from onward.search.semantic.vectors import Floats

_OLLAMA_URL, _OLLAMA_MODEL = "http://127.0.0.1:11434", "nomic-embed-text"
_BUSY = (429, 502, 503, 504)
# For too long a text, Ollama answers 400 and llama.cpp 500.
_REFUSING = (400, 413, 422, 500)
_RETRIES_IN_BULK = 3
_LONGEST_PAUSE = 60
_LONGEST_TEXT = 2_000
_LARGEST_REPLY = 64 * 1024 * 1024


class _Entry(Struct):
    embedding: list[float]
    index: int = 0


class _Reply(Struct):
    embeddings: list[list[float]] = []
    data: list[_Entry] = []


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
        self._is_local = is_loopback(self._url)
        if not (self._is_local or settings.allow_remote):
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

    def reads_whole(self, text: str) -> bool:
        return len(text) <= _LONGEST_TEXT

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

    @cached_property
    def _pool(self) -> "urllib3.PoolManager":
        import urllib.request

        import urllib3

        parts = urlsplit(self._url)
        proxy = None if self._is_local else urllib.request.getproxies().get(parts.scheme)
        if not proxy or urllib.request.proxy_bypass(parts.netloc):
            return urllib3.PoolManager()
        url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
        return urllib3.ProxyManager(url._replace(auth=None).url, proxy_headers=login)

    def _post(self, body: bytes) -> bytes:
        import urllib3

        retry = urllib3.Retry(
            total=_RETRIES_IN_BULK if self._is_bulk else 0,
            connect=0,
            read=False,
            other=0,
            allowed_methods=["POST"],
            status_forcelist=_BUSY,
            backoff_factor=2,
            retry_after_max=_LONGEST_PAUSE,
            raise_on_status=False,
        )
        try:
            with self._pool.request(
                "POST",
                self._url,
                body=body,
                headers=self._headers,
                timeout=120 if self._is_bulk else 5,
                retries=retry,
                # The text and the key go to the address that was set, and to no other.
                redirect=False,
                preload_content=False,
            ) as response:
                if response.status < 300:
                    return response.read(_LARGEST_REPLY)
                said = response.read(2_000).decode(errors="replace")
        except (OSError, urllib3.exceptions.HTTPError) as error:
            cause = error.reason if isinstance(error, urllib3.exceptions.MaxRetryError) else error
            raise self._failure(
                f"cannot be reached ({(cause and cause.__cause__) or cause})"
            ) from None
        kind = RefusedError if response.status in _REFUSING else OnwardError
        raise self._failure(f"answered {response.status}: {said}", kind)

    def _failure(self, what: str, kind: type[OnwardError] = OnwardError) -> OnwardError:
        return kind("endpoint_error", one_line(clean(f"{self._url} {what}"), 300) + ".")
