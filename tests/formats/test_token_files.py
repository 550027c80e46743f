import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import TREES, VARIANTS, connective, save, stories, word

from hf_disrpt import Document, read, render, write

CONLLU = (
    "# sent_id = 1\n# newdoc id = 007\n# text = # We can't go\n"
    + word(1, "#", "Seg=B-seg|SpaceAfter=No")
    + word("2-3", "can't", "Seg=O")
    + word(2, "ca", "Gloss=x|Seg=O")
    + word(3, "n't", "Seg=B-seg|Seg=B-seg")
    + word("3.1", "go", "Seg=B-seg")
    + word(4, "II .", "Seg=O")
    + "\n\n"
    + word(1, "_", "Seg=O")
    + "\n# newdoc id = b\n# newdoc id = b\n"
    + word(1, "NA\u2028", "Seg=B-seg")
)


def test_only_lines_with_an_integer_id_are_words(tmp_path):
    first, second = read(save(tmp_path / "a.conllu", CONLLU))
    assert (first.id, second.id) == ("007", "b")
    assert first.forms == ["#", "ca", "n't", "II .", "_"]
    assert [edu.text for edu in first.edus] == ["# ca", "n't II . _"]
    assert [first.text[a:b] for a, b in first.sentences] == ["# ca n't II .", "_"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_reads_alike_however_it_was_saved_and_comes_back_whole(tmp_path, variant):
    path = save(tmp_path / "a.CONLLU", VARIANTS[variant](CONLLU))
    assert read(path) == read(save(tmp_path / "clean.conllu", CONLLU))
    write(read(path), tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_bytes() == path.read_bytes()


def test_a_changed_label_changes_only_itself(tmp_path):
    documents = read(save(tmp_path / "a.conllu", CONLLU))
    documents[0].edus = [documents[0].word_span(0, 1), documents[0].word_span(1, 5)]
    expected = CONLLU.replace("x|Seg=O", "x|Seg=B-seg").replace("Seg=B-seg|Seg=B-seg", "Seg=O")
    assert render(documents, format="conllu") == expected


def test_a_2023_file_keeps_its_spellings_and_its_stray_tag(tmp_path):
    tags = ["_", "Seg=I-Conn", "_", "Seg=B-Conn", "Seg=B-Conn", "Seg=I-Conn"]
    text = "# newdoc_id = a\n" + "".join(word(n, f"w{n}", tag) for n, tag in enumerate(tags, 1))
    (document,) = read(save(tmp_path / "a.tok", text))
    assert [span.text for span in document.connectives] == ["w2", "w4", "w5 w6"]
    assert not document.edus and document.sentences is None
    assert render(document, format="tok") == text
    document.connectives = [connective(document.word_span(0, 1))]
    labels = [line.split("\t")[-1] for line in render(document, format="tok").splitlines()[1:]]
    assert labels == ["Seg=B-Conn", *"_" * 5]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2 left _ _\n", "expected 10 tab-separated columns, found 1"),
        (word("two", "left"), "the word ID 'two' is not a number"),
        (word(2, ""), "the word is empty"),
        (word(2, "left", "Seg=O|Seg=B-seg"), "the labels in .* disagree"),
    ],
)
def test_a_broken_line_gives_the_file_the_line_and_the_cause(tmp_path, line, cause):
    with pytest.raises(ValueError, match=rf"a\.tok, line 2: {cause}"):
        read(save(tmp_path / "a.tok", word(1, "We") + line))


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "a.tok").write_bytes((word(1, "a") + word(2, "é")).encode("latin-1"))
    with pytest.raises(ValueError, match="line 2: the file is not UTF-8"):
        read(tmp_path / "a.tok")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (word(2, "si").replace("\t", "", 1), "9 columns"),
        (word(2, "si", "Seg=0-seg"), "unknown label"),
    ],
)
def test_the_broken_lines_that_upstream_published_are_warnings(tmp_path, line, cause):
    with pytest.warns(UserWarning, match=f"line 2: {cause}"):
        (document,) = read(save(tmp_path / "a.conllu", word(1, "ah") + line))
    assert document.forms == ["ah", "si"]


def test_a_masked_document_is_named_in_one_warning(tmp_path):
    text = f"# newdoc id = open\n{word(1, 'Yes')}\n# newdoc id = hidden\n{word(1, '___')}"
    with pytest.warns(UserWarning, match="of hidden is masked.*process_underscore") as caught:
        assert len(read(save(tmp_path / "a.tok", text))) == 2
    assert len(caught) == 1


def test_documents_from_several_files_stay_apart(tmp_path):
    one = read(save(tmp_path / "one.conllu", word(1, "a").rstrip()))
    two = read(save(tmp_path / "two.conllu", "\ufeff" + word(1, "b")))
    write([*one, *two, *one], tmp_path / "all.conllu")
    assert [document.text for document in read(tmp_path / "all.conllu")] == ["a", "b", "a"]


def test_new_documents_read_back_equal(tmp_path):
    documents = stories(TREES)
    write(documents, tmp_path / "a.conllu")
    for document in documents:
        document.relations = []
    assert read(tmp_path / "a.conllu") == documents


@given(st.lists(st.tuples(st.text('a#_é"=|', min_size=1), st.sampled_from("BIO")), min_size=1))
def test_any_tags_survive_a_change_of_format(tmp_path_factory, items):
    labels = {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"}
    text = "".join(word(n, "x" + form, labels[tag]) for n, (form, tag) in enumerate(items, 1))
    folder = tmp_path_factory.mktemp("tags")
    (before,) = read(save(folder / "a.tok", text))
    write(before, folder / "a.conllu")
    (after,) = read(folder / "a.conllu")
    assert (after.forms, after.connectives) == (before.forms, before.connectives)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    path = save(tmp_path / "a.tok", "old")
    with pytest.raises(ValueError, match="has no words"):
        write([*stories(TREES), Document("never split")], path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_new_id_keeps_the_syntax_and_new_sentences_warn_of_its_loss(tmp_path):
    document = read(save(tmp_path / "a.conllu", CONLLU))[0]
    before, document.id = render(document, format="conllu"), "new"
    expected = "# newdoc id = new\n" + before.replace("# newdoc id = 007\n", "")
    assert render(document, format="conllu") == expected
    document.sentences = None
    with pytest.warns(UserWarning, match="syntax and comments are dropped"):
        render(document, format="conllu")


def test_a_blank_row_inside_a_sentence_does_not_end_it(tmp_path):
    path = save(tmp_path / "a.conllu", word(1, "We") + "\n" + word(2, "left"))
    with pytest.warns(UserWarning, match="blank row is ignored"):
        assert read(path)[0].sentences == [(0, 7)]


def test_an_id_cannot_add_lines_to_a_file(tmp_path):
    document = Document.from_words(["so"])
    document.id = "a\n1\tb"
    write([document], tmp_path / "a.tok")
    assert [found.forms for found in read(tmp_path / "a.tok")] == [["so"]]


def test_conllu_has_sentences_also_where_they_are_not_known(tmp_path):
    document = Document.from_words(["We", "left", ".", "It", "had", "rained", "."])
    with pytest.warns(UserWarning, match="found by rule"):
        write([document], tmp_path / "a.conllu")
    assert read(tmp_path / "a.conllu")[0].sentences == [(0, 9), (10, 25)]


def test_a_stop_that_may_end_a_sentence_is_warned_of_in_lower_case_too():
    document = Document.from_words(["we", "left", ".", "nobody", "minded", "."])
    with pytest.warns(UserWarning, match="sentences are not known"):
        render(document, format="conllu")
