from collections.abc import Sequence
from functools import partial
from typing import Unpack

from transformers import BatchFeature, PreTrainedTokenizerBase

from ...inference.subwords import parser_inputs
from ..layers.arrays import as_tensors
from ..processing import DiscourseProcessor, Texts, TokenizerOptions, subwords_of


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
        windows = partial(
            subwords_of(self.tokenizer).windows,
            window=self.window,
            overlap=self.overlap,
            shuffle_cuts=training,
        )
        inputs = parser_inputs(self._documents(documents, options), corpora, windows)
        return self._padded(as_tensors(inputs), options, self.window)
