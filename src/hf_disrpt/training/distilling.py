"""Distillation: a parser also learns what a better one makes of the same text."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..core.document import Document
from ..formats.json_lines import format_json, read_json
from ..models.collating import Batch, Collator
from ..models.parser.modeling import DiscourseParsingOutput, EncoderForDiscourseParsing
from ..models.parser.predictor import TorchParserPredictor
from ..models.parser.processing import EncoderForDiscourseParsingProcessor as Processor
from ..storage.files import write_text
from ..storage.progress import progress
from .arguments import DiscourseTrainingArguments
from .word_states import StoredWordStates

_SHARED_SETTINGS = ("corpora", "relation_labels", "max_head_distance", "tree_labels", "senses")
_TEMPERATURE = 2.0  # the teacher has seen the train documents, and is too sure of them


class Teacher:
    """A trained parser that reads each text once. What it gives is kept in the run's folder."""

    def __init__(self, args: DiscourseTrainingArguments) -> None:
        if args.dataloader_num_workers:
            raise ValueError("A teacher takes no dataloader workers.")
        self.name = name = str(args.teacher)
        self.model: Any = EncoderForDiscourseParsing.from_pretrained(name)
        self.model.requires_grad_(False).to(args.device)
        self.states = StoredWordStates(self.model, Processor.from_pretrained(name), args.output_dir)
        self.states.dtype = torch.bfloat16 if args.bf16 else None

    def check(self, student: object) -> None:
        for setting in _SHARED_SETTINGS:
            if getattr(student, setting, None) != getattr(self.model.config, setting):
                raise ValueError(
                    f"The teacher {self.name} and the model differ in their {setting}."
                )

    def collate(self, collator: Collator, examples: Sequence[Sequence[Document]]) -> Batch:
        """The student's batch, with the teacher's word vectors."""
        theirs = self.states([document for example in examples for document in example])
        return collator(examples) | {"teacher_states": theirs["word_states"]}

    def labelled(self, documents: Sequence[Document]) -> list[Document]:
        return [self._parse(document) for document in progress(documents, "passages")]

    @torch.no_grad()
    def _parse(self, document: Document) -> Document:
        # The folder is its encoder's. New heads on that come with a new calibration.
        key = repr((document.text, self.model.config.calibration)).encode(errors="replace")
        path = self.states.folder / f"{hashlib.sha256(key).hexdigest()[:32]}.json"
        if not path.is_file():
            plain = [Document(document.text, words=document.words)]
            inputs = self.states.processor, plain, self.states(plain)
            write_text(format_json(TorchParserPredictor(self.model, *inputs).parse()), path)
        return replace(read_json(path)[0], id=document.id, corpus=document.corpus)

    def loss(
        self, output: DiscourseParsingOutput, batch: dict, states: Tensor, student: Any
    ) -> Tensor:
        """How far the student's output is from the teacher's, summed as the other losses are."""
        with torch.no_grad():
            right = self.model(**batch | {"word_states": states}, return_dict=True)
        ours, theirs = output.scored_logits or {}, right.scored_logits
        terms = {name: _divergence(ours[name], theirs[name]) for name in ours}
        vectors = output.word_states
        if vectors is not None and vectors.requires_grad and vectors.shape == states.shape:
            terms["vector"] = (vectors - states).square().mean(-1).sum()
        return torch.stack([student.weight_of(name) * terms[name] for name in terms]).sum()


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    # What cannot be chosen has a logit of minus infinity on both sides.
    logs = [(logits.clamp(min=-1e4) / _TEMPERATURE).log_softmax(-1) for logits in (ours, theirs)]
    return _TEMPERATURE**2 * functional.kl_div(logs[0], logs[1], reduction="sum", log_target=True)
