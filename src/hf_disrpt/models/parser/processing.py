from collections.abc import Sequence
from typing import Unpack

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import BatchFeature, PreTrainedTokenizerBase

from ...document import Document, sentence_starts
from ..processing import (
    DiscourseProcessor,
    Texts,
    TokenizerOptions,
    encode_windows,
)

UNKNOWN, INSIDE_SENTENCE, SENTENCE_START = range(3)


class EncoderForDiscourseParsingProcessor(DiscourseProcessor):
    """Turns texts or documents into overlapping windows of subwords, aligned to their words.

    Args:
        tokenizer: The backbone's tokenizer.
        window: The most subwords in one encoder input, special tokens included.
        overlap: How many subwords neighbouring windows share.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        window: int = 256,
        overlap: int = 32,
        **kwargs: object,
    ) -> None:
        self.window = window
        self.overlap = overlap
        super().__init__(tokenizer, **kwargs)

    def __call__(  # type: ignore[override]
        self,
        documents: Texts | None = None,
        *,
        corpora: Sequence[str] = (),
        training: bool = False,
        **options: Unpack[TokenizerOptions],
    ) -> BatchFeature:
        """Model inputs. Documents with the same words and sentences share their windows.

        Args:
            documents: A text or a document, or a batch of them.
            corpora: The model's `config.corpora`. A document of any other corpus gets no hint.
            training: Cut windows at random places, with no overlap.
            **options: A tokenizer's usual keywords, such as `padding` and `is_split_into_words`.
        """
        first_word: dict[tuple[tuple[str, ...], tuple[int, ...]], int] = {}
        marks: list[int] = []
        places, hints = [], []
        for document in self._documents(documents, options):
            text = tuple(document.forms), tuple(_sentence_marks(document))
            if text not in first_word:
                first_word[text] = len(marks)
                marks += text[1]
            places.append(first_word[text] + torch.arange(len(document.words)))
            hints.append(corpora.index(document.corpus) + 1 if document.corpus in corpora else 0)
        inputs = encode_windows(
            self.tokenizer,
            [forms for forms, _ in first_word],
            window=self.window,
            overlap=self.overlap,
            shuffle_cuts=training,
        )
        inputs["sentence_marks"] = torch.tensor([*marks, UNKNOWN])[inputs["subword_words"]]
        inputs["word_index"] = pad_sequence(places, batch_first=True, padding_value=-1)
        inputs["corpus_ids"] = torch.tensor(hints)
        return self._padded(inputs, options, self.window)


def _sentence_marks(document: Document) -> list[int]:
    starts = sentence_starts(document)
    marks = [UNKNOWN if starts is None else INSIDE_SENTENCE] * len(document.words)
    for index in starts or []:
        marks[index] = SENTENCE_START
    return marks
