"""The gradient of one optimiser step on four examples. As a script, it runs on two processes."""

import json
import sys
from pathlib import Path

import torch
from peft import LoraConfig
from safetensors.torch import save_file
from samples import CLAUSES, story
from tiny import QUIET, build_parser, build_tagger, corpus_for, without_dropout
from torch.distributed.launcher.api import LaunchConfig, elastic_launch
from transformers import TrainerCallback

from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments

NOTHING_HIDDEN = dict.fromkeys(
    ["hint_dropout", "sentence_dropout", "subword_dropout", "syntax_dropout"], 0.0
)
KINDS = ["parser", "mt5", "fused", "hits"]


def one_step_trainer(backbones, kind, folder, batch=4, accumulate=1, **settings):
    if kind == "parser":
        model, processor = build_parser(backbones["xlm-roberta"], lively=False)
    else:
        model, processor = build_tagger(backbones, kind, lively=False)
    processor.row_words = 32
    texts = [CLAUSES[:1], CLAUSES[1:4], CLAUSES[4:], CLAUSES[2:3]]
    args = DiscourseTrainingArguments(
        folder,
        max_steps=1,
        max_grad_norm=0,
        save_strategy="no",
        per_device_train_batch_size=batch,
        gradient_accumulation_steps=accumulate,
        **QUIET | NOTHING_HIDDEN | settings,
    )
    return DiscourseTrainer(
        without_dropout(model),
        args,
        processing_class=processor,
        train_dataset=[story(n, text, corpus_for(model)) for n, text in enumerate(texts)],
        peft_config=LoraConfig(target_modules="all-linear", init_lora_weights=False),
    )


def gradient_of(trainer):
    found = []

    class Record(TrainerCallback):
        def on_pre_optimizer_step(self, *_, model, **__):
            found.extend(p.grad.flatten().clone() for p in model.parameters() if p.grad is not None)

    trainer.add_callback(Record())
    trainer.train()
    return torch.cat(found)


def save_gradients(folders, output):
    for name in KINDS:
        worker = one_step_trainer(folders, name, output, batch=1, accumulate=2, fgm_epsilon=0.5)
        gradient = gradient_of(worker)
        world = f"{worker.args.process_index}-of-{worker.args.world_size}"
        save_file({"gradient": gradient}, output / f"{name}-{world}")


if __name__ == "__main__":
    # torchrun's launcher, but forking, so that the libraries are imported once.
    local = {"rdzv_backend": "c10d", "rdzv_endpoint": "127.0.0.1:0", "local_addr": "127.0.0.1"}
    launch = LaunchConfig(1, 1, 2, start_method="fork", max_restarts=0, run_id="one-step", **local)
    elastic_launch(launch, save_gradients)(json.loads(sys.argv[1]), Path(sys.argv[2]))
