"""Distillation: a parser also learns the scores that a better one gives the same batch."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ..core.document import Document
from ..models.parser.modeling import DiscourseParsingOutput, EncoderForDiscourseParsing
from ..models.parser.processing import EncoderForDiscourseParsingProcessor as Processor
from .word_states import StoredWordStates

_SHARED_SETTINGS = ("corpora", "relation_labels", "max_head_distance", "tree_labels", "senses")
_TEMPERATURE = 2.0  # the teacher has seen the train documents, and is too sure of them


class Teacher:
    """Stands in for the student's `StoredWordStates`, and adds the teacher's own to each batch."""

    def __init__(self, name: str, student: StoredWordStates, folder: Path) -> None:
        self.student = student
        self.model = EncoderForDiscourseParsing.from_pretrained(name).requires_grad_(False)
        ours, theirs = student.model.config, self.model.config
        for setting in _SHARED_SETTINGS:
            if getattr(ours, setting) != getattr(theirs, setting):
                raise ValueError(f"The teacher {name} and the model differ in their {setting}.")
        self.states = StoredWordStates(self.model, Processor.from_pretrained(name), folder)

    def __call__(
        self, documents: Sequence[Document], *, corpora: Sequence[str] = (), training: bool = False
    ) -> dict[str, Tensor]:
        own = self.student(documents, corpora=corpora)
        return own | {"teacher_states": self.states(documents)["word_states"]} if training else own

    def loss(self, output: DiscourseParsingOutput, batch: dict, states: Tensor) -> Tensor:
        """How far the student's scores are from the teacher's, summed as the other losses are."""
        with torch.no_grad():
            right = self.model.to(states.device)(
                **batch | {"word_states": states}, return_dict=True
            )
        ours, theirs = output.scored_logits or {}, right.scored_logits
        weight_of = self.student.model.config.weight_of
        terms = [weight_of(name) * _divergence(ours[name], theirs[name]) for name in ours]
        return torch.stack(terms).sum()


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    # What cannot be chosen has a logit of minus infinity on both sides.
    logs = [(logits.clamp(min=-1e4) / _TEMPERATURE).log_softmax(-1) for logits in (ours, theirs)]
    return _TEMPERATURE**2 * functional.kl_div(logs[0], logs[1], reduction="sum", log_target=True)
