import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from torch.utils.data import Sampler
from transformers import Trainer, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import PredictionOutput, TrainOutput

from ..core.document import Document, PartlyLabelled
from ..core.tasks import ATTACHMENT, CONNECTIVES, LINKS, PARSE_TASKS, TREE
from ..corpora.registry import current_name
from ..hub.cards import write_card
from ..models.base import DiscourseModel
from ..models.bundled import refuse_bundle
from ..models.families import family_of
from ..models.processing import DiscourseProcessor
from ..models.terms import write_terms
from .adapters import add_adapters, merged_adapters
from .arguments import DiscourseTrainingArguments, keep_token_out_of_files
from .compiling import CompiledLayers
from .distilling import Teacher
from .evaluation import curves_of, fit_calibration, measure
from .examples import check_scripts, trainable_documents, without_overlap
from .fgm import adversarial_step
from .fitting import fit_decoding
from .int8 import int8_products
from .reporting import print_scores, warn_of_harm
from .sampling import BalancedBatches
from .word_states import StoredWordStates, freeze_all_but

if TYPE_CHECKING:
    from peft import PeftConfig


class DiscourseTrainer(Trainer):
    """Trains a parser, a tagger or a relation classifier on documents from any number of corpora.

    A dataset is a list of `Document`, such as `read_corpus` gives, a split of `load_corpus`, or a
    list of those. Each document trains the layers that it labels. Evaluation gives the official
    measures; their mean is `eval_score`, which chooses the best checkpoint. With a `peft_config`,
    only adapters and heads are trained, and `save_model` writes a merged, self-contained model.

    Example:
        >>> backbone = "FacebookAI/xlm-roberta-base"
        >>> model = EncoderForDiscourseParsing.from_backbones(backbone)
        >>> processor = EncoderForDiscourseParsingProcessor.from_backbones(backbone)
        >>> train = [Document.from_pair("We left", "because it rained.")]
        >>> train[0].relations[0].label = "causal"
        >>> args = DiscourseTrainingArguments("my-parser", max_steps=1, save_strategy="no")
        >>> trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=train)
        >>> result = trainer.train()  # doctest: +ELLIPSIS
        {'train_runtime': ...}
        >>> trainer.save_model()
    """

    args: DiscourseTrainingArguments
    model: DiscourseModel
    processing_class: DiscourseProcessor

    def __init__(
        self,
        model: DiscourseModel,
        args: TrainingArguments | None = None,
        *,
        processing_class: DiscourseProcessor,
        train_dataset: Iterable[object] | None = None,
        eval_dataset: Iterable[object] | None = None,
        peft_config: "PeftConfig | None" = None,
        **kwargs: Any,
    ) -> None:
        args = DiscourseTrainingArguments.of(args)
        keep_token_out_of_files(args)
        refuse_bundle(args.output_dir or ".")  # now, and not when the training is done
        self._predictor: Any = family_of(model).predictor
        model.refuse_fp16(args.fp16 or args.fp16_full_eval or args.mixed_precision == "fp16")
        if kwargs.get("compute_metrics"):
            raise ValueError("DiscourseTrainer computes the official measures itself.")
        if args.fgm_epsilon and args.deepspeed_plugin is not None:
            raise ValueError(
                "FGM needs two backward passes a step, which DeepSpeed does not allow."
            )
        if args.int8_products and peft_config is None:
            raise ValueError("int8_products is for LoRA.")
        if args.n_gpu > 1:  # DataParallel would split a document's windows between devices
            raise ValueError("For several GPUs, start with torchrun or accelerate launch.")
        if peft_config is None and any(
            getattr(encoder, "is_loaded_in_4bit", False) for encoder in model.get_encoders()
        ):
            raise ValueError("A 4-bit encoder can only be trained with LoRA. Pass peft_config.")
        only = args.train_only
        self._tasks, self._labels = only or model.config.tasks, model.config.label_inventory
        self._inputs: Any = processing_class
        self._plain_inputs: StoredWordStates | None = None  # for texts that mark no sentences
        # For any of a parser's corpora, the share of its documents that one epoch sees.
        self.shares: dict[str, float] = {}
        self.compares_with_start = bool(model.name_or_path and args.load_best_model_at_end)
        self.falls_back = True  # to the first weights, if that comparison finds them best
        if only:
            if peft_config is not None or args.fgm_epsilon or args.dataloader_num_workers:
                raise ValueError("train_only takes no adapters, FGM or dataloader workers.")
            freeze_all_but(model, only)
            self._inputs = StoredWordStates(model, processing_class, args.output_dir)
        self._collator = family_of(model).collator(
            self._inputs,
            model.config,
            hint_dropout=args.hint_dropout,
            sentence_dropout=args.sentence_dropout,
            subword_dropout=args.subword_dropout,
            syntax_dropout=args.syntax_dropout,
            always_hinted=args.always_hinted,
            drop_trees=args.drop_trees,
            only=only,
        )
        collate: Any = self._collator
        if args.teacher:
            self._teacher = Teacher(args)
            self._teacher.check(model.config)
            collate = partial(self._teacher.collate, self._collator)
        train, dev = (
            trainable_documents(own or [], self._labels) for own in (train_dataset, eval_dataset)
        )
        check_scripts(train, processing_class.tokenizers)
        if train and dev and eval_dataset is not train_dataset:
            train = without_overlap(train, dev)
            if not train:
                raise ValueError("All of the train text is in the dev data too.")
        examples = self._collator.examples(train)
        self._taught = {task for document in train for task in self._collator.tasks_of(document)}
        if peft_config is not None:
            add_adapters(model, peft_config)
        self._compiled: CompiledLayers | None = None
        self._card_metadata: dict[str, object] = {}
        super().__init__(
            model,
            args,
            data_collator=collate,
            train_dataset=examples or None,
            eval_dataset=dev or None,
            processing_class=processing_class,
            **kwargs,
        )

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        compares = self.compares_with_start and self.eval_dataset
        with self._compared_with_start() if compares else nullcontext():
            return self._train(*args, **kwargs)

    @contextmanager
    def _compared_with_start(self) -> Iterator[None]:
        before, *each_before = self._dev_scores()
        trained = ((name, own) for name, own in self.model.named_parameters() if own.requires_grad)
        start = {name: own.detach().to("cpu", copy=True) for name, own in trained}
        curves = self.model.config.calibration
        yield
        after, *each_after = self._dev_scores()
        if self.falls_back and after["score"] < before["score"]:
            self.model.load_state_dict(start, strict=False)
            self.model.config.calibration, after, each_after = curves, before, each_before
            message = "No checkpoint did better on dev, so the first weights are kept."
            warnings.warn(message, stacklevel=2)
        if self.is_world_process_zero():
            print_scores({"Before": before, "After": after})
        warn_of_harm(each_before, each_after)

    def _train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        config, folder = self.model.config, Path(self.args.output_dir or ".")
        # For a head that learns nothing, the old curve is still far better than none.
        stale = curves_of(list(self._taught))
        config.calibration = {
            task: x for task, x in config.calibration.items() if task not in stale
        }
        if self.args.push_to_hub and self.args.should_save:  # each checkpoint is pushed with these
            write_terms(self.model.terms, config.licence, folder)
            with self.model.without_paths():
                config.save_pretrained(folder)
            self.create_model_card()
        self._plain_inputs = None
        self._compiled = CompiledLayers(self.model) if self.args.compile_layers else None
        in_bytes = self.args.int8_products and self.args.device.type == "cpu"
        with int8_products(self.model) if in_bytes else nullcontext():
            return super().train(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler | None:
        examples: Any = self.train_dataset if train_dataset is None else train_dataset
        lengths = list(map(self._collator.length, examples))
        if not self._collator.needs_balancing:
            if self.args.train_sampling_strategy != "group_by_length":
                return super()._get_train_sampler(examples)
            return LengthGroupedSampler(self._train_batch_size, lengths=lengths)
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        # On several processes, `set_epoch` does not reach a sampler after a resume.
        size = self._train_batch_size
        size *= self.args.gradient_accumulation_steps if self.args.world_size == 1 else 1
        hints = [current_name(example[0].corpus or "") for example in examples if self.shares]
        parts = [
            ([n for n, hint in enumerate(hints) if hint == corpus], share)
            for corpus, share in self.shares.items()
        ]
        return BalancedBatches(lengths, size, seed, lambda: int(self.state.epoch or 0), parts)

    def get_batch_samples(
        self, epoch_iterator: Iterator, num_batches: int, device: torch.device
    ) -> tuple[list, torch.Tensor]:
        """The batches of one optimiser step, and their words or rows, which divide every loss."""
        batches = list(islice(epoch_iterator, num_batches))
        words = torch.tensor(sum(int(b["num_items_in_batch"]) for b in batches), device=device)
        if self.args.average_tokens_across_devices:
            words = self.accelerator.reduce(words, "sum")
        return batches, words

    def training_step(
        self, model: nn.Module, inputs: dict, num_items_in_batch: torch.Tensor | int | None = None
    ) -> torch.Tensor:
        step = partial(super().training_step, model, inputs, num_items_in_batch)
        with self._compiled.in_use() if self._compiled else nullcontext():
            if not self.args.fgm_epsilon:
                return step()
            return adversarial_step(step, self.model.embedding_tables(), self.args.fgm_epsilon)

    def compute_loss(self, model: nn.Module, inputs: dict, *args: Any, **kwargs: Any) -> Any:
        if (states := inputs.pop("teacher_states", None)) is None:
            return super().compute_loss(model, inputs, *args, **kwargs)
        loss, output = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        # The base class scales its loss in the same way.
        processes = self.args.world_size if self.args.average_tokens_across_devices else 1
        soft = self._teacher.loss(output, inputs, states, self.model.config)
        return (loss + soft * processes / kwargs["num_items_in_batch"]) / 2

    def create_optimizer(self, model: object = None) -> torch.optim.Optimizer:
        """New heads learn faster than the pretrained encoder."""
        if self.optimizer is None:
            decayed = set(self.get_decay_parameter_names(self.model))
            groups: dict[tuple[float, float], list[torch.Tensor]] = {}
            for name, parameter in self.model.named_parameters():
                if parameter.requires_grad:
                    in_encoder = self.model.in_encoder(name)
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
        eval_dataset: object = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> dict[str, float]:
        """The official measures by corpus and task, their means, and the mean of those."""
        gold = self._gold(eval_dataset)
        metrics = self._metrics(gold, self._layers(gold), metric_key_prefix)
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def _dev_scores(self) -> list[dict[str, float]]:
        """The same and then each document's, without logging them or stopping early on them."""
        gold = self._gold(None)
        layers, parses = self._layers(gold), self._parses(gold)
        scores = [measure(gold, layers, self._tasks, parses)]
        for own in (slice(number, number + 1) for number in range(len(gold))):
            try:
                scores.append(measure(gold[own], layers[own], self._tasks, parses[own]))
            except ValueError:  # it has no labels for these tasks
                scores.append({})
        return scores

    def calibrate(self, eval_dataset: object = None) -> dict[str, float]:
        """Fit the model's scores to how often it is right, and store that in its config.

        It reads the words alone, as from plain text. No prediction changes, and a task that the
        data lacks keeps its curve. Returns each task's calibration error, without and with the fit.
        """
        gold = self._general(self._gold(eval_dataset))
        given = list(map(self._predictor.as_plain_text, gold))
        config, fitted = self.model.config, curves_of(self._tasks)
        before = config.calibration
        config.calibration = {task: x for task, x in before.items() if task not in fitted}
        try:
            predicted = [document for document, _ in self._layers(given)]
            # The scores of links rest on the relation and attachment heads too.
            parses = self._parses(gold, [ATTACHMENT, TREE] if LINKS in fitted else [])
        finally:
            config.calibration = before
        curves, errors = fit_calibration(gold, predicted, parses, self._tasks)
        config.calibration = before | curves
        return {f"eval_{name}": error for name, error in errors.items()}

    def _fit_decoding(self) -> dict[str, float]:
        """Choose a parser's decoding weights. From here on, the encoder reads a plain text once."""
        model: Any = self.model
        self._plain_inputs = StoredWordStates(model, self.processing_class, self.args.output_dir)
        gold = [d for d in self._general(self._gold(None)) if not isinstance(d, PartlyLabelled)]
        tried = fit_decoding(model.config, gold, partial(self._parses, also=[CONNECTIVES, TREE]))
        return {f"eval_{name}": score for name, score in tried.items()}

    def _general(self, gold: list[Document]) -> list[Document]:
        """The documents that an answer without a hint is meant to agree with."""
        return [d for d in gold if d.corpus not in self.args.always_hinted] or gold

    def _gold(self, eval_dataset: object) -> list[Document]:
        gold: Any = (
            self.eval_dataset
            if eval_dataset is None
            else trainable_documents(eval_dataset, self._labels)
        )
        if not gold:
            raise ValueError("There is nothing to evaluate on: pass eval_dataset.")
        return gold

    def predict(
        self,
        test_dataset: object,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "test",
    ) -> PredictionOutput:
        """Predicted documents for labelled ones, with the measures. Masked ones are left out."""
        gold: Any = trainable_documents(test_dataset, self._labels)
        layers = self._predict_all(gold)
        predictions: Any = [document for document, _ in layers]
        return PredictionOutput(predictions, gold, self._metrics(gold, layers, metric_key_prefix))

    def _metrics(
        self, gold: list[Document], layers: list[tuple[Document, Document]], prefix: str
    ) -> dict[str, float]:
        scores = measure(gold, layers, self._tasks, self._parses(gold))
        return {f"{prefix}_{name}": x for name, x in scores.items()}

    def _layers(self, gold: list[Document]) -> list[tuple[Document, Document]]:
        """The predictions for DISRPT's tasks, if any of those is being trained."""
        return self._predict_all(gold) if set(self._tasks) - {*PARSE_TASKS} else []

    def _parses(self, gold: list[Document], also: Iterable[str] = ()) -> list[Document]:
        """Whole parses from the words alone, if the model has been trained for any part of one."""
        if not any(map(self.model.config.knows, {*self._tasks} & {*PARSE_TASKS} | {*also})):
            return []
        return self._predict_all([Document(d.text, words=d.words) for d in gold], "parse")

    def _predict_all(self, gold: list[Document], method: str = "predict_layers") -> list:
        from accelerate.utils import gather_object

        self.model.eval()
        batches = list(self._predictor.batches(gold))
        found: list[tuple[int, object]] = []
        for batch in batches[self.args.process_index :: self.args.world_size]:
            documents = [gold[index] for index in batch]
            is_plain = not any(document.sentences for document in documents)
            source = self._plain_inputs if is_plain and self._plain_inputs else self._inputs
            inputs = self._predictor.encode(self.model, source, documents)
            predictor = self._predictor(self.model, self.processing_class, documents, inputs)
            with torch.no_grad():
                found += zip(batch, getattr(predictor, method)(), strict=True)
        return [result for _, result in sorted(gather_object(found))]

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Checkpoints keep adapters apart, to resume from. Any other save merges them."""
        is_checkpoint = _internal_call and output_dir is not None  # a push names no folder
        is_pushed = bool(self.hub_model_id) and (_internal_call or output_dir is None)
        merged = nullcontext() if is_checkpoint else merged_adapters(self.model)
        with merged, self.model.without_paths(is_pushed):
            super().save_model(output_dir, _internal_call)
        has_card = self.model.name_or_path or self._card_metadata  # it was tuned, or one was made
        if has_card and self.args.should_save and not is_checkpoint:
            folder = Path(output_dir or self.args.output_dir or ".")
            write_card(self.model, folder, folder.resolve().name, {}, **self._card_metadata)

    def create_model_card(  # type: ignore[override]
        self, *, model_name: str | None = None, **metadata: object
    ) -> None:
        """Write a card that credits the corpora. It takes `language`, `license` and `tags`."""
        self._card_metadata = {key: metadata.get(key) for key in ("language", "license", "tags")}
        if self.is_world_process_zero():
            folder = Path(self.args.output_dir or ".")
            name = model_name or folder.resolve().name
            write_card(self.model, folder, name, {}, **self._card_metadata)
