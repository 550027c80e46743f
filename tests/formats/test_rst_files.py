"""`.rs3`, `.rs4`, `.rsd` and `.dis`, as annotation tools save them."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from random_trees import TREES, of_units, shape_of, tree_document
from samples import save

from hf_disrpt import Relation, read, render, write

pytestmark = pytest.mark.filterwarnings("ignore:.*none of DISRPT's 17")

HEADER = """<header><relations>
<rel name="cause" type="rst"/><rel name="background" type="rst"/><rel name="evidence" type="rst"/>
<rel name="list" type="multinuc"/><rel name="sameunit" type="multinuc"/>
<rel name="contrast" type="multinuc"/><rel name="contrast" type="rst"/>
</relations></header>"""
ARTICLE = """
<segment id="1">Ferry news</segment>
<segment id="9" parent="2" relname="background">
    In May,
</segment>
<segment id="2" parent="20" relname="span">we stayed</segment>
<segment id="3" parent="21" relname="list">as it rained</segment>
<segment id="4" parent="21" relname="list">&amp; blew.</segment>
<group id="21" type="multinuc" parent="2" relname="cause"/>
<group id="20" type="span"/>
"""
STAYED = ("NS", "cause", "we stayed", ("NN", "list", "as it rained", "& blew."))
LAYERS = """<secedges><secedge id="9-21" source="9" target="21" relname="evidence"/></secedges>
<signals><signal source="21" type="dm" subtype="dm" tokens="7"/>
<signal source="9-21" type="lexical" subtype="word" tokens="3,4"/></signals>"""
RSD = "1\tIt rained ,\t1\t_\t_\tlen=3\t2\tcause_r\t_\tdm-1\n2\twe left\t0\t_\t_\t_\t0\tROOT\t_\t_\n"
RSD += "3\tand hid .\t0\t_\t_\t_\t2\tlist_m\t_\t_\n"
DIS = """( Root (span 1 3)
  ( Satellite (leaf 1) (rel2par cause) (text _!It (really) rained ,_!) )
  ( Nucleus (span 2 3) (rel2par span)
    ( Nucleus (leaf 2) (rel2par list) (text _!we left_!) )//TT_ERR
    ( Nucleus (leaf 3) (rel2par list) (text _!and hid .<P>_!) )
  )
)
"""


def rs3(body):
    return f"<rst>{HEADER}<body>{body}</body></rst>"


def segments(*nodes):
    return "".join(
        f'<segment id="{i}" parent="{p}" relname="{r}">{i}</segment>' for i, p, r in nodes
    )


def tree_in(path, text):
    return shape_of(read(save(path, text))[0].tree)


@pytest.mark.parametrize("kind", ["json", "rs3", "rs4", "rsd", "dis"])
@given(document=TREES)
def test_any_tree_survives_every_writer_and_reader(tmp_path_factory, kind, document):
    path = tmp_path_factory.mktemp(kind) / f"a.{kind}"
    write(document, path)
    (found,) = read(path)
    assert (found.text, found.edus, found.relations) == (
        document.text,
        document.edus,
        document.relations,
    )
    assert found.tree == document.tree and render(found, format=kind) == render(
        document, format=kind
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: f'\n<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode("latin-1"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_a_headline_and_segments_out_of_id_order(tmp_path, saved):
    (tmp_path / "Ferry.RS3").write_bytes(saved(rs3(ARTICLE.replace("news", "néws"))))
    (document,) = read(tmp_path / "Ferry.RS3")
    assert shape_of(document.tree) == (
        "NN",
        None,
        "Ferry néws",
        ("SN", "background", "In May,", STAYED),
    )
    assert (document.id, document.forms[2:5]) == ("Ferry", ["In", "May", ","])
    assert [r.label for r in document.relations] == ["frame", "causal", "conjunction"]
    assert '<segment id="1">Ferry' in render(document, format="rs3")


def test_satellites_nest_nearest_first_and_right_before_left(tmp_path):
    body = segments(
        ("a", "c", "cause"),
        ("b", "c", "evidence"),
        ("c", "", ""),
        ("d", "c", "background"),
        ("e", "c", "cause"),
    )
    inner = ("SN", "evidence", "b", ("NS", "background", "c", "d"))
    assert tree_in(tmp_path / "a.rs3", rs3(body)) == (
        "SN",
        "cause",
        "a",
        ("NS", "cause", inner, "e"),
    )


def test_a_name_of_both_kinds_is_a_satellite_beside_other_nuclei(tmp_path):
    body = segments(("a", "g", "sameunit"), ("b", "g", "sameunit"), ("c", "g", "contrast"))
    (document,) = read(save(tmp_path / "a.rs3", rs3(body + '<group id="g" type="multinuc"/>')))
    assert shape_of(document.tree) == ("NS", "contrast", ("NN", "sameunit", "a", "b"), "c")
    assert [relation.label for relation in document.relations] == ["same-unit", "contrast"]


def test_words_that_the_annotators_split_stay_as_they_are(tmp_path):
    body = '<segment id="1">Mr. Li e-mailed , and left .</segment>'
    assert read(save(tmp_path / "a.rs3", rs3(body)))[0].forms[:3] == ["Mr.", "Li", "e-mailed"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('parent="20"', 'parent="77"', "node 2: its parent 77 is not in the file"),
        (
            'type="span"/>',
            'type="span" parent="2" relname="cause"/>',
            "node 2: it is its own ancestor",
        ),
        ('id="3"', 'id="4"', "node 4: two nodes have this id"),
        (' relname="cause"', "", "node 21: it has a parent, but no relname"),
        ('"20" relname="span"', '"20" relname="cause"', "node 20: a span node takes exactly one"),
        (
            '"1">',
            '"1" parent="21" relname="list">',
            "node 21: .*units 1 and 4, which are not neighbours",
        ),
        ("as it rained", " ", "node 3: the unit has no text"),
        ("&amp;", "<", r"line \d+: the file is not valid XML"),
    ],
)
def test_a_broken_tree_is_named_by_its_file_and_node(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.rs3, {message}"):
        read(save(tmp_path / "a.rs3", rs3(ARTICLE.replace(old, new))))


def test_what_is_odd_but_can_be_read_is_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="node 21: its nuclei differ in label"):
        read(save(tmp_path / "a.rs3", rs3(ARTICLE.replace('"list">as', '"sameunit">as'))))
    with pytest.warns(UserWarning, match="keep their names: because"):
        (document,) = read(save(tmp_path / "a.rs3", rs3(ARTICLE.replace("cause", "because"))))
    assert document.relations[1].label == "because"


def test_no_entity_comes_from_outside_the_file_or_grows_without_measure(tmp_path):
    secret = save(tmp_path / "secret.txt", "hidden")
    doubled = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">', f'<!ENTITY e0 "ha">{doubled}'):
        text = f"<!DOCTYPE rst [{entities}]>" + rs3('<segment id="1">&e9;</segment>')
        with pytest.raises(ValueError, match="not valid XML"):
            read(save(tmp_path / "a.rs3", text))


def test_secondary_edges_and_signals_follow_their_nodes(tmp_path):
    (document,) = read(save(tmp_path / "a.rs4", rs3(ARTICLE + LAYERS)))
    root = ElementTree.fromstring(render(document, format="rs4"))
    assert root.find(".//segment[@id='2']").text == "In May,"
    assert root.find(".//secedge").attrib == {
        "id": "2-21",
        "source": "2",
        "target": "21",
        "relname": "evidence",
    }
    assert [(s.get("source"), s.get("tokens")) for s in root.iter("signal")] == [
        ("21", "7"),
        ("2-21", "3,4"),
    ]
    assert root.find(".//group[@id='21']").get("relname") == "cause"
    assert len(root.findall(".//rel")) == 7 and "signal" not in render(document, format="rs3")

    document.tree, document.relations = None, document.relations[:2]
    with pytest.warns(UserWarning) as caught:
        assert "<signal " not in render(document, format="rs4")
    assert "left out 3 signals and secondary edges" in str(caught[-1].message)


@pytest.mark.parametrize("kind", ["rs3", "rsd", "dis"])
@pytest.mark.parametrize(
    ("label", "fine_label", "expected"),
    [
        ("temporal", "joint-sequence", "NN"),
        ("temporal", "context-circumstance", "NS"),
        ("contrast", "adversative-contrast", "NN"),
        ("contrast", "adversative-antithesis", "NS"),
        ("conjunction", None, "NN"),
    ],
)
def test_a_multinuclear_link_is_written_as_one(tmp_path, kind, label, fine_label, expected):
    document = of_units(["a", "b"])
    document.relations = [
        Relation((document.edus[1],), (document.edus[0],), label=label, fine_label=fine_label)
    ]
    found = tree_in(tmp_path / f"a.{kind}", render(document, format=kind))
    assert found == (expected, fine_label or label, "a", "b")


def test_a_changed_label_is_written_and_a_relation_outside_the_tree_is_reported():
    document = tree_document(("NS", "purpose-goal", "a", "b"))
    document.tree.children[1].label = "causal"
    with pytest.warns(UserWarning, match="left out 1 relations that are not in its tree"):
        assert "(rel2par causal)" in render(document, format="dis")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff\n" + text.replace("\n", "\r\n\r\n")])
def test_rsd_and_dis_are_read(tmp_path, saved):
    assert tree_in(tmp_path / "a.rsd", saved(RSD)) == (
        "SN",
        "cause",
        "It rained ,",
        ("NN", "list", "we left", "and hid ."),
    )
    assert render(read(tmp_path / "a.rsd"), format="rsd") == RSD
    expected = ("SN", "cause", "It (really) rained ,", ("NN", "list", "we left", "and hid .<P>"))
    assert tree_in(tmp_path / "a.dis", saved(DIS)) == expected


def test_an_rsd_file_with_several_documents_or_crossing_links_opens_whole(tmp_path):
    assert [(d.id, len(d.edus)) for d in read(save(tmp_path / "a.rsd", f"{RSD}\n{RSD}"))] == [
        ("a-1", 3),
        ("a-2", 3),
    ]
    crossing = RSD.replace("\t2\tcause", "\t3\tcause")
    with pytest.warns(UserWarning, match="links cross"):
        (document,) = read(save(tmp_path / "a.rsd", crossing))
    assert document.tree is None and document.relations[0].target[0].text == "and hid ."
    assert replace(document, relations=[]).edus == read(save(tmp_path / "a.rsd", RSD))[0].edus


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("rsd", RSD.replace("\t2\tlist", "\t8\tlist"), "node 3: its head 8 is not in the file"),
        ("rsd", RSD.replace("\t0\tROOT", "\t1\tlist_r"), "node 2: it is its own ancestor"),
        ("rsd", RSD.replace("\t", ","), "line 1: expected 10 tab-separated columns"),
        ("dis", DIS[:-2], "node 1-3: its bracket is never closed"),
        ("dis", DIS + ")", "line 8: expected a node"),
        ("dis", DIS.replace("Nucleus (span", "Satellite (span"), "node 1-3: .*one or more nuclei"),
        ("dis", DIS.replace("list", "joint", 1), "node 2-3: its nuclei differ"),
        ("dis", DIS.replace(",_!)", ",)"), "line 2: expected a node"),
        (
            "dis",
            DIS.replace("leaf 2", "leaf 3"),
            "node 3: by the file's order, it holds the units 2",
        ),
        ("rsd", RSD.replace("we left", "#NAME?"), "line 2: the text is #NAME"),
    ],
    ids=range(10),
)
def test_broken_rsd_and_dis_files_are_named(tmp_path, kind, text, message):
    with pytest.raises(ValueError, match=rf"a\.{kind}, {message}"):
        read(save(tmp_path / f"a.{kind}", text))


def test_a_file_written_in_its_own_format_keeps_its_layers(tmp_path):
    spaced = read(save(tmp_path / "a.rsd", RSD.replace("we left", "we\u00a0 left")))
    assert render(spaced, format="rsd") == RSD
    assert (
        render(read(save(tmp_path / "a.rs3", rs3(ARTICLE + LAYERS))), format="rs3").count(
            "<signal "
        )
        == 2
    )


def test_a_spreadsheets_quoting_and_emptied_groups_change_nothing(tmp_path):
    quoted = read(save(tmp_path / "a.rsd", RSD.replace("we left", '"we ""left"""')))
    assert quoted[0].edus[1].text == 'we "left"'
    write(of_units(['"a""b"', "c"]), tmp_path / "b.rsd")
    assert read(tmp_path / "b.rsd")[0].text == '"a""b" c'
    emptied = '<group id="30" type="span"/><group id="31" type="span" parent="30" relname="span"/>'
    assert tree_in(tmp_path / "a.rs3", rs3(ARTICLE + emptied)) == tree_in(
        tmp_path / "b.rs3", rs3(ARTICLE)
    )


def test_a_bare_ampersand_is_text(tmp_path):
    with pytest.warns(UserWarning, match="bare &"):
        path = save(tmp_path / "a.rs3", rs3('<segment id="1">Q&A. &amp; <![CDATA[&]]></segment>'))
        assert read(path)[0].text == "Q&A. & &"


def test_a_span_group_of_nuclei_is_multinuclear(tmp_path):
    body = segments(("a", "g", "list"), ("b", "g", "list")) + '<group id="g" type="span"/>'
    with pytest.warns(UserWarning, match="node g: a span group of nuclei"):
        assert tree_in(tmp_path / "a.rs3", rs3(body)) == ("NN", "list", "a", "b")


def test_brackets_outrank_a_stated_span(tmp_path):
    with pytest.warns(UserWarning, match="node 2-4: .*units 2-3"):
        found = tree_in(tmp_path / "a.dis", DIS.replace("span 2 3", "span 2 4"))
    assert found == tree_in(tmp_path / "b.dis", DIS)


def test_a_text_that_dis_cannot_hold_is_refused(tmp_path):
    (document,) = read(save(tmp_path / "a.edus", "_!) ) ( Satellite (leaf 9)"))
    with pytest.raises(ValueError, match="cannot hold"):
        render(document, format="dis")


@pytest.mark.parametrize(("old", "new"), [("list_m", ""), (".\t0", ".\t" + "9" * 5000)], ids="ab")
def test_a_broken_rsd_line_is_named(tmp_path, old, new):
    with pytest.raises(ValueError, match=r"a\.rsd, line 3"):
        read(save(tmp_path / "a.rsd", RSD.replace(old, new)))


@pytest.mark.parametrize(
    "other", [("NN", "conjunction", "joint-list"), ("NN", "conjunction", "lista")]
)
def test_the_header_has_the_whole_inventory_after_json(tmp_path, other):
    (document,) = read(
        save(
            tmp_path / "a.rsd",
            RSD.replace("cause", "causal-cause").replace("list_m", "mode-means_r"),
        )
    )
    document._classes = [("SN", "causal", "causal-cause"), other]
    write(document, tmp_path / "a.json")
    assert f'<rel name="{other[2]}" type="multinuc"' in render(
        read(tmp_path / "a.json"), format="rs3"
    )


@pytest.mark.parametrize("kind", ["rs3", "rsd", "dis", "jsonl", "rels"])
@pytest.mark.parametrize("side", ["tree", "relations"])
def test_an_edit_of_either_side_of_a_file_is_written(tmp_path, kind, side):
    reason = ("NS", "causal-cause", "We left", "because it rained .")
    write(tree_document(reason), tmp_path / "a.rs3")
    (document,) = read(tmp_path / "a.rs3")
    if side == "tree":
        satellite = document.tree.children[1]
        satellite.label, satellite.fine_label = "purpose", "purpose-goal"
    else:
        (link,) = document.relations
        link.label, link.fine_label = "purpose", "purpose-goal"
    write(document, tmp_path / f"b.{kind}")
    assert [r.label for r in read(tmp_path / f"b.{kind}")[0].relations] == ["purpose"]


def test_json_keeps_the_relations_that_a_header_declares(tmp_path):
    text = render(tree_document(("NS", "cause", "a", "b")), format="rs3")
    text = text.replace("<relations>", '<relations><rel name="Reihe" type="multinuc"/>')
    write(read(save(tmp_path / "a.rs3", text)), tmp_path / "a.json")
    assert 'name="Reihe" type="multinuc"' in render(read(tmp_path / "a.json"), format="rs3")
