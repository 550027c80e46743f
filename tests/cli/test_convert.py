import pytest
from random_trees import shape_of, tree_document
from samples import TREES, save

from hf_disrpt import read, write

SHAPE = ("SN", "causal-cause", "It rained ,", ("NN", "joint-list", "we left", "and hid ."))
KINDS = ["json", "rs3", "rs4", "rsd", "dis"]


@pytest.mark.parametrize("source", KINDS)
@pytest.mark.parametrize("target", KINDS)
def test_a_tree_goes_between_any_two_formats_without_a_word(run, tmp_path, source, target):
    write(tree_document(SHAPE), tmp_path / f"a.{source}")
    assert run("convert", tmp_path / f"a.{source}", "-o", tmp_path / f"b.{target}") == ("", "")
    assert shape_of(read(tmp_path / f"b.{target}")[0].tree) == SHAPE


@pytest.mark.parametrize(
    ("kind", "lost"),
    [
        ("tok", "relations (1), fine labels (1), trees (1), signals (1)."),
        ("rels", "units (1), trees (1), signals (1)."),
        ("json", "signals (1)."),
    ],
)
def test_what_the_target_cannot_hold_is_named(run, tmp_path, kind, lost):
    write(tree_document(SHAPE), path := tmp_path / "a.rs4")
    save(
        path, path.read_text().replace("</body>", '<signals><signal source="1"/></signals></body>')
    )
    assert run("convert", path, "-o", tmp_path / f"b.{kind}").err.endswith(f": {lost}\n")


def test_a_folder_is_mirrored_and_a_bad_file_does_not_stop_the_rest(run, tmp_path):
    for name in ("a.rs3", "deep/b.1.dis", "a.rsd"):
        write(tree_document(SHAPE), tmp_path / "in" / name)
    save(tmp_path / "in/bad.rs3", "<rst>"), save(tmp_path / "in/notes.md", "notes")
    err = run("convert", tmp_path / "in", "-o", tmp_path / "out", "--format", "rs4", status=1).err
    assert "bad.rs3, line 1" in err and "a.rs3 would both be" in err and "notes.md" in err
    written = sorted(
        path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("*.rs4")
    )
    assert written == ["a.rs4", "deep/b.1.rs4"]
    run("convert", tmp_path / "out", "-o", tmp_path / "all.jsonl")
    assert [document.id for document in read(tmp_path / "all.jsonl")] == ["a", "b.1"]


def test_a_disrpt_split_gives_a_file_for_each_document(run, data, tmp_path):
    rels = data / TREES / f"{TREES}_dev.rels"
    assert "-o FOLDER/ --format rs3" in run("convert", rels, "-o", tmp_path / "a.rs3", status=1).err
    assert "Give --format" in run("convert", rels, "-o", tmp_path / "out", status=1).err
    assert (
        "sentences (18)"
        in run("convert", data / TREES, "-o", tmp_path / "out", "--format", "rs3").err
    )
    assert len(list((tmp_path / "out").iterdir())) == 18
    assert [r.label for r in read(tmp_path / "out/dev0.rs3")[0].relations] == [
        "causal",
        "elaboration",
        "causal",
    ]


def test_an_id_cannot_lead_out_of_the_folder(run, tmp_path):
    documents = [tree_document(SHAPE), tree_document(SHAPE)]
    documents[0].id, documents[1].id = "../../up", None
    write(documents, tmp_path / "a.jsonl")
    run("convert", tmp_path / "a.jsonl", "-o", f"{tmp_path}/out.2/", "--format", "dis")
    assert sorted(path.parent.name for path in tmp_path.rglob("*.dis")) == ["out.2", "out.2"]


def test_no_input_and_no_good_output_is_replaced(run, tmp_path):
    write(tree_document(SHAPE), path := tmp_path / "a.rs3")
    before = path.read_text()
    assert "also an input" in run("convert", path, "-o", path, status=1).err
    assert (
        "would replace the input"
        in run("convert", path, "-o", tmp_path, "--format", "rs3", status=1).err
    )
    assert "no text" in run("convert", save(tmp_path / "b.rsd", ""), "-o", path, status=1).err
    assert path.read_text() == before


def test_a_stored_parse_replaces_no_corrected_draft(run, tmp_path):
    run("parse", "--text", "We left because it rained.", "-o", tmp_path / "a.jsonl")
    command = "convert", tmp_path / "a.jsonl", "--format", "rs3", "-o", f"{tmp_path}/drafts/"
    run(*command)
    (tmp_path / "drafts/a.rs3").write_text("corrected")
    assert "Kept 1 files" in run(*command).err
    assert (tmp_path / "drafts/a.rs3").read_text() == "corrected"
