"""A cross-encoder on ONNX Runtime."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from cypherguard.errors import UsageError
from cypherguard.tools.extras import needs_extra

_MAX_TOKENS = 512


class CrossEncoder:
    """Scores texts against a query; higher is better. Safe to share among threads.

    `model` is a folder, or a Hugging Face repository to download, with `tokenizer.json` and the ONNX `file`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "cross-encoder/ms-marco-MiniLM-L6-v2",
        *,
        file: str = "onnx/model.onnx",
        revision: str | None = None,
    ) -> None:
        with needs_extra("rerank"):
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        weights, vocabulary = (_located(model, name, revision) for name in (file, "tokenizer.json"))
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.truncation, tokenizer.padding = Truncation(_MAX_TOKENS), None
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def __call__(self, query: str, texts: Sequence[str]) -> list[float]:
        # One pair at a time: on a CPU, padding a batch costs more than batching saves.
        return [self._score(query, text) for text in texts]

    def _score(self, query: str, text: str) -> float:
        import numpy

        pair = self._tokenizer.encode((query, text), encode_special_tokens=True)
        given = {"input_ids": pair.ids, "attention_mask": pair.attention_mask, "token_type_ids": pair.type_ids}
        logits = self._session.run(None, {name: numpy.array([given[name]], numpy.int64) for name in self._inputs})[0]
        if logits.size != 1:
            raise UsageError("this model is no cross-encoder: it does not give one score for a pair of texts")
        return float(logits.item())


def _located(model: str | os.PathLike[str], name: str, revision: str | None) -> str:
    if not isinstance(model, str) or os.path.isdir(model):
        if not (path := Path(model, name)).is_file():
            raise FileNotFoundError(f"the model's folder has no {name}: {model}")
        return str(path)
    with needs_extra("rerank"):
        from huggingface_hub import hf_hub_download
    try:
        return hf_hub_download(model, name, revision=revision)
    except (OSError, ValueError) as error:
        raise OSError(f"{model} is not a folder, and its {name} cannot be downloaded: {error}") from error
