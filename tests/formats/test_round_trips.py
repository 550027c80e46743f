"""Whatever a writer gives, its reader takes."""

import warnings
from dataclasses import fields
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_disrpt import Document, Relation, read, render, write
from hf_disrpt.core.document import set_sentences, with_words
from hf_disrpt.formats.kinds import READERS, WRITERS

AWKWARD = "ab \0\t\n\r\x0b\x1b\x1c\x85\u2028\ufeff\u200b\"'#_<*>,;|&()!\\😀因"
TEXTS = st.text(max_size=30) | st.text(AWKWARD, max_size=30)
NAMES = st.none() | st.text(AWKWARD, min_size=1, max_size=5)
SCORES = st.none() | st.floats(0, 1)


@st.composite
def documents(draw):
    """At least two units, each after the first linked to the one before."""
    document = with_words(Document(f"a {draw(TEXTS)} b", id=draw(NAMES | st.integers())))
    count = len(document.words)
    starts = [0, *sorted(draw(st.sets(st.integers(1, count - 1), min_size=1)))]
    document.edus = [document.word_span(*r, draw(SCORES)) for r in pairwise([*starts, count])]
    document.relations = [
        Relation((b,), (a,), True, "causal", draw(SCORES), fine_label=draw(NAMES))
        for a, b in pairwise(document.edus)
    ]
    if draw(st.booleans()):
        set_sentences(document, starts[::2])
        document.syntax = [("X", "dep")] * count
    document.corpus, document.model = draw(NAMES), draw(NAMES)
    return document


def public_fields(item):
    return {f.name: getattr(item, f.name) for f in fields(item) if not f.name.startswith("_")}


@given(documents())
def test_json_keeps_every_public_field(tmp_path_factory, document):
    path = tmp_path_factory.mktemp("json") / "a.json"
    write(document, path)
    (found,) = read(path)
    assert public_fields(found) == public_fields(document)
    assert list(map(public_fields, found.relations)) == list(map(public_fields, document.relations))


@pytest.mark.parametrize("kind", sorted(READERS.keys() & WRITERS.keys()))
@given(document=documents())
def test_any_text_is_read_back_with_its_layers(tmp_path_factory, kind, document):
    path = tmp_path_factory.mktemp(kind) / f"a.{kind}"
    with warnings.catch_warnings(action="ignore"):
        write(document, path)
        (found,) = read(path)
    assert len(found.edus) == (0 if kind == "rels" else len(document.edus))
    has_links = kind not in ("tok", "conllu", "edus")
    assert len(found.relations) == has_links * len(document.relations)
    text = path.read_bytes().decode()
    assert not set(text) & set("\0\x1b") and len(text.splitlines()) == text.count("\n")


def test_conllu_from_raw_text_has_what_universal_dependencies_asks_for():
    document = with_words(Document("We didn't\ngo.  Sorry!", id="my essay"))
    set_sentences(document, [0, 5])
    lines = render([document, document], format="conllu").splitlines()
    assert [line for line in lines if line.startswith("#")][:5] == [
        "# newdoc id = my essay",
        "# sent_id = my_essay-1",
        "# text = We didn't go.",
        "# sent_id = my_essay-2",
        "# text = Sorry!",
    ]
    assert len({line for line in lines if "sent_id" in line}) == 4
    rows = [line.split("\t") for line in lines if "\t" in line][:7]
    rebuilt = "".join(row[1] + " " * ("SpaceAfter=No" not in row[9]) for row in rows)
    assert rebuilt == "We didn't go. Sorry! "
