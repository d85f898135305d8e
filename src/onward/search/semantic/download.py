"""Fetching a model from the hub: the only download that Onward makes."""

import os
from contextlib import suppress

from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.home.location import make_private_folder
from onward.search.semantic.model import ONNX_FILES, onnx_file


def download(name: str, folder: str, home: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    make_private_folder(home)
    failures: list[Exception] = []

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(name, file, local_dir=folder, token=False)
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            failures.append(error)
            return False
        return True

    if fetch("tokenizer.json"):
        any(map(fetch, ONNX_FILES))
    if not onnx_file(folder):
        with suppress(OSError):
            os.rmdir(folder)
        cause = one_line(clean(str(failures[0])), 200)
        message = f"Could not fetch {name}, which needs a tokenizer.json and an ONNX file: {cause}"
        raise OnwardError("download_failed", message)
