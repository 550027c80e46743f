"""Tells transformers about our classes. It is imported as soon as transformers is."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .models.parser.configuration import EncoderForDiscourseParsingConfig as ParserConfig
from .models.parser.modeling import EncoderForDiscourseParsing
from .models.parser.processing import EncoderForDiscourseParsingProcessor
from .pipelines.parsing import TASK, DiscourseParsingPipeline

AutoConfig.register(ParserConfig.model_type, ParserConfig)
AutoModel.register(ParserConfig, EncoderForDiscourseParsing)
AutoProcessor.register(ParserConfig, EncoderForDiscourseParsingProcessor)
PIPELINE_REGISTRY.register_pipeline(TASK, DiscourseParsingPipeline, pt_model=AutoModel, type="text")
