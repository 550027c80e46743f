"""Transitions and causes: in files, in scores, and from a model's outputs."""

from dataclasses import replace

import numpy as np
import pytest
from samples import connective, save

import hf_disrpt
from hf_disrpt import Cause, Document, Relation, Transition
from hf_disrpt.core.causes import causes_of, each_once, linked_causes
from hf_disrpt.core.document import set_sentences, with_words
from hf_disrpt.core.labels import REASON
from hf_disrpt.corpora.supplements.table import SUPPLEMENTS
from hf_disrpt.inference.decoding.arguments import AFTER, BEFORE, best_arguments
from hf_disrpt.inference.decoding.transitions import best_senses

TEXT = "It rained. So we left. The bus was red. Tea is good. We had some."


def span(document, text):
    return document.span(start := document.text.index(text), start + len(text))


def cause(document, cause, effect, signal=None):
    sides = ((span(document, text),) for text in (cause, effect))
    return Cause(*sides, signal and span(document, signal))


def texts(causes):
    return [(c.cause[0].text, c.effect[0].text, c.signal and c.signal.text) for c in causes]


def pipe_line(kind, first, second, sense="", connective=None):
    def place(text):
        return f"{TEXT.index(text)}..{TEXT.index(text) + len(text)}" if text else ""

    cells = {0: kind, 1: place(connective), 8: sense, 14: place(first), 20: place(second)}
    return "|".join(cells.get(column, "") for column in range(34)) + "\n"


@pytest.fixture
def pipe(tmp_path):
    save(tmp_path / "a.txt", TEXT)
    lines = [
        pipe_line("Implicit", "It rained", "we left", "Temporal.Asynchronous.Precedence"),
        pipe_line("Explicit", "It rained", "we left", "Contingency.Cause.Result", "So"),
        pipe_line("EntRel", "So we left", "The bus was red"),
        pipe_line("NoRel", "The bus was red", "Tea is good"),
        pipe_line("Implicit", "It rained", "We had some", "Expansion.Conjunction"),
        pipe_line("Implicit", "Tea is good", "We had some", "Contingency.Cause.Result"),
    ]
    return save(tmp_path / "a.pipe", "".join(lines))


def test_rows_without_a_sense_are_transitions_and_no_relations(pipe):
    (document,) = hf_disrpt.read(pipe)
    assert [(t.arg1.text, t.arg2.text, t.kind, t.sense) for t in document.transitions] == [
        ("It rained.", "So we left.", "explicit", "Contingency.Cause.Result"),
        ("So we left.", "The bus was red.", "entity", None),
        ("The bus was red.", "Tea is good.", "none", None),
        ("Tea is good.", "We had some.", "implicit", "Contingency.Cause.Result"),
    ]
    assert len(document.relations) == 4


def test_transitions_are_scored_where_gold_has_one(pipe, run, tmp_path):
    (gold,) = hf_disrpt.read(pipe)
    first, second, _, last = gold.transitions
    guesses = [
        replace(first, sense="Contingency.Cause.Reason"),  # right at the second level
        replace(second, sense="Expansion.Conjunction"),  # gold has no sense
        replace(last, kind="entity"),  # its sense alone is right
        Transition(first.arg1, span(gold, "we left"), "none"),
    ]
    scores = hf_disrpt.score(gold, parse := replace(gold, transitions=guesses), task="transitions")
    assert (scores["gold_count"], scores["pred_count"]) == (4, 3)
    assert scores["correct_count"] == {"kind": 2, "kind_and_sense": 2}
    assert scores["implicit"] == {"gold_count": 1, "accuracy": 1, "commonest": 1}
    hf_disrpt.write(parse, tmp_path / "b.json")
    assert (
        "100.0% of 1 implicit" in run("score", pipe, tmp_path / "b.json", "--task=transitions").out
    )


@pytest.fixture
def brat(tmp_path):
    save(tmp_path / "a.txt", "Frost caused the crack, so we left to rest.")
    spans = [
        "Argument 0 5",
        "Consequence 6 12",
        "Argument 13 22",
        "Purpose 35 37",
        "Argument 38 42",
    ]
    lines = [f"T{n}\t{text}\tx" for n, text in enumerate(spans, start=1)]
    lines += ["E1\tConsequence:T2 Cause:T1 Effect:T3", "E2\tPurpose:T4 Cause:T5 Effect:T3"]
    return save(tmp_path / "a.ann", "\r\n".join([*lines, "E3\tConsequence:T2 Effect:T3", ""]))


def test_a_purpose_is_no_cause(brat):
    assert texts(hf_disrpt.read(brat)[0].causes) == [("Frost", "the crack", "caused")]


@pytest.mark.parametrize(
    ("sides", "right"),
    [
        ([("Frost", "crack")], 1),
        ([("the crack", "Frost")], 0),
        ([("Frost", "the crack, so we left to rest.")], 1),  # 8 of 24 characters: just half
        ([("Frost", "caused the crack, so we left to rest.")], 0),
        ([("Frost", "crack"), ("Frost", "the crack")], 1),
    ],
)
def test_a_cause_is_right_if_each_side_overlaps_by_half(brat, sides, right):
    (gold,) = hf_disrpt.read(brat)
    parse = replace(gold, causes=[cause(gold, *own) for own in sides])
    scores = hf_disrpt.score(brat, parse)
    assert (scores["correct_count"], scores["pred_count"]) == ({"overlap": right}, len(sides))


def test_causes_within_sentences_are_scored_apart():
    gold = with_words(TEXT)
    set_sentences(gold, [0, 3, 7, 12, 16])
    gold.causes = [cause(gold, "The bus", "red")]
    parse = replace(gold, causes=[*gold.causes, cause(gold, "It rained", "we left")])
    scores = hf_disrpt.score(gold, parse, task="causes")
    assert (scores["precision"]["overlap"], scores["within_sentences"]["overlap"]) == (0.5, 1)
    parse.causes[1] = cause(gold, "Tea", "good. We had")  # which only starts in that sentence
    assert hf_disrpt.score(gold, parse, task="causes")["within_sentences"]["pred_count"] == 1
    with pytest.raises(ValueError, match="prediction has no causes"):
        hf_disrpt.score(gold, replace(gold, causes=None), task="causes")


def test_json_keeps_both_layers(pipe, tmp_path):
    (document,) = hf_disrpt.read(pipe)
    document.causes = [cause(document, "It rained", "we left", "So"), cause(document, "Tea", "had")]
    assert document.to_dict()["causes"][0] == {
        "cause": [[0, 9]], "effect": [[14, 21]], "signal": [11, 13], "score": None
    }  # fmt: skip
    hf_disrpt.write([document, Document("a")], tmp_path / "b.jsonl")
    full, bare = hf_disrpt.read(tmp_path / "b.jsonl")
    assert (full.transitions, full.causes) == (document.transitions, document.causes)
    assert bare.transitions is bare.causes is None


def test_a_linked_cause_has_whole_clauses_and_yields_to_a_signal():
    document = with_words("Hello. The pipe that we laid burst, flooding the cellar that we dug.")
    set_sentences(document, [0, 2])
    parts = "Hello.", "The pipe", "that we laid burst,", "flooding the cellar", "that we dug."
    document.edus = edus = [span(document, text) for text in parts]
    links = (0, 1, "frame"), (2, 1, "elaboration"), (3, 1, "causal-result"), (4, 3, "elaboration")
    document.relations = [
        Relation((edus[a],), (edus[b],), label=name, fine_label=name) for a, b, name in links
    ]
    document.tree = document.build_tree()
    linked = list(linked_causes(document))
    assert texts(linked) == [
        ("The pipe that we laid burst", "flooding the cellar that we dug.", None)
    ]
    signalled = cause(document, "the cellar", "burst", "flooding")
    assert each_once(document, [signalled, signalled, *linked]) == [signalled]


@pytest.mark.parametrize(
    ("between", "signal", "is_listed"),
    [
        ("was", "caused by", True),
        ("was not", "caused by", False),
        ("WAS NOT", "caused by", False),
        ("hasn’t been directly", "caused by", False),
        ("did\nnot", "result from", False),
        ("is not only", "due to", True),
        ("was a knot", "due to", True),
        ("was", "too", False),
        ("", "took", True),
        ("came, but not", "because of", False),
        ("did not come", "because of", True),
        ("didn't", "because of", True),
        ("could not fly", "due to", True),
        ("was not wholly", "due to", True),
        ("came or not", "because of", True),
        ("would never", "due to", True),
        ("is not\n\n", "Because of", True),
    ],
)
def test_a_denied_cause_is_left_out_with_any_link_that_repeats_it(between, signal, is_listed):
    document = with_words(f"The outage {between} {signal} frost.")
    signalled = cause(document, "frost", "The outage", signal)
    link = cause(document, "frost", "The outage")
    assert each_once(document, [signalled, link]) == [signalled] * is_listed


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("subject", "effects"),
    [
        ("This", ["It broke."]),
        ("That's", ["It broke."]),
        ("Rust", ["It broke.", "Rust"]),
    ],
)
def test_a_link_says_what_a_bare_this_stands_for(subject, effects, is_reversed):
    document = with_words(f"It broke. {subject} so because we swam.")
    set_sentences(document, [0, 3])
    signalled = cause(document, "we swam.", subject, "because")
    sides = f"{subject} so because we swam.", "It broke."
    link = cause(document, *(sides[::-1] if is_reversed else sides))
    found = each_once(document, [signalled, link])
    assert len(found) == len(effects) and found[-1].effect[0].text == effects[-1]
    assert (found[-1].cause, found[-1].signal) == (signalled.cause, signalled.signal)
    assert each_once(document, [signalled]) == [signalled]


@pytest.mark.parametrize(
    ("text", "earlier", "second"),
    [
        ("It stuck. Since we slept, This led to floods.", "Since we slept", 3),
        ("# Valves\n\nThis led to floods.", "Valves", 2),
    ],
)
def test_a_this_stands_for_no_heading_and_no_clause_of_its_own_sentence(text, earlier, second):
    document = with_words(text)
    set_sentences(document, [0, second])
    signalled = cause(document, "This", "floods.", "led to")
    assert signalled in each_once(document, [signalled, cause(document, earlier, "This led to")])


@pytest.mark.parametrize("inner", [[], [("Because of this", "we swam.")]])
def test_because_of_this_is_listed_once_with_what_it_stands_for(inner):
    document = with_words("It broke. Because of this, we swam.")
    set_sentences(document, [0, 3])
    signalled = cause(document, "this", "we swam.", "Because of")
    link = cause(document, "It broke.", "Because of this, we swam.")
    others = [cause(document, *sides) for sides in inner]
    assert texts(each_once(document, [signalled, link, *others])) == [
        ("It broke.", "we swam.", "Because of")
    ]


@pytest.mark.parametrize(
    ("text", "signals", "expected"),
    [
        (
            "Il part parce que tout ferme",
            [("parce", "Il part", "que tout ferme"), ("que", "Il part", "tout ferme")],
            [("tout ferme", "Il part", "parce que")],
        ),
        (
            "因为 下雨 所以 取消",
            [("因为", "下雨", "所以 取消"), ("所以", "因为 下雨", "取消")],
            [("下雨", "所以 取消", "因为")],
        ),
        ("雨ため中止", [("ため", "雨", "中止")], [("雨", "中止", "ため")]),
        ("取消 因为 下雨", [("因为", "取消", "下雨")], [("下雨", "取消", "因为")]),
        (
            "The root cause of the fire was a lamp",
            [("cause of", "the fire was a lamp", "The root")],
            [("a lamp", "the fire", "cause of")],
        ),
        (
            "It fell. The cause was rust",
            [("cause", "rust", "The")],
            [("rust", "It fell.", "cause")],
        ),
        ("The cause was rust", [("cause", "rust", "The")], []),
        ("The cause of death is unknown", [("cause of", "death", "The")], []),
        (
            "Rust is a cause of leaks that are slow",
            [("cause of", "leaks that are slow", "Rust")],
            [("Rust", "leaks that are slow", "cause of")],
        ),
    ],
)
def test_the_sides_of_split_paired_and_named_signals(text, signals, expected):
    document = with_words(text)
    for words, *sides in signals:
        own, (arg1, arg2) = span(document, words), ((span(document, x),) for x in sides)
        document.connectives.append(replace(connective(own), sense=REASON, arg1=arg1, arg2=arg2))
    assert texts(causes_of(document)) == expected


@pytest.mark.parametrize("opening", ["This is", "It was only", "That's"])
@pytest.mark.parametrize(("effect", "is_kept"), [("It broke.", False), ("Rust", True)])
def test_this_is_because_leaves_its_first_words_out_of_the_cause(opening, effect, is_kept):
    document = with_words(f"It broke. {opening} because we swam. Rust")
    sides = (span(document, effect),), (span(document, opening), span(document, "we swam."))
    own = replace(connective(span(document, "because")), sense=REASON)
    document.connectives = [replace(own, arg1=sides[0], arg2=sides[1])]
    assert [part.text for part in causes_of(document)[0].cause] == [opening] * is_kept + [
        "we swam."
    ]


@pytest.mark.parametrize(
    ("word", "score", "count"), [("So", 0.6, 0), ("So", 0.8, 1), ("as", None, 1), ("Thus", 0.3, 1)]
)
def test_a_word_of_many_uses_signals_a_cause_only_if_that_is_sure(word, score, count):
    document = with_words(f"It broke. {word} we swam.")
    arg1, arg2 = ((span(document, text),) for text in ("It broke.", "we swam."))
    own = replace(connective(span(document, word)), sense=REASON, score=score)
    document.connectives = [replace(own, arg1=arg1, arg2=arg2)]
    assert len(causes_of(document)) == count


def test_the_row_of_a_bare_this_has_the_sentence_before_it():
    document = with_words("We met. It broke. But this was due to rust. Rust was due to rain.")
    set_sentences(document, [0, 3, 6, 13])
    document.causes = [cause(document, "rust", "this"), cause(document, "rain", "Rust")]
    rows = hf_disrpt.to_table(document, "causes")
    assert [row["sentence"] for row in rows] == [
        "It broke. But this was due to rust.",
        "Rust was due to rain.",
    ]


@pytest.mark.parametrize(
    ("text", "signal", "sides", "expected"),
    [
        ("Locks prevent theft.", "prevent", ("Locks", "theft"), ["Locks", "prevent theft"]),
        ("Oil eliminates noise.", "eliminates", ("Oil", "noise"), ["Oil", "eliminates noise"]),
        ("Dogs deter theft.", "deter", ("Dogs", "theft"), ["Dogs", "deter theft"]),
        ("Age determines pay.", "determines", ("Age", "pay"), ["Age", "pay"]),
        ("Theft was stopped by us.", "stopped by", ("us", "Theft"), ["us", "Theft was stopped"]),
        ("Without oil, it fails.", "Without", ("oil", "it fails"), ["Without oil", "it fails"]),
        ("It ends unless we pay.", "unless", ("we pay", "It ends"), ["unless we pay", "It ends"]),
        ("Theft, locks prevent.", "prevent", ("locks", "Theft"), ["locks", "Theft|prevent"]),
    ],
)
def test_a_side_that_does_not_happen_keeps_the_word_that_says_so(text, signal, sides, expected):
    document = with_words(text)
    arg2, arg1 = ((span(document, side),) for side in sides)
    own = connective(span(document, signal))
    document.connectives = [replace(own, sense=REASON, arg1=arg1, arg2=arg2)]
    (found,) = causes_of(document)
    assert ["|".join(s.text for s in side) for side in (found.cause, found.effect)] == expected


@pytest.mark.parametrize(("end", "count"), [(".", 1), ("?", 0), ("?”", 0), ("？", 0)])
def test_a_cause_that_is_only_asked_about_is_left_out(end, count):
    document = with_words(f"So rust caused leaks{end} Who knows?")
    set_sentences(document, [0, len(document.words) - 3])
    assert len(each_once(document, [cause(document, "rust", "leaks", "caused")])) == count


@pytest.mark.parametrize(("signal", "count"), [("and", 0), ("and so", 1)])
def test_a_bare_and_signals_no_cause(signal, count):
    document = with_words(f"It rained {signal} we left")
    arg2, arg1 = ((span(document, side),) for side in ("It rained", "we left"))
    own = connective(span(document, signal))
    document.connectives = [replace(own, sense=REASON, arg1=arg1, arg2=arg2)]
    assert len(causes_of(document)) == count


@pytest.mark.parametrize(
    ("starts", "score", "count"), [([0, 3], 0.2, 0), ([0, 3], 0.4, 1), ([0], 0.2, 0)]
)
def test_a_doubtful_link_is_no_cause(starts, score, count):
    document = with_words("It rained; we left")
    set_sentences(document, starts)
    link = replace(cause(document, "It rained", "we left"), score=score)
    assert len(each_once(document, [link])) == count


def test_for_this_reason_is_listed_once_with_that_reason():
    document = with_words("It broke. For this reason, we swam.")
    set_sentences(document, [0, 3])
    signalled = cause(document, "this reason", "we swam.", "For")
    link = cause(document, "It broke.", "For this reason, we swam.")
    assert texts(each_once(document, [signalled, link])) == [("It broke.", "we swam.", "For")]


def test_the_cause_after_a_denied_one_is_listed():
    document = with_words("He left not because he was tired but since he was ill.")
    denied = cause(document, "he was tired but since he was ill", "He left", "because")
    stated = cause(document, "he was ill", "He left", "since")
    assert each_once(document, [denied, stated]) == [stated]


def test_an_argument_at_the_edge_of_the_window_runs_on_to_that_of_its_sentence():
    document = Document.from_words(["a"] * 400)
    set_sentences(document, [0, 50, 300])
    pointers = np.zeros((1, 4, BEFORE + AFTER))
    pointers[0, range(4), [0, BEFORE - 1, BEFORE + 1, -1]] = 1
    ((arg1, arg2),) = best_arguments([document], np.array([[0, 200, 201]]), pointers)
    assert [document.word_range(*side) for side in (arg1, arg2)] == [(50, 200), (201, 300)]


def test_the_likeliest_second_level_chooses_the_sense():
    names, shares = best_senses(np.log([[0.4, 0.25, 0.35]]), ["A.a", "B.b.x", "B.b.y"])
    assert names == ["B.b.y"] and shares == pytest.approx([0.6])


def test_two_nouns_become_phrases_around_a_signal(tmp_path):
    rows = [
        (
            "Today, the long <e1>delay</e1> was caused by a late <e2>train</e2> from Rome.",
            "(e2,e1)",
        ),
        ("The <e1>wind</e1> led to <e2>waves</e2>.", "(e1,e2)"),
    ]
    lines = (
        f'{n}\t"{text}"\nCause-Effect{way}\nComment:\n\n' for n, (text, way) in enumerate(rows)
    )
    save(tmp_path / "semeval/TRAIN_FILE.TXT", "".join(lines))
    (document,) = SUPPLEMENTS["causes.semeval"](tmp_path, "train")
    assert texts(document.causes) == [
        ("a late train", "the long delay", "caused by"),
        ("The wind", "waves", "led to"),
    ]
    assert [word.text for word in document.unknown] == ["Today", "from", "Rome"]


def test_the_purposes_of_the_news_corpus_are_left_out(tmp_path):
    tagged = [
        "<ARG0>Rain</ARG0> <SIG0>has led to</SIG0> <ARG1>floods</ARG1> .",
        "<ARG1>We met</ARG1> <ARG0><SIG0>to</SIG0> talk</ARG0> .",
        "<ARG1>We left</ARG1> <SIG0>following</SIG0> <ARG0>lunch</ARG0> .",
    ]
    plain = ["Rain has led to floods .", "We met to talk .", "We left following lunch ."]
    rows = "".join(f'{text},"{[own]}"\n' for text, own in zip(plain, tagged, strict=True))
    save(tmp_path / "train_subtask2_grouped.csv", f"\ufefftext,causal_text_w_pairs\n{rows}")
    (document,) = SUPPLEMENTS["causes.news"](tmp_path, "train")
    assert texts(document.causes) == [("Rain", "floods", "led to")]
    assert {word.text for word in document.unknown} == {"following"}
