"""What turns text into vectors, chosen by the settings."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from onward.base.errors import OnwardError
from onward.base.extras import how_to_add
from onward.home.config import EmbeddingSettings
from onward.home.location import absolute

if TYPE_CHECKING:
    from onward.search.semantic.vectors import Floats

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# In order of preference: int8 is as good as the rest, and a quarter of the size.
ONNX_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
UNAVAILABLE = {"no_extra", "no_model", "bad_model", "endpoint_error", "bad_endpoint", "damaged"}
"""Failures that leave search by keywords to be tried."""
_MODULES = {"onnx": ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")}


class RefusedError(OnwardError):
    """A model would not take these texts, and may take fewer or shorter ones."""


class Model(Protocol):
    name: str
    batch: int
    """How many texts are best given at once."""

    def reads_whole(self, text: str) -> bool:
        """False if the end of this text would be cut off."""

    def embed(self, texts: Sequence[str]) -> "Floats":
        """A row for each text."""


def is_folder(settings: EmbeddingSettings, home: str) -> bool:
    named = settings.model
    is_path = named.startswith((".", "~")) or os.path.isabs(named)
    return is_path or bool(named and os.path.isdir(os.path.join(home, named)))


def folder_of(settings: EmbeddingSettings, home: str) -> str:
    if is_folder(settings, home):
        return absolute(settings.model, home)
    return os.path.join(home, "models", (settings.model or DEFAULT_MODEL).replace("/", "--"))


def onnx_file(folder: str) -> str | None:
    """None unless the folder holds a whole model."""
    if not os.path.isfile(os.path.join(folder, "tokenizer.json")):
        return None
    return next(filter(os.path.isfile, (os.path.join(folder, each) for each in ONNX_FILES)), None)


def missing_download(settings: EmbeddingSettings, home: str) -> str | None:
    """The hub name of the model, if it is yet to be fetched."""
    is_from_hub = settings.provider == "onnx" and not is_folder(settings, home)
    is_missing = is_from_hub and not onnx_file(folder_of(settings, home))
    return settings.model or DEFAULT_MODEL if is_missing else None


def require_extra(settings: EmbeddingSettings) -> None:
    if settings.provider == "none":
        raise OnwardError("semantic_off", 'config.toml sets the embedding provider to "none".')
    missing = [name for name in _MODULES.get(settings.provider, ("numpy",)) if not find_spec(name)]
    if missing == ["onnxruntime"] and sys.platform == "darwin":
        raise OnwardError(
            "no_extra",
            "Search by meaning needs onnxruntime, which has no build for this Python on this Mac."
            " Install Onward with Python 3.13, or set an embedding endpoint in config.toml.",
        )
    if missing:
        message = f"Search by meaning needs more packages. {how_to_add('semantic')}"
        raise OnwardError("no_extra", message)


def open_model(settings: EmbeddingSettings, home: str, *, is_bulk: bool = False) -> Model:
    """Downloads nothing. With `is_bulk` it may take every core, or wait long for an endpoint."""
    require_extra(settings)
    if missing_download(settings, home):
        raise OnwardError("no_model", "`onward embed` fetches the model for search by meaning.")
    if settings.provider != "onnx":
        from onward.search.semantic.endpoint import Endpoint

        return Endpoint(settings, is_bulk)
    folder = folder_of(settings, home)
    if not (file := onnx_file(folder)):
        raise OnwardError("bad_model", f"{folder} needs a tokenizer.json and a model.onnx.")
    from onward.search.semantic.onnx import load

    name = f"{settings.model or DEFAULT_MODEL} ({os.path.getsize(file)} bytes)"
    return load(name, folder, file, is_bulk)
