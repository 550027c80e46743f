"""The generative classifier's processor: prompts that fit, and the answers to score."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, BatchFeature, PreTrainedTokenizerBase

from ..backbones import Backbones, backbone_list, load_tokenizer
from ..layers.losses import IGNORED
from .pairs import GAP, Pair
from .processing import Encoded, PairProcessor
from .prompts import FIELDS, PAPER_FIELDS, as_text, write_answer, write_prompt

_MIN_UNIT = 8  # characters


class GenerativeRelationClassifierProcessor(PairProcessor):
    """Turns each relation of a document into a prompt, in the tokenizer's chat format, if any.

    Args:
        tokenizer: The backbone's tokenizer.
        max_length: The most subwords in a prompt, with its answer if the model is causal. The
            context is shortened first, and then the middle of the units, with a warning.
        fields: What a prompt has besides the question and the units. The default is the paper's:
            instructions, labels, direction and sentences. There are also corpus, framework, and
            context, which is 40 words on either side.
        json_answer: The answer is `{"label": "causal"}`, rather than `causal`.
        seq2seq: The model has an encoder and a decoder. `from_backbones` finds that out.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        max_length: int = 2048,
        fields: Sequence[str] = PAPER_FIELDS,
        json_answer: bool = True,
        seq2seq: bool = False,
        **kwargs: object,
    ) -> None:
        if isinstance(fields, str) or set(fields) - set(FIELDS):
            raise ValueError(f"fields is a list from {', '.join(FIELDS)}, not {fields!r}.")
        if json_answer and not _knows_braces(tokenizer):
            raise ValueError("This tokenizer has no braces for JSON. Set json_answer to false.")
        self.max_length = max_length
        self.fields = list(fields)
        self.json_answer = json_answer
        self.seq2seq = seq2seq
        self._control_tokens = list(tokenizer.get_added_vocab())
        self._answers: dict[tuple[str, ...], list[list[int]]] = {}
        super().__init__(tokenizer, **kwargs)

    @classmethod
    def from_backbones(cls, backbones: Backbones, **settings: Any) -> Self:
        """Answers are bare labels by default where the tokenizer cannot write JSON, as T5's."""
        (backbone,) = backbone_list(backbones)
        config = AutoConfig.from_pretrained(backbone)
        tokenizer = load_tokenizer(backbone)
        found = {"seq2seq": config.is_encoder_decoder, "json_answer": _knows_braces(tokenizer)}
        return cls(tokenizer, **found | settings)

    def encode(self, pair: Pair, labels: Sequence[str], rationale: str = "") -> Encoded:
        text, cut = self.prompt(pair, labels, rationale)
        return Encoded(self._prompt_ids(text), cut)

    def prompt(self, pair: Pair, labels: Sequence[str], rationale: str = "") -> tuple[str, str]:
        """The user's turn, and what was shortened to make it fit."""
        room = self.max_length - (0 if self.seq2seq else max(map(len, self.answers(labels))))

        def write(context: int, units: int) -> str:
            return write_prompt(
                _shortened(pair, context, units),
                labels,
                self.fields,
                json_answer=self.json_answer,
                rationale=rationale[:context],
                tokens=self._control_tokens,
            )

        def fits(text: str) -> bool:
            return len(self._prompt_ids(text)) <= room

        whole = max(len(text or "") for text in (*vars(pair).values(), rationale))
        if fits(text := write(whole, whole)):
            return text, ""
        if fits(write(0, whole)):
            return write(
                _largest(lambda size: fits(write(size, whole)), 0, whole), whole
            ), "context"
        if fits(write(0, _MIN_UNIT)):
            return write(0, _largest(lambda size: fits(write(0, size)), _MIN_UNIT, whole)), "units"
        raise ValueError(
            f"max_length={self.max_length} leaves the units no room. Raise it, or drop fields."
        )

    def answers(self, labels: Sequence[str]) -> list[list[int]]:
        """Each label's answer, up to and with the subword that ends it."""
        if (key := tuple(labels)) not in self._answers:
            texts = [write_answer(label, json_answer=self.json_answer) for label in labels]
            answers = list(map(self.reply_ids, texts))
            if len(set(map(tuple, answers))) < len(labels):
                raise ValueError("This tokenizer cannot tell all the labels apart.")
            self._answers[key] = answers
        return self._answers[key]

    def reply_ids(self, text: str) -> list[int]:
        text = as_text(text, self._control_tokens)
        if self._is_chat:
            turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "\0"}]
            whole = str(self.tokenizer.apply_chat_template(turns, tokenize=False))
            before, _, after = whole.partition("\0")
            opening = self._chat("?")
            lead = before.removeprefix(opening) if before.startswith(opening) else ""
            if after.strip():
                return self._ids(lead + text + after.rstrip())
        gap = "" if self.seq2seq or self._is_chat else " "
        return [*self._ids(gap + text), self.tokenizer.eos_token_id]

    def batch(self, rows: Sequence[Encoded], labels: Sequence[str]) -> BatchFeature:
        prompts = [torch.tensor(row.input_ids) for row in rows]
        masks = [torch.ones_like(prompt) for prompt in prompts]
        answers = list(map(torch.tensor, self.answers(labels)))
        side, pad = "left" if self.pads_left else "right", self.tokenizer.pad_token_id or 0
        return BatchFeature(
            {
                "input_ids": pad_sequence(prompts, True, pad, side),
                "attention_mask": pad_sequence(masks, True, 0, side),
                "answer_ids": pad_sequence(answers, True, IGNORED),
            }
        )

    @property
    def pads_left(self) -> bool:
        return not self.seq2seq

    @property
    def _is_chat(self) -> bool:
        return bool(self.tokenizer.chat_template) and not self.seq2seq

    def _chat(self, text: str) -> str:
        # One user turn, since Gemma has no system role.
        turns = [{"role": "user", "content": text}]
        chat = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        return str(chat)

    def _prompt_ids(self, text: str) -> list[int]:
        if self._is_chat:
            return self._ids(self._chat(text))  # the template has the start token
        return self.tokenizer(text if self.seq2seq else f"{text}\nAnswer:", verbose=False).input_ids

    def _ids(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids


def _knows_braces(tokenizer: PreTrainedTokenizerBase) -> bool:
    return tokenizer.unk_token_id not in tokenizer("{}", add_special_tokens=False).input_ids


def _largest(fits: Callable[[int], bool], least: int, most: int) -> int:
    """The largest size that fits, given that the least does."""
    sizes = range(least, most + 1)
    return sizes[bisect_right(sizes, False, key=lambda size: not fits(size)) - 1]


def _shortened(pair: Pair, context: int, units: int) -> Pair:
    """Each field of the context, and each unit, with at most that many characters."""
    return replace(
        pair,
        unit1=_ends(pair.unit1, units),
        unit2=_ends(pair.unit2, units),
        sentence1=_ends(pair.sentence1, context),
        sentence2=_ends(pair.sentence2, context),
        before=pair.before[max(0, len(pair.before) - context) :],
        after=pair.after[:context],
    )


def _ends(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return text[: size // 2] + GAP + text[-(size // 2) :] if size > 1 else ""
