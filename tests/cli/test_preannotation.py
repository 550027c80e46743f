"""Parses for annotators: a file for each text, and trees over units that are given."""

import re
from xml.etree import ElementTree

import pytest
from prose_samples import parse_by_rule
from random_trees import tree_document
from samples import CLASSES, save
from tiny import build_parser, whole_parser

import hf_disrpt

UNITS = ["we left because", "it rained . he", "slept although the dog barked ."]


@pytest.fixture(scope="module")
def model_folder(backbone, tmp_path_factory):
    whole_parser(backbone).save_pretrained(folder := tmp_path_factory.mktemp("whole"))
    return folder


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "texts/more").mkdir(parents=True)
    (tmp_path / "texts/a.txt").write_text("we left <&> because it rained . he slept")
    (tmp_path / "texts/more/b.v2.md").write_text("so")
    return tmp_path / "texts"


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))


def test_each_text_gets_a_file_with_the_whole_inventory(run, texts, tmp_path):
    (texts / "empty.txt").touch()
    err = run("parse", texts, "--format", "rs3", "-o", tmp_path / "out").err
    assert files_in(tmp_path / "out") == ["a.rs3", "more/b.v2.rs3"] and "empty.txt has no" in err
    classes = (name.split("|") for name in CLASSES["eng.erst.gum"])
    expected = {(fine, "multinuc" if kind == "NN" else "rst") for kind, _, fine in classes}
    for file in (tmp_path / "out").rglob("*.rs3"):
        header = ElementTree.parse(file).iterfind("header/relations/rel")
        assert {(rel.get("name"), rel.get("type")) for rel in header} == expected
    (read,) = hf_disrpt.read(tmp_path / "out/a.rs3")
    assert read.text.replace(" ", "") == (texts / "a.txt").read_text().replace(" ", "")


def test_a_model_without_trees_declares_its_labels(backbone):
    model, processor = build_parser(backbone)
    document = hf_disrpt.pipeline(model=model, processor=processor, device="cpu")("so")
    written = hf_disrpt.render(document, format="rs3")
    assert all(f'<rel name="{label}"' in written for label in model.config.relation_labels)


def test_a_corrected_file_is_never_replaced(run, texts, tmp_path):
    words = "parse", texts, "--format", "rs3", "-o", f"{tmp_path}/out.1/"
    run(*words)
    assert "Kept" not in run(*words).err
    (tmp_path / "out.1/a.rs3").write_text("corrected")
    assert "Kept 1 files" in run(*words).err
    assert (tmp_path / "out.1/a.rs3").read_text() == "corrected"


def test_names_that_clash_are_reported_and_ids_stay_in_the_folder(run, texts, tmp_path):
    (texts / "A.md").write_text("so")
    (texts / "rows.jsonl").write_text('{"id": "../../x", "text": "so"}\n{"id": 0, "text": "so"}\n')
    err = run("parse", texts, "--format", "rs3", "-o", tmp_path / "out", status=1).err
    assert "a.txt and " in err and "A.md would both be" in err
    assert files_in(tmp_path / "out") == ["0.rs3", "A.rs3", "_.._x.rs3", "more/b.v2.rs3"]


@pytest.mark.parametrize("name", ["a.rs3", "a.edus", "a.txt"])
def test_given_units_are_kept_and_get_one_tree(run, tmp_path, name):
    segments = "".join(f'<segment id="{n}">{unit}</segment>' for n, unit in enumerate(UNITS, 1))
    lines = "\ufeff" + " \r\n\r\n".join(UNITS)
    (tmp_path / "in").mkdir()
    text = f"<rst><body>{segments}</body></rst>" if name == "a.rs3" else lines
    (tmp_path / "in" / name).write_bytes(text.encode())
    flags = ["--units"] if name == "a.txt" else []
    run("parse", tmp_path / "in", *flags, "--format", "rs3", "-o", tmp_path / "out")
    (document,) = hf_disrpt.read(tmp_path / "out/a.rs3")
    assert [unit.text for unit in document.edus] == UNITS and len(document.relations) == 2


def test_a_folders_units_are_corrected_and_then_parsed(run, texts, tmp_path):
    run("parse", texts, "--format", "edus", "-o", f"{tmp_path}/units/")
    assert files_in(tmp_path / "units") == ["a.edus", "more/b.v2.edus"]
    (tmp_path / "units/a.edus").write_text("\n".join(UNITS))
    run("parse", tmp_path / "units", "--format", "rs3", "-o", tmp_path / "out")
    assert files_in(tmp_path / "out") == ["a.rs3", "more/b.v2.rs3"]
    assert [unit.text for unit in hf_disrpt.read(tmp_path / "out/a.rs3")[0].edus] == UNITS


def test_old_signals_are_not_put_on_a_new_tree(run, tmp_path):
    hf_disrpt.write(tree_document(("NS", "mine", *UNITS[:2])), old := tmp_path / "old.rs4")
    signal = '<signals><signal source="2" type="dm" subtype="dm" tokens="3"/></signals></body>'
    old.write_text(re.sub(r"(<signals ?/>\s*)?</body>", signal, old.read_text()))
    assert "left out 1 signals" in run("parse", old, "-o", tmp_path / "new.rs4").err
    assert "<signal " not in (tmp_path / "new.rs4").read_text()


def test_one_text_goes_to_a_file_of_any_name(run, texts, tmp_path):
    run("parse", texts / "a.txt", "--format", "rs3", "-o", tmp_path / "out")
    assert (tmp_path / "out").read_text().startswith("<rst>")


def test_no_two_drafts_have_one_name(tmp_path):
    for name in ("a/1.txt", "b/1.txt", "b/2.txt"):
        save(tmp_path / "in" / name, "We left.")
    parse_by_rule(tmp_path / "in", "--format", "rs3", "-o", f"{tmp_path}/out/")
    names = sorted(p.relative_to(tmp_path / "out").as_posix() for p in tmp_path.rglob("*.rs3"))
    assert names == ["a/1.rs3", "b/2.rs3", "b/b-1.rs3"]
