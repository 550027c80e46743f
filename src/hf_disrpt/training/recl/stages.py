"""The training steps: each trains one LoRA adapter with TRL."""

import copy
import hashlib
import json
import random
import warnings
from collections.abc import Mapping
from pathlib import Path

from datasets import Dataset
from transformers import set_seed

from ...core.document import Document
from ...core.labels import RELATION_LABELS
from ...models.layers.losses import IGNORED
from ...models.relations.collating import with_less
from ...models.relations.generative import GenerativeRelationClassifier
from ...models.relations.generative_processing import (
    GenerativeRelationClassifierProcessor as Processor,
)
from ...models.relations.processing import Encoded
from ...storage.files import Record, draft_folder, naming, read_record, write_record
from ...storage.resuming import check_settings
from ..examples import check_scripts
from ..journal import Key
from ..new_models import build_model
from ..sft.curriculum import CurriculumSFTTrainer
from .recipe import STAGES, Row, Run
from .results import hard_rows, stored_rationales
from .teacher_prompt import mask_labels

_DIGEST_FILE = "curriculum.json"
_VERSION = 1


def train_stage1(run: Run) -> Path:
    """Train on every row with the plain prompt. Returns the adapter's folder."""
    return _train(run, "stage1", {})


def train_stage2(run: Run) -> Path:
    """Train a new adapter over the merged stage 1, on the curriculum of hard and easy rows."""
    texts = {row.key: "" for row in hard_rows(run)}
    if texts and run.method.rationale != "none":
        stored = stored_rationales(run)
        if missing := len(texts.keys() - stored.keys()):
            raise ValueError(f"The teacher has not been asked about {missing} hard rows. Ask it.")
        texts |= {key: stored[key]["rationale"] for key in texts if stored[key]["status"] == "ok"}
        if not any(texts.values()):
            raise ValueError(
                "The teacher gave no usable rationale. Raise teacher.max_new_tokens if they were "
                "cut off, or set rationale=none."
            )
    return _train(run, "stage2", texts)


def train_control(run: Run) -> Path:
    """Stage 2 without its curriculum: the same new adapter and schedule, on the plain rows."""
    return _train(run, "control", {})


def merge_adapter(run: Run, stage: str = "stage1") -> Path:
    """Write a stage as a self-contained classifier. Returns its folder."""
    from peft import PeftModel

    if stage not in STAGES:
        raise ValueError(f"The stages are {', '.join(STAGES)}, not {stage!r}.")
    require_trained(run, stage)
    final = run.folder / stage / "final"
    if not final.is_dir():
        run.refuse_processes("Merging")
        model, processor = _starting_point(run, stage)
        adapted = PeftModel.from_pretrained(model.language_model, final.with_name("adapter"))
        model.language_model = adapted.merge_and_unload()
        with draft_folder(final) as draft:
            model.save_pretrained(draft)
            processor.save_pretrained(draft)
    return final


def _starting_point(run: Run, stage: str) -> tuple[GenerativeRelationClassifier, Processor]:
    if stage == "stage1":
        model, processor = build_model(GenerativeRelationClassifier, run.recipe, [])
        model.config.record([(row.pair, RELATION_LABELS.index(row.label)) for row in run.rows])
        return model, processor
    return load_stage(run, "stage1")


def load_stage(run: Run, stage: str) -> tuple[GenerativeRelationClassifier, Processor]:
    folder = merge_adapter(run, stage)
    attention = {k: v for k, v in run.recipe.backbone_kwargs.items() if k == "attn_implementation"}
    model = GenerativeRelationClassifier.from_pretrained(folder, **attention)
    return model, Processor.from_pretrained(folder)


def require_trained(run: Run, stage: str) -> None:
    if not _is_trained(run, stage):
        raise ValueError(f"{run.folder / stage} has not been trained. Train it first.")


def _is_trained(run: Run, stage: str) -> bool:
    own = run.stage(stage)
    return own.is_finished() and bool(read_record(own.path / own.last_file, version=_VERSION))


def _train(run: Run, stage: str, hard: Mapping[Key, str]) -> Path:
    """`hard` has each hard row's rationale, which may be empty."""
    own, is_trained = run.stage(stage), _is_trained(run, stage)
    folder = own.path
    digest = {"curriculum": hashlib.sha256(json.dumps(sorted(hard.items())).encode()).hexdigest()}
    if own.has_begun:
        advice = "It learnt from other hard rows or rationales. Delete it first."
        check_settings(digest, folder / _DIGEST_FILE, advice)
    if is_trained:
        return folder / "adapter"
    args = copy.copy(run.args[stage])
    args.max_length = None  # the processor has made every row fit
    if args.n_gpu > 1:
        warnings.warn(
            f"{stage} trains on the first of {args.n_gpu} GPUs. CUDA_VISIBLE_DEVICES chooses "
            "another, and the stage's own script takes them all under torchrun.",
            stacklevel=3,
        )
        args._n_gpu = 1  # TRL refuses DataParallel, and this is how Trainer itself avoids it
    set_seed(args.seed)
    model, processor = _starting_point(run, stage)
    model.refuse_fp16(args.fp16)
    if stage == "stage1":
        units = [Document(row.pair.unit1, corpus=row.key.corpus) for row in run.rows]
        check_scripts(units, processor.tokenizers)
    rows = _dataset(run, processor, hard, whole_prompt=args.completion_only_loss is False)
    trainer = CurriculumSFTTrainer(
        model.language_model,
        args,
        train_dataset=rows,
        processing_class=processor.tokenizer,
        peft_config=run.recipe.peft_config(),
        **run.method.curriculum if stage == "stage2" else {},
    )
    if stage != "stage1":
        # The adapter belongs on stage 1. Naming the backbone would let it load there in silence.
        trainer.model.active_peft_config.base_model_name_or_path = str(folder / "use-final-instead")
    own.begin(trainer)
    if trainer.is_world_process_zero():
        write_record(digest, folder / _DIGEST_FILE)
    own.train(trainer)
    with naming(folder):
        trainer.save_model(str(folder / "adapter"))
    if trainer.is_world_process_zero():
        counts = {"rows": len(trainer.train_dataset), "hard": len(hard)}
        summary = {"version": _VERSION, **counts, "rationales": sum(map(bool, hard.values()))}
        write_record(summary, folder / own.last_file)
    trainer.accelerator.wait_for_everyone()
    return folder / "adapter"


def _dataset(
    run: Run, processor: Processor, hard: Mapping[Key, str], *, whole_prompt: bool
) -> Dataset:
    if whole_prompt and processor.seq2seq:
        raise ValueError("A seq2seq model has no loss on its prompt. Set completion_only_loss.")
    chance, method = random.Random(run.args["stage1"].seed), run.method
    repeats = {Path(name).name.lower(): count for name, count in run.recipe.corpora.items()}
    prompts, examples = [], []
    for row in run.rows:
        pair = with_less(row.pair, method.hint_dropout, method.sentence_dropout, chance)
        rationale = hard.get(row.key, "")
        prompt, answer, reasons = _encode(run, processor, row._replace(pair=pair), rationale)
        ids, target = prompt.input_ids, answer + reasons
        if not processor.seq2seq:
            ids, target = ids + target, (ids if whole_prompt else [IGNORED] * len(ids)) + target
        mask = [0] * (len(target) - len(reasons)) + [1] * len(reasons)
        example: Record = {"input_ids": ids, "labels": target, "rationale_mask": mask}
        example |= {"hard": row.key in hard}
        prompts.append(prompt)
        examples += [example] * int(repeats.get(row.key.corpus, 1))
    processor.report_cuts(prompts)
    return Dataset.from_list(examples)


def _encode(
    run: Run, processor: Processor, row: Row, rationale: str
) -> tuple[Encoded, list[int], list[int]]:
    """A row's prompt, and what the student must write: the answer, and then any rationale."""
    labels = RELATION_LABELS
    answer = processor.answers(labels)[labels.index(row.label)]
    if run.method.rationale == "prompt":
        shown = mask_labels(rationale) if run.method.mask_label else rationale
        return processor.encode(row.pair, labels, shown), answer, []
    # The rationale follows the answer's end, so that every row trains the answer that is scored.
    prompt = processor.encode(row.pair, labels)
    reasons = processor.reply_ids(rationale) if rationale else []
    taken = len(answer) + (0 if processor.seq2seq else len(prompt.input_ids))
    room = max(0, processor.max_length - taken)
    if len(reasons) > room:
        prompt = prompt._replace(cut=prompt.cut or "rationale")
    return prompt, answer, reasons[:room]
