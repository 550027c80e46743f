"""The student's prompt and answer. Trained weights depend on every character of both."""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from .pairs import Pair

PAPER_FIELDS = ("instructions", "labels", "direction", "sentences")
FIELDS = (*PAPER_FIELDS, "corpus", "framework", "context")

DIRECTIONS = {
    "1>2": "1>2 (unit 1 depends on unit 2)",
    "1<2": "1<2 (unit 2 depends on unit 1)",
    "_": "none",
}
# The shapes of control tokens: <|im_end|>, </s>, <start_of_turn>, [INST].
_CONTROL = re.compile(r"<(?=[^\s<>]+>)|\[(?=/?[A-Z_]+\])")


def as_text(text: str, tokens: Iterable[str] = ()) -> str:
    """On one line, with a space inside whatever a tokenizer might take for a control token.

    This works on the text, because a server tokenises it out of our reach.
    """
    text = _CONTROL.sub(r"\g<0> ", " ".join(text.split()))
    for token in tokens:
        if len(token.strip()) > 1 and token in text:
            text = text.replace(token, " ".join(token))
    return text


def write_prompt(
    pair: Pair,
    labels: Sequence[str],
    fields: Collection[str],
    *,
    json_answer: bool,
    rationale: str = "",
    tokens: Collection[str] = (),
) -> str:
    framework = "".join((pair.corpus or "").split(".")[1:2]).upper()
    entries = [
        ("labels", "Labels", ", ".join(labels)),
        ("corpus", "Corpus", pair.corpus or ""),
        ("framework", "Framework", framework),
        ("context", "Text before", pair.before),
        (None, "Unit 1", pair.unit1 or "(missing)"),
        (None, "Unit 2", pair.unit2 or "(missing)"),
        ("direction", "Direction", DIRECTIONS[pair.direction]),
        (None, "Analysis", rationale),
        ("sentences", "Sentence of unit 1", pair.sentence1),
        ("sentences", "Sentence of unit 2", pair.sentence2),
        ("context", "Text after", pair.after),
    ]
    lines = ["Which discourse relation links the two units?"]
    lines += [
        f"{title}: {as_text(text, tokens)}"
        for field, title, text in entries
        if text.strip() and (field is None or field in fields)
    ]
    if "instructions" in fields:
        form = 'JSON alone, as {"label": "..."}' if json_answer else "the label alone"
        lines = ["You analyse the structure of texts.", *lines, f"Reply with {form}."]
    return "\n".join(lines)


def write_answer(label: str, *, json_answer: bool) -> str:
    return json.dumps({"label": label}, ensure_ascii=False) if json_answer else label
