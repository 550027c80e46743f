"""Tiny random encoders of real architectures, with real tokenizers."""

import runpy
import string
import sys

import torch
import transformers
from samples import CLASSES, CLAUSES, CONNECTIVES, DIALOGUE, ROOT, SENSES, TREES

import hf_disrpt
from hf_disrpt import (
    DiscourseTaggingProcessor,
    EncoderForDiscourseParsing,
    EncoderForDiscourseParsingProcessor,
    EncoderForDiscourseTagging,
    EncoderForRelationClassification,
    FusedEncoderCRFForConnectives,
    GenerativeRelationClassifier,
    MT5ForDiscourseSegmentation,
)
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.models.backbones import language_model_class
from hf_disrpt.models.families import family_of

QUIET = {"use_cpu": True, "report_to": "none", "disable_tqdm": True}
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
TORCHRUN += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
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
    if architecture == "deberta-v2":  # it spells every word out
        pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁", *LETTERS[::-1]]
        return transformers.DebertaV2Tokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if architecture == "rembert":  # it knows only the first letters of a word
        stems = sorted({f"▁{word[:3]}" for word in WORDS})
        pieces = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]", "▁", *stems, *LETTERS]
        return transformers.RemBertTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if architecture == "mt5":
        pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{w}" for w in WORDS), *LETTERS]
        return transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *(f"▁{w}" for w in WORDS), *LETTERS]
    return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])


def save_backbone(folder, architecture="xlm-roberta", seed=0, **sizes):
    torch.manual_seed(seed)
    tokenizer = build_tokenizer(architecture)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        **ARCHITECTURES[architecture] | sizes,
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


# Like Gemma's: it writes the start token itself, and has no system role.
CHAT_TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}"
    "{% if turn.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    "<start_of_turn>{{ turn.role }} {{ turn.content }}<end_of_turn> {% endfor %}"
    "{% if add_generation_prompt %}<start_of_turn>assistant {% endif %}"
)
LANGUAGE_MODELS = {
    "gemma2": {**SIZES, "num_hidden_layers": 2, "intermediate_size": 32, "head_dim": 16,
               "num_key_value_heads": 1, "sliding_window": 24, "initializer_range": 0.2},
    "gpt2": {"n_embd": 32, "n_layer": 1, "n_head": 2, "initializer_range": 0.2},
    "t5": {**ARCHITECTURES["mt5"], "decoder_start_token_id": 0},
}  # fmt: skip


def save_language_model(folder, architecture):
    torch.manual_seed(0)
    words = "Which discourse relation links the two units Unit Labels Direction depends on unit"
    known = [f"▁{word}" for word in sorted({*WORDS, *words.split(), *RELATION_LABELS})]
    if architecture == "t5":  # which has no braces
        pieces = ["<pad>", "</s>", "<unk>", "▁", *known, *sorted(set(LETTERS) - set("{}"))]
        tokenizer = transformers.T5Tokenizer(vocab=[(p, -1.0) for p in pieces], extra_ids=0)
    else:
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *known, *LETTERS]
        tokenizer = transformers.XLMRobertaTokenizer(vocab=[(p, -1.0) for p in pieces])
    if architecture == "gemma2":
        tokenizer.add_tokens(["<start_of_turn>", "<end_of_turn>", "HUSH"], special_tokens=True)
        tokenizer.chat_template = CHAT_TEMPLATE
    ids = {
        f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "eos", "bos")
    }
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **ids, **LANGUAGE_MODELS[architecture]
    )
    language_model_class(config).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def build_classifier(folder, processor=None, **settings):
    """The generative one for a language model, and else the one on an encoder."""
    torch.manual_seed(0)
    generative = transformers.AutoConfig.from_pretrained(folder).model_type in LANGUAGE_MODELS
    model_class = GenerativeRelationClassifier if generative else EncoderForRelationClassification
    model = model_class.from_backbones(folder, initializer_range=0.3, **settings)
    options = {"max_length": 400 if generative else 60, **(processor or {})}
    return model, family_of(model).processor.from_backbones(folder, **options)


def build_parser(backbone, *, lively=True, **settings):
    """With `lively`, the heads get large weights, so that the output depends on the text."""
    torch.manual_seed(0)
    settings = {
        "corpora": [TREES, CONNECTIVES],
        "head_size": 24,
        "word_context_size": 8,
        "mix_layers": True,
        "max_head_distance": 4,
        **settings,
    }
    model = EncoderForDiscourseParsing.from_backbones(
        backbone, initializer_range=0.3 if lively else 0.1, **settings
    )
    return model, EncoderForDiscourseParsingProcessor.from_backbones(backbone, window=32, overlap=8)


TRIO = ["rembert", "xlm-roberta", "deberta-v2"]
TAGGERS = {
    "mt5": (MT5ForDiscourseSegmentation, ["mt5"], {"class_weights": True, "tag_counts": [4, 2]}),
    "fused": (FusedEncoderCRFForConnectives, TRIO, {}),
    "weighted": (
        FusedEncoderCRFForConnectives,
        TRIO[:2],
        {"fusion": "weighted", "projection_size": 8},
    ),
    "concat": (
        FusedEncoderCRFForConnectives,
        ["mt5", "bert"],
        {"fusion": "concat", "use_crf": False},
    ),
    "hits": (EncoderForDiscourseTagging, ["bert"], {"lstm_layers": 2, "use_crf": True}),
    "discut": (EncoderForDiscourseTagging, ["xlm-roberta"], {"task": "connectives"}),
}


def build_tagger(backbones, kind, *, lively=True, **settings):
    """`backbones` maps an architecture to its folder."""
    model_class, architectures, defaults = TAGGERS[kind]
    folders = [backbones[architecture] for architecture in architectures]
    torch.manual_seed(0)
    settings = {"initializer_range": 0.3 if lively else 0.05, **defaults, **settings}
    model = model_class.from_backbones(folders, **settings)
    return model, DiscourseTaggingProcessor.from_backbones(
        folders, row_words=16, window=32, overlap=8
    )


def corpus_for(model):
    return CONNECTIVES if getattr(model.config, "task", None) == "connectives" else TREES


def without_dropout(model):
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        elif isinstance(getattr(module, "dropout", None), float):
            module.dropout = 0.0
    return model


def whole_parser(backbone):
    settings = {"whole_parse": True, "tree_labels": CLASSES, "senses": [*SENSES.values()]}
    model, processor = build_parser(backbone, corpora=[TREES, DIALOGUE], **settings)
    return hf_disrpt.pipeline(model=model, processor=processor, device="cpu")


EXAMPLES = ROOT / "examples"


ON_CPU = ["use_cpu=true", "bf16=false"]


def run_script(command, monkeypatch):
    monkeypatch.setattr(sys, "argv", command)
    runpy.run_path(command[0], run_name="__main__")


def trainer_for(model, processor, folder, documents, **options):
    options = {"save_strategy": "no", "max_steps": 1, **QUIET, **options}
    args = hf_disrpt.DiscourseTrainingArguments(folder, **options)
    return hf_disrpt.DiscourseTrainer(
        model, args, processing_class=processor, train_dataset=documents
    )
