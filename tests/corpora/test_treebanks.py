"""The treebanks as corpora, on invented files."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import datasets
import pytest
from datasets import load_dataset
from samples import TREES, save, word
from tiny import QUIET, build_parser
from treebank_samples import FILES, IDS, PIPE, RS3, TEXT, write_treebanks

from hf_disrpt import (
    DiscourseTrainer,
    DiscourseTrainingArguments,
    list_corpora,
    load_corpus,
    read,
    read_corpus,
)
from hf_disrpt.corpora import download
from hf_disrpt.corpora.parquet import build_dataset
from hf_disrpt.corpora.records import documents_of
from hf_disrpt.corpora.registry import SPLITS, find_corpus
from hf_disrpt.corpora.sources import find_source, find_sources, read_split
from hf_disrpt.hub.publish import why_not_shared

pytestmark = pytest.mark.filterwarnings(
    "ignore:.* has no .* data for", "ignore:The (source lacks|sentences are not)"
)

CORPORA = {corpus.name: corpus for corpus in list_corpora(treebanks=True)}
GUM, RRT, TREE = "eng.erst.gum", "rus.rst.rrt", RS3.format("")


@pytest.fixture(scope="module")
def treebanks(tmp_path_factory):
    return write_treebanks(tmp_path_factory.mktemp("archive") / "treebanks")


@pytest.fixture
def both(treebanks, data, tmp_path):
    """DISRPT's files of GUM, and of the Russian corpus without train, beside the treebanks."""
    for name, splits in ((GUM, SPLITS), (RRT, SPLITS[1:])):
        for file in (f for split in splits for f in (data / TREES).glob(f"*_{split}.*")):
            target = tmp_path / "both/disrpt/2025/data" / name / file.name.replace(TREES, name)
            save(target, file.read_text())
    return shutil.copytree(treebanks, tmp_path / "both/treebanks").parent


def ids(documents):
    return [document.id for document in documents]


def test_the_treebanks_are_listed_apart_from_disrpt(run):
    listed = json.loads(run("corpora", "--treebanks", "--json").out)
    assert {entry["name"] for entry in listed} == {*FILES, *IDS}
    assert len(CORPORA.keys() - {corpus.name for corpus in list_corpora()}) == 5
    assert "pcc-rst-2024" in run("corpora", "--treebanks").out


@pytest.mark.parametrize("name", CORPORA)
def test_no_held_out_document_is_in_train_in_any_kind(treebanks, name):
    train, held_out, *_ = IDS.get(name) or FILES[name][1:]
    copy = {"deu.rst.multi": "_2", "eng.rst.multi": "_1"}.get(name, "")
    expected = {"train": [train + copy], "dev": [held_out + copy], "test": []}
    if name == "zho.rst.gcdt2":
        expected = {"train": [], "dev": [], "test": [held_out]}
    elif name == "tha.pdtb.tdtb":
        expected["dev"] = []
    source = find_source(name, data=treebanks)
    assert {split: ids(read_split(source, split)) for split in SPLITS} == expected
    for kind in source.kinds:
        found = {split: [] for split in SPLITS}
        for split, path in source.files(kind).items():
            is_disrpt = kind in ("conllu", "tok", "rels")
            lines = path.read_bytes().splitlines()
            found[split] = (
                ids(read(path)) if is_disrpt else [json.loads(x)["doc_id"] for x in lines]
            )
        assert found == expected, kind


@pytest.mark.parametrize("name", [GUM, "eng.pdtb.gum", RRT, "deu.pdtb.pcc", "deu.rst.pcc22"])
def test_rows_give_back_whole_documents_with_their_paragraphs(treebanks, name):
    kind = CORPORA[name].treebank.kinds[-1]
    rows = load_corpus(f"{name}.{kind}", data=treebanks)["train"]
    (document,) = read_corpus(name, "train", data=treebanks, kind=kind)
    assert documents_of(rows) == [document]
    assert document.text == TEXT.replace(" It", "\n\nIt") and document.forms == TEXT.split()
    assert rows[0]["paragraphs"] == [[0, 26], [28, 41]]
    assert document.sentences == ([(0, 26), (28, 41)] if "gum" in name else None)
    if kind == "tree":
        assert document.tree.children[1].text == document.edus[3].text == "It was late ."
    else:
        assert [span.text for span in document.connectives[0].arg1] == ["We", "left"]
        assert rows[0]["relations"][0]["rel_type"] == "explicit"


def test_disrpt_wins_for_each_split_that_it_has_but_not_for_trees(both):
    assert ids(read_corpus(RRT, "dev", data=both))[0] == "dev0"
    assert ids(read_corpus(RRT, "train", data=both)) == [FILES[RRT][1]]
    assert ids(read_corpus(RRT, "dev", data=both, kind="tree")) == [FILES[RRT][2]]
    assert load_corpus(RRT, kind="tok", data=both).num_rows == {"train": 1, "dev": 6, "test": 6}


def test_every_layout_of_the_data_folder_works(both, tmp_path, monkeypatch):
    expected = read_corpus(GUM, "train", data=both, kind="tree")
    shutil.copytree(both / "treebanks/gum", tmp_path / "my clone/rst")
    shutil.copytree(both / "treebanks", both / "disrpt/treebanks")
    for folder in ("both/treebanks", "both/treebanks/gum", "both/disrpt", "my clone"):
        monkeypatch.setenv("DISRPT_DATA", str(tmp_path / folder))
        assert read_corpus(GUM, "train", kind="tree") == expected
    assert [s.name for s in find_sources([], 2025, None)] == [GUM, "eng.pdtb.gum"]


def test_own_files_are_never_taken_for_a_treebank(both, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in (tmp_path / "rus.rst.rrg", both / "deu.rst.multi"):
        for file in (data / TREES).iterdir():
            save(folder / file.name.replace(TREES, folder.name), file.read_text())
        for source in (find_source(folder), find_source(folder.name, data=both)):
            assert (source.folder, source.known) == (folder, None)
    assert find_source("rus.rst.rrg").folder == tmp_path / "rus.rst.rrg"
    for name in ("1/mine.rs3", "2/mine.rs3", "annotations/notes1.txt"):
        save(tmp_path / "private" / name, TREE)
    with pytest.raises(FileNotFoundError, match="has no corpus"):
        find_sources([], 2025, tmp_path / "private")


def test_a_build_says_which_treebank_is_missing(both, tmp_path):
    with pytest.warns(UserWarning, match="treebanks/gum"):
        build_dataset(tmp_path / "built", corpora=[GUM], data=both / "disrpt", treebanks=True)


def test_what_is_not_there_is_named(both, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"only DISRPT's files.*treebanks/gum"):
        load_corpus(GUM, kind="tree", data=both / "disrpt")
    with pytest.raises(FileNotFoundError, match=r"lacks rus\.rst\.rrg.*tchewik/bilingualrsp"):
        read_corpus("rus.rst.rrg", "train", data=both / "disrpt")
    with pytest.raises(ValueError, match=r"no kind 'conllu'. Choose from tok, rels, tree"):
        load_corpus("rus.rst.rrg", data=both)
    with pytest.raises(FileNotFoundError, match="has no test documents"):
        read_corpus("tha.pdtb.tdtb", "test", data=both)
    (tmp_path / "empty/sts").mkdir(parents=True)
    with pytest.raises(FileNotFoundError, match=r"empty/sts: no files .* STS-"):
        read_corpus("eng.rst.sts", "train", data=tmp_path / "empty")


def test_a_broken_file_is_left_out_with_a_warning_each_time(tmp_path):
    save(tmp_path / "sts/STS-a.rs3", TREE)
    save(tmp_path / "sts/STS-b.rs3", TREE.replace('parent="1"', 'parent="9"'))
    for _ in ("built", "cached"):
        with pytest.warns(UserWarning, match=r"Left out of eng\.rst\.sts: .*STS-b\.rs3, node 2"):
            rows = load_corpus("eng.rst.sts", kind="tree", data=tmp_path / "sts")["train"]
        assert rows["doc_id"] == ["STS-a"]


def test_a_build_has_the_trees_and_credits_each_set_of_files(both, run, tmp_path):
    output = tmp_path / "built"
    run("build-dataset", "--data", both, "--corpus", RRT, "-o", output)
    rows = load_dataset(str(output), f"{RRT}.tree", split="dev")
    assert documents_of(rows) == read_corpus(RRT, "dev", data=both, kind="tree")
    card = (output / "README.md").read_text("utf-8")
    assert "2017) | CC BY-NC-SA 4.0 |" in card and "2024) | not stated |" in card


def test_publishing_goes_by_the_licence_of_the_files_that_are_used(both):
    def shared(data):
        return {s.name for s in find_sources([], 2025, data) if not why_not_shared(s)}

    assert shared(both / "disrpt") == {GUM, RRT}
    assert shared(both) == {
        *(GUM, "eng.pdtb.gum", "deu.pdtb.pcc", "deu.rst.pcc22", "fas.rst.prstc"),
        *("deu.rst.multi", "eng.rst.multi"),
    }


def test_rstmultis_german_text_is_not_offered_for_commercial_use():
    assert find_corpus("deu.rst.multi").licence == "CC BY-NC-SA 4.0"


def test_statistics_count_a_treebank_too(treebanks, run):
    train = json.loads(run("stats", "--data", treebanks, "--corpus", GUM, "--json").out)[0]
    counts = [train[key] for key in ("documents", "sentences", "words", "edus", "relations")]
    assert counts == [1, 2, 12, 4, 2]


@pytest.mark.filterwarnings("error:.*label")
def test_the_trainer_takes_every_corpus(treebanks, backbone, tmp_path):
    documents = [d for s in find_sources([], 2025, treebanks) for d in read_split(s, "train")]
    model, processor = build_parser(backbone)
    trainer = DiscourseTrainer(
        model,
        DiscourseTrainingArguments(tmp_path, max_steps=1, save_strategy="no", **QUIET),
        processing_class=processor,
        train_dataset=[documents, load_corpus(RRT, kind="tree", data=treebanks)["train"]],
    )
    assert trainer.train().training_loss > 0
    assert model.config.trained_on.keys() == CORPORA.keys() - {"zho.rst.gcdt2"}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """Puts a repository's archive where GitHub's stand-in serves it."""
    monkeypatch.setenv("DISRPT_URL", (tmp_path / "github").as_uri())
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)

    def serve(name, files):
        own = CORPORA[name].treebank
        path = tmp_path / f"github/{own.repository}/archive/{own.commit}.zip"
        return zipped(path, {f"repository-{own.commit}/{k}": v for k, v in files.items()})

    return serve


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_commit_is_fetched_once_and_only_what_is_read_is_unpacked(upstream, tmp_path):
    files = {"rst/gdtb/pdtb/gold/00/GUM_bio_x": PIPE, "rst/gdtb/pdtb/raw/00/GUM_bio_x": TEXT}
    archive = upstream(GUM, {**files, "rst/rstweb/GUM_bio_x.rs4": TREE, "annis/big.tab": ""})
    assert load_corpus(GUM, kind="tree")["train"]["doc_id"] == ["GUM_bio_x"]
    archive.unlink()
    assert read_corpus("eng.pdtb.gum", "train", kind="arguments")[0].connectives[0].text == "as"
    assert list(tmp_path.rglob("big.tab")) == []


def test_a_zip_file_within_a_repository_is_opened(upstream, tmp_path):
    inner = zipped(tmp_path / "clone/data/RRG.zip", {"ru/GUM_bio_x_RU.rs3": TREE})
    upstream("rus.rst.rrg", {"data/RRG.zip": inner.read_bytes()})
    for data in (None, tmp_path / "clone"):
        assert ids(read_corpus("rus.rst.rrg", "train", data=data)) == ["GUM_bio_x_RU"]


def test_a_build_downloads_a_treebank_only_when_asked(upstream, data, tmp_path):
    for file in (data / TREES).iterdir():
        name = file.name.replace(TREES, GUM)
        save(tmp_path / "github/sharedtask2025/HEAD/data" / GUM / name, file.read_text())
    assert f"{GUM}.tree" not in build_dataset(tmp_path / "a", corpora=[GUM])
    upstream(GUM, {"rst/rstweb/GUM_bio_x.rs4": TREE})
    counts = build_dataset(tmp_path / "a", corpora=[GUM], treebanks=True)
    assert (counts[f"{GUM}.tree"], counts[f"{GUM}.tok"]["train"]) == ({"train": 1}, 6)


def test_a_failed_download_is_an_error_and_is_not_cached(upstream, tmp_path, monkeypatch):
    def fails(message):
        with pytest.raises(OSError, match=message):
            read_corpus("eng.rst.sts", "train", kind="tree")

    fails("Could not download .*STS-Corpus")
    archive = upstream("eng.rst.sts", {"STS-a.rs3": TREE})
    archive.write_bytes(archive.read_bytes()[:-30])
    fails("is cut short")
    upstream("eng.rst.sts", {"../../STS-a.rs3": TREE})
    fails("a path that leads out")
    assert list(Path(tmp_path).rglob("*.rs3")) == []
    upstream("eng.rst.sts", {"STS-a.rs3": TREE})
    with monkeypatch.context() as patch:
        patch.setattr(download, "MAX_BYTES", 10)
        fails("more than the limit")
    assert ids(read_corpus("eng.rst.sts", "train", kind="tree")) == ["STS-a"]


def test_gums_paragraphs_come_from_its_conllu_files_where_no_table_lists_them(tmp_path):
    root = write_treebanks(tmp_path)
    (expected,) = read_corpus(GUM, "train", data=root, kind="tree")
    (root / "gum/paragraphs.tsv").unlink()
    lines = [word(n, form) for n, form in enumerate(expected.forms, start=1)]
    lines[8:8] = ["\n# newpar\n", word("1-2", "Itwas")]
    save(root / "gum/dep/GUM_bio_x.conllu", "".join(["# newpar\n", *lines]))
    assert read_corpus(GUM, "train", data=root, kind="tree") == [expected]
    assert "\n\nIt was" in expected.text


def test_umuc_has_the_labels_that_disrpt_gives_it(tmp_path):
    for path in write_treebanks(tmp_path).glob("*/*/*.rs3"):
        path.write_text(path.read_text().replace("cause", "concession"))
    for name, label in [("eng.rst.umuc", "contrast"), ("eng.rst.sts", "concession")]:
        (document,) = read_corpus(name, "train", data=tmp_path, kind="tree")
        assert document.relations == document.build_links()
        assert {relation.label for relation in document.relations} == {label, "same-unit"}
