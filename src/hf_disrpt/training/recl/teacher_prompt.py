"""What the teacher is asked, and which of its replies count. The examples are invented."""

import re

from ...core.labels import RELATION_LABELS
from ...models.relations.pairs import Pair
from ...models.relations.prompts import DIRECTIONS, as_text, without_thinking
from .chat import Reply, Turns

_TASK = (
    "You are a linguist who explains discourse relations. You get two units of a text and the "
    "correct label of the relation between them. In two to four sentences, point to the words and "
    "structure that show this label, and say why the nearest other label fits less well. "
    f"The labels are {', '.join(RELATION_LABELS)}."
)
_LABEL_WORDS = re.compile(
    r"\b(?:(?:alternat|attribut|caus|comment|conce[ds]|condition|conjunct|conjoin|contrast|elaborat"
    r"|explain|explanat|organi[sz]|purpos|quer[yi]|reformulat|temporal)\w*"
    r"|modes?|fram(?:e|es|ed|ing))\b",
    re.IGNORECASE,
)
_EXAMPLES = [
    (
        Pair("The ferry stayed in port", "because fog covered the bay .", "1<2"),
        "causal",
        'Unit 2 opens with "because" and names the event that brought about unit 1, so the '
        "relation is causal. It is not explanation, as the fog is a fact in the world and not "
        "support for a claim.",
    ),
    (
        Pair("Although the soil is poor ,", "the vines do well here .", "1>2"),
        "concession",
        '"Although" grants a fact that leads us to expect weak vines, and unit 2 denies that, '
        "which makes it concession. Contrast would compare two equal things, with no expectation "
        "denied.",
    ),
    (
        Pair("She rinsed the lentils", "to get rid of the grit .", "1<2"),
        "purpose",
        'The infinitive "to get rid of" gives the goal of the rinsing, so this is purpose. It is '
        "not causal, since the text does not say that the goal was reached.",
    ),
    (
        Pair("The museum bought a clock", "that runs for a year on one winding .", "1<2"),
        "elaboration",
        "Unit 2 is a relative clause that adds a detail about the clock, which is elaboration. "
        "Reformulation fits less well, because the detail is new and does not restate unit 1.",
    ),
]


def teacher_turns(pair: Pair, label: str) -> Turns:
    """The opening is the same for every row, so that a server computes it once."""
    turns = []
    for example, its_label, rationale in _EXAMPLES:
        turns.append({"role": "user", "content": _question(example, its_label)})
        turns.append({"role": "assistant", "content": rationale})
    turns[0]["content"] = f"{_TASK}\n\n{turns[0]['content']}"  # some models have no system role
    return [*turns, {"role": "user", "content": _question(pair, label)}]


def _question(pair: Pair, label: str) -> str:
    entries = {
        "Sentence of unit 1": pair.sentence1,
        "Sentence of unit 2": "" if pair.sentence2 == pair.sentence1 else pair.sentence2,
        "Unit 1": pair.unit1,
        "Unit 2": pair.unit2,
        "Direction": DIRECTIONS[pair.direction],
        "Label": label,
    }
    return "\n".join(f"{title}: {as_text(text)}" for title, text in entries.items() if text)


def judge(reply: Reply) -> tuple[str, str]:
    """The status (ok, cut_off, empty or failed), and the rationale if it is ok."""
    if reply.end not in ("stop", "length"):
        return "failed", ""
    text = without_thinking(reply.text)
    if reply.end == "length" or text is None:
        return "cut_off", ""
    return ("ok", text) if re.search(r"\w", text) else ("empty", "")


def mask_labels(rationale: str) -> str:
    """Every label goes, in any form: the rivals would give the answer away by elimination."""
    return _LABEL_WORDS.sub("___", rationale)
