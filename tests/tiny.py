"""Tiny random encoders of real architectures, with real tokenizers."""

import string

import torch
import transformers
from samples import CLAUSES, CONNECTIVES, TREES

from hf_disrpt import EncoderForDiscourseParsing, EncoderForDiscourseParsingProcessor

WORDS = sorted({form for main, sub, _ in CLAUSES for form in f"{main} {sub}".split()} - {"."})
LETTERS = string.ascii_letters + string.digits + string.punctuation
SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
ARCHITECTURES = {
    "xlm-roberta": {**SIZES, "intermediate_size": 32, "max_position_embeddings": 66},
    "bert": {**SIZES, "intermediate_size": 32, "max_position_embeddings": 64},
    "deberta-v2": {**SIZES, "intermediate_size": 32},
    "rembert": {**SIZES, "intermediate_size": 32, "input_embedding_size": 16},
    "electra": {**SIZES, "intermediate_size": 32, "embedding_size": 16},
    "distilbert": {"dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 32},
    "modernbert": {**SIZES, "intermediate_size": 32, "bos_token_id": 0, "eos_token_id": 2,
                   "cls_token_id": 0, "sep_token_id": 2},
    "mt5": {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2},
}  # fmt: skip


def build_tokenizer(architecture="xlm-roberta"):
    if architecture in ("bert", "electra", "distilbert"):
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *LETTERS]
        pieces += [f"##{letter}" for letter in LETTERS]
        return transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)})
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *(f"▁{w}" for w in WORDS), *LETTERS]
    return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])


def save_backbone(folder, architecture="xlm-roberta", seed=0):
    torch.manual_seed(seed)
    tokenizer = build_tokenizer(architecture)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        **ARCHITECTURES[architecture],
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def build_parser(backbone, *, lively=True, **settings):
    """With `lively`, the heads get large weights, so that the output depends on the text."""
    torch.manual_seed(0)
    settings = {
        "corpora": [TREES, CONNECTIVES],
        "head_size": 24,
        "max_head_distance": 4,
        **settings,
    }
    model = EncoderForDiscourseParsing.from_backbones(
        backbone, initializer_range=0.3 if lively else 0.1, **settings
    )
    return model, EncoderForDiscourseParsingProcessor.from_backbones(backbone, window=32, overlap=8)
