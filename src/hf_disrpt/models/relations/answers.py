"""Reading what a language model wrote freely."""

import json
import re
from collections.abc import Collection

INVALID = "invalid"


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
