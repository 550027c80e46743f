"""Fine-tuning that stresses the rows which a model got wrong, and replays the others."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import Sampler
from transformers import PreTrainedModel
from trl import SFTConfig

from ...models.layers.losses import IGNORED
from .weighted import WeightedSFTTrainer

ORDERS = ("mixed", "easy_to_hard")


class CurriculumSFTTrainer(WeightedSFTTrainer):
    """`WeightedSFTTrainer` on a train dataset with a true-or-false column `hard`.

    The logs have `hard_loss` and `easy_loss`: the mean loss of each kind's tokens, unweighted.

    Args:
        hard_weight: The weight of a hard row. Any `weight` column multiplies it.
        easy_weight: That of an easy row.
        replay_ratio: The share of easy rows to keep, drawn once with the seed.
        order: "mixed", or "easy_to_hard", where each epoch has all its easy rows first.
        rationale_weight: The weight of each token that a column `rationale_mask` marks. Such tokens
            are not counted in dividing the loss, where they would make the answers beside them
            weigh less. None treats them like any other.
    """

    _row_values: ClassVar[dict[str, float]] = {"weight": 1.0, "hard": 0.0, "rationale_mask": 0.0}

    def __init__(
        self,
        model: str | PreTrainedModel,
        args: SFTConfig | None = None,
        *,
        train_dataset: Dataset,
        hard_weight: float = 1.5,
        easy_weight: float = 1.0,
        replay_ratio: float = 1.0,
        order: str = "mixed",
        rationale_weight: float | None = 0.05,
        **kwargs: Any,
    ) -> None:
        check_curriculum(hard_weight, easy_weight, replay_ratio, order, rationale_weight)
        if not isinstance(train_dataset, Dataset) or "hard" not in train_dataset.column_names:
            raise ValueError("train_dataset must be a Dataset with a true-or-false column `hard`.")
        self.hard_weight, self.easy_weight, self.order = hard_weight, easy_weight, order
        self.rationale_weight = rationale_weight
        # For training and evaluation: the summed losses and the tokens, of easy and hard rows.
        self._totals: dict[bool, Tensor] = defaultdict(lambda: torch.zeros(2, 2))
        rows = _replayed(train_dataset, replay_ratio, _data_seed(args))
        super().__init__(model, args, train_dataset=rows, **kwargs)
        if order != "mixed" and self.args.train_sampling_strategy != "random":
            raise ValueError(f"order={order!r} replaces train_sampling_strategy. Set only one.")

    def _get_train_sampler(self, train_dataset: Dataset | None = None) -> Sampler[int] | None:
        if self.order == "mixed":
            return super()._get_train_sampler(train_dataset)
        # On several processes, `set_epoch` does not reach a sampler after a resume.
        hard, seed = list(map(bool, self.train_dataset["hard"])), _data_seed(self.args)
        return _EasyFirst(hard, lambda: f"{seed}-{int(self.state.epoch or 0)}")

    def _get_num_items_in_batch(
        self, batch_samples: list, device: torch.device
    ) -> Tensor | int | None:
        if self.rationale_weight is not None:
            batch_samples = [
                batch | {"labels": batch["labels"].where(batch["rationale_mask"] == 0, IGNORED)}
                for batch in batch_samples
            ]
        return super()._get_num_items_in_batch(batch_samples, device)

    def _weigh(self, log_probs: Tensor, mask: Tensor, values: dict[str, Tensor]) -> Tensor:
        hard = values["hard"].to(log_probs.device) > 0
        kinds = torch.stack([~hard & mask, hard & mask])
        totals = torch.stack([-(log_probs.detach() * kinds).sum((1, 2)), kinds.sum((1, 2))], 1)
        self._totals[self.model.training] += self.accelerator.reduce(totals, "sum").cpu()
        weights = torch.where(hard, self.hard_weight, self.easy_weight)
        if self.rationale_weight is not None:
            in_rationale = values["rationale_mask"].to(log_probs.device) > 0
            weights = weights * torch.where(in_rationale, self.rationale_weight, 1.0)
        return super()._weigh(log_probs, mask, values) * weights

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        prefix = "" if self.model.training else "eval_"
        totals = self._totals.pop(self.model.training, torch.zeros(2, 2)).tolist()
        for kind, (loss, tokens) in zip(("easy", "hard"), totals, strict=True):
            if tokens:
                logs[f"{prefix}{kind}_loss"] = loss / tokens
        super().log(logs, start_time)


def check_curriculum(
    hard_weight: float = 1.5,
    easy_weight: float = 1.0,
    replay_ratio: float = 1.0,
    order: str = "mixed",
    rationale_weight: float | None = None,
) -> None:
    if order not in ORDERS:
        raise ValueError(f"order is {' or '.join(ORDERS)}, not {order!r}.")
    if not 0 <= replay_ratio <= 1:
        raise ValueError(f"replay_ratio lies between 0 and 1, not {replay_ratio}.")
    if not (hard_weight >= 0 and easy_weight >= 0 and (rationale_weight or 0) >= 0):
        raise ValueError("hard_weight, easy_weight and rationale_weight are 0 or more.")


def _data_seed(args: SFTConfig | None) -> int:
    if args is None:
        return 42
    return args.seed if args.data_seed is None else args.data_seed


def _replayed(rows: Dataset, ratio: float, seed: int) -> Dataset:
    easy = [index for index, hard in enumerate(rows["hard"]) if not hard]
    dropped = set(random.Random(seed).sample(easy, len(easy) - round(ratio * len(easy))))
    if len(dropped) == len(rows):
        raise ValueError("No row is hard, and replay_ratio keeps no easy one.")
    return rows.select([i for i in range(len(rows)) if i not in dropped]) if dropped else rows


class _EasyFirst(Sampler[int]):
    def __init__(self, hard: list[bool], seed: Callable[[], str]) -> None:
        self.hard, self.seed = hard, seed

    def __len__(self) -> int:
        return len(self.hard)

    def __iter__(self) -> Iterator[int]:
        shuffled = random.Random(self.seed()).sample(range(len(self)), len(self))
        return iter(sorted(shuffled, key=self.hard.__getitem__))
