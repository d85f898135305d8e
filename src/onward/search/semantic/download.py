"""Fetching a model from the hub: the only download that Onward makes."""

import hashlib
import os
from tempfile import TemporaryDirectory

from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.home.location import make_private_folder
from onward.search.semantic.model import DEFAULT_MODEL, ONNX_FILES

_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DEFAULT_SHA256 = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


def download(name: str, folder: str, home: str) -> None:
    """Nothing reaches `folder` until it is all there and, for the default model, checked."""
    make_private_folder(home)
    os.makedirs(models := os.path.dirname(folder), exist_ok=True)
    with TemporaryDirectory(prefix=".download-", dir=models) as staging:
        if name == DEFAULT_MODEL:
            files = [_fetch(name, (file,), _DEFAULT_REVISION, staging) for file in _DEFAULT_SHA256]
            for file in files:
                _verify(file, staging)
        else:
            files = [_fetch(name, its, None, staging) for its in (("tokenizer.json",), ONNX_FILES)]
        for file in files:
            os.makedirs(os.path.dirname(target := os.path.join(folder, file)), exist_ok=True)
            os.replace(os.path.join(staging, file), target)


def _fetch(name: str, choices: tuple[str, ...], revision: str | None, folder: str) -> str:
    """The first of these files that the hub has."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # Or it prints each of its retries.
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    failures: list[Exception] = []
    for file in choices:
        try:
            hf_hub_download(name, file, revision=revision, local_dir=folder, token=False)
        except LocalEntryNotFoundError as error:  # No answer, so other files are not worth trying.
            message = f"Could not fetch {name}, because Hugging Face could not be reached."
            raise OnwardError("download_failed", message) from error
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            failures.append(error)
        else:
            return file
    cause = one_line(clean(str(failures[0])), 200)
    message = f"Could not fetch {name}, which needs a tokenizer.json and an ONNX file: {cause}"
    raise OnwardError("download_failed", message)


def _verify(file: str, folder: str) -> None:
    with open(os.path.join(folder, file), "rb") as fetched:
        if hashlib.file_digest(fetched, "sha256").hexdigest() != _DEFAULT_SHA256[file]:
            message = f"{file} of {DEFAULT_MODEL} has the wrong checksum, so nothing was kept."
            raise OnwardError("download_failed", message)
