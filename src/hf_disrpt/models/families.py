"""Which classes belong together."""

from typing import Any, NamedTuple

from .parser.decoding import ParserReading
from .parser.modeling import EncoderForDiscourseParsing
from .parser.processing import EncoderForDiscourseParsingProcessor
from .reading import Reading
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
    )
}


def family_of(model: Any) -> Family:
    """For a model or its class."""
    config = getattr(model, "config_class", None)
    if (family := FAMILIES.get(getattr(config, "model_type", None))) is None:
        raise TypeError(f"{type(model).__name__} is not a model of hf-disrpt.")
    return family
