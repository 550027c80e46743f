import copy

import pandas
import pytest
import regex
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import CLAUSES, TREES, assert_alike, story

import hf_disrpt
from hf_disrpt import Document
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.storage.progress import progress


@pytest.fixture
def cutting_at(model_folder):
    """A parser whose boundaries and connectives are at the given words, and nowhere else."""

    def build(*places):
        parse = hf_disrpt.pipeline(model=model_folder, device="cpu")

        def force(module, inputs, output):
            output = torch.full_like(output, -9.0)
            output[..., 0] = 9.0 if module is parse.model.connective_head else -9.0
            output[0, list(places), min(1, output.shape[-1] - 1)] = 20.0
            return output

        parse.model.boundary_head.register_forward_hook(force)
        parse.model.connective_head.register_forward_hook(force)
        return parse

    return build


def offsets(spans):
    return [(span.start_char, span.end_char) for span in spans]


def test_offsets_point_into_the_users_text(cutting_at):
    assert offsets(cutting_at(3)("It  rained, so we didn't go.").edus) == [(0, 11), (12, 28)]
    assert offsets(cutting_at(0, 3)("因为下雨，所以比赛取消了。").connectives) == [(0, 2), (5, 7)]


def test_a_blank_line_ends_a_unit_and_a_single_break_does_not(cutting_at):
    text = "We stayed\nhome because it snowed.\r\n\r\nNext day"
    document = cutting_at()(text)
    assert document.text == text
    assert [edu.text for edu in document.edus] == ["We stayed\nhome because it snowed.", "Next day"]


def test_a_long_text_is_read_to_its_end_and_windows_add_no_boundary(cutting_at):
    document = cutting_at(3000)("We waited " * 1500 + "because it rained")
    assert len(document.words) == 3003
    assert [edu.text for edu in document.edus[1:]] == ["because it rained"]
    assert [span.text for span in document.connectives] == ["because"]


def test_invisible_words_keep_their_places(cutting_at):
    words = ["We", "\u200b", "left", "because", "\u00ad", "it", "rained"]
    document = cutting_at(3)(Document.from_words(words))
    assert document.forms == words and document.connectives[0].text == "because"


def test_blank_items_give_empty_documents(parse):
    documents = parse(["We left.", "", " \r\n\r\n", "It rained."])
    assert [bool(document.edus) for document in documents] == [True, False, False, True]
    assert parse([]) == []


def test_one_word_is_one_unit(parse):
    document = parse("Thanks")
    assert ([edu.text for edu in document.edus], document.relations) == (["Thanks"], [])
    assert "Thanks" in document._repr_html_()


def test_a_batch_equals_its_texts_alone(parse):
    texts = ["Although the ferry was late, we reached the island by noon.", "So what?", ""]
    texts += [story("a", CLAUSES[n:] * 2).text for n in range(6)]
    alone = [parse(text) for text in texts]
    for found in parse(texts), parse(texts[::-1])[::-1], list(parse(iter(texts), batch_size=1)):
        assert_alike(found, alone)


@given(
    st.text()
    | st.lists(st.sampled_from(["we", "left", "if", ".", "😀", "\n\n", "因为"])).map(" ".join)
)
def test_units_hold_the_text_and_form_a_tree(parse, text):
    document = parse(text)
    edges = [edge for span in offsets(document.edus) for edge in span]
    assert edges == sorted(edges)
    visible = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
    assert visible.findall("".join(edu.text for edu in document.edus)) == visible.findall(text)
    for span in document.edus + document.connectives:
        assert text[span.start_char : span.end_char] == span.text and 0 <= span.score <= 1
    heads = {r.source[0].start_char: r.target[0].start_char for r in document.relations}
    assert len(heads) == len(document.relations) == max(0, len(document.edus) - 1)
    roots = {edu.start_char for edu in document.edus}
    for _ in heads:
        roots = {heads.get(unit, unit) for unit in roots}
    assert len(roots) <= 1 and not roots & heads.keys()
    assert all(r.label in (*RELATION_LABELS, "same-unit") for r in document.relations)
    assert all(0 <= relation.score <= 1 for relation in document.relations)


def test_a_document_keeps_its_words_and_units_and_is_not_changed(parse):
    document = story("a", CLAUSES)
    before = copy.deepcopy(document)
    parsed = parse(document)
    assert (parsed.id, parsed.words, offsets(parsed.edus)) == (
        "a",
        before.words,
        offsets(before.edus),
    )
    assert all(edu.score is not None for edu in parsed.edus)
    assert document == before


def test_an_unknown_corpus_is_no_hint(parse):
    text = "We left because it rained."
    assert parse(text, corpus="fin.rst.other") == parse(text) != parse(text, corpus=TREES)
    with pytest.warns(UserWarning, match="Did you mean eng.rst.toy"):
        parse(text, corpus="eng.rst.tox")


@pytest.mark.parametrize("inputs", [None, b"text", [["We", "left"]], ["ok", None], {"text": "a"}])
def test_other_types_are_refused(parse, inputs):
    with pytest.raises(TypeError, match="a text or a Document"):
        parse(inputs)


def test_a_saved_pipeline_loads(parse, tmp_path):
    parse.save_pretrained(tmp_path)
    assert hf_disrpt.pipeline(model=tmp_path, device="cpu")("We left.") == parse("We left.")


def test_the_connective_bias_finds_more_or_fewer(model_folder):
    parse = hf_disrpt.pipeline("connective-detection", model_folder, device="cpu")
    for parse.model.config.connective_bias, expected in [(-100.0, ""), (100.0, "we left")]:
        assert " ".join(span.text for span in parse("we left").connectives) == expected


def test_a_table_is_refused_and_a_bad_item_is_named_by_its_index(parse):
    table = pandas.DataFrame({"text": ["We left.", float("nan")]})
    with pytest.raises(TypeError, match="Pass a column"):
        parse(table)
    with pytest.raises(TypeError, match="index 1: Expected a text or a Document, not float"):
        parse(table["text"])
    with pytest.raises(ValueError, match=r"index 2: .*surrogate"):
        list(parse(iter(["a", "b", "\ud83d"])))


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_bar_is_shown_only_on_a_terminal(monkeypatch, is_terminal):
    monkeypatch.setattr("huggingface_hub.utils.are_progress_bars_disabled", lambda: False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    assert progress([], "documents").disable != is_terminal
