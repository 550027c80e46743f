import shutil
from dataclasses import replace

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from samples import CLAUSES, CONNECTIVES, TREES, save, story
from tiny import TAGGERS, TRIO, build_tagger, corpus_for, save_backbone
from torch.nn import functional
from transformers import AutoModel, AutoProcessor

import hf_disrpt
from hf_disrpt import Document, FusedEncoderCRFForConnectives, MT5ForDiscourseSegmentation
from hf_disrpt.cli.main import main
from hf_disrpt.inference.decoding.cues import Cues
from hf_disrpt.models.layers.losses import class_weights, focal_loss
from hf_disrpt.models.tagging.collating import Passage, TaggerCollator, passages
from hf_disrpt.models.tagging.processing import DEPENDENCIES, POS_TAGS
from hf_disrpt.training.examples import as_documents, check_scripts

TEXT = "We left because it rained. " * 9
every_tagger = pytest.mark.parametrize("kind", TAGGERS)


def logits(model, processor, texts=TEXT):
    with torch.no_grad():
        return model(**processor(texts)).logits


def pipeline_for(backbones, kind, task=None):
    model, processor = build_tagger(backbones, kind)
    return hf_disrpt.pipeline(task, model, processor=processor, device="cpu")


@every_tagger
def test_every_weight_learns(backbones, kind):
    model, processor = build_tagger(backbones, kind)
    examples = list(passages(story("a", CLAUSES, corpus_for(model)), model.config.task, 12))
    model(**TaggerCollator(processor, model.config)(examples)).loss.backward()
    assert [name for name, p in model.named_parameters() if p.grad is None] == []


@every_tagger
def test_a_saved_tagger_needs_no_backbone_and_never_starts_at_random(tmp_path, kind):
    folders = {name: save_backbone(tmp_path / "base" / name, name) for name in TAGGERS[kind][1]}
    model, processor = build_tagger(folders, kind)
    saved = tmp_path / "saved"
    model.save_pretrained(saved)
    processor.save_pretrained(saved)
    shutil.rmtree(tmp_path / "base")
    loaded = AutoModel.from_pretrained(saved), AutoProcessor.from_pretrained(saved)
    assert type(loaded[0]) is type(model)
    torch.testing.assert_close(logits(*loaded), logits(model, processor))
    half = AutoModel.from_pretrained(saved, dtype=torch.bfloat16)
    assert {weight.dtype for weight in half.parameters()} == {torch.bfloat16}
    assert logits(half, processor).isfinite().all()

    weights = load_file(saved / "model.safetensors")
    del weights["classifier.weight"]
    save_file(weights, saved / "model.safetensors")
    with pytest.raises(OSError, match=r"lacks 1 weights, such as classifier\.weight"):
        AutoModel.from_pretrained(saved)


@every_tagger
def test_bf16_backbones_work_under_fp32_heads(backbones, kind):
    tagger = build_tagger(backbones, kind, backbone_kwargs={"dtype": torch.bfloat16})
    assert logits(*tagger).isfinite().all()


def test_a_missing_tokenizer_is_never_replaced_by_another(backbones, tmp_path):
    model, processor = build_tagger(backbones, "fused")
    processor.save_pretrained(tmp_path)
    shutil.rmtree(tmp_path / "tokenizer_3")
    with pytest.raises(OSError, match="tokenizer_3"):
        AutoProcessor.from_pretrained(tmp_path)
    with pytest.raises(ValueError, match="3 encoders, and the processor 2"):
        model(**build_tagger(backbones, "weighted")[1]("we left"))


@every_tagger
def test_padding_changes_nothing(backbones, kind):
    tagger = build_tagger(backbones, kind)
    texts = ["we left because it rained all day", "they sang if it was", TEXT, "So"]
    for row, text in zip(logits(*tagger, texts), texts, strict=True):
        (alone,) = logits(*tagger, text)
        torch.testing.assert_close(row[: len(alone)], alone, atol=1e-4, rtol=1e-4)


def test_each_of_the_trio_gives_its_own_subwords_to_the_same_words(backbones):
    _, processor = build_tagger(backbones, "fused")
    forms = ["we", "\u200b", "left", "because", "\u00ad", "it", "rained"]
    inputs = processor(Document.from_words(forms))
    counts = []
    for number, tokenizer in enumerate(processor.tokenizers):
        own = (inputs["window_encoders"] == number)[:, None] & inputs["core_mask"]
        ids, words = inputs["input_ids"][own], inputs["subword_words"][own]
        assert words.unique().tolist() == list(range(7))
        assert tokenizer.decode(ids[words == 3]).strip() == "because"
        counts.append(len(ids))
    assert len(set(counts)) == len(TRIO)


@every_tagger
def test_every_word_of_a_long_text_or_sentence_gets_a_tag(backbones, kind):
    tagger = build_tagger(backbones, kind)
    plain = Document.from_words(("We waited " * 300 + "because it rained").split())
    assert logits(*tagger, plain).shape[1] == 603
    sentence = replace(plain, sentences=[(0, len(plain.text))])
    assert logits(*tagger, sentence).equal(logits(*tagger, plain))
    changed = logits(*tagger, plain.text.replace("rained", "sang"))
    assert not changed[0, -1].equal(logits(*tagger, plain)[0, -1])


def test_a_known_sentence_is_encoded_alone(backbones):
    tagger = build_tagger(backbones, "fused")
    alone = logits(*tagger, story("a", CLAUSES[:1]))
    torch.testing.assert_close(
        logits(*tagger, story("a", CLAUSES))[:, :6], alone, atol=1e-4, rtol=0
    )


def test_syntax_comes_from_conllu_files_and_datasets_and_can_be_hidden(backbones, tmp_path):
    lines = [
        "1\tif\t_\tSCONJ\t_\t_\t2\tmark\t_\tConn=B-conn",
        "2\twe\t_\tODD\t_\t_\t0\tobl:x\t_\t_",
    ]
    path = save(tmp_path / "eng.pdtb.x/eng.pdtb.x_dev.conllu", "\n".join(lines))
    (document,) = hf_disrpt.read(path)

    assert as_documents(hf_disrpt.load_corpus(path.parent)["dev"])[0].syntax == document.syntax
    model, processor = build_tagger(backbones, "fused")
    ids = processor(document)["syntax_ids"].tolist()
    assert [(POS_TAGS[a], DEPENDENCIES[b]) for a, b in ids] == [("sconj", "mark"), ("_", "obl")]
    assert not logits(model, processor, document).equal(logits(model, processor, "if we"))
    for rates in [{}, {"syntax_dropout": 1}, {"sentence_dropout": 1}]:
        batch = TaggerCollator(processor, model.config, **rates)([Passage(document, "BO")])
        assert batch["syntax_ids"].any() == (not rates)
    with pytest.raises(ValueError, match="1 words, but syntax for 2"):
        processor(replace(document, words=document.words[:1]))


@given(st.lists(st.sampled_from(CLAUSES), min_size=1), st.integers(1, 20), st.booleans())
def test_passages_hold_every_word_once_and_cut_no_sentence_or_connective(clauses, size, plain):
    document = story("a", clauses, CONNECTIVES)
    document.connectives = [
        document.word_span(start, start + 2)
        for start, _ in map(document.word_range, document.connectives)
    ]
    if plain:
        document.sentences = None
    parts = list(passages(document, "connectives", size))
    assert [form for part in parts for form in part.document.forms] == document.forms
    assert sum(part.tags.count("BI") for part in parts) == len(clauses)
    assert plain or all(part.document.forms[-1] == "." for part in parts)
    assert max(len(part.tags) for part in parts) <= max(size, 2 if plain else 7)


def test_the_losses_follow_the_papers_formulas(backbones):
    assert class_weights([90, 10]) == [100 / 180, 5.0]
    scores, labels = (
        torch.tensor([[[2.0, 0.0], [0.5, 1.0], [9.0, 9.0]]]),
        torch.tensor([[0, 1, -100]]),
    )
    right = scores[0].softmax(-1)[[0, 1], [0, 1]]
    expected = (torch.tensor([0.2, 1.8]) * (1 - right) ** 2 * -right.log()).sum()
    torch.testing.assert_close(focal_loss(scores, labels, [90, 10], 2), expected)
    segmenter, _ = build_tagger(backbones, "mt5", tag_counts=[90, 10])
    expected = (torch.tensor([100 / 180, 5.0]) * -right.log()).sum()
    torch.testing.assert_close(segmenter.summed_loss(scores, labels), expected)

    fused, _ = build_tagger(backbones, "fused", tag_counts=[8, 1, 1])
    scores, labels = torch.randn(1, 3, 3), torch.tensor([[1, 2, 0]])
    crf = fused.crf(scores, labels, labels >= 0)
    smooth = functional.cross_entropy(scores[0], labels[0], reduction="sum", label_smoothing=0.1)
    expected = 0.63 * crf + 0.27 * focal_loss(scores, labels, [8, 1, 1], 2) + 0.1 * smooth
    torch.testing.assert_close(fused.summed_loss(scores, labels), expected)


def test_a_reloaded_crf_rules_out_an_i_after_an_o(backbones, tmp_path):
    build_tagger(backbones, "fused")[0].save_pretrained(tmp_path)
    scores = torch.tensor([[[9.0, 0, 0], [0, 1, 5]]])
    crf, mask = AutoModel.from_pretrained(tmp_path).crf, torch.ones(1, 2, dtype=bool)
    begun, stray = (crf(scores, torch.tensor([[0, tag]]), mask) for tag in (1, 2))
    assert begun < 100 < stray


def test_mistaken_settings_are_refused(backbones):
    with pytest.raises(ValueError, match="not of the T5 family"):
        MT5ForDiscourseSegmentation.from_backbones(backbones["bert"])
    with pytest.raises(ValueError, match="takes one backbone, not 2"):
        MT5ForDiscourseSegmentation.from_backbones([backbones["mt5"]] * 2)
    with pytest.raises(ValueError, match="no setting fussion"):
        FusedEncoderCRFForConnectives.from_backbones(backbones["bert"], fussion="concat")
    with pytest.raises(ValueError, match="fusion is one of"):
        FusedEncoderCRFForConnectives.from_backbones(backbones["bert"], fusion="sum")


@every_tagger
def test_a_taggers_pipeline_gives_its_layer_in_the_users_text(backbones, kind):
    tag = pipeline_for(backbones, kind)
    segments = tag.model.config.task == "segmentation"
    assert tag.task == ("discourse-segmentation" if segments else "connective-detection")
    texts = ["It  rained, so we didn't go 🙂.\r\n\r\n因为下雨", "", " \r\n", TEXT]
    documents = tag(texts)
    assert [document.text for document in documents] == texts
    for document in documents:
        spans = document.edus if segments else document.connectives
        assert not (document.connectives if segments else document.edus)
        assert all(document.text[s.start_char : s.end_char] == s.text for s in spans)
        assert all(0 <= span.score <= 1 for span in spans)
        assert "<" in document._repr_html_()
    if segments:
        assert [(edu.text[0], edu.score) for edu in documents[0].edus].count(("因", 1.0)) == 1
        assert "".join(edu.text for edu in documents[3].edus).replace(" ", "") == TEXT.replace(
            " ", ""
        )


def test_task_pipelines_chain_and_take_the_parser_too(backbones, parse, model_folder):
    segment, detect = pipeline_for(backbones, "mt5"), pipeline_for(backbones, "fused")
    both = detect(segment(TEXT))
    assert (both.edus, both.connectives) == (segment(TEXT).edus, detect(TEXT).connectives)
    assert both.connectives
    units = hf_disrpt.pipeline("discourse-segmentation", model_folder, device="cpu")(TEXT)
    assert (units.edus, units.relations) == (parse(TEXT).edus, [])
    with pytest.raises(ValueError, match="not trained for connectives"):
        pipeline_for(backbones, "mt5", "connective-detection")


@pytest.mark.parametrize("kind", ["mt5", "fused", "hits", "discut"])
def test_predict_and_parse_take_a_tagger(backbones, data, tmp_path, capsys, kind):
    tag = pipeline_for(backbones, kind)
    tag.save_pretrained(tmp_path / "model")
    model, corpus = ["--model", str(tmp_path / "model")], corpus_for(tag.model)
    for suffix in ("tok", "conllu"):
        gold, output = data / corpus / f"{corpus}_dev.{suffix}", tmp_path / f"out.{suffix}"
        assert main(["predict", str(gold), "-o", str(output), *model]) == 0
        assert hf_disrpt.score(gold, output) == hf_disrpt.score(gold, tag(hf_disrpt.read(gold)))
    capsys.readouterr()
    assert main(["parse", "--text", "We left because it rained.", *model]) == 0
    out, err = capsys.readouterr()
    assert ("rained" in out, err) == (True, "")
    rels = data / TREES / f"{TREES}_dev.rels"
    assert main(["predict", str(rels), "-o", str(tmp_path / "out.rels"), *model]) == 1
    assert "not trained for relations" in capsys.readouterr().err


def test_the_habits_of_token_classification_are_told_what_to_call(backbones, tmp_path):
    model, processor = build_tagger(backbones, "discut")
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    with pytest.raises(ImportError, match=r"Call hf_disrpt\.pipeline"):
        transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    with pytest.raises(ImportError, match=r"Call hf_disrpt\.pipeline"):
        transformers.pipeline("token-classification", str(tmp_path))
    with pytest.raises(ImportError, match=r"Call hf_disrpt\.pipeline"):
        transformers.AutoModelForTokenClassification.from_config(model.config)
    inputs = processor.tokenizers[0](TEXT, return_tensors="pt", return_offsets_mapping=True)
    for args, kwargs in [([], inputs), ([inputs.input_ids], {}), ([], {**inputs, "labels": None})]:
        with pytest.raises(TypeError, match="output of AutoProcessor"):
            model(*args, **kwargs)


def test_a_script_that_no_backbone_reads_is_refused(backbones):
    model, processor = build_tagger(backbones, "discut")
    check_scripts([Document("We left the café.")], processor.tokenizers)
    with pytest.warns(UserWarning, match="such as ฝ, of most words"):
        check_scripts([Document("Theyฝ leftฝ the")], processor.tokenizers)
    thai = replace(Document.from_pair("ฝนตก", "ถนนเปียก"), corpus="tha.pdtb.tdtb")
    with pytest.raises(ValueError, match=r"cannot read tha\.pdtb\.tdtb"):
        hf_disrpt.DiscourseTrainer(model, processing_class=processor, train_dataset=[thai])


def test_layout_rules_leave_a_taggers_answer_on_disrpts_files_alone(
    backbones, tmp_path, monkeypatch
):
    model, processor = build_tagger(backbones, "mt5")
    with torch.no_grad():
        model.classifier.bias.copy_(torch.tensor([-100.0, 100.0]))  # every word starts a unit
    tag = hf_disrpt.pipeline(model=model, processor=processor)
    hf_disrpt.write(tag("we left"), tmp_path / "a.tok")
    (own,) = hf_disrpt.read(tmp_path / "a.tok")
    monkeypatch.setattr(Cues, "applied", lambda _, logits: logits * [1, -1])
    assert len(tag("we left").edus) == 1
    assert len(next(tag.predict_layer([own], "segmentation", None)).edus) == 2
