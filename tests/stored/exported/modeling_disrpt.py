"""Lets `trust_remote_code=True` find this model's classes."""

try:
    from hf_disrpt import EncoderForDiscourseParsing, EncoderForDiscourseParsingConfig, EncoderForDiscourseParsingProcessor
except ModuleNotFoundError as error:
    raise ImportError("This model needs hf-disrpt. Install it from a clone of it.") from error
