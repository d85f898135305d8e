"""A model that runs in this process."""

import os
from collections.abc import Sequence
from functools import lru_cache

import numpy

from onward.base.errors import OnwardError
from onward.base.text import one_line
from onward.search.semantic.vectors import Floats

_MOST_TOKENS = 256


class OnnxModel:
    batch = 16

    def __init__(self, name: str, folder: str, file: str, all_cores: bool) -> None:
        # Unless told before it is imported, onnxruntime reports to its makers.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        self.name = name
        tokenizer = tokenizers.Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 0 if all_cores else 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.embed(["Does it run?"])

    def reads_whole(self, text: str) -> bool:
        return len(self._tokenizer.encode(text).ids) < _MOST_TOKENS

    def embed(self, texts: Sequence[str]) -> Floats:
        # One at a time: padding costs what batches save, and an int8 model's results would
        # depend on what else is in the batch.
        return numpy.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Floats:
        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        given = {name: known[name] for name in self._inputs}
        found: Floats = self._session.run([self._output], given)[0][0]
        return found.mean(axis=0) if found.ndim == 2 else found


@lru_cache(maxsize=2)
def load(name: str, folder: str, file: str, all_cores: bool) -> OnnxModel:
    try:
        return OnnxModel(name, folder, file, all_cores)
    except Exception as error:  # Neither library has a base class for its errors.
        message = f"The model in {folder} cannot be run: {one_line(str(error), 200)}"
        raise OnwardError("bad_model", message) from error
