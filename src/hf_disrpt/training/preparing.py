"""Train documents as each family's examples, with the collator that batches them."""

from collections import Counter
from typing import Any

from ..document import Document
from ..models.parser.collating import ParserCollator
from ..models.relations.classifier import ClassifierConfig
from ..models.relations.collating import PairCollator, examples_of
from ..models.supervision import tasks_taught
from ..models.tagging.collating import TaggerCollator, passages
from ..models.tagging.tagger import TaggerConfig
from ..tasks import ATTACHMENT, TASKS
from .arguments import DiscourseTrainingArguments
from .examples import group_by_text


def tasks_of(config: Any) -> list[str]:
    return [config.task] if hasattr(config, "task") else [*TASKS, ATTACHMENT]


def inventory_of(config: Any) -> list[str] | None:
    """The labels to bring relations into. Corpora that keep their own are left as they are."""
    return (
        None if getattr(config, "corpus_labels", None) else getattr(config, "relation_labels", None)
    )


def prepare(
    documents: list[Document], config: Any, processor: Any, args: DiscourseTrainingArguments
) -> tuple[list[Any], Any]:
    """It also records in the config what the documents teach."""
    if isinstance(config, ClassifierConfig):
        return _classifier_examples(documents, config, processor, args)
    _record_tasks(config, documents)
    examples = _tagger_examples if isinstance(config, TaggerConfig) else _parser_examples
    return examples(documents, config, processor, args)


def _connective_corpora(documents: list[Document]) -> set[str | None]:
    return {document.corpus for document in documents if document.connectives}


def _record_tasks(config: Any, documents: list[Document]) -> None:
    corpora, learnt = _connective_corpora(documents), tasks_of(config)
    for document in documents:
        if not (tasks := [task for task in tasks_taught(document, corpora) if task in learnt]):
            wanted = f" for {learnt[0]}" if len(learnt) == 1 else ""
            raise ValueError(f"The train document {document.id!r} has no labels{wanted}.")
        record = config.trained_on.setdefault(document.corpus or "", [])
        record += [task for task in tasks if task not in record]


def _parser_examples(
    documents: list[Document], config: Any, processor: Any, args: DiscourseTrainingArguments
) -> tuple[list[Any], Any]:
    return group_by_text(documents), ParserCollator(
        processor,
        config,
        _connective_corpora(documents),
        hint_dropout=args.hint_dropout,
        sentence_dropout=args.sentence_dropout,
        subword_dropout=args.subword_dropout,
    )


def _tagger_examples(
    documents: list[Document], config: Any, processor: Any, args: DiscourseTrainingArguments
) -> tuple[list[Any], Any]:
    size = processor.row_words * 3 // 4
    examples = [part for document in documents for part in passages(document, config.task, size)]
    if counts := Counter(tag for example in examples for tag in example.tags):
        config.tag_counts = [counts[tag] for tag in config.tags]
    return examples, TaggerCollator(processor, args.sentence_dropout, args.syntax_dropout)


def _classifier_examples(
    documents: list[Document], config: Any, processor: Any, args: DiscourseTrainingArguments
) -> tuple[list[Any], Any]:
    examples, labels = examples_of(documents, config), config.relation_labels
    if documents and not examples:
        raise ValueError("The train documents have no relations with the model's labels.")
    config.record(examples)
    processor.report_cuts(processor.encode(example.pair, labels) for example in examples)
    return examples, PairCollator(processor, labels, args.hint_dropout, args.sentence_dropout)
