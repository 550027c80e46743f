"""Which classes belong together."""

from typing import Any, NamedTuple

from .parser.modeling import EncoderForDiscourseParsing
from .parser.predictor import ParserPredictor
from .parser.processing import EncoderForDiscourseParsingProcessor
from .predictor import Predictor
from .relations.encoder import EncoderForRelationClassification
from .relations.generative import GenerativeRelationClassifier
from .relations.generative_processing import GenerativeRelationClassifierProcessor
from .relations.predictor import RelationPredictor
from .relations.processing import EncoderForRelationClassificationProcessor
from .tagging.encoder import EncoderForDiscourseTagging
from .tagging.fused import FusedEncoderCRFForConnectives
from .tagging.mt5 import MT5ForDiscourseSegmentation
from .tagging.processing import DiscourseTaggingProcessor


class Family(NamedTuple):
    model: Any
    processor: Any
    predictor: type[Predictor]


FAMILIES = {
    family.model.config_class.model_type: family
    for family in (
        Family(EncoderForDiscourseParsing, EncoderForDiscourseParsingProcessor, ParserPredictor),
        Family(MT5ForDiscourseSegmentation, DiscourseTaggingProcessor, Predictor),
        Family(FusedEncoderCRFForConnectives, DiscourseTaggingProcessor, Predictor),
        Family(EncoderForDiscourseTagging, DiscourseTaggingProcessor, Predictor),
        Family(
            EncoderForRelationClassification,
            EncoderForRelationClassificationProcessor,
            RelationPredictor,
        ),
        Family(
            GenerativeRelationClassifier, GenerativeRelationClassifierProcessor, RelationPredictor
        ),
    )
}


def family_of(model: Any) -> Family:
    """For a model or its class."""
    config = getattr(model, "config_class", None)
    if (family := FAMILIES.get(getattr(config, "model_type", None))) is None:
        raise TypeError(f"{type(model).__name__} is not a model of hf-disrpt.")
    return family
