"""What follows from a model's settings. The transformers configs and the ONNX runtime share it."""

from zlib import crc32

from ..core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    SENTENCES,
    TASKS,
    TRANSITIONS,
    TREE,
    WORD_TASKS,
)
from ..corpora.registry import current_name

DEFAULT_TREE_CORPUS = "eng.erst.gum"
SECOND_OPINIONS = {"label": 1.0}  # for a parser whose recipe has fitted none; it suits `base`


class Settings:
    """The fields are those of `DiscourseConfig`."""

    trained_on: dict[str, list[str]]
    calibration: dict[str, list[float]]

    @property
    def tasks(self) -> list[str]:
        """What the model has heads for. A tagger or a classifier does one task."""
        return [self.task]  # type: ignore[attr-defined]

    def knows(self, task: str, corpus: str | None = None) -> bool:
        """Whether a task was trained, at all or by one corpus. With no record, all tasks count."""
        records = self.trained_on
        own = records.values() if corpus is None else [records.get(corpus, [])]
        return task in self.tasks and (not records or any(task in tasks for tasks in own))


class ParserSettings(Settings):
    """The fields are those of `EncoderForDiscourseParsingConfig`."""

    corpora: list[str]
    relation_labels: list[str]
    max_head_distance: int
    connective_bias: float
    second_opinions: dict[str, float]
    whole_parse: bool
    tree_labels: dict[str, list[str]]
    senses: list[str]
    transitions: bool
    causes: bool

    @property
    def tasks(self) -> list[str]:
        optional = {SENTENCES: True, TREE: self.tree_labels, ARGUMENTS: self.senses}
        optional |= {TRANSITIONS: self.transitions, CAUSES: self.causes}
        return [
            *TASKS,
            ATTACHMENT,
            *(task for task in optional if self.whole_parse and optional[task]),
        ]

    @property
    def word_tasks(self) -> list[str]:
        """Those whose heads tag each word."""
        return [task for task in self.tasks if task in (*WORD_TASKS, SENTENCES, CAUSES)]

    def heads_digest(self) -> str:
        """It changes with whatever an exported graph holds, other than the shapes of weights."""
        return f"{crc32(repr((self.tasks, self.tree_classes())).encode()):08x}"

    def hints_for(self, task: str) -> list[int]:
        """The hint for each corpus id. A corpus is a hint only for the tasks that it labels."""
        return [0, *(n * self.knows(task, corpus) for n, corpus in enumerate(self.corpora, 1))]

    def tree_classes(self) -> list[tuple[str, ...]]:
        """Each nuclearity, label and fine label that a node can have, in the tree head's order."""
        return sorted(
            {tuple(name.split("|", 2)) for own in self.tree_labels.values() for name in own}
        )

    def tree_classes_of(self, corpus: str | None) -> list[bool]:
        """Which of those a corpus uses. One that has trained no trees gets GUM's."""
        names = (current_name(corpus or ""), DEFAULT_TREE_CORPUS, *self.tree_labels)
        own = set(next(self.tree_labels[name] for name in names if name in self.tree_labels))
        return ["|".join(parts) in own for parts in self.tree_classes()]
