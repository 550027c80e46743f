import json
import shutil

import pytest
from datasets import ClassLabel
from samples import CONNECTIVES, HEADER, TREES, row, save, stories, word

from hf_disrpt import list_corpora, load_corpus, read_corpus
from hf_disrpt.cli.main import main
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.corpora.records import documents_of

pytestmark = pytest.mark.filterwarnings("ignore:.* has no .* data for")


def test_the_registry_has_both_editions(capsys):
    tasks = [task for corpus in list_corpora() for task in corpus.tasks]
    assert [tasks.count(task) for task in ("segmentation", "connectives", "relations")] == [
        24,
        15,
        38,
    ]
    assert main(["corpora", "--edition", "2023", "--json"]) == 0
    older = {entry["name"] for entry in json.loads(capsys.readouterr().out)}
    assert (len(list_corpora()), len(older)) == (39, 26)
    assert older - {corpus.name for corpus in list_corpora()} == {"eng.rst.gum"}


@pytest.mark.parametrize(
    ("name", "edition", "message"),
    [
        ("eng.erst.gmu", 2025, "Did you mean eng.erst.gum"),
        ("eng.rst.toi", 2025, "Did you mean eng.rst.toy"),
        ("luna", 2025, "Did you mean ita.pdtb.luna"),
        ("pol.iso.pdc", 2023, "in the 2025 edition"),
        ("pol.iso.pdc", 2024, "2023 or 2025"),
    ],
)
def test_a_wrong_name_gets_the_nearest(data, name, edition, message):
    with pytest.raises(ValueError, match=message):
        load_corpus(name, edition=edition, data=data)


def test_each_kind_has_typed_rows(data):
    sentences = load_corpus(CONNECTIVES, data=data)
    assert sentences.num_rows == {"train": 12, "dev": 12, "test": 12}
    assert sentences["dev"].features["labels"].feature == ClassLabel(
        names=["O", "B-conn", "I-conn"]
    )
    first = sentences["train"][0]
    assert (first["doc_id"], first["masked"], first["line"]) == ("train0", False, 4)
    assert list(zip(first["words"], first["labels"], strict=True))[1:3] == [
        ("left", 0),
        ("because", 1),
    ]
    assert load_corpus(TREES, kind="tok", data=data)["dev"].num_rows == 6
    pairs = load_corpus(f"{TREES}.rels", data=data)["train"]
    assert pairs.features["label"].names == list(RELATION_LABELS)
    assert (pairs[0]["unit2_txt"], pairs[0]["label"]) == ("because it rained .", 2)


@pytest.mark.parametrize(
    ("kind", "layer"), [("conllu", "edus"), ("tok", "edus"), ("rels", "relations")]
)
def test_rows_give_back_their_documents(data, kind, layer):
    documents = documents_of(load_corpus(TREES, kind=kind, data=data)["train"])
    assert [getattr(doc, layer) for doc in documents] == [
        getattr(doc, layer) for doc in stories(TREES)
    ]


def test_every_layout_of_the_data_folder_works(data, tmp_path, monkeypatch):
    clone = tmp_path / "editions/2025"
    shutil.copytree(data, clone / "data")
    for folder in (clone.parent, clone, clone / "data", clone / "data" / TREES):
        assert read_corpus(TREES, "train", data=folder) == stories(TREES)
    assert read_corpus(data / TREES, "train") == read_corpus(f"{data}/{TREES}/", "train")
    monkeypatch.setenv("DISRPT_DATA", str(clone))
    assert read_corpus(TREES, "train") == stories(TREES)


def test_an_edited_file_is_read_again(data):
    assert load_corpus(TREES, data=data)["dev"][0]["words"][0] == "we"
    path = data / TREES / f"{TREES}_dev.conllu"
    path.write_text(path.read_text().replace("\twe\t", "\tWE\t"))
    assert load_corpus(TREES, data=data)["dev"][0]["words"][0] == "WE"


def test_stray_labels_are_reported_each_time(tmp_path):
    rows = [row("a", "1", "2", "x", "y", label=label) for label in ("causal", "Causal", "ROOT")]
    folder = save(tmp_path / "x/x_dev.rels", HEADER + "".join(rows)).parent
    for _ in ("built", "cached"):
        with pytest.warns(UserWarning) as caught:
            dataset = load_corpus(folder, kind="rels")["dev"]
        assert "x_dev.rels: mapped 1" in str(caught[0].message)
        assert "'ROOT' on line 4" in str(caught[1].message)
    assert (dataset["label"], dataset["file_label"]) == ([2, 2, -1], ["causal", "Causal", "ROOT"])


@pytest.mark.filterwarnings("ignore:.*in the format of 2025")
def test_2023_keeps_its_own_labels_and_offers_the_17(tmp_path):
    for split, label in (("train", "joint"), ("dev", "evidence")):
        text = HEADER + row("a", "1", "2", "x", "y", label=label)
        save(tmp_path / f"2023/data/eng.rst.gum/eng.rst.gum_{split}.rels", text)
    options = {"kind": "rels", "edition": 2023, "data": tmp_path}
    assert load_corpus("eng.rst.gum", **options)["train"].features["label"].names == [
        "evidence",
        "joint",
    ]
    with pytest.warns(UserWarning, match="mapped 1"):
        unified = load_corpus("eng.rst.gum", unified_labels=True, **options)
    assert RELATION_LABELS[unified["dev"][0]["label"]] == "explanation"


def test_a_masked_corpus_loads_with_one_warning_and_absent_splits_are_named(tmp_path):
    save(tmp_path / "eng.rst.rstdt/eng.rst.rstdt_dev.tok", word(1, "___", "Seg=B-seg"))
    save(tmp_path / "eng.rst.rstdt/eng.rst.rstdt_test.tok", "\n")
    with pytest.warns(UserWarning) as caught:
        dataset = load_corpus("eng.rst.rstdt", kind="tok", data=tmp_path)
    absent, masked = (str(warning.message) for warning in caught)
    assert "no .tok data for train and test" in absent and "LDC2002T07" in masked
    assert list(dataset) == ["dev"] and dataset["dev"]["masked"] == [True]


def test_statistics_and_baselines(data, capsys):
    path = data / TREES / f"{TREES}_dev.conllu"
    path.write_text(path.read_text().replace("B-seg", "O", 1))
    assert main(["stats", "--data", str(data), "--corpus", TREES, "--json"]) == 0
    dev = json.loads(capsys.readouterr().out)[1]
    counts = [
        dev[key] for key in ("documents", "sentences", "edus", "connectives", "labels", "relations")
    ]
    assert counts == [6, 12, 23, None, 4, 18]
    assert (dev["sentence_error_rate"], dev["sentence_baseline_f_score"]) == (1 / 12, 22 / 35)
    assert (dev["majority_label"], dev["majority_accuracy"]) == ("elaboration", 1 / 3)


def test_files_of_another_edition_are_noticed(tmp_path):
    save(tmp_path / "nld.rst.nldt/nld.rst.nldt_dev.rels", HEADER + row("a", "1", "2", "__", "_"))
    with pytest.warns(UserWarning) as caught:
        read_corpus("nld.rst.nldt", "dev", edition=2023, data=tmp_path)
    edition, masked = (str(warning.message) for warning in caught)
    assert "format of 2025, but is read as 2023" in edition and "masked" in masked
