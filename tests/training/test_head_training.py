"""Training heads on stored word vectors: samples, rough copies and hints."""

from dataclasses import replace

import pytest
from samples import CONNECTIVES, TREES, annotated, connective, stories
from tiny import build_parser, trainer_for

from hf_disrpt import Document
from hf_disrpt.core.document import set_sentences, with_words
from hf_disrpt.training.examples import some_of
from hf_disrpt.training.roughening import as_transcript, roughened


def test_a_sample_is_fixed_and_holds_any_smaller_one():
    documents = [Document.from_words(["a"] * 10, id=number) for number in range(20)]
    assert len(some_of(documents, 35)) == 4 and some_of(documents, 0) == []
    assert some_of(documents[::-1], 80)[:4] == some_of(documents, 35)


def test_a_transcript_keeps_its_labels():
    document = with_words('"We left, because it rained."! Good.')
    document.edus = [document.word_span(*ends) for ends in [(0, 4), (4, 9), (9, 10), (10, 12)]]
    document.connectives = [connective(document.word_span(4, 5))]
    set_sentences(document, [0, 9])
    bare = as_transcript(document)
    assert [edu.text for edu in bare.edus] == ["we left", "because it rained", "good"]
    assert [bare.text[a:b] for a, b in bare.sentences] == ["we left because it rained", "good"]
    assert [span.text for span in bare.connectives] == ["because"]


def test_rough_copies_are_the_same_each_time_and_keep_their_trees():
    documents = [replace(d, tree=d.build_tree()) for d in stories(TREES)]
    copies = list(map(roughened, documents))
    assert copies == list(map(roughened, documents))
    assert sum("." not in copy.text for copy in copies) >= len(copies) / 2
    for copy, document in zip(copies, documents, strict=True):
        assert copy.tree == copy.build_tree()
        assert [n.label for n in copy.tree.walk()] == [n.label for n in document.tree.walk()]


def test_a_corpus_can_be_kept_from_shaping_the_general_answer(backbone, tmp_path):
    documents = [stories(TREES)[0], stories(CONNECTIVES)[0]]
    options = {"hint_dropout": 1.0, "always_hinted": [CONNECTIVES]}
    trainer = trainer_for(*build_parser(backbone), tmp_path, documents, **options)
    assert trainer.data_collator(trainer.train_dataset)["corpus_ids"].tolist() == [0, 2]


def test_annotations_of_one_text_share_an_encoder_pass(backbone, tmp_path):
    trees, connected = stories(TREES)[0], stories(CONNECTIVES)[0]
    documents = [replace(trees, sentences=None), connected]
    trainer = trainer_for(*build_parser(backbone), tmp_path, documents, sentence_dropout=0.0)
    batch = trainer.data_collator(trainer.train_dataset)
    assert len(trainer.train_dataset) == len(batch["input_ids"]) == 1


@pytest.mark.parametrize(
    ("tasks", "shared"),
    [(["segmentation"], []), (["segmentation", "connectives"], ["word_context"])],
)
def test_a_shared_layer_trains_only_with_all_its_heads(backbone, tmp_path, tasks, shared):
    model, processor = build_parser(backbone)
    trainer_for(model, processor, tmp_path, annotated("train"), train_only=tasks)
    trained = {name.split(".")[0] for name, w in model.named_parameters() if w.requires_grad}
    assert [name for name in model.shared_by if name in trained] == shared
