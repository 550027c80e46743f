"""Writing prompts and reading answers. Trained weights depend on every character of both."""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from .pairs import Pair

INVALID = "invalid"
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


def without_thinking(text: str) -> str | None:
    """What follows any reasoning, or None if the reasoning was never closed."""
    answer = text.rpartition("</think>")[2]
    return None if "<think>" in answer else answer.strip()


def read_answer(text: str, labels: Collection[str]) -> str | None:
    """The label that a reply gives, bare or as JSON. One that it merely mentions does not count."""
    answer = without_thinking(text) or ""
    if braces := re.search(r"\{.*\}", answer, re.DOTALL):
        try:
            answer = str(json.loads(braces[0]).get("label", ""))
        except ValueError:
            return None
    return _find(answer.strip(), labels)


def match_answer(text: str, labels: Collection[str]) -> str | None:
    """DiscoFLAN's rule: the first word that is a label, once up to three final characters go."""
    words = (without_thinking(text) or "").split()
    guesses = (_find(word[: len(word) - cut], labels) for word in words for cut in range(4))
    return read_answer(text, labels) or next(filter(None, guesses), None)


def _find(answer: str, labels: Collection[str]) -> str | None:
    if answer in labels:
        return answer
    return next((label for label in labels if label.lower() == answer.lower()), None)
