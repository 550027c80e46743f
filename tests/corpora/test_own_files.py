"""Reading a folder of someone's own annotations."""

import pytest
from samples import TREES, stories
from tuning_samples import OWN_NAMES, save_trees, without_relations

import hf_disrpt
from hf_disrpt.corpora.own_files import read_own_files

OTHER_NAMES = ("joint-list", "causal-cause", "adversative-concession", "contingency-condition")


def names(documents):
    return {document.id for document in documents}


def test_a_fixed_fifth_of_the_documents_are_dev(tmp_path):
    train, dev = read_own_files(save_trees(tmp_path / "a", 10))
    assert (len(train), len(dev)) == (8, 2) and not names(train) & names(dev)
    assert names(read_own_files(save_trees(tmp_path / "b", 10))[1]) == names(dev)


def test_two_annotations_of_a_text_stay_together(tmp_path):
    save_trees(tmp_path, 5)
    train, dev = read_own_files(save_trees(tmp_path, 5, prefix="again"))
    assert len(dev) == 2 and not {d.text for d in train} & {d.text for d in dev}


def test_named_splits_are_kept_and_test_files_are_not_opened(tmp_path):
    save_trees(tmp_path / "train", 3)
    save_trees(tmp_path / "Dev", 1, prefix="held")
    (tmp_path / "x_test.rs3").write_text("not a tree")
    with pytest.warns(UserWarning, match=r"x_test\.rs3, that are named as test"):
        train, dev = read_own_files(tmp_path)
    assert (len(train), names(dev)) == (3, {"held0"})


def test_disrpts_files_come_together(data):
    train, dev = read_own_files(data / TREES)
    assert names(dev) == names(stories(TREES, "dev")) and names(train) == names(stories(TREES))
    assert all(d.edus and d.relations and d.corpus is None for d in train)


def test_the_commonest_case_of_a_name_stands(tmp_path):
    save_trees(tmp_path, 3)
    train, dev = read_own_files(save_trees(tmp_path, 1, [n.upper() for n in OWN_NAMES], "loud"))
    used = {node.fine_label for document in train + dev for node in document.tree.walk()}
    assert used == {*OWN_NAMES, None}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda f: save_trees(f, 2, OTHER_NAMES, "gum"),
            r"mix inv.*gum0\.rs3.*(causal-cause|Falls)",
        ),
        (lambda f: save_trees(f / "more", 1), r"named 'text0'.*text0\.rs3 and .*more.text0\.rs3"),
        (lambda f: (f / "bad.rs3").write_text("<rst>"), r"bad\.rs3"),
        (lambda f: hf_disrpt.write(hf_disrpt.Document("Hi."), f / "a.jsonl"), r"a\.jsonl marks no"),
        (lambda f: (f / "text1.rs3").unlink(), "has one text"),
    ],
)
def test_bad_input_is_named(tmp_path, spoil, message):
    spoil(save_trees(tmp_path, 2))
    with pytest.raises(ValueError, match=message):
        read_own_files(tmp_path)


def test_a_texts_units_yield_to_its_tree(run, tmp_path):
    own = save_trees(tmp_path / "own", 3)
    (own / "text0.edus").write_text("we left\nbecause it rained")
    (own / "more.edus").write_text("he slept\nalthough it was day")
    assert (
        "such as text0.edus" in run("convert", own, "-o", tmp_path / "out", "--format", "rsd").err
    )
    assert hf_disrpt.read(tmp_path / "out/text0.rsd")[0].relations
    assert hf_disrpt.score(own, tmp_path / "out", task="tree")["full"] == 1
    assert sum(map(len, read_own_files(own))) == 4


@pytest.mark.parametrize("first", [0, 2, 4])
def test_dev_has_each_kind_of_label(tmp_path, first):
    files = sorted(save_trees(tmp_path, 6).iterdir())
    without_relations(files[:first] + files[first + 2 :])
    for side in read_own_files(tmp_path):
        assert {bool(document.relations) for document in side} == {True, False}


def test_two_variants_of_an_inventory_are_refused(tmp_path):
    shared = "".join(f'<rel name="r{number}" type="rst"/>' for number in range(12))
    save_trees(tmp_path, 2)
    save_trees(tmp_path, 2, (*OWN_NAMES[:3], "Wenn"), prefix="other")
    for file in tmp_path.iterdir():
        file.write_text(file.read_text().replace("<relations>", "<relations>" + shared))
    with pytest.raises(ValueError, match=r"two variants(?=.*Falls)(?=.*Wenn)"):
        read_own_files(tmp_path)
    for file in tmp_path.glob("other*"):
        wider = '<relations><rel name="Falls" type="rst"/>'
        file.write_text(file.read_text().replace("<relations>", wider))
    with pytest.warns(UserWarning, match="uses Wenn, which the headers of other files lack"):
        read_own_files(tmp_path)
