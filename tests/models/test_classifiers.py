import shutil

import pytest
import torch
from one_step import NOTHING_HIDDEN, gradient_of
from peft import LoraConfig
from samples import CLAUSES, TREES, assert_alike, stories, story
from tiny import QUIET, build_classifier, without_dropout
from transformers import AutoModel, AutoProcessor

import hf_disrpt
from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments, Document
from hf_disrpt.cli.main import main
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.models.relations.pairs import Pair, pairs_of
from hf_disrpt.models.relations.prompts import (
    FIELDS,
    PAPER_FIELDS,
    match_answer,
    read_answer,
    write_prompt,
)

GENERATIVE = ["gemma2", "gpt2", "t5"]
KINDS = ["bert", *GENERATIVE]
PAIR = ("we left", "because it rained .")
TASK = "discourse-relation-classification"


@pytest.fixture
def build(backbones, language_models):
    return lambda kind, *args, **kwargs: build_classifier(
        (backbones | language_models)[kind], *args, **kwargs
    )


def trainer_of(model, processor, folder, **settings):
    args = DiscourseTrainingArguments(
        folder, save_strategy="no", **QUIET | NOTHING_HIDDEN | settings
    )
    lora = LoraConfig(target_modules="all-linear", init_lora_weights=False, fan_in_fan_out=False)
    train = [story("a", CLAUSES[:2]), story("b", CLAUSES[4:5])]
    return DiscourseTrainer(
        without_dropout(model),
        args,
        processing_class=processor,
        train_dataset=train,
        peft_config=lora,
    )


def test_a_pair_is_in_text_order_with_its_sentences_and_context():
    document = story("a", CLAUSES[:3])
    assert pairs_of(document, document.relations[1:2]) == [
        Pair(
            "they sang",
            "although it was late .",
            "1<2",
            *["they sang although it was late ."] * 2,
            before="we left because it rained .",
            after="she ran because the bus came .",
            corpus=TREES,
        )
    ]
    for direction in ("1>2", "1<2"):
        bare = Document.from_pair("因为下雨，", " 比赛取消了", direction=direction)
        (pair,) = pairs_of(bare, bare.relations)
        assert (pair.unit1.replace(" ", ""), pair.direction) == ("因为下雨，", direction)
        assert [edu.text for edu in bare.edus] == ["因为下雨，", "比赛取消了"]


def test_the_prompt_that_stored_weights_depend_on():
    pair = Pair("a", "b", "_", "s1", "s2", "x", "y", TREES)
    assert write_prompt(pair, ["p", "q"], FIELDS, json_answer=True, rationale="r") == (
        "You analyse the structure of texts.\nWhich discourse relation links the two units?\n"
        "Labels: p, q\nCorpus: eng.rst.toy\nFramework: RST\nText before: x\nUnit 1: a\nUnit 2: b\n"
        "Direction: none\nAnalysis: r\nSentence of unit 1: s1\nSentence of unit 2: s2\n"
        'Text after: y\nReply with JSON alone, as {"label": "..."}.'
    )
    assert "eng.rst" not in write_prompt(pair, ["p"], PAPER_FIELDS, json_answer=True)


@pytest.mark.parametrize("kind", GENERATIVE)
def test_shared_scoring_equals_scoring_each_answer_alone(build, kind):
    model, processor = build(kind)
    document = story("a", CLAUSES[:2])
    inputs = processor(document)
    assert not inputs["attention_mask"].all()
    with torch.no_grad():
        shared = model(**inputs).logits.log_softmax(-1)
        for row, pair in enumerate(pairs_of(document, document.relations)):
            prompt, totals = processor.encode(pair, RELATION_LABELS).input_ids, []
            for answer in processor.answers(RELATION_LABELS):
                ids, labels = prompt + answer, [-100] * len(prompt) + answer
                ids, labels = (prompt, answer) if kind == "t5" else (ids, labels)
                loss = model.language_model(torch.tensor([ids]), labels=torch.tensor([labels])).loss
                totals.append(-loss * len(answer))
            torch.testing.assert_close(
                shared[row], torch.stack(totals).log_softmax(0), atol=1e-3, rtol=0
            )
        # The loss is on the answer alone.
        last = {name: x if name == "answer_ids" else x[-1:] for name, x in inputs.items()}
        torch.testing.assert_close(model(**last, labels=torch.tensor([16])).loss, loss)


def test_long_context_is_shortened_and_the_answer_is_kept(build):
    _, processor = build("gemma2", {"max_length": 200, "fields": ["sentences", "context"]})
    long = "we waited " * 300
    pair = Pair(*PAIR, "1<2", long, long, long, long)
    row = processor.encode(pair, RELATION_LABELS)
    text = processor.tokenizer.decode(row.input_ids)
    assert (
        row.cut == "context" and "because it rained" in text and text.strip().endswith("assistant")
    )
    assert 185 < len(row.input_ids) + max(map(len, processor.answers(RELATION_LABELS))) <= 200
    with pytest.warns(UserWarning, match="shortened the units of 1 of 2 relations"):
        processor([Document.from_pair(long, "x" * 5000), Document.from_pair(*PAIR)])
    processor.max_length = 30
    with pytest.raises(ValueError, match="leaves the units no room"):
        processor.encode(pair, RELATION_LABELS)


def test_the_encoder_reports_what_it_cuts_and_can_put_the_source_first(build):
    _, processor = build("bert")
    with pytest.warns(UserWarning, match="shortened the units of 1"):
        assert processor(Document.from_pair("we left " * 99, "so"))["input_ids"].shape == (1, 60)
    for processor.source_first, first in [(True, "because"), (False, "we")]:
        ids = processor(Document.from_pair(*PAIR))["input_ids"][0]
        assert processor.tokenizer.decode(ids[1]) == first


@pytest.mark.parametrize("kind", KINDS)
def test_control_tokens_in_a_users_text_stay_text(build, kind):
    _, processor = build(kind)
    tokenizer = processor.tokenizer
    special = set(tokenizer.get_added_vocab().values()) - {tokenizer.unk_token_id}

    def controls(text):
        row = processor.encode(Pair(text, "b", "1<2", text), RELATION_LABELS)
        return [token for token in row.input_ids if token in special]

    assert controls("".join(tokenizer.get_added_vocab())) == controls("a")
    assert controls("a").count(tokenizer.bos_token_id) == (kind in ("gemma2", "gpt2"))


@pytest.mark.parametrize(
    ("text", "strict", "lenient"),
    [
        (' {"label": "Causal"} because', "causal", "causal"),
        ("causal\n", "causal", "causal"),
        ('{"label": "cause"}', None, None),
        ('{"label": "causal"', None, None),
        ("it is contrasting", None, "contrast"),
        ("<think>This may be contrast, or perhaps", None, None),
        ('<think>{"label": "contrast"}</think>{"label": "mode"}', "mode", "mode"),
        ("", None, None),
    ],
)
def test_free_answers(text, strict, lenient):
    assert read_answer(text, RELATION_LABELS) == strict
    assert match_answer(text, RELATION_LABELS) == lenient


@pytest.mark.parametrize("kind", ["gemma2", "t5"])
def test_free_generation_is_invalid_until_it_is_trained(build, kind, tmp_path):
    model, processor = build(kind, {"fields": []}, decoding="generate", majority_label="mode")
    classify = hf_disrpt.pipeline(model=model, processor=processor, device="cpu")
    (relation,) = classify(PAIR).relations
    assert (relation.label, relation.score) == ("invalid", 0.0)
    model.config.decoding = "match"
    assert classify(PAIR).relations[0].label == "mode"

    model.config.decoding, train = "generate", [story(n, [CLAUSES[n]]) for n in (0, 1)]
    args = DiscourseTrainingArguments(
        tmp_path, max_steps=60, learning_rate=1e-2, save_strategy="no", **QUIET
    )
    DiscourseTrainer(
        without_dropout(model), args, processing_class=processor, train_dataset=train
    ).train()
    model.eval()
    assert [d.relations[0].label for d in classify(train)] == ["causal", "concession"]


def test_the_encoder_classifier_learns_under_fgm(build, tmp_path):
    model, processor = build("bert")
    train = [story(n, [clause]) for n, clause in enumerate(CLAUSES)]
    rates = {"learning_rate": 1e-2, "head_learning_rate": 1e-2, "fgm_epsilon": 0.01}
    args = DiscourseTrainingArguments(tmp_path, max_steps=40, save_strategy="no", **rates | QUIET)
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=train)
    assert trainer.evaluate(train)["eval_relations"] < 0.5
    trainer.train()
    assert trainer.evaluate(train)["eval_relations"] == 1


@pytest.mark.parametrize("kind", ["bert", "gemma2", "t5"])
def test_accumulation_leaves_the_gradient_with_fgm_as_it_is(build, kind, tmp_path):
    def gradient(batch, epsilon=0.5):
        sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": 4 // batch}
        options = {"max_steps": 1, "max_grad_norm": 0, "fgm_epsilon": epsilon, **sizes}
        return gradient_of(
            trainer_of(*build(kind, {"fields": []} if kind != "bert" else {}), tmp_path, **options)
        )

    whole = gradient(4)
    torch.testing.assert_close(gradient(1), whole, atol=1e-4, rtol=1e-3)
    assert not torch.allclose(2 * gradient(4, 0.0), whole, atol=1e-5)


@pytest.mark.parametrize("kind", ["bert", "gemma2", "t5"])
def test_a_lora_classifier_reloads_without_its_backbone(backbones, language_models, kind, tmp_path):
    base = shutil.copytree((backbones | language_models)[kind], tmp_path / "base")
    model, processor = build_classifier(str(base))
    trainer = trainer_of(model, processor, tmp_path, max_steps=3, learning_rate=1e-2)
    trainer.train()
    trainer.save_model(tmp_path / "final")
    shutil.rmtree(base)
    document = stories(TREES)[0]
    expected = model.eval()(**processor(document)).logits

    assert main(["export", str(tmp_path / "final"), "-o", str(tmp_path / "out")]) == 0
    (folder,) = (tmp_path / "out").iterdir()
    loaded = AutoModel.from_pretrained(folder, local_files_only=True)
    logits = loaded(**AutoProcessor.from_pretrained(folder)(document)).logits
    torch.testing.assert_close(logits, expected, atol=2e-3, rtol=1e-3)
    assert loaded.config.trained_on == {TREES: ["relations"]}
    assert f'pipeline("{TASK}"' in (folder / "README.md").read_text("utf-8")
    assert str(base) not in (folder / "config.json").read_text("utf-8")
    (folder / "model.safetensors").unlink()
    with pytest.raises(OSError):
        AutoModel.from_pretrained(folder)


@pytest.mark.parametrize("kind", ["parser", "bert", "gemma2"])
def test_the_pipeline_takes_pairs_and_documents(build, parse, kind):
    model, processor = (parse.model, parse.processor) if kind == "parser" else build(kind)
    classify = hf_disrpt.pipeline(TASK, model, processor=processor, device="cpu")
    one = classify(PAIR)
    (relation,) = one.relations
    assert (relation.target[0].text, relation.source[0].text) == PAIR
    assert relation.label in RELATION_LABELS and 0 < relation.score <= 1
    assert classify(*PAIR) == classify({"text": PAIR[0], "text_pair": PAIR[1]}) == one
    assert_alike(classify([PAIR, list(PAIR), Document.from_pair(*PAIR)]), [one] * 3)

    gold = stories(TREES)[0]
    labelled = classify(gold)
    assert gold == stories(TREES)[0] and labelled.edus == gold.edus
    assert [r.source for r in labelled.relations] == [r.source for r in gold.relations]
    for relation in gold.relations:
        relation.label = "_"
    assert classify(gold) == labelled
    assert classify(Document("no relations")).relations == []
    for wrong in ("one text", list(PAIR), {"text": "a"}):
        with pytest.raises(TypeError, match="between two texts"):
            classify(wrong)
    with pytest.raises(ValueError, match="need words"):
        classify(("we left", " "))


def test_a_classifier_says_what_it_cannot_do(build, data, tmp_path, capsys):
    for part in build("bert"):
        part.save_pretrained(tmp_path / "model")
    model = ["--model", str(tmp_path / "model")]
    assert main(["parse", "--text", "we left", *model]) == 1
    assert "only labels given relations" in capsys.readouterr().err
    assert (
        main(["predict", str(data / TREES / f"{TREES}_dev.tok"), "-o", str(tmp_path / "o"), *model])
        == 1
    )
    assert "not trained for segmentation" in capsys.readouterr().err
    with pytest.raises(ValueError, match="no braces"):
        build("t5", {"json_answer": True})
