"""The readers of the formats that one treebank has to itself."""

import json

import pytest
from samples import save
from treebank_samples import PCC, THAI, discoexplorer, msdc

from hf_disrpt.corpora.treebanks.connectives import read_pcc, read_thai
from hf_disrpt.corpora.treebanks.json_collections import read_discoexplorer, read_msdc

SAMPLES = {
    read_pcc: PCC,
    read_thai: THAI,
    read_msdc: msdc(["a"]),
    read_discoexplorer: discoexplorer(["a"]),
}


@pytest.fixture
def read(tmp_path):
    return lambda reader, text=None: reader(save(tmp_path / "a.x", text or SAMPLES[reader]))[0]


def texts(spans):
    return [span.text for span in spans]


def test_a_german_connective_has_its_sense_and_an_argument_with_a_gap(read):
    document = read(read_pcc)
    (found,), (relation,) = document.connectives, document.relations
    assert (found.text, found.sense) == ("as", "Contingency.Cause.Reason")
    assert (texts(found.arg1), texts(found.arg2)) == (["We", "left"], ["it rained"])
    assert (relation.source, relation.target, relation.label) == (found.arg2, found.arg1, "causal")


def test_a_word_that_is_not_the_quoted_one_is_no_connective(read):
    with pytest.warns(UserWarning, match=r"a\.x, relation 1: token 3 is 'as', not 'so'"):
        document = read(read_pcc, PCC.replace('token="as"', 'token="so"'))
    assert (len(document.connectives), len(document.relations)) == (0, 1)


def test_the_parts_of_a_thai_connective_share_one_relation(read):
    document = read(read_thai)
    assert document.forms == ["if", "rain", "so", "then", "stay", "end"]
    assert [document.text[a:b] for a, b in document.sentences] == ["ifrain sothenstay", "end"]
    assert [(c.text, *texts(c.arg1), *texts(c.arg2)) for c in document.connectives] == [
        ("if", "stay", "rain"),
        ("sothen", "stay", "rain"),
    ]
    (link,) = document.relations
    assert (link.label, link.directed) == ("condition", False)
    # As in DISRPT's files, which a model that learns from these is scored on.
    assert (texts(link.source), texts(link.target)) == (["ifrain sothen"], ["stay"])


def test_thai_without_arguments_has_senses_and_no_relations(read):
    text = "\n".join(line.rpartition("\t")[0] for line in THAI.split("\n"))
    document = read(read_thai, text)
    assert [(bool(c.sense), c.arg1) for c in document.connectives] == [(True, None)] * 2
    assert document.relations == []


def test_a_dialogue_has_a_paragraph_for_each_turn(read):
    document = read(read_msdc)
    assert document.text == "Which one?\n\nred place red -2 1 0" and len(document.edus) == 3
    (link,) = document.relations
    assert (*texts(link.source), *texts(link.target), link.label) == ("Which one?", "red", "query")


def test_discoexplorer_gets_units_that_hold_every_word(read):
    document = read(read_discoexplorer)
    assert texts(document.edus) == ["We left", "as it rained.", "Bye"]
    (link,) = document.relations
    assert (link.source, link.label, link.fine_label) == ((document.edus[1],), "causal", "cause")


def test_discoexplorer_parts_the_sentences_that_no_relation_touches(read):
    corpus = json.loads(SAMPLES[read_discoexplorer])
    text = "We left as it rained . Rain in Brno falls ( Our desk ) Roads close"
    words = text.split()
    links = ["root" if word in ("falls", "desk", "close") else "dep" for word in words]
    corpus["docs"]["a"] = [words, words, ["X"] * len(words), links, [1] * len(words)]
    units = texts(read(read_discoexplorer, json.dumps(corpus)).edus)
    assert units[2:] == ["Rain in Brno falls", "( Our desk )", "Roads close"]


@pytest.mark.parametrize("reader", SAMPLES)
def test_crlf_a_bom_and_blank_lines_change_nothing(read, reader):
    text = "\ufeff" + f"\n{SAMPLES[reader]}\n\n".replace("\n", "\r\n")
    assert read(reader, text) == read(reader)


@pytest.mark.parametrize(
    ("reader", "old", "new", "message"),
    [
        (read_pcc, "</tokens>", "", r"line \d+: the file is not valid XML"),
        (read_pcc, 'arg_token id="7"', 'arg_token id="70"', "relation 1: .* no token 70"),
        (read_thai, "rain\t", "rain\t\t", "line 2: expected 8 or 9"),
        (read_thai, "3|4", "5", "line 1: its partner 5 is no connective"),
        (read_msdc, '"y": 1', '"y": -1', "a has no unit -1"),
        (read_msdc, '"edus"', '"units"', "'edus' is missing"),
        (read_msdc, '"edus"', "edus", "line 4: the file is not valid JSON"),
        (read_discoexplorer, "6", "60", "not ranges of the words of a"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(read, reader, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.x.*{message}"):
        read(reader, SAMPLES[reader].replace(old, new))
