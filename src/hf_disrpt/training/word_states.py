"""Training heads without running the encoder again: each text's word vectors are kept on disk."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..core.document import Document
from ..models.base import DiscourseModel
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.processing import DiscourseProcessor
from ..storage.files import draft_of


def freeze_all_but(model: DiscourseModel, tasks: Collection[str]) -> None:
    """Leave only the heads of these tasks to be trained, and to be saved in checkpoints."""
    if not isinstance(model, EncoderForDiscourseParsing):
        raise ValueError("train_only is for the parser, which has a head for each task.")
    if unknown := set(tasks) - set(model.config.tasks):
        raise ValueError(f"train_only takes {', '.join(model.config.tasks)}, not {min(unknown)}.")
    heads = {name for task in tasks for name in model.heads_of[task]}
    # A layer that several heads read may change only if they all change with it.
    fixed = {task for task in model.config.tasks if task not in tasks}
    heads |= {name for name, readers in model.shared_by.items() if fixed.isdisjoint(readers)}
    frozen = {name for name in model.state_dict() if name.partition(".")[0] not in heads}
    for name, weight in model.named_parameters():
        weight.requires_grad_(name not in frozen)
    model._keys_to_ignore_on_save = frozen


class StoredWordStates:
    """Stands in for a parser's processor, and gives word vectors in place of subwords.

    A text is encoded when it is first asked for, as plain words: without its sentences.
    """

    def __init__(self, model: Any, processor: DiscourseProcessor, output_dir: str | None) -> None:
        self.model, self.processor = model, processor
        self.dtype: torch.dtype | None = None  # a narrower one, for the encoder to multiply in
        # Another encoder, or another window, must not find these vectors.
        digest = hashlib.sha256(repr(processor.settings()).encode())
        for name, weight in model.state_dict().items():
            if name.partition(".")[0] in ("encoder", "layer_mix", "norm"):
                digest.update(weight.flatten()[:4096].float().cpu().numpy().data)
        # A `Trainer` pushes all of its folder to the Hub, but for what starts with an underscore.
        self.folder = Path(output_dir or ".", "_word-states", digest.hexdigest()[:16])

    def __call__(
        self, documents: Sequence[Document], *, corpora: Sequence[str] = (), training: bool = False
    ) -> dict[str, Tensor]:
        states = [self._states(document.forms) for document in documents]
        numbers = torch.arange(sum(map(len, states))).split(list(map(len, states)))
        hints = [corpora.index(d.corpus) + 1 if d.corpus in corpora else 0 for d in documents]
        return {
            "word_states": pad_sequence(states, batch_first=True),
            "word_index": pad_sequence(list(numbers), batch_first=True, padding_value=-1),
            "corpus_ids": torch.tensor(hints),
        }

    def _states(self, forms: Sequence[str]) -> Tensor:
        name = hashlib.sha256("\n".join(forms).encode(errors="replace")).hexdigest()[:32]
        if not (path := self.folder / f"{name}.safetensors").is_file():
            with draft_of(path) as draft:
                draft.write_bytes(save({"states": self._encode(forms).half().contiguous()}))
        return load_file(path)["states"]

    @torch.no_grad()
    def _encode(self, forms: Sequence[str]) -> Tensor:
        was_training = self.model.training
        inputs = self.processor(Document.from_words(forms)).to(self.model.device)
        del inputs["corpus_ids"]
        with torch.autocast(self.model.device.type, self.dtype, enabled=bool(self.dtype)):
            states = self.model.eval().encode(**inputs)[0].cpu()
        self.model.train(was_training)
        return states
