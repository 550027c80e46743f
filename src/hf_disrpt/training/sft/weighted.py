"""Supervised fine-tuning in which each row has a weight."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from types import SimpleNamespace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel
from trl import SFTConfig, SFTTrainer

from ...models.layers.losses import IGNORED
from ...storage.files import Record
from ..arguments import keep_token_out_of_files


class WeightedSFTTrainer(SFTTrainer):
    """TRL's `SFTTrainer`, where a `weight` column scales each row's token losses.

    The weighted sum is divided by the number of loss tokens in the optimiser step, not by the total
    weight. A missing weight is 1, which gives TRL's own loss. Evaluation is weighted too.

    It also trains sequence-to-sequence models, on rows with `input_ids` and `labels`.

    Example:
        >>> from datasets import Dataset
        >>> from trl import SFTConfig
        >>> rows = Dataset.from_list([{"prompt": "2 + 2 =", "completion": " 4", "weight": 1.5}])
        >>> args = SFTConfig("runs/weighted", bf16=False, report_to="none")
        >>> backbone = "HuggingFaceTB/SmolLM2-135M-Instruct"
        >>> WeightedSFTTrainer(backbone, args, train_dataset=rows).train_dataset[0]["weight"]
        1.5
    """

    # The columns that reach the loss, with their defaults.
    _row_values: ClassVar[dict[str, float]] = {"weight": 1.0}

    model: Any
    args: SFTConfig
    data_collator: Callable[[list[Record]], dict[str, Tensor]]
    train_dataset: Any
    _signature_columns: Any

    def __init__(
        self,
        model: str | PreTrainedModel,
        args: SFTConfig | None = None,
        *others: Any,
        **kwargs: Any,
    ) -> None:
        for option in ("packing", "eval_packing", "label_smoothing_factor"):
            _refuse(getattr(args, option, None), option)
        _refuse(getattr(args, "loss_type", "nll") != "nll", "A loss_type other than nll")
        super().__init__(model, args, *others, **kwargs)
        keep_token_out_of_files(self.args)
        _refuse(self.compute_loss_func, "compute_loss_func")
        parallel = self.accelerator.parallelism_config
        _refuse(parallel and (parallel.cp_enabled or parallel.sp_enabled), "Splitting sequences")
        # TRL would tokenise text as one sequence, and show the encoder the answer.
        text = {"prompt", "messages", self.args.dataset_text_field}
        if self._is_seq2seq and (self.padding_free or text & set(next(iter(self.train_dataset)))):
            raise ValueError(
                "A seq2seq model needs padded rows of input_ids and labels, without text."
            )
        self.data_collator = _WithRowValues(self.data_collator, self._row_values)

    @property
    def _is_seq2seq(self) -> bool:
        return self.model.config.is_encoder_decoder

    def _set_signature_columns_if_needed(self) -> None:
        super()._set_signature_columns_if_needed()
        self._signature_columns = list(dict.fromkeys([*self._signature_columns, *self._row_values]))

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Tensor],
        return_outputs: bool = False,
        num_items_in_batch: Tensor | int | None = None,
    ) -> Tensor | tuple[Tensor, object]:
        inputs = dict(inputs)
        # A causal model predicts every position but the first.
        skip = 0 if self._is_seq2seq else 1
        values = {name: inputs.pop(name)[:, skip:] for name in self._row_values}

        # TRL calls this in the model's place, and so keeps its own scaling and metrics.
        def weighted_model(*, fused_lm_head: bool = False, **batch: Tensor) -> object:
            if not fused_lm_head:
                return model(**batch)
            if self._is_seq2seq:
                outputs = _token_scores(model(**batch).logits, batch["labels"])
            else:
                outputs = model(**batch, fused_lm_head=True)
            outputs.log_probs = self._weigh(outputs.log_probs, outputs.label_mask, values)
            return outputs

        return super().compute_loss(weighted_model, inputs, return_outputs, num_items_in_batch)

    def _weigh(self, log_probs: Tensor, mask: Tensor, values: dict[str, Tensor]) -> Tensor:
        return log_probs * values["weight"].to(log_probs.device)


def _refuse(is_set: object, option: str) -> None:
    if is_set:
        raise ValueError(f"{option} would lose or distort the rows' weights. Turn it off.")


def _token_scores(logits: Tensor, labels: Tensor) -> SimpleNamespace:
    """What TRL's fused head gives for a causal model."""
    mask, all_log_probs = labels != IGNORED, logits.float().log_softmax(-1)
    chosen = all_log_probs.gather(-1, labels.clamp(min=0)[..., None])[..., 0]
    return SimpleNamespace(
        log_probs=chosen * mask,
        label_mask=mask,
        entropy=torch.special.entr(all_log_probs.detach().exp()).sum(-1) * mask,
        is_top1=logits.argmax(-1) == labels,
    )


@dataclass
class _WithRowValues:
    """Wraps any collator, and gives each position of `labels` the values of its row."""

    collator: Callable[[list[Record]], dict[str, Tensor]]
    defaults: dict[str, float]

    def __call__(self, rows: list[Record]) -> dict[str, Tensor]:
        batch = self.collator([{k: row[k] for k in row if k not in self.defaults} for row in rows])
        shape = batch["labels"].shape
        for name, default in self.defaults.items():
            if name.endswith("_mask") and name in rows[0]:  # a value for each token, as in TRL
                masks = [torch.tensor(row[name], dtype=torch.float) for row in rows]
                joined = pad_sequence(masks if shape[0] == len(rows) else [torch.cat(masks)], True)
                batch[name] = nn.functional.pad(joined, (0, shape[1] - joined.shape[1]))
                continue
            numbers = [default if row.get(name) is None else float(row[name]) for row in rows]
            if wrong := [number for number in numbers if not 0 <= number < inf]:
                raise ValueError(f"A {name} is a finite number of 0 or more, not {wrong[0]}.")
            if shape[0] == len(rows):
                batch[name] = torch.tensor(numbers)[:, None].repeat(1, shape[1])
            else:  # padding-free: the rows follow each other in one sequence
                lengths = torch.tensor([len(row["input_ids"]) for row in rows])
                spread = torch.tensor(numbers).repeat_interleave(lengths)
                batch[name] = torch.cat([spread, torch.zeros(shape[1] - len(spread))])[None]
        return batch
