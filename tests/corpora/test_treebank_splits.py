"""The splits and labels of the real treebanks, which are not part of the project."""

import csv
import json
import re
from pathlib import Path

import pytest

from hf_disrpt import list_corpora, load_corpus
from hf_disrpt.core.labels import label_of
from hf_disrpt.corpora.sources import find_source
from hf_disrpt.corpora.treebanks.companions import name_of
from hf_disrpt.corpora.treebanks.layouts import LAYOUTS

pytestmark = [pytest.mark.archive, pytest.mark.filterwarnings("ignore::UserWarning")]

CORPORA = list_corpora(treebanks=True)
each_corpus = pytest.mark.parametrize("corpus", CORPORA, ids=lambda corpus: corpus.name)


@pytest.fixture(scope="module")
def split_of(treebank_folder):
    """A document's split by the archive's own list, which the package does not read."""
    rows = csv.DictReader(
        (treebank_folder / "held-out.tsv").read_text("utf-8").splitlines(), delimiter="\t"
    )
    listed = {
        (row["source"], row["document"].split("/")[-1]): row["basis"] != "overlap" and row["split"]
        for row in rows
    }

    def find(corpus, name):
        name = re.sub(r"_part_\d+$|_[12]$" if "multi" in corpus.name else r"_part_\d+$", "", name)
        return listed.get((corpus.treebank.folder, name), "train")

    return find


@pytest.mark.parametrize(
    "corpus",
    [c for c in CORPORA if not LAYOUTS[c.name].is_collection],
    ids=lambda corpus: corpus.name,
)
def test_every_file_is_in_the_split_of_its_original(treebank_folder, split_of, corpus):
    copy = find_source(corpus.name, data=treebank_folder).treebank
    found = {name: split for split in corpus.splits for name in copy.files_of(split)}
    expected = {name: split_of(corpus, name) for name in copy.annotated_files()}
    assert found and found == {name: split for name, split in expected.items() if split}


@each_corpus
def test_no_row_of_any_kind_is_in_another_split(treebank_folder, split_of, corpus, tmp_path):
    """On the two shortest documents of each split: all of them would take minutes."""
    copy = find_source(corpus.name, data=treebank_folder).treebank
    samples = {}
    for path in copy.annotated_files().values():
        samples.setdefault(split_of(corpus, name_of(path)), []).append(path)

    def rank(path):  # Thai has relations only where it has arguments
        return "without_args" in path.parts, path.stat().st_size

    for path in (p for own in samples.values() for p in sorted(own, key=rank)[:2]):
        raw = Path(re.sub("/(gold|ann)/", "/raw/", path.as_posix()))
        for file in {path, raw}:
            link = tmp_path / "treebanks" / file.relative_to(treebank_folder)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    for kind in corpus.treebank.kinds:
        dataset = load_corpus(corpus.name, kind=kind, data=tmp_path)
        found = {(name, split) for split, rows in dataset.items() for name in rows["doc_id"][:]}
        assert found and found == {(name, split_of(corpus, name)) for name, _ in found}, kind


@each_corpus
def test_every_fine_label_and_sense_is_one_of_the_17(treebank_folder, corpus):
    pattern = {
        "deu.pdtb.pcc": r'pdtb3_sense="(.*?)"',
        "eng.sdrt.msdc": r'"type": "(.*?)"',
        "tha.pdtb.tdtb": r"_SENT\t([^\t]{2,})\t",
    }.get(corpus.name, r'relname="(.+?)(?:_[rm])?"')
    names = set()
    for path in find_source(corpus.name, data=treebank_folder).treebank.annotated_files().values():
        text = path.read_text("utf-8")
        if corpus.treebank.folder == "discoexplorer":
            names |= {relation["label"][1] for relation in json.loads(text)["relations"]}
        elif corpus.name in ("eng.pdtb.gum", "zho.pdtb.ted"):
            cells = (line.split("|") for line in text.splitlines() if line.strip())
            names |= {row[column].strip(" _") for row in cells for column in (8, 9, 11, 12)}
        else:
            names |= set(re.findall(pattern, text.replace('relname=""', "")))
    unknown = {name for name in names if not label_of(name)}
    assert len(names) > 10 and unknown <= {"", "span", "EntRel", "NoRel", "Undecided"}


def test_the_mapping_is_that_of_disrpt(treebank_folder):
    files = (json.loads(path.read_bytes()) for path in treebank_folder.glob("discoexplorer/*.json"))
    pairs = {tuple(relation["label"]) for file in files for relation in file["relations"]}
    assert pairs and {(label_of(fine), fine) for _, fine in pairs} == pairs
