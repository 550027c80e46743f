"""A whole submission from one command."""

import json
import shutil

import pytest
from samples import CONNECTIVES, TREES, save

from hf_disrpt import score
from hf_disrpt.cli import predict
from hf_disrpt.inference.folders import save_routes


def names(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.fixture
def loads(monkeypatch):
    calls, load = [], predict.load_parser
    monkeypatch.setattr(predict, "load_parser", lambda *a: calls.append(a[1]) or load(*a))
    return calls


def test_a_folder_scores_as_its_files_predicted_one_by_one(run, data, tmp_path, loads):
    whole, single = tmp_path / "whole", tmp_path / "single"
    out, err = run("predict", data, "-o", whole)
    assert len(loads) == 1 and err == "" and "Wrote 12 files" in out and "Left out 6" in out
    assert names(whole) == [name for name in names(data) if "_train" not in name]
    for name in names(whole):
        run("predict", data / name, "-o", single / name)
        assert (whole / name).read_bytes() == (single / name).read_bytes()
    scores = json.loads(run("score", data, whole, "--json").out)
    assert scores["files"] == {name: score(data / name, single / name) for name in names(single)}
    assert scores != score(data, data)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--split train --task relations", [f"{CONNECTIVES}_train.rels", f"{TREES}_train.rels"]),
        ("--split test --task segmentation", [f"{TREES}_test.conllu", f"{TREES}_test.tok"]),
        ("--split dev --task connectives", [f"{CONNECTIVES}_dev.conllu", f"{CONNECTIVES}_dev.tok"]),
    ],
)
def test_splits_and_tasks_choose_the_files(run, data, tmp_path, options, expected):
    run("predict", data, "-o", tmp_path / "out", *options.split())
    assert [name.partition("/")[2] for name in names(tmp_path / "out")] == expected


def test_a_bad_file_is_named_and_spoils_nothing(run, data, tmp_path):
    bad = save(data / CONNECTIVES / f"{CONNECTIVES}_test.tok", "no columns\n")
    out = tmp_path / "out"
    earlier, other = save(out / bad.relative_to(data), "earlier"), save(out / "notes.txt", "mine")
    err = run("predict", data, "-o", out, "--split", "test", status=1).err
    assert f"{bad}, line 1" in err and f"{earlier} is kept" in err
    assert (earlier.read_text(), other.read_text()) == ("earlier", "mine")
    earlier.unlink()
    with pytest.warns(UserWarning, match=f"no prediction: {bad.name}"):
        assert len(score(data, out)["files"]) == 5


def test_inputs_are_never_replaced_and_outputs_never_read(run, data):
    before = {name: (data / name).read_bytes() for name in names(data)}
    assert "Name another folder" in run("predict", data, "-o", data / ".", status=1).err
    (data.parent / "links").mkdir()
    (data.parent / "links" / TREES).symlink_to(data / TREES)
    assert "replace the input" in run("predict", data, "-o", data.parent / "links", status=1).err
    for _ in range(2):
        assert "Wrote 6 " in run("predict", data, "-o", data / "out", "--split", "dev").out
    assert before == {name: (data / name).read_bytes() for name in before}


def test_nothing_to_predict_is_refused_before_the_model_is_loaded(run, data, tmp_path, loads):
    folder, out = save(tmp_path / "own/a.txt", "we left").parent, tmp_path / "out"
    assert "use parse" in run("predict", folder, "-o", out, status=1).err
    file = shutil.copy(data / TREES / f"{TREES}_train.tok", folder)
    assert "no dev or test files" in run("predict", folder, "-o", out, status=1).err
    assert "is a file" in run("predict", file, "-o", out, "--split", "dev", status=1).err
    assert run("predict", data, "-o", out, "--model", "none", status=1).err.count("\n") == 1
    assert loads == [] and not out.exists()


def test_each_model_of_a_grouped_run_is_loaded_once(run, data, model_folder, tmp_path, loads):
    grouped, out = tmp_path / "run", tmp_path / "out"
    for name in ("a", "b"):
        shutil.copytree(model_folder, grouped / name)
    save_routes({CONNECTIVES: "a", TREES: "b"}, grouped)
    stranger = shutil.copy(data / TREES / f"{TREES}_dev.tok", data / "nld.rst.nldt_dev.tok")
    err = run("predict", data, "-o", out, "--model", grouped, status=1).err
    assert loads == [CONNECTIVES, TREES] and len(names(out)) == 12 and str(stranger) in err
