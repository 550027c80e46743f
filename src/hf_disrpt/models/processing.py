"""What the processors share: words to subwords, in windows that fit. Nothing is truncated."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, Self, TypedDict

from torch import Tensor
from torch.nn import functional
from transformers import BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from ..core.document import Document, with_words
from ..inference.subwords import SpecialIds, Subwords
from ..storage.files import PathLike
from .backbones import Backbones, backbone_list, load_tokenizer
from .base import SHIM_NAME, NoCopiedCode
from .bundled import find_bundle, naming_damage

Text = str | Document
Texts = Text | Sequence[Text] | Sequence[Sequence[str]]

# What pads each input that has a column for each subword, other than `input_ids`.
_PADDING = dict.fromkeys(["attention_mask", "core_mask", "sentence_marks", "token_type_ids"], 0)
_PADDING["subword_words"] = -1
# The models depend on these, so no other value is taken.
_FIXED_OPTIONS = {
    "return_tensors": "pt",
    "add_special_tokens": True,
    "return_attention_mask": True,
    "return_offsets_mapping": False,
    "return_overflowing_tokens": False,
}


class TokenizerOptions(TypedDict, total=False):
    """The keywords of a tokenizer that every processor takes.

    Batches are always padded. Nothing is truncated: a text over `max_length` subwords is refused.
    """

    text: Texts
    is_split_into_words: bool
    padding: bool | str
    pad_to_multiple_of: int | None
    truncation: bool | str | None
    max_length: int | None
    return_tensors: str | None
    verbose: bool


class DiscourseProcessor(NoCopiedCode, ProcessorMixin):
    tokenizer: PreTrainedTokenizerBase

    @property
    def tokenizers(self) -> list[PreTrainedTokenizerBase]:
        """One for each encoder."""
        return [self.tokenizer]

    @property
    def pads_left(self) -> bool:
        return False

    @classmethod
    def from_backbones(cls, backbones: Backbones, **settings: Any) -> Self:
        """A new processor, with the tokenizer of a Hub id or a folder."""
        (backbone,) = backbone_list(backbones)
        return cls(load_tokenizer(backbone), **settings)

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: PathLike, *args: Any, **kwargs: Any
    ) -> Any:
        """Load a trained model's processor by its bundled name, its folder or its Hub id."""
        name = pretrained_model_name_or_path
        if bundle := find_bundle(name, cls, kwargs):
            kwargs.pop("dtype", None)  # transformers.pipeline passes the model's
            return bundle.processor(**kwargs)
        with naming_damage(name):
            loaded = super().from_pretrained(name, *args, **kwargs)
            (loaded[0] if isinstance(loaded, tuple) else loaded)._load_others(name, kwargs)
        return loaded

    def _load_others(self, name: PathLike, options: Mapping[str, object]) -> None:
        """Load any tokenizers after the first, which `ProcessorMixin` does not know of."""

    @classmethod
    def setting_names(cls) -> list[str]:
        parameters = inspect.signature(cls).parameters.values()
        return [p.name for p in parameters if p.default is not p.empty and p.name != "others"]

    def settings(self) -> dict[str, object]:
        """The arguments of `from_backbones` that give this processor."""
        return {name: getattr(self, name) for name in self.setting_names()}

    def to_dict(self) -> dict[str, object]:
        auto_map = {"AutoProcessor": f"{SHIM_NAME}.{type(self).__name__}"}
        return {**super().to_dict(), "auto_map": auto_map}

    def _documents(self, texts: Texts | None, options: TokenizerOptions) -> list[Document]:
        """A call's input as a batch of documents that have words."""
        documents = as_batch(texts, options)
        if not documents or not all(document.words for document in documents):
            raise ValueError("A text with no words cannot be encoded. The pipeline takes it.")
        lengths = (
            sum(map(len, subwords_of(own).split(document.forms))) + own.num_special_tokens_to_add()
            for document, own in product(documents, self.tokenizers)
        )
        refuse_truncation(lengths, options)
        return documents

    def _padded(
        self, inputs: Mapping[str, Tensor], options: TokenizerOptions, limit: int
    ) -> BatchFeature:
        """The inputs, as wide as the call asks. `limit` is the default of `max_length`."""
        width, multiple = inputs["input_ids"].shape[1], options.get("pad_to_multiple_of") or 1
        if options.get("padding") == "max_length":
            width = max(width, options.get("max_length") or limit)
        width += -width % multiple
        return BatchFeature(
            widened(inputs, width, self.tokenizer.pad_token_id or 0, self.pads_left)
        )


def as_batch(texts: Texts | None, options: TokenizerOptions) -> list[Document]:
    """The documents that a processor was called with, once its options are found to be sound."""
    for name, value in options.items():
        if name not in (*_FIXED_OPTIONS, *TokenizerOptions.__annotations__):
            raise TypeError(f"This processor does not take {name}.")
        if value not in (None, fixed := _FIXED_OPTIONS.get(name, value)):
            raise ValueError(f"{name} can only be {fixed!r}, not {value!r}.")
    if (texts := options.get("text") if texts is None else texts) is None:
        raise TypeError("A processor needs a text or a Document, or a list of them.")
    items: Sequence[Text | Sequence[str]] = [texts] if isinstance(texts, Text) else list(texts)
    if options.get("is_split_into_words"):
        words = [item for item in items if isinstance(item, str)]
        items = [words] if len(words) == len(items) else items
    elif not all(isinstance(item, Text) for item in items):
        raise TypeError("Expected texts or Documents. For words, add is_split_into_words=True.")
    return [with_words(x) if isinstance(x, Text) else Document.from_words(x) for x in items]


def refuse_truncation(lengths: Iterable[float], options: TokenizerOptions) -> None:
    limit = options.get("max_length")
    is_asked = options.get("truncation") not in (False, "do_not_truncate")
    if limit and is_asked and max(lengths) > limit:
        raise ValueError(f"Truncation to max_length={limit} would lose text. Leave max_length out.")


def widened(
    inputs: Mapping[str, Tensor], width: int, pad_id: int, left: bool = False
) -> dict[str, Tensor]:
    """The inputs, with their rows of subwords padded to `width`."""
    extra, padded = width - inputs["input_ids"].shape[1], dict(inputs)
    for name, value in {"input_ids": pad_id, **_PADDING}.items():
        if extra and name in inputs:
            padded[name] = functional.pad(
                inputs[name], (extra, 0) if left else (0, extra), value=value
            )
    return padded


def subwords_of(tokenizer: PreTrainedTokenizerBase) -> Subwords:
    def tokenize(texts: list[str]) -> list[list[int]]:
        # A "<s>" in the text is text.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return tokenizer(texts, **options)["input_ids"]

    sample = tokenizer("a", return_special_tokens_mask=True)
    ids, is_added = sample["input_ids"], sample["special_tokens_mask"]
    reserved, unknown = sorted(tokenizer.all_special_ids), tokenizer.unk_token_id
    spaces = map(tokenizer.convert_tokens_to_ids, "▁Ġ")
    special = SpecialIds(
        before=ids[: is_added.index(0)],
        after=ids[len(ids) - is_added[::-1].index(0) :],
        padding=tokenizer.pad_token_id or 0,
        unknown=reserved[0] if unknown is None else unknown,
        reserved=reserved,
        spaces=[number for number in spaces if isinstance(number, int) and number != unknown],
    )
    return Subwords(tokenize, special, tokenizer.model_max_length)
