"""Discourse units, connectives and relations in many languages.

Example:
    >>> import hf_disrpt
    >>> parse = hf_disrpt.pipeline()
    >>> [edu.text for edu in parse("We stayed home because it rained.").edus]
    ['We stayed home', 'because it rained.']
"""

from importlib import import_module as _import_module
from importlib.metadata import version as _version
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook as _after_import

from .core.document import Cause, Connective, Document, Relation, Span, Transition
from .core.nodes import Node
from .corpora.registry import list_corpora
from .corpora.splits import read_corpus
from .formats.io import read, render, write
from .formats.spacy_docs import from_spacy, to_spacy
from .metrics.scoring import score
from .text.blocks import Block
from .uses.tables import to_table

if TYPE_CHECKING:
    from .corpora.hf_datasets import load_corpus
    from .inference.loading import load
    from .metrics.evaluate_modules import load_metric
    from .models.parser.configuration import EncoderForDiscourseParsingConfig
    from .models.parser.modeling import EncoderForDiscourseParsing
    from .models.parser.processing import EncoderForDiscourseParsingProcessor
    from .models.relations.encoder import (
        EncoderForRelationClassification,
        EncoderForRelationClassificationConfig,
    )
    from .models.relations.generative import (
        GenerativeRelationClassifier,
        GenerativeRelationClassifierConfig,
    )
    from .models.relations.generative_processing import GenerativeRelationClassifierProcessor
    from .models.relations.processing import EncoderForRelationClassificationProcessor
    from .models.tagging.encoder import EncoderForDiscourseTagging, EncoderForDiscourseTaggingConfig
    from .models.tagging.fused import (
        FusedEncoderCRFForConnectives,
        FusedEncoderCRFForConnectivesConfig,
    )
    from .models.tagging.mt5 import MT5ForDiscourseSegmentation, MT5ForDiscourseSegmentationConfig
    from .models.tagging.processing import DiscourseTaggingProcessor
    from .pipelines import pipeline
    from .training.arguments import DiscourseTrainingArguments
    from .training.sft.curriculum import CurriculumSFTTrainer
    from .training.sft.weighted import WeightedSFTTrainer
    from .training.trainer import DiscourseTrainer

__version__ = _version("hf-disrpt")

__all__ = [
    "Block",
    "Cause",
    "Connective",
    "CurriculumSFTTrainer",
    "DiscourseTaggingProcessor",
    "DiscourseTrainer",
    "DiscourseTrainingArguments",
    "Document",
    "EncoderForDiscourseParsing",
    "EncoderForDiscourseParsingConfig",
    "EncoderForDiscourseParsingProcessor",
    "EncoderForDiscourseTagging",
    "EncoderForDiscourseTaggingConfig",
    "EncoderForRelationClassification",
    "EncoderForRelationClassificationConfig",
    "EncoderForRelationClassificationProcessor",
    "FusedEncoderCRFForConnectives",
    "FusedEncoderCRFForConnectivesConfig",
    "GenerativeRelationClassifier",
    "GenerativeRelationClassifierConfig",
    "GenerativeRelationClassifierProcessor",
    "MT5ForDiscourseSegmentation",
    "MT5ForDiscourseSegmentationConfig",
    "Node",
    "Relation",
    "Span",
    "Transition",
    "WeightedSFTTrainer",
    "from_spacy",
    "list_corpora",
    "load",
    "load_corpus",
    "load_metric",
    "pipeline",
    "read",
    "read_corpus",
    "render",
    "score",
    "to_spacy",
    "to_table",
    "write",
]

# These need torch, datasets or numpy, which are slow to load, so they are imported on first use.
_LAZY = {
    "DiscourseTrainer": ".training.trainer",
    "DiscourseTrainingArguments": ".training.arguments",
    "EncoderForDiscourseParsing": ".models.parser.modeling",
    "EncoderForDiscourseParsingConfig": ".models.parser.configuration",
    "EncoderForDiscourseParsingProcessor": ".models.parser.processing",
    "DiscourseTaggingProcessor": ".models.tagging.processing",
    "EncoderForDiscourseTagging": ".models.tagging.encoder",
    "EncoderForDiscourseTaggingConfig": ".models.tagging.encoder",
    "FusedEncoderCRFForConnectives": ".models.tagging.fused",
    "FusedEncoderCRFForConnectivesConfig": ".models.tagging.fused",
    "MT5ForDiscourseSegmentation": ".models.tagging.mt5",
    "MT5ForDiscourseSegmentationConfig": ".models.tagging.mt5",
    "EncoderForRelationClassification": ".models.relations.encoder",
    "EncoderForRelationClassificationConfig": ".models.relations.encoder",
    "EncoderForRelationClassificationProcessor": ".models.relations.processing",
    "GenerativeRelationClassifier": ".models.relations.generative",
    "GenerativeRelationClassifierConfig": ".models.relations.generative",
    "GenerativeRelationClassifierProcessor": ".models.relations.generative_processing",
    "CurriculumSFTTrainer": ".training.sft.curriculum",
    "WeightedSFTTrainer": ".training.sft.weighted",
    "load": ".inference.loading",
    "load_corpus": ".corpora.hf_datasets",
    "load_metric": ".metrics.evaluate_modules",
    "pipeline": ".pipelines",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_after_import(lambda _: _import_module(".pipelines", __name__), "transformers")
