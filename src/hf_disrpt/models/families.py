"""Which classes belong together."""

from typing import Any, NamedTuple

from .parser.decoding import ParserReading
from .parser.modeling import EncoderForDiscourseParsing
from .parser.processing import EncoderForDiscourseParsingProcessor
from .reading import Reading
from .relations.encoder import EncoderForRelationClassification
from .relations.generative import GenerativeRelationClassifier
from .relations.processing import EncoderForRelationClassificationProcessor
from .relations.prompting import GenerativeRelationClassifierProcessor
from .relations.reading import RelationReading
from .tagging.encoder import EncoderForDiscourseTagging
from .tagging.fused import FusedEncoderCRFForConnectives
from .tagging.mt5 import MT5ForDiscourseSegmentation
from .tagging.processing import DiscourseTaggingProcessor


class Family(NamedTuple):
    model: Any
    processor: Any
    reading: type[Reading]


FAMILIES = {
    family.model.config_class.model_type: family
    for family in (
        Family(EncoderForDiscourseParsing, EncoderForDiscourseParsingProcessor, ParserReading),
        Family(MT5ForDiscourseSegmentation, DiscourseTaggingProcessor, Reading),
        Family(FusedEncoderCRFForConnectives, DiscourseTaggingProcessor, Reading),
        Family(EncoderForDiscourseTagging, DiscourseTaggingProcessor, Reading),
        Family(
            EncoderForRelationClassification,
            EncoderForRelationClassificationProcessor,
            RelationReading,
        ),
        Family(
            GenerativeRelationClassifier, GenerativeRelationClassifierProcessor, RelationReading
        ),
    )
}


def family_of(model: Any) -> Family:
    """For a model or its class."""
    config = getattr(model, "config_class", None)
    if (family := FAMILIES.get(getattr(config, "model_type", None))) is None:
        raise TypeError(f"{type(model).__name__} is not a model of hf-disrpt.")
    return family
