import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from statistics import fmean

import numpy as np
import pytest
from samples import ROOT, connective
from tiny import build_parser

import hf_disrpt
from hf_disrpt import Relation
from hf_disrpt.core.document import with_words
from hf_disrpt.core.tasks import WORD_TASKS
from hf_disrpt.corpora.registry import find_corpus
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.hub.cards import write_card
from hf_disrpt.inference.bundles import FOLDER, own_checksums
from hf_disrpt.inference.folders import resolve
from hf_disrpt.inference.runtime.onnx_parser import OnnxPredictor
from hf_disrpt.models.terms import LICENCES, read_terms

LIMITS = {"mini": 100, "base": 16, "open": 16, "disrpt-conn": 6, "disrpt-seg-en": 2}
CREDITS = {  # of what is no corpus of the registry
    "text.unlabelled": "model-labelled",
    "eng.pdtb.gdtb": "Liu et al., 2024",
    "causes.because": "Dunietz, Levin and Carbonell, 2017",
    "causes.news": "Tan et al., 2022",
    "text.sentences": "Universal Dependencies",
    "text.false_ends": "invented speech tags",
    "causes.semeval": "Hendrickx et al., 2010",
}
# An invented text, model-labelled: each unit, with its head and their relation. Connectives are
# in brackets.
UNITS = [
    ("The town closed the old bridge on Monday", None, None),
    ("[because] inspectors had found cracks in two pillars.", 0, "causal"),
    ("[Although] the cracks are small,", 3, "concession"),
    ("they could grow quickly in winter.", 0, "elaboration"),
    ("The mayor said", 5, "attribution"),
    ("that the repairs would take six months.", 0, "elaboration"),
    ("[If] the weather stays dry,", 7, "condition"),
    ("the work may end sooner.", 5, "elaboration"),
    ("The council has hired a ferry", 0, "elaboration"),
    ("to carry children across the river.", 8, "purpose"),
    ("The ferry leaves every hour,", 8, "elaboration"),
    ("[but] it cannot take cars.", 10, "concession"),
    ("Drivers must use the northern road,", 8, "conjunction"),
    ("which passes through three villages.", 12, "elaboration"),
    ("[When] the bridge opens again,", 15, "temporal"),
    ("the ferry will stop", 8, "temporal"),
    ("[and] the crew will return to the coast.", 15, "conjunction"),
]
# A little under what each model reaches.
FLOORS = {
    "mini": {"segmentation": 0.95, "connectives": 0.95, "heads": 0.8, "labels": 0.65},
    "base": {"segmentation": 0.95, "connectives": 0.95, "heads": 0.8, "labels": 0.65},
    "open": {"segmentation": 0.95, "connectives": 0.95, "heads": 0.8, "labels": 0.6},
    "disrpt-conn": {"connectives": 0.95},
    "disrpt-seg-en": {"segmentation": 0.95},
}
# A wrong feature may change no decision on so short a text, but it moves the scores. These are
# each layer's mean, to be measured again when a model is retrained.
MEAN_SCORES = {
    "mini": [0.9930, 0.9917, 0.5303],
    "base": [0.9895, 0.9940, 0.5089],
    "open": [0.9927, 0.9914, 0.5685],
    "disrpt-conn": [0.9153],
    "disrpt-seg-en": [0.9736],
}


@pytest.fixture(scope="module")
def load():
    """As users get them: the parsers without torch, and `mini` in int8."""
    return cache(lambda name: hf_disrpt.load(name))


def labelled_text():
    marked = " ".join(text for text, _, _ in UNITS)
    gold, start = with_words(re.sub(r"[][]", "", marked)), 0
    for text, _, _ in UNITS:
        gold.edus.append(gold.span(start, start + len(re.sub(r"[][]", "", text))))
        if text.startswith("["):
            gold.connectives.append(connective(gold.span(start, start + text.index("]") - 1)))
        start = gold.edus[-1].end_char + 1
    for edu, (_, head, label) in zip(gold.edus[1:], UNITS[1:], strict=True):
        gold.relations.append(Relation((edu,), (gold.edus[head],), label=label))
    return gold


def agreement(pipeline):
    """The measures on the labelled text, and the mean score of each layer."""
    gold = labelled_text()
    parsed = pipeline(gold.text)
    found = {task: hf_disrpt.score([gold], [parsed], task=task)["f_score"] for task in WORD_TASKS}
    if pipeline.model.config.knows("relations"):
        heads = {r.source[0].text: r.target[0].text for r in pipeline(gold).relations}
        found["heads"] = fmean(
            heads.get(r.source[0].text) == r.target[0].text for r in gold.relations
        )
        (labelled,) = pipeline.predict_layer([gold], "relations")
        pairs = zip(labelled.relations, gold.relations, strict=True)
        found["labels"] = fmean(ours.label == theirs.label for ours, theirs in pairs)
    layers = parsed.edus, parsed.connectives, parsed.relations
    return found, [fmean(item.score for item in layer) for layer in layers if layer]


@pytest.mark.parametrize(("name", "megabytes"), LIMITS.items())
def test_a_bundle_fits_its_size_limit_and_has_a_card_and_a_licence(name, megabytes):
    assert sum(path.stat().st_size for path in (FOLDER / name).rglob("*")) < megabytes * 1_000_000
    card = ROOT / f"model_cards/{name}.md"
    config = resolve(name).settings
    credits = [CREDITS.get(own) or find_corpus(own).credit for own in config["trained_on"]]
    assert all(credit in card.read_text("utf-8") for credit in credits)
    licence = LICENCES[config["licence"]].read_text("utf-8")
    assert ("NonCommercial" in licence) == (name != "open")


@pytest.mark.parametrize("name", LIMITS)
def test_a_bundle_carries_the_checksum_of_each_file(name):
    stored = own_checksums(json.loads((FOLDER / name / "bundle.json").read_bytes()))
    files = (p for p in (FOLDER / name).rglob("*.*") if p.name != "bundle.json")
    found = {p.relative_to(FOLDER / name).as_posix(): sha256(p.read_bytes()) for p in files}
    assert stored == {file: digest.hexdigest() for file, digest in found.items()}


@pytest.mark.bundled
@pytest.mark.parametrize(("name", "least"), FLOORS.items())
def test_a_bundled_model_agrees_with_a_labelled_text(load, name, least):
    found, scores = agreement(load(name))
    assert all(found[task] >= floor for task, floor in least.items()), found
    assert scores == pytest.approx(MEAN_SCORES[name], abs=0.002)


@pytest.mark.bundled
@pytest.mark.parametrize("name", ["mini", "base", "open"])
def test_the_parsers_read_english_and_chinese(load, name):
    parse = load(name)
    calibrated = {"segmentation", "connectives", "relations", "links"}
    calibrated |= {"same-unit", "transitions", "causes"}
    assert parse.model.config.calibration.keys() == calibrated
    document = parse("We stayed home because it rained. Although it was cold, nobody minded.")
    assert [edu.text for edu in document.edus] == [
        "We stayed home",
        "because it rained.",
        "Although it was cold,",
        "nobody minded.",
    ]
    assert [span.text for span in document.connectives] == ["because", "Although"]
    links = {(r.source[0].text, r.target[0].text, r.label) for r in document.relations}
    assert ("because it rained.", "We stayed home", "causal") in links
    assert ("Although it was cold,", "nobody minded.", "concession") in links
    assert [edu.text for edu in parse("因为下雨，所以比赛取消了。").edus] == [
        "因为下雨，",
        "所以比赛取消了。",
    ]


@pytest.mark.bundled
@pytest.mark.parametrize("name", ["mini", "base", "open"])
def test_the_parsers_give_a_whole_parse(load, name):
    document = load(name)(labelled_text().text)
    sentences = [document.text[start:end] for start, end in document.sentences]
    assert sentences == re.split(r"(?<=\.) ", document.text)
    assert document.relations == document.build_links() and len(document.relations) == 16
    condition = next(span for span in document.connectives if span.text == "If")
    assert condition.sense.startswith("Contingency.Condition")
    arguments = [span.text for span in (*condition.arg1, *condition.arg2)]
    assert arguments == ["the work may end sooner.", "the weather stays dry,"]


@pytest.mark.bundled
@pytest.mark.parametrize("name", ["mini", "base"])
def test_gums_hint_leaves_out_phrases_as_disrpt_does(load, name):
    text = "Many birds migrate. For example, swallows fly south. In fact, they fly far. "
    text += "In addition, they return. In other words, they commute."
    found = (load(name)(text, corpus=corpus).connectives for corpus in (None, "eng.pdtb.gum"))
    general, hinted = ({span.text for span in own} for own in found)
    assert "For example" in general and hinted < general


@pytest.mark.bundled
@pytest.mark.parametrize("name", ["mini", "base", "open"])
def test_a_parser_finds_causes_and_transitions(load, name):
    document = load(name)("Heavy rain led to floods. However, we built a boat to save the cows.")
    found = [(c.cause[0].text, c.signal.text, c.effect[0].text) for c in document.causes]
    assert found == [("Heavy rain", "led to", "floods")]
    assert [connective.text for connective in document.connectives] == ["However"]
    (transition,) = document.transitions
    assert transition.kind == "explicit" and transition.sense.startswith("Comparison")
    (cause,) = load(name)("Unless you renew the licence, the site will go down.").causes
    assert cause.cause[0].text == "Unless you renew the licence"


def test_what_comes_from_open_has_its_terms_and_no_others(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)  # which is slow
    model, processor = build_parser(backbone)
    for name in ("base", "open"):
        model.config.update({key: resolve(name).settings[key] for key in ("licence", "trained_on")})
        model.config.save_pretrained(tmp_path)
    save_bundle(model, processor, tmp_path / "bundle")
    for folder in (tmp_path, tmp_path / "bundle"):
        assert (folder / "LICENSE").read_bytes() == (FOLDER / "open/LICENSE").read_bytes()
    model.terms = read_terms(FOLDER / "open")
    write_card(model, tmp_path, "mine", {})
    card = (tmp_path / "README.md").read_text("utf-8")
    assert card.count("| See ORIGIN.md |") == 5 and "non-commercial" not in card


@pytest.mark.bundled
def test_mini_labels_a_bare_pair():
    classify = hf_disrpt.pipeline("discourse-relation-classification", "mini")
    assert classify(("We stayed home", "because it rained.")).relations[0].label == "causal"


@pytest.mark.bundled
@pytest.mark.parametrize(
    ("text", "connectives"),
    [
        ("Some birds cannot fly. For example, penguins only swim.", ["For example"]),
        ("The pump failed. As a result, the cellar was flooded.", ["As a result"]),
        ("Wir blieben zu Hause, weil es regnete.", ["weil"]),
        ("Il computer si accende ma la stampante non funziona.", ["ma"]),
        ("因为下雨，所以比赛取消了。", ["因为", "所以"]),
    ],
)
def test_the_connective_tagger_marks_phrases_and_other_languages(load, text, connectives):
    assert [span.text for span in load("disrpt-conn")(text).connectives] == connectives


@pytest.mark.parametrize(
    ("name", "task"), [("disrpt-seg-en", "segmentation"), ("disrpt-conn", "connectives")]
)
def test_a_bundled_tagger_is_calibrated(name, task):
    assert resolve(name).settings["calibration"].keys() == {task}


@pytest.mark.bundled
def test_the_bundled_taggers_can_be_chained(load):
    segment, detect = load("disrpt-seg-en"), load("disrpt-conn")
    document = detect(segment("We prune the network because it is too large."))
    assert [edu.text for edu in document.edus] == [
        "We prune the network",
        "because it is too large.",
    ]
    assert [span.text for span in document.connectives] == ["because"]


@pytest.mark.bundled
def test_stops_alone_are_no_connective(load):
    assert [document.connectives for document in load("open")(["...", "…", "?!"])] == [[]] * 3


def test_a_script_that_was_never_learnt_has_sentences_and_no_stop_as_a_connective(load):
    document = load("mini")("ውሻው ጮኸ። ልጁ ነቃ። እናቱ መጣች።")
    assert len(document.sentences) == 3 and "።" not in [c.text for c in document.connectives]


@pytest.mark.parametrize(
    "sentences",
    [
        ['"Hold on!" Greta called.', "The rope went slack."],
        ['He said, "We are full."', "Then he shut the gate."],
        ["他说：“明天再来。”", "我们就回去了。"],
        ["Πεινάς;", "Έφτιαξα σούπα."],
        ["The motion is timely under Fed. R. Civ. P. 12(b) and is granted."],
    ],
)
def test_the_default_parser_ends_sentences_where_people_do(load, sentences):
    document = load("mini")(" ".join(sentences))
    assert [document.text[start:end] for start, end in document.sentences] == sentences


def test_int8_gives_the_default_parser_nearly_its_exact_word_vectors(load):
    parsers = load("mini"), hf_disrpt.load("mini", dtype="float32")
    inputs = OnnxPredictor.encode(parsers[0].model, None, [labelled_text()])
    with ThreadPoolExecutor(1) as thread:
        encoders = (parse.model.encoder for parse in parsers)
        ours, exact = (own.word_states(inputs, own.start(inputs, thread))[0] for own in encoders)
    assert 0 < np.linalg.norm(ours - exact) < 0.05 * np.linalg.norm(exact - exact.mean(0))
