"""Which classes belong together."""

from typing import NamedTuple

from .base import DiscourseModel
from .collating import Collator
from .parser.collating import ParserCollator
from .parser.modeling import EncoderForDiscourseParsing
from .parser.predictor import TorchParserPredictor
from .parser.processing import EncoderForDiscourseParsingProcessor
from .predictor import ModelPredictor
from .processing import DiscourseProcessor
from .relations.collating import PairCollator
from .relations.encoder import EncoderForRelationClassification
from .relations.generative import GenerativeRelationClassifier
from .relations.generative_processing import GenerativeRelationClassifierProcessor
from .relations.predictor import RelationPredictor
from .relations.processing import EncoderForRelationClassificationProcessor
from .tagging.collating import TaggerCollator
from .tagging.encoder import EncoderForDiscourseTagging
from .tagging.fused import FusedEncoderCRFForConnectives
from .tagging.mt5 import MT5ForDiscourseSegmentation
from .tagging.processing import DiscourseTaggingProcessor
from .tagging.tagger import TaggerPredictor


class Family(NamedTuple):
    model: type[DiscourseModel]
    processor: type[DiscourseProcessor]
    collator: type[Collator]
    predictor: type[ModelPredictor | TorchParserPredictor]


_PARSER = EncoderForDiscourseParsingProcessor, ParserCollator, TorchParserPredictor
_TAGGER = DiscourseTaggingProcessor, TaggerCollator, TaggerPredictor
_PAIRS = PairCollator, RelationPredictor
FAMILIES = {
    family.model.config_class.model_type: family
    for family in (
        Family(EncoderForDiscourseParsing, *_PARSER),
        Family(MT5ForDiscourseSegmentation, *_TAGGER),
        Family(FusedEncoderCRFForConnectives, *_TAGGER),
        Family(EncoderForDiscourseTagging, *_TAGGER),
        Family(
            EncoderForRelationClassification, EncoderForRelationClassificationProcessor, *_PAIRS
        ),
        Family(GenerativeRelationClassifier, GenerativeRelationClassifierProcessor, *_PAIRS),
    )
}


def family_of(model: object) -> Family:
    """For a model or its class."""
    config = getattr(model, "config_class", None)
    if (family := FAMILIES.get(getattr(config, "model_type", ""))) is None:
        raise TypeError(f"{type(model).__name__} is not a model of hf-disrpt.")
    return family
