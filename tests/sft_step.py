"""The gradient of one weighted step on four rows."""

from datasets import Dataset
from tiny import QUIET, without_dropout
from transformers import AutoConfig, AutoTokenizer
from trl import SFTConfig

from hf_disrpt import WeightedSFTTrainer
from hf_disrpt.models.backbones import language_model_class

ROWS = [
    {"prompt": "we left", "completion": " because it rained"},
    {"prompt": "they sang although it was late", "completion": " ."},
    {"prompt": "he", "completion": " slept although the dog barked ."},
    {"prompt": "she ran because", "completion": " the bus came"},
]
WEIGHTS = [1, 1, 0.5, 0]


def sft_trainer(
    folder,
    output,
    rows=ROWS,
    kind=WeightedSFTTrainer,
    batch=4,
    accumulate=1,
    options=None,
    **config,
):
    model = language_model_class(AutoConfig.from_pretrained(folder)).from_pretrained(folder)
    defaults = {
        "max_steps": 1,
        "max_grad_norm": 0,
        "save_strategy": "no",
        "bf16": False,
        "logging_steps": 1,
        "activation_checkpointing": False,
    }
    args = SFTConfig(
        str(output),
        per_device_train_batch_size=batch,
        gradient_accumulation_steps=accumulate,
        **QUIET | defaults | config,
    )
    return kind(
        without_dropout(model),
        args,
        train_dataset=Dataset.from_list(rows) if isinstance(rows, list) else rows,
        processing_class=AutoTokenizer.from_pretrained(folder),
        **options or {},
    )


def with_column(rows, name, values):
    return [{**row, name: value} for row, value in zip(rows, values, strict=True)]


WEIGHTED = with_column(ROWS, "weight", WEIGHTS)
