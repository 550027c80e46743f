from .core.document import Cause as Cause
from .core.document import Connective as Connective
from .core.document import Document as Document
from .core.document import Relation as Relation
from .core.document import Span as Span
from .core.document import Transition as Transition
from .core.nodes import Node as Node
from .corpora.hf_datasets import load_corpus as load_corpus
from .corpora.registry import list_corpora as list_corpora
from .corpora.sources import read_corpus as read_corpus
from .formats.io import read as read
from .formats.io import render as render
from .formats.io import write as write
from .formats.spacy_docs import from_spacy as from_spacy
from .formats.spacy_docs import to_spacy as to_spacy
from .inference.loading import load as load
from .metrics.evaluate_modules import load_metric as load_metric
from .metrics.scoring import score as score
from .models.parser.configuration import (
    EncoderForDiscourseParsingConfig as EncoderForDiscourseParsingConfig,
)
from .models.parser.modeling import EncoderForDiscourseParsing as EncoderForDiscourseParsing
from .models.parser.processing import (
    EncoderForDiscourseParsingProcessor as EncoderForDiscourseParsingProcessor,
)
from .models.relations.encoder import (
    EncoderForRelationClassification as EncoderForRelationClassification,
)
from .models.relations.encoder import (
    EncoderForRelationClassificationConfig as EncoderForRelationClassificationConfig,
)
from .models.relations.generative import (
    GenerativeRelationClassifier as GenerativeRelationClassifier,
)
from .models.relations.generative import (
    GenerativeRelationClassifierConfig as GenerativeRelationClassifierConfig,
)
from .models.relations.generative_processing import (
    GenerativeRelationClassifierProcessor as GenerativeRelationClassifierProcessor,
)
from .models.relations.processing import (
    EncoderForRelationClassificationProcessor as EncoderForRelationClassificationProcessor,
)
from .models.tagging.encoder import EncoderForDiscourseTagging as EncoderForDiscourseTagging
from .models.tagging.encoder import (
    EncoderForDiscourseTaggingConfig as EncoderForDiscourseTaggingConfig,
)
from .models.tagging.fused import FusedEncoderCRFForConnectives as FusedEncoderCRFForConnectives
from .models.tagging.fused import (
    FusedEncoderCRFForConnectivesConfig as FusedEncoderCRFForConnectivesConfig,
)
from .models.tagging.mt5 import MT5ForDiscourseSegmentation as MT5ForDiscourseSegmentation
from .models.tagging.mt5 import (
    MT5ForDiscourseSegmentationConfig as MT5ForDiscourseSegmentationConfig,
)
from .models.tagging.processing import DiscourseTaggingProcessor as DiscourseTaggingProcessor
from .pipelines import pipeline as pipeline
from .text.blocks import Block as Block
from .training.arguments import DiscourseTrainingArguments as DiscourseTrainingArguments
from .training.sft.curriculum import CurriculumSFTTrainer as CurriculumSFTTrainer
from .training.sft.weighted import WeightedSFTTrainer as WeightedSFTTrainer
from .training.trainer import DiscourseTrainer as DiscourseTrainer
from .uses.tables import to_table as to_table

__version__: str
