"""The taggers' inputs: rows of words, their subwords for each encoder, and their syntax."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, Self, Unpack

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase
from transformers.utils import cached_file

from ...core.document import Document, sentence_starts
from ...inference.batching import cut_windows
from ...storage.files import PathLike
from ..backbones import Backbones, backbone_list, hub_options, load_tokenizer
from ..layers.arrays import as_tensors
from ..processing import DiscourseProcessor, Texts, TokenizerOptions, subwords_of, widened

# Those of Universal Dependencies, after "not known". Trained embeddings depend on the order.
POS_TAGS = (
    "_", "adj", "adp", "adv", "aux", "cconj", "det", "intj", "noun", "num", "part", "pron", "propn",
    "punct", "sconj", "sym", "verb", "x",
)  # fmt: skip
DEPENDENCIES = (
    "_", "acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound",
    "conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat",
    "goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan",
    "parataxis", "punct", "reparandum", "root", "vocative", "xcomp",
)  # fmt: skip
_POS_IDS = {name: index for index, name in enumerate(POS_TAGS)}
_DEPENDENCY_IDS = {name: index for index, name in enumerate(DEPENDENCIES)}


def syntax_ids(document: Document) -> list[tuple[int, int]]:
    """Subtypes differ between treebanks, so `obl:tmod` counts as `obl`."""
    if document.syntax is None:
        return [(0, 0)] * len(document.words)
    if len(document.syntax) != len(document.words):
        raise ValueError(
            f"Document {document.id!r} has {len(document.words)} words, but syntax for "
            f"{len(document.syntax)}. If the words have changed, set its syntax to None."
        )
    return [
        (_POS_IDS.get(pos.lower(), 0), _DEPENDENCY_IDS.get(relation.lower().partition(":")[0], 0))
        for pos, relation in document.syntax
    ]


class DiscourseTaggingProcessor(DiscourseProcessor):
    """Turns texts or documents into rows of words, and each row into every encoder's subwords.

    A row is a sentence. Where sentences are not known, or one is too long, rows are windows of
    words that overlap by a quarter. A row with too many subwords is windowed again.

    Args:
        tokenizer: The first backbone's tokenizer.
        others: Those of the other backbones, in order.
        row_words: The most words in a row.
        window: The most subwords in one encoder input, special tokens included.
        overlap: How many subwords neighbouring windows share.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        others: Sequence[PreTrainedTokenizerBase] = (),
        row_words: int = 128,
        window: int = 512,
        overlap: int = 64,
        **kwargs: object,
    ) -> None:
        if row_words < 2:
            raise ValueError(f"row_words must be at least 2, not {row_words}.")
        self._others = list(others)
        self.row_words = row_words
        self.window = window
        self.overlap = overlap
        super().__init__(tokenizer, **kwargs)

    @classmethod
    def from_backbones(cls, backbones: Backbones, **settings: int) -> Self:
        first, *others = map(load_tokenizer, backbone_list(backbones))
        return cls(first, others, **settings)

    @property
    def tokenizers(self) -> list[PreTrainedTokenizerBase]:
        return [self.tokenizer, *self._others]

    def __call__(  # type: ignore[override]
        self, documents: Texts | None = None, **options: Unpack[TokenizerOptions]
    ) -> BatchFeature:
        """Model inputs for a text or a document, or a batch of them. Labels are never read.

        It takes a tokenizer's usual keywords, such as `padding` and `is_split_into_words`.

        Returns:
            What `Subwords.windows` gives, for all encoders, with `window_encoders` (windows,) to
            tell them apart. Words are numbered through the rows: `row_index` (rows, words) has
            those of each row, `word_index` (documents, words) the copy of each that counts, and
            `syntax_ids` (words, 2) their parts of speech and dependency relations.
        """
        rows, row_index, word_index, syntax, total = [], [], [], [], 0
        for document in self._documents(documents, options):
            forms, ids, places = document.forms, syntax_ids(document), list[int]()
            for words, core in self._rows(document):
                rows.append(forms[words.start : words.stop])
                syntax += ids[words.start : words.stop]
                row_index.append(torch.arange(total, total + len(words)))
                places += [total + word - words.start for word in core]
                total += len(words)
            word_index.append(torch.tensor(places))
        inputs = self._windows(rows)
        inputs["row_index"] = pad_sequence(row_index, batch_first=True, padding_value=-1)
        inputs["word_index"] = pad_sequence(word_index, batch_first=True, padding_value=-1)
        inputs["syntax_ids"] = torch.tensor(syntax)
        return self._padded(inputs, options, self.window)

    def _rows(self, document: Document) -> Iterator[tuple[range, range]]:
        edges = sorted({0, *(sentence_starts(document) or []), len(document.words)})
        for start, end in pairwise(edges):
            for row, core in cut_windows(end - start, self.row_words, self.row_words // 4):
                words = range(start, end)
                yield words[row.start : row.stop], words[core.start : core.stop]

    def _windows(self, rows: list[list[str]]) -> dict[str, Tensor]:
        parts = [
            as_tensors(subwords_of(tokenizer).windows(rows, self.window, self.overlap))
            for tokenizer in self.tokenizers
        ]
        width = max(part["input_ids"].shape[1] for part in parts)
        parts = [widened(part, width, 0) for part in parts]
        inputs = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        counts = torch.tensor([len(part["input_ids"]) for part in parts])
        return {**inputs, "window_encoders": torch.repeat_interleave(counts)}

    # ProcessorMixin keeps a fixed set of tokenizers, and takes the first for any that is missing.

    def _folders(self) -> list[str]:
        return [f"tokenizer_{number}" for number in range(2, len(self.tokenizers) + 1)]

    def to_dict(self) -> dict[str, object]:
        return {**super().to_dict(), "others": self._folders()}

    def save_pretrained(
        self, save_directory: PathLike, push_to_hub: bool = False, **kwargs: Any
    ) -> list[str]:
        files = super().save_pretrained(save_directory)
        for folder, tokenizer in zip(self._folders(), self._others, strict=True):
            tokenizer.save_pretrained(Path(save_directory, folder))
        if push_to_hub:
            self.push_to_hub(kwargs.pop("repo_id", Path(save_directory).name), **kwargs)
        return files

    def _load_others(self, name: PathLike, options: Mapping[str, object]) -> None:
        for index, folder in enumerate(self._folders()):
            subfolder = str(PurePosixPath(str(options.get("subfolder") or ""), folder))
            place = hub_options(options) | {"subfolder": subfolder}
            cached_file(name, "tokenizer_config.json", **place)  # or an OSError
            self._others[index] = AutoTokenizer.from_pretrained(name, **place)
