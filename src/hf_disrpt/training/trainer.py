import copy
from typing import Any

import torch
from transformers import Trainer
from transformers.trainer_utils import PredictionOutput

from ..document import Document
from ..models.parser.collating import ParserCollator
from ..models.parser.decoding import Reading
from .arguments import DiscourseTrainingArguments
from .evaluation import measure, predict_layers
from .examples import group_by_text, usable
from .sampling import BalancedBatches


class DiscourseTrainer(Trainer):
    """Trains a parser on documents from any number of corpora, each on the layers that it labels.

    A dataset is a list of `Document`, such as `read_corpus` gives, a split of `load_corpus`, or a
    list of those. Evaluation gives the official measures; their mean is
    `eval_score`, which chooses the best checkpoint. With a `peft_config`, only adapters and heads
    are trained, and `save_model` writes a merged, self-contained model.

    Example:
        >>> trainer = DiscourseTrainer(model, args, train_dataset=train, eval_dataset=dev,
        ...                            processing_class=processor)
        >>> trainer.train()
        >>> trainer.save_model("my-parser")
    """

    args: DiscourseTrainingArguments
    model: Any
    processing_class: Any

    def __init__(
        self,
        model: Any,
        args: Any = None,
        *,
        processing_class: Any,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        peft_config: Any = None,
        **kwargs: Any,
    ) -> None:
        args = DiscourseTrainingArguments.of(args)
        if kwargs.get("compute_metrics"):
            raise ValueError("DiscourseTrainer computes the official measures itself.")
        if peft_config is not None:
            from peft import get_peft_model

            model.encoder = get_peft_model(model.encoder, peft_config)
        labels = model.config.relation_labels
        train = usable(train_dataset or [], labels)
        collator = ParserCollator(
            processing_class,
            model.config,
            {document.corpus for document in train if document.connectives},
            hint_dropout=args.hint_dropout,
            sentence_dropout=args.sentence_dropout,
            subword_dropout=args.subword_dropout,
        )
        for document in train:
            if not (tasks := collator.tasks_of(document)):
                raise ValueError(f"The train document {document.id!r} has no labels.")
            record = model.config.trained_on.setdefault(document.corpus or "", [])
            record += [task for task in tasks if task not in record]
        super().__init__(
            model,
            args,
            data_collator=collator,
            train_dataset=group_by_text(train) or None,
            eval_dataset=usable(eval_dataset or [], labels) or None,
            processing_class=processing_class,
            **kwargs,
        )

    def _get_train_sampler(self, train_dataset: Any = None) -> BalancedBatches:
        examples: Any = self.train_dataset if train_dataset is None else train_dataset
        lengths = [len(example[0].words) for example in examples]
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return BalancedBatches(lengths, self._train_batch_size, seed)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        """New heads learn faster than the pretrained encoder."""
        if self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            groups: dict[tuple[float, float], list[torch.Tensor]] = {}
            for name, parameter in self.model.named_parameters():
                if parameter.requires_grad:
                    in_encoder = name.startswith("encoder.")
                    rate = self.args.learning_rate if in_encoder else self.args.head_learning_rate
                    decay = self.args.weight_decay if name in decayed else 0.0
                    groups.setdefault((rate, decay), []).append(parameter)
            optimizer, options = self.optimizer_cls_and_kwargs or self.get_optimizer_cls_and_kwargs(
                self.args, self.model
            )
            self.optimizer = optimizer(
                [
                    {"params": p, "lr": rate, "weight_decay": decay}
                    for (rate, decay), p in groups.items()
                ],
                **options,
            )
        return self.optimizer

    def evaluate(
        self,
        eval_dataset: Any = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> dict[str, float]:
        """The official measures by corpus and task, their means, and the mean of those."""
        gold: Any = self.eval_dataset
        if eval_dataset is not None:
            gold = usable(eval_dataset, self.model.config.relation_labels)
        if not gold:
            raise ValueError("There is nothing to evaluate on: pass eval_dataset.")
        scores = measure(gold, self._predict_all(gold))
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def predict(
        self,
        test_dataset: Any,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "test",
    ) -> PredictionOutput:
        """Predicted documents for labelled ones, with the measures. Masked ones are left out."""
        gold: Any = usable(test_dataset, self.model.config.relation_labels)
        layers = self._predict_all(gold)
        metrics = {f"{metric_key_prefix}_{name}": x for name, x in measure(gold, layers).items()}
        predictions: Any = [document for document, _ in layers]
        return PredictionOutput(predictions, gold, metrics)

    def _predict_all(self, gold: list[Document]) -> list[tuple[Document, Document]]:
        from accelerate.utils import gather_object

        self.model.eval()
        mine = range(self.args.process_index, len(gold), self.args.world_size)
        with torch.no_grad():
            found = gather_object([(n, self._predict_layers(gold[n])) for n in mine])
        return [layers for _, layers in sorted(found)]

    def _predict_layers(self, document: Document) -> tuple[Document, Document]:
        inputs = self.processing_class(document, corpora=self.model.config.corpora)
        return predict_layers(Reading(self.model, document, inputs))

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Checkpoints keep adapters apart, to resume from. Any other save merges them."""
        encoder = self.model.encoder
        if not _internal_call and hasattr(encoder, "merge_and_unload"):
            self.model.encoder = copy.deepcopy(encoder).merge_and_unload()
        try:
            super().save_model(output_dir, _internal_call)
        finally:
            self.model.encoder = encoder
