"""Invented files with each oddity that has been seen in the final 2025 release."""

import pytest
from samples import HEADER, row, save, word

from hf_disrpt import load_corpus, read, read_corpus, render

pytestmark = pytest.mark.filterwarnings("ignore:.* has no .* data for")

DOC = "# newdoc id = a\n"
B, O, BC, IC, OC = "Seg=B-seg", "Seg=O", "Conn=B-conn", "Conn=I-conn", "Conn=O"  # noqa: E741


def words(*items):
    return "".join(word(n, form, misc) for n, (form, misc) in enumerate(items, start=1))


# The file's name and text, then the words and label ids of each row.
TOKEN_FILES = {
    "doubled marker, # and | as words, more comments": (
        "pcm.pdtb.disconaija_dev.conllu",
        DOC * 2 + "# sound_url = x\n# text = # so //\n# text_en = so\n"
        + words(("#", OC), ("so", BC), ("//", OC), (">+", OC), ("{", OC), ("|c", OC)),
        [(["#", "so", "//", ">+", "{", "|c"], [0, 1, 0, 0, 0, 0])],
    ),
    "connectives in an iso corpus, and NER items": (
        "pol.iso.pdc_dev.conllu",
        DOC + words(("ale", f"{BC}|NER=O"), ("Jan", f"{OC}|NER=B-persName"))
        + word(3, "K", f"{OC}|NER=I-persName"),
        [(["ale", "Jan", "K"], [1, 0, 0])],
    ),
    "a very long turn, and two blank lines at the end": (
        "fra.sdrt.summre_dev.tok",
        DOC + words(("euh", B), *[("oui", O)] * 5300) + "\n\n",
        [(["euh", *["oui"] * 5300], [1, *[0] * 5300])],
    ),
    "a B for each part of a connective": (
        "deu.pdtb.pcc_dev.tok",
        DOC + words(("um", BC), ("da", OC), ("zu", BC)),
        [(["um", "da", "zu"], [1, 0, 1])],
    ),
    "a stray I": (
        "tha.pdtb.tdtb_dev.tok",
        DOC + words(("ถ้า", BC), ("ฝน", OC), ("ก็", IC)),
        [(["ถ้า", "ฝน", "ก็"], [1, 0, 2])],
    ),
    "two blank lines between documents": (
        "eng.sdrt.stac_dev.tok",
        DOC + words(("hi", B)) + "\n\n# newdoc id = b\n" + words(("ok", B)),
        [(["hi"], [1]), (["ok"], [1])],
    ),
    "a comment with no =, and text before a bare sent_id": (
        "zho.pdtb.ted_dev.conllu",
        DOC + "# meta::authentic\n# text = 所以\n# sent_id = 1\n" + words(("所以", BC)),
        [(["所以"], [1])],
    ),
    "range lines in .tok": (
        "eng.erst.gum_dev.tok",
        DOC + word("1-2", "it's") + words(("it", B), ("'s", O)),
        [(["it", "'s"], [1, 0])],
    ),
    "SpacesAfter, underscores in real words, a unit over two sentences": (
        "eng.rst.sts_dev.conllu",
        DOC + words(("_so", B), ("it_", O + r"|SpacesAfter=\n\n")) + "\n" + words(("goes", O)),
        [(["_so", "it_"], [1, 0]), (["goes"], [0])],
    ),
}  # fmt: skip

RELS_FILES = {
    "pcm.pdtb.disconaija": [row("a", "2-2", "3-4", "m-", "# so", orig="Expansion.A;Temporal.B")],
    "pol.iso.pdc": [
        row("a", "1-2", "4-6", "Pada ,", "jest mokro .", s1="0-4", s2="0-4",
            sent1="Pada, więc jest mokro.", sent2="Pada, więc jest mokro.", orig="cause_RESULT"),
    ],
    "deu.pdtb.pcc": [row("a", "1-3", "4", '""" Ja """', "rief"), row("a", "4", "5", "rief", "er")],
    "eng.sdrt.msdc": [
        row("a", "9-11", "17-17", "We'll go", "ok", kind="unknown", orig="Question-answer_pair"),
        row("a", "1-4", "9-11", "<Builder places red>", "We'll go", kind="unknown"),
    ],
    "eng.sdrt.stac": [row("a", "1-2", "3-3", "any wood ", "no ", kind="unknown")],
    "zho.pdtb.ted": [row("a", "1-2,3-3", "3-3,5-5", "下 雨 <*> 了", "了<*>走")],
}  # fmt: skip


@pytest.mark.parametrize("oddity", TOKEN_FILES)
def test_token_files(tmp_path, oddity):
    name, text, expected = TOKEN_FILES[oddity]
    corpus, kind = name.split("_")[0], name.split(".")[-1]
    path = save(tmp_path / corpus / name, text)
    rows = load_corpus(corpus, kind=kind, data=tmp_path)["dev"]
    assert [(entry["words"], entry["labels"]) for entry in rows] == expected
    assert not any(rows["masked"])
    assert render(read(path), format=kind) == text


@pytest.mark.parametrize("corpus", RELS_FILES)
def test_rels_files(tmp_path, corpus):
    lines = RELS_FILES[corpus]
    path = save(tmp_path / corpus / f"{corpus}_dev.rels", HEADER + "".join(lines))
    rows = load_corpus(corpus, kind="rels", data=tmp_path)["dev"]
    cells = [[entry[key] for key in HEADER.split()[1:-1]] for entry in rows]
    plain = [line.replace('""" Ja """', '" Ja "') for line in lines]
    assert cells == [line.split("\t")[1:-1] for line in plain]
    assert set(rows["label"]) == {2}  # from the label column, never from orig_label
    assert render(read(path), format="rels") == HEADER + "".join(lines)
    (document,) = read_corpus(corpus, "dev", data=tmp_path)
    for relation, line in zip(document.relations, plain, strict=True):
        quoted = line.split("\t")[4].replace("<*>", "").replace(" ", "")
        assert "".join(span.text for span in relation.source).replace(" ", "") == quoted
