"""The tasks, their B/I/O tags on words, and the spans that they stand for."""

from collections.abc import Sequence

from .document import Connective, Document, Span

SEGMENTATION = "segmentation"
CONNECTIVES = "connectives"
RELATIONS = "relations"
WORD_TASKS = (SEGMENTATION, CONNECTIVES)
TASKS = (*WORD_TASKS, RELATIONS)
ATTACHMENT = "attachment"  # learnt and measured too, but not one of DISRPT's tasks
# Measures of a whole parse, which need not have gold's words or units.
PARSE_TASKS = ("tree", "links", "arguments", "sentences", "transitions", "causes")
TREE, LINKS, ARGUMENTS, SENTENCES, TRANSITIONS, CAUSES = PARSE_TASKS


def spans_of(document: Document, task: str) -> Sequence[Span]:
    """What a task tags: units, connectives, or the signals of causes."""
    if task == CAUSES:
        return [cause.signal for cause in document.causes or () if cause.signal]
    return document.edus if task == SEGMENTATION else document.connectives


def tags_to_ranges(tags: Sequence[str], task: str) -> list[tuple[int, int]]:
    """Word ranges, end excluded. A unit runs to the next B. A stray I opens a connective."""
    ranges: list[tuple[int, int]] = []
    for index, tag in enumerate(tags):
        adjacent = bool(ranges) and ranges[-1][1] == index
        if tag == "B" or (tag == "I" and not adjacent):
            ranges.append((index, index + 1))
        elif adjacent and (tag == "I" or task == SEGMENTATION):
            ranges[-1] = (ranges[-1][0], index + 1)
    return ranges


def spans_to_tags(document: Document, task: str) -> str:
    """One letter a word. Segmentation has only B and O."""
    tags = ["O"] * len(document.words)
    for span in spans_of(document, task):
        start, end = document.word_range(span)
        tags[start] = "B"
        if task != SEGMENTATION:
            tags[start + 1 : end] = "I" * (end - start - 1)
    return "".join(tags)


def set_spans(document: Document, task: str, tags: Sequence[str]) -> None:
    """The reverse of `spans_to_tags`."""
    spans = [document.word_span(*words) for words in tags_to_ranges(tags, task)]
    if task == SEGMENTATION:
        document.edus = spans
    else:
        document.connectives = [Connective(**vars(span)) for span in spans]
