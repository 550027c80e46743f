"""A `tokenizer.json`, without transformers."""

import gc
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

from ...storage.files import Record, read_record


@contextmanager
def _no_collection() -> Iterator[None]:
    """Looking for garbage among a vocabulary's entries would double the time to read them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class FileTokenizer:
    """Gives each text's ids, with none added. Several threads can share it.

    Indexing a Unigram vocabulary of 250,000 subwords takes two seconds and 300 MB. So each call
    indexes only those that occur in its texts, which gives the same ids.
    """

    @_no_collection()
    def __init__(self, path: Path) -> None:
        rules = read_record(path)
        rules.update(truncation=None, padding=None)
        self._ids: dict[str, int] = {}
        if _is_plain_unigram(rules):
            model, rules["added_tokens"] = rules["model"], []
            vocabulary = model["vocab"]
            self._ids = {piece: number for number, (piece, _) in enumerate(vocabulary)}
            self._scores = np.array([score for _, score in vocabulary])
            self._longest = max(map(len, self._ids))
            # The score of an unknown character follows from that of the rarest subword.
            rarest = self._scores.argmin()
            self._always = [vocabulary[number][0] for number in (model["unk_id"], rarest)]
            model.update(vocab=[vocabulary[model["unk_id"]]], unk_id=0)
        self._tokenizer = Tokenizer.from_str(json.dumps(rules))
        self._tokenizer.encode_special_tokens = True  # a "<s>" in the text is text

    def __call__(self, texts: list[str]) -> list[list[int]]:
        if not self._ids:
            return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        normalizer, splitter = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        normal = map(normalizer.normalize_str, texts) if normalizer else texts
        parts = [[part for part, _ in splitter.pre_tokenize_str(text)] for text in normal]
        pieces = self._pieces_in(part for own in parts for part in own)
        ids = [self._ids[piece] for piece in pieces]
        model = Unigram(list(zip(pieces, self._scores[ids].tolist(), strict=True)), 0)
        return [[ids[token.id] for part in own for token in model.tokenize(part)] for own in parts]

    def _pieces_in(self, parts: Iterable[str]) -> list[str]:
        """The unknown subword comes first."""
        found = (
            piece
            for part in parts
            for start in range(len(part))
            for end in range(start + 1, min(start + self._longest, len(part)) + 1)
            if (piece := part[start:end]) in self._ids
        )
        return list(dict.fromkeys([*self._always, *found]))


def _is_plain_unigram(rules: Record) -> bool:
    model = rules["model"]
    if model.get("type") != "Unigram" or model.get("byte_fallback") or model["unk_id"] is None:
        return False
    return bool(rules["pre_tokenizer"]) and all(t["special"] for t in rules["added_tokens"])
