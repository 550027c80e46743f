"""The classifiers that answer a prompt: HITS 2025's student, and DiscoFLAN."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec
from transformers.utils import ModelOutput, can_return_tuple

from ..backbones import language_model_class, load_language_model
from ..layers.losses import IGNORED
from .classifier import ClassifierConfig, RelationClassifier, RelationClassifierOutput


class GenerativeRelationClassifierConfig(ClassifierConfig):
    """The settings of `GenerativeRelationClassifier`.

    Args:
        text_config: The language model's configuration.
        relation_labels: The classes.
        corpus_labels: For a corpus with its own labels, the one to write for each of its classes.
        majority_label: The commonest class in train. `DiscourseTrainer` fills it in.
        decoding: "score" takes the label whose answer is likeliest. "generate" lets the model write
            freely, as HITS does, and marks what is not a label "invalid". "match" then looks for a
            word that is nearly a label, and else takes the majority, as DiscoFLAN does.
        answer_beams: The beams of free generation.
    """

    model_type = "discourse-relation-generator"
    public_names = ("GenerativeRelationClassifier", "GenerativeRelationClassifierProcessor")
    sub_configs_defaults = {  # noqa: RUF012
        "text_config": SubConfigSpec(config_class=AutoConfig, model_type="gemma2")
    }

    text_config: dict | PreTrainedConfig | None = None
    decoding: str = "score"
    answer_beams: int = 1

    def __post_init__(self, **kwargs: object) -> None:
        if self.decoding not in ("score", "generate", "match"):
            raise ValueError(f"decoding is score, generate or match, not {self.decoding!r}.")
        super().__post_init__(**kwargs)


class GenerativeRelationClassifier(RelationClassifier):
    """A causal or sequence-to-sequence language model that is asked for a relation's label.

    Example:
        >>> backbone = "HuggingFaceTB/SmolLM2-135M-Instruct"
        >>> model = GenerativeRelationClassifier.from_backbones(backbone)
        >>> processor = GenerativeRelationClassifierProcessor.from_backbones(backbone)
        >>> model(**processor(Document.from_pair("We left", "because it rained."))).logits.shape
        torch.Size([1, 17])
    """

    config: GenerativeRelationClassifierConfig
    load_backbone = staticmethod(load_language_model)

    def __init__(self, config: GenerativeRelationClassifierConfig) -> None:
        super().__init__(config)
        text_config = config.backbone_configs()[0]
        self.language_model = language_model_class(text_config).from_config(text_config)
        self.post_init()

    @property
    def encoder_names(self) -> list[str]:
        return ["language_model"]

    @property
    def _is_seq2seq(self) -> bool:
        return self.language_model.config.is_encoder_decoder

    def embedding_tables(self) -> list[nn.Module]:
        reader = self.language_model.get_encoder() if self._is_seq2seq else self.language_model
        return [reader.get_input_embeddings()]

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        answer_ids: Tensor,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> RelationClassifierOutput:
        """Takes what the processor gives, and (rows,) class numbers.

        `answer_ids` (labels, subwords) has each label's answer, padded with -100. A logit is that
        answer's log-probability, less that of the opening which all answers share.
        """
        if len(answer_ids) != len(self.config.relation_labels):
            raise ValueError("Call the processor with labels=model.config.relation_labels.")
        if labels is None:
            scores = self._score(input_ids, attention_mask, answer_ids)
            return RelationClassifierOutput(logits=scores)
        answers = answer_ids[labels]
        logits = self._read(input_ids, attention_mask, answers, use_cache=False)["logits"]
        if num_items_in_batch is None:
            num_items_in_batch = (answers != IGNORED).sum()
        loss = -_log_probability(logits, answers).sum() / num_items_in_batch
        return RelationClassifierOutput(loss)

    def _read(
        self, prompts: Tensor, mask: Tensor, answers: Tensor, *, use_cache: bool
    ) -> ModelOutput:
        """Run the prompts and all but the answers' last subword. The logits predict the answers."""
        if self._is_seq2seq:
            shifted = self.language_model.prepare_decoder_input_ids_from_labels(labels=answers)
            return self.language_model(
                input_ids=prompts,
                attention_mask=mask,
                decoder_input_ids=shifted,
                use_cache=use_cache,
            )
        mask = functional.pad(mask, (0, answers.shape[1] - 1), value=1)
        return self.language_model(
            input_ids=torch.cat([prompts, answers[:, :-1].clamp(min=0)], 1),
            attention_mask=mask,
            position_ids=_positions(mask),
            logits_to_keep=answers.shape[1],
            use_cache=use_cache,
        )

    def _score(self, prompts: Tensor, mask: Tensor, answers: Tensor) -> Tensor:
        """Each prompt is read once. Every label then continues from a copy of its cache."""
        rows, count = len(prompts), len(answers)
        shared = int((answers == answers[0]).all(0)[:-2].cumprod(0).sum())
        opening = self._read(
            prompts, mask, answers[:1, : shared + 1].repeat(rows, 1), use_cache=True
        )
        first = opening["logits"][:, -1].float().log_softmax(-1)[:, answers[:, shared]]

        cache = opening["cache"]
        cache.batch_repeat_interleave(count)
        mask = mask.repeat_interleave(count, 0)
        rests = answers[:, shared:].repeat(rows, 1)
        known = rests[:, :-1].clamp(min=0)
        if self._is_seq2seq:
            states = opening["encoder_last_hidden_state"].repeat_interleave(count, 0)
            inputs = {"decoder_input_ids": known, "encoder_outputs": (states,)}
        else:
            mask = functional.pad(mask, (0, answers.shape[1] - 1), value=1)
            inputs = {"input_ids": known, "position_ids": _positions(mask)[:, -known.shape[1] :]}
        output = self.language_model(**inputs, attention_mask=mask, cache=cache, use_cache=True)
        return first + _log_probability(output.logits, rests[:, 1:]).view(rows, count)

    def write_answers(
        self, input_ids: Tensor, attention_mask: Tensor, answer_ids: Tensor
    ) -> Tensor:
        """(rows, subwords) of free generation, which ends where a trained answer ends."""
        end = int(answer_ids[0][answer_ids[0] != IGNORED][-1])
        written = self.language_model.generate(
            input_ids=input_ids,
            attention_mask=attention_mask,
            max_new_tokens=max(20, answer_ids.shape[1]),
            num_beams=self.config.answer_beams,
            do_sample=False,
            eos_token_id=end,
            pad_token_id=end,
            use_cache=True,
        )
        return written[:, 1 if self._is_seq2seq else input_ids.shape[1] :]


def _positions(mask: Tensor) -> Tensor:
    """Prompts are padded on the left, and padding must not move them."""
    return (mask.cumsum(1) - 1).clamp(min=0)


def _log_probability(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.cross_entropy(
        logits.float().flatten(0, 1), targets.flatten(), reduction="none"
    )
    return -losses.view_as(targets).sum(1)
