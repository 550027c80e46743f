from dataclasses import dataclass, field
from types import NoneType
from typing import Self

from transformers import TrainingArguments

from ..storage.extras import require


@dataclass
class DiscourseTrainingArguments(TrainingArguments):
    """`TrainingArguments`, with our own. A batch counts documents, passages or relations."""

    head_learning_rate: float = field(
        default=1e-3, metadata={"help": "The learning rate of everything outside the encoder."}
    )
    hint_dropout: float = field(
        default=0.35, metadata={"help": "The chance of hiding a document's corpus."}
    )
    always_hinted: list[str] = field(
        default_factory=list,
        metadata={"help": "Corpora whose hint is never hidden, so that no other answer is theirs."},
    )
    sentence_dropout: float = field(
        default=0.4, metadata={"help": "The chance of hiding a document's sentence boundaries."}
    )
    subword_dropout: float = field(
        default=0.05, metadata={"help": "The chance of replacing a subword with the mask token."}
    )
    syntax_dropout: float = field(
        default=0.2, metadata={"help": "The chance of hiding syntax where sentences are shown."}
    )
    fgm_epsilon: float = field(
        default=0.0,
        metadata={"help": "The norm of FGM's perturbation of each encoder input; 0 turns it off."},
    )
    train_only: list[str] = field(
        default_factory=list,
        metadata={"help": "Train only the parser's heads for these tasks, on stored word vectors."},
    )
    drop_trees: bool = field(
        default=False,
        metadata={"help": "Let a parser give up its trees, if they cannot hold the new links."},
    )
    teacher: str | None = field(
        default=None,
        metadata={"help": "A trained parser whose scores and word vectors are learnt too."},
    )
    int8_products: bool = field(
        default=False,
        metadata={"help": "With LoRA on a CPU, multiply by the frozen weights in 8 bits."},
    )
    compile_layers: bool = field(
        default=False,
        metadata={"help": "Compile the encoder's layers. On a CPU, that needs a C++ compiler."},
    )

    def __post_init__(self) -> None:
        require("train", "accelerate")
        if self.fgm_epsilon < 0:
            raise ValueError(f"fgm_epsilon is a norm, so it cannot be {self.fgm_epsilon}.")
        self._settle()
        super().__post_init__()

    def _settle(self) -> None:
        self.remove_unused_columns = False  # examples are documents, not rows
        if self.metric_for_best_model is None:
            self.metric_for_best_model, self.greater_is_better = "score", True
        if self.ddp_find_unused_parameters is None:
            self.ddp_find_unused_parameters = True  # a batch may not reach every head

    @classmethod
    def of(cls, args: TrainingArguments | None) -> Self:
        """These arguments as they are, or plain `TrainingArguments` with the defaults added."""
        if args is None or isinstance(args, cls):
            return args or cls()
        extended = cls.__new__(cls)
        vars(extended).update(vars(args), train_only=[], always_hinted=[])
        if args.metric_for_best_model == "loss":  # filled in by default, and never reported here
            extended.metric_for_best_model = None
        extended._settle()
        return extended


class _Unsaved(str):
    def __reduce__(self) -> tuple[type, tuple]:
        return NoneType, ()


def keep_token_out_of_files(args: TrainingArguments) -> None:
    """A `Trainer` pickles its arguments beside the weights, and pushes that file with them."""
    args.hub_token = args.hub_token and _Unsaved(args.hub_token)
