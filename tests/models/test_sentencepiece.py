"""mT5 and mDeBERTa ship their tokenizers as bare SentencePiece models."""

import shutil
import sys
import tomllib
from importlib import import_module

import pytest
import sentencepiece
from samples import CLAUSES, ROOT

from hf_disrpt import DiscourseTaggingProcessor


@pytest.fixture(params=[("mt5", "spiece.model"), ("deberta-v2", "spm.model")], ids=str)
def bare_model(request, backbones, tmp_path):
    architecture, name = request.param
    folder = tmp_path / architecture
    shutil.copytree(backbones[architecture], folder, ignore=shutil.ignore_patterns("tokenizer*"))
    with (folder / name).open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{main} {sub}" for main, sub, _ in CLAUSES),
            model_writer=file,
            vocab_size=40,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    return folder / name


def tokenizer_beside(path):
    return DiscourseTaggingProcessor.from_backbones(path.parent).tokenizer


def test_a_bare_model_loads(bare_model):
    text = "we left because it rained"
    pieces = sentencepiece.SentencePieceProcessor(str(bare_model)).encode(text, out_type=str)
    assert tokenizer_beside(bare_model).tokenize(text) == pieces


@pytest.mark.parametrize("module", ["sentencepiece", "google.protobuf"])
def test_a_missing_reader_is_named_and_is_in_the_extra(bare_model, monkeypatch, module):
    def refuse(*_):
        raise ImportError(module)

    monkeypatch.setitem(sys.modules, module, None)
    # transformers remembers which packages it has seen.
    monkeypatch.setattr(
        import_module("transformers.convert_slow_tokenizer"), "requires_backends", refuse
    )
    package = module.removeprefix("google.")
    with pytest.raises(ImportError, match=rf"needs {package}.*hf-disrpt\[train\]"):
        tokenizer_beside(bare_model)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert any(
        line.startswith(package) for line in project["project"]["optional-dependencies"]["train"]
    )
