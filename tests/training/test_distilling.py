"""A parser that is cut from a larger one, and taught by it."""

import json
import re

import pytest
import torch
from samples import CLAUSES, TREES, annotated, save, stories
from tiny import QUIET, build_parser, save_backbone, trainer_for

import hf_disrpt
from hf_disrpt import DiscourseTrainingArguments, Document
from hf_disrpt.cli.main import main
from hf_disrpt.core.document import set_sentences
from hf_disrpt.corpora.supplements.false_ends import read_false_ends
from hf_disrpt.corpora.supplements.texts import KEPT_OUT, passages, read_unlabelled
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.inference.bundles import read_encoder
from hf_disrpt.models.parser.tree_targets import labels_in
from hf_disrpt.training.cutting import keep_layers, narrow
from hf_disrpt.training.data import read_data
from hf_disrpt.training.distilling import Teacher
from hf_disrpt.training.new_models import build_model
from hf_disrpt.training.recipes import Recipe, read_recipe
from hf_disrpt.training.small_table import round_table
from hf_disrpt.training.word_states import StoredWordStates

SETTINGS = {"whole_parse": True, **labels_in(annotated("train") * 3)}
TEXT, TEXTS = "text.unlabelled", "hf_disrpt.corpora.supplements.texts"


def saved(model, processor, folder):
    for part in (model, processor):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    backbone = save_backbone(tmp_path_factory.mktemp("deep"), num_hidden_layers=4)
    model, processor = build_parser(backbone, **SETTINGS)
    return saved(model, processor, tmp_path_factory.mktemp("teacher"))


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{TEXTS}.KEPT_OUT", 0)
    save(tmp_path / "data/SOURCES.tsv", "")
    lines = [{"text": f"{a.title()}, {b}", "source": "x"} for a, b, _ in CLAUSES]
    save(tmp_path / "data/nl.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return str(tmp_path / "data")


def loaded(name):
    parse = hf_disrpt.pipeline(model=name)
    return parse.model, parse.processor


@pytest.mark.parametrize("heads_alone", [True, False])
def test_a_student_learns_what_only_its_teacher_knows(backbone, tmp_path, heads_alone):
    teacher, processor = build_parser(backbone, **SETTINGS)
    teacher.connective_head.output.bias.data[1] = 30  # for it, each word is a connective
    student, _ = build_parser(backbone, lively=False, **SETTINGS)
    student.connective_head.output.bias.data[0] = 1
    options = {"teacher": saved(teacher, processor, tmp_path / "teacher"), "max_steps": 15}
    options["train_only"] = student.config.tasks if heads_alone else []
    documents = stories(TREES)  # which label no connectives
    trainer = trainer_for(
        student, processor, tmp_path, documents, head_learning_rate=2e-2, **options
    )
    assert torch.isfinite(torch.tensor(trainer.train().training_loss))
    assert student.eval()(**processor("we left")).connective_logits.argmax(-1).tolist() == [[1, 1]]

    other, _ = build_parser(backbone, max_head_distance=2, **SETTINGS)
    with pytest.raises(ValueError, match="differ in their max_head_distance"):
        trainer_for(other, processor, tmp_path, documents, **options)


def test_a_cut_keeps_the_lower_layers_and_their_shares(teacher):
    model, processor = loaded(teacher)
    model.layer_mix.weight.data = torch.tensor([[0.5, 0.3, 0.2]]).log() / 10  # layers 4, 2 and 0
    inputs = processor("we left because it rained")
    layers = model.encoder(inputs["input_ids"], output_hidden_states=True).hidden_states
    keep_layers(model, 2)
    kept = model.encoder(inputs["input_ids"], output_hidden_states=True).hidden_states
    assert len(kept) == 3 and model.config.encoder_config.num_hidden_layers == 2
    torch.testing.assert_close(model.layer_mix(kept), 0.8 * layers[2] + 0.2 * layers[0])
    with pytest.raises(ValueError, match="from 1 to the encoder's 2, not 3"):
        keep_layers(model, 3)


def test_narrowing_drops_the_neurons_that_others_can_stand_in_for(teacher):
    torch.manual_seed(0)
    model, processor = loaded(teacher)
    half = model.encoder.config.intermediate_size // 2
    for layer in model.encoder.encoder.layer:
        inner, outer = layer.intermediate.dense, layer.output.dense
        inner.weight.data = torch.randn_like(inner.weight)[:half].repeat_interleave(2, 0)  # twins
        torch.nn.init.normal_(outer.weight, std=0.05)
    inputs = processor(stories(TREES)[0])
    before = model(**inputs).word_states
    narrow(model, processor, stories(TREES), half)
    assert model.encoder.config.intermediate_size == half
    assert model.encoder.encoder.layer[0].output.dense.weight.shape[1] == half
    assert (model(**inputs).word_states - before).norm() < 0.02 * before.norm()
    with pytest.raises(ValueError, match=f"from 1 to the encoder's {half}, not 0"):
        narrow(model, processor, [], 0)


def test_the_word_vectors_that_a_student_is_judged_by_have_no_dropout(teacher):
    model, processor = loaded(teacher)
    model.dropout.train()
    assert model(**processor("we left because it rained")).word_states.all()


def test_a_students_word_vectors_come_nearer_to_its_teachers(teacher, tmp_path):
    torch.manual_seed(0)
    (theirs, processor), (ours, _) = loaded(teacher), loaded(teacher)
    torch.nn.init.normal_(ours.norm.bias)
    ours.config.loss_weights = dict.fromkeys(ours.config.loss_weights, 0.0) | {"vector": 1.0}
    inputs = processor(stories(TREES)[0])

    def distance():
        return (ours.eval()(**inputs).word_states - theirs(**inputs).word_states).square().mean()

    before = distance()
    options = {"teacher": teacher, "max_steps": 25, "head_learning_rate": 0.1}
    options |= {"sentence_dropout": 1.0, "subword_dropout": 0.0}  # so that both read the same
    trainer_for(ours, processor, tmp_path, stories(TREES), **options).train()
    assert distance() < before / 2


def test_unlabelled_text_is_parsed_once_and_before_it_is_roughened(
    teacher, data, tmp_path, monkeypatch
):
    recipe = Recipe({TEXT: 1}, data=data, roughened_words={TEXT: 1000})
    args = DiscourseTrainingArguments(tmp_path, teacher=teacher, **QUIET)
    train, _ = read_data(recipe, Teacher(args).labelled)
    clean, rough = train[: len(CLAUSES)], train[len(CLAUSES) :]
    parse = hf_disrpt.pipeline(model=teacher)
    for own in clean:
        right = parse(Document(own.text, words=own.words))
        assert [unit.text for unit in own.edus] == [unit.text for unit in right.edus]
    assert len(rough) == len(clean) and any(own.text.islower() for own in rough)
    assert all(own.edus and own.sentences and own.corpus == TEXT for own in train)

    monkeypatch.delattr(StoredWordStates, "_encode")
    assert read_data(recipe, Teacher(args).labelled)[0] == train


def test_a_held_out_sentence_stays_out_however_the_teacher_splits_it(tmp_path, monkeypatch):
    monkeypatch.setattr(f"{TEXTS}.KEPT_OUT", 0)
    save(tmp_path / "SOURCES.tsv", "")
    texts = [" ".join(a + b for b in "abcdefghijkl") for a in "mnopq"]
    lines = (
        json.dumps({"text": text, "source": "x"} | more)
        for text in texts
        for more in ({}, {"sentences": [0]})
    )
    save(tmp_path / "nl.jsonl", "\n".join(lines))

    def label(documents):
        for document in documents:
            set_sentences(document, [0, 6])
        return documents

    recipe = Recipe({TEXT: 1}, data=str(tmp_path), dev_corpora=["text.sentences"])
    with pytest.warns(UserWarning, match=f"3 in {TEXT}"):
        train, dev = read_data(recipe, label)
    assert sorted(document.text for document in [*train, *dev]) == texts


def test_unlabelled_text_leaves_out_what_the_benchmarks_read(tmp_path):
    lines = [{"text": f"plain {n}", "source": "x"} for n in range(10)]
    lines += [{"text": "gold", "source": "x", "sentences": [0]}]
    save(path := tmp_path / "nl.jsonl", "\n".join(map(json.dumps, lines)))
    measured = {passage.text for passage in passages(path, 1000)[:KEPT_OUT]}
    train = {passage.text for passage in read_unlabelled(tmp_path / "SOURCES.tsv", "train")}
    assert len(train) == 2 and train | measured == {line["text"] for line in lines[:10]}


def test_invented_speech_tags_and_citations_lie_within_their_sentences(tmp_path):
    texts = [f"Number {n} failed. We checked several things." for n in range(100, 160)]
    lines = ({"text": text, "source": "x", "sentences": [0, 19]} for text in texts)
    save(tmp_path / "en.jsonl", "\n".join(map(json.dumps, lines)))
    train = read_false_ends(tmp_path / "SOURCES.tsv", "train")
    sentences = "\n".join(own.text[a:b] for own in train for a, b in own.sentences)
    assert re.search(r'[!?] ["”] \w+ shouted', sentences) and re.search(r"\. § \d", sentences)
    assert not re.search(r"(?m)^(\w+ shouted|[§\d])|[\"”] \w+ stood up", sentences)
    assert re.search(r"(?m)^\w+ stood up", sentences)
    dev = passages(tmp_path / "en.jsonl", 1000, with_sentences=True)[:3]
    assert not any(own.forms[1] + " failed" in sentences for own in dev)
    assert read_false_ends(tmp_path / "SOURCES.tsv", "dev") == []


def test_a_missing_teacher_is_found_before_any_stage_trains(tmp_path):
    keys = {"pretrained": "base", "teacher": "base", "layers": 6, "corpora": {TEXT: 1}}
    save(recipe := tmp_path / "recipe.yaml", json.dumps(keys))
    stages = read_recipe(recipe, ["heads={train_only: [tree], layers: null}"])
    assert [job.recipe.layers for job in stages] == [6, None]
    with pytest.raises(ValueError, match="needs a `teacher`"):
        read_recipe(recipe, ["heads={train_only: [tree], teacher: null}"])


def test_an_encoder_of_another_build_is_not_cut(backbones):
    with pytest.raises(ValueError, match="like BERT's can be cut, not mt5"):
        keep_layers(build_parser(backbones["mt5"])[0], 1)


@pytest.mark.parametrize("embeddings", ["frozen", "trained"])
def test_a_cut_parser_ships_the_table_that_it_learnt(tmp_path, monkeypatch, embeddings):
    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)
    model, processor = build_parser(save_backbone(tmp_path / "wide", num_hidden_layers=2))
    exact = model.encoder.resize_token_embeddings(31_000, mean_resizing=False).weight.detach()
    start = saved(model, processor, tmp_path / "start")
    model, _ = build_model(type(model), Recipe({}, pretrained=start, layers=1), [])
    table = model.get_input_embeddings().weight.detach()
    for rows, most in [(slice(30_000), 0.12), (slice(30_000, None), 0.55)]:
        assert 0 < (table - exact)[rows].norm() < most * exact[rows].norm()
    if embeddings == "trained":
        table += 0.01 * torch.randn_like(table)

    save_bundle(model, processor, tmp_path / "bundle", self_contained=True)
    shipped = loaded(tmp_path / "bundle")[0].get_input_embeddings().weight
    assert (shipped - table).norm() < (1e-6 if embeddings == "frozen" else 0.03) * table.norm()
    if embeddings == "frozen":
        stored = read_encoder(tmp_path / "bundle/encoder")
        assert stored["embeddings.word_embeddings.weight.rare"].shape == (1000, 32 // 8)
        round_table(again := table.numpy().copy())
        torch.testing.assert_close(torch.from_numpy(again), table)


def test_one_recipe_cuts_teaches_and_bundles(teacher, data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)  # which takes a minute
    keys = {"pretrained": teacher, "teacher": teacher, "layers": 2, "corpora": {TEXT: 1}}
    keys |= {
        "feed_forward": 24,
        "bundle": True,
        "max_steps": 2,
        "use_cpu": True,
        "report_to": "none",
    }
    save(recipe := tmp_path / "recipe.yaml", json.dumps(keys))
    heads = f"pretrained={tmp_path}/first/bundle", "train_only=[tree]"
    runs = {
        "first": (2, 24, []),
        "again": (2, 24, [f"pretrained={tmp_path}/first/final", "layers=null"]),
        "fewer": (1, 24, [*heads, "layers=1"]),
        "narrower": (2, 16, [*heads, "feed_forward=16"]),
    }
    for run, (*sizes, more) in runs.items():
        assert main(["train", str(recipe), "--data", data, "-o", str(tmp_path / run), *more]) == 0
        for name in ("final", "bundle"):
            parse = hf_disrpt.pipeline(model=tmp_path / run / name)
            config = parse.model.encoder.config
            assert [config.num_hidden_layers, config.intermediate_size] == sizes
            assert parse("We left because it rained.").tree
        assert ("harm from tuning" in capsys.readouterr().err) == (run == "again")  # nothing is cut
    assert "is model-labelled" in (tmp_path / "first/final/README.md").read_text("utf-8")
    parse = hf_disrpt.pipeline(model=tmp_path / "narrower/final")
    with pytest.raises(ValueError, match="Add --self-contained"):
        save_bundle(parse.model, parse.processor, tmp_path / "small")
